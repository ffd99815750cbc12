//! Starts PostgreSQL, Redis and statledger on free loopback ports, for xtask, the tests and the
//! benchmark.
//!
//! Starting does not wait, so that a test can poll [`Daemon::ready`] while its other tasks run.

mod daemon;
mod postgres;
mod redis;

use std::net::TcpListener;
use std::process::Command;

use anyhow::Result;
pub use rustix::process::Signal;

pub use self::daemon::Daemon;
pub use self::postgres::{Postgres, drop_root, hand_over};
pub use self::redis::Redis;

/// What statledger prints before its URL.
pub const LISTENING: &str = "statledger is listening on ";

/// Adds `serve` and `flags` to a command for statledger. Once it is ready, the daemon gives its URL.
pub fn serve(program: &mut Command, flags: &[String]) -> Result<Daemon> {
    program.args(["serve", "--listen", "127.0.0.1:0"]).args(flags);
    Daemon::spawn(program, LISTENING, Signal::KILL)
}

pub fn free_port() -> u16 {
    let address = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    address.expect("loopback has a free port").port()
}
