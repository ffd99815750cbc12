//! `statledger init` and `statledger economy`.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use anyhow::{anyhow, bail};
use clap::{Args, Subcommand};
use statledger_shared::Economy;

use super::{ACTOR, DatabaseFlag, confirm, sheet, typescript::declaration};
use crate::{
    economy_changes::Succession,
    economy_file::{EconomyFile, STARTER},
    ledger::{Publication, Published, Publisher},
    store::{Access, Version},
    text,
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
        file.write_all(STARTER.as_bytes())?;
        println!(
            "Wrote {name}. Start the server with:\n  statledger serve --economy {name} --guests"
        );
        Ok(())
    }
}

/// Check or publish an economy file, print its names for TypeScript, or import members
#[derive(Subcommand)]
#[command(after_help = "Example:\n  statledger economy check economy.toml")]
pub enum EconomyCommand {
    /// Check a file, and exit with 1 if it has a mistake
    #[command(after_help = "Example:\n  statledger economy check economy.toml")]
    Check {
        file: PathBuf,
    },
    Push(Push),
    /// Print a family's members from a spreadsheet, for the economy file
    #[command(
        after_help = "The column `id`, or else `name`, names the members. A column of numbers \
becomes
a number of each, and any other goes in its `meta`.

Example:
  statledger economy import items.csv --family item >> economy.toml"
    )]
    Import {
        file: PathBuf,
        /// The family's name
        #[arg(long)]
        family: String,
    },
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
            Self::Import { file, family } => {
                let text = text::read(&file, sheet::HOW_TO_SAVE)?;
                let table = sheet::members::table(&text, &family);
                // The empty line keeps the heading off the last line of a file that this is added to.
                print!("\n{}", table.map_err(|error| anyhow!("{}: {error}", file.display()))?);
            }
            Self::Types { file } => print!("{}", declaration(&EconomyFile::read(&file)?.economy)),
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
        let access = if self.dry_run { Access::DryRun } else { Access::Write };
        let database = self.database.open(access).await?;
        let publisher = Publisher::new(database.clone());
        let old = publisher.current().await?;
        let current = old.as_ref().map_or(0, |old| old.version);
        if let Some((old, Version { source, .. })) = old.zip(publisher.version(current).await?) {
            if source == new.source {
                println!("Version {current} already has this text. Nothing to publish.");
                return Ok(());
            }
            println!("Compared with version {current}:\n\n{}", new.diff_from(&source));
            let succession = Succession::new(&old, &new.economy);
            succession.changes().iter().for_each(|change| println!("* {change}"));
            for warning in publisher.warnings(&succession).await? {
                eprintln!("warning: {warning}");
            }
        }
        if self.dry_run {
            println!("This was a dry run. Nothing was published.");
            return Ok(());
        }
        if !self.yes && !confirm(&format!("Publish as version {}?", current + 1))? {
            bail!("nothing was published");
        }
        match publisher.publish(Publication::new(&new, ACTOR, Some(current))).await? {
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
