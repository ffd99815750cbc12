//! `load` and `commit`, the two ends of the write path.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use statledger_shared::{
    PlayerId,
    api::LoadKeys,
    decide::{Effects, PlayerStatus, Records, Write},
};
use uuid::Uuid;

use super::store::{Loaded, Mode, Store};
use crate::{
    database::{Conn, Database, MaybeTransaction, Rows, args, raise_conflict_if},
    economy::queries::VersionStore,
    error::{Error, Result},
    feed::queries::{FeedRow, add_aliases, remove_alias},
    records::{
        load::{LoadedPlayers, load_players, newest_id_after},
        player_cache::PlayerCache,
        player_row::{Bookkeeping, encode_player},
        players::Players,
        receipt_row::{INSERT_RECEIPTS, encode_receipts},
        taken_names::{start_erasing, store_link, taken_names, unlink},
    },
    totals::queries::{CounterSums, add_counts, find_lapsed, lock_pools, write_pools},
};

/// Writes each player whose row is still as the load found it. This is the version guard.
///
/// - It is an upsert, so that two servers which create the same player are settled like any other
///   race: the second finds a row, whose version is not the 0 that it read.
/// - The row of an erased or linked name is deleted, and a write that comes late would insert it again. An
///   update negates `read_version`, so a row where it is above 0 was inserted although the load had
///   found it, which fails [`write_players`]. A late creation is caught by `taken_names` instead.
/// - The `WHERE` of an upsert sees only the stored row and `excluded`, the row that was to be
///   inserted. The column `read_version` is there to carry the version that was read into it.
/// - `id_horizon_ms` is compared and never set. A prune moves the horizon without a new version, and a
///   command that was judged new before it may bear an id which has expired since.
/// - An inventory that is unchanged is not sent, and the row keeps its own.
/// - Rows are locked in the order given, which is sorted, so two groups cannot deadlock.
/// - `WHERE true` keeps SQLite from reading `ON CONFLICT` as the condition of a join.
const WRITE_PLAYERS: &str =
    "INSERT INTO players (player, read_version, id_horizon_ms, version, state, due_ms,
        holdings_stamp, holdings, feed_alias, newest_id_ms)
    SELECT * FROM {rows} WHERE true
    ON CONFLICT (player) DO UPDATE SET read_version = -excluded.read_version,
        version = excluded.version, state = excluded.state, due_ms = excluded.due_ms,
        feed_alias = excluded.feed_alias, newest_id_ms = excluded.newest_id_ms,
        holdings_stamp = excluded.holdings_stamp,
        holdings = CASE WHEN players.holdings_stamp = excluded.holdings_stamp
            THEN players.holdings ELSE excluded.holdings END
    WHERE players.version = excluded.read_version
        AND players.id_horizon_ms = excluded.id_horizon_ms";

/// One lane's way to the database.
#[derive(Clone)]
pub struct Writer {
    pub database: Database,
    pub players: Arc<Players>,
    /// Where it adds to counters.
    pub stripe: String,
}

/// What a load leaves for its commit.
pub struct PendingCommit {
    tx: MaybeTransaction,
    mode: Mode,
    bookkeeping: BTreeMap<PlayerId, Bookkeeping>,
}

/// A write, with the bookkeeping that it leaves on the player's row.
struct RowWrite<'a> {
    write: &'a Write,
    bookkeeping: Bookkeeping,
    has_new_alias: bool,
}

impl<'a> RowWrite<'a> {
    fn new(write: &'a Write, loaded: &BTreeMap<PlayerId, Bookkeeping>) -> Self {
        let mut bookkeeping = loaded.get(&write.player).copied().unwrap_or_default();
        bookkeeping.newest_id_ms = newest_id_after(write, bookkeeping.newest_id_ms);
        let has_new_alias = bookkeeping.feed_alias.is_none() && write.state().is_some();
        if has_new_alias {
            bookkeeping.feed_alias = Some(rand::random_range(0..i64::MAX));
        }
        Self { write, bookkeeping, has_new_alias }
    }
}

impl Store for Writer {
    type PendingCommit = PendingCommit;

