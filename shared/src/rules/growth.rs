//! What time does to one stat: regeneration, a rate, refills and resets.
//!
//! A stat's keys read nothing that time changes but windows and timers. So each stat moves on its
//! own, and between two edges of those it moves under terms that are constant.

use super::{meter::Meter, scope::Scope};
use crate::{
    base::{MAX_AMOUNT, NEVER},
    economy::{Stat, Stretch},
    formula::number::decimal,
    player::{Balance, Cause},
};

/// A rate is counted in these parts of a unit, so that the fraction is carried as an integer.
const PARTS: i128 = 1_000_000_000_000;
/// How many stretches a forecast looks ahead: two months of a daily window.
const HORIZON: usize = 128;
/// Past so many changes, a loss and the refill that makes it good are both left out.
const MAX_CHANGES: usize = 1000;
/// The work of one more stretch.
const STRETCH_STEPS: i64 = 10;

#[derive(Clone, Copy, Default)]
struct Terms {
    /// The lower of `cap` and of what `max` leaves beside the amounts that the player is owed.
    ceiling: i64,
    /// What a tick of regeneration adds.
    tick: i64,
    /// Parts for each `per`.
    rate: i128,
}

#[derive(Clone)]
pub(super) struct Growth<'a> {
    /// Its instant moves, and its player does not.
    scope: Scope<'a>,
    stat: &'a Stat,
    /// With what is held.
    total: i64,
    held: i64,
    owed: i64,
    sold: i64,
    tick_ms: Option<i64>,
    /// The part of the next unit that a rate has earned, out of `self.unit()`.
    fraction: i128,
    terms: Terms,
    terms_until_ms: i64,
    /// Of each window and timer that the stat reads. At an edge, only those that end there are
    /// looked up again.
    stretches: Vec<Stretch>,
    /// The terms so far, by which windows and timers were open. A year has hundreds of stretches
    /// but few kinds of them.
    known: Vec<(u64, Terms)>,
    /// When the player has been away for too long.
    rate_until_ms: i64,
    reset_ms: i64,
    changes: Vec<(Cause, i64)>,
}

impl<'a> Growth<'a> {
    pub fn new(scope: Scope<'a>, name: &str, stat: &'a Stat) -> Self {
        let balance = scope.player.stats.get(name).copied().unwrap_or_default();
        let held = scope.player.held(name);
        let mut growth = Self {
            scope,
            stat,
            total: scope.player.amount(name) + held,
            held,
            owed: scope.player.owed(name),
            sold: scope.player.sold(name),
            tick_ms: balance.tick_ms,
            fraction: 0,
            terms: Terms::default(),
            terms_until_ms: 0,
            stretches: vec![Stretch { is_open: false, until_ms: i64::MIN }; stat.during.len()],
            known: Vec::new(),
            rate_until_ms: scope.player.away_until_ms(stat.rate.as_ref().and_then(|it| it.away_ms)),
            reset_ms: 0,
            changes: Vec::new(),
        };
        // A new version may have shortened `per` since the remainder was stored.
        let (parts, remainder) = balance.fraction;
        let per_ms = growth.per_ms();
        growth.fraction = i128::from(parts) * per_ms + i128::from(remainder).min(per_ms - 1);
        growth.reset_ms = growth.reset_after(scope.at_ms);
        growth.read_terms();
        growth
    }

    /// Passes time, and gives the changes in their order, with the running tick and the fraction
    /// that are left.
    pub fn run(mut self, to_ms: i64, meter: Meter) -> (Vec<(Cause, i64)>, Balance) {
        // Nothing from before the last reset is left, so time starts there.
        if let Some(per) = self.stat.reset.as_ref().filter(|_| self.reset_ms <= to_ms) {
            self.reset_ms = self.scope.economy.periods().last_reset_ms(per, self.reset_ms, to_ms);
            self.scope.at_ms = self.reset_ms;
            self.arrive();
        }
        while self.scope.at_ms < to_ms {
            self.flow(self.stretch_end_ms().min(to_ms));
            self.arrive();
            if self.scope.at_ms < to_ms && !meter.take(STRETCH_STEPS) {
                break;
            }
        }
        let per_ms = self.per_ms();
        let fraction = ((self.fraction / per_ms) as i64, (self.fraction % per_ms) as i64);
        (self.changes, Balance { tick_ms: self.tick_ms, fraction, ..Balance::default() })
    }

