//! Some rounds of a cycle in a row, and what a round changed.

use statledger_shared::{Refusal, RefusalCode as Code};

use super::{Cycle, Failure, Move, Moves, Played, Supply, Tester};
use crate::warnings::loops::moves::added_up;

/// How many moves are tried as the key to a step that a condition blocks.
const MAX_KEYS: usize = 16;

pub struct Lap<'a, 'm> {
    moves: &'m Moves<'m>,
    supply: &'a Supply<'a>,
    steps: Vec<Step>,
    waste: &'a [(usize, f64)],
    /// Each use of a move that is no step, but that lifted a step's condition.
    keys: Vec<usize>,
    key_changes: Vec<(String, i64)>,
}

struct Step {
    place: usize,
    times: f64,
    /// The units that are still to be made. A fraction waits for a later round.
    due: f64,
    made: i64,
    changes: Vec<(String, i64)>,
}

impl<'a, 'm> Lap<'a, 'm> {
    pub fn new(moves: &'m Moves, cycle: &'a Cycle, supply: &'a Supply) -> Self {
        // Even a rare step is made in the first round, so that each is known to work.
        let step = |&(place, times): &(usize, f64)| {
            let due = (1.0 - times).max(0.0) + 1e-9;
            Step { place, times, due, made: 0, changes: Vec::new() }
        };
        let steps = cycle.steps.iter().map(step).collect();
        Self {
            moves,
            supply,
            steps,
            waste: &cycle.waste,
            keys: Vec::new(),
            key_changes: Vec::new(),
        }
    }

    pub fn play(mut self, tester: &mut Tester, rounds: usize) -> Result<Played<'m>, Failure> {
        for _ in 0..rounds {
            self.steps.iter_mut().for_each(|step| step.due += step.times);
            self.play_round(tester)?;
        }
        self.sum_up(tester, rounds as f64)
    }

    /// Makes whichever steps can be made, and helps only when none can.
    fn play_round(&mut self, tester: &mut Tester) -> Result<(), Failure> {
        loop {
            let (mut blocked, mut has_moved) = (Vec::new(), false);
            for step in self.steps.iter_mut().filter(|step| step.due >= 1.0) {
                let made = step.made;
                match step.make_all(&self.moves.all[step.place], tester) {
                    Ok(()) => {}
                    Err(Some(refusal)) => blocked.push((step.place, refusal)),
                    Err(None) => return Err(Failure { culprit: step.place, has_run: false }),
                }
                has_moved |= step.made > made;
            }
            let Some((culprit, _)) = blocked.first() else { return Ok(()) };
            if !has_moved && !self.lend(tester, &blocked) && !self.unlock(tester, &blocked) {
                return Err(Failure { culprit: *culprit, has_run: false });
            }
        }
    }

    /// What is lent is no part of any step's changes, so it cannot pass for a gain.
    fn lend(&self, tester: &mut Tester, blocked: &[(usize, Refusal)]) -> bool {
        // A requirement that nothing supplies is a switch for the game's backend.
        let is_in_reach = |refusal: &&Refusal| {
            let most = refusal.stat.as_ref().map(|stat| self.supply.most(stat));
            refusal.code != Code::RequirementNotMet || most >= refusal.need
        };
        let mut refusals = blocked.iter().map(|(_, refusal)| refusal).filter(is_in_reach);
        // Many wait only where a crate has many prizes, and lending one at a time would be slow.
        match blocked.len() > MAX_KEYS {
            true => refusals.filter(|refusal| tester.lend(refusal)).count() > 0,
            false => refusals.any(|refusal| tester.lend(refusal)),
        }
    }

    /// Stopping a timer or resetting a flag gains nothing, so the programme never asks for it.
    fn unlock(&mut self, tester: &mut Tester, blocked: &[(usize, Refusal)]) -> bool {
        let locked = blocked.iter().find(|(_, refusal)| refusal.code == Code::ConditionNotMet);
        let Some((locked, _)) = locked else { return false };
        let is_key = |(_, key): &(usize, &Move)| {
            key.request.args.is_empty()
                && key.action.auto.is_none()
                && !(key.action.stop.is_empty()
                    && key.action.finish.is_empty()
                    && key.action.set.is_empty())
        };
        for (place, key) in self.moves.all.iter().enumerate().filter(is_key).take(MAX_KEYS) {
            let mut tried = tester.clone();
            if let Ok(changes) = tried.play(key, 1)
                && tried.clone().play(&self.moves.all[*locked], 1).is_ok()
            {
                *tester = tried;
                self.keys.push(place);
                self.key_changes.extend(changes);
                return true;
            }
        }
        false
    }

    fn sum_up(mut self, tester: &Tester, rounds: f64) -> Result<Played<'m>, Failure> {
        let (mut steps, mut terms) = (Vec::new(), Vec::new());
        for Step { place, times, made, changes, .. } in self.steps {
            let chosen = &self.moves.all[place];
            steps.push((chosen, times));
            // Luck must neither make a loop nor hide one, so dice count by their average. A refill
            // counts as a player would time it, which is when the bar is as low as it gets.
            if chosen.action.draws_dice() || !chosen.action.refill.is_empty() {
                let mean = self.moves.measure(chosen, tester);
                let mean = mean.ok_or(Failure { culprit: place, has_run: true })?;
                terms.extend(mean.into_iter().map(|(stat, by)| (stat, by * times)));
            } else {
                let share = times / made as f64;
                terms.extend(changes.into_iter().map(|(stat, by)| (stat, by as f64 * share)));
            }
        }
        terms.extend(self.waste.iter().map(|(stat, by)| (self.moves.stat(*stat).into(), *by)));
        terms.extend(self.key_changes.into_iter().map(|(stat, by)| (stat, by as f64 / rounds)));
        self.keys.sort();
        for same in self.keys.chunk_by(|a, b| a == b) {
            steps.push((&self.moves.all[same[0]], same.len() as f64 / rounds));
        }
        // A count of pity rises on average, but the loot that it leads to sets it back. A stat of
        // instances is no gain either, since it ends with them.
        let is_set_back = |stat: &str| steps.iter().any(|(of, _)| of.prize_sets.sets_back(stat));
        let mut gains = added_up(terms);
        gains.retain(|(stat, by)| *by < 0.0 || !(is_set_back(stat) || stat.starts_with('(')));
        Ok(Played { steps, gains })
    }
}

impl Step {
    fn make_all(&mut self, chosen: &Move, tester: &mut Tester) -> Result<(), Option<Refusal>> {
        let is_plain = !chosen.action.unit_by_unit && !chosen.action.draws_dice();
        let mut most = if is_plain { chosen.action.max_quantity } else { 1 };
        while self.due >= 1.0 {
            let quantity = most.min(self.due as i64);
            match tester.play(chosen, quantity) {
                Ok(changes) => {
                    self.changes.extend(changes);
                    self.made += quantity;
                    self.due -= quantity as f64;
                }
                Err(Some(refusal)) if quantity > 1 && refusal.code != Code::Insufficient => {
                    most = quantity / 2;
                }
                // Lending for a whole batch may pass a `max` that single units stay under.
                Err(Some(refusal)) if quantity > 1 && !fits(&refusal, tester) => {
                    most = quantity / 2
                }
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(())
    }
}

fn fits(refusal: &Refusal, tester: &mut Tester) -> bool {
    refusal.stat.as_ref().is_some_and(|stat| Some(tester.room(stat)) >= refusal.short)
}
