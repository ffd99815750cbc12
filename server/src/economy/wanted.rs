//! Which versions the rules will ask for. A rule that reads an earlier version must say so here.

use std::collections::BTreeSet;

use statledger_shared::{Economy, Player, Receipt};

pub struct Wanted {
    /// Time passes under the versions from this one on, for which their outlines are enough.
    pub first: i64,
    /// The version that judges, which is wanted whole.
    pub last: i64,
    /// Earlier versions of which an action is read.
    whole: BTreeSet<i64>,
    /// The earliest time that a command claims, of a player who is under an earlier version.
    made_at_ms: Option<i64>,
}

impl Wanted {
    pub fn only(version: i64) -> Self {
        Self { first: version, last: version, whole: BTreeSet::new(), made_at_ms: None }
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

    /// What it takes to judge a command that the player says they made at this instant.
    pub fn add_made(&mut self, player: &Player, made_at_ms: i64) {
        if player.economy < self.last {
            self.made_at_ms = Some(made_at_ms.min(self.made_at_ms.unwrap_or(i64::MAX)));
        }
    }

    /// What it takes to reverse the receipt: to find the resets since, and for one of format 1 how
    /// much free time it gave.
    pub fn add_reversed(&mut self, receipt: &Receipt) {
        self.add_since(receipt.economy);
        if receipt.detail.free_until_ms.len() > receipt.detail.free_ms.len() {
            self.add_whole(receipt.economy);
        }
    }

    pub fn is_only(&self, version: i64) -> bool {
        [self.first, self.last] == [version; 2] && self.whole.is_empty()
    }

    /// The earlier versions that are wanted whole. Only `last` knows which of them may still judge.
    pub fn whole(&self, last: &Economy) -> impl Iterator<Item = i64> + use<> {
        let judging = self.made_at_ms.map_or(self.last, |ms| last.version_judging(ms));
        self.whole.clone().into_iter().chain(judging.max(self.first)..self.last)
    }

    fn add_whole(&mut self, version: i64) {
        if version < self.last {
            self.whole.insert(version);
        }
    }
}
