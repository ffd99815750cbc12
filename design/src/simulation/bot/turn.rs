//! One turn of a simulated player: which action they pick, and how much of it.

use std::borrow::Cow;

use statledger_shared::{Caller, Draft, Perform, Player};
use uuid::Uuid;

use super::{Bot, Flows, Whims};
use crate::simulation::whims::TRIES;

impl<'a> Bot<'a> {
    /// Picks among the actions that would pass, by the kind's preferences. False if there is none.
    pub(super) fn take_turn(&mut self, now_ms: i64, flows: &mut Flows) -> bool {
        let (mut draft, stage) = (self.draft(now_ms, flows), self.stage);
        let mut untried = Vec::with_capacity(stage.actions.len());
        let mut open = Vec::new();
        for (number, entry) in stage.actions.iter().enumerate() {
            let record = &self.records[number];
            let is_wanted = record.weight > 0.0;
            if entry.action.caller == Caller::Server {
                continue;
            }
            // The report must know whether it was open today. After that it is tried only if picked.
            if record.last_open_day < self.days_played {
                let Some(request) = self.consider(&draft, number) else { continue };
                open.push((number, request));
            }
            untried.extend(is_wanted.then_some(number));
        }
        self.work += stage.actions.len() as u64 / 16;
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
        let mut rest = self.luck.fraction() * weights.clone().sum::<f64>();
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
        let entry = &self.stage.actions[number];
        for failed in 0..if entry.action.args.is_empty() { 1 } else { TRIES } {
            if self.work >= self.most_work {
                break;
            }
            self.work += entry.effort;
            let request = self.request(number, draft.player(), failed);
            match draft.obstacle(&request, &self.luck) {
                None => {
                    self.note_open(number, draft.player());
                    return Some(request);
                }
                refusal => self.records[number].last_refusal = refusal,
            }
        }
        None
    }

    pub(super) fn request(
        &mut self,
        number: usize,
        player: &Player,
        failed: u32,
    ) -> Cow<'a, Perform> {
        let (stage, kind) = (self.stage, self.kind);
        let entry = &stage.actions[number];
        let mut request = Cow::Borrowed(&entry.request);
        if !entry.action.args.is_empty() {
            let whims = Whims { stage, kind, entry, player };
            request.to_mut().args = whims.draw(&entry.action.args, failed, &mut self.luck);
        }
        request
    }

    pub(super) fn note_open(&mut self, number: usize, player: &Player) {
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
        let entry = &self.stage.actions[number];
        let (most, is_free) = (entry.action.max_quantity, entry.action.cost.is_empty());
        while request.quantity < most && (is_free || self.luck.fraction() < 0.5) {
            let more = Perform { quantity: most.min(2 * request.quantity), ..(*request).clone() };
            let is_slow = entry.action.unit_by_unit || !entry.action.loot.is_empty();
            self.work += entry.effort * if is_slow { more.quantity as u64 } else { 1 };
            if draft.obstacle(&more, &self.luck).is_some() {
                break;
            }
            request = Cow::Owned(more);
        }
        request
    }

    pub(super) fn perform(
        &mut self,
        draft: &mut Draft,
        number: usize,
        request: &Perform,
        caller: Caller,
    ) -> bool {
        let entry = &self.stage.actions[number];
        let id = if entry.action.hold.is_some() { self.next_hold_id() } else { Uuid::nil() };
        self.work += entry.effort;
        let outcome = draft.attempt(id, request, caller, &mut self.luck);
        let record = &mut self.records[number];
        match &outcome {
            Ok(()) => record.uses = record.uses.saturating_add(request.quantity),
            Err(refusal) => record.last_refusal = Some(refusal.clone()),
        }
        outcome.is_ok()
    }
}
