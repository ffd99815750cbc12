//! An adjustment: a key changes amounts or timers by hand, or makes the ledger forget uses.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    amounts,
    validation::{check_amounts, check_name, check_stat_name},
};
use crate::{
    base::{Amounts, MAX_AMOUNT, PlayerId, add_to},
    decide::context::{Context, Denial, Operation},
    economy::Economy,
    player::{Cause, Kind, Refusal, RefusalCode},
    rules::{
        Draft,
        instances::{self, Making},
    },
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct NewInstance {
    pub of: Option<String>,
    pub set: Amounts,
    pub start_ms: Amounts,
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
        for (kind, NewInstance { of, set, start_ms }) in &self.make {
            check_name("make", kind)?;
            of.iter().try_for_each(|of| check_stat_name("make.of", &format!("{kind}.{of}")))?;
            check_amounts("make.set", set, 0)?;
            check_amounts("make.start", start_ms, 1)?;
        }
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
        check_room(draft, &deltas, &makes)?;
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

impl NewInstance {
    fn checked(&self, kind: &str, economy: &Economy) -> Result<Making, Refusal> {
        let unknown =
            |name: String| Refusal { stat: Some(name), ..RefusalCode::UnknownStat.into() };
        let keys = economy.instances.get(kind).ok_or_else(|| unknown(kind.into()))?;
        let of = match (&keys.of, &self.of) {
            (None, None) => String::new(),
            (Some(family), Some(of)) if economy.has_member(family, of) => of.clone(),
            _ => {
                return Err(Refusal {
                    argument: Some("of".into()),
                    ..RefusalCode::BadArgument.into()
                });
            }
        };
        if let Some(stat) = self.set.keys().find(|stat| !keys.stats.contains_key(*stat)) {
            return Err(unknown(format!("{kind}.{stat}")));
        }
        if self.start_ms.keys().any(|timer| !keys.timers.contains(timer)) {
            return Err(RefusalCode::UnknownTimer.into());
        }
        Ok(Making { kind: kind.into(), of, set: self.set.clone(), start_ms: self.start_ms.clone() })
    }
}

/// An adjustment is never cut, so each instance and each of its stats must fit after the amounts.
fn check_room(draft: &Draft, deltas: &Amounts, makes: &[Making]) -> Result<(), Refusal> {
    if makes.is_empty() {
        return Ok(());
    }
    let room = if draft.detail.claim.is_some() { instances::room_if_paid } else { instances::room };
    let copy = &mut draft.copy();
    amounts::apply(copy, deltas, Cause::Adjustment);
    for Making { kind, set, .. } in makes {
        if room(copy, kind) < 1 {
            return Err(RefusalCode::OverMax.short_of(kind, 1, 0));
        }
        for (stat, total) in set {
            let max = copy.scope().setting(&copy.economy.instances[kind].stats[stat].max);
            if *total > max {
                return Err(RefusalCode::OverMax.short_of(&format!("{kind}.{stat}"), *total, max));
            }
        }
    }
    Ok(())
}
