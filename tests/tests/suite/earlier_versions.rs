//! A server holds the current economy, and reads an earlier version when something needs it.

use crate::counters::count;
use crate::prelude::*;

fn regenerating(amount: i64) -> String {
    format!(
        "stats.wood = {{ cap = 100000, regen = {{ amount = {amount}, every = '1h' }} }}
        actions.chop = {{ reward = {{ wood = 1 }} }}\n"
    )
}

#[apply(on_both_stores!)]
async fn a_server_reads_only_the_versions_that_a_player_has_missed(setup: Setup) {
    let mut game = Game::start(setup, &regenerating(1)).await;
    let mut players = Vec::new();
    for (name, next) in [("first", 10), ("second", 100), ("third", 1000)] {
        players.push(game.player(name).await);
        game.advance("1h").await;
        game.publish(&regenerating(next)).await.ok();
    }
    game.advance("1h").await;
    game.database.sql("UPDATE economies SET source_text = '?' WHERE version < 4").await;
    game.restart().await;

    let in_memory = async || game.admin.metric("earlier_economies").await;
    game.player("fourth").await.act("chop").await.applied();
    assert_eq!(in_memory().await, 0.0);
    assert_eq!(players[2].amount("wood").await, 1100);
    assert_eq!(in_memory().await, 1.0);
    let receipt = players[0].act("chop").await.applied();
    let wood = ["regen +1 = 1", "regen +10 = 11", "regen +100 = 111", "regen +1000 = 1111"];
    assert_eq!(changes(&receipt, "wood")[..4], wood);
    assert_eq!(in_memory().await, 3.0);
    game.audit().await;
}

/// Held whole, they would take 4 GB.
#[tokio::test]
async fn five_hundred_versions_of_a_large_economy_fit_under_the_cap_on_memory() {
    let mut economy = regenerating(1);
    while economy.len() < 250_000 {
        economy += &format!("actions.a{} = {{ cost.wood = 1, reward.wood = 2 }}\n", economy.len());
    }
    let mut game = Game::plan(Setup::Sqlite, &economy).capped().start().await;
    let alice = game.player("alice").await;
    game.advance("500h").await;
    game.servers[0].stop().await;
    // One an hour. Publishing them would take minutes in a debug build.
    let numbers =
        "WITH RECURSIVE later(n) AS (SELECT 2 UNION SELECT n + 1 FROM later WHERE n < 500)";
    let since_ms = format!("{START_MS} + (n - 1) * {HOUR}");
    for copies in [
        format!("economies SELECT n, {since_ms}, actor, source_text FROM later, economies"),
        format!(
            "outlines SELECT n, json_set(outline, '$.economy.version', n, \
            '$.economy.since_ms', {since_ms}) FROM later, outlines"
        ),
    ] {
        game.database.sql(&format!("{numbers} INSERT INTO {copies}")).await;
    }
    game.database.sql("UPDATE ledger SET current_economy = 500").await;

    game.start_servers().await;
    assert_eq!(game.admin.metric("earlier_economies").await, 0.0);
    let receipt = alice.act("chop").await.applied();
    assert_eq!(receipt["economy"], 500);
    assert_eq!(changes(&receipt, "wood")[499..], ["regen +1 = 500", "reward +1 = 501"]);
}

#[apply(on_both_stores!)]
async fn what_a_version_inherits_is_derived_once_where_it_was_not_stored(setup: Setup) {
    let mut game = Game::start(setup, "stats.huts = { initial = 3 }").await;
    let alice = game.player("alice").await;
    game.publish("day_starts = '04:00'\nstats.cabins = { was = 'huts' }").await.ok();
    game.publish("day_starts = '04:00'\nstats.cabins = {}").await.ok();
    let rules = game.admin.get("/v1/economy").await.ok();
    assert_eq!(rules["inherited"]["stats"][0]["from"], "huts");

    for change in [
        "DELETE FROM outlines",
        "DELETE FROM outlines WHERE version = 3",
        "UPDATE economies SET source_text = '?' WHERE version < 3",
    ] {
        game.database.sql(change).await;
        game.restart().await;
        assert_eq!(game.admin.get("/v1/economy").await.ok(), rules);
        assert_eq!(alice.amount("cabins").await, 3);
    }
}

#[apply(on_both_stores!)]
async fn a_reversal_finds_the_free_time_that_only_its_version_knows(setup: Setup) {
    let with = |time| format!("stats.lives = {{}}\nactions.pass.free = {{ lives = '{time}' }}");
    let mut game = Game::start(setup, &with("1h")).await;
    let (alice, id) = (game.player("alice").await, new_id());
    alice.act("pass").await.applied();
    alice.act_as(&id, "pass").await.applied();
    // A receipt of format 1 does not say how much time it gave.
    let given = format!(r#","free_ms":{{"lives":{HOUR}}}"#);
    let forget = format!(
        "UPDATE receipts SET body = replace(body, '{given}', '')
        WHERE body <> replace(body, '{given}', '') RETURNING player"
    );
    assert_eq!(game.database.sql(&forget).await.len(), 2);
    game.publish(&with("5h")).await.ok();
    game.restart().await;

    alice.administer("/reversals", json!({"receipt": id})).await.applied();
    assert_eq!(alice.stat("lives").await["free_until_ms"], START_MS + HOUR);
}

#[apply(on_both_stores!)]
async fn a_hold_pays_by_the_formula_of_its_version_after_a_restart(setup: Setup) {
    let with = |factor| {
        format!(
            "stats.gold = {{}}
            stats.rank = {{ initial = 2 }}
            actions.raid = {{ reward.gold = 'rank * {factor}', hold.timeout = '1h' }}"
        )
    };
    let mut game = Game::start(setup, &with(10)).await;
    let alice = game.player("alice").await;
    let hold = alice.hold("raid").await;
    game.publish(&with(100)).await.ok();
    game.publish(&with(1000)).await.ok();
    alice.add("gold", 1).await.applied();
    game.restart().await;

    assert_eq!(changes(&alice.end(&hold, "commit").await.applied(), "gold"), ["reward +20 = 21"]);
    assert_eq!(game.admin.metric("earlier_economies").await, 1.0);
}

#[tokio::test]
async fn a_counter_that_was_once_buffered_is_flushed_by_a_server_that_never_saw_that() {
    let with = |counter| format!("stats.gold = {{}}\ncounters.views = {{ {counter} }}");
    let redis = Redis::start().await;
    let link = Proxy::start(&redis.url).await;
    let plan = Game::plan(Setup::Postgres, &with("mode = 'buffered', flush_every = '1s'"));
    let mut game = plan.redis(&[&link.url]).start().await;
    count(&game.admin, "views", json!({"delta": 7})).await.ok();
    link.cut();
    game.publish(&with("")).await.ok();
    game.publish(&with("caller = 'anyone'")).await.ok();
    game.restart().await;

    link.mend().await;
    let flushed = async || game.database.count("counters WHERE value = 7").await == 1;
    eventually("the count is in the database", flushed).await;
}
