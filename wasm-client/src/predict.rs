//! What the player sees: the confirmed state with the pending commands on top.

use serde::{Deserialize, Serialize};
use statledger_shared::{Caller, Draft, Perform, Player, Refusal, RefusalCode, Rules, Unseen};
use uuid::Uuid;

use crate::outbox::{Entry, Op};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct View {
    pub stats: Vec<(String, StatView)>,
    pub holds: Vec<HoldView>,
    pub cooldowns: Vec<(String, i64)>,
    pub pending: usize,
    pub version: i64,
    pub frozen: bool,
    pub status: Status,
    pub durable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StatView {
    /// What can be spent.
    pub amount: i64,
    /// What open holds have set aside.
    pub held: i64,
    pub cap: Option<i64>,
    /// Until regeneration or a refill next adds something.
    pub next_in_ms: Option<i64>,
    /// Until the stat reaches its cap.
    pub full_in_ms: Option<i64>,
    /// For how long costs in this stat are waived.
    pub free_for_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HoldView {
    pub id: Uuid,
    pub action: String,
    pub expires_in_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Online,
    Offline,
    Unauthenticated,
}

/// Why an action would be refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Check {
    pub code: RefusalCode,
    /// Until the action would pass, or null if waiting is not enough.
    pub ready_in_ms: Option<i64>,
    /// The stat that stands in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub stat: Option<String>,
    /// How much is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub short: Option<i64>,
}

impl Check {
    pub(crate) fn new(refusal: Refusal, now_ms: i64) -> Self {
        let ready_in_ms = refusal.ready_at_ms.map(|at_ms| at_ms - now_ms);
        Self { code: refusal.code, ready_in_ms, stat: refusal.stat, short: refusal.short }
    }
}

/// The player if every pending command arrived at `now_ms`, since that is when it would be judged.
pub(crate) fn predict<'e>(
    rules: Rules<'e>,
    confirmed: &Player,
    pending: &[Entry],
    now_ms: i64,
) -> Draft<'e> {
    let mut draft = rules.draft(confirmed.clone(), now_ms);
    for entry in pending {
        // One that would now be refused changes nothing, and the server still gets the last word.
        let _ = apply(&mut draft, entry.id, &entry.op);
        draft = rules.draft(draft.into_player(), now_ms);
    }
    draft
}

pub(crate) fn apply(draft: &mut Draft, id: Uuid, op: &Op) -> Result<(), Refusal> {
    match op {
        Op::Perform(perform) => draft.perform(id, perform, Caller::Player, &mut Unseen),
        Op::EndHold(hold, end) => draft.end_hold(*hold, *end, Caller::Player, &mut Unseen),
        Op::Unknown => Ok(()),
    }
}

pub(crate) fn at_any_price(action: &str, quantity: i64) -> Perform {
    Perform { action: action.into(), quantity, max_cost: None }
}

impl View {
    pub(crate) fn new(draft: &Draft, pending: usize, status: Status, durable: bool) -> Self {
        let player = draft.player();
        let until = |at_ms: i64| at_ms - player.at_ms;
        let stat_views = draft.stat_views();
        let stats = stat_views.iter().map(|(name, stat)| {
            let view = StatView {
                amount: stat.amount,
                held: stat.held,
                cap: stat.cap,
                next_in_ms: stat.next_at_ms.map(until),
                full_in_ms: stat.full_at_ms.map(until),
                free_for_ms: stat.free_until_ms.map(until),
            };
            (name.clone(), view)
        });
        let holds = player.holds.iter().map(|hold| HoldView {
            id: hold.id,
            action: hold.action.clone(),
            expires_in_ms: until(hold.expires_at_ms),
        });
        let cooldowns = player.uses.keys().filter_map(|action| {
            let refusal = draft.check(&at_any_price(action, 1), Caller::Player, &Unseen).err()?;
            let cools =
                matches!(refusal.code, RefusalCode::CoolingDown | RefusalCode::LimitReached);
            Some((action.clone(), until(refusal.ready_at_ms.filter(|_| cools)?)))
        });
        Self {
            stats: stats.collect(),
            holds: holds.collect(),
            cooldowns: cooldowns.collect(),
            pending,
            version: player.version,
            frozen: player.frozen,
            status,
            durable,
        }
    }

    /// The view as a page shows it, with countdowns rounded up to seconds, and the time until one
    /// of them turns over.
    pub(crate) fn in_seconds(mut self) -> (Self, i64) {
        let mut turn_ms = 1_000;
        let mut round = |ms: &mut i64| {
            turn_ms = turn_ms.min((*ms - 1).rem_euclid(1_000) + 1);
            *ms = (*ms + 999) / 1_000;
        };
        for (_, stat) in &mut self.stats {
            for countdown in [&mut stat.next_in_ms, &mut stat.full_in_ms, &mut stat.free_for_ms] {
                countdown.as_mut().map(&mut round);
            }
        }
        self.holds.iter_mut().for_each(|hold| round(&mut hold.expires_in_ms));
        self.cooldowns.iter_mut().for_each(|(_, ms)| round(ms));
        (self, turn_ms)
    }
}
