//! The figures of one commit as they wait in the outbox, and of many as the relay adds them up.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, MAX_AMOUNT, Score, decide::Write};

use super::sums::{Measure, Sums};
use crate::json::to_json;

pub const HOUR_MS: i64 = 3_600_000;

/// They are made before the commit, when it is not known which writes will win. So each part names its
/// players, by their aliases.
#[derive(Serialize, Deserialize)]
pub struct Figures {
    now_ms: i64,
    date: i64,
    /// Each set of sums once, with all the players whose writes add just that.
    sums: Vec<(Vec<NamedSum>, Vec<i64>)>,
    news: Vec<BoardNews>,
}

type NamedSum = (Measure, String, String, i64);

/// What the leaderboards must hear of one player.
#[derive(Serialize, Deserialize)]
#[serde(from = "NewsRow", into = "NewsRow")]
#[derive(Clone)]
pub struct BoardNews {
    pub alias: i64,
    pub is_frozen: bool,
    /// The version under which the scores were read, and the instant.
    pub read: (i64, i64),
    pub arrived_ms: i64,
    pub scores: Vec<(String, Score)>,
}

/// A list instead of an object, since the field names would be half of it.
type NewsRow = (i64, bool, (i64, i64), i64, Vec<(String, Score)>);

impl From<NewsRow> for BoardNews {
    fn from((alias, is_frozen, read, arrived_ms, scores): NewsRow) -> Self {
        Self { alias, is_frozen, read, arrived_ms, scores }
    }
}

impl From<BoardNews> for NewsRow {
    fn from(news: BoardNews) -> Self {
        (news.alias, news.is_frozen, news.read, news.arrived_ms, news.scores)
    }
}

impl Figures {
    pub fn encode<'a>(
        writes: impl Iterator<Item = (&'a Write, i64)>,
        economy: &Economy,
        now_ms: i64,
    ) -> String {
        let (mut alike, mut news) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (write, alias) in writes {
            let Some(player) = write.state() else { continue };
            alike.entry(Sums::of(write, economy)).or_default().push(alias);
            let scores: Vec<_> =
                write.new_scores().map(|(board, score)| (board.clone(), *score)).collect();
            if !scores.is_empty()
                || write.read.as_ref().is_some_and(|read| read.frozen != player.frozen)
            {
                let version =
                    scores.iter().map(|(_, score)| score.0).fold(player.economy, i64::max);
                let arrived_ms = player.latest_ms().max(now_ms);
                news.push(BoardNews {
                    alias,
                    is_frozen: player.frozen,
                    read: (version, arrived_ms),
                    arrived_ms,
                    scores,
                });
            }
        }
        let named = |Sums(sums)| {
            sums.into_iter().map(|((of, name, part), sum)| (of, name.text(), part.text(), sum))
        };
        let sums =
            alike.into_iter().map(|(sums, aliases)| (named(sums).collect(), aliases)).collect();
        to_json(&Self { now_ms, date: economy.date_at(now_ms), sums, news })
    }
}

/// Totals by hour or date, measure, name and part.
pub type Totals = BTreeMap<(i64, Measure, String, String), i64>;

#[derive(Default)]
pub struct AddedUp {
    pub hours: Totals,
    pub days: Totals,
    /// In the order of the commits.
    pub news: Vec<BoardNews>,
}

impl AddedUp {
    /// Without `winners`, every write of the commit won.
    pub fn add(&mut self, json: &str, winners: Option<HashSet<i64>>) {
        let Figures { now_ms, date, sums, mut news } = match serde_json::from_str(json) {
            Ok(figures) => figures,
            // One damaged row must not stop the feed for good.
            Err(error) => {
                return tracing::error!(%error, "the figures of a commit are unreadable, and are left out");
            }
        };
        let has_won = |alias: &i64| winners.as_ref().is_none_or(|winners| winners.contains(alias));
        for (sums, aliases) in sums {
            let times = aliases.iter().filter(|alias| has_won(alias)).count() as i64;
            for (measure, name, part, sum) in sums.into_iter().filter(|_| times > 0) {
                let hours = (measure != Measure::Players)
                    .then_some((&mut self.hours, now_ms / HOUR_MS * HOUR_MS));
                let days = (measure != Measure::Commands).then_some((&mut self.days, date));
                for (totals, when) in hours.into_iter().chain(days) {
                    let total =
                        totals.entry((when, measure, name.clone(), part.clone())).or_default();
                    *total = total.saturating_add(sum.saturating_mul(times)).min(MAX_AMOUNT);
                }
            }
        }
        news.retain(|news| has_won(&news.alias));
        self.news.append(&mut news);
    }
}
