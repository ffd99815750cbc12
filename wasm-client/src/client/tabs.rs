//! A player's tabs. Each predicts for itself; the one that leads sends and listens for all.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Client;
use crate::{
    Effect, Status,
    json::{from_json, to_json},
    outbox::{Stage, Verdict},
    state::State,
};

/// Tabs may run different releases, so one that cannot be read is ignored.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    /// A command that was just made.
    Queued(String),
    /// All that a tab is waiting for.
    Outbox(Vec<String>),
    /// The sender has begun to lead, and asks for every outbox.
    Leading,
    News(News),
    Status(Status),
}

#[derive(Serialize, Deserialize)]
pub(super) struct News {
    pub player: String,
    pub view: Option<String>,
    pub rewound: bool,
    pub verdicts: Vec<Verdict>,
}

impl Client {
    pub(super) fn lead(&mut self, leads: bool) {
        self.leads = leads;
        self.take_or_leave_lines();
        if leads {
            self.tell(&Message::Leading);
            // A tab may have closed between storing a command and telling of it.
            self.effects.push(Effect::Load);
        } else {
            self.outbox.stored().for_each(|entry| entry.stage = Stage::InDoubt);
        }
    }

    pub(super) fn stored(&mut self, id: Uuid) {
        let stage = self.stage_when_shared();
        if let Some(entry) = self.outbox.find(id) {
            entry.stage = stage;
            let message = Message::Queued(entry.text.clone());
            self.tell(&message);
        }
    }

    pub(super) fn announce_outbox(&mut self) {
        let commands = self.outbox.stored().map(|entry| entry.text.clone()).collect();
        self.tell(&Message::Outbox(commands));
    }

    pub(super) fn hear(&mut self, message: &str) {
        match from_json(message) {
            Some(Message::Queued(command)) => self.take_on(vec![command], self.stage_when_shared()),
            Some(Message::Outbox(commands)) => self.take_on(commands, Stage::InDoubt),
            Some(Message::Leading) => self.announce_outbox(),
            Some(Message::News(news)) => {
                let Some(state) = State::parse(news.player, news.view.as_deref()) else { return };
                self.clock.observe(state.now_ms, None);
                // For a moment two tabs may both lead, and must not answer each other for ever.
                let leads = std::mem::replace(&mut self.leads, false);
                self.confirm(Some(state), news.rewound, &news.verdicts);
                self.leads = leads;
            }
            Some(Message::Status(status)) if !self.leads => self.status = status,
            Some(Message::Status(_)) | None => {}
        }
    }

    pub(super) fn tell_news(&mut self, news: News) {
        self.tell(&Message::News(news));
    }

    pub(super) fn set_status(&mut self, status: Status) {
        // An erased player's token can still read the economy, which is no sign that they can play.
        self.status = if self.erased { Status::Unauthenticated } else { status };
        if self.leads {
            self.tell(&Message::Status(self.status));
        }
    }

    /// Only the tab that leads knows whether a command has gone out.
    fn stage_when_shared(&self) -> Stage {
        if self.leads { Stage::Waiting } else { Stage::InDoubt }
    }

    fn tell(&mut self, message: &Message) {
        self.effects.push(Effect::Share { message: to_json(message) });
    }
}
