//! One simulated player, their day, and which action they pick at each turn.

use std::{borrow::Cow, mem};

use jiff::civil::Date;
use statledger_shared::{
    Action, Amounts, Caller, Draft, End, OnTimeout, Perform, Player, Refusal, RefusalCode as Code,
    rules,
};

use super::{
    arguments::{ArgumentPicker, TRIES},
    catalog::Catalog,
    flows::Flows,
    population::Kind,
};
use crate::game::{SeededWorld, fresh_id};

/// A session starts up to this long after its time, so that players do not move in step.
const LATENESS_MS: i64 = 30 * 60_000;
/// A player with nothing to do looks again after this long, or at their own pace if that is slower.
const PATIENCE_MS: i64 = 60_000;
/// So many steps of automatic actions take as long as one try of a plain action.
const STEPS_PER_WORK: u64 = 100;

pub struct Bot<'a> {
    catalog: &'a Catalog<'a>,
    pub kind: &'a Kind,
    /// Empty until the first session.
    pub player: Player,
    /// For each action in the catalog.
    pub records: Vec<Record>,
    pub days_played: usize,
    /// Today's time in sessions, and the part of it with nothing to do.
    pub played_ms: i64,
    pub waited_ms: i64,
    /// How much has been tried, and how much may be before the bot stops playing.
    pub work: u64,
    pub most_work: u64,
    /// Two sets of dice, so that a player keeps their hours when the economy changes.
    habits: SeededWorld,
    world: SeededWorld,
    holds_opened: u64,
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
    /// The refusal of the try that came nearest to passing, on the latest day with any.
    pub obstacle: Option<Refusal>,
    obstacle_day: usize,
}

impl Record {
    /// A player who has just used up their energy is refused for that, but what keeps them from the
    /// action is whatever they lack even with full energy.
    fn note(&mut self, refusal: Refusal, action: &Action, day: usize) {
        // A bot names only its own instances, so such an argument means that it has too few.
        let kind =
            refusal.argument.as_ref().and_then(|name| action.args.get(name)?.instance.clone());
        let lacks = |kind| Refusal { stat: Some(kind), ..Code::Insufficient.into() };
        let refusal = kind.map_or(refusal, lacks);
        // The checks run in this order. Having had all of one member says nothing of the others.
        let progress = |refusal: &Refusal| {
            let is_sated = !action.args.is_empty()
                && matches!(refusal.code, Code::LimitReached | Code::NoReward | Code::OverMax);
            let condition = action.when.iter().position(|it| it.name == refusal.condition);
            (!is_sated, refusal.code, condition, refusal.stat.clone())
        };
        let today = self.obstacle.as_ref().filter(|_| self.obstacle_day == day);
        if today.is_none_or(|nearest| progress(nearest) < progress(&refusal)) {
            (self.obstacle, self.obstacle_day) = (Some(refusal), day);
        }
    }
}

impl<'a> Bot<'a> {
    pub fn new(catalog: &'a Catalog<'a>, kind: &'a Kind, seed: u64, number: u64) -> Self {
        let record = |name| Record {
            weight: kind.prefers.get(name).copied().unwrap_or(1.0),
            ..Record::default()
        };
        Self {
            catalog,
            kind,
            player: Player::default(),
            records: catalog.actions.iter().map(|entry| record(entry.name)).collect(),
            days_played: 0,
            played_ms: 0,
            waited_ms: 0,
            work: 0,
            most_work: u64::MAX,
            habits: SeededWorld::new(seed, 2 * number),
            world: SeededWorld::new(seed, 2 * number + 1),
            holds_opened: 0,
        }
    }

