//! Reading the parts of a request. Each error names the field that is wrong.

use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::problem::Problem;

pub fn parse_uuid(name: &str, segment: &str) -> Result<Uuid, Problem> {
    let malformed = |_| Problem::bad_request(format!("the `{name}` in the path is not a UUID"));
    segment.parse().map_err(malformed)
}

pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, Problem> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| named("the query", &error))
}

/// An empty body counts as `{}`.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
    let json = if json.is_empty() { b"{}" } else { json };
    // serde would also fill a struct from a list, by position.
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::bad_request("the body must be a JSON object"));
    }
    serde_json::from_slice(json).map_err(|error| {
        // Tracking the field costs time, so only a bad body is read that way.
        let again = &mut serde_json::Deserializer::from_slice(json);
        match serde_path_to_error::deserialize::<_, T>(again) {
            Err(error) => named("the body", &error),
            Ok(_) => Problem::bad_request(format!("the body: {error}")),
        }
    })
}

fn named(whole: &str, error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Problem {
    let (path, cause) = (error.path().to_string(), error.inner());
    let place = if path == "." || path == "?" { whole.into() } else { format!("`{path}`") };
    Problem::bad_request(format!("{:.300}", format!("{place}: {cause}")))
}
