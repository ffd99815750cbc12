//! What the server says of commands, and of requests that fail.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::{
    io::Answer,
    json::{parse, to_json},
};

/// The code and the detail of an error.
pub(crate) fn problem(body: &Value) -> Option<(&str, &str)> {
    Some((body["code"].as_str()?, body["detail"].as_str().unwrap_or_default()))
}

pub(crate) fn is_transient(status: u16) -> bool {
    matches!(status, 0 | 401 | 429 | 500..)
}

/// Whether statledger has turned a request away for good.
pub(crate) fn is_final(status: u16, code: &str) -> bool {
    matches!(
        (status, code),
        (400, "bad_request")
            | (410, "id_expired" | "player_erased")
            | (413, "too_large")
            | (422, "id_reused")
    )
}

/// The server's last word on a command: a status, and a receipt or a problem.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CommandResult {
    pub id: Uuid,
    pub status: u16,
    pub body: String,
}

impl CommandResult {
    /// The answer, and whether it hints at other rules, as the client sends only what its own allow.
    pub fn answer(&self, command: String) -> (Answer, bool) {
        let body = parse(&self.body);
        let (code, detail) = problem(&body).unwrap_or(("bad_request", &self.body));
        let answer = match (self.status, body.get("refusal")) {
            (200, _) => return (Answer::Applied { receipt: self.body.clone() }, false),
            (_, Some(refusal)) => Answer::Refused {
                refusal: to_json(refusal),
                receipt: body.get("receipt").map(to_json),
            },
            (_, None) => Answer::Dropped { code: code.into(), detail: detail.into(), command },
        };
        (answer, matches!(code, "price_changed" | "unknown_action" | "bad_argument"))
    }
}
