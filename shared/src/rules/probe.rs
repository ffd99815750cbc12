//! What the designers' tools ask of the rules. They try millions of commands, and want averages.

use super::{Draft, Perform, World};
use crate::{
    Args, Caller, Economy, Formula, Refusal,
    formula::{Operator, Source, Term},
};

/// What some formulas depend on, directly or through values.
#[derive(Default)]
pub struct Reads<'a> {
    pub arguments: Vec<&'a str>,
    pub stats: Vec<&'a str>,
    /// Whether they read the player or the time.
    pub the_moment: bool,
}

/// What one prize's `set` would do to one stat.
pub struct PrizeSet<'a> {
    /// The stat as the file writes it.
    pub key: &'a str,
    pub before: i64,
    pub after: i64,
    /// For each roll.
    pub chance: f64,
    pub rolls: i64,
}

impl Economy {
    pub fn reads<'a>(&'a self, formulas: impl IntoIterator<Item = &'a Formula>) -> Reads<'a> {
        let mut reads = Reads::default();
        for formula in formulas {
            formula.trace(&self.values, &mut |source, name| {
                reads.the_moment |= source.reads_the_moment();
                reads.stats.extend((source == Source::Stat).then_some(name));
                reads.arguments.extend((source == Source::Argument).then_some(name));
            });
        }
        reads
    }

    /// The formula's number if one stat or `$argument` is `number`, and all else that it reads is
    /// `rest`. `random` gives its low end.
    pub fn suppose(&self, formula: &Formula, name: &str, number: f64, rest: f64) -> Option<f64> {
        self.work_out(formula, &|source, read| {
            let is_it = match name.strip_prefix('$') {
                Some(argument) => source == Source::Argument && read == argument,
                None => source == Source::Stat && read == name,
            };
            Some(if is_it { number } else { rest })
        })
    }

    /// The ends of the formula's first `random` that has constant ends and nothing to draw.
    pub fn empty_range(&self, formula: &Formula) -> Option<(f64, f64)> {
        let terms = formula.terms();
        let constant = |position: usize| {
            let part = Formula::Written { text: String::new(), terms: terms[..=position].to_vec() };
            self.work_out(&part, &|_, _| None)
        };
        terms.iter().enumerate().find_map(|(position, term)| {
            let Term::Apply(Operator::Random, ends) = term else { return None };
            // An end that is drawn itself is no constant.
            let is_drawn = |term: &Term| matches!(term, Term::Apply(Operator::Random, _));
            if terms[first_of(terms, position)..position].iter().any(is_drawn) {
                return None;
            }
            constant(ends[0]).zip(constant(ends[1])).filter(|_| constant(position).is_none())
        })
    }

    fn work_out(
        &self,
        formula: &Formula,
        read: &dyn Fn(Source, &str) -> Option<f64>,
    ) -> Option<f64> {
        let through_values = |source: Source, name: &str| match source {
            Source::Value => self.work_out(self.values.get(name)?, read),
            _ => read(source, name),
        };
        formula.evaluate(&through_values, &mut |_| Some(0))
    }

    pub fn starts_a_day(&self, at_ms: i64) -> bool {
        self.calendar.start_ms(self.calendar.date_at(at_ms)) == at_ms
    }

    /// The `max` of a stat or a family, unless it has none.
    pub fn own_max(&self, name: &str) -> Option<&Formula> {
        let of_stat = self.stats.get(name).map(|stat| &stat.max);
        let max = of_stat.or_else(|| Some(&self.families.get(name)?.max));
        max.filter(|max| **max != Formula::Fixed(crate::MAX_AMOUNT))
    }
}

/// Where the terms begin that make up the one at `position`.
fn first_of(terms: &[Term], position: usize) -> usize {
    match &terms[position] {
        Term::Apply(_, operands) => first_of(terms, operands[0]),
        Term::Number(_) | Term::Read(..) => position,
    }
}

impl Draft<'_> {
    /// As [`Draft::check`], without the slow search for the end of the wait.
    pub fn obstacle(&self, request: &Perform, world: &dyn World) -> Option<Refusal> {
        self.admit(request, Caller::Player)
            .and_then(|order| self.afford(&order, request, world))
            .err()
    }

    /// What one unit costs, whether or not it could run. `None` if that has no value, or if time must
    /// pass before the unit is complete and can run again.
    pub fn instant_price(&self, request: &Perform) -> Option<crate::Amounts> {
        let order = self.priced_order(request)?;
        let mut waits = order.action.cooldown_ms.iter().chain(&order.action.ready_after_ms);
        let is_instant = waits.all(|wait| self.scope_with(order.inputs).time_ms(wait) == Some(0));
        self.unit_price(&order).ok().filter(|_| is_instant)
    }

    /// What one unit would add to each stat, if the player had first spent what is in the way. Each
    /// prize counts by its chance, `worth` says what its `set` adds, and `dice` answers `random`. A
    /// stat may come more than once. `None` if a formula has no value.
    pub fn expected_payout(
        &self,
        request: &Perform,
        commit_args: &Args,
        worth: &dyn Fn(PrizeSet) -> f64,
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
        let gains = Some(self.gains(&order, dice)).filter(|gains| gains.complete.is_ok())?;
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
            for (key, total) in &order.action.loot[prize.entry].set {
                let args = order.inputs.args.clone().into_iter().chain(prize.members.clone());
                let args: Args = args.collect();
                let inputs = order.with_args(&args).inputs;
                let stat = inputs.stat(self.economy, key);
                let after = self.scope_with(inputs).draw(total, dice)?.min(self.max(&stat));
                let (before, chance, rolls) = (self.player.total(&stat), prize.chance, gains.rolls);
                payout.push((stat.into(), worth(PrizeSet { key, before, after, chance, rolls })));
            }
        }
        let refills = order.action.refill.iter();
        payout.extend(refills.map(|stat| (stat.clone(), self.cap(stat).unwrap_or(0) as f64)));
        Some(payout)
    }
}
