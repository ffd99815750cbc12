//! Counting, and reading and adjusting counters and pools.

use actix_web::{HttpRequest, web::Data};
use serde::Serialize;
use statledger_shared::{
    Counter, CounterMode,
    api::{
        CountBody, Counted, CounterKey, CounterValue, Identity, Problem, Remaining, TotalBody,
        find_counter, may_count, may_read_counter,
    },
};

use super::{adjustments::TotalAnswer, counters::Counters, pools::Pools};
use crate::{
    auth::access::{Authenticated, Key, Support, check_token, extractor, identity_if_any},
    economy::current::Economies,
    http::{Json, Limits, Path, Query, Response, headers, ok, once, part},
    records::players::Players,
};

/// Count
///
/// A counter with `caller = "anyone"` needs no credential.
#[utoipa::path(post, path = "/v1/counters/{name}", tag = "pools and counters",
    security((), ("bearer" = [])), request_body = CountBody,
    responses((status = 200, body = Counted)))]
pub async fn count(
    caller: MayCount,
    counters: Data<Counters>,
    request: HttpRequest,
    body: Json<CountBody>,
) -> Response {
    let MayCount { identity, name, mode } = caller;
    let body = body.read(identity.as_ref()).await?;
    let (key, delta, id) =
        body.check(identity.as_ref(), mode, headers::idempotency_key(&request)?)?;
    let is_key = matches!(identity, Some(Identity::Key { .. }));
    let replayed = counters.count((&name, mode), key, delta, id, is_key).await?;
    once(Ok(Counted { counted: true }), replayed)
}

/// Read a counter
///
/// At most a second old, and current for a key. The counter's `read_by` says who may read it.
#[utoipa::path(get, path = "/v1/counters/{name}", tag = "pools and counters", params(CounterKey),
    security((), ("bearer" = [])), responses((status = 200, body = CounterValue)))]
pub async fn read_counter(
    caller: MayReadCounter,
    counters: Data<Counters>,
    query: Query<CounterKey>,
) -> Response {
    let MayReadCounter { identity, name } = caller;
    let key = query.parse()?.check()?;
    let value = match identity {
        Some(Identity::Key { .. }) => counters.current_value(&name, &key).await?,
        _ => counters.recent_value(&name, &key).await?,
    };
    ok(&CounterValue { value })
}

/// Read a pool
#[utoipa::path(get, path = "/v1/pools/{name}", tag = "pools and counters",
    responses((status = 200, body = Remaining)))]
pub async fn read_pool(_: Authenticated, pools: Data<Pools>, path: Path) -> Response {
    ok(&Remaining { remaining: pools.remaining(&path.text("name")?).await? })
}

/// Adjust a pool
///
/// Refused as `insufficient` if it would go below zero. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/pools/{name}/adjustments", tag = "pools and counters",
    request_body = TotalBody, responses((status = 200, body = Remaining)))]
pub async fn adjust_pool(
    key: Key<Support>,
    pools: Data<Pools>,
    request: HttpRequest,
    path: Path,
    body: Json<TotalBody>,
) -> Response {
    let (name, body) = (path.text("name")?, body.read(&key.0).await?);
    let adjustment = body.for_pool(headers::idempotency_key(&request)?)?;
    pools.remaining(&name).await?;
    let answer = pools.adjust(&name, &adjustment, &key.actor().label()).await?;
    adjusted(answer, |remaining| Remaining { remaining })
}

/// Adjust a counter
///
/// Refused as `insufficient` if it would go below zero. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/counters/{name}/adjustments", tag = "pools and counters",
    request_body = TotalBody, responses((status = 200, body = CounterValue)))]
pub async fn adjust_counter(
    key: Key<Support>,
    counters: Data<Counters>,
    request: HttpRequest,
    path: Path,
    body: Json<TotalBody>,
) -> Response {
    let (name, body) = (path.text("name")?, body.read(&key.0).await?);
    let adjustment = body.for_counter(headers::idempotency_key(&request)?)?;
    admitted_counter(&request, &name, |_| Ok(())).await?;
    let answer = counters.adjust(&name, &adjustment, &key.actor().label()).await?;
    adjusted(answer, |value| CounterValue { value })
}

fn adjusted<T: Serialize>(answer: TotalAnswer, body: fn(i64) -> T) -> Response {
    once(answer.outcome.map(body).map_err(|it| Problem::refused(it, None)), answer.replayed)
}

/// A caller who may add to the counter in the path, is within their rate limit, and is neither
/// frozen nor erased.
pub struct MayCount {
    identity: Option<Identity>,
    name: String,
    mode: CounterMode,
}
extractor!(MayCount);

impl MayCount {
    async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identity_if_any(request).await?;
        part::<Limits>(request).count(request, identity.as_ref())?;
        let name = Path::of(request).text("name")?;
        let counter =
            admitted_counter(request, &name, |it| may_count(identity.as_ref(), it)).await?;
        if let Some(player @ Identity::Player { id, .. }) = &identity {
            part::<Players>(request).check_recent(id, player.credential()).await?;
        }
        Ok(Self { identity, name, mode: counter.mode })
    }
}

/// A caller who may read the counter in the path.
pub struct MayReadCounter {
    identity: Option<Identity>,
    name: String,
}
extractor!(MayReadCounter);

impl MayReadCounter {
    async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identity_if_any(request).await?;
        part::<Limits>(request).read(request, identity.as_ref())?;
        let name = Path::of(request).text("name")?;
        admitted_counter(request, &name, |it| may_read_counter(identity.as_ref(), it)).await?;
        if let Some(identity) = &identity {
            check_token(identity, request).await?;
        }
        Ok(Self { identity, name })
    }
}

/// The counter, if it exists and `admit` agrees.
async fn admitted_counter(
    request: &HttpRequest,
    name: &str,
    admit: impl Fn(&Counter) -> Result<(), Problem>,
) -> Result<Counter, Problem> {
    let economies = part::<Economies>(request);
    let check = || {
        let counter = find_counter(economies.known().current(), name)?;
        admit(&counter).map(|()| counter)
    };
    if let Ok(counter) = check() {
        return Ok(counter);
    }
    // Another server may have published a moment ago. Anyone can ask, so the query is shared.
    economies.refresh_shared().await?;
    check()
}
