//! Takes a request's commands through the repeat check, their batch's terms and the rules.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use super::{
    allowance::Allowance,
    commands::{Command, fingerprint},
    context::{Context, Denial},
    dice::has_rolled,
    recorder::{Heading, Recorder},
    records::{Answer, CommandError, PlayerStatus, Undecided},
    request::{Batch, Refusals, Reply, Request},
    scores::Scorer,
};
use crate::{
    base::{Actor, PlayerId},
    formula::MAX_REQUEST_STEPS,
    player::{Outcome, Refusal, RefusalCode},
};

pub(super) struct Judge<'e> {
    pub recorder: Recorder<'e>,
    scorer: Scorer<'e>,
    /// What the request in hand may store.
    refusals: Refusals,
    /// The request in hand has met a refusal that it may not store.
    is_stopped: bool,
    allowance: Allowance,
    /// What the meter of the recorder's rules counts down.
    steps_left: &'e AtomicI64,
    /// The same for each player whose earlier requests have taken any.
    steps_left_of: BTreeMap<PlayerId, i64>,
    /// The same once the first new command of the request in hand had caught its player up.
    steps_left_at_first: Option<i64>,
    /// Of the latest new command.
    lead_up: Option<LeadUp>,
}

/// What automatic actions did in the time up to a command.
#[derive(Clone, Copy)]
struct LeadUp {
    at_ms: i64,
    has_rolled: bool,
    /// The player's count by then.
    rolled_runs: i64,
}

/// What a batch asks of one of its commands, beyond the rules.
#[derive(Clone, Copy)]
enum Constraint<'a> {
    /// It can wait for another request, if this one has taken too long.
    Separate,
    None,
    /// Whatever follows could fail on a bad roll, which would let the player roll again for free.
    NoDice,
    Refuse(&'a Refusal),
}

impl<'e> Judge<'e> {
    pub fn new(recorder: Recorder<'e>, steps_left: &'e AtomicI64, allowance: Allowance) -> Self {
        Self {
            scorer: Scorer::new(recorder.rules),
            recorder,
            refusals: Refusals::Stored,
            is_stopped: false,
            allowance,
            steps_left,
            steps_left_of: BTreeMap::new(),
            steps_left_at_first: None,
            lead_up: None,
        }
    }

    /// A request that touches anything which was not loaded, or takes too long, leaves no trace.
    pub fn request(&mut self, request: &Request) -> Result<Reply, Undecided> {
        let (id, start) = (&request.player, self.recorder.journal.mark());
        (self.refusals, self.is_stopped) = (request.refusals, false);
        if let Err(error) = request.check(&self.recorder.journal.player(id).status) {
            let answers = vec![Err(error.clone()); request.commands.len()];
            return Ok(Reply { answers, player: Err(error) });
        }
        let allowed = self.steps_left_of.get(id).copied().unwrap_or(self.allowance.for_player);
        self.steps_left.store(allowed, Relaxed);
        (self.steps_left_at_first, self.lead_up) = (None, None);
        if request.create || request.credential.is_player() {
            self.recorder.create(id);
        }
        self.recorder.catch_up(id);
        let mix = self.prepare_batch(&request.commands).err();
        let answers = match (&mix, request.batch) {
            (Some(error), _) => vec![Err(error.clone()); request.commands.len()],
            (None, Batch::Separate) => {
                request.commands.iter().map(|c| self.command(id, c, Constraint::Separate)).collect()
            }
            (None, Batch::Atomic) => self.all_or_none(id, &request.commands),
            (None, Batch::Spoiled) => self.refuse_all(id, &request.commands, None),
        };
        match self.lead_up {
            // That a command would be refused may tell of a roll, so the roll must stand.
            Some(LeadUp { at_ms, has_rolled: true, .. }) if self.is_stopped => {
                self.recorder.store_runs(id, at_ms);
            }
            _ if request.stores_runs => {
                let now_ms = self.recorder.journal.now_ms();
                self.recorder.store_runs(id, now_ms.max(self.recorder.rules.current().since_ms));
            }
            _ => {}
        }
        self.scorer.update(&mut self.recorder.journal, start);
        let player =
            mix.map_or_else(|| self.recorder.journal.player(id).status.active(id).cloned(), Err);
        if let (Some(actor), Ok(player)) = (&request.erased_by, &player) {
            self.recorder.erase(id, player, actor);
        }
        let missing = std::mem::take(&mut self.recorder.journal.missing);
        let steps_left = self.steps_left.load(Relaxed);
        if steps_left < allowed {
            self.steps_left_of.insert(id.clone(), steps_left);
        }
        if steps_left >= 0 && missing.is_empty() {
            return Ok(Reply { answers, player });
        }
        self.recorder.journal.rewind(start);
        Err(if steps_left < 0 { Undecided::TooLong } else { Undecided::Lacks(missing) })
    }

