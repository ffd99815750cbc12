//! `statledger backup`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;

use super::common::DatabaseFlag;
use crate::database::Access;

/// Copy a SQLite database, also while a server uses it
#[derive(Args)]
#[command(after_help = "For PostgreSQL use pg_dump, or your provider's backups.

Example:
  statledger backup statledger-monday.db")]
pub struct Backup {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Backup {
    pub async fn run(self) -> anyhow::Result<()> {
        let name = self.file.display();
        ensure!(!self.file.exists(), "{name} already exists, and is left as it is");
        let database = self.database.open(Access::Copy).await?;
        ensure!(database.is_sqlite(), "this copies SQLite only: use pg_dump for PostgreSQL");

        // It gets its name last, so that a copy that was cut off cannot pass for a backup.
        let cannot_write = || format!("cannot write {name}");
        let folder = std::path::absolute(&self.file)?.parent().map(Path::to_owned);
        let copy = tempfile::NamedTempFile::new_in(folder.unwrap_or_default());
        let copy = copy.with_context(cannot_write)?;
        database.copy_to(copy.path().to_str().context("the path is not UTF-8")?).await?;
        copy.as_file().sync_all().with_context(cannot_write)?;
        copy.persist_noclobber(&self.file).with_context(cannot_write)?;
        println!("Wrote {name}.");
        Ok(())
    }
}
