//! Loops: actions that a player can repeat for ever with no time passing, and that leave no stat
//! lower and one higher.
//!
//! In each of some `situations`, `moves` measures what every repeatable action changes. `programme`
//! looks for a mix of them that gains, as if those changes were constant. They need not be, so
//! `replay` plays each such mix on the real rules, and only one that lasts is reported.

mod budget;
mod cycle;
mod instances;
mod listing;
mod moves;
mod presolve;
mod prize_sets;
mod programme;
mod replay;
mod situations;
mod tester;

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::Player;

use self::{
    budget::Budget,
    cycle::Cycle,
    moves::{Changes, Moves},
    replay::{Failure, Replayer},
    situations::Situation,
};
use super::MAX_WARNINGS;
use crate::game::{Game, group_of};

/// After this many of an action's moves have failed in one situation, its others are not tried.
const MAX_FAILURES: usize = 4;

/// A sentence for each loop, and whether the search left something out.
pub fn find(game: &Game) -> (Vec<String>, bool) {
    let budget = Budget::default();
    let moves = Moves::list(game, &budget);
    if moves.all.is_empty() {
        return (Vec::new(), budget.fell_short());
    }
    let mut search = Search {
        replayer: Replayer::new(game, &budget),
        budget: &budget,
        moves,
        reported: BTreeSet::new(),
        warnings: Vec::new(),
        has_failed: false,
    };
    for (number, situation) in situations::all(game, &budget).enumerate() {
        search.look_at(&situation);
        // Only a change of price or an obstacle could make another situation differ from the first.
        let is_settled = number == 0 && !search.moves.can_change() && !search.has_failed;
        if is_settled || budget.is_spent() {
            break;
        }
    }
    (search.warnings, budget.fell_short())
}

struct Search<'a> {
    replayer: Replayer<'a>,
    budget: &'a Budget,
    moves: Moves<'a>,
    /// One action of each loop so far. It is left out from then on, or every way to spend the gain
    /// would be another loop.
    reported: BTreeSet<&'a str>,
    warnings: Vec<String>,
    /// Some mix did not stand the replay.
    has_failed: bool,
}

/// What to leave out after a mix that could be played, but not for long.
#[derive(Clone, Copy, PartialEq)]
enum Retreat {
    /// The move that gave out, so that another way to the same gain is found.
    FromMove,
    /// The gain. A handout to the poor ends by itself, but not for one who spends it at once.
    FromGain,
}

impl Search<'_> {
    fn look_at(&mut self, situation: &Situation) {
        let is_new = self.moves.measure_all(&situation.player);
        if (is_new || self.has_failed) && self.try_mixes(situation, Retreat::FromMove) {
            self.try_mixes(situation, Retreat::FromGain);
        }
    }

    /// Goes on until no mix is left. True if one of them could be played, but not for long.
    fn try_mixes(&mut self, Situation { player, when }: &Situation, retreat: Retreat) -> bool {
        let (mut left_out, mut worthless) = (BTreeSet::new(), BTreeSet::new());
        let (mut failures, mut has_faded) = (BTreeMap::<&str, usize>::new(), false);
        while self.warnings.len() < MAX_WARNINGS {
            let is_open = |(place, _): &(usize, &Changes)| {
                let name = self.moves.all[*place].name;
                let has_hope = failures.get(name).is_none_or(|count| *count < MAX_FAILURES);
                has_hope && !left_out.contains(place) && !self.reported.contains(name)
            };
            let open: Vec<_> = self.moves.measured().filter(is_open).collect();
            let counts = |stat: usize| {
                self.moves.is_real(stat) && !worthless.contains(group_of(self.moves.stat(stat)))
            };
            let Some(cycle) = Cycle::find(&self.moves, &open, &counts, self.budget) else { break };
            let Err(Failure { culprit, has_run }) = self.confirm(&cycle, player, when) else {
                continue;
            };
            self.has_failed = true;
            has_faded |= has_run;
            let known = worthless.len();
            if has_run && retreat == Retreat::FromGain {
                let gains = cycle.gains.iter().map(|(stat, _)| group_of(self.moves.stat(*stat)));
                worthless.extend(gains.map(str::to_owned));
            }
            if worthless.len() == known {
                left_out.insert(culprit);
                *failures.entry(self.moves.all[culprit].name).or_default() += 1;
            }
        }
        has_faded
    }

    fn confirm(&mut self, cycle: &Cycle, player: &Player, when: &str) -> Result<(), Failure> {
        let played = self.replayer.confirm(&self.moves, cycle, player)?;
        self.reported.insert(self.moves.all[cycle.earner].name);
        self.warnings.push(format!(
            "a loop{when}: {played}, and can be repeated with no time passing: change a price, add \
             a `cooldown` or a `limit`, or give one of these actions `farmable = true` if this is \
             meant"
        ));
        Ok(())
    }
}
