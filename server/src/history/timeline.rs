//! What a player had of one stat over time.
//!
//! A receipt says how much time has added since the one before, but not when. So the rules are run
//! again from each receipt to the next, on a player who is rebuilt from the receipts. Their result
//! is used only if it ends at what the next receipt recorded. A rule that reads something which the
//! rebuilt player lacks therefore makes a stretch `unknown`, and does not make a history up.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    sync::{Arc, atomic::AtomicI64},
};

use serde::Serialize;
use statledger_shared::{AUTO_STEPS, Kind, Meter, Player, Receipt, api::Checkpoint};
use utoipa::ToSchema;

use super::rebuilt::Rebuilt;
use crate::economy::versions::Versions;

/// The rules are run again over this many of the latest receipts. As many again are read from
/// before those, if they change the stat.
pub const MAX_RECEIPTS: usize = 500;
/// At how many evenly spaced instants the rules are asked. A chart can show no more.
const MAX_SAMPLES: i64 = 500;
/// After so many steps of the rules, the stretches between further receipts are `unknown`.
const MAX_STEPS: i64 = 4 * AUTO_STEPS;

#[derive(Serialize, ToSchema)]
pub struct Timeline {
    /// Oldest first. The last one is the present.
    pub points: Vec<Point>,
    /// Earlier receipts changed the stat too.
    pub cut: bool,
}

/// The spendable amount at an instant. Several points may share one.
#[derive(Serialize, ToSchema)]
pub struct Point {
    pub at_ms: i64,
    pub amount: i64,
    /// The command that left this amount. Null if time did.
    pub receipt: Option<PointReceipt>,
    /// Time led from the point before to this amount, but when it did so is not known.
    pub unknown: bool,
}

#[derive(Serialize, ToSchema)]
pub struct PointReceipt {
    pub seq: i64,
    pub kind: Kind,
    pub action: Option<String>,
}

impl PointReceipt {
    fn of(receipt: &Receipt) -> Self {
        Self { seq: receipt.seq, kind: receipt.kind, action: receipt.detail.action.clone() }
    }
}

impl Point {
    fn at(at_ms: i64, amount: i64) -> Self {
        Self { at_ms, amount, receipt: None, unknown: false }
    }
}

/// What a timeline is drawn from.
pub struct TimelineSource {
    pub player: Arc<Player>,
    /// The receipts that end at `player`, newest first.
    pub latest: Vec<Receipt>,
    /// Receipts from before those that change the stat, newest first. One more than
    /// [`MAX_RECEIPTS`] shows that the timeline is cut.
    pub earlier: Vec<Receipt>,
    pub checkpoint: Option<Checkpoint>,
}

impl TimelineSource {
    pub fn plot(self, stat: &str, versions: &Versions, now_ms: i64) -> Timeline {
        let Self { player, mut latest, mut earlier, mut checkpoint } = self;
        // What came before a repair of the player's time cannot be retraced, and is drawn no later.
        if let Some(repair) = latest.iter().position(|receipt| receipt.kind == Kind::TimeRepair) {
            let changed = latest.drain(repair + 1..).filter(|receipt| receipt.changes_stat(stat));
            earlier.splice(..0, changed);
        }
        // The rules start from a receipt that says what time had done up to it.
        while let Some(oldest) = latest.pop_if(|receipt| left_time(receipt)) {
            earlier.splice(..0, oldest.changes_stat(stat).then_some(oldest));
        }
        let mut until_ms = player.at_ms;
        let retraced = latest.iter_mut().filter(|receipt| !left_time(receipt));
        let times = retraced.chain(&mut earlier).map(|receipt| &mut receipt.at_ms);
        for at_ms in times.chain(checkpoint.as_mut().map(|sums| &mut sums.at_ms)) {
            until_ms = until_ms.min(*at_ms);
            *at_ms = until_ms;
        }
        let cut = earlier.len() > MAX_RECEIPTS;
        earlier.truncate(MAX_RECEIPTS);
        earlier.reverse();
        latest.reverse();

        let names = names_by_version(versions, stat);
        let pruned = checkpoint.filter(|_| !cut).map(|sums| {
            let name = names[&version_at(versions, sums.at_ms)];
            Point::at(sums.at_ms, sums.amounts.get(name).copied().unwrap_or_default())
        });
        let first_ms = earlier.first().or(latest.first()).map_or(player.at_ms, |r| r.at_ms);
        let from_ms = pruned.as_ref().map_or(first_ms, |point| point.at_ms);
        let now_ms = now_ms.max(player.latest_ms());
        let step_ms = (now_ms - from_ms) / MAX_SAMPLES + 1;
        let (points, waiting) = (Vec::from_iter(pruned), VecDeque::new());
        let mut plot = Plot { versions, names, step_ms, points, waiting };
        earlier.iter().for_each(|receipt| plot.add_receipt(receipt, 0));
        plot.replay(&latest, &player);
        Timeline { points: plot.end(&player, now_ms), cut }
    }
}

/// The points so far.
struct Plot<'a> {
    versions: &'a Versions,
    /// The stat's name in each version.
    names: BTreeMap<i64, &'a str>,
    step_ms: i64,
    points: Vec<Point>,
    /// For each gain of the stat that the player's time has not reached: its instant and receipt.
    waiting: VecDeque<(i64, PointReceipt)>,
}

