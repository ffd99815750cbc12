//! Who gets in: players' tokens, guests and the admin key.

use jsonwebtoken::dangerous::insecure_decode_claims;

use crate::prelude::*;

/// `{"alg":"none","typ":"JWT"}`
const UNSIGNED_HEADER: &str = "eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0";

fn claims_of(token: &str) -> Value {
    insecure_decode_claims(token).unwrap()
}

fn every_route_of(player: &Player) -> Vec<Call> {
    vec![
        player.get(""),
        player.get("/receipts"),
        player.get(&format!("/receipts/{}", new_id())),
        player.act("spend"),
        player.sync(json!([{"id": new_id(), "action": "spend"}])),
        player.end(&new_id(), "commit"),
        player.end(&new_id(), "release"),
        player.end(&new_id(), "forfeit"),
    ]
}

async fn game_with_guests(setup: Setup) -> Game {
    Game::plan(setup, POINTS).flags(&["--guests"]).start().await
}

fn renew(game: &Game, token: &str) -> Call {
    let guest = game.anyone.with_bearer(token);
    guest.request("POST", "/v1/guests/renew")
}

#[apply(on_one_setup!)]
async fn a_token_reaches_only_its_own_players_routes(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let id = new_id();
    for _ in 0..2 {
        alice.act_as(&id, "spend").await.applied();
    }
    for name in ["mallory", "Alice", "alice "] {
        let intruder = alice.with_token(&token_for(name));
        let mut calls = every_route_of(&intruder);
        calls.push(intruder.act_as(&id, "spend"));
        for call in calls {
            call.await.problem(403, "forbidden");
        }
    }
    assert_eq!(alice.version().await, 2);

    // The answer does not tell who exists.
    let nobody = game.newcomer("nobody").called_by(alice.client());
    nobody.get("").await.problem(403, "forbidden");
}

#[apply(on_one_setup!)]
async fn forged_expired_and_unsigned_tokens_are_turned_away(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let (past, future) = (unix_seconds() - 600, unix_seconds() + 600);
    let (good, other) = (token_for("alice"), token_for("mallory"));
    let good: Vec<_> = good.split('.').collect();
    let other: Vec<_> = other.split('.').collect();
    let wrong_secret = "x".repeat(40);
    for token in [
        sign(&json!({"sub": "alice", "exp": future}), &wrong_secret),
        sign(&json!({"sub": "alice", "exp": future}), ADMIN_KEY),
        sign(&json!({"sub": "alice", "exp": past}), TOKEN_SECRET),
        sign(&json!({"sub": "alice"}), TOKEN_SECRET),
        sign(&json!({"exp": future}), TOKEN_SECRET),
        format!("{}.{}.{}", other[0], good[1], other[2]),
        format!("{}.{}.", good[0], good[1]),
        format!("{UNSIGNED_HEADER}.{}.", good[1]),
        format!("{UNSIGNED_HEADER}.{}.{}", good[1], good[2]),
        TOKEN_SECRET.to_owned(),
        format!("{ADMIN_KEY}x"),
        ADMIN_KEY[..ADMIN_KEY.len() - 1].to_owned(),
    ] {
        for call in every_route_of(&alice.with_token(&token)) {
            call.await.problem(401, "unauthenticated");
        }
    }
    for call in every_route_of(&alice.called_by(&game.anyone)) {
        call.await.problem(401, "unauthenticated");
    }
    assert_eq!(alice.version().await, 1);
}

#[tokio::test]
async fn a_token_that_was_accepted_stops_working_when_it_expires() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let mut accepted = alice.clone();
    eventually("a short-lived token is accepted", async || {
        let claims = json!({"sub": "alice", "exp": unix_seconds() + 2});
        accepted = alice.with_token(&sign(&claims, TOKEN_SECRET));
        accepted.get("").await.status == 200
    })
    .await;
    eventually("it expires", async || accepted.get("").await.status == 401).await;
}

