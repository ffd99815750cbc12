//! What a formula sees: one player at one instant, under one version of the rules.

use std::borrow::Cow;

use crate::{
    base::{Args, Argument, NEVER, entries_under, fill, group_of},
    economy::{Economy, Limit, Stretch},
    formula::{Dice, Exact, Formula, Reader, Source, number},
    player::{Player, Reading, Use, count_instances, instances_of, read_mark},
};

/// What formulas gave, or the name of one that has no value.
pub(super) type Valued<T> = Result<T, String>;

/// Amounts that were read, under the present names.
pub(super) type AmountList<'a> = Vec<(Cow<'a, str>, i64)>;

/// What a formula reads besides the player.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    /// The version that the formula is from, which for a hold may be an earlier one.
    pub written: &'a Economy,
    pub args: &'a Args,
    /// What a hold read at its start. These then take the place of the player. They are sorted.
    pub readings: Option<&'a [Reading]>,
    pub members_at_commit: bool,
    /// The names of the action's `let` that are worked out already. Any other is read as it stands.
    pub lets: &'a [(String, Exact)],
}

#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub economy: &'a Economy,
    pub player: &'a Player,
    pub at_ms: i64,
    pub(super) inputs: Inputs<'a>,
}

impl<'a> Inputs<'a> {
    pub fn new(written: &'a Economy, args: &'a Args) -> Self {
        Self { written, args, readings: None, members_at_commit: false, lets: &[] }
    }

    pub fn without_args(written: &'a Economy) -> Self {
        static NO_ARGS: Args = Args::new();
        Self::new(written, &NO_ARGS)
    }

    /// The stat of `economy` that a name in the formula's version stands for.
    pub fn stat<'n>(&self, economy: &'n Economy, name: &'n str) -> Cow<'n, str> {
        let renames = &economy.inherited.stats;
        match fill(name, self.args) {
            filled if self.written.version == economy.version => filled,
            filled if self.written.kind_of(&filled).is_some() => self.timer(economy, name),
            Cow::Borrowed(name) => renames.follow(name, self.written.version).into(),
            Cow::Owned(name) => renames.follow(&name, self.written.version).to_owned().into(),
        }
    }

    /// Likewise for a timer, of which only an instance's can have another name.
    pub fn timer<'n>(&self, economy: &Economy, name: &'n str) -> Cow<'n, str> {
        let filled = fill(name, self.args);
        if self.written.version == economy.version || self.written.kind_of(name).is_none() {
            return filled;
        }
        economy.instance_since(&filled, self.written.version).into_owned().into()
    }
}

impl Scope<'_> {
    /// Without dice, `random` gives its low end.
    pub fn number(&self, formula: &Formula) -> Option<f64> {
        formula.evaluate(self, &mut |_| Some(0))
    }

    pub fn amount(&self, formula: &Formula) -> Option<i64> {
        self.draw(formula, &mut |_| Some(0))
    }

    pub fn draw(&self, formula: &Formula, dice: Dice) -> Option<i64> {
        match formula {
            Formula::Fixed(amount) => Some(*amount),
            _ => formula.evaluate(self, dice).map(number::to_amount),
        }
    }

    pub fn cost(&self, formula: &Formula) -> Option<i64> {
        self.number(formula).map(number::to_cost)
    }

    pub fn time_ms(&self, formula: &Formula) -> Option<i64> {
        self.draw_ms(formula, &mut |_| Some(0))
    }

    pub fn draw_ms(&self, formula: &Formula, dice: Dice) -> Option<i64> {
        match formula {
            Formula::Fixed(ms) => Some(*ms),
            _ => formula.evaluate(self, dice).map(number::to_ms),
        }
    }

    /// One of a stat's own keys, where a formula without a value counts as 0.
    pub fn setting(&self, formula: &Formula) -> i64 {
        self.amount(formula).unwrap_or(0)
    }

    /// Of a window or a timer.
    pub fn stretch(&self, name: &str) -> Stretch {
        if let Some(window) = self.inputs.written.window(name) {
            return window.stretch(self.at_ms);
        }
        let until_ms = self.player.timers.get(&*self.inputs.timer(self.economy, name));
        let until_ms = until_ms.copied().filter(|until_ms| *until_ms > self.at_ms);
        Stretch { is_open: until_ms.is_some(), until_ms: until_ms.unwrap_or(NEVER) }
    }

    /// Uses of the action in the present period of its limit. Where that counts for each member,
    /// they are those of the member in the arguments, or without one those of all.
    pub fn uses(&self, action: &str) -> i64 {
        let limit = self.economy.actions.get(action).and_then(|action| action.limit.as_ref());
        let Some(limit) = limit else { return 0 };
        let unnamed = self.counted_under(action, limit);
        match member_key(action, limit, self.inputs.args) {
            Some(key) => unnamed + self.counted_under(&key, limit),
            None => {
                let uses = entries_under(&self.player.uses, action);
                uses.map(|(_, last)| self.counted(limit, last)).fold(unnamed, i64::saturating_add)
            }
        }
    }

    pub fn counted_under(&self, key: &str, limit: &Limit) -> i64 {
        self.player.uses.get(key).map_or(0, |last| self.counted(limit, last))
    }

    /// Every instant is inside some period, but not inside a window.
    pub fn is_inside(&self, per: &str, at_ms: i64) -> bool {
        self.economy.window(per).is_none_or(|window| window.stretch(at_ms).is_open)
    }

    pub fn counted(&self, limit: &Limit, last: &Use) -> i64 {
        let is_same_period =
            self.economy.periods().next_end_ms(&limit.per, last.last_ms) > self.at_ms;
        // A use from before an opening belongs to one that a new version has moved or removed.
        if is_same_period && self.is_inside(&limit.per, last.last_ms) { last.times } else { 0 }
    }
}

