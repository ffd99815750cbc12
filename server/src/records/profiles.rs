//! Tags and names. A player gets their tag when it is first needed.

use std::collections::BTreeMap;

use statledger_shared::{PlayerId, api::Profile, decide::Secrets};

use crate::{
    database::{Conn, Database, Rows, args, player_id},
    error::Result,
};

pub type ProfilesById = BTreeMap<PlayerId, Profile>;

/// Of those who have one.
pub async fn read_profiles(conn: &mut Conn, ids: &[&PlayerId]) -> Result<ProfilesById> {
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT p.player, p.tag, p.name FROM k CROSS JOIN player_tags p WHERE p.player = k.player";
    let rows = conn.fetch_rows(sql, Rows::of(ids).column("player", |id| *id).build()).await?;
    let profile = |(id, tag, name): (String, _, _)| Ok((player_id(&id)?, Profile { tag, name }));
    rows.into_iter().map(profile).collect()
}

/// For each of these players who have no tag, one that nobody has.
pub async fn free_tags(
    database: &Database,
    conn: &mut Conn,
    mut ids: Vec<&PlayerId>,
) -> Result<BTreeMap<PlayerId, String>> {
    let (mut free, mut attempt) = (BTreeMap::new(), 0);
    while !ids.is_empty() {
        let secrets = Secrets { ids: *database.id_secret(conn).await?, ..Secrets::default() };
        let candidates: BTreeMap<_, _> =
            ids.iter().map(|id| (secrets.tag_candidate(id, attempt), *id)).collect();
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT p.tag FROM k CROSS JOIN player_tags p WHERE p.tag = k.tag AND p.player <> k.player";
        let rows =
            Rows::of(&candidates).column("tag", |(tag, _)| tag).column("player", |(_, id)| *id);
        let taken: Vec<(String,)> = conn.fetch_rows(sql, rows.build()).await?;
        let candidates =
            candidates.into_iter().filter(|(tag, _)| !taken.iter().any(|(other,)| other == tag));
        free.extend(candidates.map(|(tag, id)| (id.clone(), tag)));
        ids.retain(|id| !free.contains_key(*id));
        attempt += 1;
    }
    Ok(free)
}

/// Another server may have just stored the same.
pub async fn add_tags(conn: &mut Conn, tags: &BTreeMap<PlayerId, String>) -> Result<()> {
    let sql = "INSERT INTO player_tags (player, tag) SELECT * FROM {rows} WHERE true ON CONFLICT DO NOTHING";
    let rows = Rows::of(tags).column("player", |(id, _)| id).column("tag", |(_, tag)| tag);
    conn.execute_rows(sql, rows.build()).await.map(drop)
}

/// The player of each tag, unless they are erased. An account's tag leads to the guest whom it was
/// linked to afterwards.
pub async fn owners_of(
    conn: &mut Conn,
    tags: impl IntoIterator<Item = &String>,
) -> Result<BTreeMap<String, PlayerId>> {
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT p.tag, COALESCE((SELECT guest FROM links WHERE account = p.player), p.player)
        FROM k CROSS JOIN player_tags p
        WHERE p.tag = k.tag AND NOT EXISTS (SELECT 1 FROM erasures e WHERE e.player = p.player)";
    let rows: Vec<(String, String)> =
        conn.fetch_rows(sql, Rows::of(tags).column("tag", |tag| tag).build()).await?;
    rows.into_iter().map(|(tag, id)| Ok((tag, player_id(&id)?))).collect()
}

pub async fn set_name(conn: &mut Conn, player: &PlayerId, name: Option<&String>) -> Result<()> {
    conn.execute("UPDATE player_tags SET name = $2 WHERE player = $1", args![player, name]).await
}

pub async fn remove_profile(conn: &mut Conn, player: &str) -> Result<()> {
    conn.execute("DELETE FROM player_tags WHERE player = $1", args![player]).await
}
