//! An open hold, which is stored as a part of its player.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::receipt::Kind;
use crate::{
    base::{Amounts, Args, BTreeMap, bound_instances, is_default, move_amount},
    economy::HoldTerms,
    formula::{Exact, Source},
};

/// An open hold, with the terms that it started with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub id: Uuid,
    pub action: String,
    /// The arguments that started it, unless `deferred` has them.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub args: Args,
    pub expires_at_ms: i64,
    /// For how long after that a command which was made in time may still arrive. With 0 its end is
    /// judged on arrival.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grace_ms: i64,
    /// It cannot be committed before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready_at_ms: Option<i64>,
    pub terms: HoldTerms,
    pub held: Amounts,
    pub take: Amounts,
    /// Has only the quantity if the payout is deferred.
    pub payout: Payout,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deferred: Option<Deferred>,
    /// The rewards that the commit gives whole. Room is kept for them until then, and likewise
    /// under the name of a kind for the instances that it can make.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub promised: Amounts,
    /// Another player commits it, by accepting what it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parcel: Option<Box<Parcel>>,
    /// How it ends, once a `set` or a `reset` has taken some of its cost. That end follows at once,
    /// so no stored hold has one.
    #[serde(skip)]
    pub broken: Option<End>,
}

impl Hold {
    /// The arguments that started it, as the rules have them.
    pub(crate) fn own_args(&self) -> &Args {
        self.deferred.as_ref().map_or(&self.args, |deferred| &deferred.args)
    }

    /// The ids of the instances among those.
    pub fn instances(&self) -> impl Iterator<Item = &str> {
        bound_instances(self.own_args()).map(|(_, id)| id)
    }

    pub(crate) fn names(&self, instance: &str) -> bool {
        self.instances().any(|id| id == instance)
    }

    pub(crate) fn rename_stat(&mut self, from: &str, to: &str) {
        let Payout { reward, loot, refill, free_ms, quantity: _, count: _ } = &mut self.payout;
        let prizes = loot.iter_mut().map(|(_, reward)| reward);
        let of_parcel =
            self.parcel.iter_mut().flat_map(|it| [&mut it.extra, &mut it.price, &mut it.fee]);
        let own = [&mut self.held, &mut self.promised, reward, free_ms];
        for amounts in own.into_iter().chain(prizes).chain(of_parcel) {
            move_amount(amounts, from, to);
        }
        refill.iter_mut().filter(|stat| *stat == from).for_each(|stat| *stat = to.into());
    }
}

/// The terms on which a player has sent a parcel. Its contents are what its hold holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Parcel {
    /// The recipient's tag. Without one it is on the market.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: Amounts,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub price: Amounts,
    /// The part of the price that is destroyed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fee: Amounts,
    /// When a reset will take its contents, if that is before it expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_ms: Option<i64>,
}

impl Parcel {
    /// What the sender gets of the price.
    pub(crate) fn proceeds(&self) -> impl Iterator<Item = (&String, i64)> {
        self.price.iter().map(|(stat, price)| (stat, price - self.fee.get(stat).unwrap_or(&0)))
    }
}

/// A payout with formulas, which the commit takes from the version that the hold started with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferred {
    pub economy: i64,
    /// The action's name in that version.
    pub action: String,
    pub args: Args,
    /// What the formulas read at the start. Absent where they are read at the commit.
    pub readings: Option<Vec<Reading>>,
    /// The player had too many members to list, so those that `readings` lacks are read then too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub members_at_commit: bool,
    /// What each `let` came to at the start, unless it waits for dice or for the commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) lets: Vec<(String, Exact)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading(pub(crate) Source, pub(crate) String, pub(crate) Exact);

/// What an action gives, with its amounts read and the quantity multiplied in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payout {
    pub quantity: i64,
    pub reward: Amounts,
    /// Weights and rewards. It is rolled `quantity` times.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loot: Vec<(i64, Amounts)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refill: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub free_ms: Amounts,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub count: Amounts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum End {
    Commit,
    Release,
    Forfeit,
}

impl End {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Commit => Kind::Commit,
            Self::Release => Kind::Release,
            Self::Forfeit => Kind::Forfeit,
        }
    }
}
