//! `load` and `commit`, the two ends of the write path.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter::zip,
    sync::Arc,
};

use statledger_shared::{
    PlayerId,
    api::{LoadKeys, Relisting},
    decide::{Effects, PlayerStatus, Records, Write},
};

use super::{
    spanning::{self, Spanning},
    store::{Loaded, Mode, Store},
};
use crate::{
    database::{Conn, Database, MaybeTransaction, Rows, args},
    economy::{current::Economies, queries::VersionStore},
    error::{Error, Result},
    feed::queries::{FeedRow, add_aliases, remove_alias},
    figures::row::Figures,
    records::{
        claims::{read_claims, use_claims},
        last_writes::{Bookkeeping, LastWrite},
        load::{LoadedPlayers, Trust, load_players, newest_id_after},
        parcels::relist,
        player_cache::PlayerCache,
        player_row::{Encoded, encode_player},
        players::Players,
        receipt_lists::list,
        receipt_row::{INSERT_RECEIPTS, encode_receipts},
        taken_names::{start_erasing, store_link, taken_names, unlink},
    },
    totals::queries::{CounterSums, add_counts, find_lapsed, write_pools},
};

/// Writes each player whose row is still as the load found it. This is the version guard.
///
/// - `id_horizon_ms` is compared and never set. A prune moves the horizon without a new version, and a
///   command that was judged new before it may bear an id which has expired since.
/// - An inventory that is unchanged is not sent, and the row keeps its own.
/// - Rows are locked in the order given, which is sorted, so two groups cannot deadlock.
/// - With bare columns of `k`, SQLite would index `k` and go through every player for it.
const UPDATE_PLAYERS: &str = "UPDATE players SET version = k.new_version, stamp = k.new_stamp,
        state = k.new_state, due_ms = k.new_due_ms, feed_alias = k.new_alias,
        newest_id_ms = k.newest_ms, latest_ids = k.ids, holdings_stamp = k.inventory_stamp,
        holdings = CASE WHEN holdings_stamp = k.inventory_stamp THEN holdings ELSE k.inventory END
    FROM k WHERE player = k.id || '' AND version = k.read_version + 0
        AND stamp = k.read_stamp + 0 AND id_horizon_ms = k.horizon_ms + 0";

/// Of two servers that create the same player, the second loses as in any other race. `WHERE true`
/// keeps SQLite from reading `ON CONFLICT` as the condition of a join.
const INSERT_PLAYERS: &str = "INSERT INTO players (player, id_horizon_ms, version, stamp, state,
        due_ms, feed_alias, newest_id_ms, latest_ids, holdings_stamp, holdings)
    SELECT id, horizon_ms, new_version, new_stamp, new_state,
        new_due_ms, new_alias, newest_ms, ids, inventory_stamp, inventory
    FROM k WHERE true ON CONFLICT DO NOTHING";

/// One lane's way to the database.
#[derive(Clone)]
pub struct Writer {
    pub database: Database,
    pub players: Arc<Players>,
    pub economies: Arc<Economies>,
    /// Where it adds to counters.
    pub stripe: String,
}

/// What a load leaves for its commit.
pub struct PendingCommit {
    tx: Option<MaybeTransaction>,
    mode: Mode,
    bookkeeping: BTreeMap<PlayerId, Bookkeeping>,
    new_tags: BTreeMap<PlayerId, String>,
    now_ms: i64,
}

/// A write, with all that it puts in the rows.
struct RowWrite<'a> {
    write: &'a Write,
    encoded: Encoded,
    read_stamp: i64,
    bookkeeping: Bookkeeping,
    has_new_alias: bool,
    relisting: Relisting,
    /// For each receipt, the ids that it lists.
    lists: Vec<Option<Vec<u8>>>,
}

impl<'a> RowWrite<'a> {
    fn new(write: &'a Write, mut bookkeeping: Bookkeeping, cache: &PlayerCache) -> Self {
        let read_stamp = std::mem::replace(&mut bookkeeping.stamp, rand::random());
        bookkeeping.newest_id_ms = newest_id_after(write, bookkeeping.newest_id_ms);
        let has_new_alias = bookkeeping.feed_alias.is_none() && write.state().is_some();
        if has_new_alias {
            bookkeeping.feed_alias = Some(rand::random_range(0..i64::MAX));
        }
        let ids = write.receipts.iter().map(|stored| stored.receipt.id);
        let lists = ids.map(|id| list(&mut bookkeeping.latest_ids, id)).collect();
        let encoded = encode_player(cache, &write.player, &write.status);
        Self {
            write,
            encoded,
            read_stamp,
            bookkeeping,
            has_new_alias,
            relisting: Relisting::of(write),
            lists,
        }
    }

    /// Call it once the write has committed.
    fn remember(self, cache: &PlayerCache) {
        let Self { write, encoded: Encoded { state, inventory_stamp, .. }, bookkeeping, .. } = self;
        if let Some((player, json)) = state {
            let last =
                LastWrite { player, inventory_stamp, horizon_ms: write.horizon_ms, bookkeeping };
            cache.last_writes.note(&write.player, self.read_stamp, last, json.len());
        }
    }
}

