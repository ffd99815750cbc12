//! Gifts, swaps and the market, played fairly.

use futures_util::future::join_all;

use super::*;

#[apply(on_every_setup!)]
async fn a_gift_is_held_until_it_is_accepted_once(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let parcel = give(&alice, &bob, 30).await;
    assert_has(&alice.stat("gold").await, json!({"amount": 0, "held": 30}));
    let listed = json!([{"id": parcel, "from": {"tag": tag(&alice).await}, "action": "give",
        "contents": {"gold": 30}, "instances": [], "price": {}, "expires_at_ms": START_MS + 7 * DAY}]);
    assert_has(&inbox(&bob).await, listed.clone());
    assert_has(&alice.get("/parcels?box=sent").await.ok()["parcels"], listed);
    for stranger in [&alice, &game.player("carol").await] {
        accept(stranger, &parcel).await.refused("unknown_parcel");
        decline(stranger, &parcel).await.refused("unknown_parcel");
    }
    for end in ["commit", "forfeit"] {
        alice.end(&parcel, end).await.refused("not_allowed");
    }

    let body = json!({"id": new_id()});
    let first = bob.post(&format!("/parcels/{parcel}/accept"), body.clone()).await;
    assert_eq!(changes(&first.applied(), "gold"), ["parcel +30 = 30"]);
    bob.post(&format!("/parcels/{parcel}/accept"), body.clone()).await.repeats(&first);
    accept(&bob, &parcel).await.refused("unknown_parcel");
    let sale = alice.history().await.pop().unwrap();
    assert_has(&sale, json!({"kind": "accept", "parcel": parcel, "spent": {"gold": 30}}));
    assert_eq!(inbox(&bob).await, json!([]));
    let reversal = bob.administer("/reversals", json!({"receipt": body["id"]})).await;
    assert_eq!(reversal.refused("not_reversible")["why"], "parcel");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_parcel_goes_back_when_it_is_declined_taken_back_or_too_old(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    decline(&bob, &give(&alice, &bob, 1).await).await.applied();
    alice.end(&give(&alice, &bob, 10).await, "release").await.applied();
    let old = give(&alice, &bob, 100).await;
    game.advance("7d").await;
    assert_eq!(inbox(&bob).await, json!([]));
    accept(&bob, &old).await.refused("unknown_parcel");
    assert_has(&alice.stat("gold").await, json!({"amount": 111, "held": 0}));
    eventually("no listing is left", async || game.database.count("open_parcels").await == 0).await;
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_parcel_is_released_when_its_action_is_removed_or_its_recipient_erased(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let carol = game.newcomer("carol");
    give(&alice, &carol, 10).await;
    carol.erase().await.with_status(204);
    eventually("it is back", async || alice.amount("gold").await == 10).await;

    let parcel = give(&alice, &bob, 5).await;
    game.publish(&city().replace("[actions.give]", "[actions.donate]")).await.ok();
    assert_eq!(inbox(&bob).await, json!([]));
    accept(&bob, &parcel).await.refused("unknown_parcel");
    assert_has(&alice.stat("gold").await, json!({"amount": 15, "held": 0}));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_market_is_cheapest_first_and_takes_its_fee(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let ids = [list(&alice, 1, 30).await, list(&alice, 10, 101).await, list(&alice, 2, 40).await];
    let mut found = Vec::new();
    let mut path = "/v1/market?stat=item.potion&limit=2".to_owned();
    while found.len() < 3 {
        let page = bob.client().get(&path).await.ok();
        found.extend(page["parcels"].as_array().unwrap().iter().map(|it| it["id"].clone()));
        path = format!("/v1/market?stat=item.potion&after={}", page["next"].as_str().unwrap_or(""));
    }
    assert_eq!(json!(found), json!([ids[1], ids[2], ids[0]]));
    assert_eq!(market(&bob, "item.ether").await, json!([]));

    accept(&bob, &ids[1]).await.refused("insufficient");
    bob.add("gold", 200).await.applied();
    decline(&bob, &ids[1]).await.refused("unknown_parcel");
    accept(&bob, &ids[1]).await.applied();
    assert_eq!(
        [alice.amount("gold").await, bob.amount("gold").await, potions(&bob).await],
        [95, 99, 10]
    );

    alice.administer("/freeze", json!({})).await.applied();
    assert_eq!(market(&bob, "item").await, json!([]));
    accept(&bob, &ids[0]).await.refused("unknown_parcel");
    alice.administer("/unfreeze", json!({})).await.applied();
    assert_has(&market(&bob, "item").await, json!([{"id": ids[2]}, {"id": ids[0]}]));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_instance_changes_hands_with_its_id_its_stats_and_its_timers(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let sword = alice.act("forge").await.applied()["made"][0]["id"].take();
    act(&alice, "polish", json!({"g": sword})).await.applied();
    let parcel = send(&alice, "sell", json!({"g": sword})).await;
    let shown = json!([{"id": sword, "stats": {"level": 2}, "timers": {"repair": {"until_ms": START_MS + HOUR}}}]);
    assert_has(&market(&bob, "gear").await, json!([{"instances": shown}]));
    game.advance("10m").await;
    bob.add("gold", 100).await.applied();
    accept(&bob, &parcel).await.applied();
    assert_has(&bob.state().await["instances"]["gear"], shown);
    assert_eq!(alice.state().await["instances"]["gear"], json!([]));
    game.audit().await;
}

#[tokio::test]
async fn a_listing_follows_a_rename_of_its_goods_and_of_its_price() {
    let (game, alice, bob) = town(Setup::Sqlite).await;
    let parcel = list(&alice, 2, 20).await;
    bob.add("gold", 20).await.applied();
    let renamed =
        city().replace("gold", "coins").replace("[stats.coins]", "[stats.coins]\nwas = \"gold\"");
    game.publish(&renamed.replace("potion = { ", "tonic = { was = \"potion\", ")).await.ok();
    let shown = json!([{"contents": {"item.tonic": 2}, "price": {"coins": 20}}]);
    assert_has(&market(&bob, "item.tonic").await, shown);
    accept(&bob, &parcel).await.applied();
    assert_eq!(alice.amount("coins").await, 19);
    assert_eq!(bob.state().await["families"]["item"], json!({"tonic": 2}));
    game.audit().await;
}

#[tokio::test]
async fn a_recipient_is_another_player_who_has_at_most_ten_parcels_from_one_sender() {
    let (_game, alice, bob) = town(Setup::Sqlite).await;
    for friend in [tag(&alice).await, "AAAAAAAAAA".into(), "bob".into()] {
        act(&alice, "send_life", json!({"friend": friend})).await.refused("bad_argument");
    }
    for _ in 0..10 {
        give(&alice, &bob, 1).await;
    }
    act(&alice, "send_life", json!({"friend": tag(&bob).await})).await.refused("too_many_parcels");
}

#[tokio::test]
async fn a_sale_leaves_the_sellers_offline_play_where_it_was() {
    let economy = format!(
        "offline = \"8h\"\n{}dig = {{ cooldown = \"1h\", reward = {{ gems = 1 }} }}",
        city()
    );
    let (game, alice, bob) = with_two(Game::start(Setup::Sqlite, &economy).await).await;
    let parcel = list(&alice, 1, 100).await;
    bob.add("gold", 100).await.applied();
    game.advance("3h").await;
    accept(&bob, &parcel).await.applied();
    let at = |hour: i64, mut command: Value| {
        (command["id"], command["made_at_ms"]) = (new_id().into(), (START_MS + hour * HOUR).into());
        alice.send(command)
    };
    at(1, json!({"action": "dig"})).await.applied();
    at(1, json!({"action": "buy", "args": {"it": "potion"}})).await.refused("insufficient");
    at(2, json!({"action": "dig"})).await.applied();
    at(3, json!({"action": "buy", "args": {"it": "potion"}})).await.applied();
    assert_eq!([alice.amount("gold").await, potions(&alice).await], [65, 1]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_open_game_hears_of_a_parcel_of_mail_and_of_a_sale(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    tag(&bob).await;
    let (mut sender, mut recipient) =
        (alice.get("/events").follow().await, bob.get("/events").follow().await);
    recipient.states_until(1).await;
    let parcel = give(&alice, &bob, 5).await;
    assert_eq!(recipient.next().await.unwrap().0, "inbox");
    mailed(&game, json!({"player": "bob", "message": "Hello"})).await;
    assert_eq!(recipient.next().await.unwrap().0, "inbox");
    accept(&bob, &parcel).await.applied();
    assert_eq!(sender.states_until(4).await.pop().unwrap()["stats"]["gold"]["held"], 0);
    let mut bystander = game.player("carol").await.get("/events").follow().await;
    bystander.states_until(1).await;
    mailed(&game, json!({"all": true, "message": "Hello"})).await;
    assert_eq!(bystander.next().await.unwrap().0, "inbox");
}

#[apply(on_both_stores!)]
async fn an_open_game_hears_that_mail_has_expired(setup: Setup) {
    let (game, _, bob) = town(setup).await;
    let mut events = bob.get("/events").follow().await;
    events.states_until(1).await;
    // Only a poll announces mail to all, so after that one the stream has nothing more to tell.
    mailed(&game, json!({"all": true, "message": "Hello", "expires": "1h"})).await;
    assert_eq!(events.next().await.unwrap().0, "inbox");
    game.advance("2h").await;
    while events.next().await.unwrap().0 != "inbox" {}
    assert_eq!(inbox(&bob).await, json!([]));
}

#[tokio::test]
async fn a_parcel_waits_while_its_recipient_is_frozen_or_fails_its_condition() {
    let rules = city()
        + r#"boast = { args = { friend = "player" }, send = { to = "$friend", extra = { gems = 1 }, when = "trophies >= 5" } }"#;
    let (game, alice, bob) = with_two(Game::start(Setup::Sqlite, &rules).await).await;
    let parcel = send(&alice, "boast", json!({"friend": tag(&bob).await})).await;
    win(&alice, 5).await;
    accept(&bob, &parcel).await.refused("condition_not_met");
    win(&bob, 5).await;
    bob.administer("/freeze", json!({})).await.applied();
    accept(&bob, &parcel).await.refused("frozen");
    decline(&bob, &parcel).await.refused("frozen");
    bob.administer("/unfreeze", json!({})).await.applied();
    accept(&bob, &parcel).await.applied();
    assert_eq!(bob.amount("gems").await, 1);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn trades_in_both_directions_at_once_conserve_the_goods_without_deadlock(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    for _ in 0..3 {
        let mut calls = Vec::new();
        for (from, to) in [(&alice, &bob), (&bob, &alice)].repeat(6) {
            calls.extend([accept(to, &give(from, to, 7).await), from.add("gems", 1)]);
        }
        // Each is sent once, because a retry would hide a deadlock's 503.
        assert_eq!(tally(&join_all(calls.into_iter().map(Call::into_future)).await), "24 applied");
    }
    assert_eq!([alice.amount("gold").await, bob.amount("gold").await], [126, 126]);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn the_audit_names_a_parcel_that_is_not_listed(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    give(&alice, &bob, 5).await;
    game.database.sql("DELETE FROM open_parcels").await;
    game.command(&["audit"]).await.failed_saying(&["alice", "parcel"]);
}
