//! One `statledger serve` process.

use std::process::{ExitStatus, Stdio};
use std::{fs, thread};

use rustix::process::Signal;
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::program::signal;
use crate::wait::patiently;

const LOG_LINES_SHOWN: usize = 60;

/// Dropping it kills the process, and shows its log if the test is failing.
pub struct Server {
    pub url: String,
    /// What it printed before it listened.
    pub printed: Vec<String>,
    process: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    log: NamedTempFile,
}

impl Server {
    /// Adds `serve` on a free port and `flags` to a [`crate::program`], and waits until it listens.
    pub async fn start(command: &mut Command, flags: &[String]) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut process = command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags)
            .stdout(Stdio::piped())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap();
        let mut server = Self {
            url: String::new(),
            printed: Vec::new(),
            stdout: BufReader::new(process.stdout.take().unwrap()).lines(),
            process,
            log,
        };
        while server.url.is_empty() {
            let line = patiently("the server listens", server.stdout.next_line()).await;
            let line = line.unwrap().expect("the server ended before it listened");
            match line.strip_prefix("statledger is listening on ") {
                Some(url) => url.clone_into(&mut server.url),
                None => server.printed.push(line),
            }
        }
        server
    }

    /// Sends SIGTERM and waits for the end.
    pub async fn stop(&mut self) -> ExitStatus {
        signal(&self.process, Signal::TERM);
        let status = patiently("the server stops", self.process.wait()).await;
        status.unwrap()
    }

    /// Sends SIGKILL and waits for the end.
    pub async fn kill(&mut self) {
        self.process.kill().await.unwrap();
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id().expect("the process is running")
    }

    /// What it has written to stderr so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let last = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
            eprintln!("--- log of the server {}\n{}", self.url, last.join("\n"));
        }
    }
}
