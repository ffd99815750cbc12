//! What the designers' tools ask of the rules. They try millions of commands, and want averages.

use std::collections::BTreeSet;

pub use super::auto::run_alone;
use super::{
    call::{ActionCall, Perform},
    draft::Draft,
    instances::{self, Making},
    loot::Chance,
    payout::{UnitPayout, next_odds},
};
use crate::{
    base::{Amounts, Args},
    economy::Economy,
    formula::{Formula, Operator, Reader, Source, Term, first_of},
    player::Cause,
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

pub fn reads<'a>(
    economy: &'a Economy,
    formulas: impl IntoIterator<Item = &'a Formula>,
) -> Reads<'a> {
    let mut reads = Reads::default();
    for formula in formulas {
        formula.trace(&economy.values, &mut |source, name| {
            reads.the_moment |= source.reads_the_moment();
            reads.stats.extend((source == Source::Stat).then_some(name));
            reads.arguments.extend((source == Source::Argument).then_some(name));
        });
    }
    reads
}

/// The formula's number if one stat or `$argument` is `number`, and all else that it reads is
/// `rest`. `random` gives its low end.
pub fn suppose(
    economy: &Economy,
    formula: &Formula,
    name: &str,
    number: f64,
    rest: f64,
) -> Option<f64> {
    work_out(economy, formula, &|source, read| {
        let is_it = match name.strip_prefix('$') {
            Some(argument) => source == Source::Argument && read == argument,
            None => source == Source::Stat && read == name,
        };
        Some(if is_it { number } else { rest })
    })
}

/// The ends of the formula's first `random` that has constant ends and nothing to draw.
pub fn empty_range(economy: &Economy, formula: &Formula) -> Option<(f64, f64)> {
    let terms = formula.terms();
    let constant = |position| constant(economy, terms, position);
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

/// Whether a part of the formula has no value whoever the player is, as `gold / 0` has none.
pub fn has_impossible_part(economy: &Economy, formula: &Formula) -> bool {
    let terms = formula.terms();
    let constant = |position: usize| constant(economy, terms, position);
    terms.iter().enumerate().any(|(position, term)| match term {
        Term::Apply(Operator::Divide | Operator::Remainder, operands) => {
            let is_drawn = |term: &Term| matches!(term, Term::Apply(Operator::Random, _));
            let divisor = &terms[first_of(terms, operands[1])..position];
            !divisor.iter().any(is_drawn) && constant(operands[1]) == Some(0.0)
        }
        Term::Apply(Operator::Power | Operator::Sqrt | Operator::Log, operands) => {
            operands.iter().all(|operand| constant(*operand).is_some())
                && constant(position).is_none()
        }
        _ => false,
    })
}

/// The number of the term at `position`, if that reads nothing of a player.
fn constant(economy: &Economy, terms: &[Term], position: usize) -> Option<f64> {
    let part = Formula::Written { text: String::new(), terms: terms[..=position].to_vec() };
    work_out(economy, &part, &|_, _| None)
}

fn work_out(
    economy: &Economy,
    formula: &Formula,
    read: &dyn Fn(Source, &str) -> Option<f64>,
) -> Option<f64> {
    formula.evaluate(&Supposed { economy, read }, &mut |_| Some(0))
}

struct Supposed<'a> {
    economy: &'a Economy,
    read: &'a dyn Fn(Source, &str) -> Option<f64>,
}

impl Reader for Supposed<'_> {
    fn read(&self, source: Source, name: &str) -> Option<f64> {
        match source {
            Source::Value => work_out(self.economy, self.economy.values.get(name)?, self.read),
            Source::Let => None,
            _ => (self.read)(source, name),
        }
    }

    fn members(&self, family: &str) -> Vec<(String, Option<String>)> {
        self.economy.members(family).into_iter().map(|member| (member, None)).collect()
    }
}

