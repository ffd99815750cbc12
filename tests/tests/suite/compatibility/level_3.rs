//! The records of format 3: automatic actions, instances, parcels, boards, orders and days.

use crate::prelude::*;

/// Only an order gives a loom, so the earlier players have no automatic actions to run.
pub const RULES: &str = r#"
named_by = "player"
periods.shift = { every = "1h" }
stats.looms = {}
stats.cloth = { reset = "shift" }
instances.gear = { of = "item", stats = { level = { initial = 1 } }, timers = ["repair"] }
leaderboards.weavers = { score = "cloth", prizes = [{ top = 1, contents = { jewels = 9 } }] }
actions.pack = { product = true, reward = { looms = 1, jewels = 100 } }
actions.weave = { auto = { every = "10m", away = "8h" }, requires = { looms = 1 }, reward = { cloth = 1 } }
actions.forge = { make = { gear = { of = "relic", set = { level = 4 }, start = { repair = "1d" } } } }
actions.sell = { args = { g = "gear" }, send = { to = "anyone", contents = { "$g" = 1 }, price = { gold = 10 }, fee = 0.1 } }
actions.give = { args = { to = "player" }, send = { to = "$to", contents = { gold = 5 }, extra = { jewels = 1 } } }
"#;

/// What shows those records.
pub const READS: [&str; 13] = [
    "players/cleo",
    "players/cleo/receipts",
    "players/cleo/profile",
    "players/cleo/parcels",
    "players/cleo/parcels?box=sent",
    "players/dora",
    "players/dora/parcels",
    "market?stat=gear",
    "leaderboards/weavers",
    "leaderboards/weavers?round=last",
    "admin/parcels",
    "admin/orders",
    "admin/days",
];

/// Makes them under those rules. Gives commands that are not sent here, each with its path under
/// `/v1/players`, and the code of its refusal if it is to get one.
pub async fn fill(game: &Game) -> Vec<(String, Value, Option<&'static str>)> {
    let (cleo, dora) = (game.player("cleo").await, game.player("dora").await);
    let put = |path: &str, body: Value| {
        game.admin.request("PUT", path).body("application/json", body.to_string())
    };
    put(&cleo.path("/profile"), json!({"name": "Cléo"})).await.ok();
    for (order, player, returned) in
        [("paid", "cleo", 0), ("paid", "cleo", 25), ("lost", "nobody", 0)]
    {
        let body = json!({"player": player, "action": "pack", "amount": 100, "currency": "eur", "returned": returned});
        put(&format!("/v1/admin/orders/{order}"), body).await.ok();
    }
    game.advance("30m").await;
    let act = async |action: &str, args: Value| {
        cleo.send(json!({"id": new_id(), "action": action, "args": args})).await.applied()
    };
    let mut parcels = Vec::new();
    for _ in 0..2 {
        let gear = act("forge", json!({})).await["made"][0]["id"].take();
        parcels.push(act("sell", json!({"g": gear})).await["parcel"].take());
    }
    parcels.push(
        act("give", json!({"to": dora.get("/profile").await.ok()["tag"]})).await["parcel"].take(),
    );

    let mut codes = Value::Null;
    for (audience, to) in [
        ("all", json!(true)),
        ("player", json!("dora")),
        ("code", json!("SPRING")),
        ("codes", json!(2)),
    ] {
        let mail = json!({"id": new_id(), "reason": "a test", audience: to, "contents": {"gold": 1}, "message": "Héllo"});
        let mut sent = game.admin.post("/v1/admin/parcels", mail).await.ok();
        parcels.push(sent["id"].take());
        codes = sent["codes"].take();
    }
    let accept = |at: usize| format!("/parcels/{}/accept", parcels[at].as_str().unwrap());
    for (route, code) in [(accept(0), None), (accept(3), None), ("/redeem".into(), Some(&codes[0]))]
    {
        let body =
            code.map_or(json!({"id": new_id()}), |code| json!({"id": new_id(), "code": code}));
        dora.post(&route, body).await.applied();
    }

    game.advance("50m").await;
    act("chest", json!({})).await;
    eventually("the prize is given, and the next round has a score", async || {
        let board = game.admin.get("/v1/leaderboards/weavers").await.ok();
        game.database.count("game_parcels").await == 5 && board["players"] == 1
    })
    .await;

    let accepts =
        [(0, Some("unknown_parcel")), (1, None), (2, None), (3, Some("unknown_parcel")), (4, None)];
    let accepts = accepts.map(|(at, refusal)| (format!("dora{}", accept(at)), json!({}), refusal));
    let redeems = [
        ("dora", &codes[1], Some("already_claimed")),
        ("cleo", &codes[0], Some("unknown_code")),
        ("cleo", &codes[1], None),
        ("cleo", &json!("spring"), None),
    ]
    .map(|(player, code, refusal)| (format!("{player}/redeem"), json!({"code": code}), refusal));
    accepts.into_iter().chain(redeems).collect()
}
