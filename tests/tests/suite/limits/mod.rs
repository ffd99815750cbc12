//! The stated limits, each tried on a server that is capped in memory and processor time.

mod callers;
mod overload;
mod sizes;
mod starting;
mod tls;

use crate::prelude::*;

fn capped(economy: &str) -> Plan {
    Game::plan(Setup::Sqlite, economy).capped()
}