    /// For commands that each have a player of their own. Fails if only some of them are repeats, since
    /// the others would then be applied without those.
    fn prepare_batch(&mut self, commands: &[Command]) -> Result<(), CommandError> {
        let (mut repeat, mut has_new) = (None, false);
        for (command, id) in commands.iter().filter_map(|it| Some((it, it.player.as_ref()?))) {
            self.recorder.journal.spans(id);
            self.recorder.catch_up(id);
            match (&self.recorder.journal.player(id).status, self.recorder.stored(id, command.id)) {
                (_, Ok(Some(_))) => repeat = Some(command.id),
                (PlayerStatus::Active(_), Ok(None)) => has_new = true,
                (PlayerStatus::Absent, _) => has_new |= command.create && !id.is_guest(),
                _ => {}
            }
        }
        repeat.filter(|_| has_new).map_or(Ok(()), |id| Err(CommandError::IdReused(id)))
    }

    /// Catching a player up does not count, so that the first new command always runs.
    fn has_taken_over(&self, steps: i64) -> bool {
        let left = self.steps_left.load(Relaxed);
        left < 0 || self.steps_left_at_first.is_some_and(|at_first| at_first - left > steps)
    }

    fn all_or_none(
        &mut self,
        id: &PlayerId,
        commands: &[Command],
    ) -> Vec<Result<Answer, CommandError>> {
        let (start, mut answers) = (self.recorder.journal.mark(), Vec::new());
        let mut last_new = None;
        for (position, command) in commands.iter().enumerate() {
            // Only a key sends a batch, and it has no bad roll to undo.
            let is_last = position + 1 == commands.len() || command.player.is_some();
            if self.has_taken_over(MAX_REQUEST_STEPS) {
                self.recorder.journal.rewind(start);
                let refusal = RefusalCode::TooMuchWork.into();
                return self.refuse_all(id, commands, Some((position, &refusal)));
            }
            let constraint = if is_last { Constraint::None } else { Constraint::NoDice };
            let first_lead_up = self.lead_up.take();
            let answer = self.command(id, command, constraint);
            // The time up to the first command is stored whatever becomes of the batch. Any later
            // roll could decide that, and so comes after a command that it could undo.
            let culprit = self.lead_up.filter(|_| command.player.is_none()).and_then(|lead_up| {
                let player = self.recorder.journal.player(id).status.active(id).ok()?;
                let sets_off_dice = !is_last && player.automatic.rolled_runs > lead_up.rolled_runs;
                let earlier = last_new.replace(position).filter(|_| lead_up.has_rolled);
                earlier.or(sets_off_dice.then_some(position))
            });
            self.lead_up = first_lead_up.or(self.lead_up);
            if let Some(culprit) = culprit {
                self.recorder.journal.rewind(start);
                return self.refuse_all(id, commands, Some((culprit, &last_only())));
            }
            if !answer.as_ref().is_ok_and(|answer| answer.receipt.outcome == Outcome::Applied) {
                self.recorder.journal.rewind(start);
                let refusal = answer.as_ref().ok().and_then(|a| a.receipt.detail.refusal.as_ref());
                return self.refuse_all(id, commands, refusal.map(|refusal| (position, refusal)));
            }
            answers.push(answer);
        }
        answers
    }

    /// Refuses each new command: the culprit, by its position, for its own reason.
    fn refuse_all(
        &mut self,
        id: &PlayerId,
        commands: &[Command],
        culprit: Option<(usize, &Refusal)>,
    ) -> Vec<Result<Answer, CommandError>> {
        let bystander = RefusalCode::BatchRefused.into();
        let refuse = |(position, command)| {
            let own = culprit.filter(|(culprit, _)| *culprit == position);
            self.command(id, command, Constraint::Refuse(own.map_or(&bystander, |(_, own)| own)))
        };
        commands.iter().enumerate().map(refuse).collect()
    }

