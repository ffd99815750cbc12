//! `statledger init` and `statledger economy`.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use anyhow::{anyhow, bail};
use clap::{Args, Subcommand};
use statledger_shared::{Economy, file};

use super::{ACTOR, DatabaseFlag, is_interactive};
use crate::{
    economy_file::EconomyFile,
    store::{IfMissing, Published},
};

/// Write a commented economy to start from
#[derive(Args)]
#[command(after_help = "Example:\n  statledger init")]
pub struct Init {
    #[arg(default_value = "economy.toml")]
    file: PathBuf,
}

impl Init {
    pub fn run(self) -> anyhow::Result<()> {
        let name = self.file.display();
        let mut file = File::create_new(&self.file).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => anyhow!("{name} already exists, and is left as it is"),
            _ => anyhow!("cannot write {name}: {error}"),
        })?;
        file.write_all(include_bytes!("../../assets/economy.toml"))?;
        println!(
            "Wrote {name}. Start the server with:\n  statledger serve --economy {name} --guests"
        );
        Ok(())
    }
}

/// Check or publish an economy file, or print its names for TypeScript
#[derive(Subcommand)]
#[command(after_help = "Example:\n  statledger economy check economy.toml")]
pub enum EconomyCommand {
    /// Check a file, and exit with 1 if it has a mistake
    #[command(after_help = "Example:\n  statledger economy check economy.toml")]
    Check {
        file: PathBuf,
    },
    Push(Push),
    /// Print TypeScript that makes a misspelt name a compile error
    #[command(after_help = "Example:\n  statledger economy types economy.toml > src/economy.d.ts")]
    Types {
        file: PathBuf,
    },
}

impl EconomyCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check { file } => {
                let Economy { stats, actions, pools, counters, .. } =
                    EconomyFile::read(&file)?.economy;
                let counts = [stats.len(), actions.len(), pools.len(), counters.len()];
                let [stats, actions, pools, counters] = counts;
                println!(
                    "{} is valid (stats: {stats}, actions: {actions}, pools: {pools}, counters: {counters})",
                    file.display()
                );
            }
            Self::Push(push) => push.run().await?,
            Self::Types { file } => print!("{}", types(&EconomyFile::read(&file)?.economy)),
        }
        Ok(())
    }
}

/// Show what a file changes, and publish it to every running server
#[derive(Args)]
#[command(after_help = "On a terminal it asks before it publishes.

Example:
  statledger economy push economy.toml --database postgres://localhost/game")]
pub struct Push {
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseFlag,
    /// Publish without asking
    #[arg(long, short)]
    yes: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

impl Push {
    async fn run(self) -> anyhow::Result<()> {
        let new = EconomyFile::read(&self.file)?;
        let database = self.database.open(IfMissing::Fail).await?;
        let current = database.pulse().await?.economy;
        if let Some(old) = database.version(current).await? {
            if old.source == new.source {
                println!("Version {current} already has this text. Nothing to publish.");
                return Ok(());
            }
            println!("Compared with version {current}:\n\n{}", new.diff_from(&old.source));
            let old =
                file::parse(&old.source).map_err(|_| anyhow!("version {current} is unreadable"))?;
            new.changes_from(&old).iter().for_each(|change| println!("* {change}"));
        }
        if self.dry_run {
            println!("This was a dry run. Nothing was published.");
            return Ok(());
        }
        if !self.yes
            && is_interactive()
            && !confirm(&format!("Publish as version {}?", current + 1))?
        {
            bail!("nothing was published");
        }
        match database.publish(new.publication(ACTOR, Some(current))).await? {
            Published::Mismatch(version) => {
                bail!(
                    "version {version} was published meanwhile; run this again to compare with it"
                )
            }
            Published::New(version) | Published::Unchanged(version) => {
                println!("Published version {version}.");
            }
        }
        database.close().await;
        Ok(())
    }
}

fn confirm(question: &str) -> std::io::Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn types(economy: &Economy) -> String {
    fn union<'a>(names: impl Iterator<Item = &'a String>) -> String {
        let names: Vec<_> = names.map(|name| format!("\"{name}\"")).collect();
        if names.is_empty() { "never".into() } else { names.join(" | ") }
    }
    format!(
        "// Written by `statledger economy types`. Run it again when the economy changes.
import \"statledger\";

declare module \"statledger\" {{
  interface Names {{
    stat: {};
    action: {};
    pool: {};
    counter: {};
  }}
}}
",
        union(economy.stats.keys()),
        union(economy.actions.keys()),
        union(economy.pools.keys()),
        union(economy.counters.keys()),
    )
}
