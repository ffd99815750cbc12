//! The feed's tables. Each commit lists its receipts in one row, by `seq` and by a random alias of
//! each player. The feed has no player's id, so an erasure only removes a row of `feed_aliases`.
//!
//! SQLite has one writer, so a commit takes the next positions itself. On PostgreSQL commits can
//! become visible in another order than that of their numbers, and a reader who went by those would
//! skip some. There the row waits in an outbox until the relay, under a lock, gives it positions.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fmt,
};

use statledger_shared::{PlayerId, Receipt, decide::Write};

use crate::{
    database::{Arg, Conn, Database, Rows, args},
    error::{Error, Result},
    figures::queries::lock_relay,
    records::{
        player_row::decode_checkpoint, receipt_lists::receipts_in, receipt_row::decode_whole,
    },
};

/// The position of the feed's last receipt.
pub(super) const END: &str =
    "(SELECT COALESCE((SELECT MAX(last_position) FROM feed), trimmed) FROM feed_start)";

/// What reading the feed needs of a database.
pub trait FeedStore: Send + Sync {
    /// The entry at the position `after`, and up to `count` that follow it. Without a position it
    /// starts at the oldest.
    fn entries(
        &self,
        after: Option<i64>,
        count: usize,
    ) -> impl Future<Output = Result<Listing>> + Send;

    /// What each entry stands for. The list ends early at a receipt that cannot be seen yet.
    fn look_up(&self, entries: &[Entry]) -> impl Future<Output = Result<Vec<Listed>>> + Send;
}

/// A part of the feed, from one snapshot.
pub struct Listing {
    /// `prune` has removed the positions up to this one.
    pub trimmed: i64,
    pub entries: Vec<Entry>,
}

/// One receipt's place in the feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub position: i64,
    /// Stands for the player.
    pub alias: i64,
    pub seq: i64,
    /// When the first receipt of its commit arrived.
    pub arrived_ms: i64,
}

pub enum Listed {
    Receipt(Box<Receipt>),
    /// The player was erased, or the name has become that of a linked account.
    Withdrawn,
    Pruned,
}

/// The aliases of the players whose receipts a row lists.
pub(super) fn aliases_in(runs: &str) -> HashSet<i64> {
    runs.split(' ').filter_map(|run| run.split_once(':')?.0.parse().ok()).collect()
}

/// The receipts that one commit wrote for one player.
#[derive(Clone, Copy)]
struct Run {
    alias: i64,
    first_seq: i64,
    last_seq: i64,
}

impl Run {
    fn parse(text: &str) -> Result<Self> {
        let numbers = text.split(':').map(|number| number.parse().ok());
        match numbers.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[alias, first_seq, last_seq]) => Ok(Self { alias, first_seq, last_seq }),
            _ => Err(Error::Damaged(format!("the feed has the entry {text:?}"))),
        }
    }

    fn receipts(self) -> i64 {
        self.last_seq + 1 - self.first_seq
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.alias, self.first_seq, self.last_seq)
    }
}

/// What one commit adds to the feed.
pub struct FeedRow {
    /// Each with the earliest arrival among its receipts.
    runs: Vec<(Run, i64)>,
    figures: String,
}

