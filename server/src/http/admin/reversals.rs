//! Reversing every use of some actions in a period, and previewing that.

use actix_web::web::Data;
use serde::Deserialize;
use utoipa::ToSchema;

use super::scans::{Pace, Step, selection};
use crate::{
    http::{
        App, Problem, Response,
        extract::{Admin, Json, Key, Support},
    },
    ledger::scans::{Batch, ReversalScan, Reversals, Selection},
    text,
};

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
    app: Data<App>,
    body: Json<UsesReversalBody>,
) -> Response {
    let (uses, batch, reason, pace) = body.read().await?.parts()?;
    let (actor, reason) = (key.actor(), reason.unwrap_or_default());
    text::check_reason(&reason).map_err(Problem::bad_request)?;
    let question = ("run", uses.clone(), batch.clone(), actor.label(), reason.clone());
    let start = ReversalScan::run(&app.ledger.scans, uses, batch, actor, reason);
    pace.step(&app, question, async { Ok(start.await?) }).await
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
    _: Key<Support>,
    app: Data<App>,
    body: Json<UsesReversalBody>,
) -> Response {
    let (uses, batch, _, pace) = body.read().await?.parts()?;
    let question = ("preview", uses.clone(), batch.clone());
    let start = ReversalScan::preview(&app.ledger.scans, uses, batch);
    pace.step(&app, question, async { Ok(start.await?) }).await
}
