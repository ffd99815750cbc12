//! The calendar of the windows.

use crate::formulas::SEASON;
use crate::prelude::*;

async fn calendar(game: &Game, days: i64) -> Value {
    game.admin.get(&format!("/v1/admin/windows?days={days}")).await.ok()
}

fn spans(calendar: &Value, window: &str) -> Vec<String> {
    let local = |edge: &Value| edge["local"].as_str().unwrap_or("none").to_owned();
    let openings = calendar["windows"][window].as_array().unwrap().iter();
    openings.map(|one| format!("{} {}", local(&one["from"]), local(&one["until"]))).collect()
}

#[tokio::test]
async fn the_calendar_has_the_openings_of_the_coming_days_in_the_economys_zone() {
    // In Berlin it is already Sunday, and the clocks go forward a week later.
    let game = Game::plan(Setup::Sqlite, SEASON).clock("2026-03-21T23:30:00Z").start().await;
    let week = calendar(&game, 7).await;
    assert_has(&week, json!({"timezone": "Europe/Berlin", "cut": false}));
    assert_eq!([&week["dates"][0], &week["dates"][6]], ["2026-03-22", "2026-03-28"]);
    let weekends =
        ["2026-03-21T04:00:00 2026-03-23T04:00:00", "2026-03-28T04:00:00 2026-03-30T04:00:00"];
    assert_eq!(spans(&week, "weekend"), weekends);
    let edge_ms = |edge: &str| week["windows"]["weekend"][1][edge]["at_ms"].as_i64().unwrap();
    assert_eq!(edge_ms("until") - edge_ms("from"), 47 * HOUR);
    assert_eq!(week["windows"]["winter_fair"], json!([]));
    assert_eq!(spans(&calendar(&game, 6).await, "weekend"), weekends[..1]);
}

#[tokio::test]
async fn the_calendar_has_windows_without_an_end_and_those_that_are_far_off() {
    let windows = "[windows.always]\n[windows.ending]\nuntil = 2026-02-01\n\
        [windows.later]\nfrom = 2199-01-01\n[windows.unbroken]\nat = \"00:00\"";
    let game = Game::start(Setup::Sqlite, &format!("{POINTS}\n{windows}")).await;
    let all = calendar(&game, 92).await;
    assert_eq!(spans(&all, "always"), ["none none"]);
    assert_eq!(spans(&all, "unbroken"), ["none none"]);
    assert_eq!(spans(&all, "ending"), ["none 2026-02-01T00:00:00"]);
    assert_eq!(spans(&all, "later"), ["2199-01-01T00:00:00 none"]);
}

#[tokio::test]
async fn a_calendar_with_too_many_openings_ends_early_and_says_so() {
    let windows: String = (0..100).map(|n| format!("[windows.w{n}]\nfor = \"13h\"\n")).collect();
    let game = Game::start(Setup::Sqlite, &format!("{POINTS}\n{windows}")).await;
    let cut = calendar(&game, 92).await;
    assert_eq!(cut["cut"], true);
    assert_eq!([cut["dates"].as_array().unwrap().len(), spans(&cut, "w99").len()], [21, 21]);
    for days in ["0", "93", "-1", "soon"] {
        game.admin.get(&format!("/v1/admin/windows?days={days}")).await.problem(400, "bad_request");
    }
}
