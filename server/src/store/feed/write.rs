//! Listing a commit's receipts.

use statledger_shared::{PlayerId, decide::Write};

use super::{END, Run};
use crate::store::{
    Result,
    conn::{Arg, Conn, Rows, args},
};

/// What one commit adds to the feed.
pub struct Batch {
    /// Each with the earliest arrival among its receipts.
    runs: Vec<(Run, i64)>,
}

impl Batch {
    /// Takes each write with its player's alias. One that leaves no player has nothing to list.
    pub fn of<'a>(writes: impl Iterator<Item = (&'a Write, Option<i64>)>) -> Self {
        let run = |(write, alias): (&Write, Option<i64>)| {
            let receipts = write.receipts.iter().map(|stored| &stored.receipt);
            let oldest_ms = receipts.clone().map(|receipt| receipt.arrival_ms()).min()?;
            let (first_seq, last_seq) = (write.read_version + 1, write.state()?.version);
            Some((Run { alias: alias?, first_seq, last_seq }, oldest_ms))
        };
        Self { runs: writes.filter_map(run).collect() }
    }

    /// For PostgreSQL, as part of the statement that writes the players. Its table `won` has the rows
    /// of those whose version guard held. The runs are made from these, in the form that [`Run`] has.
    /// The earliest arrival may be a loser's, whose receipts are about to be listed all the same.
    pub fn outbox_statement(&self, args: &mut Vec<Arg>) -> String {
        args.push(Arg::Int(self.oldest_ms()));
        format!(
            "INSERT INTO feed_outbox (receipts, oldest_ms, runs)
            SELECT SUM(version - abs(read_version)), ${},
                string_agg(concat_ws(':', feed_alias, abs(read_version) + 1, version), ' ')
            FROM won WHERE has_state HAVING COUNT(*) > 0",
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
        conn.execute(&sql, args![receipts, oldest_ms, runs.join(" ")]).await
    }
}

impl Conn {
    /// An alias that is taken fails as a conflict, and the next attempt draws another.
    pub(in crate::store) async fn add_aliases(&mut self, new: &[(&PlayerId, i64)]) -> Result<()> {
        let rows = Rows::of(new)
            .column("alias", |(_, alias)| *alias)
            .column("player", |(player, _)| *player)
            .build();
        self.execute_rows("INSERT INTO feed_aliases SELECT * FROM {rows}", rows).await.map(drop)
    }

    /// Takes all of a player's receipts out of the feed.
    pub(in crate::store) async fn remove_alias(&mut self, alias: i64) -> Result<()> {
        self.execute("DELETE FROM feed_aliases WHERE alias = $1", args![alias]).await
    }
}
