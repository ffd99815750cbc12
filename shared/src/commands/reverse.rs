//! Undoes, once and at the amounts recorded, what an action or an adjustment itself did, and on
//! request what the commit of a hold did.

use serde::Serialize;
use uuid::Uuid;

use super::{Content, Denial, Op, Operation};
use crate::{
    Amounts, Cause, Detail, Draft, Formula, Irreversible, Kind, PlayerId, Receipt, Refusal,
    RefusalCode, Role, Senders,
    decide::Scene,
    values::{add_to, is_default},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reverse {
    pub receipt: Uuid,
    /// Take what is left of a gain that was spent, and cut at `max` what is given back.
    pub partial: bool,
    /// Return no cost.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_cost: bool,
    /// Forget the action's cooldown and uses too.
    #[serde(skip_serializing_if = "is_default")]
    pub clear: bool,
    /// The receipt may be a commit. Its payout is taken back, and what it spent counts as its cost.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: bool,
}

/// What undoing a receipt takes, under the present names.
struct Undoing {
    deltas: Amounts,
    free_ms: Amounts,
    timer_ms: Amounts,
    action: Option<String>,
}

impl Content for Reverse {
    const SENDERS: Senders = Senders::Key(Role::Support);

    fn validate(self, _: &PlayerId) -> Result<Op, String> {
        Ok(Op::Reverse(self))
    }
}

impl Operation for Reverse {
    fn kind(&self) -> Kind {
        Kind::Reversal
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        Some(self.receipt)
    }

    fn describe(&self, _: &Draft, _: &PlayerId) -> Detail {
        Detail { reverses: Some(self.receipt), ..Detail::default() }
    }

    fn draws_dice(&self, _: &Draft) -> bool {
        false
    }

    fn run(&self, scene: &mut Scene) -> Result<(), Denial> {
        let (original, is_reversed) = scene.earlier_receipt(self.receipt)?;
        let refused = |why| Refusal { why: Some(why), ..RefusalCode::NotReversible.into() };
        let undoing = self.undoing(&original, &scene.draft).map_err(refused)?;
        if is_reversed {
            return Err(RefusalCode::AlreadyReversed.into());
        }
        if self.partial {
            // Otherwise a player could park the gain in a hold and get it back afterwards.
            for (stat, delta) in &undoing.deltas {
                if scene.draft.player.amount(stat) < -delta {
                    scene.release_holds_of(stat);
                }
            }
        } else {
            scene.draft.fits(&undoing.deltas)?;
        }
        self.undo(undoing, &mut scene.draft);
        Ok(())
    }
}

impl Reverse {
    /// Why the receipt cannot be undone on these terms, whatever its player has now.
    pub fn obstacle(&self, original: &Receipt) -> Option<Irreversible> {
        let starts = match original.kind {
            Kind::Action | Kind::Adjustment => true,
            Kind::Commit if self.commit => false,
            Kind::Create
            | Kind::Commit
            | Kind::Release
            | Kind::Forfeit
            | Kind::Timeout
            | Kind::Reversal
            | Kind::Transfer
            | Kind::Freeze
            | Kind::Unfreeze
            | Kind::Link
            | Kind::TimeRepair => return Some(Irreversible::Kind),
        };
        let Detail { refusal, hold, pools, stopped, action, .. } = &original.detail;
        if refusal.is_some() {
            Some(Irreversible::Refused)
        } else if starts && hold.is_some() {
            Some(Irreversible::Hold)
        } else if starts && !pools.is_empty() {
            // A commit takes no stock, and at most returns what its hold took.
            Some(Irreversible::Stock)
        } else if !stopped.is_empty() && action.is_some() && !self.keep_cost {
            // The player would keep the speed-up and get its price back.
            Some(Irreversible::Stop)
        } else {
            None
        }
    }

    /// Every field and cause is listed, so that a new one must say how it is undone.
    fn undoing(&self, original: &Receipt, draft: &Draft) -> Result<Undoing, Irreversible> {
        if let Some(why) = self.obstacle(original) {
            return Err(why);
        }
        let Detail {
            // These cannot be undone, and `obstacle` has looked at them.
            refusal: _,
            hold: _,
            pools: _,
            stopped: _,
            // These say what to undo.
            action,
            accrued,
            free_until_ms,
            free_ms,
            timer_ms,
            quantity,
            spent,
            // These stay: a total is shared, forgotten uses are gone, and a claim is for good.
            counts: _,
            cleared: _,
            claim: _,
            // These only describe, or belong to other kinds.
            arrived_at_ms: _,
            args: _,
            loot: _,
            won: _,
            timer_until_ms: _,
            reason: _,
            meta: _,
            expires_at_ms: _,
            reverses: _,
            shortfall: _,
            from: _,
            to: _,
            account: _,
        } = &original.detail;

        let (renames, version) = (&draft.economy.inherited, original.economy);
        let action = action.as_deref();
        let mut undoing = Undoing {
            deltas: Amounts::new(),
            free_ms: Amounts::new(),
            timer_ms: timer_ms.clone(),
            action: action.map(|action| renames.actions.follow(action, version).into()),
        };
        let changes = original.changes.iter().skip(*accrued);
        for change in changes.filter(|change| self.undoes(change.cause)) {
            add_to(&mut undoing.deltas, renames.stats.follow(&change.stat, version), -change.delta);
        }
        for (stat, amount) in spent.iter().filter(|_| !self.keep_cost) {
            add_to(&mut undoing.deltas, renames.stats.follow(stat, version), *amount);
        }
        for (stat, until_ms) in free_until_ms {
            // A receipt of format 1 has only the end, so the time comes from the rules of its day.
            let ruled_ms = || {
                let action = draft.rules.version(version)?.actions.get(action?)?;
                let Formula::Fixed(each_ms) = action.free_ms.get(stat)? else { return None };
                Some(each_ms.saturating_mul((*quantity)?))
            };
            let given_ms = free_ms.get(stat).copied().or_else(ruled_ms);
            let stat = renames.stats.follow(stat, version);
            add_to(&mut undoing.free_ms, stat, given_ms.unwrap_or(until_ms - original.at_ms));
        }
        Ok(undoing)
    }

    fn undoes(&self, cause: Cause) -> bool {
        match cause {
            Cause::Reward | Cause::Loot | Cause::Refill | Cause::Adjustment => true,
            Cause::Cost => !self.keep_cost,
            // What the stat was before is no longer what it should be.
            Cause::Set => false,
            // A `set` that reaches into holds releases first. A commit releases only a cost
            // that it does not keep. No reversible command has the others.
            Cause::Initial
            | Cause::Regen
            | Cause::Rate
            | Cause::Reset
            | Cause::Rename
            | Cause::Hold
            | Cause::Release
            | Cause::Reversal
            | Cause::Transfer => false,
        }
    }

    fn undo(&self, Undoing { deltas, free_ms, timer_ms, action }: Undoing, draft: &mut Draft) {
        for (stat, delta) in deltas {
            let possible = delta.max(-draft.player.amount(&stat));
            draft.credit(&stat, Cause::Reversal, possible);
            if possible > delta {
                draft.detail.shortfall.insert(stat, possible - delta);
            }
        }
        for (stat, given_ms) in free_ms {
            if draft.player.free_until_ms(&stat).is_some() {
                draft.extend_free_time(&stat, -given_ms);
            }
        }
        for (timer, given_ms) in timer_ms {
            if draft.player.timers.contains_key(&timer) {
                draft.extend_timer(&timer, -given_ms);
            }
        }
        if let Some(action) = action.filter(|_| self.clear) {
            draft.clear(&action);
        }
    }
}
