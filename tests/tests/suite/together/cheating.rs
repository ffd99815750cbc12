//! The ways in which players have duplicated goods in other games.

use futures_util::future::join_all;

use super::*;

async fn crowd(game: &Game, size: usize) -> Vec<Player> {
    join_all((0..size).map(async |number| game.player(&format!("p{number}")).await)).await
}

#[apply(on_every_setup!)]
async fn of_many_buyers_of_one_listing_one_pays_and_gets_it(setup: Setup) {
    let (game, alice, _) = town(setup).await;
    let (parcel, buyers) = (list(&alice, 1, 100).await, crowd(&game, 20).await);
    at_once(buyers.iter().map(|buyer| buyer.add("gold", 100))).await;
    let replies = at_once(buyers.iter().map(|buyer| accept(buyer, &parcel))).await;
    assert_eq!(tally(&replies), "1 applied, 19 unknown_parcel");
    for (buyer, reply) in buyers.iter().zip(replies) {
        let expected = if reply.status == 200 { [0, 1] } else { [100, 0] };
        assert_eq!([buyer.amount("gold").await, potions(buyer).await], expected);
    }
    assert_eq!(alice.amount("gold").await, 95);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn taking_back_while_the_other_accepts_leaves_one_copy(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    for _ in 0..15 {
        let parcel = give(&alice, &bob, 10).await;
        let replies =
            at_once([accept(&bob, &parcel), alice.end(&parcel, "release"), decline(&bob, &parcel)])
                .await;
        assert!(tally(&replies).starts_with("1 applied"), "{replies:?}");
    }
    assert_eq!(alice.amount("gold").await + bob.amount("gold").await, 150);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn mail_that_is_claimed_from_many_devices_pays_once(setup: Setup) {
    let (game, alice, _) = town(setup).await;
    for (audience, to) in [("all", json!(true)), ("player", json!("alice"))] {
        let parcel = mailed(&game, json!({audience: to, "contents": {"gold": 10}})).await;
        let replies = at_once((0..10).map(|_| accept(&alice, &parcel))).await;
        assert_eq!(tally(&replies), "1 applied, 9 unknown_parcel");
    }
    assert_eq!(alice.amount("gold").await, 20);
    game.audit().await;
}

#[tokio::test]
async fn accepting_with_a_full_bag_takes_nothing_and_leaves_the_parcel() {
    let (game, alice, bob) = town(Setup::Sqlite).await;
    let sword = alice.act("forge").await.applied()["made"][0]["id"].take();
    let parcels = [
        list(&alice, 2, 10).await,
        send(&alice, "sell", json!({"g": sword})).await,
        mailed(&game, json!({"player": "bob", "contents": {"item.potion": 2, "gold": 1}})).await,
    ];
    bob.administer("/adjustments", json!({"add": {"gold": 200, "item.potion": 19}}))
        .await
        .applied();
    at_once([bob.act("forge"), bob.act("forge")]).await;
    for parcel in &parcels {
        accept(&bob, parcel).await.refused("over_max");
    }
    assert_eq!(bob.amount("gold").await, 200);
    bob.act("start_over").await.applied();
    bob.add("gold", 110).await.applied();
    assert_eq!(tally(&at_once(parcels.iter().map(|it| accept(&bob, it))).await), "3 applied");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_erased_senders_parcels_are_gone(setup: Setup) {
    let game = Game::start(setup, &city()).await;
    let (alice, bob) = (game.newcomer("alice"), game.player("bob").await);
    tag(&alice).await;
    let parcels = [give(&alice, &bob, 10).await, list(&alice, 1, 1).await];
    alice.erase().await.with_status(204);
    assert_eq!([inbox(&bob).await, market(&bob, "item").await], [json!([]), json!([])]);
    for parcel in parcels {
        accept(&bob, &parcel).await.refused("unknown_parcel");
    }
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn nothing_is_parked_in_a_parcel_across_a_reset_a_prestige_a_max_or_a_chargeback(
    setup: Setup,
) {
    let (game, alice, bob) = town(setup).await;
    let friend = json!({"friend": tag(&bob).await});
    let is_gone = async |parcel: &str, stat: &str| {
        assert_eq!(inbox(&bob).await, json!([]));
        accept(&bob, parcel).await.refused("unknown_parcel");
        assert_has(&alice.stat(stat).await, json!({"amount": 0, "held": 0}));
    };
    alice.add("trophies", 5).await.applied();
    let parcel = send(&alice, "give_trophies", friend.clone()).await;
    game.advance("7d").await;
    is_gone(&parcel, "trophies").await;

    let parcel = give(&alice, &bob, 500).await;
    alice.act("start_over").await.applied();
    is_gone(&parcel, "gold").await;

    state_order(&game, "o", "alice", 0, 1).await.ok();
    let parcel = send(&alice, "give_gems", friend).await;
    assert_eq!(state_order(&game, "o", "alice", 1000, 2).await.ok()["shortfall"], json!({}));
    is_gone(&parcel, "gems").await;

    list(&alice, 20, 10).await;
    alice.add("gold", 30).await.applied();
    act(&alice, "buy", json!({"it": "potion"})).await.refused("over_max");
    game.audit().await;
}

#[tokio::test]
async fn free_time_waives_neither_the_contents_nor_the_price() {
    let (_game, alice, bob) = town(Setup::Sqlite).await;
    bob.act("feast").await.applied();
    act(&bob, "give", json!({"friend": tag(&alice).await, "gold": 5}))
        .await
        .refused("insufficient");
    accept(&bob, &list(&alice, 1, 10).await).await.refused("insufficient");
}

#[tokio::test]
async fn a_busy_instance_cannot_be_sent_and_a_sent_one_is_busy() {
    let (game, alice, _) = town(Setup::Sqlite).await;
    let sword = json!({"g": alice.act("forge").await.applied()["made"][0]["id"]});
    let trip = act(&alice, "explore", sword.clone()).await.applied()["id"].take();
    act(&alice, "sell", sword.clone()).await.refused("instance_busy");
    alice.end(trip.as_str().unwrap(), "commit").await.applied();
    send(&alice, "sell", sword.clone()).await;
    for action in ["sell", "polish", "explore"] {
        assert_eq!(act(&alice, action, sword.clone()).await.status, 409);
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn new_guests_farm_no_more_extra_than_the_recipients_limit(setup: Setup) {
    let game = Game::plan(setup, &city()).flags(&["--guests"]).start().await;
    let alice = game.player("alice").await;
    alice.set("lives", 0).await.applied();
    let mut parcels = Vec::new();
    for _ in 0..8 {
        parcels.push(
            send(&game.new_guest().await.0, "send_life", json!({"friend": tag(&alice).await}))
                .await,
        );
    }
    let replies = at_once(parcels.iter().map(|parcel| accept(&alice, parcel))).await;
    assert_eq!(tally(&replies), "3 applied, 5 limit_reached");
    assert_eq!(alice.amount("lives").await, 3);
    game.audit().await;
}

#[tokio::test]
async fn guessing_codes_is_limited_for_a_player_in_a_sync_too_and_for_an_address() {
    let start = async || Game::plan(Setup::Sqlite, TOWN).rate_limit(None).start().await;
    let judged = |replies: Vec<Reply>| replies.iter().filter(|reply| reply.status == 409).count();
    let (_game, alice, bob) = with_two(start().await).await;
    assert!((20..45).contains(&judged(at_once((0..100).map(|_| redeem(&alice, "WRONG"))).await)));
    alice.act("buy_lives").await.refused("insufficient");
    // A `sync` may overdraw the budget once, and then the wait is that much longer.
    let guesses =
        || (0..100).map(|n| json!({"id": new_id(), "code": format!("GUESS{n}")})).collect();
    bob.sync(guesses()).await.ok();
    bob.sync(guesses()).await.problem(429, "rate_limited");

    let game = start().await;
    let players = crowd(&game, 12).await;
    let guesses = players.iter().flat_map(|player| (0..20).map(|_| redeem(player, "WRONG")));
    assert!((20..100).contains(&judged(at_once(guesses).await)));
}

#[apply(on_every_setup!)]
async fn the_last_use_of_a_code_goes_to_one_of_many(setup: Setup) {
    let game = Game::start(setup, TOWN).await;
    let players = crowd(&game, 20).await;
    mailed(&game, json!({"code": "LAST", "max_uses": 3, "contents": {"gold": 1}})).await;
    let replies = at_once(players.iter().map(|player| redeem(player, "last"))).await;
    assert_eq!(tally(&replies), "3 applied, 17 unknown_code");
    let made = mail(&game.admin, json!({"codes": 2, "contents": {"gold": 1}})).await.ok();
    let replies =
        at_once(players.iter().map(|it| redeem(it, made["codes"][0].as_str().unwrap()))).await;
    assert_eq!(tally(&replies), "1 applied, 19 unknown_code");
    game.audit().await;
}
