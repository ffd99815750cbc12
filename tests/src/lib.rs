//! The harness for statledger's black-box tests: real HTTP against real server processes.
//!
//! A test starts a [`Game`], plays it through a [`Player`] or a [`Client`], and judges each
//! [`Reply`]. Nothing here uses the server's types, so a change of the wire format fails a test.

mod caps;
mod client;
mod database;
mod events;
mod fake_clock;
mod game;
mod operator;
mod player;
mod pooler;
mod postgres;
mod program;
mod provider;
mod proxy;
mod redis;
mod reply;
mod server;
mod setup;
mod token;
mod wait;

pub use caps::{capped_program, program_for_a_full_disk, program_with_few_files};
pub use client::{Call, Client, at_once};
pub use database::Database;
pub use events::Events;
pub use fake_clock::FakeClock;
pub use game::{Game, Plan, START_MS};
pub use operator::sql;
pub use player::{Player, new_id};
pub use pooler::Pooler;
pub use postgres::Postgres;
pub use program::{ADMIN_KEY, Run, TOKEN_SECRET, program, run, statledger};
pub use provider::{Provider, SigningKey};
pub use proxy::Proxy;
pub use redis::Redis;
pub use reply::{Reply, assert_has, changes, tally};
pub use server::Server;
pub use setup::Setup;
pub use statledger_services::free_port;
pub use token::{sign, token_for, unix_seconds};
pub use wait::eventually;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// The largest amount: 2^53 - 1.
pub const MAX_AMOUNT: i64 = (1 << 53) - 1;
