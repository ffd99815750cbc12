//! What the database's failures mean, and reading its texts, any of which may be damaged.

use serde::de::DeserializeOwned;
use statledger_shared::PlayerId;

use crate::error::{Error, Result};

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const DEADLOCK: &str = "40P01";
        // An id that a database in an old encoding cannot store must fail only its own request.
        const UNTRANSLATABLE: &str = "22P05";
        match error {
            sqlx::Error::Database(error) if error.code().as_deref() == Some(UNTRANSLATABLE) => {
                Self::Damaged(error.to_string())
            }
            sqlx::Error::Database(error)
                if error.is_unique_violation() || error.code().as_deref() == Some(DEADLOCK) =>
            {
                Self::Conflict
            }
            sqlx::Error::ColumnDecode { .. } => Self::Damaged(error.to_string()),
            sqlx::Error::PoolTimedOut => Self::Unavailable(
                "no connection came free in time. It is down or overloaded, or gives fewer \
                 connections than --database-connections asks for"
                    .into(),
            ),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

pub fn from_json<T: DeserializeOwned>(json: &str, owner: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Damaged(format!("{owner:?}: {error}")))
}

pub fn player_id(text: &str) -> Result<PlayerId> {
    PlayerId::parse(text).map_err(|error| Error::Damaged(format!("{text:?}: {error}")))
}
