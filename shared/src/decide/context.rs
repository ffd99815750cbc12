//! What a kind of command tells the judge, and what it may see and do while it runs.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    dice,
    journal::Journal,
    recorder::{Heading, Recorder},
    records::{CommandError, PlayerStatus},
    secrets::Secrets,
};
use crate::{
    base::{PlayerId, split_instance},
    economy::Economy,
    player::{Detail, End, Hold, Kind, Player, Receipt, Refusal},
    rules::{Draft, World},
};

/// The defaults suit a command that is always valid, is judged on arrival and draws no dice.
pub(super) trait Operation {
    fn kind(&self) -> Kind;

    /// Changes the context's draft, but only after every check has passed.
    fn run(&self, context: &mut Context) -> Result<(), Denial>;

    /// Says what is wrong with the content under every economy, and puts it in the one form that is
    /// hashed.
    fn check(&mut self, _: &PlayerId) -> Result<(), String> {
        Ok(())
    }

    /// The earlier receipt that `run` reads. Pools and other players are loaded when it asks the
    /// [`Context`] for them.
    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    /// Fills in what the receipt says of the command whether or not it is applied.
    fn describe(&self, _: &Economy, _: &PlayerId, _: &mut Detail) {}

    fn draws_dice(&self, _: &Draft) -> bool {
        false
    }

    /// The earliest instant that its sender may claim for it. `None` if it is judged on arrival.
    fn earliest_ms(&self, _: &Economy, _: &Player) -> Option<i64> {
        None
    }

    /// Whether all that it does to its player is to add amounts that read nothing of them.
    fn only_adds(&self, _: &Economy) -> bool {
        false
    }
}

/// Why a command was not applied.
pub(super) enum Denial {
    /// Stored in a receipt, so the id is used up.
    Refused(Refusal),
    /// Not stored.
    Failed(CommandError),
}

impl<T: Into<Refusal>> From<T> for Denial {
    fn from(refusal: T) -> Self {
        Self::Refused(refusal.into())
    }
}

impl From<CommandError> for Denial {
    fn from(error: CommandError) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Context<'s, 'e> {
    /// Of the command's own receipt.
    pub heading: Heading<'s>,
    /// The command's own player, whose receipt the judge writes afterwards.
    pub draft: Draft<'e>,
    pub world: Surroundings<'s, 'e>,
    /// Set by a command which turns out to leave its player's offline time where it was.
    pub leaves_time: bool,
}

/// Everything but the command's own player.
pub(super) struct Surroundings<'s, 'e> {
    recorder: &'s mut Recorder<'e>,
    player: &'s PlayerId,
    command: Uuid,
    /// The command was paid for elsewhere, as its claim or its order says.
    pub is_paid: bool,
    /// The tag in the command's arguments is another player's.
    has_recipient: bool,
    rolls: u64,
}

impl World for Surroundings<'_, '_> {
    fn remaining(&self, pool: &str) -> Option<i64> {
        Some(self.recorder.journal.stock(pool)?.remaining)
    }

    fn has_claim(&self) -> bool {
        self.is_paid
    }

    fn is_other_player(&self, _: &str) -> bool {
        self.has_recipient
    }

    fn roll(&mut self, below: i64) -> Option<i64> {
        self.rolls += 1;
        let secret = &self.recorder.secrets.dice;
        Some(dice::of_command(secret, self.player, self.command, self.rolls, below))
    }
}

impl<'s, 'e> Context<'s, 'e> {
    /// The draft's receipt describes the command already.
    pub fn new(
        recorder: &'s mut Recorder<'e>,
        player: &'s PlayerId,
        heading: Heading<'s>,
        draft: Draft<'e>,
    ) -> Self {
        let is_paid = draft.detail.claim.is_some();
        let world = Surroundings {
            recorder,
            player,
            command: heading.id,
            is_paid,
            has_recipient: false,
            rolls: 0,
        };
        Self { heading, draft, world, leaves_time: false }
    }

    pub fn player(&self) -> &'s PlayerId {
        self.world.player
    }

    pub fn journal(&mut self) -> &mut Journal {
        &mut self.world.recorder.journal
    }

    pub fn secrets(&self) -> Secrets {
        self.world.recorder.secrets
    }

    pub fn own_tag(&mut self) -> String {
        self.world.recorder.journal.tag_of(self.world.player)
    }

    /// Looks the recipient up, and sees to it that the sender has a tag to show with the parcel.
    pub fn prepare_to_send(&mut self, to: Option<String>) {
        self.own_tag();
        let owner = to.and_then(|tag| self.journal().owner_of(&tag));
        self.world.has_recipient = owner.is_some_and(|owner| owner != *self.world.player);
    }

    /// The clock's time, which the player's may be ahead of.
    pub fn now_ms(&self) -> i64 {
        self.world.recorder.journal.now_ms()
    }

