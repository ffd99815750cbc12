//! Turns drafts into receipts, and writes those that are due without a command.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    dice::{self, has_rolled},
    gains::leave_time,
    journal::Journal,
    records::{CommandError, PlayerStatus, PoolChange, ReceiptLookup, StoredReceipt},
    secrets::Secrets,
};
use crate::{
    base::{Actor, MAX_AMOUNT, PlayerId},
    player::{Cause, Detail, Kind, Outcome, Player, Receipt},
    rules::{Draft, Rules, Runs, set_off},
};

pub(super) struct Recorder<'e> {
    pub journal: Journal,
    pub rules: Rules<'e>,
    pub secrets: Secrets,
}

/// What a receipt says apart from its draft.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub id: Uuid,
    pub kind: Kind,
    pub actor: &'a Actor,
    pub fingerprint: i64,
    pub is_activity: bool,
}

impl<'e> Recorder<'e> {
    pub fn stored(
        &self,
        player: &PlayerId,
        id: Uuid,
    ) -> Result<Option<StoredReceipt>, CommandError> {
        let record = self.journal.player(player);
        ReceiptLookup::find(record.receipts.get(&id), id, record.horizon_ms)
    }

    pub fn create(&mut self, id: &PlayerId) {
        if matches!(self.journal.player(id).status, PlayerStatus::Absent) {
            let mut draft = self.rules_for(id).create(self.journal.now_ms());
            draft.player.missed_parcels = self.journal.parcels_to_all();
            self.record(id, self.derived(Kind::Create, id.as_str()), draft);
        }
    }

    /// Writes the ends of holds that no command from the past can still get ahead of.
    pub fn catch_up(&mut self, id: &PlayerId) {
        if let PlayerStatus::Active(player) = &self.journal.player(id).status {
            self.end_due_holds(id, self.rules.earliest_ms(player, self.journal.now_ms()));
        }
    }

    /// Gives each hold that ends by itself up to `until_ms` its receipt.
    pub fn end_due_holds(&mut self, id: &PlayerId, until_ms: i64) {
        while let PlayerStatus::Active(player) = &self.journal.player(id).status
            && let Some((mut draft, kind)) = self.rules_for(id).next_hold_end(player, until_ms)
        {
            let heading = self.derived(kind, &format!("{id}\n{}", player.version));
            let ended = player.holds.iter().find(|hold| Some(hold.id) == draft.detail.hold);
            let has_waited = ended.is_some_and(|hold| hold.grace_ms > 0);
            draft.detail.arrived_at_ms = has_waited.then(|| self.journal.now_ms());
            self.record(id, heading, draft);
        }
    }

    /// Brings the player to the current version, if they are under an earlier one.
    pub fn pass_versions(&mut self, id: &PlayerId) {
        let economy = self.rules.current();
        self.end_due_holds(id, economy.since_ms);
        if let PlayerStatus::Active(player) = &self.journal.player(id).status
            && player.economy < economy.version
        {
            let draft = self.rules_for(id).draft(Player::clone(player), economy.since_ms);
            self.record_time(id, draft);
        }
    }

    /// Stores what automatic actions have done up to this instant, if any has run.
    pub fn store_runs(&mut self, id: &PlayerId, at_ms: i64) {
        let PlayerStatus::Active(player) = &self.journal.player(id).status else { return };
        if !self.rules.have_automatic_actions() {
            return;
        }
        let draft = self.draft(id, player, at_ms.max(player.at_ms));
        // The draft lists no run from before a hold that ended on the way.
        if !draft.detail.ran.is_empty() || has_rolled(player, &draft) {
            self.end_due_holds(id, draft.began_ms);
            self.record_time(id, draft);
        }
    }

    /// A receipt of what time has done, with no command.
    fn record_time(&mut self, id: &PlayerId, mut draft: Draft) {
        let heading = self.derived(Kind::Auto, &format!("{id}\n{}", draft.player.version));
        draft.detail.arrived_at_ms = Some(self.journal.now_ms());
        self.record(id, Heading { is_activity: false, ..heading }, draft);
    }

