//! One simulated player, and their day.

mod turn;

use std::mem;

use jiff::civil::Date;
use statledger_shared::{Amounts, Caller, Draft, End, OnTimeout, Player, Refusal};
use uuid::Uuid;

use super::{flows::Flows, population::Kind, stage::Stage, whims::Whims};
use crate::game::Luck;

/// A session starts up to this long after its time, so that players do not move in step.
const LATENESS_MS: i64 = 30 * 60_000;
/// A player with nothing to do looks again after this long, or at their own pace if that is slower.
const PATIENCE_MS: i64 = 60_000;

pub struct Bot<'a> {
    stage: &'a Stage<'a>,
    pub kind: &'a Kind,
    /// Empty until the first session.
    pub player: Player,
    /// For each action on the stage.
    pub records: Vec<Record>,
    pub days_played: usize,
    /// Today's time in sessions, and the part of it with nothing to do.
    pub played_ms: i64,
    pub waited_ms: i64,
    /// How much has been tried, and how much may be before the bot stops playing.
    pub work: u64,
    pub most_work: u64,
    /// Two sets of dice, so that a player keeps their hours when the economy changes.
    habits: Luck,
    luck: Luck,
    holds_opened: u128,
}

/// What a player has met with one action.
#[derive(Clone, Default)]
pub struct Record {
    weight: f64,
    next_purchase_ms: i64,
    pub uses: i64,
    /// The player's age when they could first have performed it.
    pub first_open_ms: Option<i64>,
    /// `days_played` when they last could.
    pub last_open_day: usize,
    pub last_refusal: Option<Refusal>,
}

impl<'a> Bot<'a> {
    pub fn new(stage: &'a Stage<'a>, kind: &'a Kind, seed: u64, number: u64) -> Self {
        let record = |name| Record {
            weight: kind.prefers.get(name).copied().unwrap_or(1.0),
            ..Record::default()
        };
        Self {
            stage,
            kind,
            player: Player::default(),
            records: stage.actions.iter().map(|entry| record(entry.name)).collect(),
            days_played: 0,
            played_ms: 0,
            waited_ms: 0,
            work: 0,
            most_work: u64::MAX,
            habits: Luck::new(seed, 2 * number),
            luck: Luck::new(seed, 2 * number + 1),
            holds_opened: 0,
        }
    }

    /// Everyone plays their first session on the first day. `stock` is what the pools have left.
    pub fn play_day(&mut self, date: Date, stock: &mut Amounts, flows: &mut Flows) {
        (self.played_ms, self.waited_ms) = (0, 0);
        mem::swap(&mut self.luck.stock, stock);
        let is_play_day = self.kind.days.contains(&date.weekday());
        for time in &self.kind.sessions {
            let start_ms = self.stage.instant_ms(date, *time) + self.habits.between(0, LATENESS_MS);
            let attends = self.habits.fraction() < self.kind.attendance && is_play_day;
            if self.player.created_ms.is_none() {
                self.player =
                    flows.book(self.stage, self.stage.game.rules().create(start_ms), None);
            } else if !attends {
                continue;
            }
            self.days_played += usize::from(self.played_ms == 0);
            self.play_session(start_ms.max(self.player.at_ms), flows);
        }
        let end_ms = self.stage.instant_ms(date, jiff::civil::Time::MAX);
        let draft = self.draft(end_ms, flows);
        self.keep(draft, None, flows);
        mem::swap(&mut self.luck.stock, stock);
    }

    fn play_session(&mut self, start_ms: i64, flows: &mut Flows) {
        let (mut now_ms, end_ms) = (start_ms, start_ms + self.kind.length_ms);
        self.buy(now_ms, flows);
        while now_ms < end_ms && self.work < self.most_work {
            self.end_ready_holds(now_ms, flows);
            let opened = self.holds_opened;
            if !self.take_turn(now_ms, flows) {
                let wait_ms = PATIENCE_MS.max(self.kind.pace_ms).min(end_ms - now_ms);
                self.waited_ms += wait_ms;
                now_ms += wait_ms;
                continue;
            }
            // A match is played to its end. A hold that takes longer than a session is left to run.
            let hold = self.player.holds.last().filter(|_| self.holds_opened > opened);
            let ready_ms = hold.map(|hold| hold.ready_at_ms.unwrap_or(now_ms));
            let busy_ms = ready_ms.filter(|ready_ms| ready_ms - now_ms <= self.kind.length_ms);
            if let Some(busy_ms) = busy_ms {
                self.end_ready_holds(busy_ms, flows);
            }
            now_ms = (now_ms + self.kind.pace_ms).max(busy_ms.unwrap_or(0));
        }
        self.played_ms += self.kind.length_ms;
    }

