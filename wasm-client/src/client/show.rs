//! What the game reads, and when its listeners hear of a change.

use std::slice;

use statledger_shared::{Draft, Player};

use super::Client;
use crate::{
    Effect, Now, View, json::to_json, outbox::Entry, predict::predict, state::State, unpredicted,
    view::Link,
};

/// A queued command that raises a rate slows that stat's countdowns, so after one millisecond they
/// would look stalled at some instants and not at others. This is a prime, so that it is no multiple
/// of the time that a rate takes for a unit.
const MOMENT_MS: i64 = 97;

impl Client {
    /// `None` before there is anything to show.
    pub fn view(&self, now: Now) -> Option<View> {
        let now_ms = self.clock.server_ms(now);
        match self.unpredicted_state() {
            Some(state) => Some(unpredicted::view(state, now_ms, self.link())),
            None => {
                let draft = self.predict(now_ms)?;
                self.predicted_view(&draft, self.held_up_after(&draft).as_ref())
            }
        }
    }

    /// The JSON of the view's `families`. The shell asks only when `members_tag` has changed.
    pub fn families(&self, now: Now) -> Option<String> {
        Some(match self.unpredicted_state() {
            Some(state) => to_json(state.view.get("families")?),
            None => {
                let draft = self.predict(self.clock.server_ms(now))?;
                to_json(&self.rules()?.families(draft.player()))
            }
        })
    }

    /// The server's latest state, if the client has to show that because it cannot predict.
    pub(super) fn unpredicted_state(&self) -> Option<&State> {
        let confirmed = self.confirmed.as_ref()?;
        let unreadable = self.rulebook.as_ref()?.rules().is_none() || confirmed.player.is_none();
        unreadable.then(|| self.newer.as_ref().unwrap_or(confirmed))
    }

    fn predicted_view(&self, draft: &Draft, other: Option<&Draft>) -> Option<View> {
        let economy = self.rules()?.current();
        let mut view = View::new(draft, economy, self.link());
        if let Some(other) = other {
            view.blank_stalled(View::new(other, economy, self.link()));
        }
        Some(view)
    }

    /// The prediction of a moment later, if pending commands are not getting through.
    ///
    /// A command that is judged on arrival, or is older than the rules allow, moves along with the
    /// present. So a countdown that it starts is as long at every instant. Comparing two instants finds those, whatever rule they come from.
    pub(super) fn held_up_after(&self, draft: &Draft) -> Option<Draft<'_>> {
        let now_ms = draft.player().at_ms;
        let moves = |entry: &Entry| entry.made_at_ms <= Some(now_ms - self.offline_ms());
        let held_up = !self.is_online() || self.network.is_retrying_sync();
        (held_up && self.outbox.entries.iter().any(moves))
            .then(|| self.predict(now_ms + MOMENT_MS))?
    }

    /// The same from what was kept, which spares `check` and `perform` a pass over the outbox. Any
    /// instant serves that is near the draft's, but not too near to tell slow from stalled.
    pub(super) fn held_up_lately(&self, draft: &Draft) -> Option<Draft<'_>> {
        let kept = self.comparison.as_ref()?;
        let serves = (MOMENT_MS / 4..2_000).contains(&(kept.at_ms - draft.player().at_ms).abs());
        Some(self.rules().filter(|_| serves)?.draft(kept.clone(), kept.at_ms))
    }

    /// Adds a new command to the prediction that was kept. One with a time of its own may lie before
    /// that prediction's, which is then of no more use.
    pub(super) fn add_to_comparison(&mut self, entry: &Entry) {
        let kept = self.comparison.take().filter(|_| entry.made_at_ms.is_none());
        self.comparison = kept.zip(self.rules()).map(|(kept, rules)| {
            predict(rules, &kept, slice::from_ref(entry), kept.at_ms).into_player()
        });
    }

    /// The view after an input, and the prediction to keep. A command brings its own prediction.
    fn next_view(&self, predicted: Option<Player>) -> Option<(View, Option<Player>)> {
        let now_ms = self.clock.now_ms();
        if let Some(state) = self.unpredicted_state() {
            return Some((unpredicted::view(state, now_ms, self.link()), None));
        }
        let is_command = predicted.is_some();
        let draft = match predicted {
            Some(player) => self.rules()?.draft(player, now_ms),
            None => self.predict(now_ms)?,
        };
        let kept = self.held_up_lately(&draft).filter(|_| is_command);
        let other = kept.or_else(|| self.held_up_after(&draft));
        Some((self.predicted_view(&draft, other.as_ref())?, other.map(Draft::into_player)))
    }

    fn link(&self) -> Link {
        Link { pending: self.outbox.entries.len(), status: self.status, durable: self.durable }
    }

    pub(super) fn show(&mut self, now: Now, predicted: Option<Player>) {
        self.sleep_ms = 1_000;
        let (view, comparison) = self.next_view(predicted).unzip();
        self.comparison = comparison.flatten();
        if let Some(view) = view {
            let (rounded, turn_ms) = view.clone().in_seconds();
            self.sleep_ms = turn_ms;
            if self.shown.as_ref() != Some(&rounded) {
                self.shown = Some(rounded);
                // Before any `Settle`, so that whoever awaits a result finds it already drawn.
                let first = self.effects.iter().position(|e| matches!(e, Effect::Settle { .. }));
                self.effects.insert(first.unwrap_or(self.effects.len()), Effect::Show { view });
            }
            let waited =
                |until_ms: &mut i64| now.steady_ms >= *until_ms || self.network.has_tried();
            if self.connecting_until_ms.take_if(waited).is_some() {
                self.effects.push(Effect::Ready);
            }
        }
        if let Some(due_ms) = self.network.due_ms() {
            self.sleep_ms = self.sleep_ms.min((due_ms - now.steady_ms).max(0));
        }
    }
}
