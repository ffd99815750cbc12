//! How an action's units depend on each other, and what the worst of its commands takes.

use super::{
    findings::Mistake,
    formula::Vocabulary,
    table::Table,
    variables::{Variable, Variables},
};
use crate::{
    base::{BTreeMap, group_of},
    economy::{Action, Economy, Effect, Formulas, Loot, MAX_ROLLS, Make, whole_group},
    formula::{Formula, MAX_COMMAND_STEPS, Operator, Source, Term, first_of, number::to_amount},
};

/// Every unit or roll is made one by one, and every roll is listed on the receipt.
const MAX_UNITS: i64 = 1000;
/// More loot entries than fit in a file of release 0.1.0, which had 256 KiB.
const MAX_PLAIN_ENTRIES: i64 = 25_000;
/// What a roll takes apart from its formulas: the dice, and its place on the receipt.
const ROLL_STEPS: i64 = 10;
/// Likewise for each member in the `set` of a family.
const MEMBER_STEPS: i64 = 8;

/// For the action that was read from this table.
pub(super) struct Planner<'a> {
    pub table: &'a Table<'a>,
    pub vocabulary: &'a Vocabulary<'a>,
    pub economy: &'a Economy,
}

impl Planner<'_> {
    /// Fills in `unit_by_unit`, `one_hold` and `steps`, and lowers `max_quantity` where it must.
    pub fn plan(&self, action: &mut Action) -> Result<(), Mistake> {
        let table = self.table;
        self.check_steps_are_steady(action)?;
        let (fixed, added) = changes(action);
        let changed: Variables = fixed.iter().chain(added.iter()).collect();
        // The cost of an action that sends is spent at once, so only its payout waits.
        let effects = action.effects().into_iter();
        let given: Variables =
            effects.filter_map(|(effect, name, _)| Variable::changed_by(effect, name)).collect();
        let waiting = if action.send.is_some() { &given } else { &changed };

        let payout = self.reads(action.payout_formulas());
        let (is_hold, waits_for_args) = (action.opens_hold(), !action.commit_args.is_empty());
        // A `let` is worked out before the action, so it may read what that changes.
        let of_hold = action.payout_formulas().into_iter().filter(|_| is_hold);
        let outside_lets: Vec<_> = of_hold.map(without_lets).collect();
        if let Some(name) = self.reads(&outside_lets).shared(waiting).map(Variable::name)
            && is_hold
            && !waits_for_args
        {
            let message = format!(
                "this hold's payout is read at its start, so it cannot read `{name}`, which it changes"
            );
            let help = "with `args` in the hold, the payout is read at the commit";
            return Err(table.at("hold").key_mistake(message).help(help));
        }

        let sums_instances = |it: &Term| matches!(it, Term::Sum { family, .. } if self.economy.instances.contains_key(family));
        if !waits_for_args && outside_lets.iter().flat_map(Formula::terms).any(sums_instances) {
            let message =
                "this hold's payout is read at its start, so it cannot have a `sum` over instances";
            return Err(table
                .at("hold")
                .key_mistake(message)
                .help("name the sum in `let` or in [values]"));
        }

        let mut entry = self.reads(action.entry_formulas());
        // A constant `requires` is checked once, and a reward cannot make it false. A `set` can.
        for (stat, least) in &action.requires {
            if least.reads().next().is_some() || is_hold && fixed.meets(Variable::stat(stat)) {
                entry.extend([Variable::stat(stat)]);
            }
        }
        // An instance that a hold names is busy, so a second hold cannot meet its conditions again.
        let reads_others = |kind: &str| {
            let mut sums =
                action.entry_formulas().flat_map(|it| self.reads([it]).iter().collect::<Vec<_>>());
            sums.any(|read| read == Variable::OfInstance(kind, ""))
        };
        let of_others: Variables = entry
            .iter()
            .filter(|it| !matches!(it, Variable::OfInstance(kind, _) if !reads_others(kind)))
            .collect();
        let one_hold = is_hold && of_others.shared(waiting).is_some();

        let ceilings = self.reads(self.ceilings(action));
        // A run is one unit, so only its maxima and its loot can see what it has changed.
        let read = match &action.auto {
            Some(_) if action.loot.is_empty() => vec![&ceilings],
            _ => vec![&entry, &payout, &ceilings],
        };
        let is_read = |variable| read.iter().any(|read| read.meets(variable));
        let unit_by_unit = changed.iter().chain([Variable::Uses(table.node.key)]).any(is_read)
            || fixed.shared(&added).is_some()
            || action.made_kinds().next().is_some()
            || action.payout_formulas().into_iter().any(Formula::is_random);

        if (unit_by_unit || !action.loot.is_empty()) && action.max_quantity > MAX_UNITS {
            let what =
                if unit_by_unit { "that is random or reads what it changes" } else { "with loot" };
            let message = format!("an action {what} has a `max_quantity` of at most {MAX_UNITS}");
            return Err(table.at("max_quantity").mistake(message));
        }
        // A hold is priced at its start, so later units would not pay for what the earlier ones win.
        let mut unforeseen = unforeseen(action);
        if [&payout, &ceilings].iter().any(|read| read.shared(&unforeseen).is_some()) {
            unforeseen.extend(changed.iter());
        }
        // Nor could a hold keep its `let` for each unit.
        let has_own_lets = unit_by_unit && !action.lets.is_empty();
        let is_single = is_hold && (has_own_lets || entry.shared(&unforeseen).is_some());

        (action.unit_by_unit, action.one_hold) = (unit_by_unit, one_hold);
        (action.steps, action.roll_steps) = self.steps(action)?;
        if is_single {
            action.max_quantity = 1;
        }
        Ok(())
    }

    /// What the written ones among these formulas read.
    fn reads<'a>(&'a self, formulas: impl IntoIterator<Item = &'a Formula>) -> Variables<'a> {
        let mut variables = Variables::default();
        for formula in formulas.into_iter().filter(|formula| formula.is_written()) {
            formula.trace(&self.vocabulary.values, &mut |source, name| {
                variables.extend(match source {
                    Source::Stat => Some(Variable::stat(name)),
                    Source::Total | Source::Rank
                        if self.economy.instances.contains_key(group_of(name)) =>
                    {
                        Some(Variable::OfInstance(group_of(name), ""))
                    }
                    Source::Total | Source::Kinds | Source::Rank => Some(Variable::AnyMember(name)),
                    Source::During | Source::Left => Some(Variable::timer(name)),
                    Source::Uses => Some(Variable::Uses(name)),
                    Source::Value | Source::Argument | Source::Number | Source::Elapsed => None,
                    Source::Day | Source::Week | Source::Month | Source::Age => None,
                    Source::Period | Source::PeriodLeft | Source::PeriodElapsed => None,
                    Source::Place | Source::Let => None,
                });
            });
        }
        variables
    }

    /// The `max` of each stat that the payout reaches, and the `cap` of each that it refills.
    fn ceilings<'a>(&'a self, action: &'a Action) -> Vec<&'a Formula> {
        let stat = |name: &String| self.economy.stats.get(name);
        let caps = action.refill.iter().filter_map(|name| stat(name)?.cap.as_ref());
        let maxima = action.payout_stats().filter_map(|name| Some(self.economy.bound(name)?.0));
        let kinds = action.made_kinds().filter_map(|kind| self.economy.instances.get(kind));
        maxima.chain(caps).chain(kinds.flat_map(|kind| kind.maxima())).collect()
    }

    /// `steps` are read once, so several uses at once would skip the higher ones.
    fn check_steps_are_steady(&self, action: &Action) -> Result<(), Mistake> {
        let table = self.table;
        let several = table.node.child("max_quantity").filter(|_| action.max_quantity > 1);
        let Some(node) = table.node.child("hold").or(several) else { return Ok(()) };
        let (fixed, added) = changes(action);
        for formula in action.cost.values().chain(action.payout_formulas()) {
            if let Formula::Steps { by, .. } = formula
                && [&fixed, &added].iter().any(|changed| changed.meets(Variable::Stat(by)))
            {
                let message = format!("this action changes `{by}`, which scales its own amounts");
                let help = format!("remove `{}`, or write a formula in place of `steps`", node.key);
                return Err(node.key_mistake(message).help(help));
            }
        }
        Ok(())
    }

    /// The steps of one unit and of its rolls, after a check of the largest quantity against the
    /// budget. An action of level 1 is not checked: a file that was once accepted stays so.
    fn steps(&self, action: &Action) -> Result<(i64, i64), Mistake> {
        let all = [action.formulas(), self.ceilings(action)].concat();
        // An entry with `each` stands for this many.
        let size = |entry: &Loot| {
            let sizes =
                entry.each.values().map(|family| self.vocabulary.defined.family_size(family));
            sizes.fold(1, i64::saturating_mul).min(MAX_COMMAND_STEPS + 1)
        };
        let entries: i64 = action.loot.iter().map(size).sum();
        if !action.unit_by_unit
            && entries <= MAX_PLAIN_ENTRIES
            && action.rolls.is_none()
            && action
                .loot
                .iter()
                .map(|it| &it.set)
                .chain([&action.set])
                .all(|it| self.set_steps(it) == 0)
            && !all.iter().any(|formula| formula.is_written())
        {
            return Ok((0, if entries > 0 { ROLL_STEPS + entries / 10 } else { 0 }));
        }
        let steps = |formula: &Formula| self.vocabulary.steps(formula);
        let prize = |(stat, formula): (&String, &Formula)| {
            steps(formula) + self.economy.bound(stat).map_or(0, |(max, _)| steps(max))
        };
        let prizes = action.loot.iter().map(|entry| {
            let amounts = entry.set.iter().chain(&entry.reward).map(prize);
            amounts.chain(entry.start_ms.values().map(steps)).sum::<i64>()
                + self.set_steps(&entry.set)
                + self.make_steps(&entry.make)
        });
        // Weights that cannot change are read once, and a roll only walks along them.
        let weights = match action.unit_by_unit {
            true => action.loot.iter().map(|entry| size(entry) * steps(&entry.weight)).sum(),
            false => entries / 10,
        };
        let roll = prizes.max().map_or(0, |prize: i64| ROLL_STEPS + weights + prize);
        let rolling = roll.saturating_mul(action.rolls.as_ref().map_or(1, most_rolls));
        let further = |entry: &Loot| {
            let formulas = entry.set.values().chain(entry.reward.values()).chain([&entry.weight]);
            (size(entry) - 1).max(0) * formulas.map(steps).sum::<i64>()
        };
        let unit = all
            .into_iter()
            .map(steps)
            .chain(action.loot.iter().map(further))
            .chain(action.lets.iter().map(|it| steps(&it.formula)))
            .chain([self.set_steps(&action.set), self.make_steps(&action.make)])
            .fold(0, i64::saturating_add);
        let worst = unit
            .saturating_mul(action.rounds(action.max_quantity).0)
            .saturating_add(rolling.saturating_mul(action.max_quantity));
        if worst > MAX_COMMAND_STEPS {
            let message = format!(
                "at worst this action takes {worst} steps, and the budget is {MAX_COMMAND_STEPS}"
            );
            let help = "lower `max_quantity` or `rolls`. A formula in `rolls` counts as 1000 unless it is written min(10, …)";
            return Err(self.table.node.key_mistake(message).help(help));
        }
        Ok((unit, rolling))
    }

    /// Making an instance counts the player's others, and writes each of its stats.
    fn make_steps(&self, makes: &BTreeMap<String, Make>) -> i64 {
        let steps = |(name, make): (&String, &Make)| {
            let stats = self.economy.instances.get(name).map_or(0, |kind| kind.stats.len() as i64);
            let formulas = make.set.values().chain(make.start_ms.values());
            let own = MEMBER_STEPS * (10 + stats) + self.vocabulary.defined.family_size(name);
            own + formulas.map(|it| self.vocabulary.steps(it)).sum::<i64>()
        };
        makes.iter().map(steps).sum()
    }

    /// What the keys that stand for whole families take, if a player owns every member.
    fn set_steps(&self, set: &Formulas) -> i64 {
        let steps = |(key, formula): (&String, &Formula)| {
            let family = whole_group(key)?;
            let max = self.economy.bound(key).map_or(0, |(max, _)| self.vocabulary.steps(max));
            let each = MEMBER_STEPS + max + self.vocabulary.steps(formula);
            Some(self.vocabulary.defined.family_size(family).min(MAX_COMMAND_STEPS) * each)
        };
        set.iter().filter_map(steps).sum()
    }
}

