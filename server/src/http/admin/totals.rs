//! Adjusting pools and counters.

use actix_web::{HttpRequest, HttpResponse, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::MAX_AMOUNT;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    http::{
        App, Problem, Response,
        counters::{CounterValue, check_key},
        extract::{Json, Key, Path, Support, find_counter},
        headers, mark_replayed, ok,
        pools::{Remaining, remaining_in},
    },
    ledger::{TotalAdjustment, TotalAnswer},
    text,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TotalBody {
    /// Or send `Idempotency-Key`.
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    /// May be negative.
    add: i64,
    /// For a counter only.
    key: Option<String>,
}

/// Adjust a pool
///
/// Refused as `insufficient` if it would go below zero. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/pools/{name}/adjustments", tag = "pools and counters",
    request_body = TotalBody, responses((status = 200, body = Remaining)))]
pub async fn adjust_pool(
    key: Key<Support>,
    app: Data<App>,
    request: HttpRequest,
    path: Path,
    body: Json<TotalBody>,
) -> Response {
    let (name, body) = (path.text("name")?, body.read().await?);
    if body.key.is_some() {
        return Err(Problem::bad_request("a pool has no `key`"));
    }
    remaining_in(&app, &name).await?;
    let answer = app.ledger.pools.adjust(&name, body.check(&key, &request)?).await?;
    respond_with(answer, |remaining| Remaining { remaining })
}

/// Adjust a counter
///
/// Refused as `insufficient` if it would go below zero. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/counters/{name}/adjustments", tag = "pools and counters",
    request_body = TotalBody, responses((status = 200, body = CounterValue)))]
pub async fn adjust_counter(
    key: Key<Support>,
    app: Data<App>,
    request: HttpRequest,
    path: Path,
    body: Json<TotalBody>,
) -> Response {
    let (name, mut body) = (path.text("name")?, body.read().await?);
    let counter_key = body.key.take().unwrap_or_default();
    check_key(&counter_key)?;
    find_counter(&request, &name, |_| Ok(())).await?;
    let answer =
        app.ledger.counters.adjust(&name, counter_key, body.check(&key, &request)?).await?;
    respond_with(answer, |value| CounterValue { value })
}

impl TotalBody {
    fn check(self, key: &Key<Support>, request: &HttpRequest) -> Result<TotalAdjustment, Problem> {
        let Self { id, reason, add, .. } = self;
        let id = headers::command_id(request, id, true)?;
        let id = id.ok_or_else(|| Problem::bad_request("an adjustment needs an `id`, a UUID"))?;
        text::check_reason(&reason).map_err(Problem::bad_request)?;
        statledger_shared::check_range("add", add, -MAX_AMOUNT).map_err(Problem::bad_request)?;
        Ok(TotalAdjustment { id, add, actor: key.actor().label(), reason })
    }
}

fn respond_with<T: Serialize>(answer: TotalAnswer, body: fn(i64) -> T) -> Response {
    let response = match answer.outcome {
        Ok(total) => ok(&body(total))?,
        Err(refusal) => HttpResponse::from_error(Problem::refused(refusal, None)),
    };
    Ok(mark_replayed(response, answer.replayed))
}
