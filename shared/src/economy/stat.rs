//! Stats, and families: many stats that are defined at once, and of which a player owns few.

use serde::{Deserialize, Serialize};

use crate::{
    base::{BTreeMap, Meta, is_default},
    formula::Formula,
};

/// The most families in an `of`.
#[cfg(any(feature = "decide", feature = "file"))]
pub(crate) const MAX_PARTS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stat {
    pub initial: i64,
    pub cap: Option<Formula>,
    pub max: Formula,
    #[serde(default)]
    pub overflow: Overflow,
    /// Unless the file has `overflow`, what happens to a reward depends on how it was paid for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow_written: bool,
    pub regen: Option<Regen>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// A period.
    pub refill: Option<String>,
    /// The stat goes back to `initial` when this period or window ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reset: Option<String>,
    /// The windows and timers that the stat's formulas read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub during: Vec<String>,
    /// The name that the stat had in an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

impl Stat {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let regen = self.regen.iter().map(|regen| &regen.amount);
        let rate = self.rate.iter().map(|rate| &rate.amount);
        self.cap.iter().chain([&self.max]).chain(regen).chain(rate)
    }

    /// Whether time changes it other than by a reset.
    pub(crate) fn grows(&self) -> bool {
        self.regen.is_some() || self.rate.is_some() || self.refill.is_some()
    }

    pub(crate) fn changes_with_time(&self) -> bool {
        self.grows() || self.reset.is_some()
    }
}

/// What happens to a reward that does not fit whole under `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Overflow {
    #[default]
    Cut,
    Refuse,
}

impl Overflow {
    /// Rules that a browser has kept from format 2 do not say so, but `refuse` is never a default.
    pub(crate) fn if_written(self, is_written: bool) -> Option<Self> {
        (is_written || self == Self::Refuse).then_some(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Regen {
    pub amount: Formula,
    pub every_ms: i64,
}

/// Continuous growth, or with a negative amount continuous loss.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rate {
    pub amount: Formula,
    pub per_ms: i64,
    /// It runs only for this long after the player's own latest command.
    pub away_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Family {
    /// For each member.
    pub max: Formula,
    pub overflow: Overflow,
    /// As for a stat.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow_written: bool,
    /// Every member goes back to 0 when this period or window ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reset: Option<String>,
    /// Empty for a family with `of`.
    pub members: BTreeMap<String, Member>,
    /// The families of which this one has a member for each combination.
    pub of: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Member {
    /// Its place among the members in the file, from 0.
    pub position: usize,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, Formula>,
    /// The name that the member had in an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}
