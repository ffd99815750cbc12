//! An order: a payment that was made elsewhere, and what the ledger has given for it.
//!
//! A statement changes only the record, and marks it as due. The commands in `commands/order.rs` then
//! bring the player in line with it. The record commits with their receipts, so they are safe to send
//! any number of times. The database stores it as JSON.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    base::{Amounts, PlayerId},
    player::Removed,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Order {
    pub order: String,
    /// Null if nobody has the buyer's tag, or the player was erased.
    pub player: Option<PlayerId>,
    pub action: String,
    /// In the currency's smallest unit, like `returned`.
    pub amount: i64,
    pub currency: String,
    pub returned: i64,
    /// Of the statement that counts.
    pub as_of_ms: i64,
    /// When the first statement arrived.
    pub placed_ms: i64,
    pub status: OrderStatus,
    /// While it waits: a refusal's code, `unknown_player`, `player_erased` or `unknown_product`.
    pub why: Option<String>,
    /// What was to be taken back, and had been spent.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub shortfall: Amounts,
    /// It was paid with test money, and is no revenue.
    pub test: bool,
    /// The ids of its receipts, oldest first.
    pub receipts: Vec<Uuid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum OrderStatus {
    Waiting,
    Granted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderRecord {
    pub order: Order,
    /// A keyed hash of what no later statement may change. It outlasts a correction and an erasure.
    pub terms: Uuid,
    /// The player has yet to be brought in line with it.
    pub is_due: bool,
    /// Support has granted it, so the action's conditions and limits do not count.
    pub is_forced: bool,
    pub grant: Option<Grant>,
}

/// What an order gave, and how much of that has gone back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub economy: i64,
    pub at_ms: i64,
    pub shares: Vec<Share>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub of: Given,
    /// As it was called at the grant.
    pub name: String,
    pub given: i64,
    pub taken: i64,
    pub short: i64,
    /// An instance that was taken, with its stats and the version under which they have their names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destroyed: Option<(Removed, Amounts, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Given {
    Amount,
    TimerMs,
    FreeMs,
}

impl OrderRecord {
    /// Takes a statement of what has been returned, unless a later one is known.
    pub fn restate(&mut self, returned: i64, as_of_ms: i64) {
        if (as_of_ms, returned) > (self.order.as_of_ms, self.order.returned) {
            self.order.as_of_ms = as_of_ms;
            self.set_returned(returned);
        }
    }

    pub fn set_returned(&mut self, returned: i64) {
        let returned = returned.clamp(0, self.order.amount);
        self.is_due |=
            returned != self.order.returned && self.grant.is_some() && self.order.player.is_some();
        self.order.returned = returned;
    }

    /// For an order that cannot reach its player, or that the rules refuse.
    pub fn leave(&mut self, why: &str) {
        self.is_due = false;
        self.order.player.take_if(|_| why == "player_erased");
        self.order.why = self.grant.is_none().then(|| why.into());
    }

    /// Whether support has something to decide. Once all of it is returned, nobody waits for it.
    pub fn is_waiting(&self) -> bool {
        let Order { why, amount, returned, .. } = &self.order;
        why.is_some() && (returned < amount || *amount == 0)
    }
}
