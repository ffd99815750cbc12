//! What the game is shown, and when its listeners hear of a change.

use std::slice;

use statledger_shared::{Player, Rules};

use crate::{io::Effect, outbox::Command, replay::replay, view::View};

#[derive(Default)]
pub(crate) struct Screen {
    /// The last view that listeners got, in seconds. Without it they get the next in any case.
    pub shown: Option<View>,
    /// While commands are held up: their prediction for another instant than that of the last
    /// input. Comparing with it finds the countdowns that cannot run.
    pub kept: Option<Player>,
}

impl Screen {
    /// Tells listeners of the view if a page would look different, and gives the time until it will.
    pub fn show(&mut self, view: View, kept: Option<Player>, effects: &mut Vec<Effect>) -> i64 {
        self.kept = kept;
        let (rounded, turn_ms) = view.clone().in_seconds();
        if self.shown.as_ref() != Some(&rounded) {
            self.shown = Some(rounded);
            // Before any `Settle`, so that whoever awaits a result finds it already drawn.
            let first = effects.iter().position(|effect| matches!(effect, Effect::Settle { .. }));
            effects.insert(first.unwrap_or(effects.len()), Effect::Show { view });
        }
        turn_ms
    }

    /// Adds a new command to the prediction that was kept. One with a time of its own may lie before
    /// that prediction's, which is then of no more use.
    pub fn add(&mut self, command: &Command, rules: Option<Rules>) {
        let kept = self.kept.take().filter(|_| command.made_at_ms.is_none());
        self.kept = kept.zip(rules).map(|(kept, rules)| {
            let at_ms = kept.at_ms;
            replay(rules, kept, slice::from_ref(command), at_ms).into_player()
        });
    }
}
