//! Plays a cycle on the real rules, to tell a loop from what only looks like one.
//!
//! Nobody can play for ever. So the cycle is played for some rounds, then the player is given what a
//! great many rounds would have gained, and it is played again. A price that rises or a condition
//! that runs out shows by then.

mod lap;

use std::{collections::BTreeSet, fmt};

use statledger_shared::{Argument, Player};

use self::lap::Lap;
use super::{budget::Budget, cycle::Cycle, listing::Move, moves::Moves, tester::Tester};
use crate::{
    game::{Game, group_of},
    warnings::supply::Supply,
    words::{list, number},
};

/// The most rounds that are skipped between the two laps.
const FAR_ROUNDS: f64 = 1e9;
/// A gain that its `max` stops sooner than this is a gift, unless the player can spend it and go on.
const MANY_ROUNDS: f64 = 100.0;
/// How many of a cycle's gains are followed, before it counts as having none that lasts.
const MAX_FOLLOWED: usize = 3;

pub struct Failure {
    /// The move to blame.
    pub culprit: usize,
    /// Whether each step had been made at least once.
    pub has_run: bool,
}

pub struct Replayer<'a> {
    game: &'a Game,
    budget: &'a Budget,
    supply: Supply<'a>,
    /// The stats and families that buy something.
    spendable: BTreeSet<&'a str>,
}

/// A confirmed loop, which shows as `buy ×2, sell gains 1 gold`.
pub struct Played<'a> {
    /// Each move, and how often a round makes it.
    steps: Vec<(&'a Move<'a>, f64)>,
    gains: Vec<(String, f64)>,
}

impl<'a> Replayer<'a> {
    pub fn new(game: &'a Game, budget: &'a Budget) -> Self {
        let buys = game
            .actions()
            .filter(|(_, action)| !action.payout_formulas().is_empty() || !action.make.is_empty());
        let spendable = buys.flat_map(|(_, action)| action.cost.keys()).map(|stat| group_of(stat));
        Self { game, budget, supply: Supply::of_all_actions(game), spendable: spendable.collect() }
    }

    pub fn confirm<'m>(
        &self,
        moves: &'m Moves,
        cycle: &Cycle,
        player: &Player,
    ) -> Result<Played<'m>, Failure> {
        let faded = Failure { culprit: cycle.earner, has_run: true };
        let mut start = Tester::new(self.game, self.budget, player);
        // The first round may start from an odd state, such as a full bar, so it is not measured.
        Lap::new(moves, cycle, &self.supply).play(&mut start, 1)?;
        let lap = |tester: &mut Tester, rounds| {
            let lap = Lap::new(moves, cycle, &self.supply).play(tester, rounds);
            lap.map_err(|failure| Failure { has_run: true, ..failure })
        };
        let played = lap(&mut start.clone(), 1)?;
        if played.has_a_loss() {
            return Err(faded);
        }
        for (stat, gain) in played.gains.iter().take(MAX_FOLLOWED) {
            let rounds = start.room(stat) as f64 / gain;
            if rounds < MANY_ROUNDS && !self.spendable.contains(group_of(stat)) {
                continue;
            }
            let lasts = |skipped: f64| {
                let mut tester = start.clone();
                for (stat, gain) in &played.gains {
                    tester.raise(stat, (gain * skipped.floor()) as i64);
                }
                let later = lap(&mut tester, (rounds / 4.0).clamp(1.0, 20.0) as usize);
                let still_gains = |later: &Played| later.gains.iter().any(|(of, _)| of == stat);
                later.is_ok_and(|later| !later.has_a_loss() && still_gains(&later))
            };
            if lasts(0.0) && lasts((rounds / 2.0).min(FAR_ROUNDS)) {
                return Ok(played);
            }
        }
        Err(faded)
    }
}

impl Played<'_> {
    fn has_a_loss(&self) -> bool {
        self.gains.iter().any(|(_, by)| *by < 0.0)
    }
}

impl fmt::Display for Played<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut steps = Vec::new();
        for same in self.steps.chunk_by(|a, b| a.0.name == b.0.name) {
            // The sales of a crate's many prizes are one step.
            for part in same.chunks(if same.len() > 2 { same.len() } else { 1 }) {
                let times = number(part.iter().map(|(_, times)| times).sum());
                let times = if times == "1" { String::new() } else { format!(" ×{times}") };
                let args = if part.len() == 1 { arguments(part[0].0) } else { String::new() };
                steps.push(format!("{}{args}{times}", part[0].0.name));
            }
        }
        let gains = self.gains.iter().map(|(stat, by)| format!("{} {stat}", number(*by)));
        let steps = if steps.len() > 20 { list(&steps, 20) } else { steps.join(", ") };
        write!(f, "{steps} gains {}", list(&gains.collect::<Vec<_>>(), 3))?;
        if self.steps.iter().any(|(chosen, _)| chosen.action.draws_dice()) {
            write!(f, " on average")?;
        }
        Ok(())
    }
}

/// As in `(it = potion)`.
fn arguments(chosen: &Move) -> String {
    let each = chosen.request.args.iter().chain(&chosen.commit_args);
    let named = each.filter(|(_, value)| **value != Argument::Text(String::new()));
    let each = named.map(|(name, value)| format!("{name} = {value}"));
    let all = each.collect::<Vec<_>>().join(", ");
    if all.is_empty() { all } else { format!("({all})") }
}
