//! The command line.

mod audit;
mod backup;
mod economy;
mod export;
mod grant;
mod keys;
mod provider;
mod prune;
mod repair_time;
mod restore;
mod reverse;
mod scans;
mod secrets;
mod serve;
pub(crate) mod sheet;
mod stats;
mod typescript;
mod uses;

use std::{io::IsTerminal, process::ExitCode, sync::Arc};

use clap::{
    ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum,
    builder::BoolishValueParser,
};
use indicatif::{ProgressBar, ProgressStyle};
use tracing_subscriber::EnvFilter;

use crate::{
    ledger::{Ledger, Publisher},
    store::{Access, Database},
};

/// How the command line signs receipts and the log.
const ACTOR: &str = "system";

/// A server-authoritative ledger for game stats: energy, lives, gold.
#[derive(Parser)]
#[command(
    name = "statledger",
    version,
    after_help = "Example:
  statledger init
  statledger serve --economy economy.toml --guests"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(Box<serve::Serve>),
    Init(economy::Init),
    #[command(subcommand)]
    Economy(economy::EconomyCommand),
    Audit(audit::AuditCommand),
    Prune(prune::Prune),
    Grant(grant::Grant),
    Stats(stats::Stats),
    Uses(uses::Uses),
    Reverse(reverse::Reverse),
    Export(export::Export),
    #[command(subcommand)]
    Keys(keys::Keys),
    Token(keys::Token),
    Backup(backup::Backup),
    Restore(restore::Restore),
    RepairTime(repair_time::RepairTime),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  statledger completions bash > ~/.statledger.bash")]
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct DatabaseFlag {
    /// sqlite://FILE or postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", default_value = "sqlite://statledger.db")]
    database: String,
    /// The schema of PostgreSQL that has the ledger's tables; `serve` creates it
    #[arg(long, value_name = "NAME", value_parser = schema_name)]
    schema: Option<String>,
}

/// PostgreSQL would silently cut a longer name.
fn schema_name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let name = Some(text.to_owned()).filter(|_| is_plain && (1..=63).contains(&text.len()));
    name.ok_or("expected 1 to 63 letters, digits, `_` or `-`")
}

impl DatabaseFlag {
    async fn open(&self, access: Access) -> anyhow::Result<Database> {
        let database = Database::open(&self.database, self.schema.as_deref(), access).await?;
        if access.migrates() {
            Publisher::new(database.clone()).outline_earlier_versions().await?;
        }
        Ok(database)
    }

    /// For a command that works on the players of a ledger that has been served before.
    async fn open_ledger(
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
enum LogFormat {
    Text,
    Json,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let runtime = tokio::runtime::Runtime::new().map_err(Into::into);
    match runtime.and_then(|runtime| runtime.block_on(run(cli.command))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Serve(serve) => serve.run().await,
        Command::Init(init) => init.run(),
        Command::Economy(economy) => economy.run().await,
        Command::Audit(audit) => audit.run().await,
        Command::Prune(prune) => prune.run().await,
        Command::Grant(grant) => grant.run().await,
        Command::Stats(stats) => stats.run().await,
        Command::Uses(uses) => uses.run().await,
        Command::Reverse(reverse) => reverse.run().await,
        Command::Export(export) => export.run().await,
        Command::Keys(keys) => keys.run().await,
        Command::Token(token) => token.run().await,
        Command::Backup(backup) => backup.run().await,
        Command::Restore(restore) => restore.run().await,
        Command::RepairTime(repair) => repair.run().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut self::command(), "statledger", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
    }
}

fn command() -> clap::Command {
    with_variables(Cli::command())
}

/// Gives every flag its `STATLEDGER_…` variable. `--help` hides the values: a URL has a password.
fn with_variables(command: clap::Command) -> clap::Command {
    command.mut_subcommands(with_variables).mut_args(|arg| {
        let Some(flag) = arg.get_long() else { return arg };
        let variable = format!("STATLEDGER_{}", flag.to_uppercase().replace('-', "_"));
        let is_switch = matches!(arg.get_action(), ArgAction::SetTrue);
        let arg = arg.env(variable).hide_env_values(true);
        if is_switch { arg.value_parser(BoolishValueParser::new()) } else { arg }
    })
}

/// As when the output goes to `head`.
fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|e| e.kind() == std::io::ErrorKind::BrokenPipe)
}

/// Libraries stay at warnings, since some of them would log connection details or values.
fn start_log(level: tracing::Level, format: LogFormat) {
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
fn progress(total: u64, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Asks on a terminal. Elsewhere there is nobody to ask, and the answer is yes.
fn confirm(question: &str) -> std::io::Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
