//! Formulas, windows, timers and rates, through the server. `shared/tests/rules` has their details.

mod automatic;
mod cheating;
mod examples;
mod instances;
mod recipes;

use crate::prelude::*;

pub const VILLAGE: &str = include_str!("../../../../tests/economies/village.toml");
pub const SEASON: &str = include_str!("../../../../examples/season.toml");

async fn amounts<const N: usize>(player: &Player, stats: [&str; N]) -> [i64; N] {
    let state = player.state().await;
    stats.map(|stat| state["stats"][stat]["amount"].as_i64().unwrap())
}

async fn set(player: &Player, amounts: Value) {
    player.administer("/adjustments", json!({"set": amounts})).await.applied();
}

/// The backend's commit of a hold.
fn commit(player: &Player, hold: &str, args: Value) -> Call {
    player.by_key().post(&format!("/holds/{hold}/commit"), json!({"id": new_id(), "args": args}))
}
