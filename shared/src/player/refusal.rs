//! Why a command was refused. A refusal is stored in the command's receipt, so it is final.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::{MAX_AMOUNT, is_default};

/// In order of precedence: a command that fails several checks gets the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum RefusalCode {
    /// Only the browser package gives this, while it is offline.
    NeedsNetwork,
    AlreadyClaimed,
    Frozen,
    UnknownAction,
    UnknownStat,
    UnknownTimer,
    UnknownHold,
    UnknownParcel,
    UnknownCode,
    NotReversible,
    AlreadyReversed,
    NotAllowed,
    BadArgument,
    InstanceBusy,
    NotReady,
    QuantityTooLarge,
    RequirementNotMet,
    ConditionNotMet,
    LimitReached,
    CoolingDown,
    NoValue,
    PriceChanged,
    Insufficient,
    NoReward,
    OverMax,
    TooManyHolds,
    TooManyParcels,
    SoldOut,
    TooMuchWork,
    BatchRefused,
}

/// Why a receipt cannot be reversed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Irreversible {
    /// It is no action, no adjustment and no parcel from the game.
    Kind,
    Refused,
    Hold,
    Stock,
    /// It stopped or finished a timer, and the reversal would return the cost.
    Stop,
    /// It passed goods between two players.
    Parcel,
    Order,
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
    /// The name in `when` of the condition that is not met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// The argument that is missing, unknown or out of range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// For `no_value`: the formula's key in the action, and the start of its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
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
    /// For an action that is `over_max` or `no_reward`: the largest quantity that would pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_quantity: Option<i64>,
    /// For `not_reversible`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Irreversible>,
    /// For `not_allowed`: the command draws dice or leads to a run that does, and was not the last of an atomic `sync`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<bool>"))]
    pub last_only: bool,
    /// For `not_allowed`: the action runs by itself, so nobody may send it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<bool>"))]
    pub automatic: bool,
    /// For `price_changed`: it is the reward that is below `min_reward`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<bool>"))]
    pub of_reward: bool,
}

impl From<RefusalCode> for Refusal {
    /// Inlined, each of its many uses would add to what players download.
    #[inline(never)]
    fn from(code: RefusalCode) -> Self {
        Self {
            code,
            stat: None,
            pool: None,
            condition: None,
            argument: None,
            formula: None,
            need: None,
            have: None,
            short: None,
            ready_at_ms: None,
            max_quantity: None,
            why: None,
            last_only: false,
            automatic: false,
            of_reward: false,
        }
    }
}

impl RefusalCode {
    /// A product may pass what JSON can carry exactly, so the figures are cut to that.
    pub fn short(self, need: i64, have: i64) -> Refusal {
        let shown = |amount: i64| Some(amount.min(MAX_AMOUNT));
        Refusal { need: shown(need), have: shown(have), short: shown(need - have), ..self.into() }
    }

    pub(crate) fn short_of(self, stat: &str, need: i64, have: i64) -> Refusal {
        Refusal { stat: Some(stat.into()), ..self.short(need, have) }
    }
}

/// A sentence for people.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use RefusalCode as Code;
        let what = self.stat.as_deref().or(self.pool.as_deref()).unwrap_or("the total");
        let (need, have) = (self.need.unwrap_or(0), self.have.unwrap_or(0));
        match self.code {
            Code::NeedsNetwork => write!(f, "that action needs the network"),
            Code::AlreadyClaimed => write!(f, "that claim or code has been used"),
            Code::Frozen => write!(f, "the player is frozen"),
            Code::UnknownAction => write!(f, "the economy has no such action"),
            Code::UnknownStat => write!(f, "the economy has no stat {what}"),
            Code::UnknownTimer => write!(f, "the economy has no such timer"),
            Code::UnknownHold => write!(f, "that hold never started, or has ended"),
            Code::UnknownParcel => write!(f, "that parcel is gone, or is not for this player"),
            Code::UnknownCode => write!(f, "that code is unknown, has expired or is used up"),
            Code::TooManyParcels => write!(f, "the player has too many parcels open"),
            Code::NotReversible => {
                write!(f, "that receipt cannot be reversed")?;
                self.why.map_or(Ok(()), |why| write!(f, ": {}", why.reason()))
            }
            Code::AlreadyReversed => write!(f, "that receipt has been reversed already"),
            Code::NotAllowed if self.last_only => {
                write!(
                    f,
                    "in an atomic sync, a command that leads to a roll of the dice must be the last"
                )
            }
            Code::NotAllowed if self.automatic => write!(f, "that action runs by itself"),
            Code::NotAllowed => write!(f, "this caller may not do that"),
            Code::BadArgument => {
                let name = self.argument.as_deref().unwrap_or_default();
                write!(
                    f,
                    "the argument {name} is missing, unknown, out of its range, or names what another one does"
                )
            }
            Code::InstanceBusy => write!(f, "{what} is busy, since an open hold names it"),
            Code::NotReady => write!(f, "it is too early to commit that hold"),
            Code::ConditionNotMet => match &self.condition {
                Some(name) => write!(f, "the condition {name} is not met"),
                None => write!(f, "the action's condition is not met"),
            },
            Code::NoValue => {
                let formula = self.formula.as_deref().unwrap_or("a formula");
                write!(f, "{formula} has no value, as after a division by zero or a missing number")
            }
            Code::QuantityTooLarge => write!(f, "the quantity is at most {have}"),
            Code::RequirementNotMet => write!(f, "{what} must be at least {need}, and is {have}"),
            Code::LimitReached => write!(f, "the limit leaves {have} uses"),
            Code::CoolingDown => write!(f, "the action is cooling down"),
            Code::PriceChanged if self.of_reward => {
                write!(f, "the reward in {what} is {have}, not {need}")
            }
            Code::NoReward => {
                write!(f, "the reward in {what} comes to 0, so this would give nothing")
            }
            Code::PriceChanged => write!(f, "the price in {what} is {need}, not {have}"),
            Code::Insufficient => write!(f, "{what} is {have}, and this takes {need}"),
            Code::OverMax => {
                write!(f, "there is no room for that in {what}")?;
                let fewer = self.max_quantity.filter(|fewer| *fewer > 0);
                fewer.map_or(Ok(()), |fewer| write!(f, "; a quantity of {fewer} would pass"))
            }
            Code::TooManyHolds => write!(f, "the player has too many open holds"),
            Code::SoldOut => write!(f, "the pool {what} has {have} left"),
            Code::TooMuchWork => write!(f, "this atomic sync takes too many steps: split it"),
            Code::BatchRefused => {
                write!(f, "another command of this atomic sync or batch did not pass")
            }
        }
    }
}

impl Irreversible {
    fn reason(self) -> &'static str {
        match self {
            Self::Kind => "only an action or an adjustment can be; make an adjustment instead",
            Self::Parcel => "another player has the other half; make an adjustment for each",
            Self::Order => "it belongs to an order; state how much of that was returned",
            Self::Refused => "it was refused, so it changed nothing",
            Self::Hold => "it started a hold; release that, or make an adjustment",
            Self::Stop => {
                "it stopped or finished a timer, which cannot be undone; send \"refund\": false"
            }
            Self::Stock => "it took stock from a pool; adjust the player and the pool instead",
        }
    }
}
