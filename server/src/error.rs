//! Why the server could not do something, and what a caller of the API is told of it.

use statledger_shared::{
    api::{Problem, Status},
    decide::CommandError,
};

use crate::format::FORMAT;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?}")]
    Command(CommandError),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("the identity provider's keys could not be fetched")]
    ProviderDown,
    /// The command did not run.
    #[error("the server has more work than it can take")]
    Overloaded,
    #[error(
        "the feed no longer has what follows this cursor, because it was pruned or the database was \
         restored: start again without a cursor"
    )]
    CursorExpired,
    /// Nothing was written, and reading again will help.
    #[error("another writer got there first")]
    Conflict,
    /// A write may or may not have been committed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// Trying again will not help.
    #[error("the database holds something unreadable: {0}")]
    Damaged(String),
    /// Nothing was written, and a newer server can do it.
    #[error(
        "this database is from a newer release and needs format {oldest_format}, but this program \
         has format {FORMAT}: upgrade statledger"
    )]
    TooOld { oldest_format: i64 },
}

impl From<CommandError> for Error {
    fn from(error: CommandError) -> Self {
        Self::Command(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let text = error.to_string();
        match error {
            Error::Command(error) => error.into(),
            Error::Unauthenticated(why) => Self::unauthenticated(why),
            Error::ProviderDown | Error::Overloaded | Error::TooOld { .. } => {
                Self::unavailable(text)
            }
            Error::CursorExpired => Self::new(Status::GONE, "cursor_expired", text),
            Error::Conflict | Error::Unavailable(_) => {
                Self::unavailable("the database is unavailable; send the same request again")
                    .caused_by(text)
            }
            Error::Damaged(_) => {
                let detail = "the server failed; its log has the cause under this request's id";
                Self::new(Status::INTERNAL_SERVER_ERROR, "internal", detail).caused_by(text)
            }
        }
    }
}
