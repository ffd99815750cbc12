//! A PostgreSQL of a test's own, which it may configure or crash.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;

use crate::setup::service;
use crate::{eventually, free_port, run, sql};

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// Dropping it stops the server and removes its data.
pub struct Postgres {
    pub url: String,
    port: u16,
    process: Option<Child>,
    /// Variables for its next start.
    pub variables: Vec<(&'static str, String)>,
    folder: TempDir,
}

impl Postgres {
    /// Makes its data folder, with the default settings. It runs once it is started.
    pub async fn create() -> Self {
        let postgres = Self::empty();
        let mut initdb = postgres.program("initdb");
        initdb.args(["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]);
        initdb.arg("--no-sync");
        run(&mut initdb.into()).await.succeeded();
        postgres
    }

    /// Starts a copy that follows this one.
    pub async fn start_standby(&self) -> Self {
        let mut standby = Self::empty();
        let mut copy = standby.program("pg_basebackup");
        copy.args([
            "--dbname",
            &self.url,
            "--checkpoint=fast",
            "--no-sync",
            "--write-recovery-conf",
        ]);
        copy.arg("--pgdata").arg(standby.folder.path());
        run(&mut copy.into()).await.succeeded();
        standby.start(&["--wal_retrieve_retry_interval=100ms"]).await;
        standby
    }

    /// Starts a standby, and returns once that has all that was committed and each commit waits for it.
    pub async fn start_synchronous_standby(&self) -> Self {
        let standby = self.start_standby().await;
        self.set("synchronous_standby_names", "*").await;
        let states = "SELECT sync_state FROM pg_stat_replication";
        eventually("the standby is synchronous", async || self.sql(states).await == ["sync"]).await;
        // A backend heeds the setting only after the checkpointer has.
        self.sql("CHECKPOINT").await;
        self.sql("COMMENT ON DATABASE postgres IS 'replicated'").await;
        standby
    }

    pub async fn promote(&self) {
        assert_eq!(self.sql("SELECT pg_promote()::text").await, ["true"]);
    }

    /// Changes a setting while it runs.
    pub async fn set(&self, name: &str, value: &str) {
        self.sql(&format!("ALTER SYSTEM SET {name} = '{value}'")).await;
        self.sql("SELECT pg_reload_conf()::text").await;
    }

    pub async fn sql(&self, statement: &str) -> Vec<String> {
        sql(&self.url, statement).await
    }

    fn empty() -> Self {
        let (port, folder) = (free_port(), TempDir::new().unwrap());
        let url = format!("postgres://postgres@127.0.0.1:{port}/postgres");
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
        hand_over(folder.path());
        Self { url, port, process: None, variables: Vec::new(), folder }
    }

    /// Writes a file in its data folder.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
    }

    /// Starts it with flags such as `--fsync=off`, and waits until it takes connections.
    pub async fn start(&mut self, flags: &[&str]) {
        let mut command = self.program("postgres");
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]);
        command.arg("--unix_socket_directories=").args(flags).stderr(Stdio::null());
        command.envs(self.variables.clone());
        self.process = Some(command.spawn().unwrap());
        eventually("PostgreSQL is up", async || PgConnection::connect(&self.url).await.is_ok())
            .await;
    }

    /// Ends all its processes with no checkpoint, so that the next start recovers from the log.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            // This fails only if it has ended by itself.
            let _ = kill_process(Pid::from_child(&process), Signal::QUIT);
            process.wait().unwrap();
        }
    }

    fn program(&self, name: &str) -> Command {
        let bin = service("STATLEDGER_TEST_POSTGRES_BIN");
        let mut command = Command::new(Path::new(&bin).join(name));
        command.current_dir(&self.folder).env("PGDATA", self.folder.path());
        drop_root(&mut command);
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

pub(crate) fn drop_root(command: &mut Command) {
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
}

pub(crate) fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}
