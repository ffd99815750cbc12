//! What the write path needs of a database. The simulation has one of its own.

use std::collections::BTreeSet;

use statledger_shared::{
    PlayerId,
    api::LoadKeys,
    decide::{Effects, Records},
};

use crate::{clock::DbNow, economy::queries::VersionStore, error::Result};

pub trait Store: Send + Sync {
    /// Whatever a load holds open until its commit.
    type PendingCommit: Send;

    /// Reads everything that the keys name, in one snapshot.
    fn load(
        &self,
        keys: &LoadKeys,
        mode: Mode,
    ) -> impl Future<Output = Result<(Loaded, Self::PendingCommit)>> + Send;

    /// Makes the effects durable and returns the players who lost a race. After an atomic load,
    /// one loser means that nothing is written, which is [`Error::Conflict`].
    fn commit(
        &self,
        pending: Self::PendingCommit,
        effects: &Effects,
    ) -> impl Future<Output = Result<BTreeSet<PlayerId>>> + Send;

    /// Waits until all that was loaded is as durable as a commit would make it.
    fn confirm_loaded(&self) -> impl Future<Output = Result<()>> + Send;

    fn versions(&self) -> &impl VersionStore;
}

/// How much a load locks, and how much it takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As `Independent`, and a player may be taken from memory without being read.
    Recalling,
    /// Nothing is locked, and each player's write wins or loses alone.
    Independent,
    /// The same, and no connection is kept for the commit, since deciding will take long.
    Unhurried,
    /// One all-or-nothing transaction with the pools locked.
    Atomic,
    /// The same with the players locked too, so that it cannot keep losing.
    Exclusive,
}

impl Mode {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exclusive)
    }
}

pub struct Loaded {
    pub records: Records,
    pub now: DbNow,
    /// The players who were taken from memory. Only a write that wins shows that one was current.
    pub recalled: BTreeSet<PlayerId>,
}
