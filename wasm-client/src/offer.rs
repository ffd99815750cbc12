//! An offer as the shell gets it. The shell adds `meta`, which the wasm never reads.

use serde::Serialize;
use statledger_shared::{self as rules, Amounts, Args, Perform, Refusal, RefusalCode};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Offer {
    pub action: String,
    #[cfg_attr(test, ts(type = "Record<string, number | string>"))]
    pub args: Args,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub cost: Amounts,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub reward: Amounts,
    pub odds: Vec<Chance>,
    /// The fields that a pending command's roll may change.
    #[cfg_attr(test, ts(type = r#"Array<"cost" | "reward" | "odds">"#))]
    pub may_change: Vec<&'static str>,
    pub uses_left: Option<i64>,
    /// Null if the action would pass.
    pub check: Option<Check>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub max_quantity: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Chance {
    /// The position of its entry in the action's loot.
    pub entry: usize,
    pub name: Option<String>,
    /// The members that the entry's `each` stands for.
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    pub members: Args,
    pub chance: f64,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub reward: Amounts,
}

impl Offer {
    pub(crate) fn new(request: Perform, offer: rules::Offer, check: Option<Check>) -> Self {
        let (Perform { action, args, .. }, mut odds) = (request, Vec::new());
        let rules::Offer { cost, reward, uses_left, .. } = offer;
        for rules::Chance { entry, name, members, chance, reward } in offer.odds {
            odds.push(Chance { entry, name, members, chance, reward });
        }
        Self {
            action,
            args,
            cost,
            reward,
            odds,
            may_change: Vec::new(),
            uses_left,
            check,
            max_quantity: None,
        }
    }
}

/// Why an action would be refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Check {
    pub code: RefusalCode,
    /// Until the action would pass, or null if it is not certain that waiting is enough.
    pub ready_in_ms: Option<i64>,
    /// The stat that stands in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub stat: Option<String>,
    /// How much is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub short: Option<i64>,
    /// The name in `when` of the condition that is not met.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub condition: Option<String>,
    /// The argument that is missing, unknown or out of range.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub argument: Option<String>,
    /// The formula that has no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub formula: Option<String>,
}

impl Check {
    pub(crate) fn new(refusal: Refusal, now_ms: i64) -> Self {
        let ready_in_ms = refusal.ready_at_ms.map(|at_ms| at_ms - now_ms);
        let Refusal { code, stat, short, condition, argument, formula, .. } = refusal;
        Self { code, ready_in_ms, stat, short, condition, argument, formula }
    }
}
