//! `statledger prune`.

use std::cell::Cell;

use uuid::{NoContext, Timestamp, Uuid};

use super::grant::{crowd, grant};
use crate::prelude::*;

const PRUNE: [&str; 3] = ["prune", "--older-than", "90d"];

fn id_made_at(at_ms: i64) -> String {
    let seconds = (at_ms / SECOND).try_into().unwrap();
    Uuid::new_v7(Timestamp::from_unix(NoContext, seconds, 0)).to_string()
}

#[apply(on_every_setup!)]
async fn a_pruned_id_is_expired_for_good_and_the_checkpoint_explains_the_rest(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.newcomer("alice");
    // The last comes from a client whose clock is years ahead.
    let old = [new_id(), id_made_at(START_MS), id_made_at(START_MS + 900 * DAY)];
    for id in &old {
        alice.act_as(id, "spend").await.applied();
    }
    let refused = new_id();
    alice.act_as(&refused, "splurge").await.refused("insufficient");
    let now = game.advance("91d").await;
    let recent = id_made_at(now);
    let kept = alice.act_as(&recent, "spend").await;
    let before = alice.state().await;
    assert!(game.command(&PRUNE).await.succeeded().contains("pruned: 5"));

    assert_eq!(alice.state().await, before);
    let page = alice.get("/receipts").await.ok();
    let checkpoint = json!({"seq": 5, "amounts": {"points": 7, "spent": 3}});
    assert_has(&page, json!({"receipts": [kept.body], "checkpoint": checkpoint}));
    alice.add("points", 100).await.applied();
    for id in &old {
        alice.act_as(id, "spend").await.problem(410, "id_expired");
        alice.get(&format!("/receipts/{id}")).await.problem(410, "id_expired");
    }
    alice.act_as(&refused, "splurge").await.problem(410, "id_expired");
    alice.act_as(&recent, "spend").await.repeats(&kept);
    alice.act_as(&id_made_at(now), "spend").await.applied();
    assert_eq!(alice.amount("spent").await, 5);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_version_7_id_needs_no_record_to_stay_expired(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.newcomer("alice");
    let ids: Vec<_> = (0..30).map(|_| id_made_at(START_MS)).collect();
    let spends = || at_once(ids.iter().map(|id| alice.act_as(id, "spend")));
    spends().await;
    game.advance("91d").await;
    game.command(&PRUNE).await.succeeded();
    assert!(game.database.count("receipts").await <= 1, "more than the creation's id is left");
    assert_eq!(tally(&spends().await), "30 id_expired");
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_long_history_is_pruned_in_steps_and_a_damaged_one_beside_it_is_left(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let [alice, bob, carol] = ["alice", "bob", "carol"].map(|name| game.newcomer(name));
    for player in [&alice, &bob, &carol] {
        player.act("spend").await.applied();
    }
    carol.act_hundreds(10, "splurge").await;
    game.database.sql("DELETE FROM receipts WHERE player = 'bob' AND seq = 1").await;
    game.advance("91d").await;
    carol.act("spend").await.applied();
    game.command(&PRUNE).await.failed_saying(&["pruned: 1004.", "bob", "receipt 1 is missing"]);
    let page = json!({"receipts": [{"seq": 1003}], "next": null, "checkpoint": {"seq": 1002}});
    assert_has(&carol.get("/receipts").await.ok(), page);
    assert_eq!(game.database.count("receipts WHERE seq IS NOT NULL").await, 2);
}

#[apply(on_both_stores!)]
async fn open_holds_limits_and_cooldowns_outlast_their_receipts(setup: Setup) {
    let economy = r#"
        stats.gold.initial = 10
        pools.plots.initial = 1
        actions.welcome = { reward = { gold = 1 }, limit = { times = 1, per = "ever" } }
        actions.feast = { reward = { gold = 1 }, cooldown = "100d" }
        actions.rent = { cost = { gold = 5 }, take = { plots = 1 }, hold = { timeout = "100d" } }
    "#;
    let game = Game::start(setup, economy).await;
    let alice = game.newcomer("alice");
    alice.act("welcome").await.applied();
    alice.act("feast").await.applied();
    let rent = alice.hold("rent").await;
    game.advance("91d").await;
    assert!(game.command(&PRUNE).await.succeeded().contains("pruned: 4"));
    game.audit().await;

    alice.act("welcome").await.refused("limit_reached");
    assert_eq!(
        alice.act("feast").await.refused("cooling_down")["ready_at_ms"],
        START_MS + 100 * DAY
    );
    assert_eq!(changes(&alice.end(&rent, "release").await.applied(), "gold"), ["release +5 = 12"]);
    assert_eq!(game.pool("plots").await, 1);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn killed_again_and_again_it_leaves_a_sound_ledger_and_frees_no_id(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let (players, rows) = (1200, crowd(1200));
    grant(&game, &rows, "june", &["--create"]).await.succeeded();
    game.advance("91d").await;
    let left = async || game.database.count("receipts WHERE seq IS NOT NULL").await;
    let mut kills = 0;
    while let before @ 1.. = left().await {
        let mut prune = game.spawn(&PRUNE);
        if kills == 4 {
            assert!(prune.wait().await.unwrap().success());
        }
        eventually("some receipts are pruned", async || left().await < before).await;
        prune.kill().await.unwrap();
        kills += usize::from(left().await > 0);
        game.audit().await;
        grant(&game, &rows, "june", &[]).await.failed_saying(&["Granted: 0."]);
    }
    assert!(kills > 0, "it was killed too late");
    assert_eq!(game.database.count("players WHERE version = 2").await, players);
}

#[apply(on_every_setup!)]
async fn a_repeat_that_races_with_it_gets_the_receipt_or_410_and_never_runs(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let mut sent = Vec::new();
    for number in 0..30 {
        let player = game.newcomer(&format!("p{number}"));
        for id in [new_id(), id_made_at(START_MS)] {
            let first = player.act_as(&id, "spend").await;
            sent.push((player.clone(), id, first));
        }
    }
    game.advance("91d").await;
    let is_pruned = Cell::new(false);
    let prune = async {
        game.command(&PRUNE).await.succeeded();
        is_pruned.set(true);
    };
    let repeat = async {
        let mut is_last = false;
        while !is_last {
            is_last = is_pruned.get();
            let repeats = at_once(sent.iter().map(|(player, id, _)| player.act_as(id, "spend")));
            for (repeat, (.., first)) in repeats.await.iter().zip(&sent) {
                match repeat.status {
                    410 => drop(repeat.problem(410, "id_expired")),
                    _ => repeat.repeats(first),
                }
            }
        }
    };
    tokio::join!(prune, repeat);
    assert_eq!(game.database.count("receipts WHERE seq IS NOT NULL").await, 0);
    assert_eq!(game.database.count("players WHERE version = 3").await, 30);
    game.audit().await;
}
