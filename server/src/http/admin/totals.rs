//! Adjusting pools and counters.

use actix_web::HttpResponse;
use serde::{Deserialize, Serialize};
use statledger_shared::MAX_AMOUNT;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    auth::{Identity, Role},
    http::{
        Call, Problem, Reply,
        command::check_range,
        mark_replayed, ok,
        totals::{CounterValue, Remaining, check_key, counter, pool},
    },
    store::{Total, TotalAdjustment},
    text,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TotalBody {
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
pub async fn adjust_pool(mut call: Call) -> Reply {
    let identity = call.key(Role::Support).await?;
    let (name, body) = (call.segment("name")?, call.json::<TotalBody>().await?);
    if body.key.is_some() {
        return Err(Problem::bad_request("a pool has no `key`"));
    }
    pool(&call, &name).await?;
    adjust(&call, &identity, Total::Pool { name }, body, |remaining| Remaining { remaining }).await
}

/// Adjust a counter
///
/// Refused as `insufficient` if it would go below zero. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/counters/{name}/adjustments", tag = "pools and counters",
    request_body = TotalBody, responses((status = 200, body = CounterValue)))]
pub async fn adjust_counter(mut call: Call) -> Reply {
    let identity = call.key(Role::Support).await?;
    let (name, mut body) = (call.segment("name")?, call.json::<TotalBody>().await?);
    let key = body.key.take().unwrap_or_default();
    check_key(&key)?;
    counter(&call, &name, Some(&identity), |_| Ok(())).await?;
    adjust(&call, &identity, Total::Counter { name, key }, body, |value| CounterValue { value })
        .await
}

async fn adjust<T: Serialize>(
    call: &Call,
    identity: &Identity,
    total: Total,
    TotalBody { id, reason, add, .. }: TotalBody,
    answer_with: fn(i64) -> T,
) -> Reply {
    let id = call.command_id(id, true)?;
    let id = id.ok_or_else(|| Problem::bad_request("an adjustment needs an `id`, a UUID"))?;
    text::check_reason(&reason).map_err(Problem::bad_request)?;
    check_range("add", add, -MAX_AMOUNT)?;
    let adjustment = TotalAdjustment { id, total, add, actor: identity.actor().label(), reason };
    let (answer, replayed) = call.app.ledger.adjust_total(&adjustment).await?;
    let response = match answer {
        Ok(total) => ok(&answer_with(total))?,
        Err(refusal) => HttpResponse::from_error(Problem::refused(refusal, None)),
    };
    Ok(mark_replayed(response, replayed))
}
