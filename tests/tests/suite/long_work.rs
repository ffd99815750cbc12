//! No player's work delays another's: what is long is bounded, and runs outside the lanes.

use crate::prelude::*;

/// One `grind` of 1,000 units takes about 300,000 steps.
fn grinding() -> String {
    let sum = ["(xp + xp + xp + xp + xp + xp + xp + xp + xp + xp)"; 10].join(" + ");
    format!(
        r#"stats.xp = {{}}
        stats.gold = {{ initial = 5 }}
        actions.spend.cost.gold = 1
        actions.grind = {{ max_quantity = 1000, when = "{sum} >= 0", reward.xp = 1 }}"#
    )
}

fn grinds(count: usize) -> Value {
    (0..count).map(|_| json!({"id": new_id(), "action": "grind", "quantity": 1000})).collect()
}

async fn slow_requests(game: &Game) -> f64 {
    game.admin.metric("slow_requests_total").await
}

#[apply(on_both_stores!)]
async fn a_long_request_leaves_the_lanes_and_others_are_answered_beside_it(setup: Setup) {
    let game = Game::start(setup, &grinding()).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.sync(Player::repeated("grind", 20)).await.ok();
    assert_eq!(slow_requests(&game).await, 0.0);

    let (long, ()) = tokio::join!(alice.sync(grinds(20)), async {
        eventually("it is under way", async || slow_requests(&game).await == 1.0).await;
        bob.act("spend").await.applied();
        // Her own next command waits for the long one.
        assert_eq!(alice.act("spend").await.applied()["seq"], 42);
    });
    assert_eq!(long.ok()["player"]["stats"]["xp"]["amount"], 20_020);
    game.audit().await;
}

#[tokio::test]
async fn a_sync_stops_at_its_budget_and_goes_on_when_it_is_sent_again() {
    let game = Game::start(Setup::Sqlite, &grinding()).await;
    let (alice, commands) = (game.player("alice").await, grinds(50));
    let stopped = alice.sync(commands.clone()).await;
    stopped.problem(429, "rate_limited");
    assert_eq!(stopped.header("retry-after"), Some("1"));
    assert!((20_000..50_000).contains(&alice.amount("xp").await));
    assert_eq!(alice.sync(commands).await.ok()["player"]["stats"]["xp"]["amount"], 50_000);

    let atomic = alice.post("/sync", json!({"commands": grinds(50), "atomic": true})).await.ok();
    let codes = atomic["results"].as_array().unwrap().iter().map(|it| &it["body"]["code"]);
    assert_eq!(codes.filter(|code| *code == "too_much_work").count(), 1);
    assert_eq!(alice.amount("xp").await, 50_000);
    game.audit().await;
}

#[tokio::test]
async fn uses_of_many_members_count_toward_a_commands_steps() {
    let members: String = (0..300).map(|n| format!("m{n} = {{}}\n")).collect();
    let reads = ["uses(buy)"; 40].join(" + ");
    let economy = format!(
        "stats.xp = {{}}
        actions.buy = {{ args.it = 'item', limit = {{ times = 1, per = 'ever', each = 'it' }} }}
        actions.count = {{ max_quantity = 1000, when = '{reads} + xp >= 0', reward.xp = 1 }}
        [families.item.members]\n{members}"
    );
    let game = Game::start(Setup::Sqlite, &economy).await;
    let alice = game.player("alice").await;
    alice.act_times(1000, "count").await.applied();
    for first in [0, 100, 200] {
        let buy = |n| json!({"id": new_id(), "action": "buy", "args": {"it": format!("m{n}")}});
        alice.sync((first..first + 100).map(buy).collect()).await.ok();
    }
    alice.act_times(1000, "count").await.refused("quantity_too_large");
    alice.act_times(5, "count").await.applied();
}

#[apply(on_both_stores!)]
async fn a_long_absence_gives_reads_and_the_next_command_the_same_amounts(setup: Setup) {
    let window = |n| format!("windows.w{n} = {{ at = '{n:02}:00', for = '30m' }}\n");
    let open: Vec<_> = (0..24).map(|n| format!("during(w{n})")).collect();
    let economy = format!(
        "{}stats.wood.rate = {{ amount = '{}', per = '1m' }}\nactions.chop.cost.wood = 1",
        (0..24).map(window).collect::<String>(),
        open.join(" + ")
    );
    let game = Game::start(setup, &economy).await;
    let alice = game.player("alice").await;
    for (absence, days) in [("365d", 365), ("1d", 366), ("100d", 466)] {
        game.advance(absence).await;
        assert_eq!(alice.amount("wood").await, days * 720);
    }
    assert_eq!(slow_requests(&game).await, 0.0);
    alice.act("chop").await.applied();
    assert_eq!((alice.amount("wood").await, slow_requests(&game).await), (466 * 720 - 1, 1.0));
    game.audit().await;
}

#[tokio::test]
async fn holds_do_not_copy_a_large_inventory_and_still_roll_by_it() {
    let members: String = (0..2000).map(|n| format!("m{n} = {{}}\n")).collect();
    let economy = format!(
        "stats.gold = {{}}
        [actions.dig]
        hold.timeout = '1h'
        loot = [{{ each.it = 'item', weight = 'item.$it == 0', reward.gold = 1 }}]
        [families.item.members]\n{members}"
    );
    let game = Game::start(Setup::Sqlite, &economy).await;
    let alice = game.player("alice").await;
    let add: serde_json::Map<_, _> = (1..2000).map(|n| (format!("item.m{n}"), json!(1))).collect();
    alice.administer("/adjustments", json!({"add": add})).await.applied();
    let hold = alice.hold("dig").await;
    alice.sync(Player::repeated("dig", 63)).await.ok();
    assert_eq!(game.database.count("players WHERE length(state) < 40000").await, 1);
    assert_eq!(alice.end(&hold, "commit").await.applied()["won"], json!(["item.m0"]));
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_player_who_missed_many_large_versions_is_caught_up_in_steps(setup: Setup) {
    let padding = "x".repeat(900);
    let members: String = (0..150).map(|n| format!("m{n}.meta.text = '{padding}'\n")).collect();
    let economy = |version| {
        format!(
            "stats.wood.rate = {{ amount = {version}, per = '1h' }}
            pools.seats.initial = 1
            actions.sit = {{ take.seats = 1, hold.timeout = '100d' }}
            [families.item.members]\n{members}"
        )
    };
    let mut game = Game::start(setup, &economy(1)).await;
    let alice = game.player("alice").await;
    alice.hold("sit").await;
    for version in 2..=30 {
        game.advance("1h").await;
        game.publish(&economy(version)).await.ok();
    }
    game.restart().await;
    assert_eq!(alice.amount("wood").await, (1..30).sum::<i64>());
    let steps: Vec<_> =
        alice.history().await[2..].iter().map(|it| json!([it["kind"], it["economy"]])).collect();
    assert_eq!(steps, [json!(["auto", 9]), json!(["auto", 17])]);
    game.audit().await;
}
