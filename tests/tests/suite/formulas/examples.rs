//! The examples with formulas, played through as they stand.

use super::{SEASON, VILLAGE, amounts, commit, set};
use crate::prelude::*;

#[apply(on_every_setup!)]
async fn the_village_plays_through(setup: Setup) {
    let game = Game::start(setup, VILLAGE).await;
    let chief = game.player("chief").await;
    chief.act("gather").await.applied();
    assert!((28..=32).contains(&chief.amount("wood").await));
    assert_eq!(chief.act("gather").await.refused("cooling_down")["ready_at_ms"], START_MS + MINUTE);
    set(&chief, json!({"wood": 35})).await;
    assert_eq!(changes(&chief.act_times(3, "plough").await.applied(), "wood"), ["cost -35 = 0"]);
    for job in ["hire_lumberjack", "hire_lumberjack", "hire_farmer", "hire_farmer"] {
        chief.act(job).await.applied();
    }
    assert_eq!(
        chief.act("hire_farmer").await.refused("condition_not_met")["condition"],
        "free_bed"
    );
    let expected = json!({"values": {"storage": 250, "unemployed": 0}, "stats": {"grain": {"rate_per_s": 0.22}}});
    assert_has(&chief.state().await, expected);
    game.advance("10m").await;
    assert_eq!(amounts(&chief, ["wood", "grain"]).await, [60, 182]);

    let now_ms = game.advance("1d").await;
    assert_eq!(amounts(&chief, ["wood", "grain"]).await, [250, 250]);
    chief.act("hold_feast").await.applied();
    chief.act("start_barn").await.applied();
    assert_eq!(chief.state().await["timers"]["building"]["until_ms"], now_ms + 10 * MINUTE);
    game.advance("4m").await;
    assert_eq!(
        chief.act("finish_barn").await.refused("condition_not_met")["ready_at_ms"],
        now_ms + 10 * MINUTE
    );
    assert_eq!(changes(&chief.act("hurry").await.applied(), "gems"), ["cost -2 = 8"]);
    chief.act("finish_barn").await.applied();
    assert_eq!(amounts(&chief, ["wood", "grain"]).await, [100 + 48, 50 + 129]);
    game.advance("1h").await;
    assert_eq!(chief.amount("wood").await, 500);

    set(&chief, json!({"huts": 13})).await;
    chief.act("move_on").await.applied();
    assert_eq!(amounts(&chief, ["huts", "fields", "renown", "wood"]).await, [1, 0, 4, 500]);
    game.audit().await;
}

async fn play_match(game: &Game, player: &Player, score: i64) {
    let hold = player.hold("match").await;
    game.advance("1m").await;
    commit(player, &hold, json!({"score": score})).await.applied();
}

#[apply(on_every_setup!)]
async fn the_season_plays_through(setup: Setup) {
    // Game time starts on Monday, 5 January, at 13:00 in Berlin.
    let mut game = Game::start(setup, SEASON).await;
    let alice = game.player("alice").await;
    alice.act("daily").await.applied();
    alice.act("starter_offer").await.applied();
    play_match(&game, &alice, 4000).await;
    assert_has(
        &alice.state().await,
        json!({"values": {"level": 3}, "stats": {"energy": {"cap": 24}}}),
    );
    assert_eq!(changes(&alice.act("refill_energy").await.applied(), "gems"), ["cost -10 = 90"]);
    alice.act("refill_energy").await.refused("over_max");
    game.advance("1d").await;
    assert_eq!(changes(&alice.act("daily").await.applied(), "gold"), ["reward +20 = 20"]);

    game.advance("4d").await;
    alice.act("claim_apology").await.applied();
    game.player("later").await.act("claim_apology").await.refused("condition_not_met");
    alice.by_key().act("buy_pass").await.applied();
    let hold = alice.hold("match").await;
    game.restart().await;
    let alice = game.player("alice").await;
    game.advance("1m").await;
    let receipt = commit(&alice, &hold, json!({"score": 1000})).await.applied();
    assert_eq!(changes(&receipt, "xp"), ["reward +250 = 650"]);

    game.advance("2d").await;
    for _ in 0..4 {
        play_match(&game, &alice, 100).await;
    }
    alice.act("fair_prize").await.applied();
    assert_eq!(changes(&alice.act("refill_energy").await.applied(), "gems"), ["cost -7 = 158"]);
    let stats = ["snowflakes", "rank_points", "best_score"];
    game.advance("6d").await;
    assert_eq!(amounts(&alice, stats).await, [3, 54, 4000]);
    game.advance("14d").await;
    assert_eq!(amounts(&alice, stats).await, [0, 0, 4000]);
    assert_eq!(changes(&alice.act("daily").await.applied(), "streak"), ["set -1 = 1"]);
    game.audit().await;
}

/// The expected figures follow from the prices, ratios and effects in the original's source. Its
/// prices keep their fractions, which round up here.
#[tokio::test]
async fn the_kittens_have_the_figures_of_their_original() {
    let game = Game::start(Setup::Sqlite, include_str!("../../../../examples/kittens.toml")).await;
    let alice = game.player("alice").await;
    set(
        &alice,
        json!({"fields": 20, "huts": 3, "libraries": 4, "barns": 2, "mines": 3, "aqueducts": 2}),
    )
    .await;
    set(&alice, json!({"kittens": 5, "agriculture": 1, "mining": 1})).await;
    let jobs = json!({"woodcutters": 1, "farmers": 2, "scholars": 1, "miners": 1});
    alice.send(json!({"id": new_id(), "action": "assign", "args": jobs})).await.applied();
    for (action, price) in [
        ("field", 97),
        ("hut", 79),
        ("library", 44),
        ("barn", 154),
        ("mine", 153),
        ("aqueduct", 95),
    ] {
        assert_eq!(alice.act(action).await.refused("insufficient")["need"], price, "{action}");
    }
    let expected = json!({
        "catnip": {"rate_per_s": 2.6, "max": 15_000},
        "wood": {"rate_per_s": 0.09, "max": 600},
        "minerals": {"rate_per_s": 0.4, "max": 750},
        "science": {"rate_per_s": 0.245, "max": 1250},
    });
    assert_has(&alice.state().await["stats"], expected);
}

#[tokio::test]
async fn support_starts_and_stops_a_timer_and_push_names_what_changed() {
    let game = Game::start(Setup::Sqlite, VILLAGE).await;
    let chief = game.player("chief").await;
    let adjust = |body| chief.administer("/adjustments", body);
    adjust(json!({"start": {"fest": "4h"}})).await.refused("unknown_timer");
    adjust(json!({"start": {"feast": "soon"}})).await.bad_request("duration");
    adjust(json!({"start": {"feast": "4h"}})).await.applied();
    assert_has(
        &chief.state().await,
        json!({"values": {"effort": 2}, "timers": {"feast": {"until_ms": START_MS + 240 * MINUTE}}}),
    );
    adjust(json!({"stop": ["feast"]})).await.applied();
    assert_eq!(chief.state().await["timers"], json!({}));

    let (_folder, path) = crate::commands::rules_file(
        &(VILLAGE.replace("250 *", "300 *") + "[windows.fair]\n[timers.siege]"),
    );
    let shown = game.command(&["economy", "push", &path, "--dry-run"]).await.succeeded();
    for change in ["value storage changed", "window fair added", "timer siege added"] {
        assert!(shown.contains(change), "{shown}");
    }
}
