//! Work across players: a stat's distribution, an action's uses, and reversing those.

use std::{sync::Arc, time::Duration};

use actix_web::web::Data;
use serde::{Deserialize, Serialize};
use statledger_shared::{
    MAX_AMOUNT,
    api::{Problem, check_reason},
    check_name, check_range, check_stat_name,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    distribution::{Distribution, StatScan},
    reversal::{Batch, ReversalScan},
    runner::{MOST_RANKED, Scan, Scans},
    tally::Reversals,
    usage::{Usage, UsageScan},
    uses::{MOST_ACTIONS, Selection},
    walk::Progress,
};
use crate::{
    auth::access::{Admin, Key, Support, Viewer},
    http::{Json, Path, Query, Response, duration_ms, ok},
};

const RANKED: usize = 20;
const LONGEST_STEP_MS: i64 = 10_000;

/// One step of a scan.
#[derive(Serialize, ToSchema)]
pub struct Step<T> {
    /// What all the steps so far have found.
    result: T,
    progress: Progress,
    /// Send the same body again with this as `after`. Null once the result is complete.
    next: Option<String>,
}

/// The fields with which every scan is taken in steps.
struct Pace {
    after: Option<String>,
    wait: Option<String>,
}

impl Pace {
    /// Goes on from the cursor, or else from `start`. The `question` is all that the caller may not
    /// change between steps.
    async fn step<S: Scan>(
        self,
        scans: &Arc<Scans>,
        question: impl Serialize,
        start: impl Future<Output = Result<S, Problem>>,
    ) -> Response {
        let wait_ms = duration_ms("wait", self.wait.as_deref().unwrap_or("1s"))?;
        if wait_ms > LONGEST_STEP_MS {
            return Err(Problem::bad_request("`wait` is at most 10s").into());
        }

        let scan = match self.after {
            None => start.await?,
            Some(cursor) => scans.cursors.open(&question, &cursor).ok_or_else(|| {
                Problem::bad_request("`after` is not the `next` of a step with this same body")
            })?,
        };
        let mut scan = scans.advance(scan, Duration::from_millis(wait_ms as u64)).await?;
        let next = (!scan.walk().is_done()).then(|| scans.cursors.seal(&question, &scan));
        ok(&Step { result: scan.report(), progress: scan.walk().progress(), next })
    }
}

fn selection(actions: Vec<String>, since_ms: i64, until_ms: i64) -> Result<Selection, Problem> {
    if !(1..=MOST_ACTIONS).contains(&actions.len()) {
        return Err(Problem::bad_request(format!("`actions` has 1 to {MOST_ACTIONS} names")));
    }
    actions
        .iter()
        .try_for_each(|action| check_name("action", action))
        .and_then(|()| check_range("since_ms", since_ms, 0))
        .and_then(|()| check_range("until_ms", until_ms, 0))
        .map_err(Problem::bad_request)?;
    if until_ms <= since_ms {
        return Err(Problem::bad_request("`until_ms` must be later than `since_ms`"));
    }
    Ok(Selection { actions, since_ms, until_ms })
}

fn ranked(top: Option<usize>) -> Result<usize, Problem> {
    let top = Some(top.unwrap_or(RANKED)).filter(|top| (1..=MOST_RANKED).contains(top));
    top.ok_or_else(|| Problem::bad_request(format!("`top` must be from 1 to {MOST_RANKED}")))
}

async fn start_with_stat(
    scans: &Arc<Scans>,
    stat: &str,
    top: Option<usize>,
) -> Result<StatScan, Problem> {
    check_stat_name("stat", stat).map_err(Problem::bad_request)?;
    let scan = StatScan::start(scans, stat, ranked(top)?).await?;
    scan.ok_or_else(|| Problem::not_found(format!("the economy has no stat or member `{stat}`")))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Ranking {
    /// How many players to list.
    #[param(minimum = 1, maximum = 100, default = 20)]
    top: Option<usize>,
}

/// See how a stat is distributed
///
/// Of a stat or a member, as the players have it now. It reads every player in this one request.
/// Where that outlasts a proxy's patience, use `POST /v1/admin/scans/stat`. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/stats/{stat}", tag = "admin", params(Ranking),
    responses((status = 200, body = Distribution)))]
pub async fn read_stat(
    _: Key<Viewer>,
    scans: Data<Scans>,
    path: Path,
    query: Query<Ranking>,
) -> Response {
    let scan = start_with_stat(&scans, &path.text("stat")?, query.parse()?.top).await?;
    ok(&scans.advance(scan, Duration::MAX).await?.report())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StatScanBody {
    stat: String,
    /// How many players to list.
    #[schema(minimum = 1, maximum = 100, default = 20)]
    top: Option<usize>,
    /// The `next` of the step before.
    after: Option<String>,
    /// How long this step works, from `0s` for one page up to `10s`.
    #[schema(default = "1s")]
    wait: Option<String>,
}

/// See how a stat is distributed, in steps
///
/// Changes nothing. Role: `viewer`.
#[utoipa::path(post, path = "/v1/admin/scans/stat", tag = "admin",
    responses((status = 200, body = Step<Distribution>)),
    request_body(content = StatScanBody, example = json!({"stat": "gold"})))]
