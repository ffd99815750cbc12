//! `load` and `commit`, the two ends of the write path.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    PlayerId,
    decide::{Effects, PlayerStatus, Records, Write},
};

use super::{
    CounterSums, Database, Error, LoadKeys, Loaded, Mode, Result, Store, VersionStore,
    conn::{Conn, MaybeTransaction, Rows, args},
    feed::Batch,
    holdings::RecentHoldings,
    load::{Found, Marks},
    receipts,
    rising_ids::newest_id_ms,
};

/// Servers and lanes count in different rows, so that they seldom wait for each other.
const STRIPES: usize = 16;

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
/// - Holdings that are unchanged are not sent, and the row keeps its own.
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
    pub(super) database: Database,
    pub(super) stripe: String,
}

impl Writer {
    pub fn new(database: Database, number: usize) -> Self {
        Self { database, stripe: (number % STRIPES).to_string() }
    }
}

/// What a load leaves for its commit.
pub struct Open {
    tx: MaybeTransaction,
    mode: Mode,
    marks: BTreeMap<PlayerId, Marks>,
}

/// A write, with the marks that it leaves on the player's row.
struct Marked<'a> {
    write: &'a Write,
    marks: Marks,
    has_new_alias: bool,
}

impl<'a> Marked<'a> {
    fn new(write: &'a Write, loaded: &BTreeMap<PlayerId, Marks>) -> Self {
        let mut marks = loaded.get(&write.player).copied().unwrap_or_default();
        marks.newest_id_ms = newest_id_ms(write, marks.newest_id_ms);
        let has_new_alias = marks.feed_alias.is_none() && write.state().is_some();
        if has_new_alias {
            marks.feed_alias = Some(rand::random_range(0..i64::MAX));
        }
        Self { write, marks, has_new_alias }
    }
}

impl Store for Writer {
    type Open = Open;

    async fn load(&self, keys: &LoadKeys<'_>) -> Result<(Loaded, Self::Open)> {
        let atomic = keys.mode != Mode::Independent;
        let mut open = MaybeTransaction::new(self.database.lane().await?, atomic).await?;
        let conn = open.conn();
        let mut pools = conn.lock_pools(&keys.pools).await?;
        if keys.mode == Mode::Exclusive {
            // One at a time, since a distributed table takes no lock on several players at once.
            for player in &keys.players {
                let sql = "SELECT version FROM players WHERE player = $1 {lock}";
                conn.execute(sql, args![*player]).await?;
            }
        }
        let Found { now, accounts, marks } = self.database.read_accounts(conn, keys).await?;
        conn.find_lapsed(&mut pools, now.game_ms()).await?;
        let claims = conn.read_claims(&keys.claims).await?;
        let records = Records { now_ms: now.game_ms(), players: accounts, pools, claims, atomic };
        Ok((Loaded { records, now }, Open { tx: open, mode: keys.mode, marks }))
    }

