//! Ending rounds and giving their prizes. Any number of servers may try at once.

use std::{
    sync::Arc,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use statledger_shared::{
    Economy, Rules,
    api::{EndedRound, Standing},
    decide::{Audience, Secrets, end_of_round},
};

use super::queries::{self, Round};
use crate::{
    clock::DbNow,
    commands::sources::Sources,
    economy::wanted::Wanted,
    error::Result,
    feed::follow::Feed,
    figures::queries::{
        lock_relay,
        scores::{CLOSED, OPEN},
    },
    pacing::Pacer,
    records::{
        inboxes::Inboxes,
        parcels::{Sending, add_game_parcels},
    },
};

/// A command that was received in a round has committed so long after its end, or never will.
const LAST_COMMIT_MS: i64 = 10_000;
const EMPTIED_AT_ONCE: i64 = 2000;

pub struct Rounds {
    pub sources: Sources,
    pub feed: Arc<Feed>,
    pub inboxes: Inboxes,
    pub secrets: Secrets,
    /// A version without boards, under which no round was left to see to.
    pub idle_under: AtomicI64,
}

impl Rounds {
    pub async fn see_to_all(&self) -> Result<()> {
        let Sources { database, economies, .. } = &self.sources;
        if self.idle_under.load(Relaxed) == economies.known().version() {
            return Ok(());
        }
        // The time is read second. By an earlier one, a round that another server has just closed
        // would not be the last round yet, and would be emptied.
        let rounds = queries::kept_rounds(&mut database.reader().await?).await?;
        let (now, versions) = economies.refresh().await?;
        let (economy, now_ms) =
            (versions.current(), now.game_ms().max(versions.current().since_ms));
        if rounds.is_empty() && economy.leaderboards.is_empty() {
            self.idle_under.store(economy.version, Relaxed);
        }
        // A round of a later version than this server has seen is for its next look.
        for round in rounds.iter().filter(|round| round.economy <= economy.version) {
            let latest = queries::latest_ended(&rounds, &round.board, round.edition);
            let shown = match round.stage {
                OPEN => economy.round_of(&round.board, now_ms),
                _ => economy.last_round(&round.board, now_ms, latest),
            };
            match (
                round.stage,
                shown.is_some_and(|it| (it.edition, it.number) == (round.edition, round.number)),
            ) {
                (_, true) => {}
                (OPEN, false) => self.end(round, economy, now).await?,
                (_, false) => self.empty(round).await?,
            }
        }
        Ok(())
    }

    async fn end(&self, round: &Round, current: &Economy, now: DbNow) -> Result<()> {
        let Sources { database, economies, .. } = &self.sources;
        let mut wanted = Wanted::only(current.version);
        wanted.add_since(round.economy);
        let versions = economies.reach(&wanted).await?;
        let all = versions.rules().versions();
        let since = Rules::new(&all[all.partition_point(|it| it.version < round.economy)..]);
        let Some((end, position)) =
            end_of_round(since, &round.board, (round.edition, round.number), round.seen_ms)
        else {
            // Its board was removed or replaced while it ran.
            return queries::end_round(&mut database.writer().await?, round.id, None, CLOSED)
                .await
                .map(drop);
        };
        let Some(ended_ms) = end.filter(|ms| *ms <= now.game_ms()) else { return Ok(()) };
        let ended = EndedRound {
            economy: &since.versions()[position],
            board: &round.board,
            number: round.number,
            ended_ms,
        };
        // A dev clock would never pass that time.
        let settled_ms = ended_ms + if now.dev_clock_ms.is_none() { LAST_COMMIT_MS } else { 0 };
        let is_filling = current
            .round_of(&round.board, current.since_ms)
            .is_some_and(|it| it.edition == round.edition)
            && queries::filled_up_to(&mut database.reader().await?, &round.board, round.edition)
                .await?
                .is_some();
        if now.game_ms() >= ended.prizes_due_ms().max(settled_ms) && !is_filling {
            self.close(round, &ended).await
        } else if round.ended_ms.is_none() {
            queries::end_round(&mut database.writer().await?, round.id, Some(ended_ms), OPEN)
                .await
                .map(drop)
        } else {
            Ok(())
        }
    }

    /// One transaction closes the round and gives all its prizes, so each is given exactly once.
    async fn close(&self, round: &Round, ended: &EndedRound<'_>) -> Result<()> {
        // The last scores, and the freeze of a cheat, may still be in the outbox.
        self.feed.relay().await?;
        let (mut tx, _) = lock_relay(&self.sources.database).await?;
        if !queries::end_round(&mut tx, round.id, Some(ended.ended_ms), CLOSED).await? {
            return tx.rollback().await;
        }
        let (mut winners, mut from) = (Vec::new(), Standing::TOP);
        // A player who is being erased may still have an entry, and must take nobody's prize.
        while let lacking @ 1.. = ended.last_winner() as usize - winners.len() {
            let next = queries::next_to(&mut tx, round.id, from, true, lacking).await?;
            let Some((last, _)) = next.last() else { break };
            from = *last;
            winners.extend(next.into_iter().filter_map(|(_, id)| id));
        }
        let winners = winners.into_iter().zip(1..);
        let prizes: Vec<_> =
            winners.filter_map(|(id, rank)| ended.prize(rank, id, &self.secrets)).collect();
        let reason = &format!("A prize of the leaderboard {}", round.board);
        add_game_parcels(
            &mut tx,
            &prizes,
            Sending { fingerprint: 0, code: None, actor: "system", reason },
        )
        .await?;
        tx.commit().await?;
        let winners = prizes
            .into_iter()
            .filter_map(|it| if let Audience::Player(id) = it.audience { Some(id) } else { None });
        self.inboxes.have_changed(Some(winners.collect())).await;
        Ok(())
    }

    /// For a few seconds at most, so that the end of another round does not wait for long.
    async fn empty(&self, round: &Round) -> Result<()> {
        let mut pacer = Pacer::default();
        for _ in 0..20 {
            let step = async {
                let (mut tx, _) = lock_relay(&self.sources.database).await?;
                let has_more = queries::empty_round(&mut tx, round.id, EMPTIED_AT_ONCE).await?;
                tx.commit().await.map(|()| has_more)
            };
            if !pacer.page(true, step).await? {
                break;
            }
        }
        Ok(())
    }
}
