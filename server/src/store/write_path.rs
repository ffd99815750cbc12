//! `load` and `commit`, the two ends of the write path.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    PlayerId,
    decide::{Account, Effects, Facts, Write},
};
use uuid::Uuid;

use super::{
    Database, Error, Keys, Loaded, Mode, PlayerRow, Pulse, Result, Store, Version,
    conn::{Conn, Rows, args},
    counters::Sums,
    player_id, receipts, to_json,
};

/// Servers and lanes count in different rows, so that they seldom wait for each other.
const STRIPES: usize = 16;

const PLAYER: i64 = 1;
const RECEIPT: i64 = 2;
const REVERSAL: i64 = 3;

/// One statement, so one snapshot and one round trip. The first column says what a row is.
const LOAD: &str = "WITH k AS (SELECT * FROM {rows})
    SELECT k.wanted, k.player, k.id, version, horizon_ms, CAST(NULL AS BIGINT), state, NULL
        FROM k CROSS JOIN players p WHERE k.wanted = 1 AND p.player = k.player
    UNION ALL SELECT k.wanted, k.player, k.id, seq, at_ms, fingerprint, changes, body
        FROM k CROSS JOIN receipts r WHERE k.wanted = 2 AND r.player = k.player AND r.id = k.id
    UNION ALL SELECT k.wanted, k.player, k.id, NULL, NULL, NULL, NULL, NULL
        FROM k CROSS JOIN receipts r
        WHERE k.wanted = 3 AND r.player = k.player AND r.reverses = k.id
    UNION ALL SELECT 0, '', NULL, {now}, dev_clock_ms, economy, NULL, NULL FROM ledger";

type LoadRow = (
    i64,
    String,
    Option<Uuid>,
    Option<i64>,
    Option<i64>,
    Option<i64>,
    Option<String>,
    Option<String>,
);

/// The version guard. As an upsert it also settles a race to create a player, and it locks rows
/// in the order given, so two groups cannot deadlock. Players' rows are never deleted.
const WRITE_PLAYERS: &str =
    "INSERT INTO players (player, read_version, horizon_ms, version, state, due_ms)
    SELECT * FROM {rows} WHERE true
    ON CONFLICT (player) DO UPDATE SET read_version = excluded.read_version,
        version = excluded.version, state = excluded.state, due_ms = excluded.due_ms
    WHERE players.version = excluded.read_version AND players.horizon_ms = excluded.horizon_ms";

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

impl Store for Writer {
    type Open = (Conn, Mode);

    async fn load(&self, keys: &Keys<'_>) -> Result<(Loaded, Self::Open)> {
        let atomic = keys.mode != Mode::Independent;
        let mut conn = self.database.lane().await?;
        if atomic || !conn.is_postgres() {
            conn.begin().await?;
        }
        let mut pools = conn.lock_pools(&keys.pools).await?;
        if keys.mode == Mode::Exclusive {
            // One at a time, since a distributed table takes no lock on several players at once.
            for player in &keys.players {
                let sql = "SELECT version FROM players WHERE player = $1 {lock}";
                conn.execute(sql, args![*player]).await?;
            }
        }
        let (pulse, accounts) = read_accounts(&mut conn, keys).await?;
        conn.find_lapsed(&mut pools, pulse.now_ms()).await?;
        let facts = Facts { now_ms: pulse.now_ms(), accounts, pools, atomic };
        Ok((Loaded { facts, pulse }, (conn, keys.mode)))
    }

    async fn commit(
        &self,
        (mut conn, mode): Self::Open,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let counts =
            |write: &Write| write.receipts.iter().any(|r| !r.receipt.detail.counts.is_empty());
        if effects.writes.iter().any(counts) {
            conn.begin().await?;
        }
        let lost = write_players(&mut conn, &effects.writes).await?;
        if mode != Mode::Independent && !lost.is_empty() {
            conn.rollback().await?;
            return Err(Error::Conflict);
        }
        conn.write_pools(effects).await?;

        let mut sums = Sums::default();
        for write in effects.writes.iter().filter(|write| !lost.contains(&write.player)) {
            for (counter, delta) in write.receipts.iter().flat_map(|r| &r.receipt.detail.counts) {
                sums.add(counter, "", *delta);
            }
            if let Some(actor) = &write.erased_by {
                erase(&mut conn, &write.player, &actor.label()).await?;
            }
        }
        conn.add_counts(sums, &self.stripe).await?;
        conn.commit().await?;
        Ok(lost)
    }

    async fn versions_after(&self, version: i64) -> Result<Vec<Version>> {
        self.database.versions_after(version).await
    }
}

