//! Putting another file in the place of a SQLite database.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use anyhow::{Context, ensure};
use sqlx::{
    ConnectOptions, Connection, Executor,
    sqlite::{SqliteConnectOptions, SqliteLockingMode},
};
use tempfile::NamedTempFile;

use super::sqlite::{LOCK, hold_start_lock};

/// SQLite would apply these to whatever file it finds under the database's name.
const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// The place of a SQLite database, which may be damaged or missing.
pub struct SqliteFile(PathBuf);

impl SqliteFile {
    /// `None` for the URL of another kind of database.
    pub fn at(url: &str) -> Option<Self> {
        let options =
            SqliteConnectOptions::from_str(url).ok().filter(|_| url.starts_with("sqlite:"));
        let path = std::path::absolute(options?.get_filename()).ok()?;
        // SQLite keeps the companions beside the file that a link leads to.
        Some(Self(fs::canonicalize(&path).unwrap_or(path)))
    }

    pub fn url_of(path: &Path) -> String {
        let path = path.to_string_lossy().replace('%', "%25").replace('?', "%3F");
        format!("sqlite://{path}")
    }

    /// The database, and the files that are kept beside it.
    pub fn with_companions(self) -> Vec<PathBuf> {
        let Self(path) = self;
        let companions = COMPANIONS.map(|ending| format!("{}{ending}", path.display()).into());
        [&companions[..], &[path.with_added_extension(LOCK), path]].concat()
    }

    /// An empty file from which a rename can reach the database.
    pub fn draft(&self) -> std::io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.folder())
    }

    /// Gives the new name of the file that was there, which ends in `suffix`. At no instant is the
    /// database missing, since a server would then start an empty one.
    pub async fn replace_with(
        &self,
        new: NamedTempFile,
        suffix: &str,
    ) -> anyhow::Result<Option<PathBuf>> {
        let Self(path) = self;
        let _no_server_starts = hold_start_lock(path)?;
        ensure!(
            !self.is_open().await,
            "{} is in use: stop the server, and any other program that has it open",
            path.display()
        );
        let kept = path.with_added_extension(suffix);
        let old = fs::metadata(path).ok();
        if let Some(old) = &old {
            let cannot_keep = || format!("cannot keep the database as {}", kept.display());
            fs::hard_link(path, &kept).with_context(cannot_keep)?;
            // Root may restore for the user whom the server runs as. Nobody else can give a file away.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, chown};
                chown(&new, Some(old.uid()), Some(old.gid())).ok();
            }
            new.as_file().set_permissions(old.permissions())?;
        }
        for ending in COMPANIONS {
            let [from, to] = [path, &kept].map(|it| format!("{}{ending}", it.display()));
            match fs::rename(from, to) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        new.as_file().sync_all()?;
        new.persist(path)?;
        #[cfg(unix)]
        File::open(self.folder())?.sync_all()?;
        Ok(old.map(|_| kept))
    }

    /// Each connection to a database with a write-ahead log keeps a shared lock on it, even an idle
    /// one. Any other failure means that the file is damaged or missing, which is why it is replaced.
    async fn is_open(&self) -> bool {
        const BUSY: i32 = 5;
        let options = SqliteConnectOptions::new().filename(&self.0);
        let options = options.locking_mode(SqliteLockingMode::Exclusive);
        let locking = async {
            let mut conn = options.busy_timeout(Duration::from_millis(200)).connect().await?;
            let locked = conn.execute("BEGIN EXCLUSIVE; ROLLBACK").await;
            conn.close().await.and(locked)
        };
        let code = locking
            .await
            .err()
            .and_then(|error| error.as_database_error()?.code()?.parse::<i32>().ok());
        // The higher bits only tell kinds of one error apart.
        code.is_some_and(|code| code & 0xff == BUSY)
    }

    fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }
}
