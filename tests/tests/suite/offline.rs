//! Commands that a player places in the recent past.

use crate::prelude::*;

const ECONOMY: &str = r#"
offline = "8h"
windows.sale = { at = "12:00", for = "30m" }
stats.energy = { initial = 10, cap = 10, regen = { amount = 1, every = "1m" } }
stats.gold = { initial = 10 }
pools.seats = { initial = 1 }
actions.dig = { cooldown = "1m", reward = { gold = 1 } }
actions.quest = { cost = { energy = 10 }, reward = { gold = 1 } }
actions.buy = { cost = { gold = "if(during(sale), 1, 5)" } }
actions.daily = { reward = { gold = 5 }, limit = { times = 1, per = "day" }, offline = false }
actions.dungeon = { cost = { energy = 5 }, reward = { gold = 50 }, hold = { timeout = "10m" } }
actions.duel = { hold = { timeout = "10m" }, offline = false }
actions.raid = { hold = { timeout = "10m", settled_by = "server" } }
actions.sit = { take = { seats = 1 }, hold = { timeout = "10m" } }
"#;

/// A command that was made so many minutes after the start.
fn made(action: &str, minutes: i64) -> Value {
    json!({"id": new_id(), "action": action, "made_at_ms": START_MS + minutes * MINUTE})
}

fn won(hold: &str, minutes: i64) -> Value {
    json!({"id": new_id(), "hold": hold, "end": "commit", "made_at_ms": START_MS + minutes * MINUTE})
}

/// For each command its outcome or code, and the minute at which it was judged.
async fn judged(player: &Player, commands: impl IntoIterator<Item = Value>) -> Vec<String> {
    let reply = player.sync(commands.into_iter().collect()).await.ok();
    let judged = |result: &Value| {
        let body = &result["body"];
        let at_ms = body.get("receipt").unwrap_or(body)["at_ms"].as_i64().unwrap();
        let outcome = body.get("code").unwrap_or(&body["outcome"]).as_str().unwrap();
        format!("{outcome} at {}", (at_ms - START_MS) / MINUTE)
    };
    reply["results"].as_array().unwrap().iter().map(judged).collect()
}

async fn start(setup: Setup) -> (Game, Player) {
    let game = Game::start(setup, ECONOMY).await;
    let alice = game.player("alice").await;
    (game, alice)
}

