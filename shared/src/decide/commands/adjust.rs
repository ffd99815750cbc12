//! An adjustment: a key changes amounts or timers by hand, or makes the ledger forget uses.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    amounts,
    validation::{check_amounts, check_make, check_name, check_stat_name},
};
use crate::{
    base::{Amounts, MAX_AMOUNT, PlayerId, add_to},
    decide::{
        context::{Context, Denial, Operation},
        new_instance::NewInstance,
    },
    economy::Economy,
    player::{Cause, Kind, RefusalCode},
    rules::instances,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Adjust {
    pub add: Amounts,
    /// New spendable amounts.
    pub set: Amounts,
    /// Actions whose cooldowns and uses are forgotten.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub clear: BTreeSet<String>,
    /// Timers that are cancelled.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub stop: BTreeSet<String>,
    /// Timers that run out now.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub finish: BTreeSet<String>,
    /// Time to add to timers, after `stop` and `finish`.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    pub start_ms: Amounts,
    /// One instance of each of these kinds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub make: BTreeMap<String, NewInstance>,
}

impl Operation for Adjust {
    fn kind(&self) -> Kind {
        Kind::Adjustment
    }

    fn check(&mut self, _: &PlayerId) -> Result<(), String> {
        check_amounts("add", &self.add, -MAX_AMOUNT)?;
        check_amounts("set", &self.set, 0)?;
        self.clear.iter().try_for_each(|action| check_name("clear", action))?;
        self.stop.iter().try_for_each(|timer| check_stat_name("stop", timer))?;
        self.finish.iter().try_for_each(|timer| check_stat_name("finish", timer))?;
        check_amounts("start", &self.start_ms, 1)?;
        check_make(&self.make)?;
        if *self == Self::default() {
            return Err(
                "an adjustment names a stat in `add` or `set`, a kind of instance in `make`, an action in `clear`, or a timer in `start`, `stop` or `finish`".into()
            );
        }
        if let Some(stat) = self.add.keys().find(|stat| self.set.contains_key(*stat)) {
            return Err(format!("{stat} is in both `add` and `set`"));
        }
        Ok(())
    }

    fn only_adds(&self, _: &Economy) -> bool {
        let Self { add, set, clear, stop, finish, start_ms, make } = self;
        add.values().all(|amount| *amount >= 0)
            && (set.is_empty() && clear.is_empty() && start_ms.is_empty())
            && (stop.is_empty() && finish.is_empty() && make.is_empty())
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let draft = &mut context.draft;
        let economy = draft.economy;
        if self.clear.iter().any(|action| economy.action(action).is_none()) {
            return Err(RefusalCode::UnknownAction.into());
        }
        for timer in self.stop.iter().chain(&self.finish).chain(self.start_ms.keys()) {
            economy.has_timer(timer).then_some(()).ok_or(RefusalCode::UnknownTimer)?;
            amounts::check_instance(draft, timer, || RefusalCode::UnknownTimer.into())?;
        }
        let makes = self.make.iter().map(|(kind, new)| new.checked(kind, economy));
        let makes = makes.collect::<Result<Vec<_>, _>>()?;
        let mut deltas = amounts::known(draft, &self.add)?;
        for (stat, amount) in amounts::known(draft, &self.set)? {
            add_to(&mut deltas, &stat, amount - draft.player.amount(&stat));
        }
        amounts::check_fit(draft, &deltas, draft.detail.claim.is_some() && self.set.is_empty())?;
        amounts::check_room(draft, &deltas, &makes)?;
        amounts::apply(draft, &deltas, Cause::Adjustment);
        draft.maker = Some((context.heading.id, 0));
        makes.iter().for_each(|making| instances::make(draft, making, Cause::Adjustment));
        self.clear.iter().for_each(|action| draft.clear_uses(economy.action_name(action)));
        self.stop.iter().for_each(|timer| draft.stop_timer(timer));
        self.finish.iter().for_each(|timer| draft.finish_timer(timer));
        for (timer, ms) in &self.start_ms {
            draft.start_timer(timer, *ms);
        }
        Ok(())
    }
}
