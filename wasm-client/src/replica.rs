//! The client's copy of the player: the rules, the confirmed state, and the outbox on top of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use statledger_shared::{
    Draft, Hold, Perform, Player, Refusal, RefusalCode, Rules, rules::shown_terms,
};
use uuid::Uuid;

use crate::{
    economy::KnownEconomy,
    io::{Effect, Saved},
    json::{from_json, to_json},
    outbox::{Command, Op, Outbox},
    replay::Replayer,
    replies::CommandResult,
    state::State,
    tabs::Message,
};

/// What is stored. One that cannot be read is only a missed cache.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// Server time less the device's.
    offset_ms: i64,
    player: String,
    view: Option<String>,
}

#[derive(Default)]
pub(crate) struct Replica {
    pub economy: Option<KnownEconomy>,
    /// The server may have other rules than `economy`.
    pub doubts_economy: bool,
    /// It includes no command of the outbox.
    pub confirmed: Option<State>,
    /// A newer state, which waits for its rules, and until no command is in doubt.
    pub newer: Option<State>,
    pub outbox: Outbox,
    replayer: Replayer,
}

impl Replica {
    /// Takes the stored rules and state, and gives the clock's offset that was stored with them.
    pub fn restore(&mut self, saved: &Saved) -> Option<i64> {
        self.economy = saved.economy.as_deref().and_then(KnownEconomy::parse);
        self.doubts_economy = true;
        let Snapshot { offset_ms, player, view } = from_json(saved.state.as_deref()?)?;
        let state = self.confirmed.insert(State::parse(player, view.as_deref())?);
        // A state names its rules, so stored ones are read again only if the next one names others.
        self.doubts_economy = !self.economy.as_ref().is_some_and(|economy| economy.serves(state));
        Some(offset_ms)
    }

    /// Stores the confirmed state, and removes the commands that it includes. If there is `news`
    /// of whether it was rewound, other tabs hear first, so that a crash in between loses nothing.
    pub fn save(
        &self,
        offset_ms: i64,
        news: Option<bool>,
        results: &[CommandResult],
        effects: &mut Vec<Effect>,
    ) {
        let Some(State { player_text, view, .. }) = &self.confirmed else { return };
        let (player, view) = (player_text.clone(), Some(to_json(view)));
        if let Some(rewound) = news {
            let (player, view, results) = (player.clone(), view.clone(), results.to_vec());
            Message::News { player, view, rewound, results }.send(effects);
        }
        let state = to_json(&Snapshot { offset_ms, player, view });
        effects.push(Effect::SaveState { state, forget: results.iter().map(|it| it.id).collect() });
    }

    pub fn learn_rules(&mut self, economy: KnownEconomy) {
        self.economy = Some(economy);
        self.replayer.forget();
    }

    /// Whether an automatic action has run that waits for the server to draw its dice, and no command
    /// is on its way that would see to that.
    pub fn waits_for_dice(&self, now_ms: i64) -> bool {
        self.outbox.commands.is_empty()
            && self.rules().is_some_and(Rules::have_automatic_actions)
            && self.predict(now_ms).is_some_and(|draft| draft.player().automatic.is_unrolled)
    }

    pub fn has_view(&self) -> bool {
        self.economy.is_some() && self.confirmed.is_some()
    }

    pub fn is_erased(&self) -> bool {
        self.confirmed.as_ref().is_some_and(State::is_erased)
    }

