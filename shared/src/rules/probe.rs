//! What the designers' tools ask of the rules. They try millions of commands, and want averages.

use super::{Draft, Perform, World};
use crate::{Args, Caller, Economy, Formula, Refusal, formula::Source};

/// What some formulas depend on, directly or through values.
#[derive(Default)]
pub struct Reads<'a> {
    pub arguments: Vec<&'a str>,
    /// Whether they read the player or the time.
    pub the_moment: bool,
}

impl Economy {
    pub fn reads<'a>(&'a self, formulas: impl IntoIterator<Item = &'a Formula>) -> Reads<'a> {
        let mut reads = Reads::default();
        for formula in formulas {
            formula.trace(&self.values, &mut |source, name| {
                reads.the_moment |= source.reads_the_moment();
                reads.arguments.extend((source == Source::Argument).then_some(name));
            });
        }
        reads
    }

    /// The `max` of a stat or a family, unless it has none.
    pub fn own_max(&self, name: &str) -> Option<&Formula> {
        let of_stat = self.stats.get(name).map(|stat| &stat.max);
        let max = of_stat.or_else(|| Some(&self.families.get(name)?.max));
        max.filter(|max| **max != Formula::Fixed(crate::MAX_AMOUNT))
    }
}

impl Draft<'_> {
    /// As [`Draft::check`], without the slow search for the end of the wait.
    pub fn obstacle(&self, request: &Perform, world: &dyn World) -> Option<Refusal> {
        self.admit(request, Caller::Player).and_then(|order| self.afford(&order, None, world)).err()
    }

    /// What one unit costs, whether or not it could run. `None` if that has no value, or if time must
    /// pass before the unit is complete and can run again.
    pub fn instant_price(&self, request: &Perform) -> Option<crate::Amounts> {
        let order = self.priced_order(request)?;
        let mut waits = order.action.cooldown_ms.iter().chain(&order.action.ready_after_ms);
        let is_instant = waits.all(|wait| self.scope_with(order.inputs).time_ms(wait) == Some(0));
        self.unit_price(&order).filter(|_| is_instant)
    }

    /// What one unit would add to each stat, if the player had first spent what is in the way. Each
    /// prize counts by its chance, and `dice` answers `random`. A stat may come more than once.
    /// `None` if a formula has no value.
    pub fn expected_payout(
        &self,
        request: &Perform,
        commit_args: &Args,
        dice: &mut dyn FnMut(i64) -> Option<i64>,
    ) -> Option<Vec<(String, f64)>> {
        let order = self.priced_order(request)?;
        let both: Args;
        let order = match commit_args.is_empty() {
            true => order,
            false => {
                both = request.args.clone().into_iter().chain(commit_args.clone()).collect();
                order.with_args(&both)
            }
        };
        let gains = Some(self.gains(&order, dice)).filter(|gains| gains.is_complete)?;
        let fitting = |stat: &str, amount: i64| amount.min(self.max(stat)) as f64;
        let mut payout = Vec::new();
        for (stat, total) in &gains.set {
            payout.push((stat.to_string(), fitting(stat, *total) - self.player.total(stat) as f64));
        }
        payout.extend(gains.reward.iter().map(|(stat, n)| (stat.to_string(), fitting(stat, *n))));
        for prize in self.next_odds(&order, dice) {
            let wins = prize.chance * gains.rolls as f64;
            let won = prize.reward.iter();
            payout.extend(won.map(|(stat, n)| (stat.clone(), wins * fitting(stat, *n))));
        }
        let refills = order.action.refill.iter();
        payout.extend(refills.map(|stat| (stat.clone(), self.cap(stat).unwrap_or(0) as f64)));
        Some(payout)
    }
}