async fn read_accounts(
    conn: &mut Conn,
    keys: &Keys<'_>,
) -> Result<(Pulse, BTreeMap<PlayerId, Account>)> {
    let mut wanted: Vec<_> = keys.players.iter().map(|player| (PLAYER, *player, None)).collect();
    wanted.extend(keys.receipts.iter().map(|(player, id)| (RECEIPT, *player, Some(*id))));
    wanted.extend(keys.reversals.iter().map(|(player, id)| (REVERSAL, *player, Some(*id))));
    let wanted = Rows::of(wanted)
        .column("wanted", |(what, ..)| what)
        .column("player", |(_, player, _)| player)
        .column("id", |(.., id)| id)
        .build();

    let mut accounts: BTreeMap<_, _> =
        keys.players.iter().map(|player| ((*player).clone(), Account::default())).collect();
    let mut pulse = None;
    for row in conn.fetch_rows::<LoadRow>(LOAD, wanted).await? {
        match row {
            (PLAYER, player, _, Some(version), Some(horizon_ms), _, state, _) => {
                let row = PlayerRow::decode(&player, (version, state, horizon_ms, None))?;
                let account = accounts.entry(player_id(&player)?).or_default();
                (account.standing, account.horizon_ms) = (row.standing, horizon_ms);
            }
            (RECEIPT, player, Some(id), seq, at_ms, fingerprint, changes, body) => {
                let account = accounts.entry(player_id(&player)?).or_default();
                let known = receipts::decode((player, id, seq, at_ms, fingerprint, changes, body))?;
                account.receipts.insert(id, known);
            }
            (REVERSAL, player, id, ..) => {
                accounts.entry(player_id(&player)?).or_default().reversed.extend(id);
            }
            (_, _, _, Some(real_ms), dev_clock_ms, Some(economy), ..) => {
                pulse = Some(Pulse { real_ms, dev_clock_ms, economy });
            }
            _ => {}
        }
    }
    Ok((pulse.ok_or_else(|| Error::Damaged("the ledger's row is missing".into()))?, accounts))
}

/// Writes each player's state together with their receipts, and returns those who lost.
async fn write_players(conn: &mut Conn, writes: &[Write]) -> Result<BTreeSet<PlayerId>> {
    if writes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let players = Rows::of(writes)
        .column("player", |write| &write.player)
        .column("read_version", |write| write.read_version)
        .column("horizon_ms", |write| write.horizon_ms)
        .column("version", |write| write.version)
        .column("state", |write| write.state.as_ref().map(to_json))
        .column("due_ms", |write| write.state.as_ref().and_then(|state| state.due_ms()))
        .build();
    let receipts = receipts::encode(writes.iter().flat_map(|write| &write.receipts));

    if !conn.is_postgres() {
        // SQLite's write lock has been held since the load, so all win.
        if conn.execute_rows(WRITE_PLAYERS, players).await? < writes.len() as u64 {
            return Err(Error::Conflict);
        }
        // By default it would copy each page first, to be able to undo this statement alone.
        let sql = receipts::INSERT.replace("INSERT", "INSERT OR ROLLBACK");
        conn.execute_rows(&sql, receipts).await?;
        return Ok(BTreeSet::new());
    }
    // One statement is its own transaction. `IS TRUE` makes the test a hash lookup, not a join.
    let sql = format!(
        "WITH won AS ({} RETURNING player),
        written AS ({} WHERE (player IN (SELECT player FROM won)) IS TRUE)
        SELECT player FROM won",
        WRITE_PLAYERS.replace("{rows}", &players.unnest(1)),
        receipts::INSERT.replace("{rows}", &receipts.unnest(players.width() + 1)),
    );
    let mut values = players.into_args();
    values.extend(receipts.into_args());
    let won: Vec<(String,)> = conn.fetch(&sql, values).await?;
    let won: BTreeSet<&str> = won.iter().map(|(player,)| player.as_str()).collect();
    let players = writes.iter().map(|write| &write.player);
    Ok(players.filter(|player| !won.contains(player.as_str())).cloned().collect())
}

/// What is left is the row without a state, which makes the id answer 410 for good.
async fn erase(conn: &mut Conn, player: &PlayerId, actor: &str) -> Result<()> {
    conn.execute("DELETE FROM receipts WHERE player = $1", args![player]).await?;
    conn.execute("UPDATE players SET checkpoint = NULL WHERE player = $1", args![player]).await?;
    conn.log(actor, "player_erased", player.as_str(), None).await
}
