//! Moves amounts and instances to another player. Both players change or neither, and each gets a receipt.

use serde::Serialize;

use super::{
    amounts::{apply, check_arrival, check_fit, known, negated},
    validation::check_amounts,
};
use crate::{
    base::{Amounts, PlayerId},
    decide::context::{Context, Denial, Operation},
    economy::Economy,
    player::{Cause, Detail, Kind, Refusal, RefusalCode},
    rules::instances,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transfer {
    pub to: PlayerId,
    pub amounts: Amounts,
}

impl Operation for Transfer {
    fn kind(&self) -> Kind {
        Kind::Transfer
    }

    fn check(&mut self, from: &PlayerId) -> Result<(), String> {
        check_amounts("amounts", &self.amounts, 1)?;
        if self.amounts.is_empty() {
            return Err("`amounts` names no stat".into());
        }
        if *from == self.to {
            return Err("`from` and `to` are the same player".into());
        }
        Ok(())
    }

    fn describe(&self, _: &Economy, from: &PlayerId, detail: &mut Detail) {
        (detail.from, detail.to) = (Some(from.to_string()), Some(self.to.to_string()));
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let (to, mut recipient) = context.other_player(&self.to)?;
        let sender = &mut context.draft;
        // Receipts name players by their ids, also if the command named an account.
        (sender.detail.to, recipient.detail.to) = (Some(to.to_string()), Some(to.to_string()));
        if sender.player.frozen {
            return Err(RefusalCode::Frozen.into());
        }
        let amounts = known(sender, &self.amounts)?;
        let outgoing = negated(&amounts);
        check_fit(sender, &outgoing, false)?;
        // Without the figures, since the sender sees this and they tell what the recipient has.
        let bare = |refusal: Refusal| Refusal { stat: refusal.stat, ..refusal.code.into() };
        let economy = sender.economy;
        let (moved, amounts): (Amounts, Amounts) =
            amounts.into_iter().partition(|it| economy.is_instance(&it.0));
        check_arrival(&recipient, &amounts, &moved).map_err(bare)?;
        let stats: Vec<_> = moved.keys().map(|name| instances::stats_of(sender, name)).collect();
        let listed = sender.detail.removed.len();
        apply(sender, &outgoing, Cause::Transfer);
        apply(&mut recipient, &amounts, Cause::Transfer);
        for (removed, stats) in sender.detail.removed[listed..].iter().zip(&stats) {
            instances::restore(&mut recipient, removed, stats, Cause::Transfer);
        }
        context.record_other(&to, Kind::Transfer, recipient);
        Ok(())
    }
}
