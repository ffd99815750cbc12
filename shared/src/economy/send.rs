//! The parcel that an action sends.

use serde::{Deserialize, Serialize};

use super::terms::{Condition, Limit};
use crate::{base::BTreeMap, formula::Formula};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SendTerms {
    /// The argument that names the recipient. Without one the parcel is on the market.
    pub to: Option<String>,
    pub contents: BTreeMap<String, Formula>,
    pub extra: BTreeMap<String, Formula>,
    pub price: BTreeMap<String, Formula>,
    /// The share of the price that is destroyed.
    pub fee: Formula,
    pub expires_ms: i64,
    /// For whoever accepts, like `limit`.
    pub when: Vec<Condition>,
    pub limit: Option<Limit>,
}

impl SendTerms {
    /// Those that are read of the sender.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let amounts = self.contents.values().chain(self.extra.values()).chain(self.price.values());
        amounts.chain([&self.fee])
    }

    pub fn stats(&self) -> impl Iterator<Item = &String> {
        self.contents.keys().chain(self.extra.keys()).chain(self.price.keys())
    }
}

/// The name under which a player's `uses` count how often they have accepted an action's parcels.
pub(crate) fn accepts_of(action: &str) -> String {
    ["+", action].concat()
}
