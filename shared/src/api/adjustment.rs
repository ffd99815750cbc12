//! The body of an adjustment, on its own route, in its preview and in a batch.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, de};
use uuid::Uuid;

use super::envelope::{Envelope, JsonObject};
use crate::{
    base::{Amounts, parse_duration_ms},
    decide::commands::{Adjust, NewInstance},
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct AdjustmentBody {
    id: Option<Uuid>,
    /// Required, except in a preview and in a batch.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: Option<String>,
    /// May be negative.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    add: Amounts,
    /// New spendable amounts. Send `If-Match` with this, or a spend in between is undone.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    set: Amounts,
    /// Actions whose cooldowns and uses are forgotten.
    #[serde(default)]
    clear: BTreeSet<String>,
    /// Timers that are cancelled, so that no action runs after them.
    #[serde(default)]
    stop: BTreeSet<String>,
    /// Timers that run out now.
    #[serde(default)]
    finish: BTreeSet<String>,
    /// Time to add to timers, such as `"4h"`, after `stop` and `finish`.
    #[serde(default, deserialize_with = "durations_ms")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, String>))]
    start: Amounts,
    /// One new instance of each of these kinds.
    #[serde(default)]
    make: BTreeMap<String, MakeBody>,
    /// In the whole ledger only one applied command carries this text.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 255))]
    claim: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
    /// Create the player if need be.
    #[serde(default)]
    create: bool,
}

impl AdjustmentBody {
    pub fn split(self) -> (Envelope, Adjust) {
        let Self { id, reason, make, add, set, clear, stop, finish, start, meta, claim, create } =
            self;
        let envelope = Envelope { id, reason, meta, claim, create, ..Envelope::default() };
        (
            envelope,
            Adjust { add, set, clear, stop, finish, start_ms: start, make: new_instances(make) },
        )
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct MakeBody {
    /// A member's own name, such as `sword`, if the kind has a family.
    of: Option<String>,
    /// The stats that do not start at their `initial`.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    set: Amounts,
    /// Timers that start, such as `{"repair": "1h"}`.
    #[serde(default, deserialize_with = "durations_ms")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, String>))]
    start: Amounts,
}

pub(super) fn new_instances(make: BTreeMap<String, MakeBody>) -> BTreeMap<String, NewInstance> {
    let new = |MakeBody { of, set, start }| NewInstance { of, set, start_ms: start };
    make.into_iter().map(|(kind, body)| (kind, new(body))).collect()
}

/// Reads an object of durations, such as `{"feast": "4h"}`, as milliseconds.
fn durations_ms<'de, D: Deserializer<'de>>(json: D) -> Result<Amounts, D::Error> {
    let ms = |(name, text): (String, String)| {
        Ok((name, parse_duration_ms(&text).map_err(de::Error::custom)?))
    };
    BTreeMap::deserialize(json)?.into_iter().map(ms).collect()
}
