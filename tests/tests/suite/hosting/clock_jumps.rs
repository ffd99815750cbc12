//! The database's clock goes a year ahead for a moment.

use std::sync::LazyLock;

use crate::prelude::*;

const RULES: &str = r#"
stats.energy = { initial = 1000, cap = 1000, regen = { amount = 1, every = "1s" } }
stats.gold = {}
timers.feast = {}
pools.seats = { initial = 1 }
actions.quest = { cost = { energy = 500 }, start = { feast = "1h" }, free = { gold = "2h" } }
actions.gift = { reward = { gold = 5 }, limit = { times = 1, per = "week" } }
actions.sit = { take = { seats = 1 }, hold = { timeout = "30m", ready_after = "10m" } }
"#;

/// Its day starts about twelve hours from now, so that no week ends during a test.
static ECONOMY: LazyLock<String> = LazyLock::new(|| {
    let hour = (unix_seconds() / 3600 + 12) % 24;
    format!("day_starts = \"{hour:02}:00\"{RULES}")
});

fn ms_from_now(at_ms: &Value) -> i64 {
    at_ms.as_i64().unwrap() - unix_seconds() * SECOND
}

#[track_caller]
fn is_about(at_ms: &Value, from_now_ms: i64) {
    assert!((ms_from_now(at_ms) - from_now_ms).abs() < 5 * MINUTE, "{at_ms}");
}

/// A game whose database goes by a clock that the test steps. On SQLite that is the servers' clock.
async fn game_with_clock(setup: Setup) -> (Game, FakeClock, Option<Postgres>) {
    let (clock, plan) = (FakeClock::default(), Game::plan(setup, ECONOMY.as_str()).real_time());
    if setup == Setup::Sqlite {
        let plan = clock.variables().iter().fold(plan, |plan, (name, it)| plan.variable(name, it));
        return (plan.start().await, clock, None);
    }
    let mut postgres = Postgres::create().await;
    postgres.variables = clock.variables();
    postgres.start(&["--fsync=off"]).await;
    (plan.database(&postgres.url).start().await, clock, Some(postgres))
}

async fn until_metric(game: &Game, name: &str, holds: fn(f64) -> bool) {
    for server in &game.servers {
        eventually(name, async || holds(game.admin.at(&server.url).metric(name).await)).await;
    }
}

#[apply(on_every_setup!)]
async fn a_jump_that_comes_back_pays_nobody(setup: Setup) {
    let (mut game, clock, _postgres) = game_with_clock(setup).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.act("quest").await.applied();
    alice.act("gift").await.applied();
    alice.hold("sit").await;
    let is_unpaid = async || {
        for _ in 0..2 {
            alice.act("gift").await.refused("limit_reached");
            let state = alice.get("").await.ok();
            is_about(&state["now_ms"], 0);
            assert!(state["stats"]["energy"]["amount"].as_i64().unwrap() < 800, "{state}");
            assert_eq!(state["holds"].as_array().unwrap().len(), 1);
        }
    };

    clock.step("+365d");
    is_about(&bob.act("quest").await.applied()["at_ms"], 0);
    is_unpaid().await;
    game.publish(&format!("{}stats.gems = {{}}", *ECONOMY)).await.ok();
    let minted = game.admin.post("/v1/admin/tokens", json!({"player": "bob", "ttl": "1h"})).await;
    let token = minted.with_status(201)["token"].as_str().unwrap().to_owned();
    let claims = jsonwebtoken::dangerous::insecure_decode::<Value>(&token).unwrap().claims;
    is_about(&json!(claims["exp"].as_i64().unwrap() * SECOND), HOUR);
    until_metric(&game, "clock_ahead_seconds", |seconds| seconds > 364.0 * 86_400.0).await;
    assert!(game.servers[0].log().contains("Game time runs on as before for ten minutes"));
    assert_eq!(game.pool("seats").await, 0);

    // Programs that start now have not seen the jump themselves.
    let prune = ["prune", "--older-than=1d", "--database", &game.database.url];
    let pruned = run(program().envs(clock.variables()).args(prune)).await.succeeded();
    assert!(pruned.contains("Receipts pruned: 0."), "{pruned}");
    game.restart().await;
    is_about(&bob.by_key().act("gift").await.applied()["at_ms"], 0);
    until_metric(&game, "clock_ahead_seconds", |seconds| seconds > 0.0).await;

    clock.step("+0");
    until_metric(&game, "clock_ahead_seconds", |seconds| seconds == 0.0).await;
    assert!(game.servers[0].log().contains("has come back"));
    is_unpaid().await;
    game.audit().await;
}

