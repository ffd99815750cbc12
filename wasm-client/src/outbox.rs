//! The commands that have no answer yet, in order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use statledger_shared::{
    Amounts, Args, Caller, Draft, End, Perform, Player, Refusal, Rules, Unseen, rules,
};
use uuid::Uuid;

use crate::{
    json::{from_value, parse, to_json},
    replies::{CommandResult, is_transient},
};

pub(crate) const MAX_PENDING: usize = 1_000;
/// The most that `sync` takes.
const MAX_BATCH: usize = 100;
const REMEMBERED_RESULTS: usize = 256;

/// A command as `sync` takes it. Storage keeps this same text, so it is as stable as the API.
#[derive(Default, Serialize, Deserialize)]
struct Body {
    id: Uuid,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantity: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_cost: Option<Amounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_reward: Option<Amounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<End>,
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    args: Args,
    #[serde(skip_serializing_if = "Option::is_none")]
    made_at_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parcel: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decline: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

pub(crate) enum Op {
    Perform(Perform),
    EndHold(Uuid, End, Args),
    /// With whether it is declined. Only the server knows whether it is still there.
    Parcel(Uuid, bool),
    Redeem(String),
    /// It came from storage, and is sent as it is without a prediction.
    Unknown,
}

impl Op {
    /// Whether it is judged on arrival, whenever it was made.
    pub fn needs_network(&self, rules: Rules, player: &Player) -> bool {
        match self {
            Self::Perform(perform) => rules.current().needs_network(&perform.action),
            Self::EndHold(hold, ..) => player.hold_needs_network(*hold),
            Self::Parcel(..) | Self::Redeem(_) => true,
            Self::Unknown => false,
        }
    }

    pub fn apply(&self, id: Uuid, draft: &mut Draft) -> Result<(), Refusal> {
        match self {
            Self::Perform(perform) => {
                rules::perform(draft, id, perform, Caller::Player, &mut Unseen)
            }
            Self::EndHold(hold, end, args) => {
                rules::end_hold(draft, *hold, *end, args, Caller::Player, &mut Unseen)
            }
            Self::Parcel(..) | Self::Redeem(_) | Self::Unknown => Ok(()),
        }
        .map(|()| rules::set_off(draft))
    }
}

pub(crate) struct Command {
    pub id: Uuid,
    pub op: Op,
    /// Without one, it is judged when it arrives.
    pub made_at_ms: Option<i64>,
    pub text: String,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Storing,
    Waiting,
    /// The server may have run it, so a newer state may or may not include it.
    InDoubt,
}

impl Command {
    pub fn new(id: Uuid, op: Op, made_at_ms: Option<i64>) -> Self {
        let mut body = Body { id, made_at_ms, ..Body::default() };
        match &op {
            Op::Perform(perform) => {
                body.action = Some(perform.action.clone());
                body.quantity = Some(perform.quantity);
                body.max_cost.clone_from(&perform.max_cost);
                body.min_reward.clone_from(&perform.min_reward);
                body.args.clone_from(&perform.args);
            }
            Op::EndHold(hold, end, args) => {
                (body.hold, body.end, body.args) = (Some(*hold), Some(*end), args.clone());
            }
            Op::Parcel(parcel, decline) => {
                (body.parcel, body.decline) = (Some(*parcel), decline.then_some(true))
            }
            Op::Redeem(code) => body.code = Some(code.clone()),
            Op::Unknown => {}
        }
        Self { id, op, made_at_ms, text: to_json(&body), stage: Stage::Storing }
    }

    /// When the server will take it to have been made. `None` if it is judged on arrival.
    pub fn claimed_ms(&self, rules: Rules, player: &Player) -> Option<i64> {
        self.made_at_ms.filter(|_| !self.op.needs_network(rules, player))
    }

    /// One that would now be refused changes nothing, and the server still gets the last word.
    pub fn run(&self, mut draft: Draft) -> Player {
        drop(match &self.op {
            Op::Perform(perform) => {
                let outcome =
                    rules::attempt(&mut draft, self.id, perform, Caller::Player, &mut Unseen);
                outcome.map(|()| rules::set_off(&mut draft))
            }
            op => op.apply(self.id, &mut draft),
        });
        draft.into_player()
    }

