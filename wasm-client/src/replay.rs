//! The confirmed player with the outbox on top, at one instant.

use std::cell::RefCell;

use statledger_shared::{Draft, Player, Rules};
use uuid::Uuid;

use crate::outbox::Command;

/// What is kept lies this far behind the present, since a clock is corrected in both directions.
const LAG_MS: i64 = 2_000;

/// The player at `now_ms` if the commands arrived then, each judged as the server would.
pub(crate) fn replay<'e>(
    rules: Rules<'e>,
    mut player: Player,
    all: &[Command],
    now_ms: i64,
) -> Draft<'e> {
    for command in all {
        let at_ms = rules.judged_at_ms(&player, command.claimed_ms(rules, &player), now_ms);
        player = command.run(rules.draft(player, at_ms));
    }
    rules.draft(player, now_ms)
}

/// Keeps the part of a replay that a later one would repeat. With automatic actions that is hours of
/// runs, and the game reads its view in every frame.
#[derive(Default)]
pub(crate) struct Replayer(RefCell<Option<Kept>>);

struct Kept {
    /// The first commands of the outbox, which the player includes.
    done: Vec<Uuid>,
    /// Until then each of those is judged when it was made.
    until_ms: i64,
    /// The player's time after the last of them.
    done_ms: i64,
    player: Player,
}

impl Replayer {
    /// For when the confirmed player or the rules have changed.
    pub fn forget(&mut self) {
        self.0.take();
    }

    /// As [`replay`].
    pub fn replay<'e>(
        &self,
        rules: Rules<'e>,
        from: &Player,
        all: &[Command],
        now_ms: i64,
    ) -> Draft<'e> {
        if !rules.have_automatic_actions() {
            return replay(rules, from.clone(), all, now_ms);
        }
        let offline_ms = rules.current().offline_ms;
        // No command that is still to run is judged before this, unless the one before it was.
        let next_ms = |done: usize, player: &Player| {
            let claimed_ms = all.get(done).and_then(|next| next.claimed_ms(rules, player));
            claimed_ms.unwrap_or(now_ms).max(now_ms - offline_ms).min(now_ms)
        };
        let fits = |Kept { done, until_ms, done_ms, player }: &Kept| {
            done.iter().eq(all.iter().map(|command| &command.id).take(done.len()))
                && (*done_ms..=*until_ms).contains(&now_ms)
                && player.at_ms <= next_ms(done.len(), player).max(*done_ms)
        };
        let Kept { mut done, mut until_ms, mut done_ms, mut player } =
            self.0.take().filter(fits).unwrap_or_else(|| Kept {
                done: Vec::new(),
                until_ms: i64::MAX,
                done_ms: from.at_ms,
                player: from.clone(),
            });
        while let Some(command) = all.get(done.len())
            && command.claimed_ms(rules, &player) == Some(next_ms(done.len(), &player))
        {
            let made_ms = next_ms(done.len(), &player);
            player = command.run(rules.draft(player, made_ms));
            (until_ms, done_ms) = (until_ms.min(made_ms + offline_ms), player.at_ms);
            done.push(command.id);
        }
        let kept_ms = next_ms(done.len(), &player) - LAG_MS;
        if kept_ms > player.at_ms {
            player = rules.draft(player, kept_ms).into_player();
        }
        let draft = replay(rules, player.clone(), &all[done.len()..], now_ms);
        self.0.replace(Some(Kept { done, until_ms, done_ms, player }));
        draft
    }
}
