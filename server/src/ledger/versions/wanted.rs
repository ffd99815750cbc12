//! Which versions the rules will ask for.

use std::collections::BTreeSet;

use statledger_shared::{Player, Receipt};

pub struct Wanted {
    /// Time passes under the versions from this one on, for which their outlines are enough.
    pub(super) first: i64,
    /// The version that judges, which is wanted whole.
    pub(super) last: i64,
    /// Earlier versions of which an action is read.
    pub(super) whole: BTreeSet<i64>,
}

impl Wanted {
    pub fn only(version: i64) -> Self {
        Self { first: version, last: version, whole: BTreeSet::new() }
    }

    pub fn add_since(&mut self, version: i64) {
        self.first = self.first.min(version);
    }

    /// What it takes to catch the player up, and to end their holds.
    pub fn add_player(&mut self, player: &Player) {
        self.add_since(player.economy);
        for deferred in player.holds.iter().filter_map(|hold| hold.deferred.as_ref()) {
            self.add_whole(deferred.economy);
        }
    }

    /// What it takes to reverse the receipt. One of format 1 does not say how much time it gave.
    pub fn add_reversed(&mut self, receipt: &Receipt) {
        if receipt.detail.free_until_ms.len() > receipt.detail.free_ms.len() {
            self.add_whole(receipt.economy);
        }
    }

    fn add_whole(&mut self, version: i64) {
        if version < self.last {
            self.whole.insert(version);
        }
    }
}
