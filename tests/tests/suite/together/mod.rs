//! Other players: profiles, parcels, batches, leaderboards and orders, and the days' figures.

mod batches;
mod boards;
mod cheating;
mod days;
mod mail;
mod orders;
mod parcels;
mod profiles;
mod recipes;
mod stripe;

use crate::prelude::*;

pub const TOWN: &str = include_str!("../../../../examples/town.toml");

/// The town, with gear to sell and with ways to lose things.
fn city() -> String {
    TOWN.to_owned()
        + r#"
        [instances.gear]
        max = 2
        stats = { level = { initial = 1 } }
        timers = ["repair"]
        [actions]
        forge = { make = { gear = { start = { repair = "1h" } } } }
        polish = { args = { g = "gear" }, reward = { "$g.level" = 1 } }
        explore = { args = { g = "gear" }, hold = { timeout = "1h" } }
        start_over = { set = { gold = 0, item = 0, gear = 0 } }
        feast = { free = { gold = "1h" } }
        sell = { args = { g = "gear" }, send = { to = "anyone", contents = { "$g" = 1 }, price = { gold = 100 } } }
        give_gems = { args = { friend = "player" }, send = { to = "$friend", contents = { gems = 400 } } }
        give_trophies = { args = { friend = "player" }, send = { to = "$friend", contents = { trophies = 5 }, expires = "30d" } }
        "#
}

async fn town(setup: Setup) -> (Game, Player, Player) {
    with_two(Game::start(setup, &city()).await).await
}

async fn with_two(game: Game) -> (Game, Player, Player) {
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    (game, alice, bob)
}

async fn tag(player: &Player) -> String {
    player.get("/profile").await.ok()["tag"].as_str().unwrap().into()
}

fn act(player: &Player, action: &str, args: Value) -> Call {
    player.send(json!({"id": new_id(), "action": action, "args": args}))
}

/// Gives the parcel's id.
async fn send(player: &Player, action: &str, args: Value) -> String {
    act(player, action, args).await.applied()["parcel"].as_str().unwrap().into()
}

/// Gives the sender the gold first.
async fn give(from: &Player, to: &Player, gold: i64) -> String {
    from.add("gold", gold).await.applied();
    send(from, "give", json!({"friend": tag(to).await, "gold": gold})).await
}

/// Gives the seller the potions first.
async fn list(seller: &Player, potions: i64, price: i64) -> String {
    seller.add("item.potion", potions).await.applied();
    send(seller, "list", json!({"it": "potion", "n": potions, "price": price})).await
}

fn accept(player: &Player, parcel: &str) -> Call {
    player.post(&format!("/parcels/{parcel}/accept"), json!({"id": new_id()}))
}

fn decline(player: &Player, parcel: &str) -> Call {
    player.post(&format!("/parcels/{parcel}/decline"), json!({"id": new_id()}))
}

fn redeem(player: &Player, code: &str) -> Call {
    player.post("/redeem", json!({"id": new_id(), "code": code}))
}

async fn inbox(player: &Player) -> Value {
    player.get("/parcels").await.ok()["parcels"].take()
}

async fn market(player: &Player, stat: &str) -> Value {
    player.client().get(&format!("/v1/market?stat={stat}")).await.ok()["parcels"].take()
}

async fn potions(player: &Player) -> i64 {
    player.state().await["families"]["item"]["potion"].as_i64().unwrap_or(0)
}

/// Sends a parcel from the game, adding a fresh id and a reason.
fn mail(key: &Client, mut body: Value) -> Call {
    let fields = body.as_object_mut().unwrap();
    fields.entry("id").or_insert(new_id().into());
    fields.entry("reason").or_insert("a secret reason".into());
    key.post("/v1/admin/parcels", body)
}

async fn mailed(game: &Game, body: Value) -> String {
    mail(&game.admin, body).await.ok()["id"].as_str().unwrap().into()
}

fn put(client: &Client, path: &str, body: Value) -> Call {
    client.request("PUT", path).body("application/json", body.to_string())
}

/// States that so much of an order of 1,000 cents for the gem pack has gone back.
fn state_order(game: &Game, order: &str, player: &str, returned: i64, as_of_ms: i64) -> Call {
    let body = json!({
        "player": player, "action": "gem_pack", "amount": 1000, "currency": "usd",
        "returned": returned, "as_of_ms": as_of_ms,
    });
    put(&game.admin, &format!("/v1/admin/orders/{order}"), body)
}

async fn win(player: &Player, trophies: i64) -> Value {
    act(&player.by_key(), "report_match", json!({"won": trophies})).await.applied()
}

/// The blocks of a page that are fenced as this language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A request as a page of the docs writes it.
fn written(key: &Client, text: &str) -> Call {
    let (head, body) = text.split_once("\n\n").unwrap();
    let mut lines = head.lines();
    let (method, path) = lines.next().unwrap().split_once(' ').unwrap();
    let call = key.request(method, path).body("application/json", body);
    lines
        .map(|line| line.split_once(": ").unwrap())
        .fold(call, |call, (name, value)| call.header(name, value))
}
