//! Replacing old receipts with checkpoints, for many players at once, and forgetting counts' ids.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{PlayerId, Receipt, api::Checkpoint};
use uuid::Uuid;

use crate::{
    database::{Database, Rows, Transaction, args, from_json, named_row, player_id},
    error::Result,
    json::to_json,
    records::receipt_row::{RECEIPT_COLUMNS, ReceiptRow, decode_whole},
};

/// The players, or the ids of counts, that one query goes through.
const PAGE_ROWS: i64 = 1000;

/// How far a player is pruned.
#[derive(Clone)]
pub struct History {
    pub player: PlayerId,
    /// Version 7 ids from before this instant count as used.
    pub horizon_ms: i64,
    /// The `seq` and the time of the oldest receipt.
    pub oldest: Option<(i64, i64)>,
    /// As it is stored, or empty. Nothing is locked between reading and writing, so each later
    /// statement passes over a player whose checkpoint has changed, or who was erased.
    checkpoint: String,
}

impl History {
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        match self.checkpoint.as_str() {
            "" => Ok(Checkpoint::default()),
            json => from_json(json, self.player.as_str()),
        }
    }
}

/// One step for one player: the receipts up to the checkpoint's `seq` are to go.
pub struct Pruning {
    pub from: History,
    pub horizon_ms: i64,
    pub checkpoint: Checkpoint,
    /// The ids that keep a bare row.
    pub kept_ids: Vec<Uuid>,
}

impl Pruning {
    /// The history once this step is stored. The checkpoint's time stands in for that of the oldest
    /// receipt, which is no earlier.
    pub fn result(self) -> History {
        let Self { from, horizon_ms, checkpoint, .. } = self;
        let oldest = Some((checkpoint.seq + 1, checkpoint.at_ms));
        History { player: from.player, horizon_ms, oldest, checkpoint: to_json(&checkpoint) }
    }
}

named_row! {
    struct HistoryRow {
        pub player: String,
        pub horizon_ms: i64,
        pub checkpoint: String,
        pub oldest_seq: Option<i64>,
        pub oldest_ms: Option<i64>,
    }
}

/// The next players in the order of their ids.
pub async fn histories_after(database: &Database, after: &str) -> Result<Vec<History>> {
    let oldest = "FROM receipts r WHERE r.player = p.player AND seq IS NOT NULL
        ORDER BY seq LIMIT 1";
    let sql = format!(
        "SELECT player, id_horizon_ms, COALESCE(checkpoint, ''),
            (SELECT seq {oldest}), (SELECT at_ms {oldest})
        FROM players p WHERE player > $1 ORDER BY player LIMIT $2"
    );
    let rows = database.reader().await?.fetch(&sql, args![after, PAGE_ROWS]).await?;
    let history = |HistoryRow { player, horizon_ms, checkpoint, oldest_seq, oldest_ms }| {
        let oldest = Option::zip(oldest_seq, oldest_ms);
        Ok(History { player: player_id(&player)?, horizon_ms, oldest, checkpoint })
    };
    rows.into_iter().map(history).collect()
}

/// Up to `each` of the oldest receipts of these players, by player and oldest first.
pub async fn oldest_receipts(
    database: &Database,
    histories: &[History],
    each: usize,
) -> Result<BTreeMap<String, Result<Vec<Receipt>>>> {
    let sql = &format!(
        "WITH k AS (SELECT * FROM {{rows}}) SELECT {RECEIPT_COLUMNS}
        FROM k CROSS JOIN players p CROSS JOIN receipts r
        WHERE p.player = k.player AND p.state IS NOT NULL
            AND COALESCE(p.checkpoint, '') = k.former
            AND r.player = p.player AND r.seq < k.end_seq"
    );
    let wanted = Rows::of(histories)
        .column("player", |history| &history.player)
        .column("former", |history| &history.checkpoint)
        .column("end_seq", |history| history.oldest.map(|(seq, _)| seq + each as i64))
        .build();
    let mut rows: Vec<ReceiptRow> = database.batch_reader().await?.fetch_rows(sql, wanted).await?;
    rows.sort_by_key(|row| row.seq);
    let mut by_player = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        by_player.entry(row.player.clone()).or_default().push(row);
    }
    let decode = |rows: Vec<ReceiptRow>| rows.into_iter().map(decode_whole).collect();
    Ok(by_player.into_iter().map(|(player, rows)| (player, decode(rows))).collect())
}

