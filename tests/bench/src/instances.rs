//! Players with 500 instances, beside players who have none.

use anyhow::{Context, Result};
use serde_json::json;
use uuid::Uuid;

use crate::{
    Setup,
    families::package_reply,
    game::{Game, Stores},
    http::{Connection, request},
    load::beside_a_plain_game,
    report::{Report, Target},
    throughput::against_plain_spends,
    traffic::Traffic,
};

/// Five million instances would take the time of the whole benchmark to make.
const PLAYERS: usize = 1000;

const RULES: &str = r#"
    [values]
    attack = "sum(g in gear, $g.power * $g.level)"
    [instances.gear]
    max = 500
    stats = { level.initial = 1, power.initial = 7 }
    [actions.forge]
    max_quantity = 500
    farmable = true
    make.gear = {}
    [actions.melt_all]
    set.gear = 0
    [actions.upgrade]
    args.g = "gear"
    cost.energy = 5
    reward = { "$g.level" = 1, gold = 10 }
"#;

const SPEND: &str = "instances: a spend that touches none of 500";
const UPGRADE: &str = "instances: upgrading one";
const REPLY: &str = "instances: the package's reply to such a spend";
const GROWTH: &str = "instances: what a player grows by making and destroying 100,000";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if ![SPEND, UPGRADE, REPLY, GROWTH].iter().any(|name| setup.wants(name)) {
        return Ok(());
    }
    let (mut game, plain) =
        beside_a_plain_game(setup, Stores::Postgres, true, RULES, PLAYERS).await?;
    let mut connection = Connection::open(game.address).await?;
    growth(&game, &mut connection, report).await?;
    for player in 0..PLAYERS {
        let ids = perform(&game, &mut connection, player, "forge", 500).await?;
        game.instances.push(ids);
    }
    for (name, traffic, target) in [(SPEND, Traffic::Spend, 0.9), (UPGRADE, Traffic::Upgrade, 0.6)]
    {
        let (measured, ratio) = against_plain_spends(setup, &game, traffic, &plain).await?;
        report.add(name, &measured, ratio, Target::AtLeast(target, "×"));
    }
    package_reply(&game, REPLY, report).await?;
    game.verify().await
}

/// A few counters get more digits.
async fn growth(game: &Game<'_>, connection: &mut Connection, report: &mut Report) -> Result<()> {
    let mut sizes = Vec::new();
    for _ in 0..200 {
        perform(game, connection, 0, "forge", 500).await?;
        perform(game, connection, 0, "melt_all", 1).await?;
        let read = request(format_args!("/v1/players/player-0"), &game.tokens[0], None);
        sizes.push(connection.send(&read).await?.json()?["state"].to_string().len() as f64);
    }
    let measured = format!("a state of {} bytes after the first 500", sizes[0]);
    report.add(GROWTH, &measured, sizes[199] - sizes[0], Target::AtMost(16.0, "bytes"));
    Ok(())
}

/// Gives the ids of the instances that the action made.
async fn perform(
    game: &Game<'_>,
    connection: &mut Connection,
    player: usize,
    action: &str,
    quantity: i64,
) -> Result<Vec<String>> {
    let body = json!({"id": Uuid::new_v4(), "action": action, "quantity": quantity}).to_string();
    let path = format_args!("/v1/players/player-{player}/actions");
    let reply = connection.send(&request(path, &game.tokens[player], Some(&body))).await?;
    reply.expect_ok()?;
    let receipt = reply.json()?;
    let made = receipt["made"].as_array().into_iter().flatten();
    made.map(|it| Ok(it["id"].as_str().context("an id")?.to_owned())).collect()
}
