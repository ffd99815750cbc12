//! A Redis in a temporary folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::{Daemon, free_port};

/// Dropping it kills the process and removes its data.
pub struct Redis {
    pub url: String,
    pub port: u16,
    pub daemon: Daemon,
    command: Command,
    _folder: TempDir,
}

impl Redis {
    /// Starts `program` in a new folder in `parent`. It saves only when it is told to.
    pub fn spawn(program: &Path, parent: &Path, settings: &[&str]) -> Result<Self> {
        let (port, folder) = (free_port(), TempDir::new_in(parent)?);
        // A Sentinel needs a file to keep its state in.
        fs::write(folder.path().join("redis.conf"), "")?;
        let mut command = Command::new(program);
        command.current_dir(&folder).args(["redis.conf", "--save", "", "--bind", "127.0.0.1"]);
        command.args(["--port", &port.to_string()]).args(settings);
        let (url, daemon) = (format!("redis://127.0.0.1:{port}"), spawn(&mut command)?);
        Ok(Self { url, port, daemon, command, _folder: folder })
    }

    /// Starts it again on the same port: empty, or with the data of the last `SAVE`.
    pub fn respawn(&mut self) -> Result<&mut Daemon> {
        self.daemon.kill();
        self.daemon = spawn(&mut self.command)?;
        Ok(&mut self.daemon)
    }
}

fn spawn(command: &mut Command) -> Result<Daemon> {
    let is_sentinel = command.get_args().any(|flag| flag == "--sentinel");
    let ready = if is_sentinel { "Sentinel ID is" } else { "Ready to accept connections" };
    Daemon::spawn(command, ready, Signal::KILL)
}
