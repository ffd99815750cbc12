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

#[apply(on_one_setup!)]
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

#[apply(on_one_setup!)]
async fn only_an_applied_action_or_adjustment_without_hold_or_take_is_undone(setup: Setup) {
    let game = Game::start(setup, PUZZLE).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.act("buy_crown").await.refused("insufficient");
    let gift = alice.add("coins", 5).await.applied();
    reverse(&alice, &gift).await.applied();
    let funds = alice.add("coins", 1000).await.applied();
    let level = alice.hold("play_level").await;
    alice.by_key().end(&level, "commit").await.applied();
    alice.act("buy_crown").await.applied();
    game.transfer(&alice, &bob, json!({"coins": 1})).await.applied();

    let before = alice.state().await["stats"].clone();
    for receipt in alice.history().await.iter().filter(|receipt| receipt["kind"] != "adjustment") {
        let why = match (receipt["kind"].as_str(), receipt["action"].as_str()) {
            _ if receipt["outcome"] == "refused" => "refused",
            (Some("action"), Some("play_level")) => "hold",
            (Some("action"), _) => "stock",
            _ => "kind",
        };
        let reply = reverse(&alice, receipt).await;
        assert_eq!(reply.refused("not_reversible")["why"], why, "{receipt}");
        assert!(reply.body["detail"].as_str().unwrap().contains("cannot be reversed: "));
    }
    assert_eq!(alice.state().await["stats"], before);
    assert_ne!(reverse(&bob, &funds).await.status, 200, "another player's receipt");
    assert_eq!(bob.amount("coins").await, 101);
    game.audit().await;
}

#[apply(on_one_setup!)]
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

const PASSES: &str = r#"
    stats.gems = {}
    stats.gold = { initial = 100 }
    actions.pack = { reward = { gems = 500 }, caller = "server" }
    actions.park = { cost = { gems = 200 }, hold = { timeout = "1h" } }
    actions.pass = { cost = { gold = 10 }, free = { gems = "2h" } }
    actions.offer = { cost = { gold = 10 }, reward = { gems = 1 }, cooldown = "1d", limit = { times = 1, per = "ever" } }
"#;

#[apply(on_one_setup!)]
async fn a_partial_reversal_first_releases_the_holds_that_hide_the_gain(setup: Setup) {
    let game = Game::start(setup, PASSES).await;
    let alice = game.player("alice").await;
    let pack = alice.by_key().act("pack").await.applied();
    let holds = [alice.hold("park").await, alice.hold("park").await];
    let body = json!({"receipt": pack["id"], "partial": true});
    let reversal = alice.administer("/reversals", body).await.applied();
    assert_eq!(changes(&reversal, "gems"), ["reversal -500 = 0"]);
    let history = alice.history().await;
    assert_eq!(history.iter().filter(|receipt| receipt["kind"] == "release").count(), 2);
    alice.end(&holds[0], "release").await.refused("unknown_hold");
    assert_has(&alice.stat("gems").await, json!({"amount": 0, "held": 0}));
    game.audit().await;
}

#[tokio::test]
async fn a_reversal_takes_back_the_free_time_that_its_action_gave_at_most_to_now() {
    let game = Game::start(Setup::Sqlite, PASSES).await;
    let alice = game.player("alice").await;
    let passes = [alice.act("pass").await.applied(), alice.act("pass").await.applied()];
    game.advance("1h").await;
    reverse(&alice, &passes[0]).await.applied();
    assert_eq!(alice.stat("gems").await["free_until_ms"], START_MS + 2 * 3_600_000);
    let body = json!({"receipt": passes[1]["id"], "refund": false});
    alice.administer("/reversals", body).await.applied();
    assert!(alice.stat("gems").await["free_until_ms"].is_null());
    assert_eq!(alice.amount("gold").await, 90);
    game.audit().await;
}

#[tokio::test]
async fn support_clears_a_cooldown_and_a_limit_by_adjustment_or_with_a_reversal() {
    let game = Game::start(Setup::Sqlite, PASSES).await;
    let alice = game.player("alice").await;
    let first = alice.act("offer").await.applied();
    reverse(&alice, &first).await.applied();
    alice.act("offer").await.refused("limit_reached");
    alice.administer("/adjustments", json!({"clear": ["ofer"]})).await.refused("unknown_action");
    let cleared = alice.administer("/adjustments", json!({"clear": ["offer"]})).await.applied();
    assert_eq!(cleared["cleared"], json!(["offer"]));
    let second = alice.act("offer").await.applied();
    alice.administer("/reversals", json!({"receipt": second["id"], "clear": true})).await.applied();
    alice.act("offer").await.applied();
}
