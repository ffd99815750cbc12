//! The rules alone: what it costs to bring a player up to date after a long absence.

use std::{hint::black_box, sync::Arc, time::Instant};

use anyhow::{Result, anyhow, ensure};
use statledger_shared::{Rules, file};

use crate::report::{Report, Target, median};

const ECONOMY: &str = r#"
timezone = "Europe/Berlin"
windows.rush = { at = "18:00", for = "2h" }
stats.workers = { initial = 3 }
stats.wood = { rate = { amount = "0.5 * workers * (1 + during(rush))", per = "10s" } }
"#;

/// 2026-01-05T12:00:00Z.
const START_MS: i64 = 1_767_614_400_000;
const YEAR_MS: i64 = 365 * 86_400_000;

pub fn run(report: &mut Report) -> Result<()> {
    year(report).and_then(|()| colony(report))
}

fn colony(report: &mut Report) -> Result<()> {
    let source = include_str!("../../../examples/colony.toml");
    let economy = file::parse(source).map_err(|mistakes| anyhow!("{mistakes:?}"))?;
    let versions = [Arc::new(statledger_shared::publish(economy, START_MS, None))];
    let rules = Rules::new(&versions);
    let mut player = rules.create(START_MS).into_player();
    // The tanner then works until the store is full, after seven hours.
    for (stat, amount) in [("hunters", 2), ("tanners", 1), ("huts", 20)] {
        player.set_amount(stat, amount);
    }
    let catch_up = || rules.draft(black_box(player.clone()), START_MS + 12 * 3_600_000);
    ensure!(catch_up().ran().get("gather") == Some(&4320), "the colony's runs are wrong");
    let workload = "Catching up 12 hours in the colony";
    report.add(
        workload,
        "the rules alone, median of 201",
        median_ms(catch_up),
        Target::AtMost(20.0, "ms"),
    );
    Ok(())
}

fn median_ms<T>(work: impl Fn() -> T) -> f64 {
    median((0..201).map(|_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed().as_secs_f64() * 1000.0
    }))
}

fn year(report: &mut Report) -> Result<()> {
    let economy = file::parse(ECONOMY).map_err(|mistakes| anyhow!("{mistakes:?}"))?;
    let versions = [Arc::new(statledger_shared::publish(economy, START_MS, None))];
    let rules = Rules::new(&versions);
    let player = rules.create(START_MS).into_player();
    let catch_up = || rules.draft(black_box(player.clone()), START_MS + YEAR_MS).into_player();
    ensure!(catch_up().amount("wood") == 365 * 26 * 540, "the year's wood is wrong");
    let ms = median_ms(catch_up);
    let workload = "Catching up a year under a daily window that changes a rate";
    report.add(workload, "the rules alone, median of 201", ms, Target::AtMost(1.0, "ms"));
    Ok(())
}
