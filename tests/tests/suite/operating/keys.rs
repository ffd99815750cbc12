//! API keys, and the commands that make keys and tokens.

use crate::prelude::*;

async fn until_revoked_everywhere(game: &Game, key: &Client) {
    for server in &game.servers {
        let me = async || key.at(&server.url).get("/v1/admin/me").await.status;
        eventually("the key stops working", async || me().await == 401).await;
    }
}

#[apply(on_every_setup!)]
async fn a_key_is_shown_once_and_what_is_stored_opens_nothing(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let secret = game.new_key("backend", "server").await;
    let me = game.anyone.with_bearer(&secret).get("/v1/admin/me").await.ok();
    assert_has(&me, json!({"name": "backend", "role": "server"}));

    let list = game.admin.get("/v1/admin/keys").await;
    assert_has(&list.ok()["keys"], json!([{"name": "backend", "role": "server"}]));
    let log = game.admin.get("/v1/admin/log").await;
    let stored = game.database.sql("SELECT hash FROM keys").await.remove(0);
    let random_part = &secret[secret.len() - 16..];
    for text in [&list.text, &log.text, &stored] {
        assert!(!text.contains(random_part), "{text}");
    }
    for guess in [stored.clone(), format!("sl_{stored}")] {
        game.anyone.with_bearer(&guess).get("/v1/admin/me").await.problem(401, "unauthenticated");
    }
}

#[apply(on_every_setup!)]
async fn a_keys_name_is_plain_and_its_own(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let create =
        |name, role| game.admin.post("/v1/admin/keys", json!({"name": name, "role": role}));
    let racing = at_once((0..6).map(|_| create("backend", "viewer"))).await;
    assert_eq!(tally(&racing), "5 name_taken, 1 without a code");
    // Receipts would not tell it from the key in the environment.
    create("admin", "viewer").await.problem(409, "name_taken");
    create("<b>", "viewer").await.bad_request("name");
    create("other", "root").await.bad_request("role");
    game.admin.request("DELETE", "/v1/admin/keys/other").await.problem(404, "not_found");
}

#[apply(on_every_setup!)]
async fn a_revoked_key_stops_on_every_server_and_its_streams_end(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let key = game.key("desk", "viewer").await;
    let mut streams = Vec::new();
    for server in &game.servers {
        let mut stream = alice.called_by(&key).at(&server.url).get("/events").follow().await;
        stream.states_until(1).await;
        streams.push(stream);
    }
    game.admin.request("DELETE", "/v1/admin/keys/desk").await.with_status(204);
    until_revoked_everywhere(&game, &key).await;
    alice.act("spend").await.applied();
    for mut stream in streams {
        assert_eq!(stream.next().await, None);
    }

    game.key("desk", "viewer").await.get("/v1/admin/me").await.ok();
    key.get("/v1/admin/me").await.problem(401, "unauthenticated");
}

#[apply(on_every_setup!)]
async fn the_command_line_creates_lists_and_revokes_keys_beside_a_server(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let create = ["keys", "create", "desk", "--role", "support"];
    let secret = game.command(&create).await.succeeded();
    let key = game.anyone.with_bearer(secret.trim());
    assert_eq!(key.get("/v1/admin/me").await.ok()["role"], "support");
    game.command(&create).await.failed_saying(&["desk"]);
    let list = game.command(&["keys", "list"]).await.succeeded();
    assert!(list.starts_with("desk\tsupport") && !list.contains(secret.trim()), "{list}");

    game.command(&["keys", "revoke", "desk"]).await.succeeded();
    until_revoked_everywhere(&game, &key).await;
    game.command(&["keys", "revoke", "desk"]).await.failed_saying(&["no key", "desk"]);
}

#[tokio::test]
async fn the_command_line_prints_a_token_for_just_that_player() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let token = game.command(&["token", "auth0|42", "--ttl", "8h"]).await.succeeded();
    game.newcomer("auth0|42").with_token(token.trim()).act("spend").await.applied();
    game.newcomer("bob").with_token(token.trim()).get("").await.problem(403, "forbidden");
}

#[apply(on_every_setup!)]
async fn revoking_by_fingerprint_spares_a_newer_key_of_that_name(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let listed = async || {
        let list = game.admin.get("/v1/admin/keys").await.ok();
        list["keys"][0]["fingerprint"].as_str().unwrap().to_owned()
    };
    let revoke = |fingerprint: &str| {
        game.admin.request("DELETE", &format!("/v1/admin/keys/desk?fingerprint={fingerprint}"))
    };
    game.new_key("desk", "viewer").await;
    let old = listed().await;
    revoke(&old).await.with_status(204);
    game.new_key("desk", "viewer").await;
    for wrong in [&*old, "", "%00"] {
        revoke(wrong).await.problem(404, "not_found");
    }
    revoke(&listed().await).await.with_status(204);
}
