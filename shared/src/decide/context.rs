//! What one command may see and do while it runs.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{
    CommandError, PlayerStatus,
    judge::{Heading, Judge},
};
use crate::{Command, Detail, Draft, End, Kind, Player, PlayerId, Receipt, World};

pub(crate) struct Context<'s, 'e> {
    pub command: &'s Command,
    /// The command's own player, whose receipt the judge writes afterwards.
    pub draft: Draft<'e>,
    pub world: Surroundings<'s, 'e>,
}

/// Everything but the command's own player.
pub(crate) struct Surroundings<'s, 'e> {
    judge: &'s mut Judge<'e>,
    player: &'s PlayerId,
    command: Uuid,
    has_claim: bool,
    rolls: u64,
}

impl World for Surroundings<'_, '_> {
    fn remaining(&self, pool: &str) -> Option<i64> {
        Some(self.judge.journal.stock(pool)?.remaining)
    }

    fn has_claim(&self) -> bool {
        self.has_claim
    }

    /// A function of the secret and the command. A request may be decided several times before it
    /// commits, and a player who could make that depend on a roll would otherwise roll again.
    fn roll(&mut self, below: i64) -> Option<i64> {
        self.rolls += 1;
        let hash = Sha256::new()
            .chain_update(self.judge.secrets.dice)
            .chain_update(self.command)
            .chain_update(self.rolls.to_be_bytes())
            .chain_update(self.player.as_str())
            .finalize();
        // 128 bits leave no bias that could be measured.
        let drawn = u128::from_be_bytes(std::array::from_fn(|index| hash[index]));
        Some((drawn % below as u128) as i64)
    }
}

impl<'s, 'e> Context<'s, 'e> {
    pub(super) fn new(
        judge: &'s mut Judge<'e>,
        id: &'s PlayerId,
        player: &Player,
        command: &'s Command,
        at_ms: i64,
    ) -> Self {
        let draft = judge.draft(player, at_ms, |draft| described(command, draft, id));
        let has_claim = command.claim.is_some();
        let world = Surroundings { judge, player: id, command: command.id, has_claim, rolls: 0 };
        Self { command, draft, world }
    }

    /// The clock's time, which the player's may be ahead of.
    pub fn now_ms(&self) -> i64 {
        self.world.judge.journal.now_ms()
    }

    /// The receipt that the command's `earlier_receipt` named, and whether it was reversed.
    pub fn earlier_receipt(&self, id: Uuid) -> Result<(Arc<Receipt>, bool), CommandError> {
        let Surroundings { judge, player, .. } = &self.world;
        let stored = judge.stored(player, id)?.ok_or(CommandError::UnknownReceipt(id))?;
        Ok((stored.receipt, judge.journal.account(player).reversed.contains(&id)))
    }

    /// Locks a pool, and ends other players' due holds on it until it has enough or none are left.
    pub fn want_stock(&mut self, pool: &str, wanted: i64) {
        let judge = &mut *self.world.judge;
        judge.journal.locks(pool);
        for holder in
            judge.journal.stock(pool).map(|stock| stock.lapsed.clone()).unwrap_or_default()
        {
            let is_short = judge.journal.stock(pool).is_some_and(|stock| stock.remaining < wanted);
            if is_short && judge.journal.spans(&holder) {
                judge.catch_up(&holder);
            }
        }
    }

    /// The id and a draft of another player, to be passed to [`Self::record_gain`] if the command
    /// passes.
    pub fn other_player(&mut self, name: &PlayerId) -> Result<(PlayerId, Draft<'e>), CommandError> {
        // Two drafts of one player would create amounts.
        if name == self.world.player {
            return Err(CommandError::SamePlayer);
        }
        if let PlayerStatus::Linked(guest) = self.status_of(name)? {
            return self.other_player(&guest);
        }
        let Surroundings { judge, player: own, .. } = &mut self.world;
        judge.catch_up(name);
        let player = judge.journal.account(name).status.active(name)?;
        let now_ms = judge.rules.present_ms(player, judge.journal.now_ms());
        Ok((name.clone(), judge.draft(player, now_ms, |draft| described(self.command, draft, own))))
    }

    /// Makes the name stand for the command's own player. One with a history is never replaced,
    /// since its ids would be forgotten and its orders could run again.
    pub fn take_name(&mut self, name: &PlayerId) -> Result<(), CommandError> {
        match self.status_of(name)? {
            PlayerStatus::Absent => {}
            PlayerStatus::Active(only_created) if only_created.version == 1 => {}
            PlayerStatus::Active(_) | PlayerStatus::Linked(_) => {
                return Err(CommandError::AccountInUse);
            }
            PlayerStatus::Erased => return Err(CommandError::PlayerErased(name.clone())),
        }
        self.world.judge.journal.link(name, self.world.player);
        Ok(())
    }

    fn status_of(&mut self, name: &PlayerId) -> Result<PlayerStatus, CommandError> {
        let journal = &mut self.world.judge.journal;
        if !journal.spans(name) {
            // Nobody hears this: the request is decided again with that player loaded.
            return Err(CommandError::UnknownPlayer(name.clone()));
        }
        Ok(journal.account(name).status.clone())
    }

    /// The receipt of another player, to whom the command has only added amounts.
    pub fn record_gain(&mut self, id: &PlayerId, draft: Draft) {
        let name = format!("{}\n{}", self.world.player, self.command.id);
        let heading = self.heading(self.command.op.kind(), &name);
        self.world.judge.conclude(id, heading, draft, true);
    }

    /// Releases each open hold that contains the stat, with a receipt before the command's own.
    pub fn release_holds_of(&mut self, stat: &str) {
        let (id, command) = (self.world.player, self.command);
        self.world.judge.end_due_holds(id, self.draft.player.at_ms);
        let status = |context: &Self| context.world.judge.journal.account(id).status.clone();
        while let Ok(player) = status(self).active(id) {
            let (judge, at_ms) = (&self.world.judge, self.draft.player.at_ms);
            let reason = command.reason.clone();
            let mut draft = judge.draft(player, at_ms, |_| Detail { reason, ..Detail::default() });
            let contains = |hold: &Arc<crate::Hold>| hold.held.contains_key(stat);
            let Some(position) = draft.player.holds.iter().position(contains) else {
                self.draft = judge.draft(player, at_ms, |draft| described(command, draft, id));
                return;
            };
            draft.close(position, End::Release);
            let heading = self.heading(Kind::Release, &format!("{id}\n{}", player.version));
            self.world.judge.record(id, heading, draft);
        }
    }

    /// For a further receipt in the name of the command's actor.
    fn heading(&self, kind: Kind, name: &str) -> Heading<'s> {
        Heading { actor: &self.command.actor, ..self.world.judge.derived(kind, name) }
    }
}

fn described(command: &Command, draft: &Draft, sender: &PlayerId) -> Detail {
    let Command { op, reason, meta, claim, .. } = command;
    let (reason, meta, claim) = (reason.clone(), meta.clone(), claim.clone());
    Detail { reason, meta, claim, ..op.operation().describe(draft, sender) }
}
