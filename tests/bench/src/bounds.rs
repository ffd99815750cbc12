//! What one caller can make the server spend.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::create_players,
    report::{Report, Target, median},
    traffic::action,
};

const HOLDS: &str = "bounds: 100 unaffordable actions with 64 holds open";
const BODIES: &str = "bounds: 800 nearly complete bodies of 256 KiB";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if setup.wants(HOLDS) {
        holds(setup, report).await?;
    }
    if setup.wants(BODIES) {
        bodies(setup, report).await?;
    }
    Ok(())
}

/// Refusing `dream` means working out when it can be paid, and the holds' timeouts bear on that.
async fn holds(setup: &Setup, report: &mut Report) -> Result<()> {
    let prize = |n| format!("{{ weight = {n}, reward = {{ gold = {n} }} }}");
    let loot: Vec<_> = (1..=100).map(prize).collect();
    let rules = format!(
        r#"
        [stats.mana]
        initial = 100
        cap = 1000
        regen = {{ amount = 1, every = "5m" }}
        [actions.raid]
        cost = {{ mana = 1 }}
        hold = {{ timeout = "1h" }}
        loot = [{}]
        [actions.dream]
        cost = {{ mana = 900 }}
        "#,
        loot.join(", ")
    );
    let mut game = Game::start_with(setup, Stores::Postgres, true, &rules)?;
    // A pair of players for each round keeps them all within their budget for refusals.
    let pairs = 5 * setup.rounds;
    create_players(&mut game, 2 * pairs).await?;
    let mut connection = Connection::open(game.address).await?;
    let mut lane_ms = async |player: usize, name, times, status: u16| -> Result<f64> {
        let commands: Vec<_> = (0..times).map(|_| action(name)).collect();
        let body = format!(r#"{{"commands":[{}]}}"#, commands.join(","));
        let path = format_args!("/v1/players/player-{player}/sync");
        let sync = request(path, &game.tokens[player], Some(&body));
        let before = game.metric("statledger_commit_seconds_sum").await?;
        let last = connection.send(&sync).await?.json()?["results"][times - 1].take();
        ensure!(last["status"] == status, "{name} was answered {last}");
        Ok((game.metric("statledger_commit_seconds_sum").await? - before) * 1000.0)
    };
    let mut rounds = Vec::new();
    for pair in 0..pairs {
        lane_ms(pair, "raid", 64, 200).await?;
        let with = lane_ms(pair, "dream", 100, 409).await?;
        rounds.push([with, lane_ms(pairs + pair, "dream", 100, 409).await?]);
    }
    let [with, without] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    let measured = format!("{with:.1} ms in the lane against {without:.1} ms without holds");
    report.add(HOLDS, &measured, with / without, Target::AtMost(5.0, "×"));
    Ok(())
}

async fn bodies(setup: &Setup, report: &mut Report) -> Result<()> {
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    create_players(&mut game, 1).await?;
    let before_kb = game.memory_kb("VmRSS")?;
    let (path, body) = (format_args!("/v1/players/player-0/actions"), " ".repeat(256 * 1024));
    let whole = request(path, &game.tokens[0], Some(&body));
    let send = async |_| -> Result<TcpStream> {
        let mut stream = TcpStream::connect(game.address).await?;
        // The server closes the connection of a body that it turns away.
        stream.write_all(&whole[..whole.len() - 1]).await.ok();
        Ok(stream)
    };
    let _open = try_join_all((0..800).map(send)).await?;
    tokio::time::sleep(Duration::from_secs(3)).await;
    let added_mb = (game.memory_kb("VmHWM")? - before_kb) / 1024.0;
    report.add(BODIES, "what one token adds to the peak", added_mb, Target::AtMost(150.0, "MB"));
    game.verify().await
}
