//! Requests about pools and counters, and who may make them.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    envelope::{check_players_id, check_reason, command_id},
    identity::Identity,
    problem::Problem,
};
use crate::{
    base::{MAX_AMOUNT, Role},
    decide::commands::check_range,
    economy::{Counter, CounterCaller, CounterMode, Economy},
};

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Remaining {
    pub remaining: i64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CounterValue {
    pub value: i64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Counted {
    pub counted: bool,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct CounterKey {
    key: Option<String>,
}

impl CounterKey {
    pub fn check(self) -> Result<String, Problem> {
        check_key(self.key.unwrap_or_default())
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct CountBody {
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    key: String,
    /// Only a key may send another than 1.
    #[cfg_attr(feature = "openapi", schema(minimum = 0, default = 1))]
    delta: Option<i64>,
    /// Makes an exact counter count once. A buffered one takes none.
    id: Option<Uuid>,
}

impl CountBody {
    /// Gives the key, what to add there, and the id that makes it count once.
    pub fn check(
        self,
        identity: Option<&Identity>,
        mode: CounterMode,
        idempotency_key: Option<&str>,
    ) -> Result<(String, i64, Option<Uuid>), Problem> {
        let (key, delta) = (check_key(self.key)?, self.delta.unwrap_or(1));
        check_range("delta", delta, 0).map_err(Problem::bad_request)?;
        let is_key = matches!(identity, Some(Identity::Key { .. }));
        let id = command_id(self.id, idempotency_key, is_key)?;
        if id.is_some() && mode == CounterMode::Buffered {
            return Err(Problem::bad_request("a buffered counter takes no `id`"));
        }
        if !is_key {
            id.map(check_players_id).transpose()?;
            if delta != 1 {
                return Err(Problem::forbidden("only a key may send a `delta` other than 1"));
            }
        }
        Ok((key, delta, id))
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct TotalBody {
    /// Or send `Idempotency-Key`.
    id: Option<Uuid>,
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    /// May be negative.
    add: i64,
    /// For a counter only.
    key: Option<String>,
}

/// An operator's adjustment of a pool or a counter.
pub struct TotalAdjustment {
    pub id: Uuid,
    /// Empty for a pool.
    pub key: String,
    pub add: i64,
    pub reason: String,
}

impl TotalBody {
    pub fn for_pool(self, idempotency_key: Option<&str>) -> Result<TotalAdjustment, Problem> {
        if self.key.is_some() {
            return Err(Problem::bad_request("a pool has no `key`"));
        }
        self.for_counter(idempotency_key)
    }

    pub fn for_counter(self, idempotency_key: Option<&str>) -> Result<TotalAdjustment, Problem> {
        let Self { id, reason, add, key } = self;
        let (key, id) =
            (check_key(key.unwrap_or_default())?, command_id(id, idempotency_key, true)?);
        let id = id.ok_or_else(|| Problem::bad_request("an adjustment needs an `id`, a UUID"))?;
        check_reason(&reason).map_err(Problem::bad_request)?;
        check_range("add", add, -MAX_AMOUNT).map_err(Problem::bad_request)?;
        Ok(TotalAdjustment { id, key, add, reason })
    }
}

pub fn check_pool(economy: &Economy, name: &str) -> Result<(), Problem> {
    let unknown = || Problem::not_found(format!("the economy has no pool {name:?}"));
    economy.pools.get(name).map(drop).ok_or_else(unknown)
}

pub fn find_counter(economy: &Economy, name: &str) -> Result<Counter, Problem> {
    let unknown = || Problem::not_found(format!("the economy has no counter {name:?}"));
    economy.counters.get(name).copied().ok_or_else(unknown)
}

pub fn may_count(identity: Option<&Identity>, counter: &Counter) -> Result<(), Problem> {
    match (identity, counter.caller) {
        (Some(key @ Identity::Key { .. }), _) => key.require(Role::Server),
        (_, CounterCaller::Anyone) | (Some(_), CounterCaller::Player) => Ok(()),
        (Some(player), CounterCaller::Server) => player.require(Role::Server),
        (None, _) => Err(Problem::no_credential()),
    }
}

pub fn may_read_counter(identity: Option<&Identity>, counter: &Counter) -> Result<(), Problem> {
    match (identity, counter.read_by, counter.caller) {
        (_, Some(CounterCaller::Anyone), _) | (_, None, CounterCaller::Anyone) => Ok(()),
        (None, ..) => Err(Problem::no_credential()),
        (Some(identity), Some(CounterCaller::Server), _) => identity.require(Role::Viewer),
        (Some(_), Some(CounterCaller::Player) | None, _) => Ok(()),
    }
}

fn check_key(key: String) -> Result<String, Problem> {
    if key.chars().count() > 128 || key.chars().any(char::is_control) {
        return Err(Problem::bad_request(
            "a counter's `key` has up to 128 characters, and no control characters",
        ));
    }
    Ok(key)
}
