//! What a move pays on average, over its loot, its `random` amounts and its pity.

use statledger_shared::{Draft, Perform, rules::probe};

use super::{Budget, Move, Tester, added_up};
use crate::game::with_lent_instances;

type Payout = Vec<(String, f64)>;

/// Up to this many outcomes of `random` are all gone through. Of more, this many are spread evenly.
const MAX_OUTCOMES: i64 = 1000;
const USES_FOR_PITY: usize = 2000;
/// A payout with pity is an estimate, so it is lowered by this share lest luck raise a false alarm.
const PITY_MARGIN: f64 = 0.05;

pub fn has_pity(chosen: &Move) -> bool {
    chosen.action.unit_by_unit && chosen.prize_sets.has_a_count()
}

/// The player and the request, with a new instance for each that the move takes. Those have the same
/// ids at each call.
pub fn ready_for<'a, 'e>(
    chosen: &'a Move,
    draft: &'a Draft<'e>,
    lent: &'a mut Option<(Draft<'e>, Perform)>,
) -> (&'a Draft<'e>, &'a Perform) {
    if chosen.action.instance_args().next().is_none() {
        return (draft, &chosen.request);
    }
    let mut copy = draft.copy();
    let request = with_lent_instances(&mut copy, chosen.action, &chosen.request);
    let (draft, request) = lent.insert((copy, request));
    (draft, request)
}

fn with_dice(chosen: &Move, draft: &Draft, dice: &mut dyn FnMut(i64) -> i64) -> Option<Payout> {
    let (Move { commit_args, prize_sets, .. }, mut lent) = (chosen, None);
    let (draft, request) = ready_for(chosen, draft, &mut lent);
    let dice = &mut |sides| Some(dice(sides));
    probe::expected_payout(draft, request, commit_args, &|set| prize_sets.worth(set), dice)
}

pub fn expected(chosen: &Move, draft: &Draft, budget: &Budget) -> Option<Payout> {
    let pay = |dice: &mut dyn FnMut(i64) -> i64| {
        budget.spend(chosen.effort)?;
        with_dice(chosen, draft, dice)
    };
    // The least number of outcomes in which each die shows each of its sides equally often.
    let mut outcomes = 1;
    let plain = pay(&mut |sides| {
        let multiples = (1..=MAX_OUTCOMES / outcomes).map(|times| times * outcomes);
        let fitting = { multiples }.find(|multiple| multiple % sides == 0);
        outcomes = fitting.unwrap_or(MAX_OUTCOMES);
        0
    })?;
    if outcomes == 1 {
        return Some(plain);
    }
    let mut all = Payout::new();
    for outcome in 0..outcomes {
        // The upper half mirrors the lower, which keeps the mean exact where the sides do not fit.
        let mirrored = outcome.min(outcomes - 1 - outcome);
        all.extend(pay(&mut |sides| {
            let share = i128::from(sides) * i128::from(2 * mirrored + 1) / i128::from(2 * outcomes);
            if mirrored == outcome { share as i64 } else { sides - 1 - share as i64 }
        })?);
    }
    Some(scaled(all, 1.0 / outcomes as f64))
}

/// The mean over many uses in a row, for which the player is lent the price.
pub fn with_pity(chosen: &Move, mut tester: Tester, budget: &Budget) -> Option<Payout> {
    let first = expected(chosen, &tester.draft(), budget);
    let mut all = Payout::new();
    for used in 0..USES_FOR_PITY {
        budget.spend(chosen.effort)?;
        // Two mirrored dice in turn are enough here, since there are so many uses.
        let dice = &mut |sides: i64| (sides - 1 + used as i64 % 2) / 2;
        all.extend(with_dice(chosen, &tester.draft(), dice)?);
        while let Err(refusal) = tester.play(chosen, 1) {
            if !tester.lend(&refusal?) {
                return first;
            }
        }
    }
    Some(scaled(all, (1.0 - PITY_MARGIN) / USES_FOR_PITY as f64))
}

fn scaled(terms: Payout, factor: f64) -> Payout {
    added_up(terms).into_iter().map(|(stat, sum)| (stat, sum * factor)).collect()
}