    /// The receipt that the command's `earlier_receipt` named, and whether it was reversed.
    pub fn earlier_receipt(&self, id: Uuid) -> Result<(Arc<Receipt>, bool), CommandError> {
        let Surroundings { recorder, player, .. } = &self.world;
        let stored = recorder.stored(player, id)?.ok_or(CommandError::UnknownReceipt(id))?;
        Ok((stored.receipt, recorder.journal.player(player).reversed.contains(&id)))
    }

    /// Locks a pool, and ends other players' due holds on it until it has enough or none are left.
    pub fn want_stock(&mut self, pool: &str, wanted: i64) {
        let recorder = &mut *self.world.recorder;
        recorder.journal.locks(pool);
        let lapsed = recorder.journal.stock(pool).map(|stock| stock.lapsed.clone());
        for holder in lapsed.unwrap_or_default() {
            let is_short =
                recorder.journal.stock(pool).is_some_and(|stock| stock.remaining < wanted);
            if is_short && recorder.journal.spans(&holder) {
                recorder.catch_up(&holder);
            }
        }
    }

    /// The id and a draft of another player, to be passed to [`Self::record_other`] if the command
    /// passes.
    pub fn other_player(&mut self, name: &PlayerId) -> Result<(PlayerId, Draft<'e>), CommandError> {
        // Two drafts of one player would create amounts.
        if name == self.world.player {
            return Err(CommandError::SamePlayer);
        }
        if let PlayerStatus::Linked(guest) = self.status_of(name)? {
            return self.other_player(&guest);
        }
        let recorder = &mut *self.world.recorder;
        recorder.catch_up(name);
        let player = recorder.journal.player(name).status.active(name)?;
        let now_ms = recorder.rules.present_ms(player, recorder.journal.now_ms());
        let draft = recorder.draft(name, player, now_ms);
        Ok((name.clone(), self.described(draft)))
    }

    /// Makes the name stand for the command's own player. One with a history of its own is never
    /// replaced, since its ids would be forgotten and its orders could run again.
    pub fn take_name(&mut self, name: &PlayerId) -> Result<(), CommandError> {
        match self.status_of(name)? {
            PlayerStatus::Absent => {}
            PlayerStatus::Active(only_created) if only_created.last_activity().seq == 1 => {}
            PlayerStatus::Active(_) | PlayerStatus::Linked(_) => {
                return Err(CommandError::AccountInUse);
            }
            PlayerStatus::Erased => return Err(CommandError::PlayerErased(name.clone())),
        }
        self.world.recorder.journal.link(name, self.world.player);
        Ok(())
    }

    fn status_of(&mut self, name: &PlayerId) -> Result<PlayerStatus, CommandError> {
        let journal = &mut self.world.recorder.journal;
        if !journal.spans(name) {
            // Nobody hears this: the request is decided again with that player loaded.
            return Err(CommandError::UnknownPlayer(name.clone()));
        }
        Ok(journal.player(name).status.clone())
    }

    /// The receipt of another player, to whom the command has only added amounts, or whose parcel it
    /// has ended.
    pub fn record_other(&mut self, id: &PlayerId, kind: Kind, draft: Draft) {
        let name = format!("{}\n{}", self.world.player, self.heading.id);
        self.world.recorder.conclude(id, self.derived(kind, &name), draft, true);
    }

    /// Releases each open hold that contains the stat or names its instance, with a receipt before the command's own.
    pub fn release_holds_of(&mut self, stat: &str) {
        let (id, at_ms) = (self.world.player, self.draft.player.at_ms);
        self.world.recorder.end_due_holds(id, at_ms);
        while let PlayerStatus::Active(player) = &self.world.recorder.journal.player(id).status {
            let mut draft = self.world.recorder.draft(id, player, at_ms);
            let contains = |hold: &Arc<Hold>| {
                hold.held.contains_key(stat) || hold.names(split_instance(stat).1)
            };
            let Some(position) = draft.player.holds.iter().position(contains) else {
                self.draft = self.described(draft);
                return;
            };
            draft.detail.reason.clone_from(&self.draft.detail.reason);
            draft.close_hold(position, End::Release);
            draft.player.automatic.is_unsettled |= draft.economy.has_automatic_actions();
            let heading = self.derived(Kind::Release, &format!("{id}\n{}", player.version));
            self.world.recorder.record(id, heading, draft);
        }
    }

    /// Has another draft's receipt describe the command too, before that has changed anything.
    fn described(&self, mut draft: Draft<'e>) -> Draft<'e> {
        draft.detail = std::mem::take(&mut draft.detail).with_command(self.draft.detail.clone());
        draft
    }

    /// For a further receipt in the name of the command's actor.
    fn derived(&self, kind: Kind, name: &str) -> Heading<'s> {
        Heading { actor: self.heading.actor, ..self.world.recorder.derived(kind, name) }
    }
}
