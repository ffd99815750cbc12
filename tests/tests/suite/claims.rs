//! A claim is carried by one applied command in the whole ledger.

use crate::prelude::*;

fn order(player: &Player, claim: &str) -> Call {
    player.administer("/adjustments", json!({"add": {"points": 5}, "claim": claim}))
}

#[apply(on_every_setup!)]
async fn one_order_sent_for_many_players_at_once_pays_one(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let mut players = Vec::new();
    for number in 0..20 {
        players.push(game.player(&format!("p{number}")).await);
    }
    for claim in ["order-1", "order-2", "order-3"] {
        let replies = at_once(players.iter().map(|player| order(player, claim))).await;
        assert_eq!(tally(&replies), "19 already_claimed, 1 applied");
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_claim_is_used_only_by_an_applied_command_and_outlives_its_player(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let act = |id: &str, action| json!({"id": id, "action": action, "claim": "order-1"});
    alice.by_key().send(act(&new_id(), "splurge")).await.refused("insufficient");
    let id = new_id();
    let first = alice.by_key().send(act(&id, "spend")).await;
    assert_eq!(first.applied()["claim"], "order-1");
    alice.by_key().send(act(&id, "spend")).await.repeats(&first);
    let other = json!({"id": id, "action": "spend", "claim": "order-2"});
    alice.by_key().send(other).await.problem(422, "id_reused");
    assert!(alice.get(&format!("/receipts/{id}")).await.ok()["claim"].is_null());

    alice.erase().await.with_status(204);
    order(&bob, "order-1").await.refused("already_claimed");
    assert_eq!(bob.amount("points").await, 10);
}

#[tokio::test]
async fn only_a_key_claims_and_with_up_to_255_characters() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let own = json!({"id": new_id(), "action": "spend", "claim": "order-1"});
    alice.send(own).await.bad_request("claim");
    order(&alice, "").await.bad_request("claim");
    order(&alice, &"é".repeat(256)).await.bad_request("255");
    order(&alice, &"é".repeat(255)).await.applied();
    order(&alice, "order-1").await.applied();
}
