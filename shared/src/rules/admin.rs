//! Commands that only a key can send: adjustments, reversals, transfers and freezing.

use super::Draft;
use crate::{Amounts, Cause, Kind, Outcome, Receipt, Refusal, RefusalCode as Code};

impl Draft<'_> {
    /// No stat is in both `add` and `set`.
    pub fn adjust(&mut self, add: &Amounts, set: &Amounts) -> Result<(), Refusal> {
        let mut deltas = add.clone();
        deltas.extend(set.iter().map(|(stat, to)| (stat.clone(), to - self.player.amount(stat))));
        self.knows(&deltas)?;
        self.fits(&deltas)?;
        self.apply(&deltas, Cause::Adjustment);
        Ok(())
    }

    pub fn reverse(
        &mut self,
        original: &Receipt,
        already_reversed: bool,
        partial: bool,
    ) -> Result<(), Refusal> {
        let detail = &original.detail;
        self.detail.reverses = Some(original.id);
        let reversible = matches!(original.kind, Kind::Action | Kind::Adjustment)
            && original.outcome == Outcome::Applied
            && detail.hold.is_none()
            && detail.pools.is_empty()
            && detail.free_until_ms.is_empty();
        if !reversible {
            return Err(Code::NotReversible.into());
        }
        if already_reversed {
            return Err(Code::AlreadyReversed.into());
        }
        let mut deltas = Amounts::new();
        for change in original.changes.iter().skip(detail.accrued) {
            *deltas.entry(change.stat.clone()).or_default() -= change.delta;
        }
        if !partial {
            self.fits(&deltas)?;
        }
        for (stat, delta) in deltas {
            let possible = delta.max(-self.player.amount(&stat));
            self.credit(&stat, Cause::Reversal, possible);
            if possible > delta {
                self.detail.shortfall.insert(stat, possible - delta);
            }
        }
        Ok(())
    }

    /// Changes both players or neither.
    pub fn transfer(&mut self, recipient: &mut Self, amounts: &Amounts) -> Result<(), Refusal> {
        if self.player.frozen {
            return Err(Code::Frozen.into());
        }
        let outgoing = amounts.iter().map(|(stat, amount)| (stat.clone(), -amount)).collect();
        self.knows(amounts)?;
        self.fits(&outgoing)?;
        // Without the figures, since the sender sees this and they tell what the recipient has.
        let bare = |refusal: Refusal| Refusal { stat: refusal.stat, ..refusal.code.into() };
        recipient.fits(amounts).map_err(bare)?;
        self.apply(&outgoing, Cause::Transfer);
        recipient.apply(amounts, Cause::Transfer);
        Ok(())
    }

    pub fn set_frozen(&mut self, frozen: bool) {
        self.player.frozen = frozen;
    }

    fn knows(&self, amounts: &Amounts) -> Result<(), Refusal> {
        match amounts.keys().find(|stat| !self.economy.stats.contains_key(*stat)) {
            Some(stat) => Err(Refusal { stat: Some(stat.clone()), ..Code::UnknownStat.into() }),
            None => Ok(()),
        }
    }

    fn fits(&self, deltas: &Amounts) -> Result<(), Refusal> {
        let needed = deltas.iter().map(|(stat, delta)| (stat.clone(), -delta)).collect();
        self.has(&needed, Code::Insufficient)?;
        match deltas.iter().find(|(stat, delta)| **delta > self.room(stat)) {
            Some((stat, delta)) => Err(Code::OverMax.short_of(stat, *delta, self.room(stat))),
            None => Ok(()),
        }
    }

    fn apply(&mut self, deltas: &Amounts, cause: Cause) {
        for (stat, delta) in deltas {
            self.change(stat, cause, *delta);
        }
    }
}
