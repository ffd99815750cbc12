//! One player who makes moves on the real rules while time stands still.

use std::mem;

use statledger_shared::{
    Caller, Cause, Draft, End, Perform, Player, Refusal, RefusalCode as Code, instance_in, rules,
};

use super::{budget::Budget, instances, listing::Move};
use crate::game::{Game, SeededWorld, fresh_id};

#[derive(Clone)]
pub struct Tester<'a> {
    game: &'a Game,
    budget: &'a Budget,
    pub player: Player,
    world: SeededWorld,
}

impl<'a> Tester<'a> {
    pub fn new(game: &'a Game, budget: &'a Budget, player: &Player) -> Self {
        Self { game, budget, player: player.clone(), world: SeededWorld::new(0, 0) }
    }

    /// A draft of a copy, to ask questions of.
    pub fn draft(&self) -> Draft<'a> {
        self.game.rules().draft(self.player.clone(), self.player.at_ms)
    }

    /// Makes the move, and commits its hold. Gives what it changed, or else the refusal, which is
    /// `None` when the budget is spent.
    pub fn play(
        &mut self,
        chosen: &Move,
        quantity: i64,
    ) -> Result<Vec<(String, i64)>, Option<Refusal>> {
        // Each command visits every stat.
        self.budget.spend(chosen.effort + 1 + self.player.stats.len() as u64 / 16).ok_or(None)?;
        let (at_ms, id) = (self.player.at_ms, fresh_id(&self.player, u64::MAX));
        let economy = self.game.economy();
        let request = instances::with_owned(economy, &self.player, chosen.action, &chosen.request)?;
        let before = chosen.action.hold.map(|_| self.player.clone());
        let rules = self.game.rolling_rules(&self.world);
        let mut draft = rules.draft(mem::take(&mut self.player), at_ms);
        let request = Perform { quantity, ..request };
        // What a command sets off is a move of its own, so that each has its own changes.
        let mut outcome = match chosen.action.auto {
            Some(_) => rules::probe::run_alone(&mut draft, &request),
            None => rules::attempt(&mut draft, id, &request, Caller::Player, &mut self.world),
        };
        if outcome.is_ok() && before.is_some() {
            let args = &chosen.commit_args;
            outcome =
                rules::end_hold(&mut draft, id, End::Commit, args, Caller::Player, &mut self.world);
        }
        let (player, changes, detail) = draft.finish();
        self.player = before.filter(|_| outcome.is_err()).unwrap_or(player);
        outcome?;
        let moved =
            changes.into_iter().filter(|c| !matches!(c.cause, Cause::Hold | Cause::Release));
        let spent = detail.spent.iter().map(|(stat, amount)| (stat.clone(), -amount));
        let all = moved.map(|change| (change.stat, change.delta)).chain(spent);
        Ok(all
            .filter_map(|(stat, by)| Some((instances::counted_as(economy, &detail, stat)?, by)))
            .collect())
    }

    /// Gives the player what a refusal says they are short of, if that fits under `max`. A loop may
    /// need more to start than a player has yet.
    pub fn lend(&mut self, refusal: &Refusal) -> bool {
        let is_short = matches!(refusal.code, Code::Insufficient | Code::RequirementNotMet);
        let Some((stat, short)) = refusal.stat.as_ref().zip(refusal.short).filter(|_| is_short)
        else {
            return false;
        };
        self.raise(stat, short) == short
    }

    /// Adds what fits under `max`, and gives that.
    pub fn raise(&mut self, stat: &str, by: i64) -> i64 {
        let fitting = by.min(self.room(stat));
        match self.instances_named(stat) {
            Some((kind, of)) => {
                let mut draft = self.draft();
                (0..fitting).for_each(|_| drop(rules::probe::lend_instance(&mut draft, kind, of)));
                self.player = draft.into_player();
            }
            None => self.player.set_amount(stat, self.player.amount(stat) + fitting),
        }
        fitting
    }

    /// The kind and the member, unless the name is a stat's, also of one instance.
    fn instances_named<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        instances::named(self.game.economy(), name)
            .filter(|_| self.player.total(instance_in(name)) == 0)
    }

    pub fn room(&mut self, stat: &str) -> i64 {
        if let Some((kind, _)) = self.instances_named(stat) {
            return rules::probe::room_for(&self.draft(), kind).max(0);
        }
        let at_ms = self.player.at_ms;
        let draft = self.game.rules().draft(mem::take(&mut self.player), at_ms);
        let max = draft.max(stat);
        self.player = draft.into_player();
        (max - self.player.total(stat)).max(0)
    }
}
