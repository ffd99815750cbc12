//! Changing the rules of a running game.

use crate::prelude::*;

fn energy(cap: i64, every: &str) -> String {
    format!("[stats.energy]\ncap = {cap}\nregen = {{ amount = 1, every = \"{every}\" }}\n")
}

fn priced_at(price: i64) -> String {
    POINTS.replace("{ points = 1 }", &format!("{{ points = {price} }}"))
}

#[apply(on_every_setup!)]
async fn a_new_version_applies_to_the_next_command_on_every_server(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.set("points", 1000).await.applied();
    for version in 2..8 {
        let published = game.publish(&priced_at(version)).await;
        assert_eq!(published.ok()["version"], version);
        assert_eq!(published.header("etag"), Some(&*format!("\"{version}\"")));
        for server in &game.servers {
            let receipt = alice.at(&server.url).act("spend").await.applied();
            assert_eq!(receipt["economy"], version);
            assert_eq!(receipt["changes"][0]["delta"], -version);
        }
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_text_of_every_version_can_be_read_and_if_match_guards_the_write(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let texts: Vec<_> = (2..8).map(priced_at).collect();
    let edits = texts.iter().map(|text| game.publish(text).header("if-match", "\"1\""));
    let replies = at_once(edits).await;
    assert_eq!(tally(&replies), "1 ok, 5 version_mismatch");
    let winner = &texts[replies.iter().position(|r| r.status == 200).unwrap()];

    for (query, text, etag) in
        [("", winner.as_str(), "\"2\""), ("", winner, "\"2\""), ("?version=1", POINTS, "\"1\"")]
    {
        let reply = game.admin.get(&format!("/v1/admin/economy{query}")).await;
        assert_eq!((reply.text.as_str(), reply.header("etag")), (text, Some(etag)));
    }
    let unknown = game.admin.get("/v1/admin/economy?version=3").await;
    unknown.problem(404, "not_found");
}

#[apply(on_every_setup!)]
async fn a_client_gets_the_rules_with_an_etag_that_follows_the_version(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let rules = || alice.client().get("/v1/economy");
    let first = rules().await;
    assert_eq!(first.ok()["version"], 1);
    assert!(first.text.contains("splurge"), "{first:?}");
    let etag = first.header("etag").unwrap();
    rules().header("if-none-match", etag).await.with_status(304);

    game.publish(&priced_at(2)).await.ok();
    for _ in &game.servers {
        assert_eq!(rules().header("if-none-match", etag).await.ok()["version"], 2);
    }
}

#[apply(on_one_setup!)]
async fn a_bad_file_changes_nothing_and_its_error_points_at_the_line(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let typo = "[stats.points]\n[pools.new]\ninitial = 1\n[actions.spend]\ncost = { pionts = 1 }\n";
    let problem = game.publish(typo).await.problem(400, "bad_request");
    assert_has(&problem["errors"], json!([{"line": 5, "column": 10}]));
    let error = &problem["errors"][0];
    assert!(error["message"].to_string().contains("pionts"), "{error}");
    assert!(error["help"].to_string().contains("points"), "{error}");
    game.publish("[stats").await.problem(400, "bad_request");

    let receipt = game.player("alice").await.act("spend").await.applied();
    assert_eq!(receipt["economy"], 1);
    assert_eq!(game.admin.get("/v1/admin/economy").await.text, POINTS);
    game.admin.get("/v1/pools/new").await.problem(404, "not_found");
}

#[apply(on_every_setup!)]
async fn time_accrues_under_the_rules_of_its_day(setup: Setup) {
    let game = Game::start(setup, &energy(100, "1m")).await;
    let alice = game.player("alice").await;
    game.advance("630s").await;
    // Slower rules take back nothing, not even the half tick.
    game.publish(&energy(100, "1h")).await.ok();
    let now_ms = game.advance("2h").await;
    let expected = json!({"amount": 12, "next_at_ms": now_ms + 30 * MINUTE});
    assert_has(&alice.stat("energy").await, expected);

    // Faster rules pay nothing for the past.
    game.publish(&energy(100, "2s")).await.ok();
    assert_eq!(alice.amount("energy").await, 12);
    game.advance("10s").await;
    let receipt = alice.add("energy", 1).await.applied();
    assert_eq!(changes(&receipt, "energy").last().unwrap(), "adjustment +1 = 18");
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn lowering_and_restoring_a_cap_in_the_file_gains_and_loses_nothing(setup: Setup) {
    let game = Game::start(setup, &energy(20, "1m")).await;
    let alice = game.player("alice").await;
    game.advance("15m").await;
    game.publish(&energy(10, "1m")).await.ok();
    let now_ms = game.advance("1d").await;
    assert_has(&alice.stat("energy").await, json!({"amount": 15, "cap": 10}));
    game.publish(&energy(20, "1m")).await.ok();
    let expected = json!({"amount": 15, "cap": 20, "next_at_ms": now_ms + MINUTE});
    assert_has(&alice.stat("energy").await, expected);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_repeat_of_a_removed_action_still_gets_its_receipt(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let (before, between) = (new_id(), new_id());
    let applied = alice.act_as(&before, "spend").await;
    game.publish("[stats.points]").await.ok();
    alice.act_as(&before, "spend").await.repeats(&applied);
    let refused = alice.act_as(&between, "spend").await;
    refused.refused("unknown_action");

    game.publish(POINTS).await.ok();
    alice.act_as(&between, "spend").await.repeats(&refused);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_new_stat_starts_at_its_initial_and_one_that_returns_has_its_balance(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let with_mana = |initial| format!("{POINTS}\n[stats.mana]\ninitial = {initial}");
    game.publish(&with_mana(7)).await.ok();
    assert_eq!(alice.amount("mana").await, 7);
    let receipt = alice.add("mana", -2).await.applied();
    let expected = ["initial +7 = 7", "adjustment -2 = 5"];
    assert_eq!(changes(&receipt, "mana"), expected);

    game.publish(POINTS).await.ok();
    assert_eq!(alice.state().await["stats"].get("mana"), None);
    alice.add("mana", 1).await.refused("unknown_stat");
    game.audit().await;

    game.publish(&with_mana(50)).await.ok();
    assert_eq!(alice.amount("mana").await, 5);
    alice.act("spend").await.applied();
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_publish_resets_no_limit_and_no_cooldown(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.set("xp", 6).await.applied();
    alice.act("daily_gift").await.applied();
    alice.act("arena").await.applied();
    game.publish(&RPG.replace("gold = 40", "gold = 45")).await.ok();
    alice.act("daily_gift").await.refused("limit_reached");
    alice.act("arena").await.refused("cooling_down");
    assert_eq!(alice.amount("tickets").await, 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_restart_publishes_the_file_only_if_it_changed(setup: Setup) {
    let mut game = Game::start(setup, POINTS).await;
    let current = async |game: &Game| {
        let reply = game.admin.get("/v1/admin/economy").await;
        (reply.header("etag").unwrap().replace('"', ""), reply.text)
    };
    game.publish(&priced_at(2)).await.ok();
    game.restart().await;
    assert_eq!(current(&game).await, ("2".to_owned(), priced_at(2)));

    game.write_economy_file(&priced_at(3));
    game.restart().await;
    assert_eq!(current(&game).await, ("3".to_owned(), priced_at(3)));
}
