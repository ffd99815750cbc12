//! The commands that have no answer yet, in order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use statledger_shared::{Amounts, Args, End, Perform};
use uuid::Uuid;

use crate::json::{from_value, parse, to_json};

pub(crate) const MAX_PENDING: usize = 1_000;
/// The most that `sync` takes.
pub(crate) const MAX_BATCH: usize = 100;
const REMEMBERED_VERDICTS: usize = 256;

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
}

pub(crate) enum Op {
    Perform(Perform),
    EndHold(Uuid, End, Args),
    /// A later release stored it. It is sent as it is, and not predicted.
    Unknown,
}

pub(crate) struct Entry {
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

impl Entry {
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
            Op::Unknown => {}
        }
        Self { id, op, made_at_ms, text: to_json(&body), stage: Stage::Storing }
    }

    pub fn parse(text: String, stage: Stage) -> Option<Self> {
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

/// The server's last word on a command: a status, and a receipt or a problem.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub id: Uuid,
    pub status: u16,
    pub body: String,
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub entries: Vec<Entry>,
    /// Storage and other tabs may name a command again after it has been answered.
    recent: VecDeque<Verdict>,
}

impl Outbox {
    pub fn find(&mut self, id: Uuid) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.id == id)
    }

    pub fn verdict(&self, id: Uuid) -> Option<&Verdict> {
        self.recent.iter().find(|verdict| verdict.id == id)
    }

    pub fn in_doubt(&self) -> bool {
        self.entries.iter().any(|entry| entry.stage == Stage::InDoubt)
    }

    pub fn stored(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut().filter(|entry| entry.stage != Stage::Storing)
    }

    /// The commands that may go out. None overtakes one that is still being stored.
    pub fn sendable(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut().take_while(|entry| entry.stage != Stage::Storing)
    }

    /// Gives the command if it was still pending.
    pub fn settle(&mut self, verdict: &Verdict) -> Option<Entry> {
        if self.verdict(verdict.id).is_none() {
            self.recent.truncate(REMEMBERED_VERDICTS - 1);
            self.recent.push_front(verdict.clone());
        }
        let position = self.entries.iter().position(|entry| entry.id == verdict.id);
        position.map(|position| self.entries.remove(position))
    }
}
