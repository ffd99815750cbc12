//! What several commands have in common: the flags of the database, the log, progress and questions.

use std::{
    fmt::Display,
    io::{IsTerminal, Write},
    sync::Arc,
};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tracing_subscriber::EnvFilter;

use crate::{
    app::ledger::Ledger,
    database::{self, Access, Connections, Database},
    economy::publishing::Publisher,
    json::to_json,
};

/// How the command line signs receipts and the log.
pub const ACTOR: &str = "system";

#[derive(Args)]
pub struct DatabaseFlag {
    /// sqlite://FILE or postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", default_value = "sqlite://statledger.db")]
    pub database: String,
    /// The schema of PostgreSQL that has the ledger's tables; `serve` creates it
    #[arg(long, value_name = "NAME", value_parser = schema_name)]
    schema: Option<String>,
    /// The most connections to hold to PostgreSQL
    #[arg(long, value_name = "COUNT", default_value_t = Connections::DEFAULT.0, value_parser =
        clap::value_parser!(u32).range(i64::from(Connections::FEWEST)..=Connections::MOST.into()))]
    database_connections: u32,
}

/// PostgreSQL would silently cut a longer name.
fn schema_name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let name = Some(text.to_owned()).filter(|_| is_plain && (1..=63).contains(&text.len()));
    name.ok_or("expected 1 to 63 letters, digits, `_` or `-`")
}

impl DatabaseFlag {
    pub async fn open(&self, access: Access) -> anyhow::Result<Database> {
        let (schema, connections) =
            (self.schema.as_deref(), Connections(self.database_connections));
        let database = database::open(&self.database, schema, connections, access).await?;
        if access.migrates() {
            Publisher::new(database.clone()).outline_earlier_versions().await?;
        }
        Ok(database)
    }

    /// For a command that works on the players of a ledger that has been served before.
    pub async fn open_ledger(
        &self,
        writes: bool,
        redis: Option<&str>,
    ) -> anyhow::Result<(Database, Arc<Ledger>)> {
        start_log(tracing::Level::WARN, LogFormat::Text);
        let database = self.open(if writes { Access::Write } else { Access::Read }).await?;
        anyhow::ensure!(database.now().await?.economy > 0, "this database has no economy yet");
        Ok((database.clone(), Ledger::open(database, redis).await?))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Libraries stay at warnings, since some of them would log connection details or values.
pub fn start_log(level: tracing::Level, format: LogFormat) {
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!(
            // actix calls a stranger's malformed request an error.
            "{},statledger={level},actix_http::h1::dispatcher=off",
            level.min(tracing::Level::WARN)
        )))
        .with_target(false)
        // It would report a full disk to standard error, and panic when that is on the same disk.
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

/// Drawn only on a terminal.
pub fn progress(total: u64, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Asks on a terminal. Elsewhere there is nobody to ask, and the answer is yes.
pub fn confirm(question: &str) -> std::io::Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Prints a result for people or as JSON.
pub fn show(result: &(impl Display + Serialize), as_json: bool) -> std::io::Result<()> {
    let text = if as_json { to_json(result) + "\n" } else { result.to_string() };
    std::io::stdout().write_all(text.as_bytes())
}
