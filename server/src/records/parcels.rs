//! The stored forms of parcels, and what the write path reads and writes of them.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    Economy, PlayerId,
    api::Relisting,
    decide::{Audience, GameParcel, ParcelRecord, ParcelUses},
};
use uuid::Uuid;

use crate::{
    database::{Conn, Rows, args, from_json, named_row, player_id},
    error::{Error, Result},
    json::to_json,
};

/// Of the table `game_parcels g`.
pub const GAME_PARCEL_COLUMNS: &str =
    "g.id, g.fingerprint, g.audience, g.player, g.number, g.code, g.goods,
    g.sent_ms, g.expires_at_ms, g.is_withdrawn, g.accepted, g.declined, g.actor, g.reason";

named_row! {
    pub struct GameParcelRow {
        pub id: Uuid,
        pub fingerprint: i64,
        pub audience: String,
        pub player: Option<String>,
        pub number: Option<i64>,
        pub code: Option<String>,
        pub goods: String,
        pub sent_ms: i64,
        pub expires_at_ms: Option<i64>,
        pub is_withdrawn: i64,
        pub accepted: i64,
        pub declined: i64,
        pub actor: String,
        pub reason: String,
    }
}

impl GameParcelRow {
    pub fn decode(&self) -> Result<GameParcel> {
        let Self { id, sent_ms, expires_at_ms, accepted, declined, .. } = *self;
        let audience = match (self.audience.as_str(), &self.player, self.number) {
            ("player", Some(player), _) => Audience::Player(player_id(player)?),
            ("all", _, Some(number)) => Audience::All { number },
            ("code", _, max_uses) => Audience::Code { max_uses },
            ("codes", _, Some(count)) => Audience::Codes(count),
            _ => return Err(Error::Damaged(format!("the parcel {id} is for nobody"))),
        };
        let (goods, uses) =
            (from_json(&self.goods, "a parcel")?, ParcelUses { accepted, declined });
        Ok(GameParcel {
            id,
            audience,
            goods,
            sent_ms,
            expires_at_ms,
            is_withdrawn: self.is_withdrawn != 0,
            uses,
        })
    }
}

/// What is kept of the sending of a parcel from the game.
#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub fingerprint: i64,
    pub code: Option<&'a String>,
    pub actor: &'a str,
    pub reason: &'a str,
}

/// An id that is taken fails as a conflict.
pub async fn add_game_parcels(
    conn: &mut Conn,
    parcels: &[GameParcel],
    sending: Sending<'_>,
) -> Result<()> {
    fn audience(parcel: &GameParcel) -> (&'static str, Option<&PlayerId>, Option<i64>) {
        match &parcel.audience {
            Audience::Player(player) => ("player", Some(player), None),
            Audience::All { number } => ("all", None, Some(*number)),
            Audience::Code { max_uses } => ("code", None, *max_uses),
            Audience::Codes(count) => ("codes", None, Some(*count)),
        }
    }
    let rows = Rows::of(parcels)
        .column("id", |it| it.id)
        .column("fingerprint", |_| sending.fingerprint)
        .column("audience", |it| audience(it).0)
        .column("player", |it| audience(it).1)
        .column("number", |it| audience(it).2)
        .column("code", |_| sending.code)
        .column("goods", |it| to_json(&it.goods))
        .column("sent_ms", |it| it.sent_ms)
        .column("expires_at_ms", |it| it.expires_at_ms)
        .column("actor", |_| sending.actor)
        .column("reason", |_| sending.reason);
    let sql = "INSERT INTO game_parcels
        (id, fingerprint, audience, player, number, code, goods, sent_ms, expires_at_ms, actor, reason)
        SELECT * FROM {rows}";
    conn.execute_rows(sql, rows.build()).await.map(drop)
}

pub async fn parcels_of_codes(
    conn: &mut Conn,
    codes: &BTreeSet<String>,
) -> Result<BTreeMap<String, Uuid>> {
    let sql = "WITH k AS (SELECT * FROM {rows}) SELECT c.code, c.parcel FROM k CROSS JOIN parcel_codes c WHERE c.code = k.code";
    let rows = conn.fetch_rows(sql, Rows::of(codes).column("code", |code| code).build()).await?;
    Ok(rows.into_iter().collect())
}

