//! Amounts that a key names itself. They apply whole or not at all, and are never cut.

use crate::{Amounts, Cause, Draft, MAX_AMOUNT, Refusal, RefusalCode as Code, values::NEVER};

impl Draft<'_> {
    /// The amounts under the present names of their stats.
    pub(super) fn known(&self, amounts: &Amounts) -> Result<Amounts, Refusal> {
        let amounts = self.economy.by_present_name(amounts);
        match amounts.keys().find(|stat| !self.economy.has_stat(stat)) {
            Some(stat) => Err(Refusal { stat: Some(stat.clone()), ..Code::UnknownStat.into() }),
            None => Ok(amounts),
        }
    }

    /// Gains that were paid for elsewhere pass `max`, unless the stat's `overflow` is written.
    pub(super) fn fits(&self, deltas: &Amounts, has_claim: bool) -> Result<(), Refusal> {
        self.has(&negated(deltas), Code::Insufficient).map_err(|refusal| {
            let gained_ms = self.gained_at_ms(
                refusal.stat.as_deref().unwrap_or_default(),
                refusal.short.unwrap_or(0),
            );
            Refusal { ready_at_ms: gained_ms.filter(|at_ms| *at_ms != NEVER), ..refusal }
        })?;
        let mut copy = self.copy();
        for (stat, delta) in self.in_order(deltas) {
            let passes_max = has_claim && self.overflow(stat).is_none();
            let ceiling = if passes_max { MAX_AMOUNT } else { copy.max(stat) };
            let room = copy.room_under(ceiling, stat).max(0);
            if delta > room {
                return Err(Code::OverMax.short_of(stat, delta, room));
            }
            copy.change(stat, Cause::Adjustment, delta);
        }
        Ok(())
    }

    pub(super) fn apply(&mut self, deltas: &Amounts, cause: Cause) {
        for (stat, delta) in self.in_order(deltas) {
            self.change(stat, cause, delta);
        }
    }

    /// A stat comes after those that its `max` reads, and in a family the losses make room first.
    pub(super) fn in_order<'a>(&self, deltas: &'a Amounts) -> Vec<(&'a str, i64)> {
        let mut ordered: Vec<_> = deltas.iter().map(|(stat, delta)| (&**stat, *delta)).collect();
        ordered.sort_by_key(|(stat, delta)| {
            let (place, member) = self.economy.giving_order(stat);
            (place, place > 0 && *delta > 0, member)
        });
        ordered
    }
}

pub(super) fn negated(amounts: &Amounts) -> Amounts {
    amounts.iter().map(|(stat, amount)| (stat.clone(), amount.saturating_neg())).collect()
}
