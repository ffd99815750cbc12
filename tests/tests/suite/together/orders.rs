//! Orders, stated by a backend.

use super::*;

const PAGE: &str = include_str!("../../../../docs/payments.md");

async fn read(game: &Game, order: &str) -> Value {
    game.admin.get(&format!("/v1/admin/orders/{order}")).await.ok()
}

#[apply(on_every_setup!)]
async fn the_pages_order_is_granted_taken_back_in_part_and_given_again(setup: Setup) {
    let (game, alice, _) = with_two(Game::start(setup, blocks(PAGE, "toml")[0]).await).await;
    let (shop, text) = (game.key("shop", "server").await, blocks(PAGE, "http")[0]);
    let state = |returned: i64, later: i64| {
        let text = text.replace("\"returned\": 0", &format!("\"returned\": {returned}"));
        written(&shop, &text.replace("400000", &(400_000 + later).to_string()))
    };
    alice.act("gem_pack").await.refused("not_allowed");
    for reply in at_once((0..6).map(|_| written(&shop, text))).await {
        assert_has(
            &reply.ok(),
            json!({"order": "1042", "status": "granted", "why": null, "shortfall": {}}),
        );
    }
    alice.act("buy_cape").await.applied();
    for (later, (returned, gems, shortfall)) in (1..).zip([
        (250, 50, json!({})),
        (499, 0, json!({"gems": 200})),
        (400, 0, json!({"gems": 100})),
        (0, 300, json!({})),
        (499, 0, json!({"gems": 200})),
    ]) {
        assert_eq!(state(returned, later).await.ok()["shortfall"], shortfall);
        assert_eq!(alice.amount("gems").await, gems);
    }
    written(&shop, &text.replace("alice", "bob")).await.problem(422, "id_reused");
    let reversal = json!({"receipt": read(&game, "1042").await["receipts"][0], "partial": true});
    assert_eq!(
        alice.administer("/reversals", reversal).await.refused("not_reversible")["why"],
        "order"
    );
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn statements_end_alike_in_any_order_and_however_often_they_come(setup: Setup) {
    let game = Game::start(setup, TOWN).await;
    let statements = [(0, 1), (1000, 2), (100, 3), (301, 3)];
    for number in 0..64 {
        let chosen = [number % 4, number / 4 % 4, number / 16].map(|at| statements[at]);
        let player = game.player(&format!("p{number}")).await;
        let calls = chosen.map(|(returned, as_of)| {
            state_order(&game, &player.name, &player.name, returned, as_of)
        });
        if number % 2 == 0 {
            assert_eq!(tally(&at_once(calls).await), "3 ok");
        } else {
            for call in calls {
                call.await.ok();
            }
        }
        let (returned, _) =
            chosen.into_iter().max_by_key(|(returned, as_of)| (*as_of, *returned)).unwrap();
        assert_eq!(player.amount("gems").await, 500 - returned / 2, "{chosen:?}");
    }
    game.command(&["audit"]).await.succeeded();
}

#[apply(on_both_stores!)]
async fn an_order_passes_max_and_outlasts_pruning(setup: Setup) {
    let (game, alice, _) = town(setup).await;
    alice.set("gems", 9999).await.applied();
    state_order(&game, "o", "alice", 0, 1).await.ok();
    game.advance("400d").await;
    game.command(&["prune", "--older-than", "100d"]).await.succeeded();
    for (returned, as_of, gems) in [(0, 1, 10_499), (1000, 2, 9999), (0, 3, 10_499)] {
        state_order(&game, "o", "alice", returned, as_of).await.ok();
        assert_eq!(alice.amount("gems").await, gems);
    }
    game.command(&["audit"]).await.succeeded();
}

#[apply(on_every_setup!)]
async fn an_order_that_is_refused_waits_for_support(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let order = async |name: &str, player: &str, action: &str| {
        let body = json!({"player": player, "action": action, "amount": 100, "currency": "EUR"});
        put(&game.admin, &format!("/v1/admin/orders/{name}"), body).await.ok()["why"].take()
    };
    assert_eq!(order("first", "alice", "starter_pack").await, Value::Null);
    assert_eq!(order("second", "alice", "starter_pack").await, "limit_reached");
    assert_eq!(order("lost", "alcie", "gem_pack").await, "unknown_player");
    assert_eq!(order("odd", "bob", "report_match").await, "unknown_product");
    let listed = game.admin.get("/v1/admin/orders").await.ok();
    assert_eq!(listed["orders"][3]["order"], "first");
    let metrics = game.admin.at(&game.servers[0].url);
    eventually("the metric counts them", async || metrics.metric("orders_waiting").await == 3.0)
        .await;

    let support = game.key("desk", "support").await;
    let grant =
        |name: &str, body: Value| support.post(&format!("/v1/admin/orders/{name}/grant"), body);
    for (name, body) in [
        ("second", json!({"reason": "r"})),
        ("lost", json!({"reason": "r", "player": "alice"})),
        ("odd", json!({"reason": "r", "action": "gem_pack"})),
    ] {
        for reply in at_once([grant(name, body.clone()), grant(name, body)]).await {
            assert_eq!(reply.ok()["status"], "granted");
        }
    }
    grant("lost", json!({"reason": "r", "player": "bob"})).await.problem(409, "already_granted");
    assert_eq!(order("lost", "alcie", "gem_pack").await, Value::Null);
    assert_eq!([alice.amount("gems").await, bob.amount("gems").await], [700, 500]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_buyer_may_be_frozen_linked_or_erased_since(setup: Setup) {
    let game = Game::plan(setup, TOWN).flags(&["--guests"]).start().await;
    let (guest, _) = game.new_guest().await;
    tag(&guest).await;
    guest.administer("/freeze", json!({})).await.applied();
    assert_eq!(state_order(&game, "one", &guest.name, 0, 1).await.ok()["status"], "granted");
    guest.administer("/link", json!({"account": "zebediah"})).await.applied();
    state_order(&game, "two", "zebediah", 0, 1).await.ok();
    state_order(&game, "one", &guest.name, 500, 2).await.ok();
    assert_eq!(guest.amount("gems").await, 750);

    guest.erase().await.with_status(204);
    assert_has(
        &state_order(&game, "two", "zebediah", 1000, 2).await.ok(),
        json!({"player": null, "returned": 1000}),
    );
    assert_eq!(state_order(&game, "three", "zebediah", 0, 1).await.ok()["why"], "player_erased");
    let kept = game.admin.get("/v1/admin/orders").await.text;
    assert!(!kept.contains("zebediah") && !kept.contains(&guest.name), "{kept}");
    game.command(&["audit"]).await.succeeded();
}

#[tokio::test]
async fn a_refund_takes_back_the_time_of_a_timer_whose_namesake_was_renamed() {
    let rules = |stat: &str| {
        format!(
            "{stat}\ntimers.vip = {{}}\nactions.gem_pack = {{ product = true, start.vip = \"10h\" }}"
        )
    };
    let game = Game::start(Setup::Sqlite, &rules("stats.vip = {}")).await;
    let alice = game.player("alice").await;
    state_order(&game, "o", "alice", 0, 1).await.ok();
    game.publish(&rules("stats.rank.was = \"vip\"")).await.ok();
    state_order(&game, "o", "alice", 500, 2).await.ok();
    assert_has(&alice.history().await.pop().unwrap(), json!({"timer_ms": {"vip": -5 * HOUR}}));
}

#[tokio::test]
async fn a_grant_that_is_turned_away_changes_no_payer() {
    let (game, ..) = town(Setup::Sqlite).await;
    state_order(&game, "one", "alice", 0, 1).await.ok();
    state_order(&game, "two", "carol", 0, 1).await.ok();
    let body = json!({"player": "alice", "reason": ""});
    game.admin.post("/v1/admin/orders/two/grant", body).await.bad_request("reason");
    assert_eq!(game.admin.get("/v1/admin/days?days=1").await.ok()["days"][0]["payers"], 2);
}

#[tokio::test]
async fn the_reverse_command_fails_while_it_leaves_an_order() {
    let (game, alice, _) = town(Setup::Sqlite).await;
    state_order(&game, "o", "alice", 0, 1).await.ok();
    let words = "reverse --action gem_pack --batch b --reason r --since 2026-01-05T00:00:00Z --until 2026-01-06T00:00:00Z";
    game.command(&Vec::from_iter(words.split(' ')))
        .await
        .failed_saying(&["orders or accepted parcels: 1"]);
    assert_eq!(alice.amount("gems").await, 500);
}