/// Those that exist. The game's are locked, in the order of their ids, so that the last use of a code
/// goes to one player and a withdrawal to none.
pub async fn lock_parcels(
    conn: &mut Conn,
    ids: &BTreeSet<Uuid>,
) -> Result<BTreeMap<Uuid, ParcelRecord>> {
    let mut found = BTreeMap::new();
    let sql = "WITH k AS (SELECT * FROM {rows}) SELECT x.id, x.sender FROM k CROSS JOIN open_parcels x WHERE x.id = k.id";
    for (id, sender) in
        conn.fetch_rows::<(Uuid, String)>(sql, Rows::of(ids).column("id", |id| *id).build()).await?
    {
        found.insert(id, ParcelRecord::FromPlayer(player_id(&sender)?));
    }
    let others = Rows::of(ids.iter().filter(|id| !found.contains_key(*id))).column("id", |id| *id);
    let sql = format!(
        "WITH k AS (SELECT * FROM {{rows}})
        SELECT {GAME_PARCEL_COLUMNS} FROM k CROSS JOIN game_parcels g WHERE g.id = k.id ORDER BY g.id {{lock}}"
    );
    for row in conn.fetch_rows::<GameParcelRow>(&sql, others.build()).await? {
        found.insert(row.id, ParcelRecord::FromGame(row.decode()?.into()));
    }
    Ok(found)
}

pub async fn add_uses(conn: &mut Conn, uses: &BTreeMap<Uuid, ParcelUses>) -> Result<()> {
    for (id, ParcelUses { accepted, declined }) in uses {
        let sql = "UPDATE game_parcels SET accepted = accepted + $2, declined = declined + $3 WHERE id = $1";
        conn.execute(sql, args![*id, *accepted, *declined]).await?;
    }
    Ok(())
}

/// Called in the transaction that has written these senders.
pub async fn relist(
    conn: &mut Conn,
    economy: &Economy,
    changes: &[(&PlayerId, &Relisting)],
) -> Result<()> {
    let removed = changes.iter().flat_map(|(_, change)| &change.removed);
    let sql = match conn.is_postgres() {
        true => {
            "WITH k AS (SELECT * FROM {rows}) DELETE FROM open_parcels x USING k WHERE x.id = k.id"
        }
        false => "DELETE FROM open_parcels WHERE id IN (SELECT id FROM {rows})",
    };
    conn.execute_rows(sql, Rows::of(removed).column("id", |(id, _)| *id).build()).await?;

    let added = changes
        .iter()
        .flat_map(|(sender, change)| change.added.iter().map(move |it| (*sender, it)));
    let added: Vec<_> =
        added.map(|(sender, it)| (sender, it, it.shelves(economy), it.place(economy))).collect();
    let rows = Rows::of(&added)
        .column("id", |(_, it, ..)| it.id)
        .column("sender", |(sender, ..)| *sender)
        .column("recipient", |(_, it, ..)| it.to.as_ref())
        .column("shelf", |(.., shelves, _)| shelves.as_ref().map(|it| &it.0))
        .column("member_shelf", |(.., shelves, _)| shelves.as_ref().and_then(|it| it.1.as_ref()))
        .column("section", |(.., place)| &place.section)
        .column("sort_key", |(.., place)| place.key)
        .column("sent_ms", |(.., place)| place.sent_ms)
        .column("until_ms", |(_, it, ..)| it.until_ms)
        .column("listing", |(_, it, ..)| to_json(it));
    conn.execute_rows("INSERT INTO open_parcels SELECT * FROM {rows}", rows.build()).await.map(drop)
}

/// For each player, a number that nearly always changes when their inbox does. A parcel from the game
/// counts twice once it is over, since a game may have read it between two looks at this number.
pub async fn inbox_marks(
    conn: &mut Conn,
    players: &[PlayerId],
    now_ms: i64,
) -> Result<Vec<(PlayerId, i64)>> {
    let times = "CASE WHEN g.is_withdrawn = 1 OR g.expires_at_ms <= (SELECT now_ms FROM k LIMIT 1)
        THEN 2 ELSE 1 END";
    let sql = format!(
        "WITH k AS (SELECT * FROM {{rows}}) SELECT k.player, CAST(
        COALESCE((SELECT SUM(1 + x.sent_ms % 1000003) FROM player_tags p CROSS JOIN open_parcels x
            WHERE p.player = k.player AND x.recipient = p.tag AND x.until_ms > 0), 0)
        + COALESCE((SELECT SUM((1 + g.sent_ms % 1000003) * {times}) FROM game_parcels g
            WHERE g.player = k.player), 0)
        + COALESCE((SELECT SUM(number * {times}) FROM game_parcels g WHERE audience = 'all'), 0)
        AS BIGINT) FROM k"
    );
    let keys = Rows::of(players).column("player", |id| id).column("now_ms", |_| now_ms).build();
    let rows: Vec<(String, i64)> = conn.fetch_rows(&sql, keys).await?;
    rows.into_iter().map(|(id, mark)| Ok((player_id(&id)?, mark))).collect()
}

pub async fn remove_game_parcels(conn: &mut Conn, player: &str) -> Result<()> {
    conn.execute("DELETE FROM game_parcels WHERE player = $1", args![player]).await
}
