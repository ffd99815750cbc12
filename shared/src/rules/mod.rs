//! What commands and the passing of time do to one player.
//!
//! Every command makes all its checks before its first write, so a refusal leaves the draft with
//! only what time has added.
//!
//! From the bottom up: `scope` reads a player, and `draft` changes one. `call` to `perform` run an
//! action at one instant, and `auto` those that the `agenda` says are due. `time` moves a player to an instant, and `wait` tries an action at later
//! ones. `offer`, `show`, `unrolled` and `probe` answer questions, and [`Rules`] is the way in.

#[cfg(feature = "decide")]
pub(crate) mod accept;
mod agenda;
mod auto;
mod call;
mod checks;
mod draft;
mod family_set;
mod growth;
mod hold;
mod instance_versions;
pub(crate) mod instances;
mod loot;
mod meter;
mod offer;
mod parcel;
mod payout;
mod perform;
#[cfg(feature = "file")]
pub mod probe;
mod quote;
mod rename;
mod room;
mod scope;
mod setup;
pub mod show;
mod tally;
mod time;
mod unrolled;
mod wait;

use std::sync::Arc;

use uuid::Uuid;

use self::setup::Setup;
#[cfg(feature = "decide")]
pub(crate) use self::{
    agenda::undisturbed_until_ms, growth::gained_at_ms, hold::deferred_action, setup::Waiver,
};
pub use self::{
    auto::set_off,
    call::{Perform, Unseen, World},
    draft::Draft,
    hold::end_hold,
    loot::Chance,
    meter::Meter,
    offer::{Offer, check, max_quantity, offer, price, shown_terms},
    perform::{attempt, obstacle},
    setup::{RunDice, Runs},
    unrolled::Unrolled,
    wait::rested_at_ms,
};
use crate::{
    base::{Caller, PlayerId},
    economy::Economy,
    player::{ClientState, Families, Instances, Kind, Player, PlayerView, Refusal},
};

/// As [`attempt`], and a refusal says until when it stands.
pub fn perform(
    draft: &mut Draft,
    id: Uuid,
    request: &Perform,
    caller: Caller,
    world: &mut dyn World,
) -> Result<(), Refusal> {
    let Err(mut refusal) = attempt(draft, id, request, caller, world) else { return Ok(()) };
    wait::add_end(draft, request, caller, world, &mut refusal);
    Err(refusal)
}

/// The economy's versions, oldest first. A client has only the latest.
#[derive(Clone, Copy)]
pub struct Rules<'e> {
    setup: Setup<'e>,
}

/// A player to whom [`Rules::passed`] has let time pass, so that a view need not do that again.
#[derive(Clone)]
pub struct Passed {
    /// As of the earliest instant at which a command could still be placed.
    earlier: Option<Player>,
    present: Player,
}

impl<'e> Rules<'e> {
    /// # Panics
    /// If there is no version.
    pub fn new(versions: &'e [Arc<Economy>]) -> Self {
        assert!(!versions.is_empty());
        debug_assert!(versions.is_sorted_by_key(|economy| economy.version));
        Self {
            setup: Setup {
                versions,
                meter: Meter::default(),
                runs: Runs::Unrolled,
                salt: Uuid::nil(),
                waiver: Default::default(),
            },
        }
    }

    pub fn metered(self, meter: Meter<'e>) -> Self {
        Self { setup: Setup { meter, ..self.setup } }
    }

    pub fn with_runs(self, runs: Runs) -> Self {
        Self { setup: Setup { runs, ..self.setup } }
    }

    /// For one player, from whose salt the ids of their instances and parcels follow.
    pub fn salted(self, salt: Uuid) -> Self {
        Self { setup: Setup { salt, ..self.setup } }
    }

    /// Whether any of the versions has instances or parcels.
    pub fn need_salt(self) -> bool {
        self.setup.versions.iter().any(|economy| economy.needs_salt())
    }

    /// Whether any of the versions has some.
    pub fn have_automatic_actions(self) -> bool {
        self.setup.versions.iter().any(|economy| economy.has_automatic_actions())
    }

