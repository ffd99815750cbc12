//! Counting, and reading a counter.

use actix_web::{HttpRequest, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::CounterMode;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{
    App, Problem, Response,
    commands::check_players_id,
    extract::{Json, MayCount, MayReadCounter, Query},
    headers, mark_replayed, ok,
};
use crate::auth::Identity;

#[derive(Serialize, ToSchema)]
pub struct CounterValue {
    pub value: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CountBody {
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
pub struct CounterKey {
    key: Option<String>,
}

/// Count
///
/// A counter with `caller = "anyone"` needs no credential.
#[utoipa::path(post, path = "/v1/counters/{name}", tag = "pools and counters",
    security((), ("bearer" = [])), request_body = CountBody,
    responses((status = 200, body = Counted)))]
pub async fn count(
    caller: MayCount,
    app: Data<App>,
    request: HttpRequest,
    body: Json<CountBody>,
) -> Response {
    let MayCount { identity, name, mode } = caller;
    let CountBody { key, delta, id } = body.read().await?;
    let (delta, is_key) = (delta.unwrap_or(1), matches!(identity, Some(Identity::Key { .. })));
    check_key(&key)?;
    statledger_shared::check_range("delta", delta, 0).map_err(Problem::bad_request)?;
    let id = headers::command_id(&request, id, is_key)?;
    if id.is_some() && mode == CounterMode::Buffered {
        return Err(Problem::bad_request("a buffered counter takes no `id`"));
    }
    if !is_key {
        id.map(check_players_id).transpose()?;
        if delta != 1 {
            return Err(Problem::forbidden("only a key may send a `delta` other than 1"));
        }
    }
    let replayed = app.ledger.counters.count((&name, mode), key, delta, id, is_key).await?;
    Ok(mark_replayed(ok(&Counted { counted: true })?, replayed))
}

/// Read a counter
///
/// At most a second old, and current for a key. The counter's `read_by` says who may read it.
#[utoipa::path(get, path = "/v1/counters/{name}", tag = "pools and counters", params(CounterKey),
    security((), ("bearer" = [])), responses((status = 200, body = CounterValue)))]
pub async fn read_counter(
    caller: MayReadCounter,
    app: Data<App>,
    query: Query<CounterKey>,
) -> Response {
    let MayReadCounter { identity, name } = caller;
    let key = query.parse()?.key.unwrap_or_default();
    check_key(&key)?;
    let value = match identity {
        Some(Identity::Key { .. }) => app.ledger.counters.current_value(&name, &key).await?,
        _ => app.ledger.counters.recent_value(&name, &key).await?,
    };
    ok(&CounterValue { value })
}

pub fn check_key(key: &str) -> Result<(), Problem> {
    if key.chars().count() > 128 || key.chars().any(char::is_control) {
        return Err(Problem::bad_request(
            "a counter's `key` has up to 128 characters, and no control characters",
        ));
    }
    Ok(())
}