impl Reader for Scope<'_> {
    fn read(&self, source: Source, name: &str) -> Option<f64> {
        let Inputs { written, args, readings, members_at_commit, lets } = self.inputs;
        if let Some(readings) = readings.filter(|_| source.reads_the_moment()) {
            let name = fill(name, args);
            let found = readings.binary_search_by(|read| (read.0, &*read.1).cmp(&(source, &name)));
            match found {
                Ok(position) => return Some(readings[position].2.into()),
                Err(_) if source != Source::Stat => return None,
                // Members that the player did not own are not listed.
                Err(_) if !members_at_commit => return Some(0.0),
                Err(_) => {}
            }
        }
        let seconds = |ms: i64| ms as f64 / 1000.0;
        // A hold may have started under a version with a period that this one lacks.
        let round = |name| {
            let of = |economy: &Economy| economy.periods().round(name, self.at_ms);
            of(self.economy).or_else(|| of(written))
        };
        let is_open = || self.stretch(name).is_open;
        Some(match source {
            Source::Stat => self.player.total(&self.inputs.stat(self.economy, name)) as f64,
            Source::Number => self.number(written.number_of(&fill(name, args))?)?,
            Source::Total if written.instances.contains_key(name) => {
                let kind = self.economy.instance_since(name, written.version);
                count_instances(&self.player.inventory, self.economy, &kind, i64::MAX) as f64
            }
            Source::Rank => {
                let (name, inventory) =
                    (self.inputs.stat(self.economy, name), &self.player.inventory);
                let (_, number) = read_mark(inventory, &name)?;
                count_instances(inventory, self.economy, group_of(&name), number) as f64
            }
            Source::Total => self.player.sum(self.economy, name).total as f64,
            Source::Kinds => self.player.sum(self.economy, name).kinds as f64,
            Source::Value => self.number(written.values.get(name)?)?,
            Source::Argument => match args.get(name)? {
                Argument::Number(number) => *number as f64,
                Argument::Text(_) => return None,
            },
            Source::Uses => {
                self.uses(self.economy.inherited.actions.follow(name, written.version)) as f64
            }
            Source::During => f64::from(is_open()),
            Source::Left | Source::Elapsed if !is_open() => 0.0,
            Source::Left => seconds(match written.window(name) {
                Some(window) => window.closes_ms(self.at_ms) - self.at_ms,
                None => self.stretch(name).until_ms - self.at_ms,
            }),
            Source::Elapsed => seconds(self.at_ms - written.window(name)?.opened_ms(self.at_ms)),
            Source::Day => round("day")?.number as f64,
            Source::Week => round("week")?.number as f64,
            Source::Month => round("month")?.number as f64,
            Source::Period => round(name)?.number as f64,
            Source::PeriodLeft => seconds(round(name)?.end_ms - self.at_ms),
            Source::PeriodElapsed => seconds(self.at_ms - round(name)?.start_ms),
            Source::Place => written.place(&fill(name, args))? as f64,
            Source::Let => lets.iter().find(|(known, _)| known == name)?.1.into(),
            Source::Age => {
                let first_ms = self.economy.inherited.first_ms;
                seconds(self.at_ms - self.player.created_ms.unwrap_or(first_ms))
            }
        })
    }

    fn members(&self, family: &str) -> Vec<(String, Option<String>)> {
        let written = self.inputs.written;
        if !written.instances.contains_key(family) {
            return written.members(family).into_iter().map(|member| (member, None)).collect();
        }
        let kind = self.economy.instance_since(family, written.version);
        let instances = instances_of(&self.player.inventory, self.economy, &kind);
        instances.into_iter().map(|(id, of)| (of, Some(id))).collect()
    }

    fn kept(
        &self,
        kind: &str,
        number: i64,
        add_up: &mut dyn FnMut() -> Option<f64>,
    ) -> Option<f64> {
        let Economy { version, since_ms, .. } = *self.economy;
        // What is held counts too, and is not in the inventory.
        let is_held = self.player.held_stats().any(|stat| group_of(stat) == kind);
        if is_held || self.inputs.readings.is_some() || self.inputs.written.version != version {
            return add_up();
        }
        self.player.inventory.kept_sum(kind, [version, since_ms, number], add_up)
    }
}

/// A limit with `each` counts under the action's name, a dot and the member's, as in `buy.potion`.
/// Uses from before a version added or dropped `each` stay under their keys, and still count.
pub(super) fn member_key(action: &str, limit: &Limit, args: &Args) -> Option<String> {
    match args.get(limit.each.as_ref()?)? {
        Argument::Text(member) => Some(format!("{action}.{member}")),
        Argument::Number(_) => None,
    }
}
