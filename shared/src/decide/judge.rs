//! Turns commands into receipts: the repeat check, then the rules.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    Answer, Batch, CommandError, Context, MissingRecords, PlayerStatus, PoolChange, ReceiptLookup,
    Refusals, Reply, Request, Secrets, StoredReceipt, fingerprint, journal::Journal,
};
use crate::{
    Actor, Command, Detail, Draft, Kind, Outcome, Player, PlayerId, Receipt, Refusal, RefusalCode,
    Rules, commands::Denial,
};

pub(super) struct Judge<'e> {
    pub journal: Journal,
    pub rules: Rules<'e>,
    pub secrets: Secrets,
    /// What the request in hand may store.
    refusals: Refusals,
    /// The request in hand has met a refusal that it may not store.
    is_stopped: bool,
}

/// What a receipt says apart from its draft.
pub(super) struct Heading<'a> {
    pub id: Uuid,
    pub kind: Kind,
    pub actor: &'a Actor,
    pub fingerprint: i64,
}

/// What a batch asks of one of its commands, beyond the rules.
#[derive(Clone, Copy)]
enum Constraint<'a> {
    None,
    /// Whatever follows could fail on a bad roll, which would let the player roll again for free.
    NoDice,
    Refuse(&'a Refusal),
}

impl<'e> Judge<'e> {
    pub fn new(journal: Journal, rules: Rules<'e>, secrets: Secrets) -> Self {
        Self { journal, rules, secrets, refusals: Refusals::Stored, is_stopped: false }
    }

    /// A request that touches anything which was not loaded leaves no trace.
    pub fn request(&mut self, request: &Request) -> Result<Reply, MissingRecords> {
        let (id, start) = (&request.player, self.journal.mark());
        (self.refusals, self.is_stopped) = (request.refusals, false);
        if let Err(revoked) = request.credential.check(&self.journal.account(id).status) {
            let answers = vec![Err(revoked.clone()); request.commands.len()];
            return Ok(Reply { answers, player: Err(revoked) });
        }
        if request.create || request.credential.is_player() {
            self.create(id);
        }
        self.catch_up(id);
        let answers = match request.batch {
            Batch::Separate => {
                request.commands.iter().map(|c| self.command(id, c, Constraint::None)).collect()
            }
            Batch::Atomic => self.all_or_none(id, &request.commands),
            Batch::Spoiled => self.refuse_all(id, &request.commands, None),
        };
        let player = self.journal.account(id).status.active(id).cloned();
        if let (Some(actor), Ok(player)) = (&request.erased_by, &player) {
            self.erase(id, player, actor);
        }
        let lacking = std::mem::take(&mut self.journal.lacking);
        if lacking.is_empty() {
            return Ok(Reply { answers, player });
        }
        self.journal.rewind(start);
        Err(lacking)
    }

