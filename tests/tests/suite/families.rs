//! Families of stats, through the server. `shared/tests/rules` has their details.

use crate::commands::rules_file;
use crate::prelude::*;

const COLLECTOR: &str = include_str!("../../../examples/collector.toml");

fn act(player: &Player, action: &str, quantity: i64, args: Value) -> Call {
    player.send(json!({"id": new_id(), "action": action, "quantity": quantity, "args": args}))
}

#[apply(on_both_stores!)]
async fn a_hold_keeps_a_member_and_the_metrics_count_it_under_its_family(setup: Setup) {
    let rules = r#"families.key.members = { brass = {}, iron = {} }
        actions.unlock = { args = { it = "key" }, cost = { "key.$it" = 1 }, hold = { timeout = "1h" } }"#;
    let game = Game::start(setup, rules).await;
    let alice = game.player("alice").await;
    alice.add("key.iron", 1).await.applied();
    for (end, left) in [("release", json!({"iron": 1})), ("commit", json!({}))] {
        let hold = act(&alice, "unlock", 1, json!({"it": "iron"})).await.applied();
        act(&alice, "unlock", 1, json!({"it": "iron"})).await.refused("insufficient");
        alice.end(hold["id"].as_str().unwrap(), end).await.applied();
        assert_eq!(alice.state().await["families"]["key"], left);
    }
    assert_eq!(game.admin.metric(r#"stat_spent_total{stat="key"}"#).await, 1.0);
    assert!(!game.admin.get("/metrics").await.text.contains("iron"));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_collector_plays_through_and_members_work_where_stats_do(setup: Setup) {
    let game = Game::start(setup, COLLECTOR).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let potions = act(&alice, "buy", 3, json!({"it": "potion"})).await.applied();
    assert_eq!(changes(&potions, "item.potion"), ["reward +3 = 3"]);
    act(&alice, "sell", 1, json!({"it": "potion"})).await.applied();
    alice.administer("/adjustments", json!({"add": {"egg.wolf": 1, "dye.red": 1}})).await.applied();
    act(&alice, "hatch", 1, json!({"e": "wolf", "d": "red"})).await.applied();
    game.transfer(&alice, &bob, json!({"item.potion": 1})).await.applied();
    let state = alice.state().await;
    let owned =
        json!({"item": {"potion": 1}, "pet": {"wolf.red": 1}, "egg": {}, "dye": {}, "hero": {}});
    assert_eq!((&state["families"], &state["stats"]["gold"]["amount"]), (&owned, &json!(425)));
    assert_eq!(
        alice.get("/receipts?stat=item.potion").await.ok()["receipts"].as_array().unwrap().len(),
        3
    );

    assert_eq!(alice.act("forage").await.applied()["won"].as_array().unwrap().len(), 2);
    alice.act_times(10, "pull").await.applied();
    assert_ne!(alice.state().await["families"]["hero"], json!({}), "pity gives one in ten pulls");
    let reversal = json!({"receipt": potions["id"], "partial": true});
    assert_eq!(
        alice.administer("/reversals", reversal).await.applied()["shortfall"],
        json!({"item.potion": 2})
    );
    game.audit().await;

    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    let (_folder, sheet) = rules_file("player,item.relic\nbob,2\n");
    game.command(&["grant", &sheet, "--batch", "b", "--reason", "a test"]).await.succeeded();
    assert_eq!(bob.by_key().state().await["families"]["item"], json!({"potion": 1, "relic": 2}));
    game.command(&["audit"]).await.succeeded();
}

#[apply(on_every_setup!)]
async fn racing_commands_sell_an_item_once_craft_from_parts_once_and_never_overfill_a_bag(
    setup: Setup,
) {
    let game = Game::start(setup, &COLLECTOR.replace("max = 1\n", "max = 9\n")).await;
    let alice = game.player("alice").await;
    let gifts = json!({"item.ether": 1, "egg.fox": 1, "dye.gold": 1, "gold": 9000});
    alice.administer("/adjustments", json!({"add": gifts})).await.applied();
    for (action, quantity, args, expected) in [
        ("sell", 1, json!({"it": "ether"}), "1 applied, 19 insufficient"),
        ("hatch", 1, json!({"e": "fox", "d": "gold"}), "1 applied, 19 insufficient"),
        ("buy", 7, json!({"it": "potion"}), "4 applied, 16 condition_not_met"),
    ] {
        let replies = at_once((0..20).map(|_| act(&alice, action, quantity, args.clone()))).await;
        assert_eq!(tally(&replies), expected);
    }
    game.audit().await;
}

#[tokio::test]
async fn a_member_of_the_wrong_family_and_an_id_with_other_arguments_get_nothing() {
    let game = Game::start(Setup::Sqlite, COLLECTOR).await;
    let alice = game.player("alice").await;
    act(&alice, "buy", 1, json!({"it": "dragon"})).await.refused("bad_argument");
    let id = new_id();
    let buy = |it| alice.send(json!({"id": id, "action": "buy", "args": {"it": it}}));
    buy("potion").await.applied();
    buy("ether").await.problem(422, "id_reused");
    alice.add("item..potion", 1).await.bad_request("member");

    let overview = game.admin.get("/v1/admin/overview").await.ok();
    assert_eq!(overview["created"]["item"], json!({"buy": 1}));
}

/// Each server keeps members in memory, and must notice that another has changed them.
#[apply(on_every_setup!)]
async fn members_outlast_commands_that_do_not_touch_them_and_a_restart(setup: Setup) {
    let rules = format!("{COLLECTOR}\n[actions.idle]\nreward = {{ dust = 1 }}");
    let mut game = Game::start(setup, &rules).await;
    let alice = game.player("alice").await;
    let at = |turn: usize| alice.at(&game.servers[turn % game.servers.len()].url);
    for turn in 0..4 {
        act(&at(turn), "buy", 1, json!({"it": "potion"})).await.applied();
        at(turn + 1).act("idle").await.applied();
        assert_eq!(at(turn).by_key().state().await["families"]["item"]["potion"], turn + 1);
    }
    game.restart().await;
    let alice = game.newcomer("alice");
    alice.act("idle").await.applied();
    act(&alice, "sell", 4, json!({"it": "potion"})).await.applied();
    act(&alice, "sell", 1, json!({"it": "potion"})).await.refused("insufficient");
    game.audit().await;
}

#[tokio::test]
async fn a_reply_leaves_out_only_the_members_that_its_caller_says_it_has() {
    let game = Game::start(Setup::Sqlite, COLLECTOR).await;
    let alice = game.player("alice").await;
    act(&alice, "buy", 1, json!({"it": "potion"})).await.applied();
    let tag = alice.state().await["state"]["members_tag"].clone();
    let sync = |commands: Value| alice.post("/sync", json!({"commands": commands}));
    let items = async |call: Call| call.await.ok()["player"]["families"]["item"].clone();
    let knowing = |call: Call| call.header("known-members", &tag.to_string());
    assert_eq!(items(sync(json!([]))).await, json!({"potion": 1}));
    assert_eq!(items(knowing(sync(json!([])))).await, Value::Null);
    let buy = json!([{"id": new_id(), "action": "buy", "args": {"it": "potion"}}]);
    assert_eq!(items(knowing(sync(buy))).await, json!({"potion": 2}));

    let mut events = knowing(alice.get("/events")).follow().await;
    assert_eq!(events.next().await.unwrap().1["families"]["item"], json!({"potion": 2}));
    alice.add("dust", 1).await.applied();
    assert_eq!(events.next().await.unwrap().1.get("families"), None);
    alice.add("item.potion", 1).await.applied();
    assert_eq!(events.next().await.unwrap().1["families"]["item"], json!({"potion": 3}));
}

#[apply(on_every_setup!)]
async fn a_limit_for_each_member_holds_under_a_race(setup: Setup) {
    let limit = "limit = { times = 2, per = \"day\", each = \"it\" }\n[actions.sell]";
    let game = Game::start(setup, &COLLECTOR.replace("[actions.sell]", limit)).await;
    let alice = game.player("alice").await;
    let buy = |turn: usize| act(&alice, "buy", 1, json!({"it": (["potion", "ether"][turn % 2])}));
    assert_eq!(tally(&at_once((0..20).map(buy)).await), "4 applied, 16 limit_reached");
    assert_eq!(alice.by_key().state().await["families"]["item"], json!({"potion": 2, "ether": 2}));
}

#[tokio::test]
async fn a_shop_may_be_written_before_its_goods() {
    let shop = r#"stats.gold = {}
        families.tool = {}
        actions.buy = { args.it = "tool", cost.gold = "$it.price", reward."tool.$it" = 1 }
        actions.open.loot = [{ each.it = "tool", weight = "$it.odds", reward."tool.$it" = 1 }]"#;
    let (_folder, file) = rules_file(shop);
    statledger(&["economy", "check", &file]).await.succeeded();
    statledger(&["economy", "types", &file]).await.succeeded();
    statledger(&["economy", "simulate", &file, "--days", "1"]).await.succeeded();
    let game = Game::start(Setup::Sqlite, shop).await;
    let alice = game.player("alice").await;
    act(&alice, "buy", 1, json!({"it": "axe"})).await.refused("bad_argument");
    alice.act("open").await.refused("no_value");
}

#[tokio::test]
async fn a_table_in_a_windows_code_page_is_to_be_saved_again_and_a_closed_pipe_is_no_error() {
    let (_folder, sheet) = rules_file("");
    let import = ["economy", "import", &sheet, "--family", "tool", "--id", "Tool code"];
    std::fs::write(&sheet, b"Tool code;Name\r\naxe;\xc4xt\r\n").unwrap();
    statledger(&import).await.failed_saying(&["save it as \"CSV UTF-8\""]);

    std::fs::write(&sheet, "Tool code;Name\r\naxe;Äxt\r\n").unwrap();
    for arguments in [&import[..], &["economy", "players"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(program().args(arguments).stdout(writer).status().await.unwrap().success());
    }
}

#[tokio::test]
async fn an_imported_table_can_be_added_to_an_economy_and_played() {
    let (_folder, sheet) = rules_file("id;Name;Price\r\naxe;Äxt;7,00\r\n");
    let members = statledger(&["economy", "import", &sheet, "--family", "tool"]).await.succeeded();
    let forge = r#"[actions.forge]
        args = { it = "tool" }
        cost = { gold = "$it.price" }
        reward = { "tool.$it" = 1 }"#;
    let game = Game::start(Setup::Sqlite, &format!("{COLLECTOR}{forge}{members}")).await;
    let alice = game.player("alice").await;
    let forged = act(&alice, "forge", 1, json!({"it": "axe"})).await.applied();
    assert_eq!(changes(&forged, "gold"), ["cost -7 = 493"]);
    let rules = game.admin.get("/v1/economy").await.ok();
    assert_eq!(rules["families"]["tool"]["members"]["axe"]["meta"], json!({"name": "Äxt"}));
}

#[apply(on_every_setup!)]
async fn members_are_exported_and_go_with_an_erased_player(setup: Setup) {
    let game = Game::start(setup, COLLECTOR).await;
    let alice = game.newcomer("alice");
    act(&alice, "buy", 1, json!({"it": "potion"})).await.applied();
    assert!(game.command(&["export"]).await.succeeded().contains("item.potion"));
    assert_eq!(game.database.count("players").await, 1);

    game.admin.request("DELETE", "/v1/admin/players/alice").await.with_status(204);
    assert_eq!(game.database.count("players").await, 0);
    assert!(!game.command(&["export"]).await.succeeded().contains("item.potion"));
    act(&alice, "sell", 1, json!({"it": "potion"})).await.problem(410, "player_erased");
}
