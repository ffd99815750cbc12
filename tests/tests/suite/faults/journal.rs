//! All that the clients sent and were told.

use std::collections::BTreeMap;

use super::{signups::Signup, traders::Trades};
use crate::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub player: String,
    pub path: String,
    pub body: Value,
}

impl Command {
    pub fn action(player: &str, action: &str) -> Self {
        Self::new(player, format!("/v1/players/{player}/actions"), json!({"action": action}))
    }

    /// Gives the body a fresh id.
    pub fn new(player: &str, path: String, mut body: Value) -> Self {
        body["id"] = new_id().into();
        Self { player: player.to_owned(), path, body }
    }

    pub fn id(&self) -> &str {
        self.body["id"].as_str().unwrap()
    }
}

#[derive(Debug)]
pub struct Answer {
    pub command: Command,
    pub status: u16,
    pub body: Value,
}

#[derive(Default)]
pub struct Journal {
    /// By id. A cheater may have sent several commands under one.
    pub sent: BTreeMap<String, Vec<Command>>,
    pub answers: Vec<Answer>,
    /// Each state that a player read, with the `min_version` that they asked for.
    pub reads: Vec<(i64, Value)>,
    pub signups: Vec<Signup>,
    pub trades: Trades,
    /// What a reader of the feed got, in order, and its cursor.
    pub feed: (Vec<Value>, Option<String>),
    /// Attempts that got a 503.
    pub unavailable: usize,
    /// Attempts that got no answer.
    pub lost: usize,
    /// Counts under an id, each sent until it was answered.
    pub clicks: i64,
    /// Buffered counts, each sent once.
    pub views: i64,
}

impl Journal {
    pub fn note_sent(&mut self, command: &Command) {
        let commands = self.sent.entry(command.id().to_owned()).or_default();
        if !commands.contains(command) {
            commands.push(command.clone());
        }
    }
}
