//! The requests to the server: at most one of each kind at a time, tried again with backoff.
//!
//! Times are on the steady clock.

use crate::{io::Effect, random::Random};

const FIRST_RETRY_MS: i64 = 500;
const LONGEST_RETRY_MS: i64 = 15_000;
/// A proxy's mistaken header must not silence the client for good.
const LONGEST_RETRY_AFTER_MS: i64 = 600_000;
/// A stream that lasted this long was healthy, and its end starts the backoff afresh.
const HEALTHY_STREAM_MS: i64 = 10_000;
/// A client that cannot predict reads the player no more often than this, however fast stats grow.
const SHORTEST_REREAD_MS: i64 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Sync,
    Economy,
    Player,
    Events,
}

/// A request that waits for its reply.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub kind: Kind,
    pub ticket: u32,
    pub sent_ms: i64,
    /// The newest version of the player that was known then.
    pub version: i64,
}

/// The state of one kind of request.
#[derive(Default)]
struct Slot {
    wanted: bool,
    under_way: Option<Request>,
    failures: u32,
    retry_at_ms: i64,
    /// From `Retry-After`. Unlike backoff, this is never cut short.
    barred_until_ms: i64,
}

impl Slot {
    fn due_ms(&self) -> Option<i64> {
        (self.wanted && self.under_way.is_none())
            .then(|| self.retry_at_ms.max(self.barred_until_ms))
    }
}

#[derive(Default)]
pub(crate) struct Requests {
    slots: [Slot; 4],
    tickets: u32,
    /// The ticket of the latest stream that has brought an event.
    heard: u32,
    reread_from_ms: i64,
    /// When an empty `sync` last brought no dice.
    pub asked_in_vain_ms: Option<i64>,
}

impl Requests {
    pub fn want(&mut self, kind: Kind, wanted: bool) {
        self.slots[kind as usize].wanted = wanted;
    }

    /// Asks for a read of the player that stands in for a prediction.
    pub fn reread(&mut self, now_ms: i64) {
        if now_ms >= self.reread_from_ms && self.slots[Kind::Player as usize].under_way.is_none() {
            self.reread_from_ms = now_ms + SHORTEST_REREAD_MS;
            self.want(Kind::Player, true);
        }
    }

    /// A clock that is ahead of the server's sees a run too early, and must not ask without pause.
    pub fn may_ask_for_dice(&self, now_ms: i64) -> bool {
        self.asked_in_vain_ms.is_none_or(|asked_ms| now_ms - asked_ms >= SHORTEST_REREAD_MS)
    }

    pub fn due_ms(&self) -> Option<i64> {
        self.slots.iter().filter_map(Slot::due_ms).min()
    }

    /// Gives the ticket if a request of this kind is due.
    pub fn start(&mut self, kind: Kind, sent_ms: i64, version: i64) -> Option<u32> {
        let slot = &mut self.slots[kind as usize];
        slot.due_ms().filter(|due_ms| *due_ms <= sent_ms)?;
        self.tickets += 1;
        let ticket = self.tickets;
        (slot.wanted, slot.under_way) = (false, Some(Request { kind, ticket, sent_ms, version }));
        Some(ticket)
    }

    pub fn is_streaming(&self, ticket: u32) -> bool {
        self.slots[Kind::Events as usize].under_way.is_some_and(|it| it.ticket == ticket)
    }

    pub fn is_first_event(&mut self, ticket: u32) -> bool {
        std::mem::replace(&mut self.heard, ticket) != ticket
    }

    /// `None` for a request that was aborted or has had its reply.
    pub fn finish(&mut self, ticket: u32) -> Option<Request> {
        self.slots.iter_mut().find_map(|slot| slot.under_way.take_if(|it| it.ticket == ticket))
    }

    pub fn abort(&mut self, kind: Kind, effects: &mut Vec<Effect>) {
        if let Some(Request { ticket, .. }) = self.slots[kind as usize].under_way.take() {
            effects.push(Effect::Abort { ticket });
        }
    }

    /// What has just recovered is a sign that the rest will, too.
    pub fn succeed(&mut self, kind: Kind) {
        if std::mem::take(&mut self.slots[kind as usize].failures) > 0 {
            self.hurry();
        }
    }

    /// The jitter keeps players from returning in step after an outage.
    pub fn fail(
        &mut self,
        request: Request,
        now_ms: i64,
        retry_after_ms: i64,
        random: &mut Random,
    ) {
        let slot = &mut self.slots[request.kind as usize];
        if request.kind == Kind::Events && now_ms - request.sent_ms >= HEALTHY_STREAM_MS {
            slot.failures = 0;
        }
        let half_ms = (FIRST_RETRY_MS << slot.failures.min(8)).min(LONGEST_RETRY_MS) / 2;
        slot.failures += 1;
        slot.wanted = true;
        slot.retry_at_ms = now_ms + half_ms + random.below(half_ms);
        if retry_after_ms > 0 {
            let wait_ms = retry_after_ms.min(LONGEST_RETRY_AFTER_MS);
            slot.barred_until_ms = now_ms + wait_ms + random.below(FIRST_RETRY_MS);
        }
    }

    /// Ends every backoff.
    pub fn hurry(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.retry_at_ms = 0);
    }

    pub fn failures(&self, kind: Kind) -> u32 {
        self.slots[kind as usize].failures
    }

    /// Whether the economy and the player have both been read, or one of them could not be.
    pub fn has_tried(&self) -> bool {
        let [economy, player] =
            [Kind::Economy, Kind::Player].map(|kind| &self.slots[kind as usize]);
        economy.failures + player.failures > 0 || economy.under_way.or(player.under_way).is_none()
    }
}
