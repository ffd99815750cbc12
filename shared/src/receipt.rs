//! The stored answer to a command.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amounts, PlayerId, values::is_default};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Receipt {
    pub id: Uuid,
    pub player: PlayerId,
    /// Counts the player's receipts from 1, without gaps.
    pub seq: i64,
    pub at_ms: i64,
    /// The economy version that judged the command.
    pub economy: i64,
    pub kind: Kind,
    /// `player`, `system` or `key:NAME`. A player's token sees a key as `key`.
    pub actor: String,
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    #[serde(flatten)]
    pub detail: Detail,
}

impl Receipt {
    /// Whether [`Self::for_player`] would leave anything out.
    pub fn has_secrets(&self) -> bool {
        self.actor.starts_with("key:") || self.detail.reason.is_some() || self.detail.meta.is_some()
    }

    /// The receipt as a player's token may see it.
    pub fn for_player(mut self) -> Self {
        self.actor.truncate(self.actor.find(':').unwrap_or(self.actor.len()));
        self.detail.reason = None;
        self.detail.meta = None;
        self
    }
}

/// The fields that only some receipts have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Detail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
    /// How many of the first `changes` came from the passing of time and not from the command.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<usize>"))]
    pub accrued: usize,
    /// The hold that the command started or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_ms: Option<i64>,
    /// Held amounts that the end of a hold used up.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub spent: Amounts,
    /// For each roll, the position of the loot entry that it won.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<usize>>"))]
    pub loot: Vec<usize>,
    /// The new end of the free time in each stat.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub free_until_ms: Amounts,
    /// What each pool gained, so negative for stock that was taken.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub pools: Amounts,
    /// What was added to each counter.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub counts: Amounts,
    /// The receipt that a reversal names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverses: Option<Uuid>,
    /// What a partial reversal could not take back.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub shortfall: Amounts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<PlayerId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<PlayerId>,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(skip))]
    pub reason: Option<String>,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    #[cfg_attr(feature = "ts", ts(skip))]
    pub meta: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Kind {
    Create,
    Action,
    Commit,
    Release,
    Forfeit,
    Timeout,
    Adjustment,
    Reversal,
    Transfer,
    Freeze,
    Unfreeze,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Outcome {
    Applied,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Change {
    pub stat: String,
    pub cause: Cause,
    pub delta: i64,
    /// The spendable amount after this change.
    pub balance: i64,
    /// What did not fit under the stat's `max`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Cause {
    Initial,
    Regen,
    Refill,
    Cost,
    Reward,
    Loot,
    Hold,
    Release,
    Adjustment,
    Reversal,
    Transfer,
}

/// In order of precedence: a command that fails several checks gets the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum RefusalCode {
    Frozen,
    UnknownAction,
    UnknownStat,
    UnknownHold,
    NotReversible,
    AlreadyReversed,
    NotAllowed,
    QuantityTooLarge,
    RequirementNotMet,
    LimitReached,
    CoolingDown,
    PriceChanged,
    Insufficient,
    OverMax,
    TooManyHolds,
    SoldOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Refusal {
    pub code: RefusalCode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stat: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// What the command asks for: an amount, a price, a quantity, or room under `max`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub need: Option<i64>,
    /// How much of that there is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub have: Option<i64>,
    /// `need` less `have`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub short: Option<i64>,
    /// When the same action would pass, if waiting is enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready_at_ms: Option<i64>,
}

impl From<RefusalCode> for Refusal {
    fn from(code: RefusalCode) -> Self {
        let (need, have, short) = (None, None, None);
        Self { code, stat: None, pool: None, need, have, short, ready_at_ms: None }
    }
}

impl RefusalCode {
    /// A product may pass what JSON can carry exactly, so the figures are cut to that.
    pub fn short(self, need: i64, have: i64) -> Refusal {
        let shown = |amount: i64| Some(amount.min(crate::MAX_AMOUNT));
        Refusal { need: shown(need), have: shown(have), short: shown(need - have), ..self.into() }
    }

    pub(crate) fn short_of(self, stat: &str, need: i64, have: i64) -> Refusal {
        Refusal { stat: Some(stat.into()), ..self.short(need, have) }
    }
}
