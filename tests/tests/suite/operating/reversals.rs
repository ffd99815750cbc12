//! Undoing an action or an adjustment.

use crate::prelude::*;

fn reverse(player: &Player, receipt: &Value) -> Call {
    player.administer("/reversals", json!({"receipt": receipt["id"]}))
}

#[apply(on_every_setup!)]
async fn a_reversal_undoes_the_recorded_amounts_and_not_what_time_added(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.act_times(3, "quest").await.applied();
    game.advance("10m").await;
    let quest = alice.act("quest").await.applied();
    assert_eq!(changes(&quest, "energy"), ["regen +2 = 7", "cost -5 = 2"]);
    game.publish(&RPG.replace("gold = 10", "gold = 25")).await.ok();

    let reversal = reverse(&alice, &quest).await.applied();
    assert_has(&reversal, json!({"kind": "reversal", "actor": "key:admin", "reason": "a test"}));
    assert_eq!(changes(&reversal, "energy"), ["reversal +5 = 7"]);
    assert_eq!(changes(&reversal, "gold"), ["reversal -10 = 30"]);
    assert_eq!(changes(&reversal, "xp"), ["reversal -3 = 9"]);
    let again = alice.send(json!({"id": quest["id"], "action": "quest"})).await;
    assert!(again.is_replayed());
    assert_eq!(again.body, quest);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn racing_reversals_undo_a_receipt_once(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let fine = alice.add("gems", -4).await.applied();
    let replies = at_once((0..20).map(|_| reverse(&alice, &fine))).await;
    assert_eq!(tally(&replies), "19 already_reversed, 1 applied");
    let won = replies.iter().find(|reply| reply.status == 200).unwrap();
    let repeat = json!({"id": won.body["id"], "receipt": fine["id"]});
    alice.administer("/reversals", repeat).await.repeats(won);
    assert_eq!(alice.amount("gems").await, 10);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_gain_that_is_spent_is_taken_back_only_in_part_and_only_when_asked(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let gift = alice.administer("/adjustments", json!({"add": {"gold": 50, "xp": 7}})).await;
    let gift = gift.applied();
    alice.add("gold", -30).await.applied();
    assert_eq!(reverse(&alice, &gift).await.refused("insufficient")["stat"], "gold");
    assert_eq!(alice.amount("xp").await, 7);

    let partial =
        || alice.administer("/reversals", json!({"receipt": gift["id"], "partial": true}));
    let reversal = partial().await.applied();
    assert_eq!(changes(&reversal, "gold"), ["reversal -20 = 0"]);
    assert_eq!(changes(&reversal, "xp"), ["reversal -7 = 0"]);
    assert_eq!(reversal["shortfall"], json!({"gold": 30}));
    alice.add("gold", 30).await.applied();
    partial().await.refused("already_reversed");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn only_an_applied_action_or_adjustment_without_hold_take_or_free_is_undone(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.act("buy_crown").await.refused("insufficient");
    let gift = alice.add("coins", 5).await.applied();
    reverse(&alice, &gift).await.applied();
    let funds = alice.add("coins", 1000).await.applied();
    let level = alice.hold("play_level").await;
    alice.by_key().end(&level, "commit").await.applied();
    alice.act("buy_crown").await.applied();
    alice.act("endless_lives").await.applied();
    game.transfer(&alice, &bob, json!({"coins": 1})).await.applied();

    let before = alice.state().await["stats"].clone();
    for receipt in alice.history().await.iter().filter(|receipt| receipt["kind"] != "adjustment") {
        reverse(&alice, receipt).await.refused("not_reversible");
    }
    assert_eq!(alice.state().await["stats"], before);
    assert_ne!(reverse(&bob, &funds).await.status, 200, "another player's receipt");
    assert_eq!(bob.amount("coins").await, 101);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_reversal_takes_back_the_loot_that_was_rolled_and_leaves_counters(setup: Setup) {
    let economy = PUZZLE.replace("loot = [", "count = { levels_won = 3 }\nloot = [");
    let game = Game::start(setup, &economy).await;
    let alice = game.player("alice").await;
    let chest = alice.act("open_chest").await.applied();
    reverse(&alice, &chest).await.applied();
    assert_eq!(alice.amount("coins").await, 100);
    assert_eq!(game.counter("levels_won", "").await, 3);
    game.audit().await;
}
