//! The recipe in docs/payments.md, run from its own text.

use futures_util::future::join_all;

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

/// The page's three requests. A webhook is named by the last of them that its handler sends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Order,
    Chargeback,
    DisputeWon,
}
use Step::*;

impl Step {
    fn text(self) -> &'static str {
        blocks("http").nth(self as usize).unwrap()
    }
}

/// The page's economy, with Alice and the shop's key.
async fn shop(setup: Setup) -> (Game, Player, Client) {
    let game = Game::start(setup, blocks("toml").next().unwrap()).await;
    let (alice, key) = (game.player("alice").await, game.key("shop", "server").await);
    (game, alice, key)
}

/// The handler that the page describes, for the one order of `player`.
async fn deliver(key: &Client, webhook: Step, player: &str) {
    let text = |step: Step| step.text().replace("alice", player).replace("1042", player);
    let order = request(key, &text(Order)).until_answered().await.applied();
    if webhook == Order {
        return;
    }
    let pages_id = Chargeback.text().split('"').nth(3).unwrap();
    let reversal = text(Chargeback).replace(pages_id, order["id"].as_str().unwrap());
    let reversal = request(key, &reversal).until_answered().await;
    if reversal.body["code"] == "already_reversed" {
        return;
    }
    let changes = reversal.applied()["changes"].as_array().unwrap().clone();
    let taken = changes.iter().find(|change| change["cause"] == "reversal");
    if let (DisputeWon, Some(taken)) = (webhook, taken) {
        let gems = -taken["delta"].as_i64().unwrap();
        let adjustment = text(DisputeWon).replace("300", &gems.to_string());
        request(key, &adjustment).until_answered().await.applied();
    }
}

#[apply(on_every_setup!)]
async fn an_order_is_granted_charged_back_and_returned_once_each(setup: Setup) {
    let (game, alice, shop) = shop(setup).await;
    let send = |step: Step| request(&shop, step.text());
    let answer: Value = serde_json::from_str(blocks("json").next().unwrap()).unwrap();
    alice.act("buy_500_gems").await.refused("not_allowed");
    send(Chargeback).await.problem(404, "not_found");

    let deliveries = at_once([send(Order), send(Order)]).await;
    let first = deliveries.iter().find(|reply| !reply.is_replayed()).unwrap();
    assert_eq!(tally(&deliveries), "2 applied");
    game.advance("3d").await;
    send(Order).await.repeats(first);
    assert_eq!(alice.amount("gems").await, 500);

    alice.act("buy_cape").await.applied();
    let reversal = send(Chargeback).await;
    assert_has(&reversal.applied(), answer);
    send(Order).await.repeats(first);
    assert_eq!((alice.amount("gems").await, alice.amount("capes").await), (0, 1));

    let returned = send(DisputeWon).await;
    send(DisputeWon).await.repeats(&returned);
    send(Chargeback).await.repeats(&reversal);
    assert_eq!((alice.amount("gems").await, alice.amount("capes").await), (300, 1));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn webhooks_end_in_the_same_state_in_any_order_and_however_often_they_come(setup: Setup) {
    let (game, _, shop) = shop(setup).await;
    let steps = [Order, Chargeback, DisputeWon];
    let arrivals = (0..27).map(|n| [steps[n % 3], steps[n / 3 % 3], steps[n / 9]]);
    for (number, webhooks) in arrivals.enumerate() {
        let (in_turn, together) = (format!("in-turn-{number}"), format!("together-{number}"));
        for webhook in webhooks {
            deliver(&shop, webhook, &in_turn).await;
        }
        join_all(webhooks.map(|webhook| deliver(&shop, webhook, &together))).await;
        let is_lost = webhooks.contains(&Chargeback) && !webhooks.contains(&DisputeWon);
        for player in [in_turn, together] {
            let gems = game.newcomer(&player).amount("gems").await;
            assert_eq!(gems, if is_lost { 0 } else { 500 }, "{player} after {webhooks:?}");
        }
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn one_order_number_pays_one_player(setup: Setup) {
    let (game, _, shop) = shop(setup).await;
    let orders = ["alice", "bob"].map(|name| request(&shop, &Order.text().replace("alice", name)));
    assert_eq!(tally(&at_once(orders).await), "1 already_claimed, 1 applied");
    game.audit().await;
}

#[tokio::test]
async fn a_refused_order_can_be_sent_under_a_new_key_with_the_same_claim() {
    let (game, alice, shop) = shop(Setup::Sqlite).await;
    game.publish("[stats.gems]").await.ok();
    request(&shop, Order.text()).await.refused("unknown_action");
    game.publish(blocks("toml").next().unwrap()).await.ok();
    request(&shop, &Order.text().replace("Key: order-1042", "Key: again-1042")).await.applied();
    request(&shop, Order.text()).await.refused("unknown_action");
    assert_eq!(alice.amount("gems").await, 500);
}

#[tokio::test]
async fn a_chargeback_after_a_refund_takes_nothing_more() {
    let (_game, alice, shop) = shop(Setup::Sqlite).await;
    alice.add("gems", 700).await.applied();
    request(&shop, Order.text()).await.applied();
    request(&shop, &Chargeback.text().replace("chargeback-1042", "refund-1042")).await.applied();
    request(&shop, Chargeback.text()).await.refused("already_reversed");
    assert_eq!(alice.amount("gems").await, 700);
}

#[tokio::test]
async fn gems_in_a_hold_do_not_escape_a_chargeback() {
    let (game, alice, shop) = shop(Setup::Sqlite).await;
    request(&shop, Order.text()).await.applied();
    alice.act("buy_cape").await.applied();
    let raid = alice.hold("enter_raid").await;
    let reversal = request(&shop, Chargeback.text()).await.applied();
    assert_eq!(reversal["shortfall"], json!({"gems": 200}));
    alice.end(&raid, "commit").await.refused("unknown_hold");
    assert_has(&alice.stat("gems").await, json!({"amount": 0, "held": 0}));
    game.audit().await;
}

#[tokio::test]
async fn a_paid_order_reaches_a_new_player_and_a_frozen_one() {
    let game = Game::start(Setup::Sqlite, blocks("toml").next().unwrap()).await;
    let (alice, order) = (game.newcomer("alice"), Order.text());
    request(&game.admin, order).await.applied();
    alice.administer("/freeze", json!({})).await.applied();
    request(&game.admin, &order.replace("1042", "1043")).await.applied();
    assert_eq!(alice.amount("gems").await, 1000);
}
