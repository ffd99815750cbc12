//! What Redis saves when commands are sent again and again.

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::create_players,
    report::{Report, Target},
    throughput::{PLAYERS, rates},
    traffic::{Traffic, action},
};

const HALF: &str = "replays: half of the requests, with Redis";
const QUERIES: &str = "replays: loads from the database for a guest's `sync` that Redis knows";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if setup.wants(HALF) {
        let mut with = Game::start(setup, Stores::PostgresAndRedis, true)?;
        let mut without = Game::start(setup, Stores::Postgres, true)?;
        create_players(&mut with, PLAYERS).await?;
        create_players(&mut without, PLAYERS).await?;
        let traffic = Traffic::HalfReplays;
        let (measured, ratio) = rates(setup, (&with, traffic), (&without, traffic)).await?;
        with.verify().await?;
        report.add(HALF, &(measured + " without"), ratio, Target::AtLeast(1.2, "×"));
    }
    if setup.wants(QUERIES) {
        let game = Game::start(setup, Stores::PostgresAndRedis, true)?;
        let guest = format!("guest:{}", Uuid::new_v4());
        let (token, body) = (
            game.sign(json!({ "sub": guest, "statledger_guest": true }))?,
            format!(r#"{{"commands":[{}]}}"#, action("quest")),
        );
        let sync = request(format_args!("/v1/players/{guest}/sync"), &token, Some(&body));
        let mut connection = Connection::open(game.address).await?;
        let mut groups_after = async |times| {
            for _ in 0..times {
                connection.send(&sync).await?.expect_ok()?;
            }
            game.metric("statledger_group_size_count").await
        };
        let before = groups_after(2).await?;
        let groups = groups_after(1000).await? - before;
        report.add(
            QUERIES,
            "in 1,000 repeats after the first",
            groups,
            Target::AtMost(0.0, "loads"),
        );
    }
    Ok(())
}
