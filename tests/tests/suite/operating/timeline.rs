//! A player's stat over time.

use crate::formulas::{SEASON, VILLAGE};
use crate::prelude::*;

const ENERGY: &str = r#"
[stats.energy]
initial = 20
cap = 20
regen = { amount = 1, every = "5m" }

[stats.gold]

[actions.quest]
cost = { energy = 5 }
reward = { gold = 1 }

[actions.raid]
cost = { energy = 5 }
hold = { timeout = "10h" }

[actions.dig]
reward = { gold = 1 }
"#;

async fn points(player: &Player, stat: &str) -> Vec<Value> {
    let path = player.admin_path(&format!("/timeline/{stat}"));
    player.by_key().client().get(&path).await.ok()["points"].as_array().unwrap().clone()
}

fn amount_at(points: &[Value], at_ms: i64) -> i64 {
    let point = points.iter().rfind(|point| point["at_ms"].as_i64().unwrap() <= at_ms);
    point.unwrap()["amount"].as_i64().unwrap()
}

#[apply(on_every_setup!)]
async fn a_timeline_has_what_the_player_was_shown_at_the_time(setup: Setup) {
    let game = Game::start(setup, ENERGY).await;
    let alice = game.player("alice").await;
    let mut shown = Vec::new();
    // Each look is three minutes after a tick, which is more than lies between two samples.
    for step in ["empty", "wait", "quest", "raid", "wait", "wait", "publish", "wait", "dig", "wait"]
    {
        match step {
            "empty" => drop(alice.set("energy", 0).await.applied()),
            "publish" => drop(game.publish(&ENERGY.replace("cap = 20", "cap = 40")).await.ok()),
            "wait" => {}
            action => drop(alice.act(action).await.applied()),
        }
        shown.push((game.advance("28m").await, alice.amount("energy").await));
        game.advance("2m").await;
    }
    let points = points(&alice, "energy").await;
    let plotted = shown.iter().map(|(at_ms, _)| (*at_ms, amount_at(&points, *at_ms)));
    assert_eq!(plotted.collect::<Vec<_>>(), shown);
    assert!(points.iter().all(|point| point["unknown"] == false), "{points:?}");
    assert_has(&points[0], json!({"amount": 20, "receipt": {"seq": 1, "kind": "create"}}));
    let now = json!({"at_ms": START_MS + 5 * HOUR, "amount": alice.amount("energy").await});
    assert_has(points.last().unwrap(), now);
}

#[tokio::test]
async fn a_timeline_marks_a_stretch_that_it_cannot_retrace() {
    let game = Game::start(Setup::Sqlite, ENERGY).await;
    let alice = game.player("alice").await;
    alice.act("quest").await.applied();
    game.advance("1h").await;
    for _ in 0..11 {
        let digs: Vec<_> = (0..50).map(|_| json!({"id": new_id(), "action": "dig"})).collect();
        alice.by_key().sync(json!(digs)).await.ok();
    }
    let expected = json!([
        {"amount": 20, "unknown": false},
        {"amount": 15, "unknown": false, "receipt": {"action": "quest"}},
        {"amount": 20, "unknown": true, "at_ms": START_MS + HOUR},
        {"amount": 20, "unknown": false},
    ]);
    assert_has(&json!(points(&alice, "energy").await), expected);
}

#[tokio::test]
async fn a_stat_that_never_changed_has_a_flat_timeline_from_the_players_creation() {
    let game = Game::start(Setup::Sqlite, ENERGY).await;
    let alice = game.player("alice").await;
    let now_ms = game.advance("1h").await;
    let flat = json!([{"at_ms": START_MS, "amount": 0}, {"at_ms": now_ms, "amount": 0}]);
    assert_has(&json!(points(&alice, "gold").await), flat);
    game.admin.get(&alice.admin_path("/timeline/1up")).await.bad_request("stat");
    game.admin.get("/v1/admin/players/nobody/timeline/gold").await.problem(404, "unknown_player");
}

#[tokio::test]
async fn a_timeline_follows_a_stat_back_through_a_rename() {
    let game = Game::start(Setup::Sqlite, ENERGY).await;
    let alice = game.player("alice").await;
    alice.set("energy", 7).await.applied();
    alice.hold("raid").await;
    let mut shown = vec![(game.advance("13m").await, alice.amount("energy").await)];
    game.advance("1m").await;
    let renamed = ENERGY.replace("energy", "vigour").replace("cap =", "was = \"energy\"\ncap =");
    game.publish(&renamed).await.ok();
    shown.push((game.advance("9m").await, alice.amount("vigour").await));
    for is_on_a_receipt in [false, true] {
        if is_on_a_receipt {
            alice.act("dig").await.applied();
            shown.push((game.advance("10m").await, alice.amount("vigour").await));
        }
        let points = points(&alice, "vigour").await;
        let plotted = shown.iter().map(|(at_ms, _)| (*at_ms, amount_at(&points, *at_ms)));
        assert_eq!(plotted.collect::<Vec<_>>(), shown);
    }
}