    /// When time alone will have added `more` to the spendable amount. `NEVER` if it will not, and
    /// `None` if that is too far ahead to tell.
    pub fn gained_at_ms(self, more: i64) -> Option<i64> {
        let amount = self.total - self.held + more;
        self.reached_at_ms(&|growth| amount + growth.held)
    }

    /// Likewise for reaching the cap, or a rate's `max`.
    pub fn full_at_ms(self) -> Option<i64> {
        if self.gap() == 0 || self.stat.cap.is_none() && self.stat.rate.is_none() {
            return Some(NEVER);
        }
        self.reached_at_ms(&|growth| growth.terms.ceiling)
    }

    /// Whether the rate runs, which it does not for a player who has been away for too long.
    pub fn rate_runs(&self) -> bool {
        self.stat.rate.is_some() && self.scope.at_ms < self.rate_until_ms
    }

    fn reached_at_ms(mut self, goal: &dyn Fn(&Self) -> i64) -> Option<i64> {
        for _ in 0..HORIZON {
            let (at_ms, end_ms) = (self.flows_to_ms(goal(&self)), self.stretch_end_ms());
            if at_ms < end_ms || end_ms == NEVER {
                return Some(at_ms);
            }
            let before = (self.total, self.fraction, self.tick_ms.is_some());
            let only_refills = self.terms_until_ms.min(self.reset_ms) == NEVER && !self.rate_runs();
            self.flow(end_ms);
            self.arrive();
            if self.total >= goal(&self) {
                return Some(end_ms);
            }
            // A whole round that changes nothing will repeat for good.
            let is_stuck = before == (self.total, self.fraction, self.tick_ms.is_some());
            if only_refills && is_stuck {
                return Some(NEVER);
            }
        }
        None
    }

    /// When the total would reach `goal` if the present terms lasted.
    fn flows_to_ms(&self, goal: i64) -> i64 {
        let (missing, Terms { ceiling, tick, rate }) = (i128::from(goal - self.total), self.terms);
        let rounded_up = |number: i128, divisor: i128| (number + divisor - 1) / divisor;
        let at_ms = match (self.tick_ms, &self.stat.regen) {
            _ if goal > ceiling => return NEVER,
            (Some(tick_ms), Some(regen)) if tick > 0 => {
                i128::from(tick_ms) + rounded_up(missing, tick.into()) * i128::from(regen.every_ms)
            }
            _ if rate > 0 && self.rate_runs() => {
                i128::from(self.scope.at_ms)
                    + rounded_up(missing * self.unit() - self.fraction, rate)
            }
            _ => return NEVER,
        };
        at_ms.min(NEVER.into()) as i64
    }

    /// The next instant at which anything but steady growth happens.
    fn stretch_end_ms(&self) -> i64 {
        let mut end_ms = self.terms_until_ms.min(self.reset_ms);
        if self.rate_runs() {
            end_ms = end_ms.min(self.rate_until_ms);
        }
        // A stat that is full and cannot fall skips its refills, however many there are.
        let drains = self.rate_runs() && self.terms.rate < 0;
        let refill = self.stat.refill.as_ref().filter(|_| self.gap() > 0 || drains);
        let refill_ms =
            refill.map(|period| self.scope.economy.periods().next_end_ms(period, self.scope.at_ms));
        end_ms.min(refill_ms.unwrap_or(NEVER))
    }

    /// Grows up to an instant that is not past the end of the stretch.
    fn flow(&mut self, to_ms: i64) {
        if let Some((tick_ms, regen)) = self.tick_ms.zip(self.stat.regen.as_ref()) {
            let ticks = (to_ms - tick_ms) / regen.every_ms;
            self.add(Cause::Regen, ticks.saturating_mul(self.terms.tick).min(self.gap()));
            self.tick_ms = (self.gap() > 0).then_some(tick_ms + ticks * regen.every_ms);
        }
        if self.rate_runs() && self.terms.rate != 0 {
            let unit = self.unit();
            let gain = self.terms.rate.saturating_mul((to_ms - self.scope.at_ms).into());
            // What is held cannot drain, and time spent at either end is not banked.
            let lowest = i128::from(self.held - self.total) * unit;
            let highest = (i128::from(self.gap()) * unit).max(self.fraction);
            // The panic of `clamp` would add the printing of an `i128` to what players download.
            let earned = self.fraction.saturating_add(gain).max(lowest).min(highest);
            let whole = earned.div_euclid(unit);
            self.fraction = earned - whole * unit;
            self.add(Cause::Rate, whole as i64);
        }
        self.scope.at_ms = to_ms;
    }