/// Stores the steps in one transaction, and keeps in the list those whose player was unchanged.
/// They are sorted by player, which is the order in which a commit locks rows too.
pub async fn prune(database: &Database, steps: &mut Vec<Pruning>) -> Result<()> {
    let rows = Rows::of(&*steps)
        .column("id", |step| &step.from.player)
        .column("former", |step| &step.from.checkpoint)
        .column("horizon", |step| step.horizon_ms)
        .column("sums", |step| to_json(&step.checkpoint))
        .build();
    let mut tx = Transaction::begin(database.lane().await?).await?;
    tx.check_format().await?;
    // With bare columns of `k`, SQLite indexes a long `k` and goes through every player for it.
    let sql = "WITH k AS (SELECT * FROM {rows})
        UPDATE players SET id_horizon_ms = k.horizon, checkpoint = k.sums FROM k
        WHERE player = k.id || '' AND COALESCE(checkpoint, '') = k.former || ''
            AND state IS NOT NULL
        RETURNING player";
    let won: Vec<(String,)> = tx.fetch_rows(sql, rows).await?;
    let won: BTreeSet<&str> = won.iter().map(|(player,)| player.as_str()).collect();
    steps.retain(|step| won.contains(step.from.player.as_str()));

    let sql = if tx.is_postgres() {
        "WITH k AS (SELECT * FROM {rows})
        DELETE FROM receipts r USING k WHERE r.player = k.player AND r.seq <= k.seq"
    } else {
        "DELETE FROM receipts WHERE rowid IN (SELECT r.rowid FROM {rows} CROSS JOIN receipts r
            WHERE r.player = t.player AND r.seq <= t.seq)"
    };
    let ends = Rows::of(&*steps)
        .column("player", |step| &step.from.player)
        .column("seq", |step| step.checkpoint.seq)
        .build();
    tx.execute_rows(sql, ends).await?;
    let mut kept = Vec::new();
    for step in &*steps {
        kept.extend(step.kept_ids.iter().map(|id| (&step.from.player, *id)));
    }
    let bare =
        Rows::of(kept).column("player", |(player, _)| player).column("id", |(_, id)| id).build();
    tx.execute_rows("INSERT INTO receipts (player, id) SELECT * FROM {rows}", bare).await?;
    tx.commit().await
}

/// The scope and id that end the page of `shared_ids` after these, or `None` past the last.
pub async fn end_of_id_page(
    database: &Database,
    after: &(String, Uuid),
) -> Result<Option<(String, Uuid)>> {
    let sql = "SELECT scope, id FROM (
            SELECT scope, id FROM shared_ids WHERE (scope, id) > ($1, $2)
            ORDER BY scope, id LIMIT $3
        ) AS page ORDER BY scope DESC, id DESC LIMIT 1";
    database.reader().await?.optional(sql, args![&after.0, after.1, PAGE_ROWS]).await
}

/// Forgets the prunable ids of counts from before an instant on one page, and says how many.
pub async fn prune_count_ids(
    database: &Database,
    after: &(String, Uuid),
    last: &(String, Uuid),
    before_ms: i64,
) -> Result<usize> {
    let sql = "DELETE FROM shared_ids
        WHERE (scope, id) > ($1, $2) AND (scope, id) <= ($3, $4) AND counted_ms < $5
        RETURNING id";
    let values = args![&after.0, after.1, &last.0, last.1, before_ms];
    let mut conn = database.lane().await?;
    conn.check_format().await?;
    Ok(conn.fetch::<(Uuid,)>(sql, values).await?.len())
}
