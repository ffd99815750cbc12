//! Replacing old receipts with checkpoints, for many players at once, and forgetting counts' ids.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{PlayerId, Receipt, api::Checkpoint};
use uuid::Uuid;

use crate::{
    database::{Database, Rows, Transaction, args, from_json, player_id},
    error::Result,
    json::to_json,
    records::{
        receipt_lists::{Span, key_rows, receipts_in, remove_receipts},
        receipt_row::decode_whole,
    },
};

/// The players, or the ids of counts, that one query goes through.
const PAGE_ROWS: i64 = 1000;

/// How far a player is pruned.
#[derive(Clone)]
pub struct History {
    pub player: PlayerId,
    /// Version 7 ids from before this instant count as used.
    pub horizon_ms: i64,
    /// The `seq` and the time of the oldest receipt. One that is missing counts as old, so that the
    /// gap is reported.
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
    pub ids: Vec<Uuid>,
    /// Those of them that keep a bare row.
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

/// The next players in the order of their ids.
pub async fn histories_after(database: &Database, after: &str) -> Result<Vec<History>> {
    let sql = "SELECT player, id_horizon_ms, COALESCE(checkpoint, ''), version FROM players
        WHERE player > $1 ORDER BY player LIMIT $2";
    let rows: Vec<(String, i64, String, i64)> =
        database.reader().await?.fetch(sql, args![after, PAGE_ROWS]).await?;
    let mut histories = Vec::new();
    for (player, horizon_ms, checkpoint, version) in rows {
        let history = History { player: player_id(&player)?, horizon_ms, oldest: None, checkpoint };
        let pruned = history.checkpoint().map_or(0, |checkpoint| checkpoint.seq);
        histories
            .push(History { oldest: (pruned < version).then_some((pruned + 1, 0)), ..history });
    }
    for row in receipts_in(&mut database.batch_reader().await?, &spans(&histories, 1)).await? {
        if let Ok(place) = histories.binary_search_by(|it| it.player.as_str().cmp(&row.player)) {
            histories[place].oldest = row.seq.zip(row.at_ms);
        }
    }
    Ok(histories)
}

fn spans(histories: &[History], each: i64) -> Vec<Span<'_>> {
    let firsts = histories.iter().filter_map(|it| Some((it.player.as_str(), it.oldest?.0)));
    firsts.map(|(player, first)| (player, first..=first + each - 1)).collect()
}

/// Up to `each` of the oldest receipts of these players, by player and oldest first.
pub async fn oldest_receipts(
    database: &Database,
    histories: &[History],
    each: usize,
) -> Result<BTreeMap<String, Result<Vec<Receipt>>>> {
    let mut conn = database.batch_reader().await?;
    let rows = receipts_in(&mut conn, &spans(histories, each as i64)).await?;
    // Afterwards, so that what an erasure or another prune has removed is not taken for damage.
    let sql = "WITH k AS (SELECT * FROM {rows}) SELECT p.player FROM k CROSS JOIN players p
        WHERE p.player = k.player AND p.state IS NOT NULL AND COALESCE(p.checkpoint, '') = k.former";
    let read = Rows::of(histories).column("player", |history| &history.player);
    let read = read.column("former", |history| &history.checkpoint).build();
    let unchanged: Vec<(String,)> = conn.fetch_rows(sql, read).await?;
    let mut by_player: BTreeMap<_, _> =
        unchanged.into_iter().map(|(id,)| (id, Vec::new())).collect();
    for row in rows {
        if let Some(receipts) = by_player.get_mut(&row.player) {
            receipts.push(decode_whole(row));
        }
    }
    Ok(by_player.into_iter().map(|(player, all)| (player, all.into_iter().collect())).collect())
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

    let keys = |of: fn(&Pruning) -> &Vec<Uuid>| {
        key_rows(
            steps
                .iter()
                .flat_map(|step| of(step).iter().map(|id| (step.from.player.as_str(), *id))),
        )
    };
    let (all, bare) = (keys(|step| &step.ids), keys(|step| &step.kept_ids));
    remove_receipts(&mut tx, all).await?;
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
