//! `statledger grant`.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter::zip,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use futures_util::future::join_all;
use statledger_shared::{
    Actor, Amounts, Command, Economy, MAX_AMOUNT, Op, PlayerId,
    api::check_reason,
    decide::{Answer, CommandError, Request},
};
use uuid::Uuid;

use super::{
    common::{ACTOR, DatabaseFlag, progress},
    sheet,
};
use crate::{
    app::ledger::Ledger,
    database::{Database, write_log},
    error::{Error, Result},
    json::word,
    pacing::Pacer,
    players::queries::{PlayerSummary, player_summaries},
    scans::walk::Walk,
    text,
};

/// Few enough that a server on the same database gets its turns in between.
const ROWS_AT_ONCE: usize = 1000;
/// Fewer still, since a grant to everyone may go on for long while they play.
const PLAYERS_AT_ONCE: i64 = 250;

/// Add to, or set, the stats of many players from a CSV file, or add to everyone's
#[derive(Args)]
#[command(after_help = "The file has a header of `player` and stat names:
  player,gold,gems
  alice,100,5

The whole file is checked before anything is written. Running the same batch again, also after \
it was killed, pays each player once.

Example:
  statledger grant outage.csv --batch outage-june --reason 'Sorry for the downtime'
  statledger grant --all --add gems=50 --batch birthday --reason 'The game is one year old'")]
pub struct Grant {
    #[arg(required_unless_present = "all")]
    file: Option<PathBuf>,
    /// Grant to every player, in place of a file
    #[arg(long, requires = "add", conflicts_with_all = ["file", "create", "set"])]
    all: bool,
    /// With --all: what each player gets. Repeat it for several stats
    #[arg(long, value_name = "STAT=AMOUNT", value_delimiter = ',', value_parser = stat_and_amount,
        conflicts_with = "file")]
    add: Vec<(String, i64)>,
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

fn stat_and_amount(text: &str) -> Result<(String, i64), &'static str> {
    let is_amount = |amount: &i64| *amount != 0 && amount.unsigned_abs() <= MAX_AMOUNT as u64;
    let parts = text.split_once('=').and_then(|(stat, amount)| {
        Some((stat.trim().into(), amount.trim().parse().ok().filter(is_amount)?))
    });
    parts.ok_or("expected a stat and a whole number other than 0, in digits only, such as gems=50")
}

