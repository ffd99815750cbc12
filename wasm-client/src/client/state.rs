//! When a state from the server becomes the confirmed one.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use statledger_shared::Player;

use super::{Client, network::Problem, tabs::News};
use crate::{
    Answer, Effect,
    json::{from_json, from_value, parse, to_json},
    outbox::{Entry, Stage, Verdict},
};

/// A player at one version, with the JSON that it came as.
pub(super) struct State {
    pub player: Player,
    text: String,
}

impl State {
    pub fn parse(text: String) -> Option<Self> {
        Some(Self { player: from_json(&text)?, text })
    }

    /// Reads the API's view of a player.
    pub fn from_view(view: &Value) -> Option<Self> {
        let state = view.get("state")?;
        Some(Self { player: from_value(state)?, text: to_json(state) })
    }
}

/// What is stored. One that cannot be read is only a missed cache.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// Server time less the device's.
    offset_ms: i64,
    player: String,
}

impl Client {
    pub(super) fn restore(&mut self, snapshot: Option<&str>) {
        if let Some(Snapshot { offset_ms, player }) = snapshot.and_then(from_json)
            && let Some(state) = State::parse(player)
        {
            self.clock.inherit(offset_ms);
            self.confirmed = Some(state);
        }
    }

    /// The newest version that the server is known to have reached.
    pub(super) fn version(&self) -> i64 {
        let states = self.confirmed.iter().chain(&self.newer);
        states.map(|state| state.player.version).max().unwrap_or(0)
    }

    /// Takes a state that may or may not include the commands in doubt.
    ///
    /// Predicting from it could count one twice, and the bar would dip and then rise. So it waits
    /// for their answers.
    pub(super) fn offer(&mut self, state: State, rewound: bool) {
        let same =
            self.confirmed.as_ref().is_none_or(|old| old.player.version == state.player.version);
        if same || rewound || !self.outbox.in_doubt() {
            self.confirm(Some(state), rewound, &[]);
        } else if state.player.version >= self.version() {
            self.newer = Some(state);
        }
    }

    /// Takes verdicts together with a state that includes them and no other pending command.
    ///
    /// The version goes down only if `rewound`: the database was restored or replaced.
    pub(super) fn confirm(&mut self, state: Option<State>, rewound: bool, verdicts: &[Verdict]) {
        for verdict in verdicts {
            if self.outbox.settle(verdict) {
                self.effects.push(Effect::Settle { id: verdict.id, answer: answer(verdict) });
            }
        }
        if rewound {
            (self.confirmed, self.newer) = (None, None);
        }
        let newer = self.newer.take_if(|_| !self.outbox.in_doubt());
        for state in state.into_iter().chain(newer) {
            let order = |state: &State| (state.player.version, state.player.economy);
            if self.confirmed.as_ref().is_none_or(|old| order(&state) >= order(old)) {
                self.confirmed = Some(state);
            }
        }
        let Some(confirmed) = &self.confirmed else { return };
        let known = self.economy.as_ref().map(|economy| economy.version);
        if rewound || known.is_some_and(|version| version < confirmed.player.economy) {
            self.read_economy();
        }
        self.publish(rewound, verdicts);
    }

    /// Other tabs hear first, so that a crash in between leaves the commands to be sent again.
    pub(super) fn publish(&mut self, rewound: bool, verdicts: &[Verdict]) {
        let Some(confirmed) = &self.confirmed else { return };
        let player = confirmed.text.clone();
        if self.leads {
            self.tell_news(News { player: player.clone(), rewound, verdicts: verdicts.to_vec() });
        }
        let state = to_json(&Snapshot { offset_ms: self.clock.offset_ms(), player });
        let forget = verdicts.iter().map(|verdict| verdict.id).collect();
        self.effects.push(Effect::SaveState { state, forget });
    }

    /// Adds commands from storage or from another tab, unless they are known.
    pub(super) fn take_on(&mut self, commands: Vec<String>, stage: Stage) {
        let mut answered = Vec::new();
        for entry in commands.into_iter().filter_map(|text| Entry::parse(text, stage)) {
            if let Some(verdict) = self.outbox.verdict(entry.id) {
                answered.push(verdict.clone());
            } else if self.outbox.find(entry.id).is_none() {
                self.outbox.entries.push(entry);
            }
        }
        if !answered.is_empty() {
            self.publish(false, &answered);
        }
    }
}

fn answer(verdict: &Verdict) -> Answer {
    if verdict.status == 200 {
        return Answer::Applied { receipt: verdict.body.clone() };
    }
    let body = parse(&verdict.body);
    if let Some(refusal) = body.get("refusal") {
        return Answer::Refused {
            refusal: to_json(refusal),
            receipt: body.get("receipt").map(to_json),
        };
    }
    match from_value(&body) {
        Some(Problem { code, detail }) => Answer::Dropped { code, detail },
        None => Answer::Dropped { code: "bad_request".into(), detail: verdict.body.clone() },
    }
}
