//! All the SQL, for PostgreSQL and SQLite. Nothing here decides: `ledger` and `shared` do.

mod activity;
mod claims;
mod conn;
mod counters;
mod economies;
mod erasures;
mod feed;
mod format;
mod holdings;
mod keys;
mod links;
mod load;
mod log;
mod open;
mod players;
mod pools;
mod prune;
mod receipts;
mod rising_ids;
mod scan;
mod scrub;
mod settings;
mod snapshot;
mod totals;
mod write_path;

use std::{collections::BTreeSet, ops::Range};

use statledger_shared::{
    PlayerId,
    decide::{Effects, Records},
};
use uuid::Uuid;

pub use self::{
    activity::{ActivityRow, HourlySums, Measure},
    conn::Transaction,
    counters::{CountIds, CountRecord, CounterSums},
    economies::{Version, VersionSummary},
    feed::{Entry, FeedStore, Listed, Listing},
    keys::KeyInfo,
    log::LogEntry,
    open::{Access, Database, SqliteFile},
    players::{PlayerRow, PlayerSummary},
    prune::{History, Pruning},
    receipts::{Direction, ReceiptFilter},
    scan::{HistoryEnd, StoredState},
    snapshot::{ReceiptAt, Snapshot},
    totals::{StoredAdjustment, Total},
    write_path::Writer,
};
use crate::{clock::DbNow, format::FORMAT, json::to_json};

/// What the write path needs of a database.
pub trait Store: Send + Sync {
    /// Whatever a load holds open until its commit.
    type Open: Send;

    /// Reads everything that the keys name, in one snapshot.
    fn load(&self, keys: &LoadKeys) -> impl Future<Output = Result<(Loaded, Self::Open)>> + Send;

    /// Makes the effects durable and returns the players who lost a race. After an atomic load,
    /// one loser means that nothing is written, which is [`Error::Conflict`].
    fn commit(
        &self,
        open: Self::Open,
        effects: &Effects,
    ) -> impl Future<Output = Result<BTreeSet<PlayerId>>> + Send;

    /// Waits until all that was loaded is as durable as a commit would make it.
    fn confirm_loaded(&self) -> impl Future<Output = Result<()>> + Send;

    fn versions(&self) -> &impl VersionStore;
}

/// The published versions of the economy. Asking for one that is missing is an error.
pub trait VersionStore: Send + Sync {
    fn outlines(&self, versions: Range<i64>) -> impl Future<Output = Result<Vec<String>>> + Send;

    fn source_and_outline(
        &self,
        version: i64,
    ) -> impl Future<Output = Result<(String, String)>> + Send;
}

/// The rows that one load reads.
#[derive(Debug, Default)]
pub struct LoadKeys<'a> {
    pub players: BTreeSet<&'a PlayerId>,
    /// Ids of which to find out whether they are taken, and by which receipt.
    pub receipts: Vec<(&'a PlayerId, Uuid)>,
    /// Receipts of which to find out whether they were reversed.
    pub reversals: Vec<(&'a PlayerId, Uuid)>,
    pub pools: BTreeSet<&'a str>,
    /// Claims, by their hashes.
    pub claims: BTreeSet<Uuid>,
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
    pub records: Records,
    pub now: DbNow,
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
    /// Nothing was written, and a newer server can do it.
    #[error(
        "this database is from a newer release and needs format {oldest_format}, but this program \
         has format {FORMAT}: upgrade statledger"
    )]
    TooOld { oldest_format: i64 },
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const DEADLOCK: &str = "40P01";
        // How `write_players` fails on purpose. No other statement divides by a column.
        const DIVISION_BY_ZERO: &str = "22012";
        // An id that a database in an old encoding cannot store must fail only its own request.
        const UNTRANSLATABLE: &str = "22P05";
        match error {
            sqlx::Error::Database(error) if error.code().as_deref() == Some(UNTRANSLATABLE) => {
                Self::Damaged(error.to_string())
            }
            sqlx::Error::Database(error)
                if error.is_unique_violation()
                    || matches!(error.code().as_deref(), Some(DEADLOCK | DIVISION_BY_ZERO)) =>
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