impl Store for Writer {
    type PendingCommit = PendingCommit;

    async fn load(&self, keys: &LoadKeys<'_>, mode: Mode) -> Result<(Loaded, Self::PendingCommit)> {
        let atomic = mode.is_atomic();
        let mut tx = MaybeTransaction::new(self.database.lane().await?, atomic).await?;
        let conn = tx.conn();
        let Spanning { mut records, senders, new_tags } = match keys.shared.is_empty() {
            true => Spanning::default(),
            false => Box::pin(spanning::load(&self.database, conn, &keys.shared)).await?,
        };
        let with_senders = (!senders.is_empty()).then(|| LoadKeys {
            players: keys.players.iter().copied().chain(&senders).collect(),
            ..keys.clone()
        });
        let keys = with_senders.as_ref().unwrap_or(keys);
        if mode == Mode::Exclusive {
            Box::pin(lock_players(conn, &keys.players)).await?;
        }
        let trust = match mode {
            Mode::Recalling => Trust::LastWrites,
            Mode::Independent | Mode::Unhurried | Mode::Atomic => Trust::NewestId,
            Mode::Exclusive => Trust::Nothing,
        };
        let LoadedPlayers { now, parcels_to_all, records: players, bookkeeping, recalled } =
            load_players(&self.database, &self.players.cache, conn, keys, trust).await?;
        find_lapsed(conn, &mut records.pools, now.game_ms()).await?;
        let now_ms = now.game_ms();
        let claims = read_claims(conn, &keys.shared.claims).await?;
        let records = Records { now_ms, players, claims, parcels_to_all, atomic, ..records };
        let tx = if mode == Mode::Unhurried { tx.commit().await.map(|()| None)? } else { Some(tx) };
        Ok((
            Loaded { records, now, recalled },
            PendingCommit { tx, mode, bookkeeping, new_tags, now_ms },
        ))
    }

