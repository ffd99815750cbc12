//! Adds up the changes of a span in which automatic actions run. Thousands of runs, and the growth
//! between them, would otherwise each have a line on the receipt.

use crate::{
    base::{BTreeMap, MAX_AMOUNT},
    player::{Cause, Change, Player},
};

#[derive(Default)]
pub(super) struct Tally {
    /// Whether the changes that come now are a run's.
    pub is_run: bool,
    /// How many instances the receipt listed as made when the span began.
    pub made_before: usize,
    sums: BTreeMap<String, Vec<CauseSum>>,
}

struct CauseSum {
    cause: Cause,
    /// Wider than an amount, since a rate and a run can pass the same amounts back and forth.
    delta: i128,
    lost: i64,
}

impl Tally {
    pub fn new(made_before: usize) -> Self {
        Self { made_before, ..Self::default() }
    }

    pub fn add(&mut self, stat: &str, cause: Cause, delta: i64, lost: i64) {
        // What a broken hold lets go of keeps its cause, by which the sum of what is held is known.
        let cause = if self.is_run && cause != Cause::Release { Cause::Auto } else { cause };
        let sums = match self.sums.get_mut(stat) {
            Some(sums) => sums,
            None => self.sums.entry(stat.into()).or_default(),
        };
        match sums.iter_mut().find(|sum| sum.cause == cause) {
            Some(sum) => {
                sum.delta += i128::from(delta);
                sum.lost = (sum.lost + lost).min(MAX_AMOUNT);
            }
            None => sums.push(CauseSum { cause, delta: delta.into(), lost }),
        }
        // Runs may make and destroy thousands of instances.
        if let [CauseSum { delta: 0, lost: 0, .. }] = sums[..] {
            self.sums.remove(stat);
        }
    }

    /// Lists one change for each stat and cause. A stat's gains come before its losses, so that no
    /// balance is negative. `player` has had them all.
    pub fn list(&self, player: &Player, changes: &mut Vec<Change>) {
        for (stat, sums) in &self.sums {
            let total = |sign: i128| sums.iter().map(|it| (sign * it.delta).max(0)).sum::<i128>();
            let peak = i128::from(player.balance(stat)) + total(-1);
            let mut balance = peak - total(1);
            for sign in [1, -1] {
                // What would take the balance out of its range is left out of both sides.
                let mut excess = (peak - i128::from(MAX_AMOUNT)).max(0);
                for sum in sums.iter().filter(|sum| (sum.delta < 0) == (sign < 0)) {
                    let is_held = matches!(sum.cause, Cause::Hold | Cause::Release);
                    let left_out = if is_held { 0 } else { excess.min(sum.delta.abs()) };
                    let delta = sum.delta - sign * left_out;
                    (excess, balance) = (excess - left_out, balance + delta);
                    let (stat, delta, balance) = (stat.clone(), delta as i64, balance as i64);
                    changes.push(Change { stat, cause: sum.cause, delta, balance, lost: sum.lost });
                }
            }
        }
    }
}
