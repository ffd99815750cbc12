//! Instances, through the server, and their recipes.

use super::amounts;
use crate::prelude::*;

const FORGE: &str = include_str!("../../../../examples/forge.toml");

fn act(player: &Player, action: &str, args: Value) -> Call {
    player.send(json!({"id": new_id(), "action": action, "args": args}))
}

async fn make(player: &Player, action: &str, args: Value) -> Value {
    act(player, action, args).await.applied()["made"][0]["id"].take()
}

#[apply(on_every_setup!)]
async fn the_forge_plays_through(setup: Setup) {
    let game = Game::start(setup, FORGE).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let sword = make(&alice, "forge", json!({"it": "sword"})).await;
    let axe = make(&alice, "forge", json!({"it": "axe"})).await;
    act(&alice, "upgrade", json!({"g": sword})).await.applied();
    act(&alice, "merge", json!({"keep": sword, "feed": axe})).await.applied();
    act(&bob, "scrap", json!({"g": sword})).await.refused("bad_argument");
    let hold = act(&alice, "expedition", json!({"g": sword})).await.applied()["id"].take();
    act(&alice, "scrap", json!({"g": sword})).await.refused("instance_busy");
    let field = make(&alice, "plant", json!({"c": "pumpkin"})).await;
    make(&alice, "enqueue", json!({"b": "mine"})).await;
    make(&alice, "enqueue", json!({"b": "quarry"})).await;
    let state = alice.state().await;
    assert_has(
        &state["instances"],
        json!({
            "gear": [{"id": sword, "of": "sword", "stats": {"level": 2}, "busy": true}],
            "field": [{"timers": {"growing": {"until_ms": state["now_ms"].as_i64().unwrap() + 3_600_000}}}],
            "job": [{"stats": {"begun": 1}}, {"stats": {"begun": 0}}],
        }),
    );

    game.advance("1h").await;
    alice.end(hold.as_str().unwrap(), "commit").await.applied();
    act(&alice, "harvest", json!({"f": field})).await.applied();
    assert_eq!(amounts(&alice, ["gold", "ore"]).await, [600, 195]);
    let scraps = at_once((0..8).map(|_| act(&alice, "scrap", json!({"g": sword})))).await;
    assert_eq!(scraps.iter().filter(|reply| reply.status == 200).count(), 1);

    let history = alice.get(&format!("/receipts?instance={}", axe.as_str().unwrap())).await.ok();
    assert_has(&history["receipts"], json!([{"action": "merge"}, {"action": "forge"}]));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_forge_plays_through_offline(setup: Setup) {
    let game = Game::start(setup, &format!("offline = \"8h\"\n{FORGE}")).await;
    let alice = game.player("alice").await;
    let start_ms = game.advance("2h").await - 7_200_000;
    let at = async |minute: i64, mut command: Value| {
        (command["id"], command["made_at_ms"]) =
            (new_id().into(), (start_ms + minute * 60_000).into());
        alice.send(command).await.applied()
    };
    let made = async |minute, action: &str, args: Value| {
        at(minute, json!({"action": action, "args": args})).await["made"][0]["id"].take()
    };
    let sword = made(0, "forge", json!({"it": "sword"})).await;
    let field = made(0, "plant", json!({"c": "pumpkin"})).await;
    made(10, "enqueue", json!({"b": "mine"})).await;
    made(10, "enqueue", json!({"b": "quarry"})).await;
    at(20, json!({"action": "upgrade", "args": {"g": sword}})).await;
    at(60, json!({"action": "harvest", "args": {"f": field}})).await;
    at(60, json!({"action": "scrap", "args": {"g": sword}})).await;
    // The mine has stood for 100 minutes, and the quarry for 95.
    assert_eq!(amounts(&alice, ["gold", "ore"]).await, [790, 395]);
    assert_eq!(alice.state().await["instances"], json!({"gear": [], "field": [], "job": []}));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn pruning_keeps_what_explains_an_instance_and_nothing_of_one_that_is_gone(setup: Setup) {
    let game = Game::start(setup, FORGE).await;
    let alice = game.player("alice").await;
    let kept = make(&alice, "forge", json!({"it": "axe"})).await;
    let scrapped = make(&alice, "forge", json!({"it": "sword"})).await;
    act(&alice, "scrap", json!({"g": scrapped})).await.applied();
    let exported = game.command(&["export"]).await.succeeded();
    assert!(exported.contains(&format!(r#""made":[{{"id":{kept}"#)), "{exported}");
    game.advance("400d").await;
    alice.add("gold", 1).await.applied();
    game.command(&["prune", "--older-than", "100d"]).await.succeeded();
    let sums = alice.by_key().get("/receipts").await.ok()["checkpoint"].to_string();
    let has = |id: &Value| sums.contains(id.as_str().unwrap());
    assert_eq!([has(&kept), has(&scrapped)], [true, false], "{sums}");
    game.command(&["audit"]).await.succeeded();
}

async fn recipe(heading: &str) -> (Game, Player) {
    crate::docs::recipe(Setup::Sqlite, heading).await
}

#[tokio::test]
async fn one_piece_of_gear_fits_each_slot() {
    let (_game, alice) = recipe("Gear with levels and slots").await;
    let mut gear = Vec::new();
    for it in ["sword", "axe", "helmet"] {
        gear.push(json!({"g": make(&alice, "buy", json!({"it": it})).await}));
    }
    act(&alice, "wear", gear[0].clone()).await.applied();
    act(&alice, "wear", gear[1].clone()).await.refused("condition_not_met");
    act(&alice, "wear", gear[2].clone()).await.applied();
    act(&alice, "upgrade", gear[0].clone()).await.applied();
    assert_eq!(alice.state().await["values"]["might"], 2 * 5 + 2);
}

#[tokio::test]
async fn more_land_holds_more_fields() {
    let (game, alice) = recipe("Fields").await;
    let field = make(&alice, "plant", json!({"c": "wheat"})).await;
    act(&alice, "plant", json!({"c": "pumpkin"})).await.refused("over_max");
    alice.act("buy_land").await.applied();
    let pumpkin = make(&alice, "plant", json!({"c": "pumpkin"})).await;
    game.advance("2m").await;
    act(&alice, "harvest", json!({"f": pumpkin})).await.refused("condition_not_met");
    act(&alice, "harvest", json!({"f": field})).await.applied();
    assert_eq!(alice.state().await["families"]["crop"], json!({"wheat": 3}));
}

#[tokio::test]
async fn two_builders_work_through_the_queue() {
    let (game, alice) = recipe("A build queue").await;
    for _ in 0..3 {
        make(&alice, "enqueue", json!({"b": "hut"})).await;
    }
    for huts in [2, 3] {
        game.advance("10m").await;
        assert_eq!(alice.state().await["families"]["building"]["hut"], huts);
    }
}

#[tokio::test]
async fn a_hero_comes_back_with_gold_and_gains_a_level() {
    let (game, alice) = recipe("Heroes on expeditions").await;
    let hero = json!({"h": make(&alice, "recruit", json!({})).await});
    let hold = act(&alice, "explore", hero.clone()).await.applied()["id"].take();
    act(&alice, "dismiss", hero).await.refused("instance_busy");
    game.advance("4h").await;
    alice.end(hold.as_str().unwrap(), "commit").await.applied();
    assert_eq!(alice.state().await["instances"]["hero"][0]["stats"], json!({"level": 2, "xp": 0}));
    assert_eq!(alice.amount("gold").await, 50);
}
