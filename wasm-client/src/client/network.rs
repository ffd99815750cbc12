//! What to ask the server and when, and what its replies mean.

use serde::Deserialize;
use uuid::Uuid;

use super::Client;
use crate::{
    Effect, Route, Status,
    json::{from_json, from_value, parse, to_json},
    line::{Flight, Line},
    outbox::{MAX_BATCH, Stage, Verdict},
    rulebook::Rulebook,
    state::State,
    unpredicted,
};

/// A first visit has no stored view to fall back on, so it tries this often before it fails.
const CONNECT_ATTEMPTS: u32 = 3;
/// A stream that lasted this long was healthy, and its end starts the backoff afresh.
const HEALTHY_STREAM_MS: i64 = 10_000;
/// A client that cannot predict reads the player no more often than this, however fast stats grow.
const SHORTEST_REREAD_MS: i64 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sync,
    Economy,
    Player,
    Events,
}

const KINDS: [Kind; 4] = [Kind::Sync, Kind::Economy, Kind::Player, Kind::Events];

#[derive(Default)]
pub(super) struct Network {
    lines: [Line; 4],
    tickets: u32,
    /// The commands of the latest `sync`.
    batch: Vec<Uuid>,
    /// How often the batch was halved because the server or a proxy rejected it whole.
    halvings: u32,
    /// On the steady clock, the earliest time for the next read that stands in for a prediction.
    reread_from_ms: i64,
}

impl Network {
    pub fn due_ms(&self) -> Option<i64> {
        self.lines.iter().filter_map(Line::due_ms).min()
    }

    /// Whether the economy and the player have both been read, or one of them could not be.
    pub fn has_tried(&self) -> bool {
        let reads = [Kind::Economy, Kind::Player].map(|kind| &self.lines[kind as usize]);
        reads.iter().any(|line| line.failures > 0) || reads.iter().all(|line| line.flight.is_none())
    }

    pub fn is_retrying_sync(&self) -> bool {
        self.lines[Kind::Sync as usize].failures > 0
    }

    fn line(&mut self, kind: Kind) -> &mut Line {
        &mut self.lines[kind as usize]
    }

    fn flight(&self, ticket: u32) -> Option<(Kind, Flight)> {
        KINDS.into_iter().find_map(|kind| {
            Some((kind, self.lines[kind as usize].flight.filter(|flight| flight.ticket == ticket)?))
        })
    }
}

/// An error that came from statledger, and not from a proxy.
#[derive(Deserialize)]
pub(super) struct Problem {
    pub code: String,
    #[serde(default)]
    pub detail: String,
}

fn is_transient(status: u16) -> bool {
    matches!(status, 0 | 401 | 429 | 500..)
}

impl Client {
    pub(super) fn read_player(&mut self) {
        self.network.line(Kind::Player).wanted = true;
    }

    pub(super) fn read_economy(&mut self) {
        self.network.line(Kind::Economy).wanted = true;
    }

    /// Without a prediction, only the server can say what the end of a countdown has changed.
    pub(super) fn keep_unpredicted_view_fresh(&mut self) {
        let now_ms = self.clock.steady_ms();
        let is_stale = |state| unpredicted::stale_at_ms(state) <= self.clock.now_ms();
        if self.leads
            && now_ms >= self.network.reread_from_ms
            && self.network.lines[Kind::Player as usize].flight.is_none()
            && self.unpredicted_state().is_some_and(is_stale)
        {
            self.network.reread_from_ms = now_ms + SHORTEST_REREAD_MS;
            self.read_player();
        }
    }

    pub(super) fn wake(&mut self) {
        self.network.lines.iter_mut().for_each(Line::hurry);
        self.read_player();
        if self.leads {
            self.effects.push(Effect::Load);
        }
    }

    /// After sleep, what was under way is probably dead, and would tell a time long past.
    pub(super) fn ask_the_time(&mut self) {
        self.abort(Kind::Player);
        self.restart_stream();
        self.wake();
    }

