//! Moves amounts to another player. Both players change or neither, and each gets a receipt.

use serde::Serialize;
use uuid::Uuid;

use super::{Content, Denial, Op, Operation, amounts::negated, check_amounts};
use crate::{
    Amounts, Cause, Detail, Draft, Kind, PlayerId, Refusal, RefusalCode, Role, Senders,
    decide::Context,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transfer {
    pub to: PlayerId,
    pub amounts: Amounts,
}

impl Content for Transfer {
    const SENDERS: Senders = Senders::Key(Role::Server);

    fn validate(self, from: &PlayerId) -> Result<Op, String> {
        check_amounts("amounts", &self.amounts, 1)?;
        if self.amounts.is_empty() {
            return Err("`amounts` names no stat".into());
        }
        if *from == self.to {
            return Err("`from` and `to` are the same player".into());
        }
        Ok(Op::Transfer(self))
    }
}

impl Operation for Transfer {
    fn kind(&self) -> Kind {
        Kind::Transfer
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    fn describe(&self, _: &Draft, from: &PlayerId) -> Detail {
        Detail { from: Some(from.clone()), to: Some(self.to.clone()), ..Detail::default() }
    }

    fn draws_dice(&self, _: &Draft) -> bool {
        false
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let (to, mut recipient) = context.other_player(&self.to)?;
        let sender = &mut context.draft;
        // Receipts name players by their ids, also if the command named an account.
        (sender.detail.to, recipient.detail.to) = (Some(to.clone()), Some(to.clone()));
        if sender.player.frozen {
            return Err(RefusalCode::Frozen.into());
        }
        let amounts = sender.known(&self.amounts)?;
        let outgoing = negated(&amounts);
        sender.fits(&outgoing, false)?;
        // Without the figures, since the sender sees this and they tell what the recipient has.
        let bare = |refusal: Refusal| Refusal { stat: refusal.stat, ..refusal.code.into() };
        recipient.fits(&amounts, false).map_err(bare)?;
        sender.apply(&outgoing, Cause::Transfer);
        recipient.apply(&amounts, Cause::Transfer);
        context.record_gain(&to, recipient);
        Ok(())
    }
}
