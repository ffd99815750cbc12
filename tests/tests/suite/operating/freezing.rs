//! Freezing a player.

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn a_frozen_player_spends_and_sends_nothing_but_still_gets_what_is_due(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let (earlier, blocked) = (new_id(), new_id());
    let quest = alice.act_as(&earlier, "quest").await;
    assert_eq!(alice.administer("/freeze", json!({})).await.applied()["kind"], "freeze");
    assert_eq!(alice.state().await["frozen"], true);

    let refused = alice.act_as(&blocked, "quest").await;
    refused.refused("frozen");
    alice.act("no_such_action").await.refused("frozen");
    alice.by_key().act("quest").await.refused("frozen");
    game.transfer(&alice, &bob, json!({"gems": 1})).await.refused("frozen");

    alice.act_as(&earlier, "quest").await.repeats(&quest);
    alice.by_key().act("watched_ad").await.applied();
    alice.add("gems", 5).await.applied();
    alice.administer("/reversals", json!({"receipt": earlier})).await.applied();
    game.transfer(&bob, &alice, json!({"gems": 1})).await.applied();
    assert_eq!((alice.amount("gems").await, alice.amount("gold").await), (16, 0));

    assert_eq!(alice.administer("/unfreeze", json!({})).await.applied()["kind"], "unfreeze");
    alice.act("quest").await.applied();
    alice.act_as(&blocked, "quest").await.repeats(&refused);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_frozen_player_cannot_end_a_hold_and_it_times_out(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let alice = game.player("alice").await;
    let vault = alice.hold("enter_vault").await;
    alice.administer("/freeze", json!({})).await.applied();
    alice.end(&vault, "commit").await.refused("frozen");
    game.advance("60s").await;
    assert_has(&alice.state().await, json!({"frozen": true, "holds": []}));
    assert_eq!(game.pool("vault").await, 1);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_late_repeat_of_a_freeze_does_not_freeze_again(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.administer("/freeze", json!({"reason": " "})).await.bad_request("reason");
    let freeze = json!({"id": new_id()});
    let first = alice.administer("/freeze", freeze.clone()).await;
    alice.administer("/unfreeze", freeze.clone()).await.problem(422, "id_reused");
    alice.administer("/unfreeze", json!({})).await.applied();
    alice.administer("/freeze", freeze).await.repeats(&first);
    alice.act("spend").await.applied();
    game.audit().await;
}