pub async fn scan_stat(key: Key<Viewer>, scans: Data<Scans>, body: Json<StatScanBody>) -> Response {
    let StatScanBody { stat, top, after, wait } = body.read(&key.0).await?;
    Pace { after, wait }
        .step(&scans, ("stat", &stat, top), start_with_stat(&scans, &stat, top))
        .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UsesScanBody {
    /// It may be a former name, or that of an action which was removed.
    action: String,
    /// By arrival. Without it, from the beginning.
    since_ms: Option<i64>,
    /// Exclusive. Without it, up to the present.
    until_ms: Option<i64>,
    /// How many players to list.
    #[schema(minimum = 1, maximum = 100, default = 20)]
    top: Option<usize>,
    /// The `next` of the step before.
    after: Option<String>,
    /// How long this step works, from `0s` for one page up to `10s`.
    #[schema(default = "1s")]
    wait: Option<String>,
}

/// See who used an action most, in steps
///
/// Changes nothing. Role: `viewer`.
#[utoipa::path(post, path = "/v1/admin/scans/uses", tag = "admin",
    responses((status = 200, body = Step<Usage>)),
    request_body(content = UsesScanBody, example = json!({"action": "quest"})))]
pub async fn scan_uses(key: Key<Viewer>, scans: Data<Scans>, body: Json<UsesScanBody>) -> Response {
    let UsesScanBody { action, since_ms, until_ms, top, after, wait } = body.read(&key.0).await?;
    let uses = selection(vec![action], since_ms.unwrap_or(0), until_ms.unwrap_or(MAX_AMOUNT))?;
    let top = ranked(top)?;
    let start = async { Ok(UsageScan::start(&scans, uses.clone(), top).await?) };
    Pace { after, wait }.step(&scans, ("uses", &uses, top), start).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UsesReversalBody {
    /// It may be a former name, or that of an action which was removed. Give this or `actions`.
    action: Option<String>,
    /// Several actions, such as those of a loop, in any order.
    #[schema(min_items = 1, max_items = 32)]
    actions: Option<Vec<String>>,
    /// By arrival.
    since_ms: i64,
    /// Exclusive.
    until_ms: i64,
    /// Names this reversal. It is kept on each receipt, as `meta.batch`.
    #[schema(min_length = 1, max_length = 100)]
    batch: String,
    /// Kept on each receipt. A preview needs none.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// With `false`, the action's cost is not returned.
    #[schema(default = true)]
    refund: Option<bool>,
    /// For an action with a hold: take back what its commits paid.
    #[serde(default)]
    commits: bool,
    /// Also forget the cooldown and the uses of each action, for the players who get a reversal of it.
    #[serde(default)]
    clear: bool,
    /// The `next` of the step before.
    after: Option<String>,
    /// How long this step works, from `0s` for one page up to `10s`.
    #[schema(default = "1s")]
    wait: Option<String>,
}

impl UsesReversalBody {
    fn parts(self) -> Result<(Selection, Batch, Option<String>, Pace), Problem> {
        let actions = match (self.action, self.actions) {
            (Some(action), None) => vec![action],
            (None, Some(actions)) => actions,
            _ => return Err(Problem::bad_request("give either `action` or `actions`")),
        };
        let Self { since_ms, until_ms, batch, reason, refund, commits, clear, after, wait, .. } =
            self;
        let name = Batch::check_name(&batch).map_err(Problem::bad_request)?;
        let batch = Batch { name, refund: refund.unwrap_or(true), commits, clear };
        Ok((selection(actions, since_ms, until_ms)?, batch, reason, Pace { after, wait }))
    }
}

/// Reverse all uses of some actions, in steps
///
/// Each use that arrived in the period gets a partial reversal, once, however often a step or the
/// whole run is repeated. Each player's uses are reversed newest first, so a loop unwinds. Role:
/// `admin`.
#[utoipa::path(post, path = "/v1/admin/reversals", tag = "admin",
    responses((status = 200, body = Step<Reversals>)),
    request_body(content = UsesReversalBody,
        description = "The example's period is an hour in 2020, so it reverses nothing.",
        example = json!({"action": "quest", "since_ms": 1_577_836_800_000_i64,
            "until_ms": 1_577_840_400_000_i64, "batch": "quest-bug", "reason": "It paid twice"})))]
pub async fn reverse_uses(
    key: Key<Admin>,
    scans: Data<Scans>,
    body: Json<UsesReversalBody>,
) -> Response {
    let (uses, batch, reason, pace) = body.read(&key.0).await?.parts()?;
    let (actor, reason) = (key.actor(), reason.unwrap_or_default());
    check_reason(&reason).map_err(Problem::bad_request)?;
    let question = ("run", uses.clone(), batch.clone(), actor.label(), reason.clone());
    let start = ReversalScan::run(&scans, uses, batch, actor, reason);
    pace.step(&scans, question, async { Ok(start.await?) }).await
}

/// Preview a reversal of all uses, in steps
///
/// Changes nothing. Its totals are those of a run, if no player's amounts change in between. Role:
/// `support`.
#[utoipa::path(post, path = "/v1/admin/reversals/preview", tag = "admin",
    responses((status = 200, body = Step<Reversals>)),
    request_body(content = UsesReversalBody,
        example = json!({"action": "quest", "since_ms": 0, "until_ms": 4_102_444_800_000_i64,
            "batch": "quest-bug"})))]
pub async fn preview_reversal_of_uses(
    key: Key<Support>,
    scans: Data<Scans>,
    body: Json<UsesReversalBody>,
) -> Response {
    let (uses, batch, _, pace) = body.read(&key.0).await?.parts()?;
    let question = ("preview", uses.clone(), batch.clone());
    let start = ReversalScan::preview(&scans, uses, batch);
    pace.step(&scans, question, async { Ok(start.await?) }).await
}
