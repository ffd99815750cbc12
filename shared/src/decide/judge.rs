//! Turns commands into receipts: the repeat check, then the rules.

use std::{collections::BTreeMap, sync::Arc};

use uuid::Uuid;

use super::{
    Account, Answer, Effects, Facts, Known, Needs, PoolChange, Rejection, Reply, Request, Standing,
    StockHold, Stored, Write, fingerprint,
};
use crate::{
    Actor, Amounts, Command, Detail, Draft, Kind, Op, Outcome, Player, PlayerId, Receipt, Refusal,
    Rules, World,
};

/// The facts, kept current as one command after another is decided.
pub(super) struct Judge<'a> {
    pub facts: Facts,
    pub rules: Rules<'a>,
    pub secret: Uuid,
    pub roll: &'a mut dyn FnMut(i64) -> i64,
    pub writes: BTreeMap<PlayerId, Changed>,
    pub pools: BTreeMap<String, PoolChange>,
}

/// What has happened to a player so far.
#[derive(Default)]
pub(super) struct Changed {
    read: Option<Arc<Player>>,
    receipts: Vec<Stored>,
    erased_by: Option<Actor>,
}

/// What a receipt says apart from its draft.
struct Heading<'a> {
    id: Uuid,
    kind: Kind,
    actor: &'a Actor,
    fingerprint: i64,
}

impl World for Judge<'_> {
    fn remaining(&self, pool: &str) -> Option<i64> {
        Some(self.facts.pools[pool].remaining)
    }

    fn roll(&mut self, below: i64) -> Option<i64> {
        Some((self.roll)(below))
    }
}

impl<'a> Judge<'a> {
    pub fn request(&mut self, request: &Request) -> Result<Reply, Needs> {
        self.prepare(request)?;
        let id = &request.player;
        if request.create {
            self.create(id);
        }
        self.time_out(id);
        let answers = request.commands.iter().map(|command| self.command(id, command)).collect();
        let player = self.account(id).standing.active(id).cloned();
        if let (Some(actor), Ok(player)) = (&request.erased_by, &player) {
            self.erase(id, player, actor);
        }
        Ok(Reply { answers, player })
    }

    fn command(&mut self, id: &PlayerId, command: &Command) -> Result<Answer, Rejection> {
        if command.create && !id.is_guest() {
            self.create(id);
        }
        let fingerprint = fingerprint(&command.op);
        let player = self.account(id).standing.active(id)?.clone();
        if let Some(stored) = self.stored(id, command.id)? {
            return stored.repeat(fingerprint);
        }
        if command.if_match.is_some_and(|version| version != player.version) {
            return Err(Rejection::VersionMismatch { version: player.version });
        }

        let mut draft = self.draft(&player);
        let caller = command.actor.caller();
        let verdict = match &command.op {
            Op::Perform(perform) => draft.perform(command.id, perform, caller, self),
            Op::EndHold { hold, end } => draft.end_hold(*hold, *end, caller, self),
            Op::Adjust { add, set } => draft.adjust(add, set),
            Op::Reverse { receipt, partial } => {
                let original = self.stored(id, *receipt)?;
                let original = original.ok_or(Rejection::UnknownReceipt(*receipt))?;
                let reversed = self.account(id).reversed.contains(receipt);
                draft.reverse(&original.receipt, reversed, *partial)
            }
            Op::Transfer { to, amounts } => self.transfer(&mut draft, id, to, amounts, command)?,
            Op::Freeze | Op::Unfreeze => {
                draft.set_frozen(command.op == Op::Freeze);
                Ok(())
            }
        };
        let (kind, actor) = (command.op.kind(), &command.actor);
        let heading = Heading { id: command.id, kind, actor, fingerprint };
        let receipt = self.record(id, heading, draft, |detail| {
            detail.refusal = verdict.err();
            annotate(detail, id, command);
        });
        Ok(Answer { receipt, replayed: false })
    }

    fn stored(&mut self, player: &PlayerId, id: Uuid) -> Result<Option<Stored>, Rejection> {
        let account = self.account(player);
        Known::find(account.receipts.get(&id), id, account.horizon_ms)
    }

    /// Writes the recipient's receipt if the transfer passes. The sender's is the caller's to write.
    fn transfer(
        &mut self,
        sender: &mut Draft<'a>,
        from: &PlayerId,
        to: &PlayerId,
        amounts: &Amounts,
        command: &Command,
    ) -> Result<Result<(), Refusal>, Rejection> {
        assert_ne!(from, to, "two drafts of one player would create amounts");
        self.time_out(to);
        let recipient = self.account(to).standing.active(to)?.clone();
        let mut recipient = self.draft(&recipient);
        let verdict = sender.transfer(&mut recipient, amounts);
        if verdict.is_ok() {
            let name = format!("{from}\n{}", command.id);
            let heading = Heading { actor: &command.actor, ..self.derived(Kind::Transfer, &name) };
            self.record(to, heading, recipient, |detail| annotate(detail, from, command));
        }
        Ok(verdict)
    }