/// Plays steps such as `gather`, `+huts` or `6h`, then checks the timelines against what the player
/// was shown after each wait. A sample may be earlier than a look, so a look gives a range.
async fn assert_retraced(game: &Game, player: &Player, steps: &str, stats: &[&str]) {
    let mut looks = Vec::new();
    for step in steps.split_whitespace() {
        if step.starts_with(|first: char| first.is_ascii_digit()) {
            game.advance(step).await;
            let earlier = player.state().await;
            game.advance("15m").await;
            looks.push((earlier, player.state().await));
        } else if let Some(stat) = step.strip_prefix('+') {
            player.add(stat, 200).await.applied();
        } else {
            assert!([200, 409].contains(&player.act(step).await.status), "{step}");
        }
        game.advance("1s").await;
    }
    for stat in stats {
        let points = points(player, stat).await;
        assert!(points.iter().all(|point| point["unknown"] == false), "{stat}: {points:?}");
        for (earlier, look) in &looks {
            let [a, b] = [earlier, look].map(|of| of["stats"][stat]["amount"].as_i64().unwrap());
            let plotted = amount_at(&points, look["now_ms"].as_i64().unwrap());
            assert!((a.min(b)..=a.max(b)).contains(&plotted), "{stat} is {plotted} at {look}");
        }
    }
}

#[tokio::test]
async fn a_timeline_follows_rates_timers_and_a_player_who_is_away() {
    let game = Game::start(Setup::Sqlite, VILLAGE).await;
    let alice = game.player("alice").await;
    // `hurry` is refused, and still shows that the player is back. A key's command does not.
    let steps = "+barns hire_lumberjack hire_farmer 2h +grain hold_feast 3h hold_feast 2h 5h 6h \
        +gems 3h hurry 9h gather 9h 5h hire_lumberjack hire_lumberjack 1h 8h gather";
    assert_retraced(&game, &alice, steps, &["wood", "grain"]).await;
}

#[tokio::test]
async fn a_timeline_follows_a_pass_and_the_resets_of_a_season() {
    let game = Game::plan(Setup::Sqlite, SEASON).clock("2026-01-18T12:00:00Z").start().await;
    let alice = game.player("alice").await;
    alice.by_key().act("buy_pass").await.applied();
    let steps = "+snowflakes +xp match match match match 5m daily 3h 10h 9h daily";
    assert_retraced(&game, &alice, steps, &["energy", "snowflakes"]).await;
}

const ORCHARD: &str = r#"
[timers.sun]

[stats.apples]
rate = { amount = "7 + 50 * during(sun)", per = "1h", away = "3d" }
reset = "day"

[stats.gold]

[actions.press]
cost = { apples = 150 }
hold = { timeout = "30h" }

[actions.shine]
start = { sun = "20h" }

[actions.shade]
stop = ["sun"]

[actions.dig]
reward = { gold = 1 }
"#;

#[tokio::test]
async fn a_timeline_follows_a_stopped_timer_a_reset_hold_and_growth_that_left_no_change() {
    let game = Game::plan(Setup::Sqlite, ORCHARD).clock("2026-01-05T00:00:00Z").start().await;
    let alice = game.player("alice").await;
    // The first `dig` comes just after midnight, when the apples are at 0 again.
    let steps = "12h 697m dig shine 2h shade 3h +apples press 10h 10h dig 5h dig";
    assert_retraced(&game, &alice, steps, &["apples"]).await;
}

#[tokio::test]
async fn a_timeline_follows_a_timer_that_started_before_the_receipts_that_it_retraces() {
    for steps in ["3h dig 2h dig", "3h shine 2h dig", "3h shade 2h dig"] {
        let game = Game::start(Setup::Sqlite, ORCHARD).await;
        let alice = game.player("alice").await;
        alice.act("shine").await.applied();
        // This leaves most of an apple, of which no receipt tells.
        game.advance("1m").await;
        for _ in 0..10 {
            let digs: Vec<_> = (0..50).map(|_| json!({"id": new_id(), "action": "dig"})).collect();
            alice.by_key().sync(json!(digs)).await.ok();
        }
        assert_retraced(&game, &alice, steps, &["apples"]).await;
    }
}
