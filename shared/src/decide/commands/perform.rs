//! Performs an action. The rules are in `rules/`, since a client predicts with them.

use super::validation::{check_amounts, check_args, check_name, check_range};
use crate::{
    base::{PlayerId, as_tag},
    decide::context::{Context, Denial, Operation},
    economy::Economy,
    formula::Source,
    player::{Detail, Kind, Player},
    rules::{self, Draft, Perform},
};

impl Operation for Perform {
    fn kind(&self) -> Kind {
        Kind::Action
    }

    fn check(&mut self, _: &PlayerId) -> Result<(), String> {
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
        Ok(())
    }

    fn describe(&self, economy: &Economy, _: &PlayerId, detail: &mut Detail) {
        detail.action = Some(economy.action_name(&self.action).into());
        (detail.quantity, detail.args) = (Some(self.quantity), self.args.clone());
    }

    fn draws_dice(&self, draft: &Draft) -> bool {
        let action = draft.economy.action(&self.action);
        action.is_some_and(|action| !action.opens_hold() && action.draws_dice())
    }

    fn earliest_ms(&self, economy: &Economy, _: &Player) -> Option<i64> {
        let name = economy.action_name(&self.action);
        (!economy.needs_network(name)).then(|| economy.unchanged_since_ms(name))
    }

    fn only_adds(&self, economy: &Economy) -> bool {
        let Some(action) = economy.action(&self.action).filter(|it| it.only_adds()) else {
            return false;
        };
        let mut reads_player = false;
        for formula in action.payout_formulas() {
            formula.trace(&economy.values, &mut |source, name| {
                reads_player |= match source {
                    Source::Stat | Source::Total | Source::Kinds => true,
                    Source::Uses | Source::Age | Source::Rank => true,
                    Source::During | Source::Left => economy.has_timer(name),
                    Source::Number | Source::Value | Source::Argument | Source::Elapsed => false,
                    Source::Day | Source::Week | Source::Month | Source::Period => false,
                    Source::PeriodLeft | Source::PeriodElapsed | Source::Place | Source::Let => {
                        false
                    }
                };
            });
        }
        !reads_player
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let action = context.draft.economy.action(&self.action);
        for (pool, each) in action.iter().flat_map(|action| &action.take) {
            context.want_stock(pool, each.saturating_mul(self.quantity));
        }
        if let Some(send) = action.and_then(|action| action.send.as_ref()) {
            let to = send.to.as_ref().and_then(|name| as_tag(&self.args.get(name)?.to_string()));
            context.prepare_to_send(to);
        }
        let (id, caller) = (context.heading.id, context.heading.actor.caller());
        Ok(rules::perform(&mut context.draft, id, self, caller, &mut context.world)?)
    }
}
