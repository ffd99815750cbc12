//! What a formula sees: one player at one instant, under one version of the rules.

use std::borrow::Cow;

use super::Draft;
use crate::{
    Args, Argument, Economy, Formula, Period, Player, Reading,
    family::fill,
    formula::{Source, evaluate::Dice, number},
    values::NEVER,
    window::Stretch,
};

/// What a formula reads besides the player.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    /// The version that the formula is from, which for a hold may be an earlier one.
    pub written: &'a Economy,
    pub args: &'a Args,
    /// What a hold read at its start. These then take the place of the player. They are sorted.
    pub readings: Option<&'a [Reading]>,
}

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub economy: &'a Economy,
    pub player: &'a Player,
    pub at_ms: i64,
    pub inputs: Inputs<'a>,
}

static NO_ARGS: Args = Args::new();

impl<'e> Draft<'e> {
    pub(super) fn scope(&self) -> Scope<'_> {
        self.scope_with(self.inputs(&NO_ARGS))
    }

    pub(super) fn scope_with<'a>(&'a self, inputs: Inputs<'a>) -> Scope<'a> {
        Scope { economy: self.economy, player: &self.player, at_ms: self.player.at_ms, inputs }
    }

    pub(super) fn inputs<'a>(&self, args: &'a Args) -> Inputs<'a>
    where
        'e: 'a,
    {
        Inputs { written: self.economy, args, readings: None }
    }
}

impl Inputs<'_> {
    /// The stat of `economy` that a name in the formula's version stands for.
    pub fn stat<'n>(&self, economy: &'n Economy, name: &'n str) -> Cow<'n, str> {
        let renames = &economy.inherited.stats;
        match fill(name, self.args) {
            Cow::Borrowed(name) => renames.follow(name, self.written.version).into(),
            Cow::Owned(name) => renames.follow(&name, self.written.version).to_owned().into(),
        }
    }
}

impl Scope<'_> {
    /// Without dice, `random` gives its low end.
    pub fn number(&self, formula: &Formula) -> Option<f64> {
        formula.evaluate(&|source, name| self.read(source, name), &mut |_| Some(0))
    }

    pub fn amount(&self, formula: &Formula) -> Option<i64> {
        self.draw(formula, &mut |_| Some(0))
    }

    pub fn draw(&self, formula: &Formula, dice: Dice) -> Option<i64> {
        match formula {
            Formula::Fixed(amount) => Some(*amount),
            _ => formula
                .evaluate(&|source, name| self.read(source, name), dice)
                .map(number::to_amount),
        }
    }

    pub fn cost(&self, formula: &Formula) -> Option<i64> {
        self.number(formula).map(number::to_cost)
    }

    pub fn time_ms(&self, formula: &Formula) -> Option<i64> {
        match formula {
            Formula::Fixed(ms) => Some(*ms),
            _ => self.number(formula).map(number::to_ms),
        }
    }

    /// One of a stat's own keys, where a formula without a value counts as 0.
    pub fn setting(&self, formula: &Formula) -> i64 {
        self.amount(formula).unwrap_or(0)
    }

    pub fn read(&self, source: Source, name: &str) -> Option<f64> {
        let Inputs { written, args, readings } = self.inputs;
        if let Some(readings) = readings.filter(|_| source.reads_the_moment()) {
            let name = fill(name, args);
            let found = readings.binary_search_by(|read| (read.0, &*read.1).cmp(&(source, &name)));
            // Members that the player did not own are not listed.
            let unlisted = (source == Source::Stat).then_some(0.0);
            return found.ok().map(|position| readings[position].2.into()).or(unlisted);
        }
        let seconds = |ms: i64| ms as f64 / 1000.0;
        let period = |period| Some(self.economy.period_number(period, self.at_ms)? as f64);
        let is_open = || self.stretch(name).is_open;
        Some(match source {
            Source::Stat => self.player.total(&self.inputs.stat(self.economy, name)) as f64,
            Source::Number => self.number(written.number_of(&fill(name, args))?)?,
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
            Source::Day => period(Period::Day)?,
            Source::Week => period(Period::Week)?,
            Source::Month => period(Period::Month)?,
            Source::Age => {
                let first_ms = self.economy.inherited.first_ms;
                seconds(self.at_ms - self.player.created_ms.unwrap_or(first_ms))
            }
        })
    }

    /// Of a window or a timer.
    pub fn stretch(&self, name: &str) -> Stretch {
        if let Some(window) = self.inputs.written.window(name) {
            return window.stretch(self.at_ms);
        }
        let until_ms = self.player.timers.get(name).filter(|until_ms| **until_ms > self.at_ms);
        Stretch { is_open: until_ms.is_some(), until_ms: *until_ms.unwrap_or(&NEVER) }
    }
}
