//! Who used an action most in a period, and what it gave them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statledger_shared::{Cause, Economy, PlayerId, decide::PlayerStatus};
use utoipa::ToSchema;

use super::{
    runner::{Scan, Scans, rank},
    sums::Sums,
    uses::{Coverage, Selection, Use, UseReader},
    walk::Walk,
};
use crate::{
    commands::sources::Sources,
    error::{Error, Result},
};

/// For how many stats the biggest gainer is kept. A cursor has to carry them.
const GAINED_STATS: usize = 32;

#[derive(Serialize, ToSchema)]
pub struct Usage {
    pub coverage: Coverage,
    /// Those who used it.
    pub players: i64,
    pub all: UseCount,
    /// By `units`, most first.
    pub top: Vec<User>,
    /// For each of up to 32 stats, who gained most of it, which may have taken few units.
    pub gainers: BTreeMap<String, User>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct UseCount {
    /// Applied commands. For an action with a hold, these are its commits.
    pub uses: i64,
    /// The sum of their quantities.
    pub units: i64,
    /// How many of the uses have been reversed.
    pub reversed: i64,
    /// What they gave less what they cost, whether or not they have been reversed.
    pub net: Sums,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub player: PlayerId,
    /// The other name of a guest who has been linked. It and `frozen` come with the last step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    pub frozen: bool,
    pub count: UseCount,
}

impl UseCount {
    fn add(&mut self, Use { receipt, reversal }: &Use, economy: &Economy) {
        self.uses += 1;
        self.units = self.units.saturating_add(receipt.detail.quantity.unwrap_or(1));
        self.reversed += i64::from(reversal.is_some());
        let present = |stat| economy.stat_since(stat, receipt.economy);
        // A release only moves an amount out of a hold.
        let own = receipt.changes.iter().skip(receipt.detail.accrued);
        for change in own.filter(|change| change.cause != Cause::Release) {
            self.net.add(economy, present(&change.stat), change.delta);
        }
        for (stat, spent) in &receipt.detail.spent {
            self.net.add(economy, present(stat), -spent);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct UsageScan {
    reader: UseReader,
    most_ranked: usize,
    players: i64,
    all: UseCount,
    top: Vec<User>,
    gainers: BTreeMap<String, User>,
    /// The latest player with a use, who is not ranked until all of theirs are counted.
    latest: Option<User>,
}

impl UsageScan {
    pub async fn start(scans: &Scans, selection: Selection, most_ranked: usize) -> Result<Self> {
        let (_, versions) = scans.sources.economies.refresh().await?;
        let (reader, all) = (UseReader::new(selection, versions.current()), UseCount::default());
        let (players, top, gainers, latest) = Default::default();
        Ok(Self { reader, most_ranked, players, all, top, gainers, latest })
    }

    fn rank_latest(&mut self) {
        if let Some(user) = self.latest.take() {
            for (stat, gain) in user.count.net.gains() {
                let has_room = self.gainers.len() < GAINED_STATS;
                if self.gainers.get(stat).map_or(has_room, |best| best.count.net.of(stat) < gain) {
                    self.gainers.insert(stat.into(), user.clone());
                }
            }
            rank(&mut self.top, self.most_ranked, user, |user| user.count.units);
        }
    }

    async fn describe_ranked(&mut self, sources: &Sources) -> Result<()> {
        for user in std::mem::take(&mut self.top) {
            self.top.extend(user.described(sources).await?);
        }
        for (stat, user) in std::mem::take(&mut self.gainers) {
            self.gainers.extend(user.described(sources).await?.map(|user| (stat, user)));
        }
        Ok(())
    }
}

impl User {
    /// With what only a player's state tells. `None` for one who was erased during the scan.
    async fn described(mut self, sources: &Sources) -> Result<Option<Self>> {
        match sources.players.read(&self.player).await.map(|(_, row)| row.status) {
            Ok(PlayerStatus::Active(state)) => {
                (self.account, self.frozen) = (state.account.clone(), state.frozen);
            }
            Ok(_) => return Ok(None),
            Err(Error::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
        Ok(Some(self))
    }
}

impl Scan for UsageScan {
    type Report = Usage;

    async fn page(&mut self, sources: &Sources) -> Result<()> {
        let page = self.reader.page(sources).await?;
        let versions = sources.economies.known();
        for found in page.into_iter().filter(|found| !found.uses.is_empty()) {
            if self.latest.as_ref().is_none_or(|latest| latest.player != found.player) {
                self.rank_latest();
                self.players += 1;
            }
            let (player, count) = (found.player, UseCount::default());
            let user =
                self.latest.get_or_insert(User { player, account: None, frozen: false, count });
            for used in &found.uses {
                user.count.add(used, versions.current());
                self.all.add(used, versions.current());
            }
        }
        if self.reader.walk.is_done() {
            self.rank_latest();
            self.describe_ranked(sources).await?;
        }
        Ok(())
    }

    fn walk(&mut self) -> &mut Walk {
        &mut self.reader.walk
    }

    fn report(&self) -> Usage {
        let (coverage, all, top) =
            (self.reader.coverage.clone(), self.all.clone(), self.top.clone());
        Usage { coverage, players: self.players, all, top, gainers: self.gainers.clone() }
    }
}
