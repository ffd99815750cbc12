//! A draft's stats, values, timers and windows, as players and operators see them.

use serde_json::Number;

use super::Draft;
use crate::{
    MAX_AMOUNT, Stat, StatView, TimerView, WindowView, formula::number::shown, values::NEVER,
};

impl Draft<'_> {
    /// One for each of the economy's stats, in their order.
    pub fn stat_views(&self) -> impl Iterator<Item = (String, StatView)> {
        self.economy.stats.iter().map(|(name, stat)| (name.clone(), self.stat_view(name, stat)))
    }

    fn stat_view(&self, name: &str, stat: &Stat) -> StatView {
        let mut view = StatView {
            amount: self.player.amount(name),
            held: self.player.held(name),
            cap: self.cap(name),
            max: stat.max.is_written().then(|| self.max(name)),
            rate_per_s: None,
            next_at_ms: None,
            full_at_ms: None,
            free_until_ms: self.player.free_until_ms(name),
        };
        if stat.regen.is_some() || stat.rate.is_some() || stat.refill.is_some() {
            let growth = self.growth(name, stat);
            view.rate_per_s = stat.rate.as_ref().and_then(|rate| {
                let amount = self.scope().number(&rate.amount).filter(|_| growth.rate_runs());
                let amount = amount.unwrap_or(0.0).clamp(-MAX_AMOUNT as f64, MAX_AMOUNT as f64);
                shown(amount * 1000.0 / rate.per_ms as f64)
            });
            let known = |at_ms: Option<i64>| at_ms.filter(|at_ms| *at_ms != NEVER);
            view.next_at_ms = known(growth.clone().gained_at_ms(1));
            view.full_at_ms = known(growth.full_at_ms());
        }
        view
    }

    /// `None` for one that has no value, or is too large for a double.
    pub fn value_views(&self) -> impl Iterator<Item = (String, Option<Number>)> {
        let values = self.economy.values.iter();
        values.map(|(name, value)| (name.clone(), self.scope().number(value).and_then(shown)))
    }

    /// Those that run, without any that have left the economy.
    pub fn timer_views(&self) -> impl Iterator<Item = (String, TimerView)> {
        let timers = self.player.timers.iter();
        let timers = timers.filter(|(name, _)| self.economy.timers.contains_key(*name));
        timers.map(|(name, &until_ms)| (name.clone(), TimerView { until_ms }))
    }

    pub fn window_views(&self) -> impl Iterator<Item = (String, WindowView)> {
        let at_ms = self.player.at_ms;
        self.economy.windows.keys().map(move |name| {
            let opening = self.economy.window(name).and_then(|window| window.opening(at_ms));
            let (from_ms, until_ms) =
                opening.map_or((None, None), |(from, until)| (Some(from), until));
            let open = from_ms.is_some_and(|from_ms| from_ms <= at_ms);
            (name.clone(), WindowView { open, from_ms, until_ms })
        })
    }
}
