//! One `statledger serve` process.

use std::process::ExitStatus;
use std::thread;

use statledger_services::{Daemon, LISTENING, Signal, serve};
use tokio::process::Command;

use crate::wait::{poll, until_ready};

const LOG_LINES_SHOWN: usize = 60;

/// Dropping it kills the process, and shows its log if the test is failing.
pub struct Server {
    pub url: String,
    /// What it printed before it listened.
    pub printed: Vec<String>,
    pub(crate) daemon: Daemon,
}

impl Server {
    /// Adds `serve` on a free port and `flags` to a [`crate::program`], and waits until it listens.
    pub async fn start(command: &mut Command, flags: &[String]) -> Self {
        let daemon = serve(command.as_std_mut(), flags).unwrap();
        let mut server = Self { url: String::new(), printed: Vec::new(), daemon };
        server.url = until_ready("the server", &mut server.daemon).await;
        let stdout = server.daemon.stdout();
        let before = stdout.lines().take_while(|line| !line.starts_with(LISTENING));
        server.printed.extend(before.map(String::from));
        server
    }

    /// Sends SIGTERM and waits for the end.
    pub async fn stop(&mut self) -> ExitStatus {
        assert_eq!(self.daemon.status(), None, "the server has ended already");
        self.daemon.signal(Signal::TERM);
        poll("the server stops", || self.daemon.status()).await
    }

    /// Sends SIGKILL and waits for the end.
    pub async fn kill(&mut self) {
        self.daemon.kill();
    }

    /// What it has written to stderr so far.
    pub fn log(&self) -> String {
        self.daemon.stderr()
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
