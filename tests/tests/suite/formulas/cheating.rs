//! Clients that look for a way to gain from time, dice or arguments.

use super::{SEASON, VILLAGE, amounts, commit, set};
use crate::prelude::*;

#[apply(on_every_setup!)]
async fn a_streak_claimed_under_many_ids_at_the_start_of_the_day_pays_once(setup: Setup) {
    let game = Game::start(setup, SEASON).await;
    let alice = game.player("alice").await;
    alice.act("daily").await.applied();
    game.advance("15h").await;
    let replies = at_once((0..40).map(|_| alice.act("daily"))).await;
    assert_eq!(tally(&replies), "1 applied, 39 condition_not_met");
    assert_eq!(amounts(&alice, ["streak", "gold"]).await, [2, 30]);
}

#[apply(on_every_setup!)]
async fn a_speed_up_raced_with_the_timers_end_is_paid_at_most_once_and_builds_once(setup: Setup) {
    let game = Game::start(setup, VILLAGE).await;
    let chief = game.player("chief").await;
    set(&chief, json!({"wood": 150})).await;
    chief.act("start_barn").await.applied();
    game.advance("599s").await;
    let race = at_once((0..40).map(|n| chief.act(["hurry", "finish_barn"][n % 2])));
    let (replies, _) = tokio::join!(race, game.advance("1s"));
    assert!([200, 409].contains(&chief.act("finish_barn").await.status));
    let hurried = replies.iter().filter(|r| r.status == 200 && r.body["action"] == "hurry").count();
    assert!(hurried <= 1);
    assert_eq!(amounts(&chief, ["gems", "barns"]).await, [10 - hurried as i64, 1]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn many_holds_opened_at_once_under_one_condition_are_one(setup: Setup) {
    let economy = r#"stats.done = {}
        actions.quest = { when = "done == 0", reward = { done = 1 }, hold = { timeout = "1h" } }"#;
    let game = Game::start(setup, economy).await;
    let alice = game.player("alice").await;
    let replies = at_once((0..30).map(|_| alice.act("quest"))).await;
    assert_eq!(tally(&replies), "1 applied, 29 too_many_holds");
}

#[tokio::test]
async fn arguments_that_are_negative_huge_missing_or_extra_pay_nothing() {
    let game = Game::start(Setup::Sqlite, SEASON).await;
    let alice = game.player("alice").await;
    let hold = alice.hold("match").await;
    game.advance("30s").await;
    for args in [
        json!({"score": -1}),
        json!({"score": i64::MAX}),
        json!({"score": "9"}),
        json!({}),
        json!({"score": 1, "xp": 9}),
    ] {
        commit(&alice, &hold, args).await.refused("bad_argument");
    }
    let many: Value = (0..17).map(|n| (format!("a{n}"), n)).collect();
    for args in [
        json!({"score": 1.5}),
        json!({"score": 1e300}),
        json!({"score": [1]}),
        json!({"a b": 1}),
        many,
    ] {
        commit(&alice, &hold, args).await.bad_request("args");
    }
    let (id, path) = (new_id(), format!("/holds/{hold}/commit"));
    let with = |score| alice.by_key().post(&path, json!({"id": id, "args": {"score": score}}));
    assert_eq!(with(10).await.applied()["args"], json!({"score": 10}));
    with(5000).await.problem(422, "id_reused");
    assert_eq!(alice.amount("xp").await, 1);
}

#[tokio::test]
async fn a_roll_cannot_be_seen_and_then_taken_back() {
    let economy = r#"stats = { gold = { initial = 3 }, gems = {} }
        actions.dig = { cost = { gold = "1 + 9 * (gems > 0)" }, reward = { gems = "random(0, 1e9)" }, max_quantity = 3 }
        actions.trip = { reward = { gems = "random(1, 1e9)" }, hold = { timeout = "1h" } }
        actions.if_lucky = { requires = { gems = 900_000_000 } }"#;
    let game = Game::start(Setup::Sqlite, economy).await;
    let alice = game.player("alice").await;

    let started = alice.act("trip").await.applied();
    assert_eq!(alice.state().await["state"]["holds"][0]["payout"]["reward"], json!({}));
    let lucky = || json!({"id": new_id(), "action": "if_lucky"});
    for first in [
        json!({"id": new_id(), "action": "dig"}),
        json!({"id": new_id(), "hold": started["id"], "end": "commit"}),
    ] {
        let synced =
            alice.post("/sync", json!({"commands": [first, lucky()], "atomic": true})).await.ok();
        assert_eq!(synced["results"][0]["body"]["code"], "not_allowed");
    }
    assert_eq!(
        alice.end(started["id"].as_str().unwrap(), "release").await.applied()["changes"],
        json!([])
    );

    // The first roll makes the second unit too dear, and the first stands all the same.
    assert_eq!(alice.act_times(3, "dig").await.applied()["quantity"], 1);
    assert_eq!(alice.amount("gold").await, 2);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn amounts_parked_in_a_hold_are_lost_at_a_set_and_a_reset_and_the_books_agree(setup: Setup) {
    let economy = r#"stats = { gold = { initial = 50 }, points = { reset = "week" } }
        actions.park = { cost = { gold = 50, points = 50 }, hold = { timeout = "30d" } }
        actions.prestige = { set = { gold = 5 } }"#;
    let game = Game::start(setup, economy).await;
    let alice = game.player("alice").await;
    set(&alice, json!({"points": 50})).await;
    let hold = alice.hold("park").await;
    alice.act("prestige").await.applied();
    alice.end(&hold, "commit").await.refused("unknown_hold");
    assert_eq!(amounts(&alice, ["gold", "points"]).await, [0, 0]);
    set(&alice, json!({"gold": 50, "points": 50})).await;
    let hold = alice.hold("park").await;
    game.advance("7d").await;
    alice.end(&hold, "commit").await.refused("unknown_hold");
    assert_eq!(amounts(&alice, ["gold", "points"]).await, [50, 0]);
    game.audit().await;
}
