//! `statledger export`.

mod csv;

use std::{
    io::{BufWriter, Write},
    sync::Arc,
};

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use jiff::{civil::Date, tz::TimeZone};
use serde::Serialize;
use statledger_shared::{PlayerId, Receipt};
use uuid::Uuid;

use super::{common::DatabaseFlag, scans::instant_ms};
use crate::{
    audit::queries::Snapshot,
    database::{Access, Database},
    economy::{current::Economies, queries::version_at, wanted::Wanted},
    error::Error,
    feed::{
        filter::FeedFilter,
        follow::Feed,
        page::{Cursor, FeedPage},
    },
    json::to_json,
};

/// How many receipts of the feed are read and printed at once.
const FEED_PAGE: usize = 1000;

/// Print receipts: all as of one instant, or the feed as it grows
#[derive(Args)]
#[command(after_help = "It is safe beside a running server. Without --follow or --after it shows \
the ledger as of one instant, by player and oldest first.

Example:
  statledger export --player alice --format csv > alice.csv
  statledger export --follow >> receipts.jsonl")]
pub struct Export {
    /// Only this player's
    #[arg(long, value_parser = PlayerId::parse)]
    player: Option<PlayerId>,
    /// Only those that name this action
    #[arg(long)]
    action: Option<String>,
    /// Only those that change this stat
    #[arg(long)]
    stat: Option<String>,
    /// Only those that arrived then or later: 2026-06-01T18:00:00Z, or a date, which starts in UTC
    #[arg(long, value_name = "INSTANT", value_parser = instant_or_date_ms)]
    since: Option<i64>,
    /// Only those that arrived before then
    #[arg(long, value_name = "INSTANT", value_parser = instant_or_date_ms)]
    until: Option<i64>,
    /// Print the feed, each line with a `cursor`, and wait for more
    #[arg(long)]
    follow: bool,
    /// Print the feed after the line that has this cursor, or from its `start`
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// How to write them
    #[arg(long, default_value = "jsonl")]
    format: Format,
    #[command(flatten)]
    database: DatabaseFlag,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One receipt a line, as the API gives it to a key
    Jsonl,
    /// One row for each change, and one for a receipt without any
    Csv,
}

#[derive(Serialize)]
struct FeedLine<'a> {
    cursor: Cursor,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

fn instant_or_date_ms(text: &str) -> Result<i64, String> {
    let start =
        Date::strptime("%Y-%m-%d", text).and_then(|date| TimeZone::UTC.to_timestamp(date.into()));
    let start_ms = start.map(|start| start.as_millisecond());
    start_ms
        .or_else(|_| instant_ms(text))
        .map_err(|why| format!("{why}, or a date such as 2026-06-01"))
}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        let database = self.database.open(Access::Read).await?;
        let mut player = None;
        if let Some(name) = self.player.as_ref().map(PlayerId::as_str) {
            player = Snapshot::begin(&database).await?.find_player(name).await?;
            ensure!(player.is_some(), "there is no player {name:?}");
        }
        let period = self.since.unwrap_or(i64::MIN)..self.until.unwrap_or(i64::MAX);
        ensure!(!period.is_empty(), "--until must be later than --since");
        let is_wanted = |receipt: &Receipt| {
            player.as_ref().is_none_or(|player| receipt.player.as_str() == player)
                && period.contains(&receipt.arrival_ms())
        };
        let filter = self.filter(&database).await?;
        if self.follow || self.after.is_some() {
            self.print_feed(&database, &filter, is_wanted).await
        } else {
            self.print_snapshot(&database, player.as_deref(), &filter, is_wanted).await
        }
    }

    async fn filter(&self, database: &Database) -> anyhow::Result<FeedFilter> {
        // No player is shown here, and a role that only reads may not have the ledger's secret.
        let economies = Arc::new(Economies::new(database.clone(), Uuid::nil(), &Arc::default()));
        let (action, stat) = (self.action.clone(), self.stat.clone());
        if action.is_some() || stat.is_some() {
            // Only the newest version knows every name.
            economies.reach(&Wanted::only(version_at(database, i64::MAX).await?)).await?;
        }
        Ok(FeedFilter { economies, action, kind: None, stat })
    }

    async fn print_snapshot(
        &self,
        database: &Database,
        only: Option<&str>,
        filter: &FeedFilter,
        is_wanted: impl Fn(&Receipt) -> bool,
    ) -> anyhow::Result<()> {
        let (mut snapshot, mut out) =
            (Snapshot::begin(database).await?, BufWriter::new(std::io::stdout()));
        if self.format == Format::Csv {
            writeln!(out, "{}", csv::HEADER.join(","))?;
        }
        let mut after = (only.unwrap_or_default().to_owned(), 0);
        loop {
            let mut page = snapshot.receipts_after(&after.0, after.1).await?;
            page.retain(|next| only.is_none_or(|player| next.player == player));
            let Some(last) = page.last() else { return Ok(out.flush()?) };
            after = (last.player.clone(), last.seq);
            let mut receipts = Vec::new();
            for next in page {
                let receipt = next.receipt?;
                if is_wanted(&receipt) && filter.wants(&receipt).await? {
                    receipts.push(receipt);
                }
            }
            match self.format {
                Format::Jsonl => {
                    receipts.iter().try_for_each(|r| writeln!(out, "{}", to_json(r)))?
                }
                Format::Csv => out.write_all(&csv::rows(&receipts)?)?,
            }
        }
    }

    /// It only reads, so on PostgreSQL it sees what a server or a command has relayed.
    async fn print_feed(
        &self,
        database: &Database,
        filter: &FeedFilter,
        is_wanted: impl Fn(&Receipt) -> bool,
    ) -> anyhow::Result<()> {
        ensure!(self.format == Format::Jsonl, "the feed is printed only as jsonl");
        let after = self.after.as_deref().filter(|text| *text != "start").map(str::parse);
        let mut after = after.transpose().map_err(anyhow::Error::msg).context("--after")?;
        let mut is_failing = false;
        loop {
            let page = FeedPage::read(database, after, Some(filter), FEED_PAGE).await;
            match page {
                Ok(FeedPage { receipts, next, is_last }) => {
                    let wanted = receipts.iter().filter(|(_, receipt)| is_wanted(receipt));
                    let lines =
                        wanted.map(|(cursor, receipt)| FeedLine { cursor: *cursor, receipt });
                    let text: String = lines.map(|line| to_json(&line) + "\n").collect();
                    std::io::stdout().write_all(text.as_bytes())?;
                    (after, is_failing) = (Some(next), false);
                    match (is_last, self.follow) {
                        (false, _) => continue,
                        (true, false) => return Ok(()),
                        (true, true) => {}
                    }
                }
                Err(error @ Error::Unavailable(_)) if self.follow => {
                    if !std::mem::replace(&mut is_failing, true) {
                        eprintln!("warning: {error}. Trying again.");
                    }
                }
                Err(error) => return Err(error.into()),
            }
            tokio::time::sleep(Feed::POLL_EVERY).await;
        }
    }
}
