//! Errors as RFC 9457 problems, each with a stable code.

use std::{fmt, ops::Deref};

use serde::Serialize;

#[cfg(feature = "file")]
use crate::economy::file::Mistake;
use crate::{
    decide::CommandError,
    player::{Receipt, Refusal},
};

/// An HTTP status, with the phrase that a problem has as its title.
#[derive(Clone, Copy)]
pub struct Status(u16, &'static str);

impl Status {
    pub const BAD_REQUEST: Self = Self(400, "Bad Request");
    pub const UNAUTHORIZED: Self = Self(401, "Unauthorized");
    pub const FORBIDDEN: Self = Self(403, "Forbidden");
    pub const NOT_FOUND: Self = Self(404, "Not Found");
    pub const METHOD_NOT_ALLOWED: Self = Self(405, "Method Not Allowed");
    pub const REQUEST_TIMEOUT: Self = Self(408, "Request Timeout");
    pub const CONFLICT: Self = Self(409, "Conflict");
    pub const GONE: Self = Self(410, "Gone");
    pub const PRECONDITION_FAILED: Self = Self(412, "Precondition Failed");
    pub const PAYLOAD_TOO_LARGE: Self = Self(413, "Payload Too Large");
    pub const UNPROCESSABLE_ENTITY: Self = Self(422, "Unprocessable Entity");
    pub const TOO_MANY_REQUESTS: Self = Self(429, "Too Many Requests");
    pub const INTERNAL_SERVER_ERROR: Self = Self(500, "Internal Server Error");
    pub const SERVICE_UNAVAILABLE: Self = Self(503, "Service Unavailable");
}

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Problem(Box<ProblemBody>);

#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Problem))]
pub struct ProblemBody {
    /// Always `about:blank`: `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    pub status: u16,
    /// Stable, unlike `detail`.
    pub code: String,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<Refusal>,
    /// The stored answer, where a player's command was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<Receipt>,
    /// What is wrong with an economy.
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<Vec<LineError>>,
    #[serde(skip)]
    pub retry_after_s: Option<u64>,
    /// For the log alone, since it may describe the inside of the server.
    #[serde(skip)]
    pub cause: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LineError {
    line: usize,
    column: usize,
    message: String,
    help: Option<String>,
}

impl Problem {
    pub fn new(Status(status, title): Status, code: &str, detail: impl Into<String>) -> Self {
        Self(Box::new(ProblemBody {
            r#type: "about:blank",
            title,
            status,
            code: code.into(),
            detail: detail.into(),
            ..ProblemBody::default()
        }))
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(Status::BAD_REQUEST, "bad_request", detail)
    }

    pub fn unauthenticated(detail: &str) -> Self {
        Self::new(Status::UNAUTHORIZED, "unauthenticated", detail)
    }

    pub fn no_credential() -> Self {
        Self::unauthenticated("send a token or a key as `Authorization: Bearer …`")
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(Status::FORBIDDEN, "forbidden", detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(Status::NOT_FOUND, "not_found", detail)
    }

    pub fn version_mismatch(version: i64) -> Self {
        let detail = format!("the version is now {version}");
        Self::new(Status::PRECONDITION_FAILED, "version_mismatch", detail)
    }

    pub fn rate_limited(detail: &str, retry_after_s: u64) -> Self {
        let mut problem = Self::new(Status::TOO_MANY_REQUESTS, "rate_limited", detail);
        problem.0.retry_after_s = Some(retry_after_s);
        problem
    }

    pub fn unavailable(detail: impl Into<String>) -> Self {
        let mut problem = Self::new(Status::SERVICE_UNAVAILABLE, "unavailable", detail);
        problem.0.retry_after_s = Some(1);
        problem
    }

    pub fn refused(refusal: Refusal, receipt: Option<Receipt>) -> Self {
        let code = serde_json::json!(refusal.code);
        let code = code.as_str().expect("a code is a word");
        let mut problem = Self::new(Status::CONFLICT, code, refusal.to_string());
        (problem.0.refusal, problem.0.receipt) = (Some(refusal), receipt);
        problem
    }

    #[cfg(feature = "file")]
    pub fn bad_economy(source: &str, mistakes: impl IntoIterator<Item = Mistake>) -> Self {
        let error = |mistake: Mistake| {
            let (line, column) = mistake.position(source);
            LineError { line, column, message: mistake.message, help: mistake.help }
        };
        let errors: Vec<_> = mistakes.into_iter().map(error).collect();
        let LineError { line, message, help, .. } = &errors[0];
        let help = help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let mut problem = Self::bad_request(format!("line {line}: {message}{help}"));
        problem.0.errors = Some(errors);
        problem
    }

    pub fn caused_by(mut self, cause: String) -> Self {
        self.0.cause = Some(cause);
        self
    }
}

impl From<CommandError> for Problem {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::UnknownPlayer(player) => {
                let detail = format!("there is no player {:?}", player.as_str());
                Self::new(Status::NOT_FOUND, "unknown_player", detail)
            }
            CommandError::PlayerErased(player) => {
                let detail = format!("the player {:?} was erased", player.as_str());
                Self::new(Status::GONE, "player_erased", detail)
            }
            CommandError::IdExpired(id) => {
                let detail = format!("the id {id} is from a time whose receipts were pruned");
                Self::new(Status::GONE, "id_expired", detail)
            }
            CommandError::IdReused(id) => {
                let detail = format!("the id {id} names a different command");
                Self::new(Status::UNPROCESSABLE_ENTITY, "id_reused", detail)
            }
            CommandError::VersionMismatch { version } => Self::version_mismatch(version),
            CommandError::TooManyRefusals => {
                Self::rate_limited("too many commands are refused; send the same ids later", 5)
            }
            CommandError::TooMuchWork => {
                Self::rate_limited("these commands take too many steps; send the same ids again", 1)
            }
            CommandError::UnknownReceipt(id) => {
                Self::not_found(format!("there is no receipt {id}"))
            }
            CommandError::StandsFor(_) => {
                Self::unavailable("the player was just linked; send it again")
            }
            CommandError::TokenRevoked => {
                Self::unauthenticated("this guest has an account now: send the account's token")
            }
            CommandError::Frozen => Self::new(Status::FORBIDDEN, "frozen", "the player is frozen"),
            CommandError::SamePlayer => Self::bad_request("`from` and `to` are the same player"),
            CommandError::AccountInUse => {
                let detail = "this account has a history of its own: go on as it, or as the guest";
                Self::new(Status::CONFLICT, "account_in_use", detail)
            }
            CommandError::AlreadyLinked => {
                Self::new(Status::CONFLICT, "already_linked", "this guest has another account")
            }
            CommandError::NothingDue => {
                Self::unavailable("the order has just changed; send it again")
            }
            CommandError::NotLinked => {
                Self::new(Status::CONFLICT, "not_linked", "this guest has no account")
            }
        }
    }
}

impl Deref for Problem {
    type Target = ProblemBody;

    fn deref(&self) -> &ProblemBody {
        &self.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.detail)
    }
}
