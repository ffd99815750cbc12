//! `statledger economy push`.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;

use crate::{
    cli::common::{ACTOR, DatabaseFlag, confirm},
    database::Access,
    economy::{
        changes::Succession,
        file::{EconomyFile, review},
        publishing::{Publication, Published, Publisher},
        queries::Version,
    },
};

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
    pub async fn run(self) -> anyhow::Result<()> {
        let new = EconomyFile::read(&self.file)?;
        let access = if self.dry_run { Access::Read } else { Access::Write };
        let database = self.database.open(access).await?;
        let publisher = Publisher::new(database.clone());
        let old = publisher.current().await?;
        let current = old.as_ref().map_or(0, |old| old.version);
        let published = old.zip(publisher.version(current).await?);
        let warnings = if let Some((old, Version { source, .. })) = published {
            if source == new.source {
                println!("Version {current} already has this text. Nothing to publish.");
                return Ok(());
            }
            println!("Compared with version {current}:\n\n{}", new.diff_from(&source));
            let succession = Succession::new(&old, &new.economy);
            succession.changes().iter().for_each(|change| println!("* {change}"));
            publisher.warnings(&succession).await?
        } else {
            review(&new.economy).await.warnings
        };
        warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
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
