//! Players who trade, take mail and pay for orders through the faults, and the check of their goods.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use rand::prelude::*;

use super::clients::Line;
use crate::prelude::*;

const TRADERS: [&str; 3] = ["tia", "tom", "tuk"];

/// What the traders were told.
#[derive(Default)]
pub struct Trades {
    /// Each receipt that an answer had.
    receipts: Vec<Value>,
    /// How much of each order was last said to be returned.
    orders: BTreeMap<String, i64>,
}

async fn command(line: &Line, trader: &str, route: &str, mut body: Value) -> Value {
    body["id"] = new_id().into();
    let reply = line.post(&token_for(trader), &format!("/v1/players/{trader}/{route}"), body).await;
    assert!([200, 409].contains(&reply.status), "{reply:?}");
    reply.body.get("receipt").unwrap_or(&reply.body).clone()
}

impl Trades {
    /// One parcel is sent, and then everyone races to accept it while its sender takes it back.
    pub async fn add_one(&mut self, line: &Line, dice: &mut StdRng) {
        let [sender, friend] = TRADERS.sample_array(dice).unwrap();
        let read = async |trader: &str, rest: &str| {
            let path = format!("/v1/players/{trader}{rest}");
            line.call(&token_for(trader), |caller| caller.get(&path)).await.ok()
        };
        let (state, tag) = (read(sender, "").await, read(friend, "/profile").await["tag"].take());
        let act = |action: &str, args| {
            command(line, sender, "actions", json!({"action": action, "args": args}))
        };
        let sent = match (dice.random_range(0..6), state["instances"]["gear"][0]["id"].as_str()) {
            (0, _) => return self.state_order(line, sender, dice).await,
            (1, _) => {
                let mail = json!({"id": new_id(), "reason": "a test", "player": friend, "contents": {"coins": 2}});
                json!({"parcel": line.post(ADMIN_KEY, "/v1/admin/parcels", mail).await.ok()["id"]})
            }
            (2 | 3, _) => act("give", json!({"to": tag})).await,
            (_, Some(gear)) => act("sell", json!({"g": gear})).await,
            (_, None) => act("tailor", json!({})).await,
        };
        let Some(parcel) = sent["parcel"].as_str() else { return };
        let mut race = [TRADERS, TRADERS]
            .concat()
            .into_iter()
            .map(|it| (it, format!("parcels/{parcel}/accept")))
            .collect::<Vec<_>>();
        race.extend(dice.random_bool(0.3).then(|| (sender, format!("holds/{parcel}/release"))));
        self.receipts.extend(
            join_all(race.iter().map(|(trader, route)| command(line, trader, route, json!({}))))
                .await,
        );
    }

    async fn state_order(&mut self, line: &Line, trader: &str, dice: &mut StdRng) {
        // An order is stated for a while, and then the next one is.
        let order = format!("{trader}-{}", self.receipts.len() / 100);
        let returned = dice.random_range(0..60);
        let as_of_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() as i64;
        let body = json!({"player": trader, "action": "purse", "amount": 100, "currency": "usd",
            "returned": returned, "as_of_ms": as_of_ms});
        let path = format!("/v1/admin/orders/{order}");
        let state = |caller: Client| {
            caller.request("PUT", &path).body("application/json", body.to_string())
        };
        let (first, second) =
            tokio::join!(line.call(ADMIN_KEY, state), line.call(ADMIN_KEY, state));
        assert_eq!([first.status, second.status], [200, 200], "{first:?}");
        self.orders.insert(order, returned);
    }

    pub async fn check(&self, admin: &Client) {
        let (mut receipts, mut coins, mut gear, mut scores) =
            (Vec::new(), 0, Vec::new(), Vec::new());
        for trader in TRADERS.map(|name| Player::new(name, admin)) {
            trader.get("").await.ok();
            eventually("no parcel is open", async || trader.stat("coins").await["held"] == 0).await;
            receipts.extend(trader.history().await);
            scores.push(trader.amount("coins").await);
            coins += scores.last().unwrap();
            gear.extend(
                trader.state().await["instances"]["gear"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it["id"].to_string()),
            );
        }
        let by_id: BTreeMap<_, _> = receipts.iter().map(|it| (it["id"].as_str(), it)).collect();
        for answer in &self.receipts {
            assert_eq!(
                by_id.get(&answer["id"].as_str()),
                Some(&answer),
                "an answer differs from the history"
            );
        }

        let applied: Vec<_> = receipts.iter().filter(|it| it["outcome"] == "applied").collect();
        let parcels = |is_it: &dyn Fn(&Value) -> bool| {
            let accepts = applied.iter().filter(|it| it["kind"] == "accept" && is_it(it));
            let ids: Vec<_> = accepts.map(|it| it["parcel"].to_string()).collect();
            let unique = BTreeSet::from_iter(ids.clone());
            assert_eq!(unique.len(), ids.len(), "a parcel was accepted twice");
            unique
        };
        let handed_over = parcels(&|it| it["hold"].is_string());
        assert_eq!(
            handed_over,
            parcels(&|it| it["from"].is_string() && it["hold"].is_null()),
            "half a trade"
        );
        let (mail, sales) = (
            parcels(&|it| it["from"].is_null()),
            parcels(&|it| it["action"] == "sell" && it["hold"].is_string()),
        );
        let mut expected = 2 * mail.len() as i64 - sales.len() as i64;
        for (order, returned) in &self.orders {
            let shortfall = admin.get(&format!("/v1/admin/orders/{order}")).await.ok()["shortfall"]
                ["coins"]
                .as_i64();
            expected += 20 - returned / 5 + shortfall.unwrap_or(0);
        }
        assert_eq!(coins, expected, "coins were made or lost");
        let made = applied.iter().filter(|it| it["action"] == "tailor").count();
        assert_eq!(
            [gear.len(), BTreeSet::from_iter(&gear).len()],
            [made, made],
            "gear was made or lost"
        );

        scores.retain(|score| *score > 0);
        scores.sort_by(|one, other| other.cmp(one));
        eventually("the board has each trader's coins", async || {
            let page = admin.get("/v1/leaderboards/rich").await.ok();
            page["entries"].as_array().unwrap().iter().map(|it| &it["score"]).eq(&scores)
        })
        .await;
        let (trades, orders) = (handed_over.len(), self.orders.len());
        println!(
            "{trades} trades, {} parcels from the game and {orders} orders add up.",
            mail.len()
        );
    }
}
