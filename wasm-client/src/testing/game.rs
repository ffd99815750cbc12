//! The write path of one game: its clock, its versions of the economy, and `decide` on its store.

use std::sync::Arc;

use statledger_shared::{
    Command, Counter, Economy, PlayerId, Receipt, Rules,
    decide::{CommandError, MissingRecords, Reply, Request, Secrets, decide},
    file::{self, CALENDAR_END_MS},
};

use super::{Fields, Problem, store::Store};
use crate::Random;

pub(super) struct Game {
    pub store: Store,
    pub random: Random,
    secrets: Secrets,
    now_ms: i64,
    versions: Vec<Arc<Economy>>,
    /// The text of the current version.
    source: Option<String>,
}

impl Game {
    pub fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let ids = random.id(0);
        let secrets = Secrets { ids, dice: std::array::from_fn(|_| random.below(256) as u8) };
        let (store, versions, source) = Default::default();
        Self { store, random, secrets, now_ms: 0, versions, source }
    }

    pub fn now_ms(&self) -> i64 {
        self.now_ms
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.versions)
    }

    /// Moves the clock, and then ends the holds that are due, as a server's sweeper does.
    pub fn move_clock(&mut self, to_ms: i64) -> Result<(), Problem> {
        if !(self.now_ms..CALENDAR_END_MS).contains(&to_ms) {
            return Err(Problem::bad_request("a game's clock runs only from 1970 to 2199"));
        }
        self.now_ms = to_ms;
        for player in self.store.due(to_ms) {
            self.run(Request::new(player, Vec::new()));
        }
        Ok(())
    }

    /// Gives the current version, which stays the same if the text does.
    pub fn publish(&mut self, source: &str) -> Result<i64, Problem> {
        // Node keeps a file's byte order mark in its text, where the server's reader drops it.
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        if self.source.as_deref() != Some(source) {
            let economy =
                file::parse(source).map_err(|mistakes| Problem::bad_economy(source, &mistakes))?;
            let economy = statledger_shared::publish(
                economy,
                self.now_ms,
                self.versions.last().map(Arc::as_ref),
            );
            self.store.totals.add_pools(&economy);
            self.versions.push(Arc::new(economy));
            self.source = Some(source.into());
        }
        Ok(self.rules().current().version)
    }

    /// Gives the player's id, also if the request named their account, and the reply.
    pub fn run(&mut self, mut request: Request) -> (PlayerId, Reply) {
        let mut missing = MissingRecords::default();
        loop {
            let records = self.store.load(&request, &missing, self.now_ms);
            let mut decision = decide(records, [&request], self.rules(), self.secrets);
            match decision.replies.remove(0) {
                Err(more) => missing.extend(more),
                Ok(Reply { player: Err(CommandError::StandsFor(guest)), .. }) => {
                    request.player = guest;
                }
                Ok(reply) => {
                    self.store.commit(decision.effects);
                    return (request.player, reply);
                }
            }
        }
    }

    /// Runs one command in this request, and gives its receipt.
    pub fn command(&mut self, request: Request, command: Command) -> Result<Arc<Receipt>, Problem> {
        let (_, mut reply) = self.run(Request { commands: vec![command], ..request });
        Ok(reply.answers.remove(0)?.receipt)
    }

    /// The name of the pool that a call is about.
    pub fn pool(&self, fields: &mut Fields) -> Result<String, Problem> {
        let name: String = fields.required("pool")?;
        if !self.rules().current().pools.contains_key(&name) {
            return Err(undefined("pool", &name));
        }
        Ok(name)
    }

    /// The name, the key and the definition of the counter that a call is about.
    pub fn counter(&self, fields: &mut Fields) -> Result<(String, String, Counter), Problem> {
        let (name, key): (String, String) =
            (fields.required("counter")?, fields.or_default("key")?);
        let counters = &self.rules().current().counters;
        let counter = *counters.get(&name).ok_or_else(|| undefined("counter", &name))?;
        if key.chars().count() > 128 || key.contains(char::is_control) {
            let detail = "a counter's `key` has up to 128 characters, and no control characters";
            return Err(Problem::bad_request(detail));
        }
        Ok((name, key, counter))
    }
}

fn undefined(kind: &str, name: &str) -> Problem {
    Problem::new(404, "not_found", format!("the economy has no {kind} {name:?}"))
}
