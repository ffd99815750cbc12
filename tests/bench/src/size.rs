//! What a large ledger costs.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::{
    Setup,
    game::{Game, Stores},
    load::Load,
    report::{Report, Target, median, thousands},
    throughput::{CONNECTIONS, PLAYERS},
    traffic::Traffic,
};

/// Long enough for several checkpoints, which are what slows a large ledger.
const SUSTAINED: Duration = Duration::from_secs(60);

/// A ledger of this many players, each with their creation and nine spends on average.
async fn filled(setup: &Setup, players: usize) -> Result<Game<'_>> {
    let mut game = Game::start(setup, Stores::PostgresWithoutSuperuser, false)?;
    game.grow_to(players)?;
    // One receipt in 16 costs more to write, so histories must differ in length.
    for spends in 1..=17 {
        let share = (spends - 1) * players / 17..spends * players / 17;
        Load::once_each(Traffic::Sync(spends as u64), share).run(&game).await?;
    }
    // Such a ledger takes days to grow, in which PostgreSQL would have done this by itself.
    let postgres = game.postgres.as_ref().context("not on PostgreSQL")?;
    postgres.sql("VACUUM ANALYZE")?;
    postgres.sql("CHECKPOINT")?;
    Ok(game)
}

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if !setup.wants("large ledger") {
        return Ok(());
    }
    let games = [filled(setup, PLAYERS).await?, filled(setup, setup.large).await?];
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

    let pages = Load::flat_out(Traffic::History, 1, setup.duration());
    let rounds =
        setup.in_turns(async || pages.run(&games[0]).await, async || pages.run(large).await);
    let rounds: Vec<[_; 2]> = rounds.await?.into_iter().map(Into::into).collect();
    let [small, big] = [0, 1].map(|game| median(rounds.iter().map(|round| round[game].p50_ms)));
    let ratio = median(rounds.iter().map(|[small, big]| big.p50_ms / small.p50_ms));
    let measured = format!("p50 {big:.2} ms against {small:.2} ms in a small ledger");
    report.add("large ledger: a history page", &measured, ratio, Target::AtMost(2.0, "×"));

    let sustained = Load::flat_out(Traffic::Spend, CONNECTIONS, SUSTAINED);
    let (small, big) = (sustained.run(&games[0]).await?.rate, sustained.run(large).await?.rate);
    let measured = format!("{}/s against {}/s in a small ledger", thousands(big), thousands(small));
    report.add("large ledger: 60 s of spends", &measured, big / small, Target::AtLeast(0.7, "×"));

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