    /// Does what is due at the present instant, which belongs to the stretch that starts with it.
    fn arrive(&mut self) {
        let at_ms = self.scope.at_ms;
        if at_ms >= self.terms_until_ms {
            self.read_terms();
        }
        if at_ms >= self.reset_ms {
            self.add(Cause::Reset, self.stat.initial - self.total);
            self.held = self.held.min(self.total);
            (self.tick_ms, self.fraction, self.reset_ms) = (None, 0, self.reset_after(at_ms));
        }
        let starts = |period| self.scope.economy.periods().next_end_ms(period, at_ms - 1) == at_ms;
        if self.stat.refill.as_deref().is_some_and(starts) {
            self.add(Cause::Refill, self.gap());
        }
        let ticks = self.stat.regen.is_some() && self.gap() > 0;
        self.tick_ms = ticks.then(|| self.tick_ms.unwrap_or(at_ms));
    }

    fn read_terms(&mut self) {
        let (scope, stat) = (&self.scope, self.stat);
        let mut open = 0_u64;
        self.terms_until_ms = NEVER;
        for (name, stretch) in stat.during.iter().zip(&mut self.stretches) {
            if stretch.until_ms <= scope.at_ms {
                *stretch = scope.stretch(name);
            }
            open = open << 1 | u64::from(stretch.is_open);
            self.terms_until_ms = self.terms_until_ms.min(stretch.until_ms);
        }
        if let Some((_, terms)) = self.known.iter().find(|(known, _)| *known == open) {
            self.terms = *terms;
            return;
        }
        let cap = stat.cap.as_ref().map_or(MAX_AMOUNT, |cap| scope.setting(cap));
        self.terms = Terms {
            ceiling: (cap - self.sold).min(scope.setting(&stat.max) - self.owed),
            tick: stat.regen.as_ref().map_or(0, |regen| scope.setting(&regen.amount)),
            rate: stat
                .rate
                .as_ref()
                .and_then(|rate| scope.number(&rate.amount))
                .map_or(0, in_parts),
        };
        if self.terms_until_ms != NEVER {
            self.known.push((open, self.terms));
        }
    }

    fn add(&mut self, cause: Cause, delta: i64) {
        self.total += delta;
        let is_long = self.changes.len() > MAX_CHANGES;
        match self.changes.last_mut() {
            _ if delta == 0 => {}
            Some((_, sum)) if is_long && *sum == -delta => _ = self.changes.pop(),
            Some((last, sum)) if *last == cause => *sum += delta,
            _ => self.changes.push((cause, delta)),
        }
    }

    fn reset_after(&self, at_ms: i64) -> i64 {
        self.stat
            .reset
            .as_ref()
            .map_or(NEVER, |per| self.scope.economy.periods().next_reset_ms(per, at_ms))
    }

    fn gap(&self) -> i64 {
        (self.terms.ceiling - self.total).max(0)
    }

    fn per_ms(&self) -> i128 {
        self.stat.rate.as_ref().map_or(1, |rate| rate.per_ms.into())
    }

    /// One whole unit as a `fraction`, so that a millisecond adds exactly `rate`.
    fn unit(&self) -> i128 {
        PARTS * self.per_ms()
    }
}

/// As [`Growth::gained_at_ms`], for any stat. Time does not change a member.
pub(crate) fn gained_at_ms(scope: Scope, name: &str, more: i64) -> Option<i64> {
    let Some(stat) = scope.economy.stats.get(name) else { return Some(NEVER) };
    Growth::new(scope, name, stat).gained_at_ms(more)
}

/// A fraction is rounded up, past the error of its 15 digits. Otherwise a rate of `1 / 3` would
/// reach its first unit a millisecond late.
fn in_parts(rate: f64) -> i128 {
    let rate = decimal(rate).clamp(-MAX_AMOUNT as f64, MAX_AMOUNT as f64);
    let whole = libm::floor(rate);
    let error = if rate == whole { 0.0 } else { (rate.abs() * 1e-14).min(1e-3) };
    let parts = libm::ceil((rate - whole + error) * PARTS as f64);
    i128::from(whole as i64) * PARTS + i128::from(parts as i64)
}