impl Plot<'_> {
    /// Adds the receipts that end at `present`, and what time did between them.
    fn replay(&mut self, receipts: &[Receipt], present: &Player) {
        let Some(first) = receipts.first() else { return };
        let mut rebuilt = Rebuilt::before(receipts, present, self.versions.rules_of(first.economy));
        let steps_left = AtomicI64::new(MAX_STEPS);
        let meter = Meter::new(&steps_left);
        for receipt in receipts {
            if left_time(receipt) {
                rebuilt.add_gains(receipt);
                let is_gain = receipt.changes_stat(self.names[&receipt.economy]);
                self.waiting.extend(is_gain.then(|| (receipt.at_ms, PointReceipt::of(receipt))));
                continue;
            }
            let rules = self.versions.rules_of(receipt.economy);
            let [former, stat] = [rebuilt.player.economy, receipt.economy].map(|v| self.names[&v]);
            let mut accrued = receipt.changes.iter().take(receipt.detail.accrued);
            let change = accrued.rfind(|change| change.stat == stat);
            // Without a change the stat may still have moved, as when it grew and was then reset.
            let balance = change.map_or(rebuilt.balance(former), |change| change.balance);
            let arrived = rules.metered(meter).draft(rebuilt.player.clone(), receipt.at_ms);
            let arrived = arrived.into_player();
            let waiting = arrived.waiting(stat);
            let recorded = balance - waiting;
            // No receipt has the fraction of a unit that a rate carries.
            let has_rate = rules.current().stats.get(stat).is_some_and(|stat| stat.rate.is_some());
            if receipt.seq == first.seq {
                if receipt.kind != Kind::Create || !receipt.changes_stat(stat) {
                    self.add_time(receipt.at_ms, recorded);
                }
            } else if !meter.is_used_up()
                && arrived.amount(stat).abs_diff(recorded) <= u64::from(has_rate)
            {
                self.sample(&rebuilt.player, receipt.at_ms);
                if change.is_some() || self.amount() != Some(recorded) {
                    self.points.push(Point::at(receipt.at_ms, recorded));
                }
            }
            self.waiting.retain(|(at_ms, _)| *at_ms > receipt.at_ms);
            self.add_receipt(receipt, waiting);
            rebuilt.follow(receipt, arrived, rules);
        }
    }

    /// The stretch since the latest receipt starts from the stored player, so it is always known.
    fn end(mut self, player: &Player, now_ms: i64) -> Vec<Point> {
        self.sample(player, now_ms);
        let present = self.versions.rules().draft(player.clone(), now_ms).into_player();
        self.points.push(Point::at(present.at_ms, present.amount(self.names[&present.economy])));
        self.points
    }

    /// Adds the amounts that time gives the player before `until_ms`, and the gains that it reaches.
    fn sample(&mut self, player: &Player, until_ms: i64) {
        let first_ms = (player.at_ms / self.step_ms + 1) * self.step_ms;
        let mut player = player.clone();
        for at_ms in (first_ms..until_ms).step_by(self.step_ms as usize).chain([until_ms]) {
            while let Some((gain_ms, receipt)) = self.waiting.pop_front_if(|gain| gain.0 <= at_ms) {
                let point = Point::at(gain_ms, self.pass_to(&mut player, gain_ms));
                self.points.push(Point { receipt: Some(receipt), ..point });
            }
            let amount = (at_ms < until_ms).then(|| self.pass_to(&mut player, at_ms));
            if let Some(amount) = amount.filter(|amount| self.amount() != Some(*amount)) {
                self.points.push(Point::at(at_ms, amount));
            }
        }
    }

    /// Gives the amount there. Each sample goes on from the last, so the time is passed only once.
    fn pass_to(&self, player: &mut Player, at_ms: i64) -> i64 {
        let version = version_at(self.versions, at_ms).max(player.economy);
        *player = self.versions.rules_of(version).draft(mem::take(player), at_ms).into_player();
        player.amount(self.names[&version])
    }

    /// Adds what the receipt recorded: where time had led, and then what the command left. Its
    /// balances include the gains that were still `waiting`.
    fn add_receipt(&mut self, receipt: &Receipt, waiting: i64) {
        let stat = self.names[&receipt.economy];
        let (accrued, own) = receipt.changes.split_at(receipt.detail.accrued);
        if let Some(change) = accrued.iter().rfind(|change| change.stat == stat) {
            self.add_time(receipt.at_ms, change.balance - waiting);
        }
        if let Some(change) = own.iter().rfind(|change| change.stat == stat) {
            let point = Point::at(receipt.at_ms, change.balance - waiting);
            self.points.push(Point { receipt: Some(PointReceipt::of(receipt)), ..point });
        }
    }

    /// Adds a recorded amount, unless the points have already led to it.
    fn add_time(&mut self, at_ms: i64, amount: i64) {
        if self.amount() != Some(amount) {
            self.points
                .push(Point { unknown: self.amount().is_some(), ..Point::at(at_ms, amount) });
        }
    }

    fn amount(&self) -> Option<i64> {
        self.points.last().map(|point| point.amount)
    }
}

/// A renamed stat is followed back through its former names. No stat has the empty one.
fn names_by_version<'a>(versions: &'a Versions, stat: &'a str) -> BTreeMap<i64, &'a str> {
    let name =
        |version| (version, versions.current().stat_under(stat, version).unwrap_or_default());
    versions.newest_first().map(|economy| name(economy.version)).collect()
}

fn version_at(versions: &Versions, at_ms: i64) -> i64 {
    let in_force = versions.newest_first().find(|economy| economy.since_ms <= at_ms);
    in_force.map_or(1, |economy| economy.version)
}

fn left_time(receipt: &Receipt) -> bool {
    receipt.detail.accrued_until_ms.is_some()
}
