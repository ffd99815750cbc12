//! A kind of instance, and what an action makes of one.

use serde::{Deserialize, Serialize};

use super::stat::Stat;
use crate::{
    base::{BTreeMap, Meta},
    formula::Formula,
};

/// Of one kind, whatever its `max` says.
pub(crate) const MAX_INSTANCES: i64 = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InstanceKind {
    /// The family of which each instance is one member.
    pub of: Option<String>,
    /// How many a player may own.
    pub max: Formula,
    /// Time changes none of them.
    pub stats: BTreeMap<String, Stat>,
    pub timers: Vec<String>,
    /// The name that the kind had in an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

impl InstanceKind {
    /// The `max` of each of its stats, and its own.
    #[cfg(feature = "file")]
    pub(crate) fn maxima(&self) -> impl Iterator<Item = &Formula> {
        self.stats.values().map(|stat| &stat.max).chain([&self.max])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Make {
    /// A member's own name, or an argument such as `$it`. Empty if the kind has no family.
    pub of: String,
    /// The stats that do not start at their `initial`.
    pub set: BTreeMap<String, Formula>,
    pub start_ms: BTreeMap<String, Formula>,
}