#[tokio::test]
async fn a_players_token_reaches_no_route_for_keys() {
    let game = Game::start(Setup::Sqlite, PUZZLE).await;
    let alice = game.player("alice").await;
    game.player("bob").await;
    let command = |mut body: Value| {
        body["id"] = json!(new_id());
        body["reason"] = json!("greed");
        body.to_string()
    };
    let gift = command(json!({"add": {"coins": 5}}));
    let theft = command(json!({"from": "bob", "to": "alice", "amounts": {"coins": 5}}));
    let more = command(json!({"add": 5}));
    for (method, path, body) in [
        ("POST", "/players/alice/adjustments", gift.as_str()),
        ("POST", "/transfers", &theft),
        ("POST", "/pools/crowns/adjustments", &more),
        ("POST", "/counters/levels_won/adjustments", &more),
        ("POST", "/tokens", r#"{"player": "bob", "ttl": "1h"}"#),
        ("POST", "/clock", r#"{"advance": "1d"}"#),
        ("GET", "/economy", ""),
        ("PUT", "/economy", POINTS),
    ] {
        let path = format!("/v1/admin{path}");
        let call = |by: &Client| by.request(method, &path).body("application/json", body);
        call(alice.client()).await.problem(403, "forbidden");
        call(&game.anyone).await.problem(401, "unauthenticated");
    }
    let unchanged = json!({"version": 1, "economy": 1, "now_ms": START_MS});
    assert_has(&alice.state().await, unchanged);
}

#[apply(on_every_setup!)]
async fn a_minted_token_lives_for_its_ttl_in_real_time(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let mint = |body| game.admin.post("/v1/admin/tokens", body);
    let before = unix_seconds();
    let reply = mint(json!({"player": "alice", "ttl": "2h"})).await;
    let minted = reply.with_status(201);
    let token = minted["token"].as_str().unwrap();
    let claims = claims_of(token);
    assert_eq!(claims["sub"], "alice");
    let minted_at = claims["exp"].as_i64().unwrap() - 7200;
    assert!((before..=unix_seconds()).contains(&minted_at), "{claims}");

    game.advance("3650d").await;
    let alice = game.newcomer("alice").with_token(token);
    for server in &game.servers {
        alice.at(&server.url).act("spend").await.applied();
    }
    let reply = mint(json!({"player": "alice", "ttl": "soon"})).await;
    reply.bad_request("ttl");
    let reply = mint(json!({"player": "", "ttl": "1h"})).await;
    reply.bad_request("player");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_guest_is_created_by_the_first_request_with_their_token(setup: Setup) {
    let game = game_with_guests(setup).await;
    let (guest, _) = game.new_guest().await;
    let (other, _) = game.new_guest().await;
    assert!(guest.name.starts_with("guest:"), "{}", guest.name);
    guest.by_key().get("").await.problem(404, "unknown_player");
    assert_eq!(guest.act("spend").await.applied()["seq"], 2);
    let intruder = guest.called_by(other.client());
    intruder.get("").await.problem(403, "forbidden");

    // Guests and the game's own accounts work side by side.
    game.player("alice").await.act("spend").await.applied();
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_lapsed_guest_renews_their_token_and_loses_nothing(setup: Setup) {
    let game = game_with_guests(setup).await;
    let (guest, token) = game.new_guest().await;
    guest.act("spend").await.applied();
    let mut claims = claims_of(&token);
    claims["exp"] = json!(unix_seconds() - 400 * 86_400);
    let lapsed = sign(&claims, TOKEN_SECRET);
    let reply = guest.with_token(&lapsed).get("").await;
    reply.problem(401, "unauthenticated");

    for token in [token, lapsed] {
        let renewed = renew(&game, &token).await;
        assert_eq!(renewed.body["player"], guest.name, "{renewed:?}");
        let guest = guest.with_token(renewed.body["token"].as_str().unwrap());
        let state = guest.get("?min_version=2").await.ok();
        assert_eq!(state["stats"]["points"]["amount"], 9);
    }
}

#[tokio::test]
async fn only_a_genuine_guests_token_is_renewed() {
    let game = game_with_guests(Setup::Sqlite).await;
    let (_, token) = game.new_guest().await;
    let forged = sign(&claims_of(&token), &"x".repeat(40));
    renew(&game, &forged).await.problem(401, "unauthenticated");
    let expired = json!({"sub": "alice", "exp": unix_seconds() - 600});
    let expired = sign(&expired, TOKEN_SECRET);
    for credential in [&expired, &token_for("alice"), ADMIN_KEY] {
        renew(&game, credential).await.problem(401, "unauthenticated");
    }
}

#[tokio::test]
async fn there_are_no_guests_without_the_flag() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let reply = game.anyone.request("POST", "/v1/guests").await;
    reply.problem(404, "not_found");
    assert!(reply.text.contains("--guests"), "{reply:?}");
}

#[tokio::test]
async fn the_prefix_of_guests_is_reserved() {
    let game = game_with_guests(Setup::Sqlite).await;
    let squatter = game.newcomer("guest:chosen-by-me");
    let gift = json!({"id": new_id(), "reason": "a gift", "add": {"points": 1}, "create": true});
    squatter.adjustment(gift).await.problem(404, "unknown_player");

    // Else an account with such a name could renew its token for ever.
    renew(&game, &token_for(&squatter.name)).await.problem(401, "unauthenticated");
}

#[tokio::test]
async fn secrets_that_are_not_set_are_made_once_and_the_key_is_shown_once() {
    let database = Database::create(Setup::Sqlite).await;
    let flags = [format!("--database={}", database.url), "--economy=../examples/rpg.toml".into()];
    let start = async || {
        let mut program = program();
        program.env_remove("STATLEDGER_ADMIN_KEY").env_remove("STATLEDGER_TOKEN_SECRET");
        Server::start(&mut program, &flags).await
    };
    let mut first = start().await;
    let key = first.printed[0].rsplit(' ').next().unwrap().to_owned();
    let admin = Client::new(vec![first.url.clone()]).with_bearer(&key);
    let minted = admin.post("/v1/admin/tokens", json!({"player": "alice"})).await.with_status(201);
    first.stop().await;
    assert!(!first.log().contains(&key));
    assert_eq!(database.count(&format!("ledger WHERE admin_key_hash = '{key}'")).await, 0);

    let second = start().await;
    assert_eq!(second.printed, [""; 0]);
    let admin = admin.at(&second.url);
    admin.with_bearer(minted["token"].as_str().unwrap()).get("/v1/players/alice").await.ok();
    admin.get("/v1/admin/keys").await.ok();
    admin.with_bearer(ADMIN_KEY).get("/v1/admin/keys").await.problem(401, "unauthenticated");
}
