//! Names that have no row in `players` and are taken all the same: linked accounts, and the erased.
//!
//! A link takes the account's row through the version guard, and removes it in the same transaction.
//! So it is ordered with the account's own first command: one of the two sees the other's result.
//!
//! An erasure stores a tombstone, the keyed hash of the id, and leaves the row without a state. That
//! row goes last, after the receipts. So the tombstones are read only for players without a row.

use std::collections::BTreeMap;

use statledger_shared::{
    PlayerId,
    decide::{PlayerStatus, Write},
};
use uuid::Uuid;

use super::{
    orders::forget_buyer, parcels::remove_game_parcels, profiles::remove_profile,
    receipt_lists::remove_some_receipts,
};
use crate::{
    database::{Conn, Database, Rows, args, player_id, write_log},
    error::Result,
};

/// For names without a row in `players`: those that are erased or linked, each with its last
/// version. One statement reads both tables, since an erasure turns a link into a tombstone.
pub async fn taken_names<'a>(
    database: &Database,
    conn: &mut Conn,
    names: Vec<&'a PlayerId>,
) -> Result<BTreeMap<&'a PlayerId, (PlayerStatus, i64)>> {
    let mut by_hash = BTreeMap::new();
    for name in names {
        by_hash.insert(hash_of(database, conn, name.as_str()).await?, name);
    }
    let found: Vec<(Uuid, i64, Option<String>)> = match by_hash.first_key_value() {
        None => Vec::new(),
        // Any connection plans this well, and a read of one player comes on any.
        Some((hash, name)) if by_hash.len() == 1 => {
            let sql = "SELECT hash, version, CAST(NULL AS TEXT) FROM tombstones WHERE hash = $1
                UNION ALL SELECT $1, 0, guest FROM links WHERE account = $2";
            conn.fetch(sql, args![*hash, *name]).await?
        }
        Some(_) => {
            let sql = "WITH k AS (SELECT * FROM {rows})
                SELECT k.hash, s.version, CAST(NULL AS TEXT)
                    FROM k CROSS JOIN tombstones s WHERE s.hash = k.hash
                UNION ALL SELECT k.hash, 0, l.guest
                    FROM k CROSS JOIN links l WHERE l.account = k.name";
            let rows = Rows::of(&by_hash).column("hash", |(hash, _)| *hash);
            conn.fetch_rows(sql, rows.column("name", |(_, name)| *name).build()).await?
        }
    };
    let taken = |(hash, version, guest): (Uuid, i64, Option<String>)| {
        let guest = guest.as_deref().map(player_id).transpose()?;
        Ok((by_hash[&hash], (guest.map_or(PlayerStatus::Erased, PlayerStatus::Linked), version)))
    };
    found.into_iter().map(taken).collect()
}

/// The guest of each of these names that is a linked account's.
pub async fn guests_of(
    database: &Database,
    names: &[&PlayerId],
) -> Result<BTreeMap<PlayerId, PlayerId>> {
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT l.account, l.guest FROM k CROSS JOIN links l WHERE l.account = k.name";
    let rows = Rows::of(names).column("name", |name| *name).build();
    decode_links(database.batch_reader().await?.fetch_rows(sql, rows).await?)
}

pub fn decode_links(links: Vec<(String, String)>) -> Result<BTreeMap<PlayerId, PlayerId>> {
    links.iter().map(|(account, guest)| Ok((player_id(account)?, player_id(guest)?))).collect()
}

/// Called in the transaction that has written the account's row. It had at most its creation
/// and gifts to all.
pub async fn store_link(conn: &mut Conn, account: &PlayerId, guest: &PlayerId) -> Result<()> {
    while !remove_some_receipts(conn, account.as_str(), 1000).await? {}
    conn.execute("DELETE FROM players WHERE player = $1", args![account]).await?;
    let sql = "INSERT INTO links (account, guest) VALUES ($1, $2)";
    conn.execute(sql, args![account, guest]).await
}

/// Gives the account that the guest had.
pub async fn unlink(conn: &mut Conn, guest: &PlayerId) -> Result<Option<String>> {
    let sql = "DELETE FROM links WHERE guest = $1 RETURNING account";
    Ok(conn.optional(sql, args![guest]).await?.map(|(account,)| account))
}

/// Called in the transaction that has taken the player's state away.
pub async fn start_erasing(
    database: &Database,
    conn: &mut Conn,
    write: &Write,
    actor: &str,
) -> Result<()> {
    let player = &write.player;
    let hash = bury(database, conn, player.as_str(), write.version).await?;
    if let Some(account) = unlink(conn, player).await? {
        bury(database, conn, &account, 0).await?;
        forget_name(conn, &account).await?;
    }
    conn.execute("UPDATE players SET checkpoint = NULL WHERE player = $1", args![player]).await?;
    conn.execute("INSERT INTO erasures (player) VALUES ($1)", args![player]).await?;
    write_log(conn, actor, "player_erased", &hash.to_string(), None).await
}

/// Removes an erased player's name from what is kept apart from their row.
pub async fn forget_name(conn: &mut Conn, name: &str) -> Result<()> {
    forget_buyer(conn, name).await?;
    remove_game_parcels(conn, name).await?;
    remove_profile(conn, name).await
}

/// Stores the tombstone, and returns its hash.
pub async fn bury(
    database: &Database,
    conn: &mut Conn,
    player: &str,
    version: i64,
) -> Result<Uuid> {
    let hash = hash_of(database, conn, player).await?;
    let sql = "INSERT INTO tombstones (hash, version) VALUES ($1, $2)";
    conn.execute(sql, args![hash, version]).await.map(|()| hash)
}

/// Keyed, so that the log's readers cannot test a guess at an id against it.
async fn hash_of(database: &Database, conn: &mut Conn, player: &str) -> Result<Uuid> {
    Ok(Uuid::new_v5(database.id_secret(conn).await?, format!("Tombstone\n{player}").as_bytes()))
}