    async fn commit(
        &self,
        Open { tx, mode, marks }: Open,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let counts =
            |write: &Write| write.receipts.iter().any(|r| !r.receipt.detail.counts.is_empty());
        let created = effects.writes.iter().filter(|write| write.read_version == 0);
        let created: Vec<_> = created.map(|write| &write.player).collect();
        let writes: Vec<_> =
            effects.writes.iter().map(|write| Marked::new(write, &marks)).collect();
        // A counter and a new alias are written by statements of their own, which must commit with
        // the receipt. A creation is undone if the name was erased or linked since the load. Only a
        // statement that starts after the insertion is sure to see that.
        let needs_more = |marked: &Marked| marked.has_new_alias || counts(marked.write);
        let mut open = tx.begin_if(!created.is_empty() || writes.iter().any(needs_more)).await?;
        let conn = open.conn();
        let lost = write_players(conn, &writes, &self.database.holdings).await?;
        if mode != Mode::Independent && !lost.is_empty()
            || !self.database.taken_names(conn, created).await?.is_empty()
            || !conn.use_claims(&effects.claims).await?
        {
            open.rollback().await?;
            return Err(Error::Conflict);
        }
        conn.write_pools(effects).await?;

        let (mut sums, mut new_aliases) = (CounterSums::default(), Vec::new());
        let won = writes.iter().filter(|marked| !lost.contains(&marked.write.player));
        for &Marked { write, marks, has_new_alias } in won {
            match marks.feed_alias {
                Some(alias) if has_new_alias => new_aliases.push((&write.player, alias)),
                Some(alias) if write.state().is_none() => conn.remove_alias(alias).await?,
                _ => {}
            }
            for (counter, delta) in write.receipts.iter().flat_map(|r| &r.receipt.detail.counts) {
                sums.add(counter, "", *delta);
            }
            if let Some(actor) = &write.erased_by {
                self.database.start_erasing(conn, write, &actor.label()).await?;
            }
            if let PlayerStatus::Linked(guest) = &write.status {
                conn.link(&write.player, guest).await?;
            }
        }
        conn.add_aliases(&new_aliases).await?;
        conn.add_counts(sums, &self.stripe).await?;
        open.commit().await?;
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
    marked: &[Marked<'_>],
    recent: &RecentHoldings,
) -> Result<BTreeSet<PlayerId>> {
    if marked.is_empty() {
        return Ok(BTreeSet::new());
    }
    let writes = || marked.iter().map(|marked| marked.write);
    let encode = |write: &Write| recent.encode(&write.player, write.state());
    let encoded: Vec<_> = writes().map(encode).collect();
    let players = Rows::of(marked.iter().zip(&encoded))
        .column("player", |(it, _)| &it.write.player)
        .column("read_version", |(it, _)| it.write.read_version)
        .column("id_horizon_ms", |(it, _)| it.write.horizon_ms)
        .column("version", |(it, _)| it.write.version)
        .column("state", |(_, encoded)| encoded.state.clone())
        .column("due_ms", |(it, _)| it.write.state().and_then(|state| state.receipt_due_ms()))
        .column("holdings_stamp", |(_, encoded)| encoded.stamp)
        .column("holdings", |(_, encoded)| encoded.holdings.clone())
        .column("feed_alias", |(it, _)| it.marks.feed_alias)
        .column("newest_id_ms", |(it, _)| it.marks.newest_id_ms)
        .build();
    let receipts = receipts::encode(writes().flat_map(|write| &write.receipts));
    let batch = Batch::of(marked.iter().map(|it| (it.write, it.marks.feed_alias)));

    if !conn.is_postgres() {
        // SQLite's write lock has been held since the load, so all win.
        if conn.execute_rows(WRITE_PLAYERS, players).await? < marked.len() as u64 {
            return Err(Error::Conflict);
        }
        // By default it would copy each page first, to be able to undo this statement alone.
        let sql = receipts::INSERT.replace("INSERT", "INSERT OR ROLLBACK");
        conn.execute_rows(&sql, receipts).await?;
        batch.append(conn).await?;
        return Ok(BTreeSet::new());
    }
    // All of it goes in one statement, which is atomic without a transaction. `won` has the
    // players whose guard held, and only their receipts are inserted. `IS TRUE` makes that test a
    // hash lookup for each receipt, where the planner would otherwise make it a join.
    // Plain SQL has no way to raise an error, so an erased player who was inserted again divides by
    // zero. That undoes the statement, and counts as a conflict.
    let mut values = Vec::new();
    let sql = format!(
        "WITH won AS ({}
            RETURNING player, read_version, version, feed_alias, state IS NOT NULL AS has_state),
        written AS ({} WHERE (player IN (SELECT player FROM won)) IS TRUE), listed AS ({})
        SELECT player FROM won WHERE 1 / CAST(read_version <= 0 AS INTEGER) = 1",
        players.fill_in(WRITE_PLAYERS, &mut values),
        receipts.fill_in(receipts::INSERT, &mut values),
        batch.outbox_statement(&mut values),
    );
    let won: Vec<(String,)> = conn.fetch(&sql, values).await?;
    if won.len() == marked.len() {
        return Ok(BTreeSet::new());
    }
    let won: BTreeSet<&str> = won.iter().map(|(player,)| player.as_str()).collect();
    let players = writes().map(|write| &write.player);
    Ok(players.filter(|player| !won.contains(player.as_str())).cloned().collect())
}