/// What the dice, or the arguments of a hold's commit, can change.
fn unforeseen(action: &Action) -> Variables<'_> {
    let open = action.effects().into_iter().filter(|(_, name, amount)| {
        let amount = amount.unwrap_or(&Formula::Fixed(0));
        amount.is_random() || action.waits_for_commit(name, amount)
    });
    let open = open.filter_map(|(effect, name, _)| Variable::changed_by(effect, name));
    let prizes = action.loot.iter().flat_map(|entry| entry.set.keys().chain(entry.reward.keys()));
    let timers = action.loot.iter().flat_map(|entry| entry.start_ms.keys());
    let kinds = action.loot.iter().flat_map(|entry| entry.make.keys());
    let timers = timers
        .map(|timer| Variable::timer(timer))
        .chain(kinds.map(|it| Variable::OfInstance(it, "")));
    open.chain(prizes.map(|stat| Variable::stat(stat))).chain(timers).collect()
}

/// The formula with a number in place of all that it reads through a `let`.
fn without_lets(formula: &Formula) -> Formula {
    let mut terms = formula.terms().to_vec();
    for (position, term) in formula.terms().iter().enumerate() {
        if let Term::Let { body, .. } = term {
            terms[first_of(formula.terms(), *body)..position].fill(Term::Number(0.0.into()));
        }
    }
    Formula::Written { text: String::new(), terms }
}

/// What the action fixes whatever it was before, and what it adds to or takes from.
fn changes(action: &Action) -> (Variables<'_>, Variables<'_>) {
    let mut fixed = Variables::default();
    let mut moved: Variables = action.cost.keys().map(|stat| Variable::stat(stat)).collect();
    for (effect, name, _) in action.effects() {
        let is_fixed = matches!(effect, Effect::Replace | Effect::Stop);
        if is_fixed { &mut fixed } else { &mut moved }.extend(Variable::changed_by(effect, name));
    }
    (fixed, moved)
}

fn most_rolls(rolls: &Formula) -> i64 {
    let number = |position: &usize| match rolls.terms()[*position] {
        Term::Number(number) => Some(to_amount(number.into())),
        _ => None,
    };
    match (rolls, rolls.terms().last()) {
        (Formula::Fixed(rolls), _) => *rolls,
        (_, Some(Term::Apply(Operator::Min, operands))) => {
            operands.iter().filter_map(number).fold(MAX_ROLLS, i64::min)
        }
        _ => MAX_ROLLS,
    }
}
