//! All the SQL, for PostgreSQL and SQLite. Nothing here decides what a command does.

mod activity;
mod conn;
mod counters;
mod economies;
mod keys;
mod log;
mod open;
mod players;
mod pools;
mod prune;
mod receipts;
mod settings;
mod snapshot;
mod totals;
mod write_path;

use std::collections::BTreeSet;

use statledger_shared::{
    PlayerId,
    decide::{Effects, Facts},
};
use uuid::Uuid;

pub use self::{
    activity::{Activity, Measure},
    counters::Count,
    economies::{Publication, Published, Version, VersionSummary},
    keys::KeyInfo,
    log::LogEntry,
    open::{Database, IfMissing},
    players::{PlayerRow, PlayerSummary},
    prune::PRUNED_AT_ONCE,
    receipts::ReceiptFilter,
    settings::Pulse,
    snapshot::{ReceiptAt, Snapshot},
    totals::{Total, TotalAdjustment},
    write_path::Writer,
};
use crate::json::to_json;

/// What the write path needs of a database.
pub trait Store: Send + Sync {
    /// Whatever a load holds open until its commit.
    type Open: Send;

    /// Reads everything that the keys name, in one snapshot.
    fn load(&self, keys: &Keys) -> impl Future<Output = Result<(Loaded, Self::Open)>> + Send;

    /// Makes the effects durable and returns the players who lost a race. After an atomic load,
    /// one loser means that nothing is written, which is [`Error::Conflict`].
    fn commit(
        &self,
        open: Self::Open,
        effects: &Effects,
    ) -> impl Future<Output = Result<BTreeSet<PlayerId>>> + Send;

    /// The economy versions after this one, oldest first.
    fn versions_after(&self, version: i64) -> impl Future<Output = Result<Vec<Version>>> + Send;
}

#[derive(Debug, Default)]
pub struct Keys<'a> {
    pub players: BTreeSet<&'a PlayerId>,
    pub receipts: Vec<(&'a PlayerId, Uuid)>,
    /// Receipts of which to find out whether they were reversed.
    pub reversals: Vec<(&'a PlayerId, Uuid)>,
    pub pools: BTreeSet<&'a str>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Nothing is locked, and each player's write wins or loses alone.
    #[default]
    Independent,
    /// One all-or-nothing transaction with the pools locked.
    Atomic,
    /// The same with the players locked too, so that it cannot keep losing.
    Exclusive,
}

pub struct Loaded {
    pub facts: Facts,
    pub pulse: Pulse,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Nothing was written, and reading again will help.
    #[error("another writer got there first")]
    Conflict,
    /// A write may or may not have been committed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// Trying again will not help.
    #[error("the database holds something unreadable: {0}")]
    Damaged(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const DEADLOCK: &str = "40P01";
        match error {
            sqlx::Error::Database(error)
                if error.is_unique_violation() || error.code().as_deref() == Some(DEADLOCK) =>
            {
                Self::Conflict
            }
            sqlx::Error::ColumnDecode { .. } => Self::Damaged(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str, owner: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Damaged(format!("{owner:?}: {error}")))
}

fn player_id(text: &str) -> Result<PlayerId> {
    PlayerId::parse(text).map_err(|error| Error::Damaged(format!("{text:?}: {error}")))
}
