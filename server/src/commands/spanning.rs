//! The records that belong to no one player, as the write path loads and commits them.
//!
//! Every transaction takes its locks in one order: pools, orders, the game's parcels, and players.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    PlayerId,
    decide::{Effects, MissingRecords, ParcelRecord, Records},
};

use crate::{
    database::{Conn, Database},
    error::Result,
    records::{
        orders::{lock_orders, put_order},
        parcels::{add_uses, lock_parcels, parcels_of_codes},
        profiles::{add_tags, free_tags, owners_of, read_profiles},
    },
    totals::queries::lock_pools,
};

#[derive(Default)]
pub struct Spanning {
    /// Without players, claims and the time.
    pub records: Records,
    /// Of the parcels that were found. They are loaded at once, which saves a pass.
    pub senders: BTreeSet<PlayerId>,
    /// Of the records' tags, those that are not stored yet.
    pub new_tags: BTreeMap<PlayerId, String>,
}

pub async fn load(database: &Database, conn: &mut Conn, keys: &MissingRecords) -> Result<Spanning> {
    let MissingRecords { pools, orders, codes, parcels, owners, tags, players: _, claims: _ } =
        keys;
    let pools = lock_pools(conn, pools).await?;
    let orders = with_absent(orders, lock_orders(conn, orders).await?);
    let codes = with_absent(codes, parcels_of_codes(conn, codes).await?);
    let ids = parcels.iter().chain(codes.values().flatten()).copied().collect();
    let parcels = with_absent(&ids, lock_parcels(conn, &ids).await?);
    let owners = with_absent(owners, owners_of(conn, owners).await?);
    let sender = |parcel: &ParcelRecord| match parcel {
        ParcelRecord::FromPlayer(sender) => Some(sender.clone()),
        ParcelRecord::FromGame(_) => None,
    };
    let senders: BTreeSet<_> = parcels.values().flatten().filter_map(sender).collect();

    let mut tagged: Vec<_> = tags.union(&senders).collect();
    let profiles = read_profiles(conn, &tagged).await?;
    tagged.retain(|id| !profiles.contains_key(*id));
    let new_tags = free_tags(database, conn, tagged).await?;
    let tags = profiles
        .into_iter()
        .map(|(id, profile)| (id, profile.tag))
        .chain(new_tags.clone())
        .collect();
    let records = Records { pools, orders, codes, parcels, owners, tags, ..Records::default() };
    Ok(Spanning { records, senders, new_tags })
}

fn with_absent<K: Ord + Clone, V>(
    asked: &BTreeSet<K>,
    mut found: BTreeMap<K, V>,
) -> BTreeMap<K, Option<V>> {
    asked.iter().map(|key| (key.clone(), found.remove(key))).collect()
}

/// Called once every version guard has held. A tag is stored only with a write of its player, who is
/// then known not to be erased.
pub async fn commit(
    conn: &mut Conn,
    effects: &Effects,
    mut new_tags: BTreeMap<PlayerId, String>,
) -> Result<()> {
    new_tags
        .retain(|id, _| effects.writes.iter().any(|it| it.player == *id && it.state().is_some()));
    add_tags(conn, &new_tags).await?;
    add_uses(conn, &effects.parcel_uses).await?;
    for record in effects.orders.values() {
        put_order(conn, record).await?;
    }
    Ok(())
}