    pub fn rules(&self) -> Option<Rules<'_>> {
        let salt = self.confirmed.as_ref().map_or(Uuid::nil(), |state| state.salt);
        Some(self.economy.as_ref()?.rules()?.salted(salt))
    }

    pub fn offline_ms(&self) -> i64 {
        self.economy.as_ref().map_or(0, |economy| economy.offline_ms)
    }

    /// The newest version that the server is known to have reached.
    pub fn version(&self) -> i64 {
        let states = self.confirmed.iter().chain(&self.newer);
        states.map(|state| state.version).max().unwrap_or(0)
    }

    /// The state in a reply. `None` if it leaves out members that the client does not have.
    pub fn completed(&self, mut view: Value) -> Option<State> {
        let tag = view["state"]["members_tag"].as_i64();
        if tag.is_some() && view.get("families").is_none() {
            let held = self.confirmed.iter().chain(&self.newer).find(|it| it.members_tag == tag)?;
            held.lend_members(&mut view)?;
        }
        State::from_view(view)
    }

    /// Takes a state that may or may not include the commands in doubt, and gives it back if it can
    /// be confirmed. Predicting from it could count one twice, and the bar would dip and then rise.
    /// So it waits for their answers. It also waits for its own rules, since under the earlier ones
    /// a stat that was renamed would show as 0.
    pub fn propose(&mut self, state: State, rewound: bool) -> Option<State> {
        let same = self.confirmed.as_ref().is_none_or(|old| old.version == state.version);
        let lacks_rules = self.has_view() && self.is_under_other_rules(&state);
        if rewound || (!lacks_rules && (same || !self.outbox.in_doubt())) {
            return Some(state);
        }
        if state.version >= self.version() {
            self.doubts_economy |= lacks_rules;
            self.newer = Some(state);
        }
        None
    }

    /// Takes results together with a state that includes them and no other pending command.
    ///
    /// The version goes down only if `rewound`: the database was restored or replaced.
    pub fn confirm(
        &mut self,
        state: Option<State>,
        rewound: bool,
        results: &[CommandResult],
        effects: &mut Vec<Effect>,
    ) {
        for result in results {
            let Some(command) = self.outbox.settle(result) else { continue };
            let (answer, hints_at_other_rules) = result.answer(command.text);
            self.doubts_economy |= hints_at_other_rules;
            effects.push(Effect::Settle { id: result.id, answer });
        }
        if rewound {
            (self.confirmed, self.newer, self.doubts_economy) = (None, None, true);
        }
        let newer = self.newer.take_if(|_| !self.outbox.in_doubt());
        for state in state.into_iter().chain(newer) {
            if self.confirmed.as_ref().is_none_or(|old| state.may_replace(old)) {
                self.doubts_economy |= self.is_under_other_rules(&state);
                self.confirmed = Some(state);
                self.replayer.forget();
            }
        }
    }

    fn is_under_other_rules(&self, state: &State) -> bool {
        self.economy.as_ref().is_some_and(|economy| economy.differs_from(state))
    }

    /// `None` unless the client has both the rules and the player, in forms that it can read.
    pub fn predict(&self, now_ms: i64) -> Option<Draft<'_>> {
        let player = self.confirmed.as_ref()?.player.as_ref()?;
        Some(self.replayer.replay(self.rules()?, player, &self.outbox.commands, now_ms))
    }

    /// The open holds of the confirmed state.
    pub fn holds(&self) -> &[Arc<Hold>] {
        self.confirmed.as_ref().and_then(|state| state.player.as_ref()).map_or(&[], |it| &it.holds)
    }

    /// The server's latest state, if the client has to show that because it cannot predict.
    pub fn unpredicted(&self) -> Option<&State> {
        let confirmed = self.confirmed.as_ref()?;
        let unreadable = self.economy.as_ref()?.rules().is_none() || confirmed.player.is_none();
        unreadable.then(|| self.newer.as_ref().unwrap_or(confirmed))
    }

    /// An action that is judged on arrival would hold up the time of every command behind it.
    pub fn check_network(&self, request: &Perform, is_online: bool) -> Result<(), Refusal> {
        let needs = self.rules().is_some_and(|it| it.current().needs_network(&request.action));
        if needs && !is_online { Err(RefusalCode::NeedsNetwork.into()) } else { Ok(()) }
    }

    /// A new command that the prediction does not refuse, with the player after it.
    pub fn judge(
        &self,
        id: Uuid,
        mut op: Op,
        now_ms: i64,
        is_online: bool,
    ) -> Result<(Command, Option<Player>), Refusal> {
        // Under rules without offline play, every command is judged on arrival.
        let is_for_parcel = matches!(op, Op::Parcel(..) | Op::Redeem(_));
        let mut made_at_ms = (self.offline_ms() > 0 && !is_for_parcel).then_some(now_ms);
        if is_for_parcel && !is_online {
            return Err(RefusalCode::NeedsNetwork.into());
        }
        let mut player = None;
        if let Some((mut draft, rules)) = self.predict(now_ms).zip(self.rules()) {
            if let Op::Perform(perform) = &mut op {
                self.check_network(perform, is_online)?;
                if let Some((price, reward)) = shown_terms(&draft, perform) {
                    perform.max_cost.get_or_insert(price);
                    perform.min_reward = perform.min_reward.take().or(reward);
                }
            }
            made_at_ms.take_if(|_| op.needs_network(rules, draft.player()));
            op.apply(id, &mut draft)?;
            player = Some(draft.into_player());
        }
        Ok((Command::new(id, op, made_at_ms), player))
    }
}
