//! The command line.

mod audit;
mod backup;
mod common;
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

use std::process::ExitCode;

use clap::{
    ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand, builder::BoolishValueParser,
};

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