impl FeedRow {
    /// Takes each write with its player's alias. One that leaves no player has nothing to list.
    pub fn of<'a>(writes: impl Iterator<Item = (&'a Write, Option<i64>)>, figures: String) -> Self {
        let run = |(write, alias): (&Write, Option<i64>)| {
            let receipts = write.receipts.iter().map(|stored| &stored.receipt);
            let oldest_ms = receipts.clone().map(|receipt| receipt.arrival_ms()).min()?;
            let (first_seq, last_seq) = (write.read_version + 1, write.state()?.version);
            Some((Run { alias: alias?, first_seq, last_seq }, oldest_ms))
        };
        Self { runs: writes.filter_map(run).collect(), figures }
    }

    /// For PostgreSQL, as part of the statement that writes the players. Its table `won` has the rows
    /// of those whose version guard held. The runs are made from these, in the form that [`Run`] has.
    /// The earliest arrival may be a loser's, whose receipts are about to be listed all the same.
    pub fn outbox_statement(self, args: &mut Vec<Arg>) -> String {
        args.extend([Arg::Int(self.oldest_ms()), Arg::Text(Some(self.figures))]);
        format!(
            "INSERT INTO feed_outbox (receipts, oldest_ms, figures, runs)
            SELECT SUM(version - read_version), ${}, ${},
                string_agg(concat_ws(':', feed_alias, read_version + 1, version), ' ')
            FROM won WHERE has_state HAVING COUNT(*) > 0",
            args.len() - 1,
            args.len()
        )
    }

    fn oldest_ms(&self) -> Option<i64> {
        self.runs.iter().map(|(_, oldest_ms)| *oldest_ms).min()
    }

    /// For SQLite, where every write wins and no other commit can come between.
    pub async fn append(&self, conn: &mut Conn) -> Result<()> {
        let Some(oldest_ms) = self.oldest_ms() else { return Ok(()) };
        let receipts: i64 = self.runs.iter().map(|(run, _)| run.receipts()).sum();
        let runs: Vec<_> = self.runs.iter().map(|(run, _)| run.to_string()).collect();
        let sql = format!("INSERT INTO feed VALUES ({END} + $1, $2, $3)");
        conn.execute(&sql, args![receipts, oldest_ms, runs.join(" ")]).await?;
        conn.execute("INSERT INTO feed_outbox (figures) VALUES ($1)", args![&self.figures]).await
    }
}

/// An alias that is taken fails as a conflict, and the next attempt draws another.
pub async fn add_aliases(conn: &mut Conn, new: &[(&PlayerId, i64)]) -> Result<()> {
    let rows = Rows::of(new)
        .column("alias", |(_, alias)| *alias)
        .column("player", |(player, _)| *player)
        .build();
    conn.execute_rows("INSERT INTO feed_aliases SELECT * FROM {rows}", rows).await.map(drop)
}

/// Takes all of a player's receipts out of the feed.
pub async fn remove_alias(conn: &mut Conn, alias: i64) -> Result<()> {
    conn.execute("DELETE FROM feed_aliases WHERE alias = $1", args![alias]).await
}

/// About how many positions one transaction of `prune` removes.
const TRIMMED_AT_ONCE: i64 = 20_000;

/// Takes one step towards a feed that starts after every receipt which arrived before an
/// instant. Says whether there was one to take.
pub async fn trim_feed(database: &Database, before_ms: i64) -> Result<bool> {
    let (mut tx, trimmed) = lock_relay(database).await?;
    let sql = "SELECT last_position FROM feed WHERE oldest_ms < $1
        ORDER BY oldest_ms DESC, last_position DESC LIMIT 1";
    let Some((old,)) = tx.optional::<(i64,)>(sql, args![before_ms]).await? else {
        return tx.rollback().await.map(|()| false);
    };
    let sql = "UPDATE feed_start
        SET trimmed = (SELECT MIN(last_position) FROM feed WHERE last_position >= $1)
        RETURNING trimmed";
    let (last,): (i64,) = tx.one(sql, args![old.min(trimmed + TRIMMED_AT_ONCE)]).await?;
    tx.execute("DELETE FROM feed WHERE last_position <= $1", args![last]).await?;
    tx.commit().await.map(|()| true)
}

/// The rows that have the positions from `start` to `start + $2`. The row without runs has
/// `trimmed`, which must come from the same snapshot.
const ROWS: &str = "WITH s AS (SELECT trimmed, COALESCE($1, trimmed) AS start FROM feed_start)
    SELECT trimmed, CAST(0 AS BIGINT), CAST(NULL AS TEXT) FROM s
    UNION ALL SELECT last_position, oldest_ms, runs FROM feed
    WHERE last_position >= (SELECT start FROM s) AND last_position <= COALESCE(
        (SELECT MIN(last_position) FROM feed WHERE last_position >= (SELECT start + $2 FROM s)),
        (SELECT start + $2 FROM s))";

