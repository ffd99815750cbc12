//! The arguments that an action takes, and the conditions and the limit that admit it.

use serde::{Deserialize, Serialize};

use crate::{base::is_default, formula::Formula};

/// What an argument may be: a member of a family, an instance of a kind, a player's tag, or else a
/// whole number in a range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Parameter {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub player: bool,
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Condition {
    /// A formula that stands alone has none.
    pub name: Option<String>,
    pub formula: Formula,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Limit {
    pub times: Formula,
    /// A period, a window or `ever`.
    pub per: String,
    /// The argument for whose members the uses are counted apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub each: Option<String>,
}
