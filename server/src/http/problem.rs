//! Errors as RFC 9457 problems, each with a stable code.

use std::fmt;

use actix_web::{
    HttpRequest, HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use serde::Serialize;
use statledger_shared::{Receipt, Refusal, decide::CommandError, file::Mistake};
use utoipa::ToSchema;

use super::{Response, respond};
use crate::{auth, json::word, ledger, store};

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Problem(Box<Fields>);

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct Fields {
    /// Always `about:blank`: `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// Stable, unlike `detail`.
    code: String,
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
    retry_after_s: Option<u64>,
    /// For the log alone, since it may describe the inside of the server.
    #[serde(skip)]
    cause: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct LineError {
    line: usize,
    column: usize,
    message: String,
    help: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self(Box::new(Fields {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: code.into(),
            detail: detail.into(),
            ..Fields::default()
        }))
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub fn unauthenticated(detail: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthenticated", detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn version_mismatch(version: i64) -> Self {
        let detail = format!("the version is now {version}");
        Self::new(StatusCode::PRECONDITION_FAILED, "version_mismatch", detail)
    }

    pub fn rate_limited(detail: &str, retry_after_s: u64) -> Self {
        let mut problem = Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail);
        problem.0.retry_after_s = Some(retry_after_s);
        problem
    }

    pub fn unavailable(detail: impl Into<String>) -> Self {
        let mut problem = Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail);
        problem.0.retry_after_s = Some(1);
        problem
    }

    pub fn refused(refusal: Refusal, receipt: Option<Receipt>) -> Self {
        let code = word(&refusal.code);
        let mut problem = Self::new(StatusCode::CONFLICT, &code, refusal.to_string());
        (problem.0.refusal, problem.0.receipt) = (Some(refusal), receipt);
        problem
    }

    pub fn bad_economy(source: &str, mistakes: Vec<Mistake>) -> Self {
        let error = |mistake: Mistake| {
            let (line, column) = mistake.position(source);
            LineError { line, column, message: mistake.message, help: mistake.help }
        };
        let errors: Vec<_> = mistakes.into_iter().take(100).map(error).collect();
        let LineError { line, message, help, .. } = &errors[0];
        let help = help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let mut problem = Self::bad_request(format!("line {line}: {message}{help}"));
        problem.0.errors = Some(errors);
        problem
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    pub fn cause(&self) -> Option<&str> {
        self.0.cause.as_deref()
    }
}

impl From<CommandError> for Problem {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::UnknownPlayer(player) => {
                let detail = format!("there is no player {:?}", player.as_str());
                Self::new(StatusCode::NOT_FOUND, "unknown_player", detail)
            }
            CommandError::PlayerErased(player) => {
                let detail = format!("the player {:?} was erased", player.as_str());
                Self::new(StatusCode::GONE, "player_erased", detail)
            }
            CommandError::IdExpired(id) => {
                let detail = format!("the id {id} is from a time whose receipts were pruned");
                Self::new(StatusCode::GONE, "id_expired", detail)
            }
            CommandError::IdReused(id) => {
                let detail = format!("the id {id} names a different command");
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, "id_reused", detail)
            }
            CommandError::VersionMismatch { version } => Self::version_mismatch(version),
            CommandError::TooManyRefusals => {
                Self::rate_limited("too many commands are refused; send the same ids later", 5)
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
            CommandError::Frozen => {
                Self::new(StatusCode::FORBIDDEN, "frozen", "the player is frozen")
            }
            CommandError::SamePlayer => Self::bad_request("`from` and `to` are the same player"),
            CommandError::AccountInUse => {
                let detail = "this account has a history of its own: go on as it, or as the guest";
                Self::new(StatusCode::CONFLICT, "account_in_use", detail)
            }
            CommandError::AlreadyLinked => {
                Self::new(StatusCode::CONFLICT, "already_linked", "this guest has another account")
            }
        }
    }
}

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        let mut problem = match error {
            store::Error::Damaged(_) => {
                let detail = "the server failed; its log has the cause under this request's id";
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
            }
            store::Error::TooOld { .. } => return Self::unavailable(error.to_string()),
            _ => Self::unavailable("the database is unavailable; send the same request again"),
        };
        problem.0.cause = Some(error.to_string());
        problem
    }
}

impl From<ledger::Error> for Problem {
    fn from(error: ledger::Error) -> Self {
        match error {
            ledger::Error::Rejected(error) => error.into(),
            ledger::Error::Overloaded => Self::unavailable(error.to_string()),
            ledger::Error::CursorExpired => {
                Self::new(StatusCode::GONE, "cursor_expired", error.to_string())
            }
            ledger::Error::Store(error) => error.into(),
        }
    }
}

impl From<auth::Error> for Problem {
    fn from(error: auth::Error) -> Self {
        match error {
            auth::Error::Invalid(why) => Self::unauthenticated(why),
            auth::Error::ProviderDown => Self::unavailable(error.to_string()),
            auth::Error::Store(error) => error.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.detail)
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.status).expect("it was a status")
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = respond(self.status_code());
        if let Some(seconds) = self.0.retry_after_s {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type("application/problem+json").json(self)
    }
}

pub async fn no_route(request: HttpRequest) -> Response {
    Err(Problem::not_found(format!("there is no route {} {}", request.method(), request.path())))
}
