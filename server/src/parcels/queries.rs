//! Pages of parcels, and storing those from the game.

use statledger_shared::{
    PlayerId,
    api::{Listing, Place, Profile, Shelf},
};
use uuid::Uuid;

use crate::{
    database::{Conn, Database, Rows, args, from_json, named_row, player_id},
    error::Result,
    records::parcels::{GAME_PARCEL_COLUMNS, GameParcelRow},
};

/// Of `game_parcels g`, with the present as `$1`.
const IS_OPEN: &str = "g.is_withdrawn = 0 AND (g.expires_at_ms IS NULL OR g.expires_at_ms > $1)";
/// Of `parcels x`. With subqueries no plan can start from the profiles.
const LISTED: &str = "x.listing, (SELECT tag FROM player_tags WHERE player = x.sender),
    (SELECT name FROM player_tags WHERE player = x.sender)";

named_row! {
    pub struct ListedRow {
        pub listing: String,
        pub tag: Option<String>,
        pub name: Option<String>,
    }
}

impl ListedRow {
    /// With its sender's profile.
    pub fn decode(self) -> Result<(Listing, Profile)> {
        Ok((
            from_json(&self.listing, "a parcel")?,
            Profile { tag: self.tag.unwrap_or_default(), name: self.name },
        ))
    }
}

pub async fn on_shelf(
    database: &Database,
    shelf: &Shelf,
    after: &Place,
    now_ms: i64,
    limit: usize,
) -> Result<Vec<ListedRow>> {
    let column = if shelf.is_of_member { "member_shelf" } else { "shelf" };
    let sql = format!(
        "SELECT {LISTED} FROM open_parcels x WHERE x.{column} = $1 AND x.until_ms > $2
            AND (x.section, x.sort_key, x.sent_ms, x.id) > ($3, $4, $5, $6)
        ORDER BY x.section, x.sort_key, x.sent_ms, x.id LIMIT $7"
    );
    let values = args![
        &shelf.name,
        now_ms,
        &after.section,
        after.key,
        after.sent_ms,
        after.id,
        limit as i64
    ];
    database.reader().await?.fetch(&sql, values).await
}

/// What players have sent to this name, after this instant and id.
pub async fn sent_to(
    conn: &mut Conn,
    name: &PlayerId,
    (sent_ms, id): (i64, Uuid),
    now_ms: i64,
    limit: usize,
) -> Result<Vec<ListedRow>> {
    let sql = format!(
        "SELECT {LISTED} FROM open_parcels x WHERE x.recipient = (SELECT tag FROM player_tags WHERE player = $1)
            AND x.until_ms > $2 AND (x.sent_ms, x.id) > ($3, $4) ORDER BY x.sent_ms, x.id LIMIT $5"
    );
    conn.fetch(&sql, args![name, now_ms, sent_ms, id, limit as i64]).await
}

/// Likewise what the game has.
pub async fn mail_to(
    conn: &mut Conn,
    name: &PlayerId,
    (sent_ms, id): (i64, Uuid),
    now_ms: i64,
    limit: usize,
) -> Result<Vec<GameParcelRow>> {
    let sql = format!(
        "SELECT {GAME_PARCEL_COLUMNS} FROM game_parcels g WHERE g.player = $2 AND {IS_OPEN}
            AND g.accepted + g.declined = 0 AND (g.sent_ms, g.id) > ($3, $4) ORDER BY g.sent_ms, g.id LIMIT $5"
    );
    conn.fetch(&sql, args![now_ms, name, sent_ms, id, limit as i64]).await
}

/// The open parcels to all that have a higher number than this.
pub async fn mail_to_all(conn: &mut Conn, number: i64, now_ms: i64) -> Result<Vec<GameParcelRow>> {
    let sql = format!(
        "SELECT {GAME_PARCEL_COLUMNS} FROM game_parcels g WHERE g.audience = 'all' AND g.number > $2 AND {IS_OPEN}"
    );
    conn.fetch(&sql, args![now_ms, number]).await
}

/// The ids and the senders of the parcels to this player, open or not, after this id.
pub async fn addressed_to(
    database: &Database,
    player: &str,
    after: Uuid,
    limit: i64,
) -> Result<Vec<(Uuid, PlayerId)>> {
    let sql = "SELECT id, sender FROM open_parcels
        WHERE recipient = (SELECT tag FROM player_tags WHERE player = $1) AND id > $2 ORDER BY id LIMIT $3";
    let rows: Vec<(Uuid, String)> =
        database.reader().await?.fetch(sql, args![player, after, limit]).await?;
    rows.into_iter().map(|(id, sender)| Ok((id, player_id(&sender)?))).collect()
}

pub async fn game_parcel(conn: &mut Conn, id: Uuid) -> Result<Option<GameParcelRow>> {
    conn.optional(
        &format!("SELECT {GAME_PARCEL_COLUMNS} FROM game_parcels g WHERE g.id = $1"),
        args![id],
    )
    .await
}

/// Newest first, from before this instant and id.
pub async fn game_parcels(
    database: &Database,
    for_many: bool,
    (sent_ms, id): (i64, Uuid),
    limit: usize,
) -> Result<Vec<GameParcelRow>> {
    let only = if for_many { "g.player IS NULL AND" } else { "" };
    let sql = format!(
        "SELECT {GAME_PARCEL_COLUMNS} FROM game_parcels g WHERE {only} (g.sent_ms, g.id) < ($1, $2)
        ORDER BY g.sent_ms DESC, g.id DESC LIMIT $3"
    );
    database.reader().await?.fetch(&sql, args![sent_ms, id, limit as i64]).await
}

/// Says whether the player has a state. An erasure then waits for this transaction, and finds its rows.
pub async fn lock_player(conn: &mut Conn, id: &PlayerId) -> Result<bool> {
    let sql = "SELECT version FROM players WHERE player = $1 AND state IS NOT NULL {lock}";
    Ok(conn.optional::<(i64,)>(sql, args![id]).await?.is_some())
}

pub async fn next_number(conn: &mut Conn) -> Result<i64> {
    let sql = "UPDATE ledger SET parcels_to_all = parcels_to_all + 1 RETURNING parcels_to_all";
    conn.one(sql, []).await.map(|(number,)| number)
}

/// A chosen code takes the place of one whose parcel is no longer open. False if another has it.
pub async fn add_codes(
    conn: &mut Conn,
    parcel: Uuid,
    codes: &[String],
    now_ms: i64,
) -> Result<bool> {
    if let [code] = codes {
        let sql = format!(
            "DELETE FROM parcel_codes WHERE code = $2
                AND NOT EXISTS (SELECT 1 FROM game_parcels g WHERE g.id = parcel_codes.parcel AND {IS_OPEN})"
        );
        conn.execute(&sql, args![now_ms, code]).await?;
    }
    let rows = Rows::of(codes).column("code", |code| code).column("parcel", |_| parcel).build();
    let sql = "INSERT INTO parcel_codes SELECT * FROM {rows} WHERE true ON CONFLICT DO NOTHING";
    Ok(conn.execute_rows(sql, rows).await? == codes.len() as u64)
}

/// False if it was withdrawn already.
pub async fn withdraw(conn: &mut Conn, id: Uuid) -> Result<bool> {
    let sql = "UPDATE game_parcels SET is_withdrawn = 1 WHERE id = $1 AND is_withdrawn = 0 RETURNING is_withdrawn";
    Ok(conn.optional::<(i64,)>(sql, args![id]).await?.is_some())
}
