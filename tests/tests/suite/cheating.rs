//! Clients that race, lie and repeat themselves to get more than the rules allow.

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn the_last_point_pays_for_one_of_two_actions_at_once(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    for _ in 0..20 {
        alice.set("points", 1).await.applied();
        let replies = at_once([alice.act("spend"), alice.act("spend")]).await;
        assert_eq!(tally(&replies), "1 applied, 1 insufficient");
        assert_eq!(alice.amount("points").await, 0);
    }
    assert_eq!(alice.amount("spent").await, 20);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_thousand_ids_at_once_spend_only_the_funds_for_ten(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let replies = at_once((0..1000).map(|_| alice.act("spend"))).await;
    assert_eq!(tally(&replies), "10 applied, 990 insufficient");
    assert_eq!(alice.amount("points").await, 0);
    assert_eq!(alice.amount("spent").await, 10);

    let history = alice.history().await;
    assert_eq!(history.len(), 1001);
    for reply in replies {
        let receipt = reply.body.get("receipt").unwrap_or(&reply.body);
        let stored = &history[receipt["seq"].as_u64().unwrap() as usize - 1];
        assert_eq!(stored["id"], receipt["id"]);
        assert_eq!(stored["changes"], receipt["changes"]);
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn one_id_a_thousand_times_at_once_is_charged_once(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let replies = at_once((0..1000).map(|_| alice.act_as(&id, "spend"))).await;
    for reply in &replies {
        assert_eq!(reply.applied(), replies[0].body);
    }
    // None is fresh if the first answer was a 503.
    assert!(replies.iter().filter(|reply| !reply.is_replayed()).count() <= 1);
    assert_eq!(alice.amount("points").await, 9);
    assert_eq!(alice.version().await, 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn one_id_for_two_actions_at_once_runs_one_of_them(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.set("points", 10_000).await.applied();
    for _ in 0..10 {
        let id = new_id();
        let replies = at_once(["spend", "splurge"].map(|action| alice.act_as(&id, action))).await;
        assert_eq!(tally(&replies), "1 applied, 1 id_reused");
    }
    assert_eq!(alice.version().await, 12);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn many_players_with_duplicates_in_the_traffic_each_pay_their_own_way(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let mut players = Vec::new();
    for number in 0..10 {
        players.push(game.player(&format!("player-{number}")).await);
    }
    let mut calls = Vec::new();
    // Every player uses the same ids, and sends each twice.
    for id in (0..12).map(|_| new_id()) {
        for player in &players {
            calls.extend([player.act_as(&id, "spend"), player.act_as(&id, "spend")]);
        }
    }
    let replies = at_once(calls).await;
    assert_eq!(tally(&replies), "200 applied, 40 insufficient");
    for pair in replies.chunks(2) {
        assert_eq!(pair[0].body, pair[1].body);
    }
    for player in &players {
        assert_eq!(player.amount("spent").await, 10);
        assert_eq!(player.version().await, 13);
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_retry_after_a_dropped_reply_is_not_charged_again(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let link = Proxy::start(&game.servers[0].url).await;
    let id = new_id();
    link.drop_reply_to(&id);
    let lost = alice.at(&link.url).act_as(&id, "spend").attempt().await;
    assert!(lost.is_err(), "{lost:?}");
    assert_eq!(alice.amount("points").await, 9);

    for server in &game.servers {
        let retry = alice.at(&server.url).act_as(&id, "spend").await;
        assert_eq!(changes(&retry.applied(), "points"), ["cost -1 = 9"]);
        assert!(retry.is_replayed());
    }
    assert_eq!(alice.amount("points").await, 9);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_request_that_arrives_after_its_retry_is_not_charged_again(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let link = Proxy::start(&game.servers[0].url).await;
    let id = new_id();
    link.hold_back(&id);
    let original = tokio::spawn(alice.at(&link.url).act_as(&id, "spend").into_future());
    eventually("the request is held", async || link.is_holding_back()).await;

    let retry = alice.act_as(&id, "spend").await;
    retry.applied();
    link.mend().await;
    original.await.unwrap().repeats(&retry);
    assert_eq!(alice.amount("points").await, 9);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_refused_id_stays_refused_after_regeneration(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.act_times(4, "quest").await.applied();
    let id = new_id();
    let first = alice.act_as(&id, "quest").await;
    first.refused("insufficient");

    game.advance("2h").await;
    for _ in 0..4 {
        alice.act_as(&id, "quest").await.repeats(&first);
    }
    assert_eq!(alice.amount("energy").await, 20);
    alice.act("quest").await.applied();
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_id_reused_for_another_command_is_rejected_and_stores_nothing(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let first = alice.act_as(&id, "quest").await;
    first.applied();

    // Several rounds, so that a cached receipt is compared as well as a stored one.
    for _ in 0..3 {
        for call in [
            alice.act_as(&id, "daily_gift"),
            alice.send(json!({"id": id, "action": "quest", "quantity": 2})),
            alice.send(json!({"id": id, "action": "quest", "max_cost": {"energy": 5}})),
            alice.post(&format!("/holds/{}/commit", new_id()), json!({"id": id})),
            alice.adjustment(json!({"id": id, "reason": "a gift", "add": {"gold": 1}})),
        ] {
            call.await.problem(422, "id_reused");
        }
        alice.act_as(&id, "quest").await.repeats(&first);
    }
    assert_eq!(alice.version().await, 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn one_id_twice_in_a_sync_is_charged_once(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    let spend = json!({"id": id, "action": "spend"});
    let other = json!({"id": id, "action": "splurge"});
    let answer = alice.sync(json!([spend, spend, other])).await.ok();
    let expected = json!([
        {"status": 200, "replayed": false},
        {"status": 200, "replayed": true, "body": answer["results"][0]["body"]},
        {"status": 422, "body": {"code": "id_reused"}},
    ]);
    assert_has(&answer["results"], expected);
    assert_eq!(alice.amount("points").await, 9);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_daily_reward_is_paid_once_under_many_fresh_ids(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    for gems in [11, 12] {
        let replies = at_once((0..50).map(|_| alice.act("daily_gift"))).await;
        assert_eq!(tally(&replies), "1 applied, 49 limit_reached");
        assert_eq!(alice.amount("gems").await, gems);
        game.advance("1d").await;
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn racing_first_requests_get_one_starting_grant(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    for number in 0..5 {
        let player = game.newcomer(&format!("player-{number}"));
        let calls = (0..30).map(|turn| match turn % 3 {
            0 => player.get(""),
            _ => player.act("spend"),
        });
        let replies = at_once(calls).await;
        assert_eq!(tally(&replies), "10 applied, 10 insufficient, 10 ok");
        let history = player.history().await;
        assert_eq!(history.len(), 21);
        assert_eq!(changes(&history[0], "points"), ["initial +10 = 10"]);
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn negative_zero_fractional_and_huge_quantities_gain_nothing(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    for quantity in [
        "-1",
        "0",
        "0.5",
        "1.5",
        "\"2\"",
        "9007199254740992",
        "9223372036854775808",
        "18446744073709551617",
        "1e30",
    ] {
        let id = new_id();
        let body = format!(r#"{{"id": "{id}", "action": "spend", "quantity": {quantity}}}"#);
        let call = alice.client().request("POST", &alice.path("/actions"));
        let reply = call.body("application/json", body).await;
        reply.bad_request("quantity");
    }
    assert_eq!(alice.version().await, 1);

    for quantity in [6, (1 << 32) + 1, MAX_AMOUNT] {
        let reply = alice.act_times(quantity, "spend").await;
        reply.refused("quantity_too_large");
    }
    assert_eq!(alice.amount("points").await, 10);
    assert_eq!(alice.amount("spent").await, 0);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_price_or_a_time_in_the_body_is_rejected(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    for (field, value) in [
        ("cost", json!({"points": 0})),
        ("reward", json!({"points": 100})),
        ("at_ms", json!(START_MS + DAY)),
        ("player", json!("bob")),
    ] {
        let body = json!({"id": new_id(), "action": "spend", field: value});
        alice.send(body).await.bad_request(field);
    }
    assert_eq!(alice.version().await, 1);
}

#[apply(on_one_setup!)]
async fn a_server_only_action_takes_a_key(setup: Setup) {
    let game = Game::start(setup, RPG).await;
    let alice = game.player("alice").await;
    alice.act("watched_ad").await.refused("not_allowed");
    let ad = json!({"id": new_id(), "action": "watched_ad"});
    let answer = alice.sync(json!([ad])).await.ok();
    assert_eq!(answer["results"][0]["body"]["code"], "not_allowed");
    assert_eq!(alice.amount("energy").await, 20);

    alice.by_key().act("watched_ad").await.applied();
    assert_eq!(alice.amount("energy").await, 25);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn amounts_at_the_edges_of_integers_never_wrap(setup: Setup) {
    let mut economy = "[stats.gold]\n".to_owned();
    let amounts = [("a", 1 << 31), ("b", 1 << 32), ("c", MAX_AMOUNT)];
    for (name, amount) in amounts {
        for (verb, key) in [("pay", "cost"), ("earn", "reward")] {
            economy += &format!("[actions.{verb}_{name}]\n{key} = {{ gold = {amount} }}\n");
            economy += "max_quantity = 4294967296\n";
        }
    }
    let game = Game::start(setup, &economy).await;
    let alice = game.player("alice").await;

    for (name, amount) in amounts {
        // Among these products are 2^32, 2^63 and 2^64, which wrap to zero or below.
        for quantity in [1, 2, 1024, 2048, 1 << 31, 1 << 32] {
            let product = amount.checked_mul(quantity).filter(|n| *n <= MAX_AMOUNT);
            alice.set("gold", 1).await.applied();
            let reply = alice.act_times(quantity, &format!("pay_{name}")).await;
            reply.refused("insufficient");

            alice.set("gold", 0).await.applied();
            let reply = alice.act_times(quantity, &format!("earn_{name}")).await;
            let earned = product.unwrap_or(MAX_AMOUNT);
            assert_eq!(reply.applied()["changes"][0]["balance"], earned);

            let reply = alice.act_times(quantity, &format!("pay_{name}")).await;
            match product {
                Some(_) => assert_eq!(reply.applied()["changes"][0]["balance"], 0),
                None => assert_eq!(reply.refused("insufficient")["have"], MAX_AMOUNT),
            }
        }
    }
    game.audit().await;
}