    pub(super) fn take_or_leave_lines(&mut self) {
        self.abort(Kind::Sync);
        self.restart_stream();
    }

    pub(super) fn restart_stream(&mut self) {
        self.abort(Kind::Events);
        self.network.line(Kind::Events).wanted = self.leads && self.listens;
    }

    fn abort(&mut self, kind: Kind) {
        if let Some(Flight { ticket, .. }) = self.network.line(kind).flight.take() {
            self.effects.push(Effect::Abort { ticket });
        }
    }

    /// Starts every request that is due.
    pub(super) fn send(&mut self) {
        self.network.line(Kind::Sync).wanted =
            self.leads && self.outbox.sendable().next().is_some();
        let (sent_ms, version) = (self.clock.steady_ms(), self.version());
        for kind in KINDS {
            if self.network.line(kind).due_ms().is_none_or(|due_ms| due_ms > sent_ms) {
                continue;
            }
            let route = match kind {
                Kind::Sync => Route::Sync { body: self.next_batch() },
                Kind::Economy => Route::Economy,
                Kind::Player => Route::Player { min_version: version },
                Kind::Events => Route::Events,
            };
            self.network.tickets += 1;
            let ticket = self.network.tickets;
            let line = self.network.line(kind);
            (line.wanted, line.flight) = (false, Some(Flight { ticket, sent_ms, version }));
            self.effects.push(Effect::Request { ticket, route });
        }
    }