    async fn commit(
        &self,
        PendingCommit { tx, mode, mut bookkeeping, new_tags, now_ms }: PendingCommit,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let counts =
            |write: &Write| write.receipts.iter().any(|r| !r.receipt.detail.counts.is_empty());
        let unlinks = |write: &Write| write.receipts.iter().any(|r| r.receipt.unlinked().is_some());
        let created = effects.writes.iter().filter(|write| write.read_version == 0);
        let created: Vec<_> = created.map(|write| &write.player).collect();
        let cache = &self.players.cache;
        let mut writes = Vec::with_capacity(effects.writes.len());
        for write in &effects.writes {
            let loaded = bookkeeping.remove(&write.player).unwrap_or_default();
            writes.push(RowWrite::new(write, loaded, cache));
        }
        let tx = match tx {
            Some(tx) => tx,
            None => MaybeTransaction::new(self.database.lane().await?, false).await?,
        };
        // A counter, a parcel and a new alias are written by statements of their own, which must commit with
        // the receipt. A creation is undone if the name was erased or linked since the load. Only a
        // statement that starts after the insertion is sure to see that.
        let needs_more = |row: &RowWrite| {
            row.has_new_alias
                || !row.relisting.is_empty()
                || counts(row.write)
                || unlinks(row.write)
        };
        let mut tx = tx.begin_if(!created.is_empty() || writes.iter().any(needs_more)).await?;
        let conn = tx.conn();
        let versions = self.economies.known();
        let figures = &|rows: &[&RowWrite]| {
            let writes = rows.iter().filter_map(|it| Some((it.write, it.bookkeeping.feed_alias?)));
            Figures::encode(writes, versions.current(), now_ms)
        };
        let (new, known): (Vec<_>, _) = writes.iter().partition(|row| row.write.read_version == 0);
        let mut lost = write_players(conn, &known, false, figures).await?;
        lost.extend(write_players(conn, &new, true, figures).await?);
        // On SQLite, where a loss is rare, all lose together.
        if (mode.is_atomic() || !conn.is_postgres()) && !lost.is_empty()
            || !taken_names(&self.database, conn, created).await?.is_empty()
            || !use_claims(conn, &effects.claims).await?
        {
            tx.rollback().await?;
            return Err(Error::Conflict);
        }
        if mode.is_atomic() {
            Box::pin(spanning::commit(conn, effects, new_tags)).await?;
        }
        write_pools(conn, effects).await?;

        let (mut sums, mut new_aliases) = (CounterSums::default(), Vec::new());
        writes.retain(|row| !lost.contains(&row.write.player));
        for &RowWrite { write, ref bookkeeping, has_new_alias, .. } in &writes {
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
        let relisted: Vec<_> = writes
            .iter()
            .filter(|it| !it.relisting.is_empty())
            .map(|it| (&it.write.player, &it.relisting))
            .collect();
        if !relisted.is_empty() {
            Box::pin(relist(conn, versions.current(), &relisted)).await?;
        }
        add_aliases(conn, &new_aliases).await?;
        add_counts(conn, sums, &self.stripe).await?;
        tx.commit().await?;
        writes.into_iter().for_each(|row| row.remember(cache));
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

/// In the order of their ids, as every write does, so that two groups cannot deadlock.
async fn lock_players(conn: &mut Conn, players: &BTreeSet<&PlayerId>) -> Result<()> {
    if !conn.is_postgres() {
        return Ok(());
    }
    // Citus takes no lock on several players at once. It can be installed while a server runs.
    let has_citus = "SELECT COUNT(current_setting('citus.version', true))";
    if players.len() > 2 && conn.one::<(i64,)>(has_citus, []).await? == (0,) {
        let sql = "WITH k AS (SELECT * FROM {rows}) SELECT p.version FROM k CROSS JOIN players p
            WHERE p.player = k.player ORDER BY p.player COLLATE \"C\" {lock}";
        let rows = Rows::of(players).column("player", |id| *id).build();
        return conn.execute_rows(sql, rows).await.map(drop);
    }
    for player in players {
        let sql = "SELECT version FROM players WHERE player = $1 {lock}";
        conn.execute(sql, args![*player]).await?;
    }
    Ok(())
}

/// Writes each player's state together with their receipts and the feed, and returns those who lost.
async fn write_players(
    conn: &mut Conn,
    rows: &[&RowWrite<'_>],
    are_new: bool,
    figures: &(impl Fn(&[&RowWrite]) -> String + Sync),
) -> Result<BTreeSet<PlayerId>> {
    if rows.is_empty() {
        return Ok(BTreeSet::new());
    }
    let players = Rows::of(rows)
        .column("id", |it| &it.write.player)
        .column("read_version", |it| it.write.read_version)
        .column("read_stamp", |it| it.read_stamp)
        .column("horizon_ms", |it| it.write.horizon_ms)
        .column("new_version", |it| it.write.version)
        .column("new_stamp", |it| it.bookkeeping.stamp)
        .column("new_state", |it| it.encoded.state.as_ref().map(|(_, json)| json))
        .column("new_due_ms", |it| it.write.state().and_then(|state| state.receipt_due_ms()))
        .column("new_alias", |it| it.bookkeeping.feed_alias)
        .column("newest_ms", |it| it.bookkeeping.newest_id_ms)
        .column("ids", |it| it.bookkeeping.latest_ids.clone())
        .column("inventory_stamp", |it| it.encoded.inventory_stamp)
        .column("inventory", |it| it.encoded.inventory.as_ref())
        .build();
    let receipts = encode_receipts(rows.iter().flat_map(|it| zip(&it.write.receipts, &it.lists)));
    let feed_row =
        FeedRow::of(rows.iter().map(|it| (it.write, it.bookkeeping.feed_alias)), figures(rows));
    let (write, read_version) =
        if are_new { (INSERT_PLAYERS, "0") } else { (UPDATE_PLAYERS, "k.read_version") };
    let all = || rows.iter().map(|row| &row.write.player);

    if !conn.is_postgres() {
        // By default it would copy each page first, to be able to undo a statement alone.
        let or_rollback = |sql: &str| sql.replacen(' ', " OR ROLLBACK ", 1);
        let sql = format!("WITH k AS (SELECT * FROM {{rows}}) {}", or_rollback(write));
        if conn.execute_rows(&sql, players).await? < rows.len() as u64 {
            return Ok(all().cloned().collect());
        }
        conn.execute_rows(&or_rollback(INSERT_RECEIPTS), receipts).await?;
        feed_row.append(conn).await?;
        return Ok(BTreeSet::new());
    }
    // All of it goes in one statement, which is atomic without a transaction. `won` has the
    // players whose guard held, and only their receipts are inserted. `IS TRUE` makes that test a
    // hash lookup for each receipt, where the planner would otherwise make it a join.
    let mut values = Vec::new();
    let sql = format!(
        "WITH k AS ({}), won AS ({write} RETURNING player, {read_version} AS read_version, version,
            feed_alias, state IS NOT NULL AS has_state),
        written AS ({} WHERE (player IN (SELECT player FROM won)) IS TRUE), listed AS ({})
        SELECT COUNT(*), CASE WHEN COUNT(*) < ${} THEN string_agg(player, E'\\n') END FROM won",
        players.fill_in("SELECT * FROM {rows}", &mut values),
        receipts.fill_in(INSERT_RECEIPTS, &mut values),
        feed_row.outbox_statement(&mut values),
        values.len() + 1,
    );
    values.extend(args![rows.len() as i64]);
    let (count, won): (i64, Option<String>) = conn.one(&sql, values).await?;
    if count == rows.len() as i64 {
        return Ok(BTreeSet::new());
    }
    let won: BTreeSet<&str> = won.iter().flat_map(|won| won.split('\n')).collect();
    Ok(all().filter(|player| !won.contains(player.as_str())).cloned().collect())
}
