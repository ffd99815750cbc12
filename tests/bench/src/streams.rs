//! What many open event streams cost.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use tokio::time::sleep;

use crate::{
    Setup,
    game::{ECONOMY, Game, Stores},
    http::{Connection, request},
    load::{Load, create_players},
    report::{Report, Target, thousands},
    throughput::PLAYERS,
    traffic::Traffic,
};

const MEMORY: &str = "streams: memory for each";
const IDLE: &str = "streams: queries while all are idle";
const DELAY: &str = "streams: the last event of a change that no server announced";
const PUBLISH: &str = "streams: spends during a publish";

/// Two rounds of the server's poll.
const WATCHED_FOR: Duration = Duration::from_secs(30);

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if ![MEMORY, IDLE, DELAY, PUBLISH].iter().any(|name| setup.wants(name)) {
        return Ok(());
    }
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    create_players(&mut game, PLAYERS).await?;
    let before_kb = game.memory_kb("VmRSS")?;
    let mut streams = Vec::new();
    for (player, token) in game.tokens.iter().enumerate() {
        let mut stream = Connection::open(game.address).await?;
        let follow = request(format_args!("/v1/players/player-{player}/events"), token, None);
        stream.send(&follow).await?.expect_ok()?;
        streams.push(stream);
    }
    // Every stream gets a second event, so that what it allocates for one is counted.
    Load::once_each(Traffic::Sync(1), 0..PLAYERS).run(&game).await?;
    let each_kb = (game.memory_kb("VmRSS")? - before_kb) / PLAYERS as f64;
    let open = format!("{} streams open", thousands(game.metric("statledger_streams").await?));
    report.add(MEMORY, &open, each_kb, Target::AtMost(30.0, "KB"));

    report.add(IDLE, &open, queries_per_second(&game).await?, Target::AtMost(20.0, "a second"));

    let grant = ["grant", "--all", "--add", "xp=1", "--batch=idle", "--reason=A gift"];
    game.run(&grant)?;
    let granted = Instant::now();
    all_read(&mut streams, r#""version":3,"#).await?;
    let delay_s = granted.elapsed().as_secs_f64();
    report.add(DELAY, "after a `grant` to all, without Redis", delay_s, Target::AtMost(30.0, "s"));

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, format!("{ECONOMY}\n[stats.gems]"))?;
    game.run(&["economy", "push", "--yes", file.path().to_str().context("an odd path")?])?;
    let published = Instant::now();
    let honest = Load::flat_out(Traffic::Spend, 64, Duration::from_secs(4));
    let honest = Load { arrival_rate: Some(500.0), ..honest };
    let told =
        async { all_read(&mut streams, "event: economy").await.map(|()| published.elapsed()) };
    let (spends, took) = tokio::try_join!(honest.run(&game), told)?;
    let measured = format!("500/s arriving; every stream knew after {:.1} s", took.as_secs_f64());
    report.add(PUBLISH, &measured, spends.p99_ms, Target::AtMost(100.0, "ms p99"));
    game.verify().await
}

async fn all_read(streams: &mut [Connection], text: &str) -> Result<()> {
    try_join_all(streams.iter_mut().map(|stream| stream.read_until(text))).await.map(drop)
}

/// An idle server opens no transaction, so PostgreSQL counts each of its queries as one.
async fn queries_per_second(game: &Game<'_>) -> Result<f64> {
    let postgres = game.postgres.as_ref().context("not on PostgreSQL")?;
    let sql = "SELECT xact_commit + xact_rollback FROM pg_stat_database
        WHERE datname = current_database()";
    // A backend reports its figures up to ten seconds late.
    sleep(Duration::from_secs(11)).await;
    let before: f64 = postgres.sql(sql)?.parse()?;
    sleep(WATCHED_FOR).await;
    Ok((postgres.sql(sql)?.parse::<f64>()? - before) / WATCHED_FOR.as_secs_f64())
}
