//! When a refused action will pass, if waiting is enough and the answer is certain.
//!
//! Instants here are `Option<i64>`: `None` is "cannot tell", and [`NEVER`] is "not by waiting".

use super::{Draft, action::Order};
use crate::{
    Formula, Per, Period, Refusal, RefusalCode as Code, Stat,
    family::split_member,
    formula::{MAX_COMMAND_STEPS, Source},
    values::NEVER,
};

/// How many edges of windows, timers and periods the search passes: two weeks of a daily window.
const MAX_EDGES: i64 = 32;

impl Draft<'_> {
    /// Steps to the first instant at which the obstacle could be gone, and judges again there. So a
    /// wait that outlasts a sale, or a hold that times out meanwhile, is accounted for.
    pub(super) fn ready_at_ms(
        &self,
        order: &Order,
        refusal: &Refusal,
        obstacle: &dyn Fn(&Draft) -> Option<Refusal>,
    ) -> Option<i64> {
        let steps = order.action.steps.max(1).saturating_mul(order.action.rounds(order.quantity).0);
        let tries = (MAX_EDGES + self.player.holds.len() as i64).min(1 + MAX_COMMAND_STEPS / steps);
        let (mut later, mut refusal): (Option<Draft>, _) = (None, refusal.clone());
        for _ in 0..tries {
            let draft = later.as_ref().unwrap_or(self);
            let player = &draft.player;
            let gain_ms = player.gains.first().map_or(NEVER, |gain| gain.at_ms);
            let due_ms = player.due_ms().unwrap_or(NEVER).min(gain_ms);
            let due_ms = due_ms.min(draft.economy.next_break_ms(player));
            let next_ms = draft.stands_until_ms(order, &refusal)?.min(due_ms);
            if next_ms >= NEVER || next_ms <= draft.player.at_ms {
                return None;
            }
            let player = later.take().map_or_else(|| self.player.clone(), |later| later.player);
            match obstacle(later.insert(self.rules.draft(player, next_ms))) {
                Some(next) => refusal = next,
                None => return Some(next_ms),
            }
        }
        None
    }

    /// An instant before which the refusal is certain to stand, unless a hold ends or a gain joins.
    fn stands_until_ms(&self, order: &Order, refusal: &Refusal) -> Option<i64> {
        let (action, stat) = (order.action, refusal.stat.as_deref().unwrap_or_default());
        let gained_ms = || self.gained_at_ms(stat, refusal.short?);
        let (own_ms, formula) = match refusal.code {
            Code::RequirementNotMet => (gained_ms()?, action.requires.get(stat)),
            Code::ConditionNotMet => {
                let condition = action.when.iter().find(|c| c.name == refusal.condition);
                (NEVER, condition.map(|condition| &condition.formula))
            }
            Code::LimitReached => {
                let limit = action.limit.as_ref()?;
                let is_hopeless =
                    matches!(limit.times, Formula::Fixed(times) if times < order.quantity);
                (
                    if is_hopeless { NEVER } else { self.next_edge_ms(&limit.per) },
                    Some(&limit.times),
                )
            }
            Code::CoolingDown => (self.cooled_at_ms(order).ok()?, action.cooldown_ms.as_ref()),
            Code::PriceChanged if refusal.of_reward => return self.all_steady_until_ms(order),
            Code::PriceChanged => (NEVER, action.cost.get(stat)),
            Code::Insufficient => (gained_ms()?, action.cost.get(stat)),
            Code::NoValue | Code::NoReward | Code::OverMax => {
                return self.all_steady_until_ms(order);
            }
            _ => return Some(NEVER),
        };
        // A later unit's obstacle follows from all that the earlier ones did, and a member's may
        // come from any of the keys.
        let steady_ms = match action.rounds(order.quantity).0 {
            1 if split_member(stat).is_none() => self.steady_until_ms(formula?)?,
            _ => self.all_steady_until_ms(order)?,
        };
        Some(own_ms.min(steady_ms))
    }

    pub(crate) fn gained_at_ms(&self, stat: &str, more: i64) -> Option<i64> {
        // Time does not change a member.
        self.economy
            .stats
            .get(stat)
            .map_or(Some(NEVER), |of| self.growth(stat, of).gained_at_ms(more))
    }

    /// Up to when all of the action's formulas keep their values, and the room for its payout can
    /// only shrink.
    fn all_steady_until_ms(&self, Order { action, .. }: &Order) -> Option<i64> {
        let mut formulas = action.payout_formulas();
        formulas.extend(
            action.entry_formulas().chain(&action.cooldown_ms).chain(&action.ready_after_ms),
        );
        let bounds = action.payout_stats().into_iter().filter_map(|stat| self.economy.bound(stat));
        formulas.extend(bounds.map(|(max, _)| max));
        let mut until_ms = NEVER;
        for stat in
            action.payout_stats().into_iter().filter_map(|name| self.economy.stats.get(name))
        {
            if stat.rate.is_some() {
                return None;
            }
            formulas.extend(&stat.cap);
            until_ms = until_ms.min(self.next_reset_ms(stat));
        }
        let free_ms = action.cost.keys().filter_map(|stat| self.player.free_until_ms(stat));
        until_ms = free_ms.fold(until_ms, i64::min);
        formulas
            .into_iter()
            .try_fold(until_ms, |ms, formula| Some(ms.min(self.steady_until_ms(formula)?)))
    }

    /// Up to when the formula keeps its value. `None` if it may change at any moment.
    fn steady_until_ms(&self, formula: &Formula) -> Option<i64> {
        let mut until_ms = Some(NEVER);
        formula.trace(&self.economy.values, &mut |source, name| {
            // `None` is below every instant, so it stays.
            until_ms = until_ms.min(self.reads_alike_until_ms(source, name));
        });
        until_ms
    }

    fn reads_alike_until_ms(&self, source: Source, name: &str) -> Option<i64> {
        let start_ms = |period| self.next_edge_ms(&Per::Period(period));
        Some(match source {
            Source::Stat => {
                let Some(stat) = self.economy.stats.get(name) else { return Some(NEVER) };
                if stat.regen.is_some() || stat.rate.is_some() {
                    return None;
                }
                stat.refill.map_or(NEVER, start_ms).min(self.next_reset_ms(stat))
            }
            Source::Value | Source::Argument | Source::Number | Source::Total | Source::Kinds => {
                NEVER
            }
            Source::Uses => self.next_edge_ms(&self.economy.actions.get(name)?.limit.as_ref()?.per),
            Source::Left | Source::Elapsed if self.scope().stretch(name).is_open => return None,
            Source::During | Source::Left | Source::Elapsed => self.scope().stretch(name).until_ms,
            Source::Day => start_ms(Period::Day),
            Source::Week => start_ms(Period::Week),
            Source::Month => start_ms(Period::Month),
            Source::Age => return None,
        })
    }

    fn next_reset_ms(&self, stat: &Stat) -> i64 {
        stat.reset.as_ref().map_or(NEVER, |per| self.economy.next_reset_ms(per, self.player.at_ms))
    }

    /// When a period next starts, or a window next opens or closes.
    fn next_edge_ms(&self, per: &Per) -> i64 {
        match per {
            Per::Period(_) => self.economy.next_end_ms(per, self.player.at_ms),
            Per::Window(name) => self.scope().stretch(name).until_ms,
        }
    }
}
