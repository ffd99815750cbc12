//! Reading across players: a stat's distribution and an action's uses.

use std::time::Duration;

use actix_web::web::Data;
use serde::{Deserialize, Serialize};
use statledger_shared::{MAX_AMOUNT, check_name, check_range, check_stat_name};
use utoipa::{IntoParams, ToSchema};

use super::duration_ms;
use crate::{
    http::{
        App, Problem, Response,
        extract::{Json, Key, Path, Query, Viewer},
        ok,
    },
    ledger::scans::{
        Distribution, MOST_ACTIONS, MOST_RANKED, Progress, Scan, Selection, StatScan, Usage,
        UsageScan,
    },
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
pub struct Pace {
    pub after: Option<String>,
    pub wait: Option<String>,
}

impl Pace {
    /// Goes on from the cursor, or else from `start`. The `question` is all that the caller may not
    /// change between steps.
    pub async fn step<S: Scan>(
        self,
        app: &App,
        question: impl Serialize,
        start: impl Future<Output = Result<S, Problem>>,
    ) -> Response {
        let wait_ms = duration_ms("wait", self.wait.as_deref().unwrap_or("1s"))?;
        if wait_ms > LONGEST_STEP_MS {
            return Err(Problem::bad_request("`wait` is at most 10s"));
        }
        let scans = &app.ledger.scans;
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

pub fn selection(actions: Vec<String>, since_ms: i64, until_ms: i64) -> Result<Selection, Problem> {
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

async fn start_with_stat(app: &App, stat: &str, top: Option<usize>) -> Result<StatScan, Problem> {
    check_stat_name("stat", stat).map_err(Problem::bad_request)?;
    let scan = StatScan::start(&app.ledger.scans, stat, ranked(top)?).await?;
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
    app: Data<App>,
    path: Path,
    query: Query<Ranking>,
) -> Response {
    let scan = start_with_stat(&app, &path.text("stat")?, query.parse()?.top).await?;
    ok(&app.ledger.scans.advance(scan, Duration::MAX).await?.report())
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
pub async fn scan_stat(_: Key<Viewer>, app: Data<App>, body: Json<StatScanBody>) -> Response {
    let StatScanBody { stat, top, after, wait } = body.read().await?;
    Pace { after, wait }.step(&app, ("stat", &stat, top), start_with_stat(&app, &stat, top)).await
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
pub async fn scan_uses(_: Key<Viewer>, app: Data<App>, body: Json<UsesScanBody>) -> Response {
    let UsesScanBody { action, since_ms, until_ms, top, after, wait } = body.read().await?;
    let uses = selection(vec![action], since_ms.unwrap_or(0), until_ms.unwrap_or(MAX_AMOUNT))?;
    let top = ranked(top)?;
    let start = async { Ok(UsageScan::start(&app.ledger.scans, uses.clone(), top).await?) };
    Pace { after, wait }.step(&app, ("uses", &uses, top), start).await
}
