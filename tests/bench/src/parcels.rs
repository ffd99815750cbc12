//! Trades, and the pages of a full market and a full inbox.

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::{beside_a_plain_game, read_ms},
    report::{Report, Target},
    throughput::{PLAYERS, against_plain_spends},
    traffic::Traffic,
};

const RULES: &str = r#"
[stats]
coins.initial = 1_000_000
wares.initial = 1000

[actions.list]
args.price = { min = 1, max = 1000 }
send = { to = "anyone", contents.wares = 1, price.coins = "$price", fee = 0.05 }

[actions.give]
args.to = "player"
send = { to = "$to", contents.wares = 1 }
"#;

const MARKET: &str = "parcels: a page of a market with 100,000";
const INBOX: &str = "parcels: an inbox with 1,000";
const TRADES: &str = "parcels: purchases on that market";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if ![MARKET, INBOX, TRADES].iter().any(|name| setup.wants(name)) {
        return Ok(());
    }
    let (game, plain) = beside_a_plain_game(setup, Stores::Postgres, true, RULES, PLAYERS).await?;

    let mut connection = Connection::open(game.address).await?;
    let profile = request(format_args!("/v1/players/player-0/profile"), &game.tokens[0], None);
    let tag = connection.send(&profile).await?.json()?["tag"].take();
    for sender in 1..=100 {
        send_ten(&game, &mut connection, sender, "give", || json!({"to": tag})).await?;
    }
    let list = async |first: usize| -> Result<Vec<(usize, Vec<String>)>> {
        let (mut connection, mut listed) = (Connection::open(game.address).await?, Vec::new());
        for seller in (first..PLAYERS).step_by(32) {
            let price = || json!({"price": rand::random_range(1..=1000)});
            listed.push((seller, send_ten(&game, &mut connection, seller, "list", price).await?));
        }
        Ok(listed)
    };
    let listed = try_join_all((0..32).map(list)).await?.concat();
    for (name, path) in [(MARKET, "/v1/market?stat=wares"), (INBOX, "/v1/players/player-0/parcels")]
    {
        let ms = read_ms(&game, path, &game.tokens[0]).await?;
        report.add(name, "the median for a page of 50", ms, Target::AtMost(20.0, "ms"));
    }

    // Those that follow each other have different sellers.
    let in_turns = (0..10)
        .flat_map(|turn| listed.iter().map(move |(seller, ids)| (*seller, ids[turn].clone())));
    game.listings.replace(in_turns.collect());
    let (measured, ratio) = against_plain_spends(setup, &game, Traffic::Accept, &plain).await?;
    report.add(TRADES, &measured, ratio, Target::AtLeast(0.25, "×"));
    game.verify().await
}

/// Gives the ids of the parcels.
async fn send_ten(
    game: &Game<'_>,
    connection: &mut Connection,
    sender: usize,
    action: &str,
    args: impl Fn() -> serde_json::Value,
) -> Result<Vec<String>> {
    let commands: Vec<_> =
        (0..10).map(|_| json!({"id": Uuid::now_v7(), "action": action, "args": args()})).collect();
    let (path, body) = (
        format_args!("/v1/players/player-{sender}/sync"),
        json!({"commands": commands}).to_string(),
    );
    let reply = connection.send(&request(path, &game.tokens[sender], Some(&body))).await?.json()?;
    (0..10)
        .map(|at| {
            Ok(reply["results"][at]["body"]["parcel"].as_str().context("it was not sent")?.into())
        })
        .collect()
}
