//! Listing the players from before a board on it, a page at a time. Any server goes on where another
//! has stopped.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use statledger_shared::{Score, decide::Scorer};

use super::queries::{self, EarlierPlayer};
use crate::{
    commands::sources::Sources,
    database::player_id,
    economy::wanted::Wanted,
    error::Result,
    feed::queries::add_aliases,
    figures::{
        queries::{lock_relay, scores},
        row::BoardNews,
    },
    pacing::Pacer,
    records::player_row::{decode_inventory, decode_player},
};

const PAGE_PLAYERS: usize = 1000;

pub struct BoardFill {
    pub sources: Sources,
    /// A version whose boards are all filled.
    pub done_under: AtomicI64,
}

impl BoardFill {
    pub async fn fill_all(&self) -> Result<()> {
        let versions = self.sources.economies.known();
        let economy = versions.current();
        if self.done_under.load(Relaxed) == economy.version {
            return Ok(());
        }
        let mut pacer = Pacer::default();
        for board in economy.leaderboards.keys() {
            let edition =
                economy.round_of(board, economy.since_ms).map_or(1, |round| round.edition);
            while edition > 1 && pacer.write(self.fill_some(board, edition)).await.0? {}
        }
        self.done_under.store(economy.version, Relaxed);
        Ok(())
    }

    /// Says whether more players may be left. It reads them under the relay's lock, so whatever they do
    /// afterwards reaches the board afterwards.
    async fn fill_some(&self, board: &String, edition: i64) -> Result<bool> {
        let (mut tx, _) = lock_relay(&self.sources.database).await?;
        let Some(after) = queries::filled_up_to(&mut tx, board, edition).await? else {
            return tx.rollback().await.map(|()| false);
        };
        let rows = queries::players_after(&mut tx, &after, PAGE_PLAYERS).await?;
        let (mut wanted, mut players) = (Wanted::only(edition), Vec::new());
        for row @ EarlierPlayer { player: id, state, inventory, .. } in &rows {
            // A damaged player must not keep all others off the board.
            let player = decode_inventory(id, inventory.as_deref())
                .and_then(|it| decode_player(id, state, it));
            let is_untold = |it: &statledger_shared::Player| {
                it.scores.get(board).is_none_or(|score| score.0 != edition)
            };
            players.extend(
                player
                    .ok()
                    .filter(is_untold)
                    .inspect(|it| wanted.add_since(it.economy))
                    .map(|it| (row, it)),
            );
        }
        let versions = self.sources.economies.reach(&wanted).await?;
        let (mut scorer, mut news) = (Scorer::new(versions.rules()), Vec::new());
        for (row, player) in players {
            let Some(score @ Score(.., Some(_))) = scorer.at_publication(board, &player) else {
                continue;
            };
            let alias = match row.alias {
                Some(alias) => alias,
                None => {
                    let Some(alias) = queries::give_alias(&mut tx, &row.player).await? else {
                        continue;
                    };
                    add_aliases(&mut tx, &[(&player_id(&row.player)?, alias)])
                        .await
                        .map(|()| alias)?
                }
            };
            let (read, scores) =
                ((edition, versions.current().since_ms), vec![(board.clone(), score)]);
            news.push(BoardNews {
                alias,
                is_frozen: player.frozen,
                read,
                arrived_ms: player.latest_ms(),
                scores,
            });
        }
        scores::add(&mut tx, &news).await?;
        let last = rows.last().filter(|_| rows.len() == PAGE_PLAYERS).map(|row| &row.player);
        queries::note_filled(&mut tx, board, edition, last).await?;
        tx.commit().await.map(|()| last.is_some())
    }
}
