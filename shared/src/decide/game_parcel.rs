//! A parcel from the game: mail, a promo code or a prize.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::new_instance::NewInstance;
use crate::{
    base::{Amounts, PlayerId, add_to},
    economy::Economy,
    player::Player,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameParcel {
    pub id: Uuid,
    pub audience: Audience,
    pub goods: Goods,
    pub sent_ms: i64,
    pub expires_at_ms: Option<i64>,
    pub is_withdrawn: bool,
    pub uses: ParcelUses,
}

/// Who may accept it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    Player(PlayerId),
    /// Those who exist when it is sent. Such parcels are numbered from 1.
    All {
        number: i64,
    },
    Code {
        max_uses: Option<i64>,
    },
    /// So many codes, each of which works once.
    Codes(i64),
}

/// The database stores this as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goods {
    /// The version under which they have these names.
    pub economy: i64,
    pub contents: Amounts,
    pub make: BTreeMap<String, NewInstance>,
    pub message: Option<String>,
    pub meta: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParcelUses {
    pub accepted: i64,
    pub declined: i64,
}

impl ParcelUses {
    pub fn add(&mut self, more: Self, sign: i64) {
        self.accepted += sign * more.accepted;
        self.declined += sign * more.declined;
    }
}

impl GameParcel {
    pub fn is_open(&self, now_ms: i64) -> bool {
        !self.is_withdrawn && self.expires_at_ms.is_none_or(|at_ms| at_ms > now_ms)
    }

    /// Whether it is in the player's inbox. For a parcel to all, their claim on it must be unused too.
    pub fn waits_for(&self, id: &PlayerId, player: &Player, now_ms: i64) -> bool {
        self.is_open(now_ms)
            && match &self.audience {
                Audience::Player(name) => {
                    (name == id || Some(name) == player.account.as_ref())
                        && self.uses == ParcelUses::default()
                }
                Audience::All { number } => *number > player.missed_parcels,
                Audience::Code { .. } | Audience::Codes(_) => false,
            }
    }
}

impl Goods {
    pub fn contents_under(&self, economy: &Economy) -> Amounts {
        let mut contents = Amounts::new();
        for (stat, amount) in &self.contents {
            add_to(&mut contents, economy.stat_since(stat, self.economy), *amount);
        }
        contents
    }

    pub fn make_under(&self, economy: &Economy) -> BTreeMap<String, NewInstance> {
        let present = |name: &str| economy.name_since(name, self.economy);
        let last_part = |name: String| name.rsplit('.').next().unwrap_or_default().to_owned();
        let renamed = |(kind, new): (&String, &NewInstance)| {
            let stat = |(stat, total): (&String, &i64)| {
                (last_part(present(&format!("{kind}.-.{stat}"))), *total)
            };
            let family = economy.instances.get(&present(kind)).and_then(|it| it.of.as_ref());
            let of = family
                .zip(new.of.as_ref())
                .map(|(family, of)| present(&format!("{family}.{of}"))[family.len() + 1..].into());
            (
                present(kind),
                NewInstance {
                    of,
                    set: new.set.iter().map(stat).collect(),
                    start_ms: new.start_ms.clone(),
                },
            )
        };
        self.make.iter().map(renamed).collect()
    }
}
