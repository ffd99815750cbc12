//! Every route, with every kind of credential.

use std::collections::BTreeSet;

use crate::prelude::*;

const ECONOMY: &str = r#"
named_by = "player"
leaderboards.rich.score = "gold"

[stats.gold]
initial = 100

[actions.spend]
cost = { gold = 1 }

[pools.stock]
initial = 5

[counters.score]
caller = "player"
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Caller {
    Nobody,
    Forged,
    Revoked,
    Guest,
    OtherPlayer,
    Owner,
    Viewer,
    Support,
    Server,
    Admin,
}
use Caller::*;

const ANYONE: &[Caller] =
    &[Nobody, Forged, Revoked, Guest, OtherPlayer, Owner, Viewer, Support, Server, Admin];
const SIGNED_IN: &[Caller] = &[Guest, OtherPlayer, Owner, Viewer, Support, Server, Admin];
const COUNTERS: &[Caller] = &[Guest, OtherPlayer, Owner, Server, Admin];
const READERS: &[Caller] = &[Owner, Viewer, Support, Server, Admin];
const ACTORS: &[Caller] = &[Owner, Server, Admin];
const VIEWER: &[Caller] = &[Viewer, Support, Server, Admin];
const SUPPORT: &[Caller] = &[Support, Server, Admin];
const SERVER: &[Caller] = &[Server, Admin];
const ADMIN: &[Caller] = &[Admin];

const REASON: &str = r#"{"id": "ID", "reason": "a test"}"#;
const TOTAL: &str = r#"{"id": "ID", "reason": "a test", "add": 1}"#;
const USES: &str =
    r#"{"action": "spend", "since_ms": 0, "until_ms": 1, "batch": "b", "reason": "a test"}"#;
const END: &str = r#"{"id": "ID"}"#;

