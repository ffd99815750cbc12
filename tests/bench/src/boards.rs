//! What a leaderboard costs the spends that change it, and a board and mail for a million players.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::{Load, beside_a_plain_game, read_ms},
    report::{Report, Target, thousands},
    throughput::{CONNECTIONS, PLAYERS, against_plain_spends},
    traffic::{Traffic, action},
};

const RULES: &str = "[leaderboards.rich]\nscore = \"gold\"";
const SPENDS: &str = "boards: spends that change a score";
const LAG: &str = "boards: the time until a score shows";
const CROWD: &str = "a crowd";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if setup.wants(SPENDS) {
        let (game, plain) =
            beside_a_plain_game(setup, Stores::Postgres, false, RULES, PLAYERS).await?;
        let (measured, ratio) = against_plain_spends(setup, &game, Traffic::Spend, &plain).await?;
        report.add(SPENDS, &measured, ratio, Target::AtLeast(0.85, "×"));
        lag(setup, &game, report).await?;
        game.verify().await?;
    }
    if setup.wants(CROWD) {
        crowd(setup, report).await?;
    }
    Ok(())
}

/// One more player raises their score again and again, while the others spend as fast as they can.
async fn lag(setup: &Setup, game: &Game<'_>, report: &mut Report) -> Result<()> {
    let (token, length) = (game.sign(json!({"sub": "climber"}))?, 5 * setup.duration());
    let climb = async {
        let (mut connection, started) = (Connection::open(game.address).await?, Instant::now());
        let read = request(format_args!("/v1/leaderboards/rich?limit=1"), &token, None);
        let (mut gold, mut longest) = (0, Duration::ZERO);
        while started.elapsed() < length {
            let spend = request(
                format_args!("/v1/players/climber/actions"),
                &token,
                Some(&action("quest")),
            );
            connection.send(&spend).await?.expect_ok()?;
            gold += 10;
            let answered = Instant::now();
            while connection.send(&read).await?.json()?["me"]["score"] != gold {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            longest = longest.max(answered.elapsed());
        }
        Ok(longest.as_secs_f64())
    };
    let spends = Load::flat_out(Traffic::Spend, CONNECTIONS, length);
    let (longest_s, _) = tokio::try_join!(climb, spends.run(game))?;
    report.add(
        LAG,
        "the longest, beside spends at the peak rate",
        longest_s,
        Target::AtMost(2.0, "s"),
    );
    Ok(())
}

async fn crowd(setup: &Setup, report: &mut Report) -> Result<()> {
    let game = Game::start_with(setup, Stores::Postgres, true, RULES)?;
    let rows: Vec<_> = (1..=setup.large).map(|gold| format!("player-{gold},{gold}\n")).collect();
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, "player,gold\n".to_owned() + &rows.concat())?;
    game.run(&[
        "grant",
        &file.path().to_string_lossy(),
        "--create",
        "--batch=crowd",
        "--reason=a crowd",
    ])?;
    let (board, mut connection) = ("/v1/leaderboards/rich", Connection::open(game.address).await?);
    let read = request(format_args!("{board}"), &game.admin_key, None);
    while connection.send(&read).await?.json()?["players"] != setup.large {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }

    let players = format!("{} players, without Redis", thousands(setup.large as f64));
    // A rank is exact down to 10,000, and costs most there.
    for (what, rank, query) in [
        ("the top page", setup.large / 2, ""),
        ("the page around rank 9,990", 9_990, "?around=me"),
        ("the page around the middle", setup.large / 2, "?around=me"),
    ] {
        let token =
            game.sign(json!({"sub": format!("player-{}", setup.large.saturating_sub(rank))}))?;
        let ms = read_ms(&game, &format!("{board}{query}"), &token).await?;
        report.add(
            &format!("{CROWD}: {what}, with the caller's rank"),
            &players,
            ms,
            Target::AtMost(20.0, "ms"),
        );
    }

    let mail =
        json!({"id": Uuid::now_v7(), "reason": "a crowd", "all": true, "contents": {"gold": 1}});
    let send = request(format_args!("/v1/admin/parcels"), &game.admin_key, Some(&mail.to_string()));
    let (mut connection, started) = (Connection::open(game.address).await?, Instant::now());
    connection.send(&send).await?.expect_ok()?;
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    report.add(&format!("{CROWD}: mail to all"), &players, ms, Target::AtMost(1000.0, "ms"));
    Ok(())
}
