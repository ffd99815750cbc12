//! A PostgreSQL in a temporary folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::{Daemon, free_port};

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// Dropping it stops the server and removes its data.
pub struct Postgres {
    pub url: String,
    /// Variables for its next start.
    pub variables: Vec<(&'static str, String)>,
    port: u16,
    bin: PathBuf,
    // Fields drop in order, and the server must stop before its folder goes.
    daemon: Option<Daemon>,
    folder: TempDir,
}

impl Postgres {
    /// Makes an empty data folder in `parent`. `bin` is the folder of PostgreSQL's programs.
    pub fn new(bin: &Path, parent: &Path) -> Result<Self> {
        let (port, folder) = (free_port(), TempDir::new_in(parent)?);
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        hand_over(folder.path());
        let url = format!("postgres://postgres@127.0.0.1:{port}/postgres");
        Ok(Self { url, variables: Vec::new(), port, bin: bin.to_owned(), daemon: None, folder })
    }

    /// The command that fills the data folder, with the default settings.
    pub fn initdb(&self) -> Command {
        let mut initdb = self.program("initdb");
        initdb.args(["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]);
        initdb.arg("--no-sync");
        initdb
    }

    /// The command that fills the data folder with a copy that follows `primary`.
    pub fn basebackup(&self, primary: &Self) -> Command {
        let mut copy = self.program("pg_basebackup");
        copy.args(["--checkpoint=fast", "--no-sync", "--write-recovery-conf"]);
        copy.args(["--dbname", &primary.url, "--pgdata"]).arg(self.folder.path());
        copy
    }

    /// Writes a file in the data folder.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, content).expect("the data folder can be written");
        fs::set_permissions(&path, Permissions::from_mode(0o600)).expect("the file is ours");
        hand_over(&path);
    }

    /// Starts the server, with flags such as `--fsync=off`.
    pub fn spawn(&mut self, flags: &[&str]) -> Result<&mut Daemon> {
        let mut command = self.program("postgres");
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]);
        command.arg("--unix_socket_directories=").args(flags).envs(self.variables.clone());
        // SIGQUIT is the shutdown that waits for no client.
        Ok(self.daemon.insert(Daemon::spawn(&mut command, "ready to accept", Signal::QUIT)?))
    }

    /// Ends all its processes with no checkpoint, so that the next start recovers from the log.
    pub fn crash(&mut self) {
        self.daemon = None;
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.bin.join(name));
        command.current_dir(&self.folder).env("PGDATA", self.folder.path());
        drop_root(&mut command);
        command
    }
}

/// Makes a command run as a user whom PostgreSQL's programs accept.
pub fn drop_root(command: &mut Command) {
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
}

/// Gives a file or folder to that user.
pub fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).expect("root may give files away");
    }
}