    /// The backend performs what is due, once at the start of a session. A refusal is tried again.
    fn buy(&mut self, now_ms: i64, flows: &mut Flows) {
        for (name, every_ms) in &self.kind.buys {
            let Some(number) = self.stage.action_number(name) else { continue };
            let due_ms = self.records[number].next_purchase_ms;
            if due_ms > now_ms {
                continue;
            }
            let mut draft = self.draft(now_ms, flows);
            let request = self.request(number, draft.player(), 0).into_owned();
            if self.perform(&mut draft, number, &request, Caller::Server) {
                self.note_open(number, draft.player());
                // Counted from when it was due, or a daily purchase would slip by a session each day.
                let from_ms =
                    if now_ms - due_ms < *every_ms { due_ms } else { now_ms - LATENESS_MS };
                self.records[number].next_purchase_ms = from_ms + every_ms;
            }
            self.keep(draft, Some(number), flows);
        }
    }

    /// Where the server settles a hold, it does so as the player's game ends.
    fn end_ready_holds(&mut self, now_ms: i64, flows: &mut Flows) {
        for hold in self.player.holds.clone() {
            let number = self.stage.action_number(&hold.action);
            let is_ready = hold.ready_at_ms.is_none_or(|ready_ms| ready_ms <= now_ms);
            let Some(number) = number.filter(|_| is_ready) else { continue };
            let (mut draft, entry) = (self.draft(now_ms, flows), &self.stage.actions[number]);
            let can_lose = hold.terms.on_timeout == OnTimeout::Forfeit;
            let (end, args) = if can_lose && self.luck.fraction() >= self.kind.wins {
                (End::Forfeit, Default::default())
            } else {
                let (stage, kind, player) = (self.stage, self.kind, draft.player());
                let whims = Whims { stage, kind, entry, player };
                (End::Commit, whims.draw(&entry.action.commit_args, 0, &mut self.luck))
            };
            self.work += entry.effort;
            // A hold that has just timed out is refused, and one whose commit is refused stays open.
            draft.end_hold(hold.id, end, &args, hold.terms.settled_by, &mut self.luck).ok();
            self.keep(draft, Some(number), flows);
        }
    }

    /// The player at that instant, who must be given back with [`Self::keep`].
    fn draft(&mut self, now_ms: i64, flows: &mut Flows) -> Draft<'a> {
        let rules = self.stage.game.rules();
        self.work += 1 + self.player.stats.len() as u64 / 4;
        while let Some((ended, _)) = rules.next_hold_end(&self.player, now_ms) {
            self.keep(ended, None, flows);
        }
        rules.draft(self.take_player(), now_ms)
    }

    /// Only what the player had of the pools stays behind, so that `keep` can tell what changed.
    fn take_player(&mut self) -> Player {
        let player = mem::take(&mut self.player);
        self.player.taken.clone_from(&player.taken);
        player
    }

    fn keep(&mut self, draft: Draft, action: Option<usize>, flows: &mut Flows) {
        let before = mem::replace(&mut self.player, flows.book(self.stage, draft, action));
        let returned = before.taken.iter().map(|(pool, amount)| (pool, *amount));
        for (pool, by) in returned.chain(self.player.taken.iter().map(|(pool, n)| (pool, -n))) {
            self.luck.stock.get_mut(pool).into_iter().for_each(|stock| *stock += by);
        }
    }

    fn next_hold_id(&mut self) -> Uuid {
        self.holds_opened += 1;
        Uuid::from_u128(self.holds_opened)
    }
}
