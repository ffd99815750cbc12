//! The stated limits, each tried on a server that is capped in memory and processor time.

mod bodies;
mod callers;
mod counts;
mod overload;
mod reads;
mod refusals;
mod sizes;
mod starting;
mod tls;

use crate::prelude::*;

fn capped(economy: &str) -> Plan {
    Game::plan(Setup::Sqlite, economy).capped()
}
