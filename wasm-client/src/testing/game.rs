//! One game: a ledger in memory, with what a test has in place of a clock and of chance.

use std::sync::Arc;

use serde::Serialize;
use statledger_shared::{
    Economy, Receipt,
    api::Problem,
    decide::{Request, Secrets},
    file::{self, CALENDAR_END_MS},
    memory::Memory,
};

use crate::{json::to_json, random::Random};

/// The JSON of a successful answer, or what went wrong.
pub type Answer = Result<String, Problem>;

pub fn ok(body: impl Serialize) -> Answer {
    Ok(to_json(&body))
}

pub struct Game {
    pub memory: Memory,
    pub random: Random,
    /// The text of the current version.
    source: Option<String>,
}

impl Game {
    pub fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let ids = random.id(0);
        let secrets = Secrets { ids, dice: std::array::from_fn(|_| random.below(256) as u8) };
        Self { memory: Memory::new(0, secrets), random, source: None }
    }

    pub fn economy(&self) -> &Economy {
        self.memory.rules().current()
    }

    pub fn set_clock(&mut self, to_ms: i64) -> Result<(), Problem> {
        if !(self.memory.now_ms..CALENDAR_END_MS).contains(&to_ms) {
            return Err(Problem::bad_request("a game's clock runs only from 1970 to 2199"));
        }
        self.memory.now_ms = to_ms;

        Ok(())
    }

    /// Gives the current version, which stays the same if the text does.
    pub fn publish(&mut self, source: &str) -> Result<i64, Problem> {
        // Node keeps a file's byte order mark in its text, where the server's reader drops it.
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        if self.source.as_deref() != Some(source) {
            let economy =
                file::parse(source).map_err(|mistakes| Problem::bad_economy(source, mistakes))?;
            self.memory.publish(economy);
            self.source = Some(source.into());
        }
        Ok(self.economy().version)
    }

    /// The receipt of the request's one command, whether that was applied or refused.
    pub fn command(&mut self, request: Request) -> Result<Arc<Receipt>, Problem> {
        Ok(self.memory.run(request).1.answers.remove(0)?.receipt)
    }

    /// The player's receipts after the request, oldest first.
    pub fn history(&mut self, request: Request) -> Result<Vec<&Receipt>, Problem> {
        let (id, reply) = self.memory.run(request);
        reply.player?;
        Ok(self.memory.receipts.iter().map(Arc::as_ref).filter(|it| it.player == id).collect())
    }
}
