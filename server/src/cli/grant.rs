//! `statledger grant`.

use std::{collections::BTreeMap, iter::zip, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use futures_util::future::join_all;
use statledger_shared::{
    Actor, Amounts, Command, Op, PlayerId,
    decide::{Answer, Rejection, Request},
};
use uuid::Uuid;

use super::{
    DatabaseFlag, LogFormat, progress,
    sheet::{self, Row},
    start_log,
};
use crate::{
    json::word,
    ledger::{Ledger, Pacer},
    store::Access,
    text,
};

/// Few enough that a server on the same database gets its turns in between.
const ROWS_AT_ONCE: usize = 1000;

/// Add to, or set, the stats of many players from a CSV file
#[derive(Args)]
#[command(after_help = "The file has a header of `player` and stat names:
  player,gold,gems
  alice,100,5

The whole file is checked before anything is written. Running the same batch again, also after \
it was killed, pays each row once.

Example:
  statledger grant outage.csv --batch outage-june --reason 'Sorry for the downtime'")]
pub struct Grant {
    file: PathBuf,
    /// Names this grant: a player gets each batch once
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    batch: String,
    /// Kept on each receipt
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Create players who do not exist, instead of skipping them
    #[arg(long)]
    create: bool,
    /// Set the amounts instead of adding them
    #[arg(long)]
    set: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    database: DatabaseFlag,
    /// The servers' Redis, so that open games show the grant at once
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
}

#[derive(Default)]
struct Summary {
    granted: usize,
    repeated: usize,
    skipped: usize,
    /// Of the rows that were granted. A sum over many players may pass any amount.
    totals: BTreeMap<String, i128>,
}

impl Grant {
    pub async fn run(self) -> anyhow::Result<()> {
        start_log(tracing::Level::WARN, LogFormat::Text);
        text::check_reason(&self.reason).map_err(|error| anyhow!(error))?;
        eprintln!("Checking {}…", self.file.display());
        let text = text::read(&self.file, sheet::HOW_TO_SAVE)?;
        let access = if self.dry_run { Access::DryRun } else { Access::Write };
        let database = self.database.open(access).await?;
        ensure!(database.now().await?.economy > 0, "this database has no economy yet");
        let is_sqlite = database.is_sqlite();
        let ledger = Ledger::open(database, self.redis.as_deref()).await?;
        let versions = ledger.economies.known();
        let names = versions.current().stat_names();
        let stats: Vec<_> = names.iter().map(String::as_str).collect();
        let bar = progress(text.lines().count() as u64, "lines checked");
        let rows = sheet::read(&text, &stats, self.set, |line| bar.set_position(line as u64))
            .map_err(|error| anyhow!("{}: {error}. Nothing was written.", self.file.display()))?;
        bar.finish_and_clear();

        let bar = progress(rows.len() as u64, "rows");
        let (mut summary, mut pacer) = (Summary::default(), Pacer::default());
        for rows in rows.chunks(ROWS_AT_ONCE) {
            // A command's id derives from the player's, so either name gets the batch once.
            let players =
                ledger.names.resolve(rows.iter().map(|row| &row.player).collect()).await?;
            let requests: Vec<_> =
                zip(players, rows).map(|(id, row)| self.request(id, row)).collect();
            let results = if self.dry_run {
                ledger.writes.rehearse(requests).await
            } else {
                let write = join_all(requests.into_iter().map(|r| ledger.writes.submit(r)));
                // PostgreSQL lets a server write beside it.
                if is_sqlite { pacer.write(write).await.0 } else { write.await }
            };
            for (row, result) in rows.iter().zip(results) {
                let stopped = || format!("stopped at line {}; run it again to finish", row.line);
                let answer = result.with_context(stopped)?.reply.answers.remove(0);
                if let Some(why) = summary.add(row, answer) {
                    bar.suspend(|| eprintln!("line {}: skipped {}: {why}", row.line, row.player));
                }
            }
            bar.inc(rows.len() as u64);
        }
        bar.finish_and_clear();
        ledger.close().await;
        summary.print(self.dry_run, self.set);
        ensure!(summary.skipped == 0, "some rows were skipped");
        Ok(())
    }

    fn request(&self, player: PlayerId, row: &Row) -> Request {
        let name = format!("statledger:grant:{}\n{player}", self.batch);
        let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes());
        let (amounts, none) = (row.amounts.clone(), Amounts::new());
        let (add, set) = if self.set { (none, amounts) } else { (amounts, none) };
        let command = Command {
            reason: Some(self.reason.clone()),
            meta: Some([("batch".into(), self.batch.clone().into())].into_iter().collect()),
            create: self.create,
            ..Command::new(
                id,
                Op::Adjust(statledger_shared::Adjust { add, set, ..Default::default() }),
                Actor::System,
            )
        };
        Request::new(player, vec![command])
    }
}

impl Summary {
    /// Returns why the row was skipped, if it was.
    fn add(&mut self, row: &Row, answer: Result<Answer, Rejection>) -> Option<String> {
        let skipped = match &answer {
            Ok(answer) => answer.receipt.detail.refusal.as_ref().map(|refusal| {
                let stat = refusal.stat.as_deref().unwrap_or_default();
                format!("refused as {} in {stat}", word(&refusal.code))
            }),
            Err(Rejection::UnknownPlayer(_)) => Some("unknown player".into()),
            Err(Rejection::PlayerErased(_)) => Some("the player was erased".into()),
            Err(Rejection::IdReused(_)) => Some("this batch gave them other amounts".into()),
            Err(_) => Some("this batch ran for them, and its receipt was pruned".into()),
        };
        if skipped.is_some() {
            self.skipped += 1;
        } else if answer.is_ok_and(|answer| answer.replayed) {
            self.repeated += 1;
        } else {
            self.granted += 1;
            for (stat, amount) in &row.amounts {
                *self.totals.entry(stat.clone()).or_default() += i128::from(*amount);
            }
        }
        skipped
    }

    fn print(&self, dry_run: bool, set: bool) {
        let Self { granted, repeated, skipped, totals } = self;
        let done = if dry_run { "This was a dry run. Would be granted" } else { "Granted" };
        println!("{done}: {granted}. Granted before: {repeated}. Skipped: {skipped}.");
        for (stat, total) in totals {
            println!("  {stat}: {total} {} in all", if set { "set" } else { "added" });
        }
    }
}
