//! Errors, with the statuses and codes of the HTTP API.

use serde_json::{Value, json};
use statledger_shared::{Receipt, Refusal, decide::CommandError, file::Mistake};

pub(super) struct Problem {
    pub status: u16,
    pub body: Value,
}

impl Problem {
    pub fn new(status: u16, code: &str, detail: impl Into<String>) -> Self {
        Self { status, body: json!({ "code": code, "detail": detail.into() }) }
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(400, "bad_request", detail)
    }

    pub fn refused(refusal: &Refusal, receipt: Option<&Receipt>) -> Self {
        let (code, detail) = (refusal.code, refusal.to_string());
        let body =
            json!({ "code": code, "detail": detail, "refusal": refusal, "receipt": receipt });
        Self { status: 409, body }
    }

    pub fn bad_economy(source: &str, mistakes: &[Mistake]) -> Self {
        let error = |mistake: &Mistake| {
            let (line, column) = mistake.position(source);
            let Mistake { message, help, .. } = mistake;
            json!({ "line": line, "column": column, "message": message, "help": help })
        };
        let mut problem = Self::bad_request("the text is not a valid economy");
        problem.body["errors"] = mistakes.iter().map(error).collect();
        problem
    }
}

impl From<CommandError> for Problem {
    fn from(error: CommandError) -> Self {
        let (status, code, detail) = match error {
            CommandError::UnknownPlayer(player) => {
                (404, "unknown_player", format!("there is no player {:?}", player.as_str()))
            }
            CommandError::UnknownReceipt(id) => {
                (404, "not_found", format!("there is no receipt {id}"))
            }
            CommandError::IdReused(id) => {
                (422, "id_reused", format!("the id {id} names a different command"))
            }
            CommandError::TokenRevoked => {
                (401, "unauthenticated", "this guest has an account now".into())
            }
            CommandError::Frozen => (403, "frozen", "the player is frozen".into()),
            CommandError::SamePlayer => {
                (400, "bad_request", "`from` and `to` are the same player".into())
            }
            CommandError::AccountInUse => {
                (409, "account_in_use", "this account has a history of its own".into())
            }
            CommandError::AlreadyLinked => {
                (409, "already_linked", "this guest has another account".into())
            }
            // A game erases, prunes and limits nothing, takes no `If-Match`, and follows links.
            CommandError::PlayerErased(_)
            | CommandError::IdExpired(_)
            | CommandError::TooManyRefusals
            | CommandError::VersionMismatch { .. }
            | CommandError::StandsFor(_) => (500, "internal", format!("{error:?}")),
        };
        Self::new(status, code, detail)
    }
}
