//! Sending a queue of commands in one request.

use crate::prelude::*;

fn action(name: &str) -> Value {
    json!({"id": new_id(), "action": name})
}

#[apply(on_every_setup!)]
async fn commands_run_in_order_and_are_judged_one_by_one(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let commands = json!([
        action("arena"),
        action("quest"),
        {"id": "not-a-uuid", "action": "quest"},
        {"id": new_id(), "action": "quest", "cost": {}},
        17,
        action("quest"),
        action("arena"),
    ]);
    let expected = json!({
        "results": [
            {"status": 409, "body": {"code": "requirement_not_met", "receipt": {"seq": 2}}},
            {"status": 200, "replayed": false, "body": {"seq": 3}},
            {"status": 400, "body": {"code": "bad_request"}},
            {"status": 400, "body": {"code": "bad_request"}},
            {"status": 400, "body": {"code": "bad_request"}},
            {"status": 200, "replayed": false, "body": {"seq": 4}},
            {"status": 200, "replayed": false, "body": {"seq": 5}},
        ],
        "player": {"version": 5, "stats": {"gold": {"amount": 60}, "energy": {"amount": 8}}},
    });
    assert_has(&alice.sync(commands).await.ok(), expected);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_sync_and_the_single_route_repeat_each_other(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let commands = [action("spend"), action("splurge"), action("spend")];
    let first = alice.send(commands[0].clone()).await.applied();
    let second = alice.send(commands[1].clone()).await.with_status(409);
    let answer = alice.sync(json!(commands)).await.ok();
    let expected = json!([
        {"status": 200, "replayed": true, "body": first},
        {"status": 409, "replayed": true, "body": second},
        {"status": 200, "replayed": false},
    ]);
    assert_has(&answer["results"], expected);

    let third = alice.send(commands[2].clone()).await;
    assert!(third.is_replayed());
    assert_eq!(third.applied(), answer["results"][2]["body"]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn one_queue_sent_from_several_tabs_at_once_runs_once_and_in_order(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let queue: Vec<_> = (0..15).map(|_| action("spend")).collect();
    for reply in at_once((0..6).map(|_| alice.sync(json!(queue)))).await {
        let answer = reply.ok();
        assert_eq!(answer["player"]["version"], 16);
        for (place, result) in answer["results"].as_array().unwrap().iter().enumerate() {
            assert_eq!(result["status"], if place < 10 { 200 } else { 409 });
        }
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_sync_starts_and_ends_a_hold(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    let (level, vault) = (action("play_level"), action("enter_vault"));
    let end = |hold: &Value, end| json!({"id": new_id(), "hold": hold["id"], "end": end});
    let commands = json!([
        level,
        vault,
        end(&level, "commit"),
        end(&level, "win"),
        end(&level, "forfeit"),
        end(&vault, "release"),
        action("play_level"),
    ]);
    let expected = json!({
        "results": [
            {"status": 200},
            {"status": 200},
            {"status": 409, "body": {"code": "not_allowed"}},
            {"status": 400},
            {"status": 200, "body": {"kind": "forfeit"}},
            {"status": 200, "body": {"kind": "release"}},
            {"status": 200},
        ],
        "player": {"stats": {"lives": {"amount": 3, "held": 1}}, "holds": [{"action": "play_level"}]},
    });
    assert_has(&alice.sync(commands).await.ok(), expected);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_sync_takes_from_none_to_a_hundred_commands(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.newcomer("alice");
    let spends = |count| (0..count).map(|_| action("spend")).collect();
    let expected = json!({"results": [], "player": {"version": 1}});
    assert_has(&alice.sync(spends(0)).await.ok(), expected);
    alice.sync(spends(101)).await.bad_request("100");
    assert_eq!(alice.sync(spends(100)).await.ok()["player"]["version"], 101);
    game.audit().await;
}
