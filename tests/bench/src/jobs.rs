//! Long jobs beside a server: how fast they go, and how long a player waits meanwhile.

use std::{
    cell::Cell,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::Load,
    report::{Report, Target, thousands},
    traffic::{Sent, Traffic, action},
};

const LONGEST_WAIT: Target = Target::AtMost(250.0, "ms");

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    for (stores, name) in [(Stores::Postgres, "PostgreSQL"), (Stores::Sqlite, "SQLite")] {
        let name = format!("jobs on {name}");
        if setup.wants(&name) {
            let mut game = Game::start(setup, stores, true)?;
            game.grow_to(setup.job)?;
            Load::once_each(Traffic::Sync(3), 0..setup.job).run(&game).await?;
            grant_and_prune(&game, &name, report).await?;
            erase(&game, &name, report).await?;
            game.verify().await?;
        }
    }
    Ok(())
}

async fn grant_and_prune(game: &Game<'_>, name: &str, report: &mut Report) -> Result<()> {
    let (players, sheet) = (game.tokens.len(), tempfile::NamedTempFile::new()?);
    let rows: String = (0..players).map(|player| format!("player-{player},1\n")).collect();
    std::fs::write(&sheet, format!("player,xp\n{rows}"))?;
    let mut grant = game.command(&["grant", "--batch=bench", "--reason=bench"]);
    let (seconds, wait_ms) = beside_spends(game, finish(grant.arg(sheet.path()))).await?;
    let measured = format!("{} rows a second", thousands(players as f64 / seconds));
    report.add(&format!("{name}: longest spend during grant"), &measured, wait_ms, LONGEST_WAIT);

    sleep(Duration::from_millis(1100)).await;
    let mut prune = game.command(&["prune", "--older-than=1s"]);
    let (seconds, wait_ms) = beside_spends(game, finish(&mut prune)).await?;
    let measured = format!("{} players with five receipts each", thousands(players as f64));
    let target = Target::AtLeast(5000.0, "players/s");
    report.add(&format!("{name}: prune"), &measured, players as f64 / seconds, target);
    report.add(&format!("{name}: longest spend during prune"), &measured, wait_ms, LONGEST_WAIT);
    Ok(())
}

async fn erase(game: &Game<'_>, name: &str, report: &mut Report) -> Result<()> {
    let mut connection = Connection::open(game.address).await?;
    for _ in 0..game.tokens.len() / 100 {
        let commands = (0..100).map(|_| action("quest").replace('}', r#","create":true}"#));
        let body = format!(r#"{{"commands":[{}]}}"#, commands.collect::<Vec<_>>().join(","));
        let sync = request(format_args!("/v1/players/leaver/sync"), &game.admin_key, Some(&body));
        connection.send(&sync).await?.expect_ok()?;
    }
    let get = request(format_args!("/v1/admin/players/leaver"), &game.admin_key, None);
    let erase = async {
        let status = connection.send(&[b"DELETE", &get["GET".len()..]].concat()).await?.status;
        ensure!(status == 204, "the erasure was answered {status}");
        while game.metric("statledger_erasures_finished_total").await? == 0.0 {
            sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    };
    let (seconds, wait_ms) = beside_spends(game, erase).await?;
    let measured = format!("{} receipts in {seconds:.1} s", thousands(game.tokens.len() as f64));
    report.add(
        &format!("{name}: longest spend during an erasure"),
        &measured,
        wait_ms,
        LONGEST_WAIT,
    );
    Ok(())
}

async fn finish(command: &mut Command) -> Result<()> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} ended with {status}");
            return Ok(());
        }
        sleep(Duration::from_millis(10)).await;
    }
}

/// Runs the job while one connection spends. Returns its seconds, and the longest spend in ms.
async fn beside_spends(
    game: &Game<'_>,
    job: impl Future<Output = Result<()>>,
) -> Result<(f64, f64)> {
    let mut connection = Connection::open(game.address).await?;
    let (started, is_done) = (Instant::now(), Cell::new(false));
    let job = async {
        job.await?;
        is_done.set(true);
        anyhow::Ok(started.elapsed().as_secs_f64())
    };
    let spends = async {
        let mut longest = Duration::ZERO;
        while !is_done.get() {
            let (shot, sent) = (Traffic::Spend.next(game, 0, &mut Sent::default()), Instant::now());
            Traffic::Spend.record(game, &shot, &connection.send(&shot.bytes).await?)?;
            longest = longest.max(sent.elapsed());
            sleep(Duration::from_millis(10)).await;
        }
        Ok(longest.as_secs_f64() * 1000.0)
    };
    tokio::try_join!(job, spends)
}
