//! Turns the simulated players into a report.

use std::collections::BTreeMap;

use statledger_shared::{Caller, Cause, Refusal, RefusalCode as Code, rules::show};

use super::{
    Plan,
    bot::{Bot, Record},
    catalog::Catalog,
    flows::{Flows, Origin},
};
use crate::{
    game::group_of,
    report::{ActionReport, Band, Flow, KindReport, Obstacle, Report, Series, SeriesKind},
};

/// A player is stuck on an action that was closed to them on this many of their last days of play.
const STUCK_DAYS: usize = 3;

pub struct Summary<'a> {
    catalog: &'a Catalog<'a>,
    /// One for each group in the catalog, and then one for each value.
    series: Vec<Series>,
    waiting: Vec<f64>,
    /// Each kind's time in sessions, and the part of it with nothing to do.
    times: BTreeMap<String, [i64; 2]>,
}

impl<'a> Summary<'a> {
    pub fn new(catalog: &'a Catalog<'a>) -> Self {
        let economy = catalog.game.economy();
        let groups = catalog.groups.iter().map(|&name| match economy.stats.get(name) {
            Some(stat) => Series::new(name, SeriesKind::Stat, stat.was.clone()),
            None => Series::new(name, SeriesKind::Family, None),
        });
        let values = economy.values.keys().map(|name| Series::new(name, SeriesKind::Value, None));
        let series = groups.chain(values).collect();
        Self { catalog, series, waiting: Vec::new(), times: BTreeMap::new() }
    }

    pub fn close_day(&mut self, bots: &[Bot]) {
        let rows: Vec<_> = bots.iter().map(|bot| self.amounts(bot)).collect();
        for (place, series) in self.series.iter_mut().enumerate() {
            series.days.push(Band::of(rows.iter().map(|row| row[place]).collect()));
        }
        let mut today = [0; 2];
        for Bot { kind, played_ms, waited_ms, .. } in bots {
            for sums in [&mut today, self.times.entry(kind.name.clone()).or_default()] {
                *sums = [sums[0] + played_ms, sums[1] + waited_ms];
            }
        }
        self.waiting.push(waiting(today));
    }

    /// What the player has of each series, with what is held. A value that has none counts as 0.
    fn amounts(&self, Bot { player, .. }: &Bot) -> Vec<f64> {
        let mut amounts = vec![0.0; self.catalog.groups.len()];
        let stats = player.stats.iter().map(|(stat, balance)| (stat.as_str(), balance.amount));
        let held = player.holds.iter().flat_map(|hold| &hold.held);
        let held = held.map(|(stat, amount)| (stat.as_str(), *amount));
        for (stat, amount) in stats.chain(player.inventory.members()).chain(held) {
            self.catalog.group_number(stat).into_iter().for_each(|at| amounts[at] += amount as f64);
        }
        if amounts.len() < self.series.len() {
            let draft = self.catalog.game.rules().draft(player.clone(), player.at_ms);
            let values = show::values(&draft).map(|(_, value)| value.and_then(|n| n.as_f64()));
            amounts.extend(values.map(|value| value.unwrap_or(0.0)));
        }
        amounts
    }

    pub fn report(mut self, plan: &Plan, bots: &[Bot], flows: &Flows) -> Report {
        for (&(group, origin), sums) in &flows.0 {
            let (action, cause) = match origin {
                Origin::Action(number) => {
                    (Some(self.catalog.actions[number].name.to_owned()), None)
                }
                Origin::Other(cause) => (None, Some::<Cause>(cause)),
            };
            let Series { sources, sinks, .. } = &mut self.series[group];
            for (list, sum) in [sources, sinks].into_iter().zip(sums).filter(|(_, sum)| **sum > 0) {
                let per_player = *sum as f64 / bots.len() as f64;
                list.push(Flow { action: action.clone(), cause, per_player });
            }
        }
        for list in self.series.iter_mut().flat_map(|of| [&mut of.sources, &mut of.sinks]) {
            list.sort_by(|a, b| b.per_player.total_cmp(&a.per_player));
        }
        let kinds = plan.population.kinds.iter().map(|kind| self.kind(&kind.name, bots));
        Report {
            players: bots.len(),
            start: plan.start.to_string(),
            days: plan.days,
            seed: plan.seed,
            kinds: kinds.filter(|kind| kind.players > 0).collect(),
            actions: (0..self.catalog.actions.len()).map(|n| self.action(n, bots)).collect(),
            stats: self.series,
            waiting: self.waiting,
        }
    }

    fn kind(&self, name: &str, bots: &[Bot]) -> KindReport {
        let of_kind = bots.iter().filter(|bot| bot.kind.name == name);
        let rows: Vec<_> = of_kind.map(|bot| self.amounts(bot)).collect();
        let median = |(place, series): (usize, &Series)| {
            (series.name.clone(), Band::of(rows.iter().map(|row| row[place]).collect()).median)
        };
        KindReport {
            name: name.into(),
            players: rows.len(),
            waiting: self.times.get(name).copied().map_or(0.0, waiting),
            medians: self.series.iter().enumerate().map(median).collect(),
        }
    }

    fn action(&self, number: usize, bots: &[Bot]) -> ActionReport {
        let (entry, players) = (&self.catalog.actions[number], bots.len() as f64);
        let records = bots.iter().map(|bot| &bot.records[number]);
        let mut firsts: Vec<_> = records.clone().filter_map(|of| of.first_open_ms).collect();
        firsts.sort();
        // Those who never could come last, so a percentile among them has no time.
        let first_ms = |percent: usize| firsts.get((bots.len() - 1) * percent / 100).copied();
        let backend_only = entry.action.caller == Caller::Server;
        let mut obstacles = BTreeMap::<_, usize>::new();
        for bot in bots.iter().filter(|_| !backend_only) {
            if let Some(refusal) = obstacle(&bot.records[number], bot.days_played) {
                let stat = refusal.stat.as_deref().map(group_of);
                let subject = stat.or(refusal.condition.as_deref()).or(refusal.pool.as_deref());
                *obstacles.entry((refusal.code, subject)).or_default() += 1;
            }
        }
        let obstacle = |((code, subject), count): ((Code, Option<&str>), usize)| Obstacle {
            code,
            subject: subject.map(Into::into),
            share: count as f64 / players,
        };
        let mut stuck: Vec<_> = obstacles.into_iter().map(obstacle).collect();
        stuck.sort_by(|a, b| b.share.total_cmp(&a.share));
        ActionReport {
            name: entry.name.into(),
            was: entry.action.was.clone(),
            backend_only,
            automatic: entry.action.auto.is_some(),
            uses_per_player: records.map(|of| of.uses as f64).sum::<f64>() / players,
            reached: firsts.len() as f64 / players,
            first_affordable_ms: Band {
                p10: first_ms(10),
                median: first_ms(50),
                p90: first_ms(90),
            },
            stuck,
        }
    }
}

/// What has kept the action closed lately. One who has had all that it gives is not stuck on it.
fn obstacle(record: &Record, days_played: usize) -> Option<&Refusal> {
    let is_closed = record.last_open_day <= days_played.saturating_sub(STUCK_DAYS);
    let is_done = |refusal: &Refusal| {
        let is_used_up =
            matches!(refusal.code, Code::LimitReached | Code::CoolingDown | Code::OverMax);
        is_used_up && record.uses > 0
    };
    record.obstacle.as_ref().filter(|refusal| is_closed && !is_done(refusal))
}

fn waiting([played_ms, waited_ms]: [i64; 2]) -> f64 {
    waited_ms as f64 / played_ms.max(1) as f64
}
