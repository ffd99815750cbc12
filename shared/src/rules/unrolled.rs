//! What a client cannot know of a player until the server has rolled for its pending commands.

use crate::{
    base::group_of,
    economy::{Action, Economy, Effect},
    formula::Formula,
};

/// It goes by what the rules name and not by amounts, and takes a family for one stat. So it may
/// list too much.
pub struct Unrolled<'e> {
    economy: &'e Economy,
    /// Stats, families, timers, and actions for their uses.
    unsure: Vec<&'e str>,
    /// Those that may also be lower than predicted.
    may_fall: Vec<&'e str>,
}

impl<'e> Unrolled<'e> {
    pub fn new(economy: &'e Economy) -> Self {
        Self { economy, unsure: Vec::new(), may_fall: Vec::new() }
    }

    /// Takes the next pending command: the action, or the commit of its hold.
    pub fn add(&mut self, name: &str, is_commit: bool) {
        let economy = self.economy;
        let name = economy.action_name(name);
        let Some((name, action)) = economy.actions.iter().find(|it| it.0 == name) else { return };
        let pays = is_commit || action.hold.is_none();
        if self.unsure.is_empty() && !(pays && action.draws_dice()) {
            return;
        }
        // The server may refuse it or ask another price, and then all that it does is in doubt.
        let mut needs = action.cost.keys().chain(action.requires.keys());
        let is_doubtful = !is_commit
            && (needs.any(|stat| self.may_fall.contains(&group_of(stat)))
                || action.entry_formulas().chain(action.waits()).any(|it| self.reaches(it)));
        if is_doubtful {
            action.cost.keys().chain([name]).for_each(|name| self.note(name, true));
        }
        for entry in action.loot.iter().filter(|_| pays) {
            entry.set.keys().chain(entry.start_ms.keys()).for_each(|name| self.note(name, true));
            entry.reward.keys().for_each(|stat| self.note(stat, false));
        }
        for (effect, name, amount) in action.effects() {
            if is_doubtful || (pays && amount.is_some_and(|amount| self.reaches(amount))) {
                self.note(name, true);
            } else if pays && (amount.is_some_and(Formula::is_random) || self.is_bound(name)) {
                self.note(name, effect == Effect::Replace);
            }
        }
        for (name, stat) in economy.stats.iter().filter(|(_, stat)| stat.changes_with_time()) {
            if stat.formulas().any(|formula| self.reaches(formula)) {
                self.note(name, true);
            }
        }
    }

    /// Takes the automatic actions, of which one has run without its dice. Each comes twice,
    /// since it may read what any other has changed.
    pub fn add_runs(&mut self) {
        let economy = self.economy;
        for (name, ..) in economy.automatic_actions().chain(economy.automatic_actions()) {
            self.add(name, false);
        }
    }

    /// The fields of the action's offer that may turn out otherwise.
    pub fn may_change(&self, action: &str) -> Vec<&'static str> {
        let mut fields = Vec::new();
        let action = self.economy.action(action).filter(|_| !self.unsure.is_empty());
        let Some(action @ Action { cost, reward, loot, .. }) = action else { return fields };
        for (field, amounts) in [("cost", cost), ("reward", reward)] {
            fields.extend(amounts.values().any(|amount| self.reaches(amount)).then_some(field));
        }
        // A roll sees the player after the price and the rest of the payout.
        let mut formulas = action.payout_formulas().into_iter().chain(cost.values());
        fields.extend((!loot.is_empty() && formulas.any(|it| self.reaches(it))).then_some("odds"));
        fields
    }

    fn note(&mut self, name: &'e str, may_fall: bool) {
        let name = group_of(name);
        for (names, applies) in [(&mut self.unsure, true), (&mut self.may_fall, may_fall)] {
            if applies && !names.contains(&name) {
                names.push(name);
            }
        }
    }

    fn reaches(&self, formula: &Formula) -> bool {
        let mut reaches = false;
        formula.trace(&self.economy.values, &mut |source, name| {
            reaches |= source.reads_the_moment() && self.unsure.contains(&group_of(name));
        });
        reaches
    }

    /// Whether a roll may move the `max` or the `cap` up to which this stat is given.
    fn is_bound(&self, stat: &str) -> bool {
        let cap = self.economy.stats.get(stat).and_then(|stat| stat.cap.as_ref());
        cap.into_iter().chain(self.economy.bound(stat).map(|it| it.0)).any(|it| self.reaches(it))
    }
}