#[tokio::test]
async fn a_jump_that_stays_is_followed_once_the_wait_is_over() {
    let (mut game, clock, _) = game_with_clock(Setup::Sqlite).await;
    let alice = game.player("alice").await.by_key();
    alice.act("quest").await.applied();
    clock.step("+365d");
    until_metric(&game, "clock_ahead_seconds", |seconds| seconds > 0.0).await;
    game.database.sql("UPDATE clock_jump SET until_ms = until_ms - 597000").await;
    game.restart().await;
    eventually("the year is paid", async || alice.amount("energy").await == 1000).await;
    is_about(&alice.act("quest").await.applied()["at_ms"], 365 * DAY);
}

#[apply(on_both_stores!)]
async fn a_jump_that_no_server_saw_is_named_by_the_audit_and_repaired(setup: Setup) {
    let (mut game, clock, _postgres) = game_with_clock(setup).await;
    // By key, since on SQLite the server's own clock jumps, and tokens expire by that.
    let (alice, bob) = (game.player("alice").await.by_key(), game.player("bob").await.by_key());
    game.servers[0].stop().await;
    clock.step("+365d");
    game.start_servers().await;
    let id = new_id();
    let quest = alice.act_as(&id, "quest").await;
    assert!(ms_from_now(&quest.applied()["at_ms"]) > 364 * DAY);
    alice.act("gift").await.applied();
    alice.hold("sit").await;
    game.publish(&format!("week_starts = \"friday\"\n{}", *ECONOMY)).await.ok();
    let carol = game.newcomer("carol").by_key();
    carol.send(json!({"id": new_id(), "action": "quest", "create": true})).await.applied();
    clock.step("+0");
    until_metric(&game, "clock_jumps_total", |jumps| jumps == 1.0).await;
    assert!(game.servers[0].log().contains("the database's clock has jumped"));
    // Bob did nothing meanwhile, and the publish takes him along all the same.
    bob.act("quest").await.applied();
    let named = ["economy 2: is in the future", "player alice: is in", "player bob: is in"];
    game.command(&["audit"]).await.failed_saying(&named);

    let (history, before) = (alice.history().await, alice.state().await);
    let dry = game.command(&["repair-time", "--dry-run"]).await.succeeded();
    assert!(dry.contains("Players in the future: 3") && dry.contains("Version 2"), "{dry}");
    assert_eq!(alice.state().await, before);
    assert!(game.command(&["repair-time"]).await.succeeded().contains("brought back: 3"));
    assert!(game.command(&["repair-time"]).await.succeeded().contains("brought back: 0"));

    alice.act_as(&id, "quest").await.repeats(&quest);
    let repaired = alice.history().await;
    assert_eq!(repaired[..history.len()], history);
    assert_has(&repaired[history.len()], json!({"kind": "time_repair", "economy": 3}));
    let mut changes = repaired[history.len()]["changes"].as_array().unwrap().iter();
    assert!(changes.all(|change| change["cause"] == "regen"));
    let state = alice.state().await;
    is_about(&state["now_ms"], 0);
    is_about(&state["timers"]["feast"]["until_ms"], HOUR);
    is_about(&state["stats"]["gold"]["free_until_ms"], 2 * HOUR);
    is_about(&state["holds"][0]["expires_at_ms"], 30 * MINUTE);
    is_about(&state["holds"][0]["ready_at_ms"], 10 * MINUTE);
    let refusal = alice.act("gift").await.refused("limit_reached");
    assert!(ms_from_now(&refusal["ready_at_ms"]) < 14 * DAY);
    for player in [&alice, &bob, &carol] {
        let energy = player.amount("energy").await;
        assert!((500..600).contains(&energy));
        eventually("energy regenerates", async || player.amount("energy").await > energy).await;
        let timeline = game.admin.get(&player.admin_path("/timeline/energy")).await.ok();
        let points = timeline["points"].as_array().unwrap();
        assert!(points.is_sorted_by_key(|point| point["at_ms"].as_i64()));
        is_about(&points.last().unwrap()["at_ms"], 0);
    }
    game.audit().await;
}

#[tokio::test]
async fn a_player_who_was_away_meanwhile_passes_the_misdated_version_at_the_repair() {
    let mut game = Game::start(Setup::Sqlite, RPG).await;
    let alice = game.player("alice").await;
    for _ in 0..4 {
        alice.act("quest").await.applied();
    }
    game.advance("365d").await;
    game.publish(&format!("{RPG}\n[stats.new]\ninitial = 3")).await.ok();
    game.database
        .sql(&format!("UPDATE ledger SET dev_clock_ms = {}", START_MS + 10 * MINUTE))
        .await;
    game.restart().await;
    game.command(&["repair-time"]).await.succeeded();
    game.advance("5m").await;
    assert_has(&alice.state().await, json!({"economy": 3, "now_ms": START_MS + 15 * MINUTE}));
    assert_eq!((alice.amount("energy").await, alice.amount("new").await), (3, 3));
    game.audit().await;
}
