//! The scores of each round.

use std::collections::BTreeMap;

use crate::{
    api::{EndedRound, Standing},
    base::PlayerId,
    decide::{GameParcel, PlayerRecord, Scorer, Secrets, Write, end_of_round},
    player::Score,
    rules::Rules,
};

#[derive(Clone, Default)]
pub struct Boards {
    /// By board, edition and number.
    pub rounds: BTreeMap<(String, i64, i64), Round>,
    turns: i64,
}

#[derive(Clone, Default)]
pub struct Round {
    /// A version and an instant at which it ran.
    seen: (i64, i64),
    pub ended_ms: Option<i64>,
    is_closed: bool,
    scores: BTreeMap<PlayerId, Standing>,
}

impl Round {
    /// Best first, without those who are frozen or gone.
    pub fn ranked(&self, players: &BTreeMap<PlayerId, PlayerRecord>) -> Vec<(Standing, &PlayerId)> {
        let is_listed = |id: &PlayerId| players[id].status.active(id).is_ok_and(|it| !it.frozen);
        let listed = self.scores.iter().filter(|(id, _)| is_listed(id));
        let mut ranked: Vec<_> = listed.map(|(id, standing)| (*standing, id)).collect();
        ranked.sort();
        ranked
    }
}

impl Boards {
    pub fn note(&mut self, write: &Write, now_ms: i64) {
        for (board, score) in write.new_scores() {
            let version = write.receipts.last().map_or(1, |stored| stored.receipt.economy);
            self.put(board, *score, &write.player, (version, now_ms), now_ms);
        }
    }

    /// Lists the players on each board that the current version adds.
    pub fn fill(&mut self, rules: Rules, players: &BTreeMap<PlayerId, PlayerRecord>) {
        let (economy, mut scorer) = (rules.current(), Scorer::new(rules));
        let is_new = |name: &&String| {
            economy.round_of(name, economy.since_ms).is_some_and(|it| it.edition == economy.version)
        };
        for board in economy.leaderboards.keys().filter(is_new) {
            for (id, record) in players {
                if let Ok(player) = record.status.active(id)
                    && let Some(score) = scorer.at_publication(board, player)
                {
                    self.put(
                        board,
                        score,
                        id,
                        (economy.version, economy.since_ms),
                        player.latest_ms(),
                    );
                }
            }
        }
    }

    fn put(
        &mut self,
        board: &str,
        Score(edition, number, key): Score,
        id: &PlayerId,
        seen: (i64, i64),
        arrived_ms: i64,
    ) {
        let round = self
            .rounds
            .entry((board.into(), edition, number))
            .or_insert(Round { seen, ..Round::default() });
        self.turns += 1;
        match key {
            Some(key) if round.scores.get(id).is_some_and(|known| known.key == key) => {}
            Some(key) => {
                _ = round.scores.insert(id.clone(), Standing { key, arrived_ms, turn: self.turns })
            }
            None => _ = round.scores.remove(id),
        }
    }

    /// Gives the prizes that are due.
    pub fn close_rounds(
        &mut self,
        rules: Rules,
        now_ms: i64,
        players: &BTreeMap<PlayerId, PlayerRecord>,
        secrets: &Secrets,
    ) -> Vec<GameParcel> {
        let mut prizes = Vec::new();
        for ((board, edition, number), round) in
            self.rounds.iter_mut().filter(|(_, it)| !it.is_closed)
        {
            let from = (round.seen.0.max(*edition) - 1) as usize;
            let since = Rules::new(&rules.versions()[from..]);
            let Some((Some(ended_ms), position)) =
                end_of_round(since, board, (*edition, *number), round.seen.1)
            else {
                continue;
            };
            let ended = EndedRound {
                economy: &since.versions()[position],
                board,
                number: *number,
                ended_ms,
            };
            (round.ended_ms, round.is_closed) =
                (Some(ended_ms).filter(|ms| *ms <= now_ms), ended.prizes_due_ms() <= now_ms);
            let winners = round.ranked(players).into_iter().zip(1..).filter(|_| round.is_closed);
            prizes.extend(
                winners.map_while(|((_, id), rank)| ended.prize(rank, id.clone(), secrets)),
            );
        }
        prizes
    }
}
