//! Reading some players, their receipts and the time, in one snapshot and one round trip.
//!
//! A version 7 id has the time at which it was made, and a player's row has the latest such time
//! among their ids, as `newest_id_ms`. Nearly every id is later than that, and so must be new. The
//! load leaves version 7 ids out, and looks up afterwards the few for which the row leaves a doubt.
//! For a player of format 1, whose column stays null, those are all.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use statledger_shared::{
    Inventory, PlayerId,
    api::LoadKeys,
    decide::{PlayerRecord, PlayerStatus, ReceiptLookup, Write, made_at_ms},
};
use uuid::Uuid;

use super::{
    last_writes::{Bookkeeping, LastWrite},
    player_cache::PlayerCache,
    player_row::{decode_status, stamped_inventory, with_inventory},
    receipt_lists::key_rows,
    receipt_row::{RECEIPT_COLUMNS, ReceiptRow, decode_receipt, receipts_by},
    taken_names::taken_names,
};
use crate::{
    clock::DbNow,
    database::{Columns, Conn, Database, OneOf, Rows, admit, named_row, player_id},
    error::{Error, Result},
};

named_row! {
    struct LoadedPlayer {
        pub player: String,
        pub horizon_ms: i64,
        pub stamp: i64,
        pub feed_alias: Option<i64>,
        pub newest_id_ms: Option<i64>,
        pub latest_ids: Option<Vec<u8>>,
        pub state: Option<String>,
        pub inventory_stamp: Option<Uuid>,
        /// Null also if this server has the one with that stamp.
        pub inventory: Option<String>,
    }
}

named_row! {
    struct LedgerRow {
        pub shown_ms: i64,
        pub dev_clock_ms: Option<i64>,
        pub economy: i64,
        pub oldest_format: i64, pub parcels_to_all: i64,
    }
}

const LEDGER: &str = "{now}, dev_clock_ms, current_economy, oldest_format, parcels_to_all";

type LoadRow = OneOf<LoadedPlayer, LedgerRow, ReceiptRow>;

/// For PostgreSQL a load is one statement. Whatever does not exist gives no row. `CROSS JOIN` makes
/// SQLite start from `t` and look each entry up in an index.
struct Queries {
    players_and_ledger: String,
    receipts: String,
    /// The receipts that have reversed the given ones.
    reversals: String,
    no_receipt: String,
    /// Receipts alone, for afterwards.
    doubtful: String,
}

static QUERIES: LazyLock<Queries> = LazyLock::new(|| {
    let [no_player, no_ledger, no_receipt] =
        [LoadedPlayer::NULLS, LedgerRow::NULLS, ReceiptRow::NULLS].map(|nulls| nulls.join(", "));
    let by = |column| {
        format!(
            "SELECT {no_player}, {no_ledger}, {RECEIPT_COLUMNS}
            FROM {{rows}} CROSS JOIN receipts r WHERE r.player = t.player AND r.{column} = t.id"
        )
    };
    Queries {
        players_and_ledger: format!(
            "SELECT t.player, id_horizon_ms, stamp, feed_alias, newest_id_ms, latest_ids, state,
                holdings_stamp, CASE WHEN holdings_stamp = t.known_stamp THEN NULL ELSE holdings END,
                {no_ledger} {{padding}}
            FROM {{rows}} CROSS JOIN players p WHERE p.player = t.player
            UNION ALL
            SELECT {no_player}, {LEDGER} {{padding}} FROM ledger"
        ),
        receipts: by("id"),
        reversals: by("reverses"),
        no_receipt: format!(", {no_receipt}"),
        doubtful: receipts_by("id"),
    }
});

/// What one load found.
pub struct LoadedPlayers {
    pub now: DbNow,
    pub parcels_to_all: i64,
    /// Every player of the keys has one, also one who does not exist.
    pub records: BTreeMap<PlayerId, PlayerRecord>,
    /// For each player who has a row.
    pub bookkeeping: BTreeMap<PlayerId, Bookkeeping>,
    /// Those who are as this server last wrote them, and were not read.
    pub recalled: BTreeSet<PlayerId>,
}

/// What a load takes for granted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// For a pass which keeps losing, so that even a wrong `newest_id_ms` costs no more than two
    /// conflicts with the unique key.
    Nothing,
    NewestId,
    /// Also that nobody has written a player since this server did.
    LastWrites,
}

pub async fn load_players(
    database: &Database,
    cache: &PlayerCache,
    conn: &mut Conn,
    keys: &LoadKeys<'_>,
    trust: Trust,
) -> Result<LoadedPlayers> {
    let is_likely_new = |key: &&(&PlayerId, Uuid)| {
        made_at_ms(key.1).is_some() && trust != Trust::Nothing && !keys.reversals.contains(key)
    };
    let receipts = id_rows(keys.receipts.iter().filter(|key| !is_likely_new(key)));
    let known = match trust == Trust::LastWrites && cache.last_writes.are_worth_trying() {
        true => recall(cache, keys),
        false => BTreeMap::new(),
    };
    let unknown = keys.players.iter().copied().filter(|id| !known.contains_key(id)).collect();
    let mut loaded =
        read_snapshot(cache, conn, unknown, receipts, id_rows(&keys.reversals)).await?;
    let LoadedPlayers { records, bookkeeping, recalled, .. } = &mut loaded;
    for (id, (record, row)) in known {
        records.insert(id.clone(), record);
        bookkeeping.insert(id.clone(), row);
        recalled.insert(id.clone());
    }

    let is_doubtful = |(player, id): &&(&PlayerId, Uuid)| {
        let newest_ms = bookkeeping.get(*player).map(|row| row.newest_id_ms);
        newest_ms.is_some_and(|ms| ms.is_none() || made_at_ms(*id) <= ms)
    };
    let doubtful = id_rows(keys.receipts.iter().filter(is_likely_new).filter(is_doubtful));
    for row in conn.fetch_rows::<ReceiptRow>(&QUERIES.doubtful, doubtful).await? {
        let id = player_id(&row.player)?;
        let record = records.entry(id.clone()).or_default();
        // This is a later snapshot. A receipt from after the load is left out, as it would have been
        // there, and the version guard then fails the write.
        if record.status.active(&id).is_ok_and(|player| row.seq <= Some(player.version)) {
            record.receipts.insert(row.id, decode_receipt(row)?);
        }
    }

    let absent = keys.players.iter().copied().filter(|id| !bookkeeping.contains_key(*id)).collect();
    for (name, (status, _)) in taken_names(database, conn, absent).await? {
        records.entry(name.clone()).or_default().status = status;
    }
    Ok(loaded)
}

