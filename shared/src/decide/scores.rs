//! What the leaderboards are told of a player.

use std::collections::BTreeMap;

use super::journal::Journal;
use crate::{
    economy::Leaderboard,
    formula::number::{decimal, shown},
    player::{Player, Score},
    rules::{Draft, Rules, Runs},
};

/// The number by which a score sorts, best first. The bits of a float sort as it does, once those of a
/// negative one are turned around.
fn key_of(board: &Leaderboard, draft: &Draft) -> Option<i64> {
    let score = draft.scope().number(&board.score).filter(|it| it.is_finite()).map(decimal)?;
    let key = score.abs().to_bits() as i64 * if score < 0.0 { -1 } else { 1 };
    Some(if board.is_low_best { key } else { -key })
}

pub fn score_of(board: &Leaderboard, key: i64) -> Option<serde_json::Number> {
    let sign = if (key < 0) == board.is_low_best { -1.0 } else { 1.0 };
    shown(sign * f64::from_bits(key.unsigned_abs()))
}

/// Works out scores under the current version.
pub struct Scorer<'e> {
    rules: Rules<'e>,
    /// Those of a new player, who is not listed. They are worked out when they are first needed.
    new_keys: Option<BTreeMap<&'e String, Option<i64>>>,
}

impl<'e> Scorer<'e> {
    pub fn new(rules: Rules<'e>) -> Self {
        Self { rules, new_keys: None }
    }

    /// Brings up to date the scores of each player who has got a receipt since the mark. A receipt counts
    /// for the round in which it arrives, and only if it was judged in that round too.
    pub(super) fn update(&mut self, journal: &mut Journal, mark: usize) {
        let (rules, economy) = (self.rules, self.rules.current());
        if economy.leaderboards.is_empty() {
            return;
        }
        for (id, judged_ms) in journal.judged_since(mark) {
            let Ok(player) = journal.player(&id).status.active(&id) else { continue };
            let read =
                rules.draft(Player::clone(player), rules.present_ms(player, journal.now_ms()));
            let mut scores = player.scores.clone();
            scores.retain(|name, _| economy.leaderboards.contains_key(name));
            for (name, board) in &economy.leaderboards {
                let ends_ms =
                    board.per.as_ref().map(|per| economy.periods().next_reset_ms(per, judged_ms));
                if ends_ms.is_none_or(|ms| ms > read.player.at_ms) {
                    scores.extend(self.score(name, &read).map(|score| (name.clone(), score)));
                }
            }
            if scores != player.scores {
                journal.amend(&id).expect("the player is active").scores = scores;
            }
        }
    }

    /// For a board that the current version adds: the score of a player from before it. Automatic actions
    /// are left out, as they are after any player's latest receipt.
    pub fn at_publication(&mut self, name: &String, player: &Player) -> Option<Score> {
        let economy = self.rules.current();
        let is_earlier = player.economy < economy.version;
        let read = is_earlier
            .then(|| self.rules.with_runs(Runs::Skipped).draft(player.clone(), economy.since_ms))?;
        self.score(name, &read)
    }

    fn score(&mut self, name: &String, read: &Draft) -> Option<Score> {
        let (rules, economy) = (self.rules, self.rules.current());
        let new_keys = self.new_keys.get_or_insert_with(|| {
            let new = rules.metered(Default::default()).create(economy.since_ms);
            economy.leaderboards.iter().map(|(name, board)| (name, key_of(board, &new))).collect()
        });
        let round = economy.round_of(name, read.player.at_ms)?;
        let key =
            key_of(&economy.leaderboards[name], read).filter(|key| Some(*key) != new_keys[name]);
        Some(Score(round.edition, round.number, key))
    }
}

/// When a round that ran at this instant, under the first of these versions, ends. Also gives the version
/// that it ends under, whose prizes count. `None` if its board was removed or replaced before.
pub fn end_of_round(
    rules: Rules<'_>,
    board: &str,
    (edition, number): (i64, i64),
    at_ms: i64,
) -> Option<(Option<i64>, usize)> {
    let versions = rules.versions();
    for (position, economy) in versions.iter().enumerate() {
        let round = economy
            .round_of(board, at_ms.max(economy.since_ms))
            .filter(|it| it.edition == edition)?;
        if round.number != number {
            return Some((Some(at_ms.max(economy.since_ms)), position.saturating_sub(1)));
        }
        let next = versions.get(position + 1);
        if next.is_none_or(|next| round.ends_at_ms.is_some_and(|ms| ms <= next.since_ms)) {
            return Some((round.ends_at_ms, position));
        }
    }
    None
}
