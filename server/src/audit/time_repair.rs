//! Bringing players back from the future, after the database's clock has jumped ahead.
//!
//! Nothing else moves a player's time back. No published version of the economy is changed: its text
//! is published again, and one that is dated later than its successor starts when that does.

use futures_util::future::join_all;
use statledger_shared::{
    Actor, Command, Economy, Op, PlayerId, RepairTime,
    decide::{PlayerStatus, Request},
};
use uuid::Uuid;

use super::queries::Snapshot;
use crate::{
    commands::write_path::WritePath,
    database::Database,
    error::Result,
    feed::queries_relay::Relay,
    figures::{
        queries::sums::{Table, bring_back},
        row::HOUR_MS,
    },
    pacing::Pacer,
    records::player_row::PlayerRow,
};

pub struct TimeRepair<'a> {
    database: &'a Database,
    writes: &'a WritePath,
}

impl<'a> TimeRepair<'a> {
    pub fn new(database: &'a Database, writes: &'a WritePath) -> Self {
        Self { database, writes }
    }

    /// The economy's current version if it lies in the future, and how many players do.
    pub async fn count(&self) -> Result<(Option<i64>, usize)> {
        let (mut snapshot, mut after, mut count) =
            (Snapshot::begin(self.database).await?, String::new(), 0);
        while let Some(players) = next_in_the_future(&mut snapshot, &mut after).await? {
            count += players.len();
        }
        Ok((snapshot.version_in_the_future().await?.map(|(version, _)| version), count))
    }

    /// Says how many players it brought back. The economy must be back first, since no player's time
    /// is before its publication.
    pub async fn run(&self, economy: &Economy) -> Result<usize> {
        let (mut snapshot, mut after) = (Snapshot::begin(self.database).await?, String::new());
        let (mut pacer, mut repaired) = (Pacer::default(), 0);
        while let Some(players) = next_in_the_future(&mut snapshot, &mut after).await? {
            let repair = |player| {
                let command =
                    Command::new(Uuid::new_v4(), Op::RepairTime(RepairTime {}), Actor::System);
                self.writes.submit(Request::new(player, vec![command]))
            };
            if !players.is_empty() {
                for committed in pacer.write(join_all(players.into_iter().map(repair))).await.0 {
                    repaired += usize::from(committed?.reply.answers[0].is_ok());
                }
            }
        }
        let now_ms = self.database.now().await?.game_ms();
        Relay::default().run(self.database).await?;
        bring_back(self.database, Table::HOURS, now_ms / HOUR_MS * HOUR_MS).await?;
        bring_back(self.database, Table::DAYS, economy.date_at(now_ms)).await?;
        Ok(repaired)
    }
}

/// Those of the next page of players, or `None` after the last page.
async fn next_in_the_future(
    snapshot: &mut Snapshot,
    after: &mut String,
) -> Result<Option<Vec<PlayerId>>> {
    let page = snapshot.players_after(after).await?;
    let Some((last, _)) = page.last() else { return Ok(None) };
    after.clone_from(last);
    let found = page.iter().filter_map(|(id, row)| match row {
        Ok(PlayerRow { status: PlayerStatus::Active(player), .. }) => {
            PlayerId::parse(id).ok().filter(|_| snapshot.is_in_the_future(player.latest_ms()))
        }
        _ => None,
    });
    Ok(Some(found.collect()))
}