impl FeedStore for Database {
    async fn entries(&self, after: Option<i64>, count: usize) -> Result<Listing> {
        let rows: Vec<(i64, i64, Option<String>)> =
            self.batch_reader().await?.fetch(ROWS, args![after, count as i64]).await?;
        let trimmed = rows.iter().find(|(.., runs)| runs.is_none()).map_or(0, |(last, ..)| *last);
        let start = after.unwrap_or(trimmed);
        let mut entries = Vec::new();
        for (last_position, arrived_ms, runs) in rows {
            let runs = runs.iter().flat_map(|runs| runs.split(' ')).map(Run::parse);
            let runs = runs.collect::<Result<Vec<_>>>()?;
            let first = last_position + 1 - runs.iter().map(|run| run.receipts()).sum::<i64>();
            let seqs = |run: Run| (run.first_seq..=run.last_seq).map(move |seq| (run.alias, seq));
            let listed = runs.into_iter().flat_map(seqs).zip(first..);
            entries.extend(listed.map(|((alias, seq), position)| Entry {
                position,
                alias,
                seq,
                arrived_ms,
            }));
        }
        entries.retain(|entry| (start..=start + count as i64).contains(&entry.position));
        entries.sort_by_key(|entry| entry.position);
        Ok(Listing { trimmed, entries })
    }

    async fn look_up(&self, entries: &[Entry]) -> Result<Vec<Listed>> {
        let mut conn = self.batch_reader().await?;
        // Separate queries, since on Citus the aliases and the receipts are on different machines.
        let aliases: BTreeSet<_> = entries.iter().map(|entry| entry.alias).collect();
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT a.alias, a.player FROM k CROSS JOIN feed_aliases a WHERE a.alias = k.alias";
        let aliases = Rows::of(aliases).column("alias", |alias| alias).build();
        let players: BTreeMap<i64, String> =
            conn.fetch_rows(sql, aliases).await?.into_iter().collect();

        let key = |entry: &Entry| Some((players.get(&entry.alias)?, entry.seq));
        // A player's entries on one page follow each other in `seq`.
        let mut spans = BTreeMap::new();
        for (player, seq) in entries.iter().filter_map(key) {
            let span = spans.entry(player.as_str()).or_insert(seq..=seq);
            *span = *span.start()..=seq;
        }
        let rows = receipts_in(&mut conn, &Vec::from_iter(spans)).await?;
        drop(conn);
        let place = |player: &String, seq| {
            rows.binary_search_by(|row| (&row.player, row.seq).cmp(&(player, Some(seq)))).ok()
        };
        let places: Vec<_> =
            entries.iter().map(|it| key(it).and_then(|(of, seq)| place(of, seq))).collect();
        let mut rows: Vec<_> = rows.into_iter().map(Some).collect();

        let mut listed = Vec::new();
        for (entry, place) in entries.iter().zip(places) {
            let Some((player, seq)) = key(entry) else {
                listed.push(Listed::Withdrawn);
                continue;
            };
            let Some(row) = place.and_then(|place| rows[place].take()) else {
                // Citus shows a commit on its coordinator a moment before it does on a worker.
                let sql = "SELECT checkpoint FROM players WHERE player = $1";
                let row = self.reader().await?.optional(sql, args![player]).await?;
                let checkpoint = decode_checkpoint(player, row.and_then(|(json,)| json))?;
                listed.extend(checkpoint.filter(|sums| sums.seq >= seq).map(|_| Listed::Pruned));
                break;
            };
            listed.push(Listed::Receipt(decode_whole(row)?.into()));
        }
        Ok(listed)
    }
}