/// The names of the members' numbers that any formula of the economy reads.
pub fn numbers_read(economy: &Economy) -> BTreeSet<String> {
    let mut formulas: Vec<_> = economy.values.values().collect();
    let of_instances = economy.instances.values().flat_map(|kind| kind.stats.values());
    formulas.extend(economy.stats.values().chain(of_instances).flat_map(|stat| stat.formulas()));
    formulas.extend(economy.instances.values().map(|kind| &kind.max));
    for family in economy.families.values() {
        formulas.push(&family.max);
        formulas.extend(family.members.values().flat_map(|member| member.numbers.values()));
    }
    for action in economy.actions.values() {
        formulas
            .extend(action.formulas().into_iter().chain(action.lets.iter().map(|it| &it.formula)));
    }
    let reads = formulas.into_iter().flat_map(Formula::reads);
    let numbers = reads.filter(|(source, _)| *source == Source::Number);
    numbers.filter_map(|(_, name)| Some(name.rsplit_once('.')?.1.into())).collect()
}

/// The chances of the action's next roll, without the rest of its offer.
pub fn odds(draft: &Draft, request: &Perform) -> Vec<Chance> {
    let request = request.as_the_rules_have_it(draft);
    let call = ActionCall::priced(draft.economy, &request);
    call.map_or(Vec::new(), |call| next_odds(draft, &call, &mut |_| Some(0)))
}

/// How many more instances of the kind the player can get.
pub fn room_for(draft: &Draft, kind: &str) -> i64 {
    instances::room(draft, kind)
}

/// Gives the player an instance, whether or not there is room, and then its id.
pub fn lend_instance(draft: &mut Draft, kind: &str, of: &str) -> String {
    let (set, start_ms) = Default::default();
    draft.maker = None;
    instances::make(
        draft,
        &Making { kind: kind.into(), of: of.into(), set, start_ms },
        Cause::Adjustment,
    );
    draft.detail.made.pop().map(|made| made.id).unwrap_or_default()
}

/// What one unit costs, whether or not it could run. `None` if that has no value, or if time must
/// pass before the unit is complete and can run again.
pub fn instant_price(draft: &Draft, request: &Perform) -> Option<Amounts> {
    let request = &request.as_the_rules_have_it(draft);
    let call = ActionCall::priced(draft.economy, request)?;
    let is_instant = call.action.waits().all(|wait| call.scope(draft).time_ms(wait) == Some(0));
    call.unit_price(draft).ok().filter(|_| is_instant)
}

/// What one unit would add to each stat, if the player had first spent what is in the way. Each
/// prize counts by its chance, `worth` says what its `set` adds, and `dice` answers `random`. A
/// stat may come more than once. `None` if a formula has no value.
pub fn expected_payout(
    draft: &Draft,
    request: &Perform,
    commit_args: &Args,
    worth: &dyn Fn(PrizeSet) -> f64,
    dice: &mut dyn FnMut(i64) -> Option<i64>,
) -> Option<Vec<(String, f64)>> {
    let request = &request.as_the_rules_have_it(draft);
    let call = ActionCall::priced(draft.economy, request)?;
    let both: Args;
    let call = match commit_args.is_empty() {
        true => call,
        false => {
            both = request.args.clone().into_iter().chain(commit_args.clone()).collect();
            call.with_args(&both)
        }
    };
    let each = Some(UnitPayout::read(draft, call, dice)).filter(|each| each.complete.is_ok())?;
    let fitting = |stat: &str, amount: i64| amount.min(draft.max(stat)) as f64;
    let mut payout = Vec::new();
    for (stat, total) in &each.set {
        payout.push((stat.to_string(), fitting(stat, *total) - draft.player.total(stat) as f64));
    }
    payout.extend(each.reward.iter().map(|(stat, n)| (stat.to_string(), fitting(stat, *n))));
    for prize in next_odds(draft, &call, dice) {
        let wins = prize.chance * each.rolls as f64;
        let won = prize.reward.iter();
        payout.extend(won.map(|(stat, n)| (stat.clone(), wins * fitting(stat, *n))));
        for (key, total) in &call.action.loot[prize.entry].set {
            let args = call.inputs.args.clone().into_iter().chain(prize.members.clone());
            let args: Args = args.collect();
            let inputs = call.with_args(&args).inputs;
            let stat = inputs.stat(draft.economy, key);
            let after = draft.scope_with(inputs).draw(total, dice)?.min(draft.max(&stat));
            let (before, chance, rolls) = (draft.player.total(&stat), prize.chance, each.rolls);
            payout.push((stat.into(), worth(PrizeSet { key, before, after, chance, rolls })));
        }
    }
    let refills = call.action.refill.iter();
    payout.extend(refills.map(|stat| (stat.clone(), draft.cap(stat).unwrap_or(0) as f64)));
    Some(payout)
}