/// The route, who may call it, what they get, and a body in which `ID` becomes a fresh id.
/// The 404s and 409s are for holds and receipts that do not exist, and for Telegram without a bot.
/// The 400s are for the market, which needs a query, and for links, whose own tests need a guest each.
#[rustfmt::skip]
const ROUTES: &[(&str, &[Caller], u16, &str)] = &[
    ("GET /healthz", ANYONE, 200, ""),
    ("GET /readyz", ANYONE, 200, ""),
    ("GET /metrics", VIEWER, 200, ""),
    ("POST /v1/guests", ANYONE, 201, ""),
    ("POST /v1/guests/renew", &[Guest], 200, ""),
    ("POST /v1/guests/link", &[OtherPlayer, Owner], 400, "{}"),
    ("POST /v1/sessions/telegram", ANYONE, 404, r#"{"init_data": ""}"#),
    ("GET /v1/economy", SIGNED_IN, 200, ""),
    ("GET /v1/pools/{name}", SIGNED_IN, 200, ""),
    ("GET /v1/counters/{name}", SIGNED_IN, 200, ""),
    ("POST /v1/counters/{name}", COUNTERS, 200, "{}"),
    ("GET /v1/players/{player}", READERS, 200, ""),
    ("GET /v1/players/{player}/events", READERS, 200, ""),
    ("GET /v1/players/{player}/receipts", READERS, 200, ""),
    ("GET /v1/players/{player}/receipts/{id}", READERS, 404, ""),
    ("POST /v1/players/{player}/actions", ACTORS, 200, r#"{"id": "ID", "action": "spend"}"#),
    ("POST /v1/players/{player}/sync", ACTORS, 200,
        r#"{"commands": [{"id": "ID", "action": "spend"}]}"#),
    ("POST /v1/players/{player}/holds/{hold}/commit", ACTORS, 409, END),
    ("POST /v1/players/{player}/holds/{hold}/release", ACTORS, 409, END),
    ("POST /v1/players/{player}/holds/{hold}/forfeit", ACTORS, 409, END),
    ("GET /v1/players/{player}/profile", READERS, 200, ""),
    ("PUT /v1/players/{player}/profile", &[Owner, Support, Server, Admin], 200, r#"{"name": "Alice"}"#),
    ("GET /v1/profiles/{tag}", SIGNED_IN, 404, ""),
    ("GET /v1/players/{player}/parcels", READERS, 200, ""),
    ("POST /v1/players/{player}/parcels/{parcel}/accept", ACTORS, 409, END),
    ("POST /v1/players/{player}/parcels/{parcel}/decline", ACTORS, 409, END),
    ("POST /v1/players/{player}/redeem", ACTORS, 409, r#"{"id": "ID", "code": "A"}"#),
    ("GET /v1/market", SIGNED_IN, 400, ""),
    ("GET /v1/leaderboards/{name}", SIGNED_IN, 200, ""),
    ("POST /v1/stripe", ANYONE, 404, "{}"),
    ("GET /v1/admin/days", VIEWER, 200, ""),
    ("GET /v1/admin/parcels", VIEWER, 200, ""),
    ("POST /v1/admin/parcels", SUPPORT, 200,
        r#"{"id": "ID", "reason": "a test", "player": "alice", "message": "Hello"}"#),
    ("GET /v1/admin/parcels/{id}/codes", ADMIN, 404, ""),
    ("DELETE /v1/admin/parcels/{id}", SUPPORT, 404, ""),
    ("POST /v1/admin/batches", SERVER, 200,
        r#"{"reason": "a test", "commands": [{"player": "alice", "id": "ID", "action": "spend"}]}"#),
    ("PUT /v1/admin/orders/{order}", SERVER, 200,
        r#"{"player": "alice", "action": "pack", "amount": 1, "currency": "usd"}"#),
    ("POST /v1/admin/orders/{order}/grant", SUPPORT, 200, r#"{"reason": "a test"}"#),
    ("GET /v1/admin/orders", VIEWER, 200, ""),
    ("GET /v1/admin/orders/{order}", VIEWER, 200, ""),
    ("GET /v1/admin/me", VIEWER, 200, ""),
    ("GET /v1/admin/log", VIEWER, 200, ""),
    ("GET /v1/admin/receipts", VIEWER, 200, ""),
    ("GET /v1/admin/overview", VIEWER, 200, ""),
    ("GET /v1/admin/players", VIEWER, 200, ""),
    ("GET /v1/admin/players/{player}/timeline/{stat}", VIEWER, 200, ""),
    ("GET /v1/admin/stats/{stat}", VIEWER, 200, ""),
    ("POST /v1/admin/scans/stat", VIEWER, 200, r#"{"stat": "gold"}"#),
    ("POST /v1/admin/scans/uses", VIEWER, 200, r#"{"action": "spend"}"#),
    ("POST /v1/admin/reversals/preview", SUPPORT, 200, USES),
    ("POST /v1/admin/reversals", ADMIN, 200, USES),
    ("GET /v1/admin/windows", VIEWER, 200, ""),
    ("GET /v1/admin/economy", VIEWER, 200, ""),
    ("GET /v1/admin/economy/versions", VIEWER, 200, ""),
    ("POST /v1/admin/players/{player}/adjustments", SUPPORT, 200,
        r#"{"id": "ID", "reason": "a test", "add": {"gold": 1}}"#),
    ("POST /v1/admin/players/{player}/reversals", SUPPORT, 409,
        r#"{"id": "ID", "reason": "a test", "receipt": "CREATION"}"#),
    ("POST /v1/admin/players/{player}/adjustments/preview", SUPPORT, 200, r#"{"add": {"gold": 1}}"#),
    ("POST /v1/admin/players/{player}/reversals/preview", SUPPORT, 200, r#"{"receipt": "CREATION"}"#),
    ("POST /v1/admin/players/{player}/freeze", SUPPORT, 200, REASON),
    ("POST /v1/admin/players/{player}/unfreeze", SUPPORT, 200, REASON),
    ("POST /v1/admin/pools/{name}/adjustments", SUPPORT, 200, TOTAL),
    ("POST /v1/admin/counters/{name}/adjustments", SUPPORT, 200, TOTAL),
    ("POST /v1/admin/transfers", SERVER, 200,
        r#"{"id": "ID", "reason": "a test", "from": "alice", "to": "bob", "amounts": {"gold": 1}}"#),
    ("POST /v1/admin/players/{player}/unlink", SUPPORT, 400, REASON),
    ("POST /v1/admin/players/{player}/link", SERVER, 400, REASON),
    ("PUT /v1/admin/players/{player}", SERVER, 200, ""),
    ("POST /v1/admin/tokens", SERVER, 201, r#"{"player": "alice"}"#),
    ("POST /v1/admin/clock", ADMIN, 200, r#"{"advance": "1s"}"#),
    ("POST /v1/admin/economy/check", ADMIN, 200, ECONOMY),
    ("PUT /v1/admin/economy", ADMIN, 200, ECONOMY),
    ("GET /v1/admin/keys", ADMIN, 200, ""),
    ("POST /v1/admin/keys", ADMIN, 201, r#"{"name": "spare", "role": "admin"}"#),
    ("DELETE /v1/admin/keys/{name}", ADMIN, 204, ""),
    ("DELETE /v1/admin/players/{player}", ADMIN, 204, ""),
];

async fn callers(game: &Game) -> Vec<(Caller, Client)> {
    let with = |bearer: &str| game.anyone.with_bearer(bearer);
    let revoked = game.key("revoked", "admin").await;
    game.admin.request("DELETE", "/v1/admin/keys/revoked").await.with_status(204);
    let claims = json!({"sub": "alice", "exp": unix_seconds() + 3600});
    let guest = game.anyone.post("/v1/guests", json!({})).await.with_status(201);
    vec![
        (Nobody, game.anyone.clone()),
        (Forged, with(&sign(&claims, "a-secret-that-the-server-does-not-have"))),
        (Revoked, revoked),
        (Guest, with(guest["token"].as_str().unwrap())),
        (OtherPlayer, with(&token_for("bob"))),
        (Owner, with(&token_for("alice"))),
        (Viewer, game.key("viewer", "viewer").await),
        (Support, game.key("support", "support").await),
        (Server, game.key("server", "server").await),
        (Admin, game.key("owner", "admin").await),
    ]
}

async fn status(client: &Client, route: &str, body: &str) -> u16 {
    let (method, path) = route.split_once(' ').unwrap();
    let path = path
        .replace("{player}", "alice")
        .replace("{stat}", "gold")
        .replace("{id}", &new_id())
        .replace("{hold}", &new_id())
        .replace("{parcel}", &new_id())
        .replace("{tag}", "AAAAAAAAAA")
        .replace("{order}", "one")
        .replace("leaderboards/{name}", "leaderboards/rich")
        .replace("pools/{name}", "pools/stock")
        .replace("counters/{name}", "counters/score")
        .replace("keys/{name}", "keys/spare");
    let kind = if body == ECONOMY { "application/toml" } else { "application/json" };
    let call = client.request(method, &path).body(kind, body.replace("ID", &new_id()));
    call.try_follow().await.map_or_else(|reply| reply.status, |_| 200)
}

/// What any of the routes could change.
async fn everything(game: &Game, alice: &Player) -> (Value, Value, i64) {
    let log = game.admin.get("/v1/admin/log").await.ok();
    (alice.state().await, log, game.counter("score", "").await)
}

#[apply(on_one_setup!)]
async fn each_route_admits_just_the_credentials_that_it_should(setup: Setup) {
    let game = Game::plan(setup, ECONOMY).flags(&["--guests"]).start().await;
    let (alice, _) = (game.player("alice").await, game.player("bob").await);
    let creation = alice.history().await[0]["id"].as_str().unwrap().to_owned();
    let callers = callers(&game).await;

    let before = everything(&game, &alice).await;
    for (route, allowed, _, body) in ROUTES {
        for (caller, client) in callers.iter().filter(|(caller, _)| !allowed.contains(caller)) {
            // To the route that renews, nothing but a guest's token is a credential at all.
            let is_known = SIGNED_IN.contains(caller) && !route.ends_with("/renew");
            let got = status(client, route, &body.replace("CREATION", &creation)).await;
            assert_eq!(got, if is_known { 403 } else { 401 }, "{route} by {caller:?}");
        }
    }
    assert_eq!(
        everything(&game, &alice).await,
        before,
        "a request that was turned away changed something"
    );

    for (route, allowed, expected, body) in ROUTES {
        for (caller, client) in callers.iter().filter(|(caller, _)| allowed.contains(caller)) {
            let got = status(client, route, &body.replace("CREATION", &creation)).await;
            assert_eq!(got, *expected, "{route} by {caller:?}");
        }
    }
}

#[tokio::test]
async fn a_query_that_a_route_would_ignore_is_a_400_before_anything_changes() {
    let game = Game::plan(Setup::Sqlite, ECONOMY).flags(&["--guests"]).start().await;
    let (alice, _) = (game.player("alice").await, game.player("bob").await);
    let creation = alice.history().await[0]["id"].as_str().unwrap().to_owned();
    let callers = callers(&game).await;
    let client = |wanted: &Caller| &callers.iter().find(|(caller, _)| caller == wanted).unwrap().1;
    let before = everything(&game, &alice).await;

    for (route, allowed, usual, body) in ROUTES {
        let (is_admin, changes) = (route.contains(" /v1/admin/"), !route.starts_with("GET"));
        let body = body.replace("CREATION", &creation);
        let send = async |caller: &Caller, query: &str| {
            status(client(caller), &format!("{route}?{query}"), &body).await
        };
        let insider = allowed.last().unwrap();
        let dry_runs = ["dry_run=true", "dry_run", "x=1&dry%5Frun=false", "dryRun=1", "dry-run"];
        for query in dry_runs.iter().filter(|_| changes || is_admin) {
            assert_eq!(send(insider, query).await, 400, "{route}?{query}");
        }
        if is_admin {
            assert_eq!(send(insider, "colour=red").await, 400, "{route}");
            assert_eq!(send(&Nobody, "colour=red").await, 401, "{route}");
            assert_eq!(send(&Owner, "dry_run=true").await, 403, "{route}");
        } else if ["GET /healthz", "GET /v1/economy"].contains(route) {
            assert_eq!(send(insider, "colour=red").await, *usual, "{route}");
        }
    }
    assert_eq!(everything(&game, &alice).await, before);

    game.admin.get("/v1/admin/players?limit=1&prefx=a").await.bad_request("`prefx`");
    game.admin.request("DELETE", &alice.admin_path("?dry_run=true")).await.bad_request("dry_run");
    let spend = json!({"id": new_id(), "action": "spend"});
    alice.client().post(&alice.path("/actions?build=7"), spend).await.applied();
}

#[tokio::test]
async fn the_table_has_every_route_of_the_openapi_document() {
    let game = Game::start(Setup::Sqlite, ECONOMY).await;
    let document = game.anyone.get("/openapi.json").await.ok();
    let mut documented = BTreeSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let methods = item.as_object().unwrap().keys();
        documented.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }
    let listed: BTreeSet<_> = ROUTES.iter().map(|(route, ..)| route.to_string()).collect();
    let in_only_one: Vec<_> = documented.symmetric_difference(&listed).collect();
    assert!(in_only_one.is_empty(), "the table and the document differ in {in_only_one:?}");
}