    fn command(
        &mut self,
        id: &PlayerId,
        command: &Command,
        constraint: Constraint,
    ) -> Result<Answer, CommandError> {
        if self.is_stopped {
            return Err(CommandError::TooManyRefusals);
        }
        let id = command.player.as_ref().unwrap_or(id);
        if command.create && !id.is_guest() {
            self.recorder.create(id);
        }
        let player = self.recorder.journal.player(id).status.active(id)?.clone();
        if let Some(stored) = self.recorder.stored(id, command.id)? {
            return command.answer_from(&stored);
        }
        let may_wait = matches!(constraint, Constraint::Separate);
        if self.has_taken_over(if may_wait { self.allowance.for_request } else { i64::MAX }) {
            return Err(CommandError::TooMuchWork);
        }
        if command.if_match.is_some_and(|version| version != player.version) {
            return Err(CommandError::VersionMismatch { version: player.version });
        }

        let Command { op, actor, reason, meta, claim, .. } = command;
        let (recorder, operation) = (&mut self.recorder, op.operation());
        let claim_hash = claim.as_ref().map(|text| recorder.secrets.claim(text));
        let is_claimed = claim_hash.is_some_and(|hash| recorder.journal.is_claimed(hash));
        let (now_ms, rules) = (recorder.journal.now_ms(), recorder.rules);
        let (economy, arrived_ms) = (rules.current(), rules.present_ms(&player, now_ms));
        let made_at_ms = command.made_at_ms.filter(|_| *actor == Actor::Player);
        let made_at_ms =
            made_at_ms.and_then(|ms| Some(ms.max(operation.earliest_ms(economy, &player)?)));
        let at_ms = rules.judged_at_ms(&player, made_at_ms, now_ms);

        let mut draft = recorder.draft(id, &player, at_ms);
        let (has_rolled, rolled_runs) =
            (has_rolled(&player, &draft), draft.player.automatic.rolled_runs);
        self.lead_up = Some(LeadUp { at_ms, has_rolled, rolled_runs });
        self.steps_left_at_first.get_or_insert(self.steps_left.load(Relaxed));
        draft.hear_from(actor.caller());
        if *actor == Actor::Player {
            draft.player.active_date = draft.player.active_date.max(economy.date_at(arrived_ms));
        }
        let detail = &mut draft.detail;
        (detail.reason, detail.meta, detail.claim) = (reason.clone(), meta.clone(), claim.clone());
        operation.describe(draft.economy, id, detail);
        let heading = Heading {
            id: command.id,
            kind: operation.kind(),
            actor,
            fingerprint: fingerprint(op),
            is_activity: !command.is_for_all,
        };
        let mut context = Context::new(recorder, id, heading, draft);
        let ruling = match constraint {
            Constraint::Refuse(refusal) => Err(refusal.clone().into()),
            _ if is_claimed => Err(RefusalCode::AlreadyClaimed.into()),
            Constraint::NoDice if operation.draws_dice(&context.draft) => Err(last_only().into()),
            Constraint::Separate | Constraint::None | Constraint::NoDice => {
                operation.run(&mut context)
            }
        };
        let Context { mut draft, leaves_time, .. } = context;
        draft.detail.arrived_at_ms = (at_ms < arrived_ms).then_some(arrived_ms);
        match ruling {
            Ok(()) => claim_hash.into_iter().for_each(|hash| self.recorder.journal.claim(hash)),
            Err(Denial::Refused(refusal)) => {
                self.is_stopped = match self.refusals {
                    Refusals::Stored => false,
                    Refusals::StoredUnlessFrozen => player.frozen,
                    Refusals::NotStored => true,
                };
                if self.is_stopped {
                    return Err(CommandError::TooManyRefusals);
                }
                draft.detail.refusal = Some(refusal);
            }
            Err(Denial::Failed(error)) => return Err(error),
        }
        let is_idle = || draft.detail.refusal.is_some() || operation.only_adds(economy);
        let may_leave_time =
            economy.offline_ms > 0 && (leaves_time || matches!(actor, Actor::Key(_)) && is_idle());
        let receipt = self.recorder.conclude(id, heading, draft, may_leave_time);
        Ok(Answer { receipt, replayed: false })
    }
}

fn last_only() -> Refusal {
    Refusal { last_only: true, ..RefusalCode::NotAllowed.into() }
}