    async fn load(&self, keys: &LoadKeys<'_>, mode: Mode) -> Result<(Loaded, Self::PendingCommit)> {
        let atomic = mode != Mode::Independent;
        let mut tx = MaybeTransaction::new(self.database.lane().await?, atomic).await?;
        let conn = tx.conn();
        let mut pools = lock_pools(conn, &keys.pools).await?;
        if mode == Mode::Exclusive {
            // One at a time, since a distributed table takes no lock on several players at once.
            for player in &keys.players {
                let sql = "SELECT version FROM players WHERE player = $1 {lock}";
                conn.execute(sql, args![*player]).await?;
            }
        }
        let LoadedPlayers { now, records: players, bookkeeping } =
            load_players(&self.database, &self.players.cache, conn, keys, mode == Mode::Exclusive)
                .await?;
        find_lapsed(conn, &mut pools, now.game_ms()).await?;
        let claims = read_claims(conn, &keys.claims).await?;
        let records = Records { now_ms: now.game_ms(), players, pools, claims, atomic };
        Ok((Loaded { records, now }, PendingCommit { tx, mode, bookkeeping }))
    }

    async fn commit(
        &self,
        PendingCommit { tx, mode, bookkeeping }: PendingCommit,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let counts =
            |write: &Write| write.receipts.iter().any(|r| !r.receipt.detail.counts.is_empty());
        let unlinks = |write: &Write| write.receipts.iter().any(|r| r.receipt.unlinked().is_some());
        let created = effects.writes.iter().filter(|write| write.read_version == 0);
        let created: Vec<_> = created.map(|write| &write.player).collect();
        let writes: Vec<_> =
            effects.writes.iter().map(|write| RowWrite::new(write, &bookkeeping)).collect();
        // A counter and a new alias are written by statements of their own, which must commit with
        // the receipt. A creation is undone if the name was erased or linked since the load. Only a
        // statement that starts after the insertion is sure to see that.
        let needs_more =
            |row: &RowWrite| row.has_new_alias || counts(row.write) || unlinks(row.write);
        let mut tx = tx.begin_if(!created.is_empty() || writes.iter().any(needs_more)).await?;
        let conn = tx.conn();
        let lost = write_players(conn, &writes, &self.players.cache).await?;
        if mode != Mode::Independent && !lost.is_empty()
            || !taken_names(&self.database, conn, created).await?.is_empty()
            || !use_claims(conn, &effects.claims).await?
        {
            tx.rollback().await?;
            return Err(Error::Conflict);
        }
        write_pools(conn, effects).await?;

        let (mut sums, mut new_aliases) = (CounterSums::default(), Vec::new());
        let won = writes.iter().filter(|row| !lost.contains(&row.write.player));
        for &RowWrite { write, bookkeeping, has_new_alias } in won {
            match bookkeeping.feed_alias {
                Some(alias) if has_new_alias => new_aliases.push((&write.player, alias)),
                Some(alias) if write.state().is_none() => remove_alias(conn, alias).await?,
                _ => {}
            }
            for (counter, delta) in write.receipts.iter().flat_map(|r| &r.receipt.detail.counts) {
                sums.add(counter, "", *delta);
            }
            if unlinks(write) {
                unlink(conn, &write.player).await?;
            }
            if let Some(actor) = &write.erased_by {
                start_erasing(&self.database, conn, write, &actor.label()).await?;
            }
            if let PlayerStatus::Linked(guest) = &write.status {
                store_link(conn, &write.player, guest).await?;
            }
        }
        add_aliases(conn, &new_aliases).await?;
        add_counts(conn, sums, &self.stripe).await?;
        tx.commit().await?;
        Ok(lost)
    }

    async fn confirm_loaded(&self) -> Result<()> {
        if self.database.is_sqlite() {
            return Ok(());
        }
        self.database.lane().await?.await_standby().await
    }

    fn versions(&self) -> &impl VersionStore {
        &self.database
    }
}

