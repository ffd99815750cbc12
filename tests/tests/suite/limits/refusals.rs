//! The budgets for refusals.

use super::capped;
use crate::prelude::*;

/// The limit on commands is out of the way, so any 429 is about refusals.
async fn game() -> Game {
    capped(POINTS).rate_limit(Some(1_000_000)).flags(&["--guests"]).start().await
}

/// Sends hundreds of refusals until the answer is 429, and says how many were answered before.
async fn flood(player: &Player) -> usize {
    for sent in (0..3000).step_by(100) {
        let reply = player.sync(Player::repeated("splurge", 100)).await;
        if reply.status != 200 {
            reply.problem(429, "rate_limited");
            assert!(reply.header("retry-after").is_some());
            return sent;
        }
    }
    panic!("the flood of {} was not stopped", player.name);
}

/// Sends refusals until one is not stored, which a budget that is nearly spent soon brings about.
async fn first_unstored(player: &Player) -> String {
    for _ in 0..500 {
        let id = new_id();
        let reply = player.act_as(&id, "splurge").await;
        if reply.status != 409 {
            reply.problem(429, "rate_limited");
            player.by_key().get(&format!("/receipts/{id}")).await.problem(404, "not_found");
            return id;
        }
    }
    panic!("every refusal of {} was stored", player.name);
}

#[tokio::test]
async fn a_long_offline_queue_is_refused_whole_and_a_flood_gets_429_with_nothing_stored() {
    let game = game().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let stored = flood(&alice).await;
    assert!(stored >= 1000, "only {stored} were stored");
    assert_eq!(alice.version().await, 1 + stored as i64);
    first_unstored(&alice).await;
    bob.act("splurge").await.refused("insufficient");
    alice.by_key().act("splurge").await.refused("insufficient");
}

#[tokio::test]
async fn the_guests_of_one_address_share_a_budget_that_stops_only_their_refusals() {
    let game = game().await;
    let mut stored = 0;
    while let more @ 1000.. = flood(&game.new_guest().await.0).await {
        stored += more;
        assert!(stored < 10_000, "each new guest brings a new budget");
    }
    assert!(stored >= 4000, "only {stored} were stored");
    game.player("alice").await.act("splurge").await.refused("insufficient");

    // What comes before the refusal stands, and what comes after it waits with it.
    let mut neighbour = game.new_guest().await.0;
    let command = |action| json!({"id": new_id(), "action": action});
    let queue = json!([command("spend"), command("splurge"), command("spend")]);
    while neighbour.sync(queue.clone()).await.status == 200 {
        flood(&neighbour).await;
        neighbour = game.new_guest().await.0;
    }
    assert_has(&neighbour.state().await, json!({"version": 2, "stats": {"spent": {"amount": 1}}}));
    neighbour.act("spend").await.applied();
    eventually("the queue gets through", async || {
        neighbour.sync(queue.clone()).await.status == 200
    })
    .await;
    let results = json!([{"status": 200}, {"status": 409}, {"status": 200}]);
    assert_has(&neighbour.by_key().sync(queue).await.ok()["results"], results);
    assert_eq!(neighbour.amount("spent").await, 3);
}

#[tokio::test]
async fn a_frozen_players_flood_soon_stops_being_stored_and_unfreezing_ends_that() {
    let game = game().await;
    let alice = game.player("alice").await;
    alice.administer("/freeze", json!({})).await.applied();
    let first = (new_id(), "spend");
    let refused = alice.act_as(&first.0, first.1).await;
    assert!((200..=300).contains(&flood(&alice).await));
    let id = first_unstored(&alice).await;
    alice.act_as(&first.0, first.1).await.repeats(&refused);

    alice.administer("/unfreeze", json!({})).await.applied();
    alice.act_as(&id, "splurge").await.refused("insufficient");
    alice.act("spend").await.applied();
    game.audit().await;
}
