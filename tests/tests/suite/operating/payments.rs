//! The recipe in docs/payments.md, run from its own text.

use crate::prelude::*;

const PAGE: &str = include_str!("../../../../docs/payments.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    PAGE.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// A request as the page writes it, with `key` for its key.
fn request(key: &Client, text: &str) -> Call {
    let (head, body) = text.split_once("\n\n").unwrap();
    let mut lines = head.lines();
    let (method, path) = lines.next().unwrap().split_once(' ').unwrap();
    let headers = lines.map(|line| line.split_once(": ").unwrap());
    let headers = headers.filter(|(name, _)| *name != "Authorization");
    let call = key.request(method, path).body("application/json", body);
    headers.fold(call, |call, (name, value)| call.header(name, value))
}

#[apply(on_every_setup!)]
async fn a_webhook_delivered_three_times_grants_once_and_is_then_charged_back(setup: Setup) {
    let game = Game::start(setup, blocks("toml").next().unwrap()).await;
    let (alice, shop) = (game.player("alice").await, game.key("shop", "server").await);
    let [order, chargeback] = blocks("http").collect::<Vec<_>>()[..] else {
        panic!("two requests")
    };
    let answer: Value = serde_json::from_str(blocks("json").next().unwrap()).unwrap();
    alice.act("buy_500_gems").await.refused("not_allowed");

    let deliveries = at_once([request(&shop, order), request(&shop, order)]).await;
    let first = deliveries.iter().find(|reply| !reply.is_replayed()).unwrap();
    assert_eq!(tally(&deliveries), "2 applied");
    game.advance("3d").await;
    request(&shop, order).await.repeats(first);
    assert_eq!(alice.amount("gems").await, 500);

    alice.act("buy_cape").await.applied();
    let reversal = request(&shop, chargeback).await;
    assert_has(&reversal.applied(), answer);
    request(&shop, chargeback).await.repeats(&reversal);
    request(&shop, order).await.repeats(first);
    assert_eq!((alice.amount("gems").await, alice.amount("capes").await), (0, 1));
    game.audit().await;
}

#[tokio::test]
async fn a_paid_order_reaches_a_new_player_and_a_frozen_one() {
    let game = Game::start(Setup::Sqlite, blocks("toml").next().unwrap()).await;
    let (alice, order) = (game.newcomer("alice"), blocks("http").next().unwrap());
    request(&game.admin, order).await.applied();
    alice.administer("/freeze", json!({})).await.applied();
    request(&game.admin, &order.replace("1042", "1043")).await.applied();
    assert_eq!(alice.amount("gems").await, 1000);
}
