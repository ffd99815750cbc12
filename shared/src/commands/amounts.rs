//! Amounts that a key names itself. They apply whole or not at all, and are never cut.

use crate::{Amounts, Cause, Draft, Refusal, RefusalCode as Code, values::NEVER};

impl Draft<'_> {
    /// The amounts under the present names of their stats.
    pub(super) fn known(&self, amounts: &Amounts) -> Result<Amounts, Refusal> {
        let amounts = self.economy.by_present_name(amounts);
        match amounts.keys().find(|stat| !self.economy.has_stat(stat)) {
            Some(stat) => Err(Refusal { stat: Some(stat.clone()), ..Code::UnknownStat.into() }),
            None => Ok(amounts),
        }
    }

    pub(super) fn fits(&self, deltas: &Amounts) -> Result<(), Refusal> {
        self.has(&negated(deltas), Code::Insufficient).map_err(|refusal| {
            let gained_ms = self.gained_at_ms(
                refusal.stat.as_deref().unwrap_or_default(),
                refusal.short.unwrap_or(0),
            );
            Refusal { ready_at_ms: gained_ms.filter(|at_ms| *at_ms != NEVER), ..refusal }
        })?;
        match deltas.iter().find(|(stat, delta)| **delta > self.room(stat)) {
            Some((stat, delta)) => Err(Code::OverMax.short_of(stat, *delta, self.room(stat))),
            None => Ok(()),
        }
    }

    pub(super) fn apply(&mut self, deltas: &Amounts, cause: Cause) {
        for (stat, delta) in deltas {
            self.change(stat, cause, *delta);
        }
    }
}

pub(super) fn negated(amounts: &Amounts) -> Amounts {
    amounts.iter().map(|(stat, amount)| (stat.clone(), amount.saturating_neg())).collect()
}