/// The names stay as typed, so that a batch which is run again after a rename has the same content.
fn amounts_of(pairs: &[(String, i64)], economy: &Economy) -> anyhow::Result<Amounts> {
    let mut seen = BTreeSet::new();
    for (stat, _) in pairs {
        let present = economy.stat_name(stat);
        ensure!(economy.has_stat(present), "the economy has no stat or member {stat:?}");
        ensure!(seen.insert(present), "--add names {present} twice");
    }
    Ok(pairs.iter().cloned().collect())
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
        check_reason(&self.reason).map_err(|error| anyhow!(error))?;
        let mut sheet = None;
        if let Some(file) = &self.file {
            eprintln!("Checking {}…", file.display());
            sheet = Some((file, text::read(file, sheet::HOW_TO_SAVE)?));
        }
        let (database, ledger) =
            self.database.open_ledger(!self.dry_run, self.redis.as_deref()).await?;
        let summary = match sheet {
            Some((file, text)) => self.pay_sheet(&ledger, &database, file, &text).await?,
            None => self.pay_all(&ledger, &database).await?,
        };
        ledger.close().await;
        summary.print(self.dry_run, self.set);
        ensure!(
            summary.skipped == 0,
            "some {} were skipped",
            if self.all { "players" } else { "rows" }
        );
        Ok(())
    }

    async fn pay_sheet(
        &self,
        ledger: &Ledger,
        database: &Database,
        file: &Path,
        text: &str,
    ) -> anyhow::Result<Summary> {
        let names = ledger.economies.known().current().stat_names();
        let stats: Vec<_> = names.iter().map(String::as_str).collect();
        let bar = progress(text.lines().count() as u64, "lines checked");
        let rows = sheet::read(text, &stats, self.set, |line| bar.set_position(line as u64))
            .map_err(|error| anyhow!("{}: {error}. Nothing was written.", file.display()))?;
        bar.finish_and_clear();
        self.log(database, format!("Rows of a file: {}", rows.len())).await?;

        let bar = progress(rows.len() as u64, "rows");
        let (mut summary, mut pacer) = (Summary::default(), Pacer::default());
        for rows in rows.chunks(ROWS_AT_ONCE) {
            // A command's id derives from the player's, so either name gets the batch once.
            let players =
                ledger.players.resolve(rows.iter().map(|row| &row.player).collect()).await?;
            let requests = zip(players, rows).map(|(id, row)| self.request(id, &row.amounts));
            let send = self.send(ledger, requests.collect());
            // PostgreSQL lets a server write beside it.
            let is_paced = database.is_sqlite() && !self.dry_run;
            let answers = if is_paced { pacer.write(send).await.0 } else { send.await };
            for (row, answer) in zip(rows, answers) {
                let stopped = || format!("stopped at line {}; run it again to finish", row.line);
                if let Some(why) = summary.add(&row.amounts, answer.with_context(stopped)?) {
                    bar.suspend(|| eprintln!("line {}: skipped {}: {why}", row.line, row.player));
                }
            }
            bar.inc(rows.len() as u64);
        }
        Ok(summary)
    }

    async fn pay_all(&self, ledger: &Ledger, database: &Database) -> anyhow::Result<Summary> {
        let amounts = amounts_of(&self.add, ledger.economies.known().current())?;
        let gifts: Vec<_> =
            amounts.iter().map(|(stat, amount)| format!("{amount} {stat}")).collect();
        self.log(database, format!("{} for every player", gifts.join(", "))).await?;
        let (mut summary, mut pacer) = (Summary::default(), Pacer::default());
        let mut walk = Walk::default();
        while walk.is_counting() {
            pacer.page(false, walk.count(database)).await?;
        }
        let (bar, mut after) = (progress(walk.progress().players as u64, "players"), String::new());
        loop {
            let stopped = "stopped; run it again to finish";
            let page =
                player_summaries(database, "", &after, PLAYERS_AT_ONCE).await.context(stopped)?;
            let Some(last) = page.last() else { return Ok(summary) };
            after = last.player.to_string();
            let requests = page.iter().map(|found| self.request(found.player.clone(), &amounts));
            let answers = pacer.page(!self.dry_run, self.send(ledger, requests.collect())).await;
            for (PlayerSummary { player, .. }, answer) in zip(&page, answers) {
                let skipped = match answer {
                    // Erased since the page was read, and so no longer one of all the players.
                    Ok(Err(CommandError::PlayerErased(_))) => None,
                    // Running it again would only stop here again.
                    Err(error @ Error::Damaged(_)) => {
                        summary.skipped += 1;
                        Some(error.to_string())
                    }
                    answer => summary.add(&amounts, answer.context(stopped)?),
                };
                if let Some(why) = skipped {
                    bar.suspend(|| eprintln!("skipped {player}: {why}"));
                }
            }
            bar.inc(page.len() as u64);
        }
    }

    async fn log(&self, database: &Database, what: String) -> Result<()> {
        if self.dry_run {
            return Ok(());
        }
        let (mut tx, note) = (database.transaction().await?, format!("{what}. {}", self.reason));
        write_log(&mut tx, ACTOR, "grant_started", &self.batch, Some(note)).await?;
        tx.commit().await
    }

    /// The answer to the one command of each request.
    async fn send(
        &self,
        ledger: &Ledger,
        requests: Vec<Request>,
    ) -> Vec<Result<Result<Answer, CommandError>>> {
        let results = match self.dry_run {
            true => ledger.writes.rehearse(requests).await,
            false => join_all(requests.into_iter().map(|r| ledger.writes.submit(r))).await,
        };
        results.into_iter().map(|result| Ok(result?.reply.answers.remove(0))).collect()
    }

    fn request(&self, player: PlayerId, amounts: &Amounts) -> Request {
        let name = format!("statledger:grant:{}\n{player}", self.batch);
        let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes());
        let (amounts, none) = (amounts.clone(), Amounts::new());
        let (add, set) = if self.set { (none, amounts) } else { (amounts, none) };
        let command = Command {
            reason: Some(self.reason.clone()),
            meta: Some([("batch".into(), self.batch.clone().into())].into_iter().collect()),
            create: self.create,
            is_for_all: self.all,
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
    fn add(&mut self, amounts: &Amounts, answer: Result<Answer, CommandError>) -> Option<String> {
        let skipped = match &answer {
            Ok(answer) => answer.receipt.detail.refusal.as_ref().map(|refusal| {
                let stat = refusal.stat.as_deref().unwrap_or_default();
                format!("refused as {} in {stat}", word(&refusal.code))
            }),
            Err(CommandError::UnknownPlayer(_)) => Some("unknown player".into()),
            Err(CommandError::PlayerErased(_)) => Some("the player was erased".into()),
            Err(CommandError::IdReused(_)) => Some("this batch gave them other amounts".into()),
            Err(_) => Some("this batch ran for them, and its receipt was pruned".into()),
        };
        if skipped.is_some() {
            self.skipped += 1;
        } else if answer.is_ok_and(|answer| answer.replayed) {
            self.repeated += 1;
        } else {
            self.granted += 1;
            for (stat, amount) in amounts {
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
