//! Pools and counters.

use serde::{Deserialize, Serialize};
use statledger_shared::{Counter, CounterCaller, CounterMode};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{
    Call, Problem, Reply,
    call::require,
    command::{check_players_id, check_range},
    mark_replayed, ok,
};
use crate::auth::{Identity, Role};

#[derive(Serialize, ToSchema)]
pub struct Remaining {
    pub remaining: i64,
}

#[derive(Serialize, ToSchema)]
pub struct CounterValue {
    pub value: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CountBody {
    #[serde(default)]
    #[schema(max_length = 128)]
    key: String,
    /// Only a key may send another than 1.
    #[schema(minimum = 0, default = 1)]
    delta: Option<i64>,
    /// Makes an exact counter count once. A buffered one takes none.
    id: Option<Uuid>,
}

#[derive(Serialize, ToSchema)]
struct Counted {
    counted: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CounterKey {
    key: Option<String>,
}

/// Read a pool
#[utoipa::path(get, path = "/v1/pools/{name}", tag = "pools and counters",
    responses((status = 200, body = Remaining)))]
pub async fn read_pool(call: Call) -> Reply {
    call.identity().await?;
    ok(&Remaining { remaining: pool(&call, &call.segment("name")?).await? })
}

pub async fn pool(call: &Call, name: &str) -> Result<i64, Problem> {
    let unknown = || Problem::not_found(format!("the economy has no pool {name:?}"));
    call.app.ledger.pool(name).await?.ok_or_else(unknown)
}

/// Count
///
/// A counter with `caller = "anyone"` needs no credential.
#[utoipa::path(post, path = "/v1/counters/{name}", tag = "pools and counters",
    security((), ("bearer" = [])), request_body = CountBody,
    responses((status = 200, body = Counted)))]
pub async fn count(mut call: Call) -> Reply {
    let identity = identity_if_any(&call).await?;
    match &identity {
        None => call.app.limits.anonymous(&call.request)?,
        Some(identity) => call.app.limits.commands(identity, 1)?,
    }
    let name = call.segment("name")?;
    let counter =
        counter(&call, &name, identity.as_ref(), |counter| match (&identity, counter.caller) {
            (Some(key @ Identity::Key { .. }), _) => require(key, Role::Server),
            (_, CounterCaller::Anyone) | (Some(_), CounterCaller::Player) => Ok(()),
            (Some(player), CounterCaller::Server) => require(player, Role::Server),
            (None, _) => call.bearer().map(drop),
        });
    let mode = counter.await?.mode;

    let CountBody { key, delta, id } = call.json().await?;
    let (delta, is_key) = (delta.unwrap_or(1), matches!(identity, Some(Identity::Key { .. })));
    check_key(&key)?;
    check_range("delta", delta, 0)?;
    let id = call.command_id(id, is_key)?;
    if id.is_some() && mode == CounterMode::Buffered {
        return Err(Problem::bad_request("a buffered counter takes no `id`"));
    }
    if !is_key {
        id.map(check_players_id).transpose()?;
        if delta != 1 {
            return Err(Problem::forbidden("only a key may send a `delta` other than 1"));
        }
    }
    let replayed = call.app.ledger.count((&name, mode), key, delta, id).await?;
    Ok(mark_replayed(ok(&Counted { counted: true })?, replayed))
}

/// Read a counter
///
/// At most a second old, and current for a key. A counter with `caller = "anyone"` needs no
/// credential.
#[utoipa::path(get, path = "/v1/counters/{name}", tag = "pools and counters", params(CounterKey),
    security((), ("bearer" = [])), responses((status = 200, body = CounterValue)))]
pub async fn read_counter(call: Call) -> Reply {
    let identity = identity_if_any(&call).await?;
    let name = call.segment("name")?;
    let readable = |counter: &Counter| match counter.caller {
        CounterCaller::Anyone => Ok(()),
        CounterCaller::Player | CounterCaller::Server => call.bearer().map(drop),
    };
    counter(&call, &name, identity.as_ref(), readable).await?;
    let key = call.query::<CounterKey>()?.key.unwrap_or_default();
    check_key(&key)?;
    let current = matches!(identity, Some(Identity::Key { .. }));
    ok(&CounterValue { value: call.app.ledger.counter_value(&name, &key, current).await? })
}

/// The counter, if it exists and `allowed` agrees.
pub async fn counter(
    call: &Call,
    name: &str,
    identity: Option<&Identity>,
    allowed: impl Fn(&Counter) -> Result<(), Problem>,
) -> Result<Counter, Problem> {
    let ledger = &call.app.ledger;
    let judge = |counter: Option<&Counter>| match counter {
        Some(counter) => allowed(counter).map(|()| *counter),
        None => Err(Problem::not_found(format!("the economy has no counter {name:?}"))),
    };
    if let Ok(counter) = judge(ledger.economies().current().counters.get(name)) {
        return Ok(counter);
    }
    // Another server may have published a moment ago. Asking costs a query, so it is rationed.
    if identity.is_none() {
        call.app.limits.anonymous(&call.request)?;
    }
    judge(ledger.refresh().await?.1.current().counters.get(name))
}

/// A credential that is sent must be good, even where none is needed.
async fn identity_if_any(call: &Call) -> Result<Option<Identity>, Problem> {
    match call.header("authorization")? {
        Some(_) => call.identity().await.map(Some),
        None => Ok(None),
    }
}

pub fn check_key(key: &str) -> Result<(), Problem> {
    if key.chars().count() > 128 || key.chars().any(char::is_control) {
        return Err(Problem::bad_request(
            "a counter's `key` has up to 128 characters, and no control characters",
        ));
    }
    Ok(())
}
