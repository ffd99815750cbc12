//! The recipes of docs/together.md, run from their own text.

use super::*;

const PAGE: &str = include_str!("../../../../docs/together.md");

fn section(heading: &str) -> &'static str {
    PAGE.split("\n## ").find(|text| text.lines().next() == Some(heading)).unwrap()
}

async fn recipe(heading: &str) -> (Game, Player, Player) {
    with_two(Game::start(Setup::Sqlite, blocks(section(heading), "toml")[0]).await).await
}

fn request(heading: &str) -> &'static str {
    blocks(section(heading), "http")[0]
}

#[tokio::test]
async fn a_friend_gets_three_lives_a_day_that_cost_the_sender_none() {
    let (game, alice, bob) = recipe("Lives from friends").await;
    let friend = json!({"friend": tag(&bob).await});
    let sent = at_once((0..6).map(|_| act(&alice, "send_life", friend.clone()))).await;
    assert_eq!(tally(&sent), "5 applied, 1 limit_reached");
    for lives in [8, 10] {
        let parcels = inbox(&bob).await;
        at_once(
            parcels.as_array().unwrap().iter().map(|it| accept(&bob, it["id"].as_str().unwrap())),
        )
        .await;
        assert_eq!([alice.amount("lives").await, bob.amount("lives").await], [5, lives]);
        game.advance("1d").await;
    }
    game.audit().await;
}

#[tokio::test]
async fn a_swap_waits_until_the_friend_has_the_card() {
    let (game, alice, bob) = recipe("A swap").await;
    alice.add("card.wolf", 1).await.applied();
    let parcel =
        send(&alice, "swap", json!({"friend": tag(&bob).await, "mine": "wolf", "yours": "owl"}))
            .await;
    accept(&bob, &parcel).await.refused("insufficient");
    bob.add("card.owl", 1).await.applied();
    accept(&bob, &parcel).await.applied();
    assert_eq!(alice.state().await["families"]["card"], json!({"owl": 1}));
    assert_eq!(bob.state().await["families"]["card"], json!({"wolf": 1}));
    game.audit().await;
}

#[tokio::test]
async fn the_market_sells_gear_for_its_price_less_the_fee() {
    let (game, alice, bob) = recipe("A market").await;
    let made = alice.administer("/adjustments", json!({"make": {"gear": {}}})).await.applied();
    send(&alice, "sell", json!({"g": made["made"][0]["id"], "price": 200})).await;
    bob.add("gold", 200).await.applied();
    accept(&bob, market(&bob, "gear").await[0]["id"].as_str().unwrap()).await.applied();
    assert_eq!(alice.amount("gold").await, 190);
    game.audit().await;
}

#[tokio::test]
async fn compensation_and_a_promo_code_pay_once_however_often_they_are_sent() {
    let (game, alice, _) = recipe("A market").await;
    for heading in ["Compensation for everyone", "Promo codes"].repeat(2) {
        written(&game.admin, request(heading)).await.ok();
    }
    let parcels = inbox(&alice).await;
    assert_has(&parcels, json!([{"expires_at_ms": START_MS + 14 * DAY}]));
    accept(&alice, parcels[0]["id"].as_str().unwrap()).await.applied();
    redeem(&alice, "spring").await.applied();
    redeem(&alice, "SPRING").await.refused("already_claimed");
    assert_eq!(alice.amount("gold").await, 150);
}

#[tokio::test]
async fn a_match_is_settled_for_both_players() {
    let (game, alice, bob) = recipe("A match settled in one batch").await;
    let mut text = request("A match settled in one batch").to_owned();
    let holds =
        [("ALICES_HOLD", alice.hold("enter").await), ("BOBS_HOLD", bob.hold("enter").await)];
    for (name, id) in holds.into_iter().chain([("NEW_ID_1", new_id()), ("NEW_ID_2", new_id())]) {
        text = text.replace(name, &id);
    }
    assert_has(
        &written(&game.admin, &text).await.ok()["results"],
        json!([{"status": 200}, {"status": 200}]),
    );
    assert_eq!([alice.amount("gold").await, bob.amount("gold").await], [120, 80]);
    game.audit().await;
}
