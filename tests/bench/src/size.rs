//! What a large ledger and many open streams cost.

use anyhow::{Context, Result};

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::{Load, create_players},
    report::{Report, Target, median, thousands},
    throughput::{CONNECTIONS, PLAYERS},
    traffic::Traffic,
};

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if setup.wants("memory for each open stream") {
        streams(setup, report).await?;
    }
    if setup.wants("large ledger") {
        large(setup, report).await?;
    }
    Ok(())
}

async fn streams(setup: &Setup, report: &mut Report) -> Result<()> {
    let mut game = Game::start(setup, Stores::PostgresAndRedis, false)?;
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
    let measured = format!("{} streams open", thousands(game.metric("statledger_streams").await?));
    report.add("memory for each open stream", &measured, each_kb, Target::AtMost(30.0, "KB"));
    game.verify().await
}

/// A ledger of this many players, each with their creation and nine spends.
async fn filled(setup: &Setup, players: usize) -> Result<Game<'_>> {
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    game.grow_to(players)?;
    Load::once_each(Traffic::Sync(9), 0..players).run(&game).await?;
    // Such a ledger takes days to grow, in which PostgreSQL would have done this by itself.
    let postgres = game.postgres.as_ref().context("not on PostgreSQL")?;
    postgres.sql("VACUUM ANALYZE")?;
    postgres.sql("CHECKPOINT")?;
    Ok(game)
}

async fn large(setup: &Setup, report: &mut Report) -> Result<()> {
    let games = [filled(setup, setup.large / 10).await?, filled(setup, setup.large).await?];
    let large = &games[1];
    let postgres = large.postgres.as_ref().context("not on PostgreSQL")?;
    let size =
        postgres.sql("SELECT pg_total_relation_size('receipts') / count(*) FROM receipts")?;
    let receipts = format!("{} receipts, indexes included", thousands(10.0 * setup.large as f64));
    report.add(
        "large ledger: disk for each receipt",
        &receipts,
        size.parse()?,
        Target::AtMost(400.0, "bytes"),
    );

    let in_turns = async |load: Load| -> Result<Vec<[_; 2]>> {
        let rounds =
            setup.in_turns(async || load.run(&games[0]).await, async || load.run(large).await);
        Ok(rounds.await?.into_iter().map(Into::into).collect())
    };
    let rounds = in_turns(Load::flat_out(Traffic::History, 1, setup.duration())).await?;
    let [small, big] = [0, 1].map(|game| median(rounds.iter().map(|round| round[game].p50_ms)));
    let ratio = median(rounds.iter().map(|[small, big]| big.p50_ms / small.p50_ms));
    let measured = format!("p50 {big:.2} ms against {small:.2} ms at a tenth of the size");
    report.add("large ledger: a history page", &measured, ratio, Target::AtMost(2.0, "×"));

    // A ledger that is played on has its indexes in memory, and checkpoints under way.
    for game in &games {
        Load::flat_out(Traffic::Spend, CONNECTIONS, 5 * setup.duration()).run(game).await?;
    }
    let rounds = in_turns(Load::flat_out(Traffic::Spend, CONNECTIONS, setup.duration())).await?;
    let [small, big] =
        [0, 1].map(|game| thousands(median(rounds.iter().map(|round| round[game].rate))));
    let ratio = median(rounds.iter().map(|[small, big]| big.rate / small.rate));
    let measured = format!("{big}/s against {small}/s at a tenth of the size");
    report.add("large ledger: spends", &measured, ratio, Target::AtLeast(0.6, "×"));

    let measured = format!("the server's peak, with {} players", thousands(setup.large as f64));
    report.add(
        "large ledger: memory",
        &measured,
        large.memory_kb("VmHWM")? / 1024.0,
        Target::AtMost(150.0, "MB"),
    );
    games[0].verify().await?;
    large.verify().await
}