    fn all_or_none(
        &mut self,
        id: &PlayerId,
        commands: &[Command],
    ) -> Vec<Result<Answer, CommandError>> {
        let (start, mut answers) = (self.journal.mark(), Vec::new());
        for (position, command) in commands.iter().enumerate() {
            let is_last = position + 1 == commands.len();
            let answer = self.command(
                id,
                command,
                if is_last { Constraint::None } else { Constraint::NoDice },
            );
            if !answer.as_ref().is_ok_and(|answer| answer.receipt.outcome == Outcome::Applied) {
                self.journal.rewind(start);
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
        if command.create && !id.is_guest() {
            self.create(id);
        }
        let player = self.journal.account(id).status.active(id)?.clone();
        if let Some(stored) = self.stored(id, command.id)? {
            return stored.repeat(command);
        }
        if command.if_match.is_some_and(|version| version != player.version) {
            return Err(CommandError::VersionMismatch { version: player.version });
        }

        let operation = command.op.operation();
        let claim = command.claim.as_ref().map(|text| self.secrets.claim(text));
        let is_claimed = claim.is_some_and(|claim| self.journal.is_claimed(claim));
        let (now_ms, economy) = (self.journal.now_ms(), self.rules.current());
        let made_at_ms = command.made_at_ms.filter(|_| command.actor == Actor::Player);
        let made_at_ms =
            made_at_ms.and_then(|ms| Some(ms.max(operation.earliest_ms(economy, &player)?)));
        let at_ms = self.rules.judged_at_ms(&player, made_at_ms, now_ms);
        let arrived_ms = self.rules.present_ms(&player, now_ms);
        let mut context = Context::new(self, id, &player, command, at_ms);
        context.draft.hear_from(command.actor.caller());
        let ruling = match constraint {
            Constraint::Refuse(refusal) => Err(refusal.clone().into()),
            _ if is_claimed => Err(RefusalCode::AlreadyClaimed.into()),
            Constraint::NoDice if operation.draws_dice(&context.draft) => {
                Err(Refusal { last_only: true, ..RefusalCode::NotAllowed.into() }.into())
            }
            Constraint::None | Constraint::NoDice => operation.run(&mut context),
        };
        let mut draft = context.draft;
        draft.detail.arrived_at_ms = (at_ms < arrived_ms).then_some(arrived_ms);
        match ruling {
            Ok(()) => claim.into_iter().for_each(|claim| self.journal.claim(claim)),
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
            Err(Denial::Rejected(error)) => return Err(error),
        }
        let (kind, actor, fingerprint) =
            (operation.kind(), &command.actor, fingerprint(&command.op));
        let may_leave_time = economy.offline_ms > 0
            && matches!(actor, Actor::Key(_))
            && (draft.detail.refusal.is_some() || operation.only_adds(economy));
        let heading = Heading { id: command.id, kind, actor, fingerprint };
        let receipt = self.conclude(id, heading, draft, may_leave_time);
        Ok(Answer { receipt, replayed: false })
    }

    pub fn stored(
        &self,
        player: &PlayerId,
        id: Uuid,
    ) -> Result<Option<StoredReceipt>, CommandError> {
        let account = self.journal.account(player);
        ReceiptLookup::find(account.receipts.get(&id), id, account.horizon_ms)
    }

    fn create(&mut self, id: &PlayerId) {
        if matches!(self.journal.account(id).status, PlayerStatus::Absent) {
            let draft = self.rules.create(self.journal.now_ms());
            self.record(id, self.derived(Kind::Create, id.as_str()), draft);
        }
    }

    /// Writes the ends of holds that no command from the past can still get ahead of.
    pub fn catch_up(&mut self, id: &PlayerId) {
        if let PlayerStatus::Active(player) = &self.journal.account(id).status {
            self.end_due_holds(id, self.rules.earliest_ms(player, self.journal.now_ms()));
        }
    }

    /// Gives each hold that ends by itself up to `until_ms` its receipt.
    pub fn end_due_holds(&mut self, id: &PlayerId, until_ms: i64) {
        while let PlayerStatus::Active(player) = &self.journal.account(id).status
            && let Some((mut draft, kind)) = self.rules.next_hold_end(player, until_ms)
        {
            let heading = self.derived(kind, &format!("{id}\n{}", player.version));
            let ended = player.holds.iter().find(|hold| Some(hold.id) == draft.detail.hold);
            let has_waited = ended.is_some_and(|hold| hold.grace_ms > 0);
            draft.detail.arrived_at_ms = has_waited.then(|| self.journal.now_ms());
            self.record(id, heading, draft);
        }
    }

    /// Writes the receipt of a command that ran on this draft, between those of the holds that
    /// ended on the way to it and those of the holds that it broke.
    pub fn conclude(
        &mut self,
        id: &PlayerId,
        heading: Heading,
        draft: Draft,
        may_leave_time: bool,
    ) -> Arc<Receipt> {
        let (at_ms, version) = (draft.player.at_ms, draft.economy.version);
        if may_leave_time
            && let PlayerStatus::Active(before) = &self.journal.account(id).status
            && let Some(left) = self.rules.leave_time(before, &draft)
        {
            return self.record_at(id, heading, left, (at_ms, version));
        }
        self.end_due_holds(id, draft.began_ms);
        let receipt = self.record(id, heading, draft);
        self.end_due_holds(id, at_ms);
        receipt
    }

    fn erase(&mut self, id: &PlayerId, player: &Player, actor: &Actor) {
        // An erasure writes to several tables, so it needs a transaction.
        self.journal.spans(id);
        for (pool, taken) in &player.taken {
            let held: i64 = player.holds.iter().filter_map(|hold| hold.take.get(pool)).sum();
            self.journal.restock(pool, PoolChange { remaining: held, erased: taken - held });
        }
        self.journal.erase(id, actor);
    }

    /// The heading of a receipt that no caller named.
    pub fn derived(&self, kind: Kind, name: &str) -> Heading<'static> {
        let id = Uuid::new_v5(&self.secrets.ids, format!("{kind:?}\n{name}").as_bytes());
        Heading { id, kind, actor: &Actor::System, fingerprint: 0 }
    }

    /// A draft of the player whose receipt starts out as `detail`.
    pub fn draft(
        &self,
        player: &Player,
        at_ms: i64,
        detail: impl FnOnce(&Draft) -> Detail,
    ) -> Draft<'e> {
        let mut draft = self.rules.as_of(player, at_ms).draft(player.clone(), at_ms);
        draft.describe(detail(&draft));
        draft
    }

    pub fn record(&mut self, id: &PlayerId, heading: Heading, draft: Draft) -> Arc<Receipt> {
        let judged = (draft.player.at_ms, draft.economy.version);
        self.record_at(id, heading, draft, judged)
    }

    /// The one place where a receipt is made, and where a player's state moves on with it.
    fn record_at(
        &mut self,
        id: &PlayerId,
        heading: Heading,
        draft: Draft,
        (at_ms, economy): (i64, i64),
    ) -> Arc<Receipt> {
        let own_economy = draft.economy;
        let (mut player, changes, mut detail) = draft.finish();
        player.put_stats_to_rest(own_economy);
        // The draft was made before the holds that ended on the way to it had their receipts.
        let before = self.journal.account(id).status.active(id);
        player.version = before.map_or(0, |before| before.version) + 1;
        let arrived_ms = player.latest_ms().max(at_ms).max(detail.arrived_at_ms.unwrap_or(0));
        detail.arrived_at_ms = (arrived_ms > at_ms).then_some(arrived_ms);
        player.arrived_ms = (arrived_ms > player.at_ms).then_some(arrived_ms);
        for (pool, delta) in &detail.pools {
            self.journal.restock(pool, PoolChange { remaining: *delta, erased: 0 });
        }
        let receipt = Arc::new(Receipt {
            id: heading.id,
            player: id.clone(),
            seq: player.version,
            at_ms,
            economy,
            kind: heading.kind,
            actor: heading.actor.label(),
            outcome: if detail.refusal.is_none() { Outcome::Applied } else { Outcome::Refused },
            changes,
            detail,
        });
        let stored = StoredReceipt { receipt: receipt.clone(), fingerprint: heading.fingerprint };
        self.journal.add(stored, player);
        receipt
    }
}