    fn next_batch(&mut self) -> String {
        self.network.batch.clear();
        let mut body = String::from(r#"{"commands":["#);
        for entry in self.outbox.sendable().take(MAX_BATCH >> self.network.halvings) {
            body += if self.network.batch.is_empty() { "" } else { "," };
            body += &entry.text;
            entry.stage = Stage::InDoubt;
            self.network.batch.push(entry.id);
        }
        body + "]}"
    }

    pub(super) fn reply(&mut self, ticket: u32, status: u16, retry_after_ms: i64, body: &str) {
        let Some((kind, flight)) = self.network.flight(ticket) else { return };
        let now_ms = self.clock.steady_ms();
        self.network.line(kind).flight = None;
        self.erased |= status == 410 && parse(body)["code"].as_str() == Some("player_erased");
        let understood = match (kind, status) {
            (Kind::Events, _) => return self.stream_ended(flight, retry_after_ms),
            (Kind::Sync, 200) => self.synced(flight, body),
            (Kind::Sync, _) => self.batch_rejected(status, body),
            (Kind::Economy, 200) => self.economy_read(body),
            (Kind::Player, 200) => self.player_read(flight, body),
            (Kind::Economy | Kind::Player, _) => None,
        };
        if understood.is_some() {
            // What has just recovered is a sign that the rest will, too.
            if std::mem::take(&mut self.network.line(kind).failures) > 0 {
                self.network.lines.iter_mut().for_each(Line::hurry);
            }
            return self.set_status(Status::Online);
        }
        self.network.lines[kind as usize].fail(now_ms, retry_after_ms, &mut self.random);
        self.set_status(match status {
            401 | 403 | 410 => Status::Unauthenticated,
            429 => Status::Online,
            _ => Status::Offline,
        });
        let hopeless = kind != Kind::Sync && (status == 401 || !is_transient(status));
        if hopeless || self.network.line(kind).failures >= CONNECT_ATTEMPTS {
            self.give_up_connecting(status, body);
        }
    }

    fn give_up_connecting(&mut self, status: u16, body: &str) {
        let blank = !self.has_view();
        if self.connecting_until_ms.take_if(|_| blank).is_some() {
            self.effects.push(match from_json(body) {
                Some(Problem { code, detail }) => Effect::Fail { code, detail },
                None if status == 0 => {
                    Effect::Fail { code: "unavailable".into(), detail: String::new() }
                }
                None => Effect::Fail {
                    code: "unavailable".into(),
                    detail: "what answered is not a statledger server".into(),
                },
            });
        }
    }

    fn economy_read(&mut self, body: &str) -> Option<()> {
        self.rulebook = Some(Rulebook::parse(body)?);
        // Prices are not in the view, and after a restore even its `economy` may stay the same.
        self.shown = None;
        self.effects.push(Effect::SaveEconomy { economy: Rulebook::to_store(body) });
        Some(())
    }

    fn player_read(&mut self, flight: Flight, body: &str) -> Option<()> {
        let state = State::from_view(parse(body))?;
        self.erased = false;
        // `min_version` rules out a stale cache. So a lower version at a later time means that the
        // database was restored or replaced, and the known one may never be reached again.
        let behind = state.version < flight.version;
        let later = self.confirmed.as_ref().is_some_and(|old| state.now_ms > old.now_ms);
        if !behind || later || self.connecting_until_ms.is_some() {
            self.clock.observe(state.now_ms, Some(flight.sent_ms));
            self.propose(state, behind);
        }
        Some(())
    }

    /// A reply counts whole or not at all. Sending again what already has a receipt is harmless,
    /// and it means that verdicts always come with the state that includes them.
    fn synced(&mut self, flight: Flight, body: &str) -> Option<()> {
        let mut reply = parse(body);
        let state = reply.get_mut("player").and_then(|view| self.completed(view.take()));
        self.erased &= state.is_none();
        let results = reply.get("results")?.as_array()?;
        let mut verdicts = Vec::new();
        for (position, &id) in self.network.batch.iter().enumerate() {
            let result = results.get(position)?;
            let status = from_value(result.get("status")?)?;
            if is_transient(status) || (status == 200 && state.is_none()) {
                return None;
            }
            verdicts.push(Verdict { id, status, body: to_json(result.get("body")?) });
        }
        match &state {
            Some(state) if state.version >= flight.version => {
                self.clock.observe(state.now_ms, Some(flight.sent_ms));
            }
            _ => self.read_player(),
        }
        self.confirm(state, false, &verdicts);
        if self.outbox.entries.is_empty() {
            self.network.halvings = 0;
        }
        Some(())
    }

    /// Narrows a rejected batch down to the command at fault, so that it cannot block the rest.
    fn batch_rejected(&mut self, status: u16, body: &str) -> Option<()> {
        let size = self.network.batch.len();
        if matches!(status, 400 | 413 | 422) && size > 1 {
            while MAX_BATCH >> self.network.halvings >= size {
                self.network.halvings += 1;
            }
            return Some(());
        }
        from_json::<Problem>(body).filter(|_| matches!(status, 400 | 410 | 413 | 422))?;
        let verdict = |&id| Verdict { id, status, body: body.into() };
        let verdicts: Vec<_> = self.network.batch.iter().map(verdict).collect();
        self.network.halvings = 0;
        self.confirm(None, false, &verdicts);
        Some(())
    }

    pub(super) fn event(&mut self, ticket: u32, name: &str, data: &str) {
        if self.network.flight(ticket).is_none() {
            return;
        }
        if name == "economy" {
            self.read_economy();
            self.read_player();
        } else if name == "player" {
            // The stream leaves out the members that it last sent, which may have been replaced.
            let Some(state) = self.completed(parse(data)) else { return self.read_player() };
            self.clock.observe(state.now_ms, None);
            self.propose(state, false);
        }
    }

    /// A read follows each attempt. It finds out whether the server is there at all, and
    /// keeps the view fresh where streams never get through.
    fn stream_ended(&mut self, flight: Flight, retry_after_ms: i64) {
        let now_ms = self.clock.steady_ms();
        let stream = self.network.line(Kind::Events);
        if now_ms - flight.sent_ms >= HEALTHY_STREAM_MS {
            stream.failures = 0;
        }
        stream.fail(now_ms, retry_after_ms, &mut self.random);
        self.read_player();
    }
}