    /// Writes the receipt of a command that ran on this draft, between those of the holds that
    /// ended on the way to it and those of the holds that it broke.
    pub fn conclude(
        &mut self,
        id: &PlayerId,
        heading: Heading,
        mut draft: Draft,
        may_leave_time: bool,
    ) -> Arc<Receipt> {
        let (at_ms, version) = (draft.player.at_ms, draft.economy.version);
        if may_leave_time
            && let PlayerStatus::Active(before) = &self.journal.player(id).status
            && let Some(left) = leave_time(self.rules_for(id), before, &draft)
        {
            return self.record_at(id, heading, left, (at_ms, version));
        }
        match heading.kind {
            _ if draft.detail.refusal.is_some() => {}
            // It would otherwise set off again what it has just undone.
            Kind::Reversal => {
                draft.player.automatic.is_unsettled |= draft.economy.has_automatic_actions()
            }
            _ => set_off(&mut draft),
        }
        self.end_due_holds(id, draft.began_ms);
        let receipt = self.record(id, heading, draft);
        self.end_due_holds(id, at_ms);
        receipt
    }

    pub fn erase(&mut self, id: &PlayerId, player: &Player, actor: &Actor) {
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
        let id = self.secrets.hash(&format!("{kind:?}\n{name}"));
        Heading { id, kind, actor: &Actor::System, fingerprint: 0, is_activity: true }
    }

    /// The player at an instant at which a command of theirs is judged, under the rules of that time.
    pub fn draft(&self, id: &PlayerId, player: &Player, at_ms: i64) -> Draft<'e> {
        self.rules_for(id).as_of(player, at_ms).draft(player.clone(), at_ms)
    }

    /// With this player's salt, and the dice of their automatic actions.
    fn rules_for(&self, id: &PlayerId) -> Rules<'e> {
        let rules = self.secrets.salted(self.rules, id);
        match rules.have_automatic_actions() {
            true => rules.with_runs(Runs::Rolled(dice::of_runs(&self.secrets.dice, id))),
            false => rules,
        }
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
        player.pack_stats(own_economy);
        // The draft was made before the holds that ended on the way to it had their receipts.
        let before = self.journal.player(id).status.active(id).ok();
        player.version = before.map_or(0, |before| before.version) + 1;
        player.earlier_activity =
            before.filter(|_| !heading.is_activity).map(|before| before.last_activity());
        let arrived_ms = player.latest_ms().max(at_ms).max(detail.arrived_at_ms.unwrap_or(0));
        detail.arrived_at_ms = (arrived_ms > at_ms).then_some(arrived_ms);
        player.arrived_ms = (arrived_ms > player.at_ms).then_some(arrived_ms);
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
        assert_sound(before.map(|before| &**before), &receipt, &player);
        for (pool, delta) in &receipt.detail.pools {
            self.journal.restock(pool, PoolChange { remaining: *delta, erased: 0 });
        }
        let stored = StoredReceipt { receipt: receipt.clone(), fingerprint: heading.fingerprint };
        self.journal.add(stored, player);
        receipt
    }
}

/// What the audit, the next command and every reader of receipts rely on. A rule that breaks any of
/// it fails its one request, and nothing is stored.
fn assert_sound(before: Option<&Player>, receipt: &Receipt, after: &Player) {
    let Receipt { changes, detail, .. } = receipt;
    if receipt.outcome == Outcome::Refused {
        let Detail { spent, pools, counts, timer_ms, free_ms, .. } = detail;
        let is_idle =
            [spent, pools, counts, timer_ms, free_ms].iter().all(|moved| moved.is_empty());
        assert!(is_idle && changes.len() == detail.accrued, "a refusal changed something");
    }
    assert!(!after.automatic.is_unrolled, "a run was stored without its dice");
    let mut raised = changes.iter().filter(|change| change.delta > 0);
    assert!(raised.all(|it| after.total(&it.stat) <= MAX_AMOUNT), "a total left its range");
    let Some(before) = before else { return };

    let is_later = after.at_ms >= before.at_ms && receipt.arrival_ms() >= before.latest_ms();
    assert!(is_later || receipt.kind == Kind::TimeRepair, "a player's time moved back");

    // One sum over all stats, which costs a player with many holds far less than one for each.
    let held = |player: &Player| -> i128 {
        player.holds.iter().flat_map(|hold| hold.held.values()).map(|held| i128::from(*held)).sum()
    };
    let moved = changes.iter().filter(|it| matches!(it.cause, Cause::Hold | Cause::Release));
    let let_go = moved.map(|it| it.delta).chain(detail.spent.values().copied()).map(i128::from);
    assert_eq!(held(before) - held(after), let_go.sum(), "holds and their receipts disagree");
}
