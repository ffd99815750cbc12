//! A player's tabs. Each predicts for itself; the one that leads sends and listens for all.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    io::Effect,
    json::to_json,
    outbox::{Outbox, Stage},
    replies::CommandResult,
    view::Status,
};

/// Tabs may run different releases, so one that cannot be read is ignored.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    /// A command that was just made.
    Queued(String),
    /// All that a tab is waiting for.
    Outbox(Vec<String>),
    /// The sender has begun to lead, and asks for every outbox.
    Leading,
    News {
        player: String,
        view: Option<String>,
        rewound: bool,
        #[serde(rename = "verdicts")]
        results: Vec<CommandResult>,
    },
    Status(Status),
    Inbox,
}

impl Message {
    pub fn send(&self, effects: &mut Vec<Effect>) {
        effects.push(Effect::Share { message: to_json(self) });
    }
}

/// This tab's place among them.
pub(crate) struct Tab {
    pub leads: bool,
    /// Whether it should have a stream while it leads.
    pub listens: bool,
}

impl Tab {
    /// Acts on having taken or lost the lead.
    pub fn hand_over(&self, outbox: &mut Outbox, effects: &mut Vec<Effect>) {
        if self.leads {
            Message::Leading.send(effects);
            // A tab may have closed between storing a command and telling of it.
            effects.push(Effect::Load);
        } else {
            outbox.stored().for_each(|command| command.stage = Stage::InDoubt);
        }
    }

    /// Tells the others of a command that has just been stored.
    pub fn share(&self, id: Uuid, outbox: &mut Outbox, effects: &mut Vec<Effect>) {
        if let Some(command) = outbox.find(id) {
            command.stage = self.stage_when_shared();
            Message::Queued(command.text.clone()).send(effects);
        }
    }

    /// Only the tab that leads knows whether a command has gone out.
    pub fn stage_when_shared(&self) -> Stage {
        if self.leads { Stage::Waiting } else { Stage::InDoubt }
    }
}
