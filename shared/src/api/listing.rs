//! A player's parcel as inboxes and the market list it. It follows from its hold, and a store keeps it
//! as JSON beside the sender, so that a page need not read the senders.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    parcels::{ParcelInstance, ParcelView, Place},
    profiles::Profile,
};
use crate::{
    base::{Amounts, add_to, dotted, entries_under, group_of, split_instance, split_member},
    decide::Write,
    economy::Economy,
    player::{Hold, Parcel, Player, Removed, TimerView, read_mark},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub id: Uuid,
    pub to: Option<String>,
    /// The version under which all else has these names.
    economy: i64,
    action: String,
    contents: Amounts,
    /// Each with its stats. Its timers have their ends.
    instances: Vec<(Removed, Amounts)>,
    price: Amounts,
    sent_ms: i64,
    expires_at_ms: i64,
    /// Until when it can be accepted. That is 0 while its sender is frozen.
    pub until_ms: i64,
}

/// What one write changes in the lists.
#[derive(Default)]
pub struct Relisting {
    /// Each with its recipient's tag.
    pub removed: Vec<(Uuid, Option<String>)>,
    pub added: Vec<Listing>,
}

impl Relisting {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    pub fn of(write: &Write) -> Self {
        let (before, after) = (write.read.as_deref(), write.state());
        let is_thawed_or_frozen = before.map(|it| it.frozen) != after.map(|it| it.frozen);
        let lacks = |player: Option<&Player>, hold: &Hold| {
            is_thawed_or_frozen
                || player.is_none_or(|it| it.holds.iter().all(|other| other.id != hold.id))
        };
        // Nearly every write leaves the parcels as they are, and there may be a hundred.
        let ids =
            |player| Option::into_iter(player).flat_map(Player::parcels).map(|(hold, _)| hold.id);
        if !is_thawed_or_frozen && ids(before).eq(ids(after)) {
            return Self::default();
        }
        let removed =
            before.into_iter().flat_map(Player::parcels).filter(|(hold, _)| lacks(after, hold));
        let added = after.into_iter().flat_map(|player| {
            player
                .parcels()
                .filter(|(hold, _)| lacks(before, hold))
                .map(|(hold, parcel)| Listing::of(player, hold, parcel))
        });
        Self {
            removed: removed.map(|(hold, parcel)| (hold.id, parcel.to.clone())).collect(),
            added: added.collect(),
        }
    }
}

impl Listing {
    pub fn all_of(player: &Player) -> impl Iterator<Item = Self> {
        player.parcels().map(|(hold, parcel)| Self::of(player, hold, parcel))
    }

    fn of(player: &Player, hold: &Hold, parcel: &Parcel) -> Self {
        let (mut contents, mut instances) = (parcel.extra.clone(), Vec::new());
        for (name, amount) in &hold.held {
            let Some((of, number)) = read_mark(&player.inventory, name) else {
                add_to(&mut contents, name, *amount);
                continue;
            };
            let (kind, id, _) = split_instance(name);
            let timers = entries_under(&player.timers, name)
                .map(|(timer, ms)| (split_instance(timer).2.into(), *ms));
            let of = Some(of).filter(|of| !of.is_empty());
            let stats = player.inventory.under(name).map(|(stat, amount)| (stat.into(), amount));
            instances.push((
                Removed {
                    id: id.into(),
                    instance: kind.into(),
                    of,
                    number,
                    timer_ms: timers.collect(),
                },
                stats.collect(),
            ));
        }
        Self {
            id: hold.id,
            to: parcel.to.clone(),
            economy: player.economy,
            action: hold.action.clone(),
            contents,
            instances,
            price: parcel.price.clone(),
            sent_ms: hold.expires_at_ms - hold.terms.timeout_ms,
            expires_at_ms: hold.expires_at_ms,
            until_ms: if player.frozen { 0 } else { parcel.reset_ms.unwrap_or(hold.expires_at_ms) },
        }
    }

    pub fn place(&self, economy: &Economy) -> Place {
        if self.to.is_some() {
            return Place::in_inbox(false, self.sent_ms, self.id);
        }
        let (stat, price) =
            self.price.iter().next().map_or(("", 0), |(stat, price)| (stat, *price));
        let units = self.contents.values().next().unwrap_or(&1);
        // The bits of a float that is not negative sort as it does.
        let key = (price as f64 / *units as f64).to_bits() as i64;
        Place {
            section: economy.first_name(stat, self.economy).into(),
            key,
            sent_ms: self.sent_ms,
            id: self.id,
        }
    }

    /// Where the market has it, by first names: under its family or kind, and under its member. A plain
    /// stat has only the first. `None` unless it is on the market.
    pub fn shelves(&self, economy: &Economy) -> Option<(String, Option<String>)> {
        let first = |name: &str| economy.first_name(name, self.economy).to_owned();
        match (self.contents.keys().next(), self.instances.first()) {
            _ if self.to.is_some() || self.until_ms == 0 => None,
            (Some(stat), _) => {
                Some((first(group_of(stat)), split_member(stat).map(|_| first(stat))))
            }
            (None, instance) => {
                let Removed { instance: kind, of, .. } = &instance?.0;
                let member =
                    economy.member_of_kind(&economy.name_since(kind, self.economy), of.as_deref());
                Some((first(kind), member.map(|member| dotted(&first(kind), &first(&member)))))
            }
        }
    }

    /// `None` if a new version has removed its action, or hidden anything in it.
    pub fn shown(&self, economy: &Economy, now_ms: i64, from: Profile) -> Option<ParcelView> {
        let action = economy.action_since(&self.action, self.economy);
        economy.actions.get(action)?.send.as_ref()?;
        let present = |amounts: &Amounts| -> Option<Amounts> {
            let named = amounts
                .iter()
                .map(|(stat, amount)| (economy.name_since(stat, self.economy), *amount));
            named.map(|it| economy.has_stat(&it.0).then_some(it)).collect()
        };
        let instance = |(listed, stats): &(Removed, Amounts)| {
            let Removed { id, instance, of, timer_ms, .. } =
                listed.as_it_is_now(economy, self.economy);
            if economy
                .member_of_kind(&instance, of.as_deref())
                .is_some_and(|it| !economy.has_stat(&it))
            {
                return None;
            }
            let own: Amounts = stats
                .iter()
                .map(|(stat, it)| {
                    (split_instance(&economy.name_since(stat, self.economy)).2.into(), *it)
                })
                .collect();
            let stats = economy.instances.get(&instance)?.stats.keys();
            let stats =
                stats.map(|stat| (stat.clone(), own.get(stat).copied().unwrap_or(0))).collect();
            let running = timer_ms.into_iter().filter(|(_, until_ms)| *until_ms > now_ms);
            let timers: BTreeMap<_, _> =
                running.map(|(timer, until_ms)| (timer, TimerView { until_ms })).collect();
            Some(ParcelInstance { id: Some(id), instance, of, stats, timers })
        };
        Some(ParcelView {
            id: self.id,
            from: Some(from),
            to: None,
            action: Some(action.into()),
            contents: present(&self.contents)?,
            instances: self.instances.iter().map(instance).collect::<Option<_>>()?,
            price: present(&self.price)?,
            message: None,
            meta: None,
            expires_at_ms: Some(self.expires_at_ms),
        })
    }
}
