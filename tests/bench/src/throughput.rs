//! Peak rates, each run in turns with what it is compared to.

use anyhow::Result;

use crate::{
    Setup,
    baseline::Baseline,
    game::{Game, Stores},
    load::{Load, create_players},
    report::{Report, Target, median, thousands},
    traffic::Traffic,
};

pub const PLAYERS: usize = 10_000;
pub const CONNECTIONS: usize = 256;

#[derive(Clone, Copy)]
enum Against {
    Baseline,
    HotBaseline,
    /// The same server, sent only fresh spends.
    NoRepeats,
}

/// Each with its name, its number of players, and its target.
const WORKLOADS: [(&str, Stores, usize, Traffic, Against, f64); 11] = {
    use {Against::*, Stores::*, Traffic::*};
    [
        ("spends with version 7 ids", Postgres, PLAYERS, Spend, Baseline, 3.3),
        ("spends with version 4 ids", Postgres, PLAYERS, SpendWithRandomId, Baseline, 2.5),
        ("spends, one in ten a repeat", Postgres, PLAYERS, SpendWithRepeats, NoRepeats, 1.0),
        ("spends on SQLite", Sqlite, PLAYERS, Spend, Baseline, 2.3),
        ("one hot player", Postgres, 1, Spend, HotBaseline, 8.0),
        ("`sync` of 100 commands", Postgres, PLAYERS, Sync(100), Baseline, 20.0),
        ("repeats from Redis", PostgresAndRedis, PLAYERS, Repeat, Baseline, 4.0),
        ("reads from Redis", PostgresAndRedis, PLAYERS, Read, Baseline, 4.0),
        ("one hot exact counter", Postgres, PLAYERS, Count("exact"), HotBaseline, 10.0),
        (
            "one hot buffered counter",
            PostgresAndRedis,
            PLAYERS,
            Count("buffered"),
            HotBaseline,
            10.0,
        ),
        ("one hot pool", Postgres, PLAYERS, Buy, HotBaseline, 3.0),
    ]
};

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    for (name, stores, players, traffic, against, target) in WORKLOADS {
        if setup.wants(name) {
            let mut game = Game::start(setup, stores, players == 1 || traffic == Traffic::Repeat)?;
            create_players(&mut game, players).await?;
            let (measured, ratio) = compare(setup, &game, traffic, against).await?;
            game.verify().await?;
            report.add(name, &measured, ratio, Target::AtLeast(target, "×"));
        }
    }
    Ok(())
}

pub async fn against_another_build(setup: &Setup, report: &mut Report) -> Result<()> {
    let Some(program) = &setup.against else { return Ok(()) };
    let workloads =
        WORKLOADS.map(|(name, stores, players, traffic, ..)| (name, stores, players, traffic));
    let with_redis = ("spends with Redis", Stores::PostgresAndRedis, PLAYERS, Traffic::Spend);
    for (name, stores, players, traffic) in workloads.into_iter().chain([with_redis]) {
        let name = format!("another build: {name}");
        if setup.wants(&name) {
            // A run of `sync` may start on players whose budgets the one before has just spent.
            let unlimited = players == 1 || traffic == Traffic::Repeat || traffic.weight() > 1;
            let mut ours = Game::start(setup, stores, unlimited)?;
            let mut other = Game::start_program(program, setup, stores, unlimited, "")?;
            create_players(&mut ours, players).await?;
            create_players(&mut other, players).await?;
            let (measured, ratio) = rates(setup, (&ours, traffic), (&other, traffic)).await?;
            ours.verify().await?;
            report.add(&name, &measured, ratio, Target::AtLeast(1.0, "×"));
        }
    }
    Ok(())
}

/// Runs the traffic on one game in turns with spends on a plain one, and gives the ratio.
pub async fn against_plain_spends(
    setup: &Setup,
    game: &Game<'_>,
    traffic: Traffic,
    plain: &Game<'_>,
) -> Result<(String, f64)> {
    let (measured, ratio) = rates(setup, (game, traffic), (plain, Traffic::Spend)).await?;
    Ok((measured + " of plain spends", ratio))
}

fn peak_load(setup: &Setup, traffic: Traffic) -> Load {
    // 32 requests of 100 commands keep the lanes as full as 256 single ones do.
    let connections = if traffic.weight() > 1 { 32 } else { CONNECTIONS };
    Load::flat_out(traffic, connections, setup.duration())
}

pub async fn rates(
    setup: &Setup,
    ours: (&Game<'_>, Traffic),
    other: (&Game<'_>, Traffic),
) -> Result<(String, f64)> {
    let rate = async |(game, traffic)| Ok(peak_load(setup, traffic).run(game).await?.rate);
    let rounds = setup.in_turns(async || rate(ours).await, async || rate(other).await).await?;
    let measured = format!(
        "{}/s against {}/s",
        thousands(median(rounds.iter().map(|(ours, _)| *ours))),
        thousands(median(rounds.iter().map(|(_, other)| *other))),
    );
    Ok((measured, median(rounds.iter().map(|(ours, other)| ours / other))))
}

async fn compare(
    setup: &Setup,
    game: &Game<'_>,
    traffic: Traffic,
    against: Against,
) -> Result<(String, f64)> {
    let load = |traffic| peak_load(setup, traffic);
    let baseline = Baseline::create(setup)?;
    let lookups = async |result: &str| {
        let entry = if traffic == Traffic::Read { "player" } else { "receipt" };
        let series = format!(r#"statledger_redis_lookups_total{{entry="{entry}",result="{result}"#);
        game.metric(&series).await
    };
    let before = lookups("").await?;

    let other = async || match against {
        Against::Baseline => baseline.rate(PLAYERS),
        Against::HotBaseline => baseline.rate(1),
        Against::NoRepeats => Ok(load(Traffic::Spend).run(game).await?.rate),
    };
    let rounds = setup.in_turns(async || load(traffic).run(game).await, other).await?;
    let mut measured = format!(
        "{}/s against {}/s; p50 {:.1} ms, p99 {:.1} ms",
        thousands(median(rounds.iter().map(|(ours, _)| ours.rate))),
        thousands(median(rounds.iter().map(|(_, other)| *other))),
        median(rounds.iter().map(|(ours, _)| ours.p50_ms)),
        median(rounds.iter().map(|(ours, _)| ours.p99_ms)),
    );
    if matches!(traffic, Traffic::Repeat | Traffic::Read) {
        let share = lookups("hit").await? / (lookups("").await? - before);
        measured += &format!("; {:.1}% hits", 100.0 * share);
    }
    Ok((measured, median(rounds.iter().map(|(ours, other)| ours.rate / other))))
}
