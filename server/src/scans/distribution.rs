//! How a stat is spread over the players, and who has most.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statledger_shared::{Player, PlayerId};
use utoipa::ToSchema;

use super::{
    histogram::Histogram,
    queries::{self, StoredState},
    runner::{Scan, Scans, apart, rank},
    walk::{PAGE_PLAYERS, Walk},
};
use crate::{commands::sources::Sources, error::Result};

/// Every amount includes what is held, so that nobody can hide a gain in a hold.
#[derive(Serialize, ToSchema)]
pub struct Distribution {
    /// Its present name.
    pub stat: String,
    /// When the scan began. A player who has acted since counts as the scan found them.
    pub as_of_ms: i64,
    /// Those who have none too.
    pub players: i64,
    /// It may pass 2^53.
    #[schema(value_type = i64)]
    pub total: i128,
    pub percentiles: Percentiles,
    /// False if the players have over 4,096 different amounts. The percentiles are then up to 2% low.
    pub exact: bool,
    /// From the lowest that has a player to the highest, in steps of 0, 1, 2, 5, 10, 20 and so on.
    pub bands: Vec<Band>,
    /// Most first, and nobody who has none.
    pub top: Vec<Holder>,
    /// Players who are left out, since their row is damaged.
    pub unreadable: i64,
}

/// For each share of the players, the least amount that so many have at most.
#[derive(Serialize, ToSchema)]
pub struct Percentiles {
    pub p10: i64,
    pub p25: i64,
    pub p50: i64,
    pub p75: i64,
    pub p90: i64,
    pub p99: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Band {
    pub from: i64,
    /// Inclusive.
    pub to: i64,
    pub players: i64,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Holder {
    pub player: PlayerId,
    /// The other name of a guest who has been linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    pub frozen: bool,
    pub amount: i64,
    /// The part of `amount` that is in open holds.
    pub held: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct StatScan {
    stat: String,
    as_of_ms: i64,
    most_ranked: usize,
    walk: Walk,
    total: i128,
    histogram: Histogram,
    /// Players, by the position of their band.
    bands: BTreeMap<u32, i64>,
    top: Vec<Holder>,
    unreadable: i64,
}

impl StatScan {
    /// `None` if the economy has no stat or member of this name, or of this former name.
    pub async fn start(scans: &Scans, stat: &str, most_ranked: usize) -> Result<Option<Self>> {
        let (now, versions) = scans.sources.economies.refresh().await?;
        let (stat, as_of_ms) = (versions.current().stat_name(stat).to_owned(), now.game_ms());
        let exists = versions.current().has_stat(&stat);
        Ok(exists.then(|| Self { stat, as_of_ms, most_ranked, ..Self::default() }))
    }

    fn add(&mut self, holder: Holder) {
        self.total += i128::from(holder.amount);
        self.histogram.add(holder.amount);
        let band = (0..).find(|band| holder.amount < band_start(band + 1));
        *self.bands.entry(band.expect("the bands have no end")).or_default() += 1;
        if holder.amount > 0 {
            rank(&mut self.top, self.most_ranked, holder, |holder| holder.amount);
        }
    }
}

impl Scan for StatScan {
    type Report = Distribution;

    async fn page(&mut self, sources: &Sources) -> Result<()> {
        let rows =
            queries::states_after(&sources.database, self.walk.after(), PAGE_PLAYERS).await?;
        rows.iter().for_each(|row| self.walk.come_to(&row.player));
        let read = rows.len();
        let decode = move || rows.iter().flat_map(StoredState::decode).collect();
        let players: Vec<(PlayerId, Player)> = apart(decode).await?;
        self.unreadable += (read - players.len()) as i64;

        let newest = players.iter().map(|(_, player)| player.economy).max();
        let mut wanted = sources.economies.at_least(newest.unwrap_or(0));
        players.iter().for_each(|(_, player)| wanted.add_since(player.economy));
        let versions = sources.economies.reach(&wanted).await?;
        // A version that was published during the scan may have renamed it.
        self.stat = versions.current().stat_name(&self.stat).into();
        let (stat, as_of_ms) = (self.stat.clone(), self.as_of_ms);
        let holder = move |(player, stored)| {
            let now = versions.rules().draft(stored, as_of_ms).into_player();
            let (amount, held) = (now.total(&stat), now.held(&stat));
            Holder { player, account: now.account, frozen: now.frozen, amount, held }
        };
        for holder in apart(move || Vec::from_iter(players.into_iter().map(holder))).await? {
            self.add(holder);
        }
        if (read as i64) < PAGE_PLAYERS {
            self.walk.end();
        }
        Ok(())
    }

    fn walk(&mut self) -> &mut Walk {
        &mut self.walk
    }

    fn report(&self) -> Distribution {
        let [p10, p25, p50, p75, p90, p99] =
            [10, 25, 50, 75, 90, 99].map(|percent| self.histogram.percentile(percent));
        let ends = Option::zip(self.bands.keys().next(), self.bands.keys().next_back());
        let band = |position| Band {
            from: band_start(position),
            to: band_start(position + 1) - 1,
            players: self.bands.get(&position).copied().unwrap_or(0),
        };
        Distribution {
            stat: self.stat.clone(),
            as_of_ms: self.as_of_ms,
            players: self.bands.values().sum(),
            total: self.total,
            percentiles: Percentiles { p10, p25, p50, p75, p90, p99 },
            exact: self.histogram.is_exact(),
            bands: ends.into_iter().flat_map(|(first, last)| *first..=*last).map(band).collect(),
            top: self.top.clone(),
            unreadable: self.unreadable,
        }
    }
}

/// 0, 1, 2, 5, 10, 20, 50 and so on.
fn band_start(position: u32) -> i64 {
    position.checked_sub(1).map_or(0, |step| [1, 2, 5][step as usize % 3] * 10_i64.pow(step / 3))
}
