//! Holds that nobody ends.

use crate::holds::{HOLDS, lives};
use crate::prelude::*;

async fn timeouts_of(player: &Player) -> Vec<Value> {
    let mut receipts = player.history().await;
    receipts.retain(|receipt| receipt["kind"] == "timeout");
    receipts
}

#[apply(on_one_setup!)]
async fn a_commit_wins_until_the_instant_of_the_timeout(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let (early, late) = (alice.hold("wager").await, alice.hold("wager").await);
    game.advance("599s").await;
    alice.end(&early, "commit").await.applied();
    game.advance("1s").await;
    alice.end(&late, "commit").await.refused("unknown_hold");
    assert_eq!(lives(&alice).await, (4, 0));
    assert_eq!(alice.amount("stars").await, 1);
    assert_eq!(timeouts_of(&alice).await.len(), 1);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_commit_that_races_the_timeout_ends_the_hold_once(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    for round in 0..10 {
        let player = game.player(&format!("player-{round}")).await;
        let hold = player.hold("ranked").await;
        let commit = player.by_key().end(&hold, "commit");
        let (_, commit, _) = tokio::join!(game.advance("10m"), commit, player.state());
        let stars = player.amount("stars").await;
        let outcome = (lives(&player).await, stars, timeouts_of(&player).await.len());
        if commit.status == 200 {
            assert_eq!(outcome, ((4, 0), 1, 0));
        } else {
            commit.refused("unknown_hold");
            assert_eq!(outcome, ((5, 0), 0, 1));
        }
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn every_read_sees_a_timeout_from_its_instant_and_it_gets_one_receipt(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    alice.hold("ranked").await;
    for _ in 0..2 {
        let state = alice.get("?min_version=2").await.ok();
        assert_eq!(state["stats"]["lives"]["held"], 1);
    }
    let deadline_ms = game.advance("10m").await;
    for reply in at_once((0..20).map(|_| alice.get(""))).await {
        let expected = json!({"holds": [], "stats": {"lives": {"amount": 5, "held": 0}}});
        assert_has(&reply.ok(), expected);
    }
    let expected = json!([{
        "seq": 3, "actor": "system", "outcome": "applied", "at_ms": deadline_ms,
        "changes": [{"stat": "lives", "cause": "release", "delta": 1, "balance": 5}],
    }]);
    assert_has(&json!(timeouts_of(&alice).await), expected);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_forfeited_life_regenerates_from_the_deadline(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    alice.hold("wager").await;
    game.advance("39m").await;
    let expected = json!({"amount": 4, "held": 0, "next_at_ms": START_MS + 40 * MINUTE});
    assert_has(&alice.stat("lives").await, expected);
    assert_eq!(timeouts_of(&alice).await[0]["at_ms"], START_MS + 10 * MINUTE);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_lease_is_free_at_its_deadline_though_the_holder_never_returns(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let lapsed = alice.hold("enter_vault").await;
    game.advance("59s").await;
    bob.act("enter_vault").await.refused("sold_out");
    game.advance("1s").await;
    bob.act("enter_vault").await.applied();

    // The late holder cannot give back what is now someone else's.
    alice.end(&lapsed, "release").await.refused("unknown_hold");
    assert_eq!(game.pool("vault").await, 0);
    game.advance("60s").await;
    assert_eq!(game.pool("vault").await, 1);
    game.audit().await;
}

#[tokio::test]
async fn a_timeout_needs_no_redis() {
    let mut redis = Redis::start().await;
    let plan = Game::plan(Setup::TwoServers, PUZZLE).redis(&[&redis.url]);
    let game = plan.start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.hold("enter_vault").await;
    alice.hold("play_level").await;
    redis.kill().await;
    game.advance("20m").await;
    bob.act("enter_vault").await.applied();
    assert_eq!(lives(&alice).await, (4, 0));
    assert_eq!(timeouts_of(&alice).await.len(), 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_timeout_on_real_time_reaches_the_history_unasked(setup: Setup) {
    let economy = HOLDS.replace("\"10m\"", "\"1s\"");
    let game = Game::plan(setup, &economy).real_time().start().await;
    let alice = game.player("alice").await;
    let started = alice.act("wager").await.applied()["at_ms"].as_i64().unwrap();
    // Not through the API, where any read would end the hold itself.
    eventually("the timeout has a receipt", async || game.database.count("receipts").await == 3)
        .await;
    assert_eq!(timeouts_of(&alice).await[0]["at_ms"], started + SECOND);
    game.audit().await;
}
