//! Judging answers.

use std::collections::BTreeMap;
use std::fmt;

use reqwest::header::HeaderMap;
use serde_json::Value;

/// An answer. Each method that is named for an outcome fails the test on any other.
#[must_use]
#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub text: String,
    /// Null if the text is not JSON.
    pub body: Value,
    headers: HeaderMap,
    request: String,
}

impl Reply {
    pub(crate) async fn read(request: String, from: reqwest::Response) -> reqwest::Result<Self> {
        let (status, headers) = (from.status().as_u16(), from.headers().clone());
        let text = from.text().await?;
        Ok(Self {
            status,
            body: serde_json::from_str(&text).unwrap_or_default(),
            text,
            headers,
            request,
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn is_replayed(&self) -> bool {
        self.header("idempotent-replayed") == Some("true")
    }

    /// The body of an answer with this status.
    #[track_caller]
    pub fn with_status(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        self.body.clone()
    }

    /// The body of a 200.
    #[track_caller]
    pub fn ok(&self) -> Value {
        self.with_status(200)
    }

    /// The receipt of an applied command.
    #[track_caller]
    pub fn applied(&self) -> Value {
        assert_eq!(self.ok()["outcome"], "applied", "{self:?}");
        self.body.clone()
    }

    /// The `refusal` of a command that was refused with this code and has a receipt that says so.
    #[track_caller]
    pub fn refused(&self, code: &str) -> Value {
        let receipt = &self.problem(409, code)["receipt"];
        assert_eq!(receipt["outcome"], "refused", "{self:?}");
        assert_eq!(self.body["refusal"]["code"], code, "{self:?}");
        self.body["refusal"].clone()
    }

    /// The body of a well-formed problem with this status and code.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        let body = self.with_status(status);
        assert_eq!(body["code"], code, "{self:?}");
        assert_eq!(body["status"], status, "{self:?}");
        assert!(body["title"].is_string(), "{self:?}");
        assert!(body["detail"].is_string(), "{self:?}");
        let content_type = self.header("content-type");
        assert_eq!(content_type, Some("application/problem+json"), "{self:?}");
        body
    }

    /// A 400 whose `detail` names `cause`, in any letter case.
    #[track_caller]
    pub fn bad_request(&self, cause: &str) {
        let detail = self.problem(400, "bad_request")["detail"].to_string();
        let is_named = detail.to_lowercase().contains(&cause.to_lowercase());
        assert!(is_named, "the detail does not name {cause:?}: {self:?}");
    }

    /// The same status and body as `first`, marked as a repeat.
    #[track_caller]
    pub fn repeats(&self, first: &Self) {
        assert_eq!((self.status, &self.body), (first.status, &first.body));
        assert!(self.is_replayed(), "not marked as a repeat: {self:?}");
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} got {} {}", self.request, self.status, self.text)
    }
}

/// How many replies were applied, and how many had each code: `10 applied, 990 insufficient`.
pub fn tally(replies: &[Reply]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for Reply { body, status, .. } in replies {
        let outcome = body["code"].as_str().or(body["outcome"].as_str());
        let otherwise = if *status == 200 { "ok" } else { "without a code" };
        *counts.entry(outcome.unwrap_or(otherwise)).or_default() += 1;
    }
    let parts = counts.iter().map(|(name, count)| format!("{count} {name}"));
    parts.collect::<Vec<_>>().join(", ")
}

/// A receipt's changes to one stat, in order, each as `cost -5 = 15`.
pub fn changes(receipt: &Value, stat: &str) -> Vec<String> {
    let all = receipt["changes"].as_array().expect("a list of changes");
    all.iter()
        .filter(|change| change["stat"] == stat)
        .map(|change| {
            let cause = change["cause"].as_str().unwrap();
            let delta = change["delta"].as_i64().unwrap();
            format!("{cause} {delta:+} = {}", change["balance"])
        })
        .collect()
}

/// Every field of `expected` is in `actual`, at any depth. A response may always gain fields.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    assert!(has(actual, &expected), "expected {expected}\n  in {actual}");
}

fn has(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .all(|(name, value)| actual.get(name).is_some_and(|found| has(found, value))),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| has(a, e))
        }
        _ => actual == expected,
    }
}