/// Writes each player's state together with their receipts and the feed, and returns those who lost.
async fn write_players(
    conn: &mut Conn,
    rows: &[RowWrite<'_>],
    cache: &PlayerCache,
) -> Result<BTreeSet<PlayerId>> {
    if rows.is_empty() {
        return Ok(BTreeSet::new());
    }
    let writes = || rows.iter().map(|row| row.write);
    let encode = |write: &Write| encode_player(cache, &write.player, write.state());
    let encoded: Vec<_> = writes().map(encode).collect();
    let players = Rows::of(rows.iter().zip(&encoded))
        .column("player", |(it, _)| &it.write.player)
        .column("read_version", |(it, _)| it.write.read_version)
        .column("id_horizon_ms", |(it, _)| it.write.horizon_ms)
        .column("version", |(it, _)| it.write.version)
        .column("state", |(_, encoded)| encoded.state.clone())
        .column("due_ms", |(it, _)| it.write.state().and_then(|state| state.receipt_due_ms()))
        .column("holdings_stamp", |(_, encoded)| encoded.stamp)
        .column("holdings", |(_, encoded)| encoded.inventory.clone())
        .column("feed_alias", |(it, _)| it.bookkeeping.feed_alias)
        .column("newest_id_ms", |(it, _)| it.bookkeeping.newest_id_ms)
        .build();
    let receipts = encode_receipts(writes().flat_map(|write| &write.receipts));
    let feed_row = FeedRow::of(rows.iter().map(|it| (it.write, it.bookkeeping.feed_alias)));

    if !conn.is_postgres() {
        // SQLite's write lock has been held since the load, so all win.
        if conn.execute_rows(WRITE_PLAYERS, players).await? < rows.len() as u64 {
            return Err(Error::Conflict);
        }
        // By default it would copy each page first, to be able to undo this statement alone.
        let sql = INSERT_RECEIPTS.replace("INSERT", "INSERT OR ROLLBACK");
        conn.execute_rows(&sql, receipts).await?;
        feed_row.append(conn).await?;
        return Ok(BTreeSet::new());
    }
    // All of it goes in one statement, which is atomic without a transaction. `won` has the
    // players whose guard held, and only their receipts are inserted. `IS TRUE` makes that test a
    // hash lookup for each receipt, where the planner would otherwise make it a join.
    let mut values = Vec::new();
    let sql = format!(
        "WITH won AS ({}
            RETURNING player, read_version, version, feed_alias, state IS NOT NULL AS has_state),
        written AS ({} WHERE (player IN (SELECT player FROM won)) IS TRUE), listed AS ({})
        SELECT player FROM won WHERE {} IS NULL",
        players.fill_in(WRITE_PLAYERS, &mut values),
        receipts.fill_in(INSERT_RECEIPTS, &mut values),
        feed_row.outbox_statement(&mut values),
        // The row was inserted although the load had found it, so it has been deleted since.
        raise_conflict_if("read_version > 0"),
    );
    let won: Vec<(String,)> = conn.fetch(&sql, values).await?;
    if won.len() == rows.len() {
        return Ok(BTreeSet::new());
    }
    let won: BTreeSet<&str> = won.iter().map(|(player,)| player.as_str()).collect();
    let players = writes().map(|write| &write.player);
    Ok(players.filter(|player| !won.contains(player.as_str())).cloned().collect())
}

/// Whether each of these is used.
async fn read_claims(conn: &mut Conn, hashes: &BTreeSet<Uuid>) -> Result<BTreeMap<Uuid, bool>> {
    let mut claims: BTreeMap<_, _> = hashes.iter().map(|hash| (*hash, false)).collect();
    if !hashes.is_empty() {
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT c.hash FROM k CROSS JOIN claims c WHERE c.hash = k.hash";
        let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
        let used: Vec<(Uuid,)> = conn.fetch_rows(sql, rows).await?;
        claims.extend(used.into_iter().map(|(hash,)| (hash, true)));
    }
    Ok(claims)
}

/// False if another transaction has used one of them since it was read.
async fn use_claims(conn: &mut Conn, hashes: &BTreeSet<Uuid>) -> Result<bool> {
    if hashes.is_empty() {
        return Ok(true);
    }
    let sql = "INSERT INTO claims (hash) SELECT * FROM {rows} WHERE true ON CONFLICT DO NOTHING";
    let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
    Ok(conn.execute_rows(sql, rows).await? == hashes.len() as u64)
}
