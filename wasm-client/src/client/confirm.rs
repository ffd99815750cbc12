//! When a state from the server becomes the confirmed one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Client, network::Problem, tabs::News};
use crate::{
    Answer, Effect,
    json::{from_json, from_value, parse, to_json},
    outbox::{Entry, Stage, Verdict},
    state::State,
};

/// What is stored. One that cannot be read is only a missed cache.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// Server time less the device's.
    offset_ms: i64,
    player: String,
    view: Option<String>,
}

impl Client {
    pub(super) fn restore(&mut self, snapshot: Option<&str>) {
        if let Some(Snapshot { offset_ms, player, view }) = snapshot.and_then(from_json)
            && let Some(state) = State::parse(player, view.as_deref())
        {
            self.clock.inherit(offset_ms);
            self.confirmed = Some(state);
        }
    }

    /// The newest version that the server is known to have reached.
    pub(super) fn version(&self) -> i64 {
        let states = self.confirmed.iter().chain(&self.newer);
        states.map(|state| state.version).max().unwrap_or(0)
    }

    /// The tag of the members that the server need not send again.
    pub fn known_members(&self) -> Option<i64> {
        self.confirmed.as_ref()?.members_tag
    }

    /// The state in a reply. `None` if it leaves out members that the client does not have.
    pub(super) fn completed(&self, mut view: Value) -> Option<State> {
        let tag = view["state"]["members_tag"].as_i64();
        if tag.is_some() && view.get("families").is_none() {
            let held = self.confirmed.iter().chain(&self.newer).find(|it| it.members_tag == tag)?;
            held.lend_members(&mut view)?;
        }
        State::from_view(view)
    }

    /// Takes a state that may or may not include the commands in doubt.
    ///
    /// Predicting from it could count one twice, and the bar would dip and then rise. So it waits
    /// for their answers.
    pub(super) fn propose(&mut self, state: State, rewound: bool) {
        let same = self.confirmed.as_ref().is_none_or(|old| old.version == state.version);
        if same || rewound || !self.outbox.in_doubt() {
            self.confirm(Some(state), rewound, &[]);
        } else if state.version >= self.version() {
            self.follow_economy_of(&state);
            self.newer = Some(state);
        }
    }

    /// Takes verdicts together with a state that includes them and no other pending command.
    ///
    /// The version goes down only if `rewound`: the database was restored or replaced.
    pub(super) fn confirm(&mut self, state: Option<State>, rewound: bool, verdicts: &[Verdict]) {
        for verdict in verdicts {
            let Some(entry) = self.outbox.settle(verdict) else { continue };
            // The client sends only what its rules allow, so these refusals hint at other rules.
            if let Some("price_changed" | "unknown_action" | "bad_argument") =
                parse(&verdict.body)["code"].as_str()
            {
                self.read_economy();
            }
            self.effects.push(Effect::Settle { id: verdict.id, answer: answer(verdict, entry) });
        }
        if rewound {
            (self.confirmed, self.newer) = (None, None);
            self.read_economy();
        }
        let newer = self.newer.take_if(|_| !self.outbox.in_doubt());
        for state in state.into_iter().chain(newer) {
            if self.confirmed.as_ref().is_none_or(|old| state.may_replace(old)) {
                self.follow_economy_of(&state);
                self.confirmed = Some(state);
            }
        }
        self.publish(rewound, verdicts);
    }

    fn follow_economy_of(&mut self, state: &State) {
        if self.rulebook.as_ref().is_some_and(|rulebook| rulebook.differs_from(state)) {
            self.read_economy();
        }
    }

    /// Other tabs hear first, so that a crash in between leaves the commands to be sent again.
    pub(super) fn publish(&mut self, rewound: bool, verdicts: &[Verdict]) {
        let Some(confirmed) = &self.confirmed else { return };
        let (player, view) = (confirmed.player_text.clone(), Some(to_json(&confirmed.view)));
        if self.leads {
            let (player, view) = (player.clone(), view.clone());
            self.tell_news(News { player, view, rewound, verdicts: verdicts.to_vec() });
        }
        let state = to_json(&Snapshot { offset_ms: self.clock.offset_ms(), player, view });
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

fn answer(verdict: &Verdict, entry: Entry) -> Answer {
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
    let Problem { code, detail } = from_value(&body)
        .unwrap_or_else(|| Problem { code: "bad_request".into(), detail: verdict.body.clone() });
    Answer::Dropped { code, detail, command: entry.text }
}