    fn create(&mut self, id: &PlayerId) {
        if matches!(self.account(id).standing, Standing::Absent) {
            let draft = self.rules.create(self.facts.now_ms);
            self.record(id, self.derived(Kind::Create, id.as_str()), draft, |_| {});
        }
    }

    /// Gives each hold that is due its receipt.
    pub fn time_out(&mut self, id: &PlayerId) {
        while let Standing::Active(player) = &self.facts.accounts[id].standing
            && let Some(draft) = self.rules.time_out(player, self.facts.now_ms)
        {
            let name = format!("{id}\n{}", player.version);
            self.record(id, self.derived(Kind::Timeout, &name), draft, |_| {});
        }
    }

    fn erase(&mut self, id: &PlayerId, player: &Player, actor: &Actor) {
        for (pool, taken) in &player.taken {
            let held: i64 = player.holds.iter().filter_map(|hold| hold.take.get(pool)).sum();
            self.restock(pool, held).erased += taken - held;
        }
        self.replace(id, Standing::Erased).erased_by = Some(actor.clone());
    }

    fn replace(&mut self, id: &PlayerId, standing: Standing) -> &mut Changed {
        let before = std::mem::replace(&mut self.account(id).standing, standing);
        let first = || Changed { read: before.active(id).ok().cloned(), ..Changed::default() };
        self.writes.entry(id.clone()).or_insert_with(first)
    }

    /// The heading of a receipt that no caller named.
    fn derived(&self, kind: Kind, name: &str) -> Heading<'static> {
        let id = Uuid::new_v5(&self.secret, format!("{kind:?}\n{name}").as_bytes());
        Heading { id, kind, actor: &Actor::System, fingerprint: 0 }
    }

    fn draft(&self, player: &Player) -> Draft<'a> {
        self.rules.draft(player.clone(), self.facts.now_ms)
    }

    /// The one place where a receipt is made, and where a player's state moves on with it.
    fn record(
        &mut self,
        id: &PlayerId,
        heading: Heading,
        draft: Draft,
        complete: impl FnOnce(&mut Detail),
    ) -> Arc<Receipt> {
        let (mut player, changes, mut detail) = draft.finish();
        complete(&mut detail);
        player.version += 1;
        for (pool, delta) in &detail.pools {
            self.restock(pool, *delta);
        }
        let applied = detail.refusal.is_none();
        let receipt = Arc::new(Receipt {
            id: heading.id,
            player: id.clone(),
            seq: player.version,
            at_ms: player.at_ms,
            economy: player.economy,
            kind: heading.kind,
            actor: heading.actor.label(),
            outcome: if applied { Outcome::Applied } else { Outcome::Refused },
            changes,
            detail,
        });
        let stored = Stored { receipt: receipt.clone(), fingerprint: heading.fingerprint };

        let account = self.account(id);
        account.receipts.insert(receipt.id, Known::Stored(stored.clone()));
        account.reversed.extend(receipt.detail.reverses.filter(|_| applied));
        self.replace(id, Standing::Active(Arc::new(player))).receipts.push(stored);
        receipt
    }

    fn restock(&mut self, pool: &str, delta: i64) -> &mut PoolChange {
        self.facts.pools.get_mut(pool).expect("`prepare` saw that it is locked").remaining += delta;
        let change = self.pools.entry(pool.into()).or_default();
        change.remaining += delta;
        change
    }

    fn account(&mut self, id: &PlayerId) -> &mut Account {
        self.facts.accounts.get_mut(id).expect("`prepare` saw that it is loaded")
    }

    pub fn into_effects(self) -> Effects {
        let stock_of = |player: &Option<Arc<Player>>| {
            player.as_deref().map(StockHold::all_of).unwrap_or_default()
        };
        let writes = self.writes.into_iter().map(|(player, changed)| {
            let Changed { read, receipts, erased_by } = changed;
            let account = &self.facts.accounts[&player];
            let state = account.standing.active(&player).ok().cloned();
            let read_version = read.as_ref().map_or(0, |read| read.version);
            Write {
                read_version,
                horizon_ms: account.horizon_ms,
                version: read_version + receipts.len() as i64 + i64::from(erased_by.is_some()),
                erased_by,
                stock_holds: Some(stock_of(&state)).filter(|stock| *stock != stock_of(&read)),
                player,
                state,
                receipts,
            }
        });
        Effects { writes: writes.collect(), pools: self.pools }
    }
}

fn annotate(detail: &mut Detail, sender: &PlayerId, command: &Command) {
    detail.reason.clone_from(&command.reason);
    detail.meta.clone_from(&command.meta);
    if let Op::Transfer { to, .. } = &command.op {
        (detail.from, detail.to) = (Some(sender.clone()), Some(to.clone()));
    }
}
