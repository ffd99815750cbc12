//! Pages of parcels: an inbox, what a player has sent, and the market.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    envelope::JsonObject,
    history::{cut_to_page, page_size},
    problem::Problem,
    profiles::Profile,
};
use crate::{
    base::{Amounts, dotted, group_of, split_member},
    decide::{GameParcel, commands::check_stat_name},
    economy::Economy,
    player::TimerView,
};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Parcel))]
pub struct ParcelView {
    pub id: Uuid,
    /// Null for the game.
    pub from: Option<Profile>,
    /// Only among those that a player has sent, and not for one on the market.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Profile>,
    pub action: Option<String>,
    /// With `extra`, and without instances.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub contents: Amounts,
    pub instances: Vec<ParcelInstance>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub price: Amounts,
    pub message: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Option<JsonObject>,
    pub expires_at_ms: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ParcelInstance {
    /// Null for one from the game, which is made when it is accepted.
    pub id: Option<String>,
    /// Its kind.
    pub instance: String,
    pub of: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub stats: Amounts,
    /// Those that run.
    pub timers: BTreeMap<String, TimerView>,
}

impl ParcelView {
    pub fn of_game(parcel: &GameParcel, economy: &Economy) -> Self {
        let mut instances = Vec::new();
        for (instance, new) in parcel.goods.make_under(economy) {
            let initial = economy.instances.get(&instance).into_iter().flat_map(|kind| &kind.stats);
            let stats =
                initial.map(|(name, stat)| (name.clone(), stat.initial)).chain(new.set).collect();
            instances.push(ParcelInstance {
                id: None,
                instance,
                of: new.of,
                stats,
                timers: BTreeMap::new(),
            });
        }
        Self {
            id: parcel.id,
            from: None,
            to: None,
            action: None,
            contents: parcel.goods.contents_under(economy),
            instances,
            price: Amounts::new(),
            message: parcel.goods.message.clone(),
            meta: parcel.goods.meta.clone(),
            expires_at_ms: parcel.expires_at_ms,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ParcelPage {
    pub parcels: Vec<ParcelView>,
    /// Pass it as `after` for the next page, also if this one is short. Null on the last.
    pub next: Option<String>,
}

impl ParcelPage {
    /// Takes all that follows the cursor, or at least one more than the limit, in any order. A parcel
    /// without a view is passed over.
    pub fn of(mut found: Vec<(Place, Option<ParcelView>)>, after: &Place, limit: usize) -> Self {
        found.retain(|(place, _)| place > after);
        found.sort_by(|one, other| one.0.cmp(&other.0));
        let next = cut_to_page(&mut found, limit).map(|(place, _)| place.to_string());
        Self { parcels: found.into_iter().filter_map(|(_, view)| view).collect(), next }
    }
}

/// Where a parcel stands in a list. As text it is a cursor, which names no player.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// On the market, the first name of the price's stat.
    pub section: String,
    /// On the market, what sorts as the price for each unit does. In an inbox, 0 for the game's parcels
    /// and 1 for players'.
    pub key: i64,
    pub sent_ms: i64,
    pub id: Uuid,
}

impl Place {
    pub fn in_inbox(is_from_game: bool, sent_ms: i64, id: Uuid) -> Self {
        Self { section: String::new(), key: (!is_from_game).into(), sent_ms, id }
    }

    /// The place after which a page starts.
    pub fn after(cursor: Option<&str>) -> Result<Self, Problem> {
        let parse = |cursor: &str| match cursor.split('~').collect::<Vec<_>>()[..] {
            [section, key, sent_ms, id]
                if section.is_empty() || check_stat_name("", section).is_ok() =>
            {
                Some(Self {
                    section: section.into(),
                    key: key.parse().ok()?,
                    sent_ms: sent_ms.parse().ok()?,
                    id: id.parse().ok()?,
                })
            }
            _ => None,
        };
        let first = Self { sent_ms: -1, ..Self::default() };
        cursor
            .map_or(Some(first), parse)
            .ok_or_else(|| Problem::bad_request("`after` is not the `next` of a page"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}~{}~{}~{}", self.section, self.key, self.sent_ms, self.id.simple())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ParcelBox {
    #[default]
    Inbox,
    Sent,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct InboxQuery {
    /// `sent` gives what the player has open, on one page.
    #[serde(rename = "box")]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub which: Option<ParcelBox>,
    /// The `next` of the page before.
    after: Option<String>,
    #[cfg_attr(feature = "openapi", param(minimum = 1, maximum = 500, default = 50))]
    limit: Option<usize>,
}

impl InboxQuery {
    pub fn page(&self) -> Result<(Place, usize), Problem> {
        Ok((Place::after(self.after.as_deref())?, page_size(self.limit)?))
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct MarketQuery {
    /// The goods: a stat, a member such as `item.potion`, a whole family, or a kind of instance.
    #[cfg_attr(feature = "openapi", param(example = "gold"))]
    stat: String,
    /// For a kind of instance: only those of this member, such as `sword`.
    of: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    #[cfg_attr(feature = "openapi", param(minimum = 1, maximum = 500, default = 50))]
    limit: Option<usize>,
}

/// The part of the market that a query asks for.
pub struct Shelf {
    /// As a listing's `shelves` have it.
    pub name: String,
    pub is_of_member: bool,
    /// The present name of its stat, member, family or kind.
    stat: String,
}

impl MarketQuery {
    pub fn check(self, economy: &Economy) -> Result<(Shelf, Place, usize), Problem> {
        check_stat_name("stat", &self.stat).map_err(Problem::bad_request)?;
        let stat = economy.stat_name(&self.stat);
        let is_group = economy.families.contains_key(stat) || economy.instances.contains_key(stat);
        if !is_group && (!economy.has_stat(stat) || economy.kind_of(stat).is_some()) {
            return Err(Problem::not_found(format!(
                "the economy has no stat, family or kind {stat:?}"
            )));
        }
        let member =
            economy.member_of_kind(stat, self.of.as_deref()).filter(|it| economy.has_stat(it));
        if member.is_none() && self.of.is_some() {
            return Err(Problem::bad_request(
                "`of` is a member of the family of the kind in `stat`",
            ));
        }
        let first = |name| economy.first_name(name, economy.version);
        let name = dotted(first(stat), member.as_deref().map_or("", first));
        let shelf = Shelf { is_of_member: split_member(&name).is_some(), name, stat: stat.into() };
        Ok((shelf, Place::after(self.after.as_deref())?, page_size(self.limit)?))
    }
}

impl Shelf {
    /// Another stat may have had the same first name.
    pub fn has(&self, parcel: &ParcelView) -> bool {
        let mut goods =
            parcel.contents.keys().chain(parcel.instances.iter().map(|it| &it.instance));
        goods.any(|goods| *goods == self.stat || group_of(goods) == self.stat)
    }
}
