//! The database's clock goes a year ahead for a moment.

use crate::prelude::*;

const ECONOMY: &str = r#"
stats.energy = { initial = 1000, cap = 1000, regen = { amount = 1, every = "1s" } }
stats.gold = {}
timers.feast = {}
pools.seats = { initial = 1 }
actions.quest = { cost = { energy = 500 }, start = { feast = "1h" }, free = { gold = "2h" } }
actions.gift = { reward = { gold = 5 }, limit = { times = 1, per = "week" } }
actions.sit = { take = { seats = 1 }, hold = { timeout = "30m", ready_after = "10m" } }
"#;

fn ms_from_now(at_ms: &Value) -> i64 {
    at_ms.as_i64().unwrap() - unix_seconds() * SECOND
}

#[track_caller]
fn is_about(at_ms: &Value, from_now_ms: i64) {
    assert!((ms_from_now(at_ms) - from_now_ms).abs() < 5 * MINUTE, "{at_ms}");
}

#[apply(on_both_stores!)]
async fn a_jump_is_logged_named_by_the_audit_and_repaired(setup: Setup) {
    let (clock, mut postgres) = (FakeClock::default(), Postgres::create().await);
    let mut plan = Game::plan(setup, ECONOMY).real_time();
    if setup == Setup::Postgres {
        postgres.variables = clock.variables();
        postgres.start(&["--fsync=off"]).await;
        plan = plan.database(&postgres.url);
    } else {
        plan = clock.variables().iter().fold(plan, |plan, (name, it)| plan.variable(name, it));
    }
    let game = plan.start().await;
    // By key, since on SQLite the server's own clock jumps, and tokens expire by that.
    let (alice, bob) = (game.player("alice").await.by_key(), game.player("bob").await.by_key());
    let step = async |offset, jumps: f64| {
        clock.step(offset);
        let is_counted = async || game.admin.metric("clock_jumps_total").await == jumps;
        eventually("the jump is counted", is_counted).await;
    };

    step("+365d", 1.0).await;
    let id = new_id();
    let quest = alice.act_as(&id, "quest").await;
    assert!(ms_from_now(&quest.applied()["at_ms"]) > 364 * DAY);
    alice.act("gift").await.applied();
    alice.hold("sit").await;
    game.publish(&format!("week_starts = \"friday\"\n{ECONOMY}")).await.ok();
    let carol = game.newcomer("carol").by_key();
    carol.send(json!({"id": new_id(), "action": "quest", "create": true})).await.applied();
    step("+0", 2.0).await;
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
