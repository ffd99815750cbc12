//! A program that runs in the background, and says when it is ready.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

/// Dropping it ends the process.
pub struct Daemon {
    name: String,
    process: Child,
    ready: &'static str,
    end: Signal,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Daemon {
    /// The program prints `ready` once it takes connections, and ends at once on the signal `end`.
    pub fn spawn(command: &mut Command, ready: &'static str, end: Signal) -> Result<Self> {
        let name = command.get_program().display().to_string();
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        let process = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, process, ready, end, stdout, stderr })
    }

    /// The rest of the line in which it said that it is ready, if it has. It is an error if it ended first.
    pub fn ready(&mut self) -> Result<Option<String>> {
        let status = self.status();
        let printed = [self.stdout(), self.stderr()];
        let rest = printed.iter().find_map(|text| text.split_once(self.ready)?.1.split_once('\n'));
        if let (None, Some(status)) = (rest, status) {
            bail!("{} ended before it was ready, {status}:\n{}", self.name, printed.concat());
        }
        Ok(rest.map(|(line, _)| line.to_owned()))
    }

    /// Blocks until it is [ready](Self::ready).
    pub fn wait_until_ready(&mut self) -> Result<String> {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            if let Some(line) = self.ready()? {
                return Ok(line);
            }
            ensure!(Instant::now() < deadline, "{} is not ready:\n{}", self.name, self.stderr());
            thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().expect("the process is a child of this one")
    }

    /// The caller must know that it has no [`status`](Self::status) yet, since ids are used again.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).expect("the process is running");
    }

    /// Ends it at once, and waits until it is gone.
    pub fn kill(&mut self) {
        if self.status().is_none() {
            self.signal(self.end);
            self.process.wait().expect("the process is a child of this one");
        }
    }

    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}