    /// Everyone plays their first session on the first day. `stock` is what the pools have left.
    pub fn play_day(&mut self, date: Date, stock: &mut Amounts, flows: &mut Flows) {
        (self.played_ms, self.waited_ms) = (0, 0);
        mem::swap(&mut self.world.stock, stock);
        let is_play_day = self.kind.days.contains(&date.weekday());
        for time in &self.kind.sessions {
            let start_ms =
                self.catalog.instant_ms(date, *time) + self.habits.between(0, LATENESS_MS);
            let attends = self.habits.fraction() < self.kind.attendance && is_play_day;
            if self.player.created_ms.is_none() {
                let new_player = self.catalog.game.rolling_rules(&self.world).create(start_ms);
                self.keep(new_player, None, flows);
            } else if !attends {
                continue;
            }
            self.days_played += usize::from(self.played_ms == 0);
            self.play_session(start_ms.max(self.player.at_ms), flows);
        }
        let end_ms = self.catalog.instant_ms(date, jiff::civil::Time::MAX);
        let draft = self.draft(end_ms, flows);
        self.keep(draft, None, flows);
        mem::swap(&mut self.world.stock, stock);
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
            let Some(number) = self.catalog.action_number(name) else { continue };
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
            let number = self.catalog.action_number(&hold.action);
            let is_ready = hold.ready_at_ms.is_none_or(|ready_ms| ready_ms <= now_ms);
            let Some(number) = number.filter(|_| is_ready) else { continue };
            let (mut draft, entry) = (self.draft(now_ms, flows), &self.catalog.actions[number]);
            let can_lose = hold.terms.on_timeout == OnTimeout::Forfeit;
            let (end, args) = if can_lose && self.world.fraction() >= self.kind.wins {
                (End::Forfeit, Default::default())
            } else {
                let (catalog, kind, player) = (self.catalog, self.kind, draft.player());
                let picker = ArgumentPicker { catalog, kind, entry, player };
                (End::Commit, picker.draw(&entry.action.commit_args, 0, &mut self.world))
            };
            self.work += entry.effort;
            // A hold that has just timed out is refused, and one whose commit is refused stays open.
            let caller = hold.terms.settled_by;
            if rules::end_hold(&mut draft, hold.id, end, &args, caller, &mut self.world).is_ok() {
                rules::set_off(&mut draft);
            }
            self.keep(draft, Some(number), flows);
        }
    }

    /// The player at that instant, who must be given back with [`Self::keep`].
    fn draft(&mut self, now_ms: i64, flows: &mut Flows) -> Draft<'a> {
        let rules = self.catalog.game.rolling_rules(&self.world);
        self.work += 1 + self.player.stats.len() as u64 / 4;
        while let Some((ended, _)) = rules.next_hold_end(&self.player, now_ms) {
            self.keep(ended, None, flows);
        }
        let steps_before = self.player.automatic.steps;
        let draft = rules.draft(self.take_player(), now_ms);
        self.work += (draft.player().automatic.steps - steps_before) as u64 / STEPS_PER_WORK;
        draft
    }

    /// Only what the player had of the pools stays behind, so that `keep` can tell what changed.
    fn take_player(&mut self) -> Player {
        let player = mem::take(&mut self.player);
        self.player.taken.clone_from(&player.taken);
        player
    }

    fn keep(&mut self, draft: Draft, action: Option<usize>, flows: &mut Flows) {
        for (name, runs) in draft.ran() {
            if let Some(number) = self.catalog.action_number(name) {
                self.records[number].uses += runs;
                self.note_open(number, draft.player());
            }
        }
        let before = mem::replace(&mut self.player, flows.book(self.catalog, draft, action));
        let returned = before.taken.iter().map(|(pool, amount)| (pool, *amount));
        for (pool, by) in returned.chain(self.player.taken.iter().map(|(pool, n)| (pool, -n))) {
            self.world.stock.get_mut(pool).into_iter().for_each(|stock| *stock += by);
        }
    }

    /// Picks among the actions that would pass, by the kind's preferences. False if there is none.
    fn take_turn(&mut self, now_ms: i64, flows: &mut Flows) -> bool {
        let (mut draft, catalog) = (self.draft(now_ms, flows), self.catalog);
        let mut untried = Vec::with_capacity(catalog.actions.len());
        let mut open = Vec::new();
        for (number, entry) in catalog.actions.iter().enumerate() {
            let record = &self.records[number];
            let is_wanted = record.weight > 0.0;
            if !entry.action.is_for_players() {
                continue;
            }
            // The report must know whether it was open today. After that it is tried only if picked.
            if record.last_open_day < self.days_played {
                let Some(request) = self.consider(&draft, number) else { continue };
                open.push((number, request));
            }
            untried.extend(is_wanted.then_some(number));
        }
        self.work += catalog.actions.len() as u64 / 16;
        while let Some(number) = self.pick(&mut untried) {
            let known = open.iter().position(|(of, _)| *of == number);
            let known = known.map(|place| open.swap_remove(place).1);
            if let Some(request) = known.or_else(|| self.consider(&draft, number)) {
                let request = self.in_bulk(&draft, number, request);
                self.perform(&mut draft, number, &request, Caller::Player);
                self.keep(draft, Some(number), flows);
                return true;
            }
        }
        self.keep(draft, None, flows);
        false
    }

    fn pick(&mut self, untried: &mut Vec<usize>) -> Option<usize> {
        let weights = untried.iter().map(|number| self.records[*number].weight);
        let mut rest = self.world.fraction() * weights.clone().sum::<f64>();
        let is_reached = |weight| {
            rest -= weight;
            rest < 0.0
        };
        let place = { weights }.position(is_reached).or(untried.len().checked_sub(1))?;
        self.work += untried.len() as u64 / 256;
        Some(untried.swap_remove(place))
    }

    /// A request for one unit that would pass, if the player can think of one.
    fn consider(&mut self, draft: &Draft, number: usize) -> Option<Cow<'a, Perform>> {
        let entry = &self.catalog.actions[number];
        for failed in 0..if entry.action.args.is_empty() { 1 } else { TRIES } {
            if self.work >= self.most_work {
                break;
            }
            self.work += entry.effort;
            let request = self.request(number, draft.player(), failed);
            match rules::obstacle(draft, &request, Caller::Player, &self.world) {
                None => {
                    self.note_open(number, draft.player());
                    return Some(request);
                }
                Some(refusal) => self.records[number].note(refusal, entry.action, self.days_played),
            }
        }
        None
    }

    fn request(&mut self, number: usize, player: &Player, failed: u32) -> Cow<'a, Perform> {
        let (catalog, kind) = (self.catalog, self.kind);
        let entry = &catalog.actions[number];
        let mut request = Cow::Borrowed(&entry.request);
        if !entry.action.args.is_empty() {
            let picker = ArgumentPicker { catalog, kind, entry, player };
            request.to_mut().args = picker.draw(&entry.action.args, failed, &mut self.world);
        }
        request
    }

    fn note_open(&mut self, number: usize, player: &Player) {
        let record = &mut self.records[number];
        record.first_open_ms.get_or_insert(player.at_ms - player.created_ms.unwrap_or(0));
        record.last_open_day = self.days_played;
    }

    /// The quantity doubles while that passes: always for what is free, and otherwise on the toss of
    /// a coin.
    fn in_bulk(
        &mut self,
        draft: &Draft,
        number: usize,
        mut request: Cow<'a, Perform>,
    ) -> Cow<'a, Perform> {
        let entry = &self.catalog.actions[number];
        let (most, is_free) = (entry.action.max_quantity, entry.action.cost.is_empty());
        while request.quantity < most && (is_free || self.world.fraction() < 0.5) {
            let more = Perform { quantity: most.min(2 * request.quantity), ..(*request).clone() };
            let is_slow = entry.action.unit_by_unit || !entry.action.loot.is_empty();
            self.work += entry.effort * if is_slow { more.quantity as u64 } else { 1 };
            if rules::obstacle(draft, &more, Caller::Player, &self.world).is_some() {
                break;
            }
            request = Cow::Owned(more);
        }
        request
    }

    fn perform(
        &mut self,
        draft: &mut Draft,
        number: usize,
        request: &Perform,
        caller: Caller,
    ) -> bool {
        let entry = &self.catalog.actions[number];
        self.holds_opened += u64::from(entry.action.hold.is_some());
        let id = fresh_id(draft.player(), self.holds_opened);
        self.work += entry.effort;
        let outcome = rules::attempt(draft, id, request, caller, &mut self.world);
        let record = &mut self.records[number];
        match &outcome {
            Ok(()) => {
                record.uses = record.uses.saturating_add(request.quantity);
                rules::set_off(draft);
            }
            Err(refusal) => record.note(refusal.clone(), entry.action, self.days_played),
        }
        outcome.is_ok()
    }
}
