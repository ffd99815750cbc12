//! A player as they were after each of their receipts, in all that the passing of time reads:
//! amounts, what is held, timers, and how long they have been away.

use std::sync::Arc;

use statledger_shared::{
    Actor, Amounts, Caller, Cause, Change, Detail, Gain, Hold, HoldTerms, Kind, OnTimeout, Payout,
    Player, Receipt, Rules, api::Checkpoint,
};
use uuid::Uuid;

pub struct Rebuilt {
    pub player: Player,
    sums: Checkpoint,
}

impl Rebuilt {
    /// The player as the first of these receipts found them, counted back from the present.
    /// `receipts` is not empty and ends at `present`, and `rules` are those of the first.
    pub fn before(receipts: &[Receipt], present: &Player, rules: Rules) -> Self {
        let at_ms = receipts[0].at_ms;
        let mut player = rules.create(at_ms).into_player();
        player.created_ms = present.created_ms;
        if receipts[0].kind != Kind::Create {
            player.timers = timers_before(receipts, present);
            // The present tells only of the latest command. If that came later, this gives 0.
            player.idle_ms = (present.idle_ms - (present.at_ms - at_ms)).max(0);
        }
        Self { player, sums: sums_before(receipts, present) }
    }

    /// For a receipt that left the player's time where it was.
    pub fn add_gains(&mut self, receipt: &Receipt) {
        self.sums.fold(receipt);
        let own = &receipt.changes[receipt.detail.accrued..];
        let (at_ms, economy) = (receipt.at_ms, receipt.economy);
        let gain =
            |it: &Change| Gain { at_ms, economy, stat: it.stat.clone(), amount: it.delta, sold: 0 };
        self.player.gains.extend(own.iter().map(gain));
    }

    /// What the receipts so far add up to.
    pub fn balance(&self, stat: &str) -> i64 {
        self.sums.amounts.get(stat).copied().unwrap_or(0)
    }

    /// Goes on from `player`, whom time has brought to the receipt, with what the receipt recorded.
    pub fn follow(&mut self, receipt: &Receipt, mut player: Player, rules: Rules) {
        self.sums.fold(receipt);
        for (stat, amount) in &self.sums.amounts {
            let is_held = self.sums.held.get(stat).is_some_and(|held| *held != 0);
            // A stat that a later version brings must stay absent, or it would miss its `initial`.
            if *amount != player.balance(stat) || is_held || player.stats.contains_key(stat) {
                player.set_amount(stat, (amount - player.waiting(stat)).max(0));
            }
        }
        for change in receipt.changes.iter().filter(|change| change.cause == Cause::Set) {
            if let Some(balance) = player.stats.get_mut(&change.stat) {
                balance.fraction = (0, 0);
            }
        }
        player.holds = vec![Arc::new(endless_hold(&self.sums.held))];
        let Detail { stopped, finished, set_off, .. } = &receipt.detail;
        player.timers.retain(|timer, _| !stopped.contains(timer) && !finished.contains(timer));
        player.automatic.due.retain(|action, _| !set_off.contains_key(action));
        player.timers.extend(receipt.detail.timer_until_ms.clone());
        if receipt.actor == Actor::Player.label() {
            (player.idle_ms, player.automatic.steps) = (0, 0);
        }
        // No time passes here: this starts and stops regeneration to suit the new amounts.
        self.player = rules.draft(player, receipt.at_ms).into_player();
    }
}

/// One hold stands for all that are open. It never times out, since each end has a receipt.
fn endless_hold(held: &Amounts) -> Hold {
    let (on_timeout, settled_by) = (OnTimeout::Release, Caller::Server);
    Hold {
        id: Uuid::nil(),
        action: String::new(),
        args: Default::default(),
        expires_at_ms: i64::MAX,
        grace_ms: 0,
        ready_at_ms: None,
        terms: HoldTerms { timeout_ms: 0, on_timeout, settled_by, refund: false },
        held: held.clone(),
        take: Amounts::new(),
        payout: Payout::default(),
        deferred: None,
        promised: Amounts::new(),
        parcel: None,
        broken: None,
    }
}

fn sums_before(receipts: &[Receipt], present: &Player) -> Checkpoint {
    let (mut sums, mut moved) = (Checkpoint::default(), Checkpoint::default());
    sums.amounts.extend(present.stat_names().map(|stat| (stat.to_owned(), present.balance(stat))));
    for change in receipts.iter().rev().flat_map(|receipt| receipt.changes.iter().rev()) {
        sums.amounts.insert(change.stat.clone(), change.balance - change.delta);
    }
    for receipt in receipts {
        moved.fold(receipt);
    }
    for stat in sums.amounts.keys() {
        sums.held.insert(stat.clone(), present.held(stat) - moved.held.get(stat).unwrap_or(&0));
    }
    sums
}

/// The timers that a later receipt, or the present, found running. One that ran out before either
/// has left no trace in them.
fn timers_before(receipts: &[Receipt], present: &Player) -> Amounts {
    let mut timers = present.timers.clone();
    for Receipt { at_ms, detail, .. } in receipts.iter().rev() {
        for (timer, until_ms) in &detail.timer_until_ms {
            match until_ms - detail.timer_ms.get(timer).unwrap_or(&0) {
                former_ms if former_ms > *at_ms => timers.insert(timer.clone(), former_ms),
                _ => timers.remove(timer),
            };
        }
        timers.extend(
            detail.stopped.iter().chain(&detail.finished).map(|timer| (timer.clone(), *at_ms)),
        );
    }
    timers
}