    pub fn current(self) -> &'e Economy {
        &self.setup.versions[self.setup.versions.len() - 1]
    }

    /// A new player with every stat's `initial`.
    pub fn create(self, now_ms: i64) -> Draft<'e> {
        let at_ms = now_ms.max(self.current().since_ms);
        let player = Player { at_ms, created_ms: Some(at_ms), ..Player::default() };
        let mut draft = Draft::new(self.setup, self.current(), player);
        time::adopt(&mut draft, self.current());
        set_off(&mut draft);
        draft
    }

    /// The player at `now_ms`, ready for a command.
    ///
    /// Holds that are due end on the way, and their changes are dropped. A caller that keeps
    /// receipts therefore first takes them from [`Self::next_hold_end`].
    pub fn draft(self, player: Player, now_ms: i64) -> Draft<'e> {
        time::pass(self.setup, player, now_ms.max(self.current().since_ms))
    }

    /// The player at `until_ms`, or where a hold ends by itself before that.
    pub(crate) fn advance(self, player: &Player, until_ms: i64) -> Draft<'e> {
        time::advance(self.setup, player.clone(), until_ms)
    }

    /// The first hold that ends by itself up to `until_ms`, as a draft at that instant and the kind
    /// of its receipt.
    pub fn next_hold_end(self, player: &Player, until_ms: i64) -> Option<(Draft<'e>, Kind)> {
        let economy = self.current();
        let is_due = player.due_ms()?.min(player.next_break_ms(economy)) <= until_ms;
        // Under an earlier version a reset may come at another time, and a run's `set` at any.
        if !is_due && player.economy == economy.version && !economy.automatic.breaks_holds {
            return None;
        }
        let mut draft = self.advance(player, until_ms);
        time::end_due_hold(&mut draft).map(|kind| (draft, kind))
    }

    /// The present for this player when the clock says `now_ms`. A clock may step back, but a
    /// receipt never arrives before the one before it, and the current version always applies.
    pub fn present_ms(self, player: &Player, now_ms: i64) -> i64 {
        now_ms.max(self.current().since_ms).max(player.latest_ms())
    }

    /// The start of the span in which the player's next command may be placed.
    pub(crate) fn earliest_ms(self, player: &Player, now_ms: i64) -> i64 {
        let (now_ms, economy) = (self.present_ms(player, now_ms), self.current());
        let mut earliest_ms =
            (now_ms - economy.offline_ms).max(player.at_ms).max(economy.judges_from_ms());
        // A timeout that could wait no longer is a receipt, and nothing is placed before a receipt.
        for hold in &player.holds {
            if hold.expires_at_ms + hold.grace_ms <= now_ms {
                earliest_ms = earliest_ms.max(hold.expires_at_ms);
            }
        }
        earliest_ms
    }

    /// When a command that arrives at `now_ms` is judged. Pass no `made_at_ms` for one that is
    /// judged on arrival.
    ///
    /// A player's time only moves forward, and never beyond the present. So whatever times they
    /// claim, their history is one that a player who was online at those times could have had.
    pub fn judged_at_ms(self, player: &Player, made_at_ms: Option<i64>, now_ms: i64) -> i64 {
        let now_ms = self.present_ms(player, now_ms);
        made_at_ms.map_or(now_ms, |ms| ms.min(now_ms)).max(self.earliest_ms(player, now_ms))
    }

    /// The rules as they were at an instant that [`Self::judged_at_ms`] gave for this player.
    #[cfg(feature = "decide")]
    pub(crate) fn as_of(self, player: &Player, at_ms: i64) -> Self {
        let version = self.current().version_judging(at_ms).max(player.economy);
        let count = self.setup.versions.partition_point(|economy| economy.version <= version);
        Self { setup: Setup { versions: &self.setup.versions[..count], ..self.setup } }
    }

    /// Oldest first. Any but the last may be only an outline.
    pub fn versions(self) -> &'e [Arc<Economy>] {
        self.setup.versions
    }

    pub fn families(self, player: &Player) -> Families {
        Families {
            inventory: player.inventory.clone(),
            economy: self.setup.versions[self.setup.versions.len() - 1].clone(),
        }
    }

    pub fn instances(self, player: &Player) -> Instances {
        let economy = self.setup.versions[self.setup.versions.len() - 1].clone();
        Instances {
            player: (!economy.instances.is_empty()).then(|| Box::new(player.clone())),
            economy,
        }
    }

    /// `from` is an earlier result for the same stored player and the same versions.
    pub fn passed(self, player: &Player, from: Option<&Passed>, now_ms: i64) -> Passed {
        let (earlier, present) = self.pass_for_view(player, from, now_ms);
        Passed { earlier, present: present.into_player() }
    }

    fn pass_for_view(
        self,
        player: &Player,
        from: Option<&Passed>,
        now_ms: i64,
    ) -> (Option<Player>, Draft<'e>) {
        let now_ms = self.present_ms(player, now_ms);
        // The package may hold commands from before `now_ms`, so it predicts from where those could
        // be. It has only the current version and knows of no gain that waits, so not from before.
        let earlier = (self.current().offline_ms > 0).then(|| {
            let joined_ms = player.gains.last().map_or(0, |gain| gain.at_ms);
            let start = from.and_then(|from| from.earlier.as_ref()).unwrap_or(player);
            self.draft(start.clone(), self.earliest_ms(player, now_ms).max(joined_ms)).into_player()
        });
        let start = from.map(|from| &from.present).or(earlier.as_ref()).unwrap_or(player).clone();
        (earlier, self.draft(start, now_ms))
    }

    /// The player at `now_ms`, without the stats that have left the economy.
    pub fn view(self, id: &PlayerId, player: &Player, now_ms: i64) -> PlayerView {
        self.view_from(id, player, None, now_ms)
    }

    /// The same, with less time left to pass.
    pub fn view_from(
        self,
        id: &PlayerId,
        player: &Player,
        from: Option<&Passed>,
        now_ms: i64,
    ) -> PlayerView {
        let (earlier, draft) = self.pass_for_view(player, from, now_ms);
        let (economy, player) = (draft.economy, draft.player());
        PlayerView {
            player: id.clone(),
            account: player.account.clone(),
            version: player.version,
            now_ms: player.at_ms,
            economy: player.economy,
            economy_since_ms: self.current().since_ms,
            frozen: player.frozen,
            stats: show::stats(&draft).collect(),
            families: Some(self.families(player)),
            instances: Some(self.instances(player)),
            values: show::values(&draft).collect(),
            timers: show::timers(&draft)
                .filter(|(name, _)| economy.timers.contains_key(name))
                .collect(),
            holds: show::holds(&draft).collect(),
            state: ClientState::new(
                earlier.unwrap_or_else(|| draft.into_player()),
                economy,
                self.setup.salt,
            ),
        }
    }
}