    fn parse(text: String, stage: Stage) -> Option<Self> {
        let json = parse(&text);
        let op = match from_value(&json) {
            Some(Body { action: Some(action), quantity, max_cost, min_reward, args, .. }) => {
                let quantity = quantity.unwrap_or(1);
                Op::Perform(Perform { action, quantity, max_cost, min_reward, args })
            }
            Some(Body { hold: Some(hold), end: Some(end), args, .. }) => {
                Op::EndHold(hold, end, args)
            }
            _ => Op::Unknown,
        };
        let made_at_ms = json["made_at_ms"].as_i64();
        Some(Self { id: from_value(&json["id"])?, op, made_at_ms, text, stage })
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub commands: Vec<Command>,
    /// The commands of the latest `sync`.
    batch: Vec<Uuid>,
    /// How often the batch was halved because the server or a proxy rejected it whole.
    halvings: u32,
    /// Storage and other tabs may name a command again after it has been answered.
    recent: VecDeque<CommandResult>,
}

impl Outbox {
    pub fn find(&mut self, id: Uuid) -> Option<&mut Command> {
        self.commands.iter_mut().find(|command| command.id == id)
    }

    fn result(&self, id: Uuid) -> Option<&CommandResult> {
        self.recent.iter().find(|result| result.id == id)
    }

    pub fn in_doubt(&self) -> bool {
        self.commands.iter().any(|command| command.stage == Stage::InDoubt)
    }

    pub fn stored(&mut self) -> impl Iterator<Item = &mut Command> {
        self.commands.iter_mut().filter(|command| command.stage != Stage::Storing)
    }

    /// Adds new commands from storage or another tab, and gives the results of answered ones.
    pub fn take_on(&mut self, texts: Vec<String>, stage: Stage) -> Vec<CommandResult> {
        let mut answered = Vec::new();
        for command in texts.into_iter().filter_map(|text| Command::parse(text, stage)) {
            if let Some(result) = self.result(command.id) {
                answered.push(result.clone());
            } else if self.find(command.id).is_none() {
                self.commands.push(command);
            }
        }
        answered
    }

    pub fn can_send(&self) -> bool {
        self.commands.first().is_some_and(|command| command.stage != Stage::Storing)
    }

    /// The body of the next `sync`. No command overtakes one that is still being stored.
    pub fn next_batch(&mut self) -> String {
        self.batch.clear();
        let mut body = String::from(r#"{"commands":["#);
        let ready = self.commands.iter_mut().take_while(|command| command.stage != Stage::Storing);
        for command in ready.take(MAX_BATCH >> self.halvings) {
            body += if self.batch.is_empty() { "" } else { "," };
            body += &command.text;
            command.stage = Stage::InDoubt;
            self.batch.push(command.id);
        }
        body + "]}"
    }

    /// A reply counts whole or not at all. Sending again what already has a receipt is harmless,
    /// and it means that results always come with the state that includes them.
    pub fn batch_results(&self, listed: &Value, has_state: bool) -> Option<Vec<CommandResult>> {
        let mut results = Vec::new();
        for (position, &id) in self.batch.iter().enumerate() {
            let result = listed.as_array()?.get(position)?;
            let status = from_value(result.get("status")?)?;
            if is_transient(status) || (status == 200 && !has_state) {
                return None;
            }
            results.push(CommandResult { id, status, body: to_json(result.get("body")?) });
        }
        Some(results)
    }

    /// Narrows a rejected batch down to the command at fault, so that it cannot block the rest.
    /// False if that is the only one left.
    pub fn halve_batch(&mut self) -> bool {
        while self.batch.len() > 1 && MAX_BATCH >> self.halvings >= self.batch.len() {
            self.halvings += 1;
        }
        self.batch.len() > 1
    }

    /// The same result for each command of the batch.
    pub fn reject_batch(&mut self, status: u16, body: &str) -> Vec<CommandResult> {
        self.halvings = 0;
        let mut results = Vec::new();
        for &id in &self.batch {
            results.push(CommandResult { id, status, body: body.into() });
        }
        results
    }

    /// Gives the command if it was still pending.
    pub fn settle(&mut self, result: &CommandResult) -> Option<Command> {
        if self.result(result.id).is_none() {
            self.recent.truncate(REMEMBERED_RESULTS - 1);
            self.recent.push_front(result.clone());
        }
        let position = self.commands.iter().position(|command| command.id == result.id)?;
        if self.commands.len() == 1 {
            self.halvings = 0;
        }
        Some(self.commands.remove(position))
    }
}
