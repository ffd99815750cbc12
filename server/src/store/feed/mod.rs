//! The feed: every receipt of the ledger, in an order that a reader can follow.
//!
//! Each commit lists its receipts in one row. On PostgreSQL that row waits in an outbox until the
//! relay gives it positions, and on SQLite it takes them at once.

mod read;
mod upkeep;
mod write;

use std::fmt;

use statledger_shared::Receipt;

pub(super) use self::write::Batch;
use super::{Error, Result};

/// The position of the feed's last receipt.
const END: &str =
    "(SELECT COALESCE((SELECT MAX(last_position) FROM feed), trimmed) FROM feed_start)";

/// What reading the feed needs of a database.
pub trait FeedStore: Send + Sync {
    /// The entry at the position `after`, and up to `count` that follow it. Without a position it
    /// starts at the oldest.
    fn entries(
        &self,
        after: Option<i64>,
        count: usize,
    ) -> impl Future<Output = Result<Listing>> + Send;

    /// What each entry stands for. The list ends early at a receipt that cannot be seen yet.
    fn look_up(&self, entries: &[Entry]) -> impl Future<Output = Result<Vec<Listed>>> + Send;
}

/// A part of the feed, from one snapshot.
pub struct Listing {
    /// `prune` has removed the positions up to this one.
    pub trimmed: i64,
    pub entries: Vec<Entry>,
}

/// One receipt's place in the feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub position: i64,
    /// Stands for the player.
    pub alias: i64,
    pub seq: i64,
}

pub enum Listed {
    Receipt(Box<Receipt>),
    /// The player was erased, or the name has become that of a linked account.
    Withdrawn,
    Pruned,
}

/// The receipts that one commit wrote for one player.
#[derive(Clone, Copy)]
struct Run {
    alias: i64,
    first_seq: i64,
    last_seq: i64,
}

impl Run {
    fn parse(text: &str) -> Result<Self> {
        let numbers = text.split(':').map(|number| number.parse().ok());
        match numbers.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[alias, first_seq, last_seq]) => Ok(Self { alias, first_seq, last_seq }),
            _ => Err(Error::Damaged(format!("the feed has the entry {text:?}"))),
        }
    }

    fn receipts(self) -> i64 {
        self.last_seq + 1 - self.first_seq
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.alias, self.first_seq, self.last_seq)
    }
}
