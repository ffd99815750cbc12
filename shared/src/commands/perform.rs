//! Performs an action. The rules are in `rules/`, since a client predicts with them.

use uuid::Uuid;

use super::{
    Content, Denial, Op, Operation, check_amounts, check_name, check_range, validation::check_args,
};
use crate::{
    Detail, Draft, Economy, Kind, Perform, Player, PlayerId, Role, Senders, decide::Context,
};

impl Content for Perform {
    const SENDERS: Senders = Senders::PlayerOr(Role::Server);

    fn validate(mut self, _: &PlayerId) -> Result<Op, String> {
        check_name("action", &self.action)?;
        check_range("quantity", self.quantity, 1)?;
        check_args(&self.args)?;
        if let Some(max_cost) = &mut self.max_cost {
            check_amounts("max_cost", max_cost, 0)?;
            // Spelling out the default must not make it another command.
            max_cost.retain(|_, amount| *amount > 0);
        }
        if let Some(min_reward) = &mut self.min_reward {
            check_amounts("min_reward", min_reward, 0)?;
            min_reward.retain(|_, amount| *amount > 0);
        }
        self.min_reward.take_if(|least| least.is_empty());
        Ok(Op::Perform(self))
    }
}

impl Operation for Perform {
    fn kind(&self) -> Kind {
        Kind::Action
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    fn describe(&self, draft: &Draft, _: &PlayerId) -> Detail {
        let action = Some(draft.economy.action_name(&self.action).into());
        Detail {
            action,
            quantity: Some(self.quantity),
            args: self.args.clone(),
            ..Detail::default()
        }
    }

    fn draws_dice(&self, draft: &Draft) -> bool {
        let action = draft.economy.action(&self.action);
        action.is_some_and(|action| action.hold.is_none() && action.draws_dice())
    }

    fn earliest_ms(&self, economy: &Economy, _: &Player) -> Option<i64> {
        let name = economy.action_name(&self.action);
        (!economy.needs_network(name)).then(|| economy.unchanged_since_ms(name))
    }

    fn only_adds(&self, economy: &Economy) -> bool {
        economy.action(&self.action).is_some_and(|action| economy.only_adds(action))
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        for (pool, each) in context.draft.economy.action(&self.action).iter().flat_map(|a| &a.take)
        {
            context.want_stock(pool, each.saturating_mul(self.quantity));
        }
        let (id, caller) = (context.command.id, context.command.actor.caller());
        Ok(context.draft.perform(id, self, caller, &mut context.world)?)
    }
}