fn recall<'k>(
    cache: &PlayerCache,
    keys: &LoadKeys<'k>,
) -> BTreeMap<&'k PlayerId, (PlayerRecord, Bookkeeping)> {
    let whole = |(id, last): (&'k PlayerId, Arc<LastWrite>)| {
        let mut player = last.player.clone();
        if last.inventory_stamp.is_some() {
            let packed = cache.inventory(id).filter(|it| it.stamp() == last.inventory_stamp)?;
            player = Arc::new(with_inventory(Arc::unwrap_or_clone(player), packed));
        }
        let (status, horizon_ms) = (PlayerStatus::Active(player), last.horizon_ms);
        let record = PlayerRecord { status, horizon_ms, ..PlayerRecord::default() };
        Some((id, (record, last.bookkeeping.clone())))
    };
    cache.last_writes.recall(keys).into_iter().filter_map(whole).collect()
}

async fn read_snapshot(
    cache: &PlayerCache,
    conn: &mut Conn,
    ids: Vec<&PlayerId>,
    receipts: Rows,
    reversals: Rows,
) -> Result<LoadedPlayers> {
    let known = ids.iter().filter_map(|id| Some((*id, cache.inventory(id)?)));
    let mut known: BTreeMap<_, _> = known.collect();
    let players = Rows::of(ids.iter().copied())
        .column("player", |id| id)
        .column("known_stamp", |id| known.get(id).and_then(Inventory::stamp))
        .build();
    // Without a player to read, no id is looked up either.
    let rows: Vec<LoadRow> = if players.is_empty() {
        vec![OneOf::Second(conn.one(&format!("SELECT {LEDGER} FROM ledger"), []).await?)]
    } else {
        let queries = [
            (&*QUERIES.players_and_ledger, players),
            (&QUERIES.receipts, receipts),
            (&QUERIES.reversals, reversals),
        ];
        conn.fetch_union(queries, &QUERIES.no_receipt).await?
    };

    // The format is judged first, since a newer one may be why another row is unreadable.
    let Some(OneOf::Second(ledger)) = rows.iter().rfind(|row| matches!(row, OneOf::Second(_)))
    else {
        return Err(Error::Damaged("the ledger's row is missing".into()));
    };
    let &LedgerRow { shown_ms, dev_clock_ms, economy, oldest_format, parcels_to_all } = ledger;
    admit(oldest_format)?;
    let now = DbNow { real_ms: conn.time_from(shown_ms), dev_clock_ms, economy };

    let records = ids.iter().map(|id| ((*id).clone(), PlayerRecord::default()));
    let (mut records, mut bookkeeping) = (BTreeMap::from_iter(records), BTreeMap::new());
    for row in rows {
        match row {
            OneOf::First(row @ LoadedPlayer { stamp, feed_alias, newest_id_ms, .. }) => {
                let id = player_id(&row.player)?;
                let inventory = stamped_inventory(
                    cache,
                    &id,
                    known.remove(&id),
                    (row.inventory_stamp, row.inventory),
                )?;
                let latest_ids = row.latest_ids.unwrap_or_default();
                bookkeeping.insert(
                    id.clone(),
                    Bookkeeping { stamp, feed_alias, newest_id_ms, latest_ids },
                );
                let record = records.entry(id).or_default();
                record.status = decode_status(&row.player, row.state, inventory)?;
                record.horizon_ms = row.horizon_ms;
            }
            OneOf::Second(_) => {}
            OneOf::Third(row) => {
                let record = records.entry(player_id(&row.player)?).or_default();
                let (id, found) = (row.id, decode_receipt(row)?);
                if let ReceiptLookup::Stored(stored) = &found {
                    record.reversed.extend(stored.receipt.reversed());
                }
                record.receipts.insert(id, found);
            }
        }
    }
    Ok(LoadedPlayers { now, parcels_to_all, records, bookkeeping, recalled: BTreeSet::new() })
}

fn id_rows<'a>(keys: impl IntoIterator<Item = &'a (&'a PlayerId, Uuid)>) -> Rows {
    key_rows(keys.into_iter().map(|(player, id)| (player.as_str(), *id)))
}

/// The column `newest_id_ms` after a write.
pub fn newest_id_after(write: &Write, loaded: Option<i64>) -> Option<i64> {
    let before = if write.read_version == 0 { 0 } else { loaded? };
    let used = write.receipts.iter().filter_map(|stored| made_at_ms(stored.receipt.id));
    Some(used.fold(before, i64::max))
}