#[apply(on_every_setup!)]
async fn forty_minutes_on_a_train_allow_forty_uses(setup: Setup) {
    let (game, alice) = start(setup).await;
    let now_ms = game.advance("40m").await;
    // Neither a read nor the end of a batch moves the player's time.
    alice.get("").await.ok();
    for minutes in [0..20, 20..40] {
        let expected: Vec<_> = minutes.clone().map(|at| format!("applied at {at}")).collect();
        assert_eq!(judged(&alice, minutes.map(|at| made("dig", at))).await, expected);
    }
    assert_eq!(alice.amount("gold").await, 50);
    assert_eq!(alice.history().await[1]["arrived_at_ms"], now_ms);
    assert!(alice.act("quest").await.applied().get("arrived_at_ms").is_none());
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_claimed_time_is_moved_into_the_span_that_is_open(setup: Setup) {
    let (game, alice) = start(setup).await;
    game.advance("10h").await;
    let queue = [made("quest", 0), made("quest", 10), made("quest", 300), made("quest", 200)];
    let expected =
        ["applied at 120", "insufficient at 120", "applied at 300", "insufficient at 300"];
    assert_eq!(judged(&alice, queue).await, expected);
    for made_at_ms in [i64::MIN, i64::MAX] {
        let receipt =
            alice.send(json!({"id": new_id(), "action": "dig", "made_at_ms": made_at_ms}));
        let minutes = if made_at_ms < 0 { 300 } else { 600 };
        assert_eq!(receipt.await.applied()["at_ms"], START_MS + minutes * MINUTE);
    }
    assert_eq!(judged(&game.newcomer("bob"), [made("dig", 300)]).await, ["applied at 600"]);
}

#[apply(on_one_setup!)]
async fn the_time_is_no_part_of_a_command_and_only_a_players_counts(setup: Setup) {
    let (game, alice) = start(setup).await;
    game.advance("1h").await;
    let mut command = made("dig", 10);
    let first = alice.send(command.clone()).await;
    command["made_at_ms"] = json!(START_MS + 50 * MINUTE);
    alice.send(command).await.repeats(&first);
    assert_eq!(judged(&alice, [made("dig", 20)]).await, ["applied at 20"]);
    assert_eq!(judged(&alice.by_key(), [made("dig", 30)]).await, ["applied at 60"]);

    game.publish(&ECONOMY.replace("offline = \"8h\"", "")).await.ok();
    game.advance("1h").await;
    assert_eq!(judged(&alice, [made("dig", 90)]).await, ["applied at 120"]);
}

#[apply(on_every_setup!)]
async fn what_others_share_is_judged_on_arrival(setup: Setup) {
    let game = Game::start(setup, ECONOMY).await;
    for (number, action) in (1..).zip(["daily", "duel", "raid", "sit"]) {
        let player = game.player(action).await;
        game.advance("5m").await;
        let queue = [made(action, 5 * number - 3)];
        assert_eq!(judged(&player, queue).await, [format!("applied at {}", 5 * number)]);
    }
    let alice = game.player("alice").await;
    let duel = alice.hold("duel").await;
    game.advance("5m").await;
    assert_eq!(judged(&alice, [won(&duel, 21)]).await, ["applied at 25"]);
}

#[apply(on_one_setup!)]
async fn a_second_device_a_deduction_and_a_changed_action_close_the_past(setup: Setup) {
    let (game, alice) = start(setup).await;
    game.advance("1h").await;
    let queue = || [made("dig", 10), made("dig", 20)];
    assert_eq!(judged(&alice, queue()).await, ["applied at 10", "applied at 20"]);
    assert_eq!(judged(&alice, queue()).await, ["cooling_down at 20", "cooling_down at 20"]);

    alice.add("gold", -1).await.applied();
    game.advance("1h").await;
    let queue = [made("dig", 40), made("dig", 50), made("dig", 70)];
    assert_eq!(
        judged(&alice, queue).await,
        ["applied at 60", "cooling_down at 60", "applied at 70"]
    );

    game.publish(&ECONOMY.replace("reward = { gold = 1 }", "reward = { gold = 2 }")).await.ok();
    game.advance("1h").await;
    let receipt = alice.send(made("dig", 100)).await.applied();
    assert_has(&receipt, json!({"at_ms": START_MS + 2 * HOUR, "economy": 2}));
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_grant_a_refusal_and_an_unrelated_version_leave_the_past_open(setup: Setup) {
    let (mut game, alice) = start(setup).await;
    alice.act("quest").await.applied();
    game.advance("50m").await;
    let gift = alice.add("energy", 5).await.applied();
    assert_eq!(changes(&gift, "energy"), ["adjustment +5 = 5"]);
    alice.add("gold", -99).await.refused("insufficient");
    for gold in [6, 7] {
        game.publish(&ECONOMY.replace("gold = 5 }", &format!("gold = {gold} }}"))).await.ok();
    }
    game.advance("10m").await;
    game.restart().await;
    assert_eq!(alice.amount("energy").await, 15);
    game.audit().await;

    let expected: Vec<_> = (0..40).map(|at| format!("applied at {at}")).collect();
    assert_eq!(judged(&alice, (0..40).map(|at| made("dig", at))).await, expected);
    assert_eq!(judged(&alice, [made("quest", 45)]).await, ["applied at 45"]);
    assert_eq!((alice.amount("gold").await, alice.amount("energy").await), (52, 10));
    game.audit().await;

    let timeline = game.admin.get("/v1/admin/players/alice/timeline/energy").await.ok();
    let points = timeline["points"].as_array().unwrap();
    assert!(points.is_sorted_by_key(|point| point["at_ms"].as_i64()));
    assert!(points.iter().all(|point| point["unknown"] == false), "{points:?}");
    let of_gift = points.iter().find(|point| point["receipt"]["seq"] == gift["seq"]).unwrap();
    assert_has(of_gift, json!({"at_ms": START_MS + 50 * MINUTE, "amount": 10}));
}

#[apply(on_one_setup!)]
async fn a_sale_that_has_ended_holds_for_what_was_bought_in_it(setup: Setup) {
    let (game, alice) = start(setup).await;
    game.advance("1h").await;
    let at_sale_price = |minutes| {
        let mut command = made("buy", minutes);
        command["max_cost"] = json!({"gold": 1});
        command
    };
    let queue = [at_sale_price(29), at_sale_price(30)];
    assert_eq!(judged(&alice, queue).await, ["applied at 29", "price_changed at 30"]);
}

#[apply(on_every_setup!)]
async fn a_hold_begun_online_can_be_won_offline_while_reads_show_it_timed_out(setup: Setup) {
    let (game, alice) = start(setup).await;
    let hold = alice.hold("dungeon").await;
    game.advance("7h").await;
    assert_has(&alice.state().await, json!({"holds": [], "version": 2}));
    assert_eq!(alice.history().await.len(), 2);
    let path = format!("/holds/{hold}/commit");
    alice.post(&path, json!({"id": new_id(), "made_at_ms": START_MS + 9 * MINUTE})).await.applied();
    assert_eq!(alice.amount("gold").await, 60);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_timeout_waits_for_the_window_or_for_the_players_time_to_pass_it(setup: Setup) {
    let (game, alice) = start(setup).await;
    let bob = game.player("bob").await;
    let hold = alice.hold("dungeon").await;
    bob.hold("dungeon").await;
    let now_ms = game.advance("1h").await;
    let queue = [made("dig", 5), made("dig", 10), won(&hold, 9)];
    assert_eq!(
        judged(&alice, queue).await,
        ["applied at 5", "applied at 10", "unknown_hold at 10"]
    );
    let timeout =
        json!({"kind": "timeout", "at_ms": START_MS + 10 * MINUTE, "arrived_at_ms": now_ms});
    assert_has(&alice.history().await[3], timeout);

    game.advance("429m").await;
    assert_eq!(bob.version().await, 2);
    game.advance("1m").await;
    // Without a read, so that it is the sweeper who finds him.
    eventually("the hold times out", async || {
        game.database.count("receipts WHERE player = 'bob'").await == 3
    })
    .await;
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn stock_comes_back_at_its_deadline_and_leaves_later_holds_open(setup: Setup) {
    let (game, alice) = start(setup).await;
    alice.hold("sit").await;
    game.advance("5m").await;
    let dungeon = alice.hold("dungeon").await;
    game.advance("1h").await;
    game.player("bob").await.hold("sit").await;
    assert_eq!(judged(&alice, [won(&dungeon, 12)]).await, ["applied at 12"]);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_prune_goes_by_arrival(setup: Setup) {
    let (game, alice) = start(setup).await;
    game.advance("5h").await;
    let command = made("dig", 1);
    let first = alice.send(command.clone()).await;
    game.command(&["prune", "--older-than", "1h"]).await.succeeded();
    alice.send(command).await.repeats(&first);
}

#[tokio::test]
async fn the_file_cannot_promise_offline_play_that_it_cannot_have() {
    let (game, _) = start(Setup::Sqlite).await;
    let forced = ECONOMY.replace("take = { seats = 1 },", "take = { seats = 1 }, offline = true,");
    game.publish(&forced).await.bad_request("needs the network");
    let lone = "stats.gold = {}\nactions.dig = { offline = true }";
    game.publish(lone).await.bad_request("no offline play");
}
