//! `statledger restore`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;

use super::common::DatabaseFlag;
use crate::{
    audit::{
        check::{Audit, Totals},
        queries::Snapshot,
    },
    database::{self, Access, Database, SqliteFile},
};

/// Put a backup in the place of a SQLite database
#[derive(Args)]
#[command(after_help = "Stop the server first. The backup is checked and stays as it is, and the \
database that it replaces is kept beside it.

Example:
  statledger restore statledger-monday.db")]
pub struct Restore {
    /// A file that `statledger backup` wrote
    file: PathBuf,
    /// Restore a backup that SQLite can read although it fails the audit
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Restore {
    pub async fn run(self) -> anyhow::Result<()> {
        let name = self.file.display();
        let target = SqliteFile::at(&self.database.database);
        let target = target.context("this restores SQLite only: use pg_restore for PostgreSQL")?;
        ensure!(self.file.is_file(), "there is no file {name}");

        // What is checked is the very copy that will become the database.
        let copy = target.draft().context("cannot write in the database's folder")?;
        let checked = self.copy_and_check(copy.path()).await;
        let Totals { players, receipts, .. } = checked
            .with_context(|| format!("{name} is no sound backup, and nothing was changed"))?;

        let suffix = jiff::Timestamp::now().strftime("replaced-%Y%m%dT%H%M%S%3fZ").to_string();
        let kept = target.replace_with(copy, &suffix).await?;
        println!("Restored {name} (players: {players}, receipts: {receipts}).");
        if let Some(kept) = kept {
            println!("The database that it replaces is kept as {}.", kept.display());
        }
        println!("If the server uses Redis, empty that or wait 30 s before you start it.");
        Ok(())
    }

    async fn copy_and_check(&self, path: &Path) -> anyhow::Result<Totals> {
        let backup = open(&self.file, Access::Copy).await?;
        backup.copy_to(path.to_str().context("the path is not UTF-8")?).await?;
        backup.close().await;

        let copy = open(path, Access::Copy).await?;
        let (faults, is_migrated) =
            (copy.file_faults().await?, database::is_migrated(&copy).await?);
        copy.close().await;
        ensure!(faults.is_empty(), "SQLite finds it damaged: {}", faults.join("; "));
        if is_migrated {
            return self.audit(open(path, Access::Read).await?).await;
        }
        // The audit takes a migrated database, and the backup may be the way back to its release.
        let folder = tempfile::tempdir_in(path.parent().unwrap_or(path))?;
        let migrated = folder.path().join("migrated.db");
        std::fs::copy(path, &migrated)?;
        self.audit(open(&migrated, Access::Write).await?).await
    }

    async fn audit(&self, copy: Database) -> anyhow::Result<Totals> {
        let mut mismatches = 0;
        let mut report = |fault| {
            mismatches += 1;
            println!("{fault}");
        };
        let totals = Audit::new(Snapshot::begin(&copy).await?, &mut report).run(|_| {}).await?;
        copy.close().await;
        ensure!(mismatches == 0 || self.force, "it fails the audit, which --force would let pass");
        Ok(totals)
    }
}

async fn open(path: &Path, access: Access) -> anyhow::Result<Database> {
    database::open(&SqliteFile::url_of(path), None, database::Connections::DEFAULT, access).await
}
