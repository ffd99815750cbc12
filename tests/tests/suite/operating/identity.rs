//! Tokens from the game's own identity provider.

use std::time::Instant;

use base64::{
    Engine,
    prelude::{BASE64_URL_SAFE, BASE64_URL_SAFE_NO_PAD},
};
use jsonwebtoken::{EncodingKey, Header};

use crate::commands::rules_file;
use crate::prelude::*;

const ISSUER: &str = "https://login.example";
const AUDIENCE: &str = "the-game";

async fn game_trusting(provider: &Provider) -> Game {
    let flags = ["--jwks-url", &provider.url, "--jwt-issuer", ISSUER, "--jwt-audience", AUDIENCE];
    Game::plan(Setup::Sqlite, POINTS).flags(&flags).flags(&["--guests"]).start().await
}

async fn publishing(keys: &[&SigningKey]) -> (Provider, Game) {
    let provider = Provider::start().await;
    provider.publish(keys);
    let game = game_trusting(&provider).await;
    (provider, game)
}

fn claims() -> Value {
    json!({"sub": "auth0|42", "exp": unix_seconds() + 3600, "iss": ISSUER, "aud": AUDIENCE})
}

async fn status(game: &Game, token: &str) -> u16 {
    game.newcomer("auth0|42").with_token(token).get("").await.status
}

#[tokio::test]
async fn rs256_and_es256_work_beside_the_secret_and_guests() {
    let (rsa, ec) = (SigningKey::rs256("rsa"), SigningKey::es256("ec"));
    let (_provider, game) = publishing(&[&rsa, &ec]).await;
    let player = game.newcomer("auth0|42");
    let mut for_several = claims();
    for_several["aud"] = json!(["another-game", AUDIENCE]);
    for token in [rsa.sign(&claims()), ec.sign(&for_several), token_for("auth0|42")] {
        player.with_token(&token).act("spend").await.applied();
        game.newcomer("bob").with_token(&token).get("").await.problem(403, "forbidden");
    }
    assert_eq!(player.amount("points").await, 7);
    let guest = game.anyone.post("/v1/guests", json!({})).await.with_status(201);
    let player = game.newcomer(guest["player"].as_str().unwrap());
    player.with_token(guest["token"].as_str().unwrap()).act("spend").await.applied();
}

#[tokio::test]
async fn a_token_needs_the_issuer_the_audience_an_expiry_and_the_providers_signature() {
    let key = SigningKey::es256("current");
    let (_provider, game) = publishing(&[&key]).await;
    assert_eq!(status(&game, &key.sign(&claims())).await, 200);
    for (claim, wrong) in [
        ("iss", json!("https://other.example")),
        ("aud", json!("another-game")),
        ("exp", json!(unix_seconds() - 3600)),
        ("sub", json!("guest:1")),
    ] {
        let mut claims = claims();
        claims[claim] = wrong;
        assert_eq!(status(&game, &key.sign(&claims)).await, 401, "a wrong {claim}");
        claims.as_object_mut().unwrap().remove(claim);
        assert_eq!(status(&game, &key.sign(&claims)).await, 401, "no {claim}");
    }
    assert_eq!(status(&game, &SigningKey::es256("current").sign(&claims())).await, 401);
}

#[tokio::test]
async fn a_public_key_is_no_hs256_secret() {
    let key = SigningKey::rs256("current");
    let (_provider, game) = publishing(&[&key]).await;
    assert_eq!(status(&game, &key.sign(&claims())).await, 200);
    let header = Header { kid: Some(key.kid.clone()), ..Header::default() };
    let (pem, jwk) = (key.pair.public_key_pem(), key.jwk().to_string());
    for public in [pem.as_bytes(), key.pair.public_key_raw(), jwk.as_bytes()] {
        let secret = EncodingKey::from_secret(public).unwrap();
        let token = jsonwebtoken::encode(&header, &claims(), &secret).unwrap();
        assert_eq!(status(&game, &token).await, 401);
    }
}

#[tokio::test]
async fn after_a_rotation_the_new_key_works_and_the_withdrawn_one_does_not() {
    let (old, new) = (SigningKey::es256("old"), SigningKey::es256("new"));
    let (provider, game) = publishing(&[&old]).await;
    let (old_token, new_token) = (old.sign(&claims()), new.sign(&claims()));
    assert_eq!((status(&game, &old_token).await, status(&game, &new_token).await), (200, 401));
    provider.publish(&[&new]);
    eventually("the new key works", async || status(&game, &new_token).await == 200).await;
    assert_eq!(status(&game, &old_token).await, 401);
}

#[tokio::test]
async fn keys_count_as_certificates_and_with_padding_or_a_leading_zero() {
    let (rsa, ec) = (SigningKey::rs256("rsa"), SigningKey::es256("ec"));
    let as_java_writes_it = |key: &SigningKey, numbers: [&str; 2]| {
        let mut jwk = key.jwk();
        for name in numbers {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(jwk[name].as_str().unwrap()).unwrap();
            jwk[name] = json!(BASE64_URL_SAFE.encode([vec![0], bytes].concat()));
        }
        jwk
    };
    let certificate = |key: &SigningKey| {
        rcgen::CertificateParams::default().self_signed(&key.pair).unwrap().pem()
    };
    for document in [
        json!({"keys": [as_java_writes_it(&rsa, ["n", "e"]), as_java_writes_it(&ec, ["x", "y"])]}),
        json!({"rsa": certificate(&rsa), "ec": certificate(&ec)}),
    ] {
        let provider = Provider::start().await;
        provider.publish_json(document);
        let game = game_trusting(&provider).await;
        for (key, expected) in [(&rsa, 200), (&ec, 200), (&SigningKey::es256("ec"), 401)] {
            assert_eq!(status(&game, &key.sign(&claims())).await, expected);
        }
    }
}

#[tokio::test]
async fn a_portals_one_key_is_followed_through_a_rotation_at_its_url_or_in_a_file() {
    let (old, new) = (SigningKey::es256("key"), SigningKey::es256("key"));
    let (portal, (_folder, file)) = (Provider::start().await, rules_file(""));
    let publish = |key: &SigningKey| {
        portal.publish_json(json!({"publicKey": key.pair.public_key_pem()}));
        std::fs::write(&file, key.pair.public_key_pem()).unwrap();
    };
    publish(&old);
    let with_file =
        Game::plan(Setup::Sqlite, POINTS).flags(&["--jwt-key", &file, "--jwt-audience", AUDIENCE]);
    let games = [game_trusting(&portal).await, with_file.start().await];
    let (old_token, new_token) = (old.sign(&claims()), new.sign(&claims()));
    for game in &games {
        assert_eq!((status(game, &old_token).await, status(game, &new_token).await), (200, 401));
    }
    publish(&new);
    for game in &games {
        eventually("the new key works", async || status(game, &new_token).await == 200).await;
        assert_eq!(status(game, &old_token).await, 401);
    }
}

#[tokio::test]
async fn a_provider_that_signs_with_hs256_is_told_so() {
    let (_provider, game) = publishing(&[]).await;
    let token = sign(&claims(), "the provider's own secret, which it shares with nobody");
    let reply = game.newcomer("auth0|42").with_token(&token).get("").await;
    assert!(reply.status == 401 && reply.text.contains("such as RS256"), "{}", reply.text);
    eventually("the log says so", async || game.servers[0].log().contains("HS256")).await;
}

#[tokio::test]
async fn the_last_keys_serve_while_the_provider_is_down() {
    let key = SigningKey::es256("current");
    let (provider, game) = publishing(&[&key]).await;
    assert_eq!(status(&game, &key.sign(&claims())).await, 200);
    provider.go_down();
    let (fetches, unknown) = (provider.fetches(), SigningKey::es256("other").sign(&claims()));
    eventually("a fetch has failed", async || {
        assert_eq!(status(&game, &unknown).await, 401);
        provider.fetches() > fetches
    })
    .await;
    assert_eq!(status(&game, &key.sign(&claims())).await, 200);
}

#[tokio::test]
async fn a_server_that_has_no_keys_yet_says_to_retry_and_fetches_them_later() {
    let (provider, key) = (Provider::start().await, SigningKey::es256("current"));
    let game = game_trusting(&provider).await;
    let token = key.sign(&claims());
    assert_eq!(status(&game, &token).await, 503);
    provider.publish(&[&key]);
    eventually("the token works", async || status(&game, &token).await == 200).await;
}

#[tokio::test]
async fn unknown_key_ids_cause_at_most_one_fetch_in_five_seconds() {
    let started = Instant::now();
    let mut key = SigningKey::es256("current");
    let (provider, game) = publishing(&[&key]).await;
    for number in 0..100 {
        key.kid = format!("made-up-{number}");
        assert_eq!(status(&game, &key.sign(&claims())).await, 401);
    }
    let fetches = provider.fetches() as u64;
    assert!((1..=1 + started.elapsed().as_secs() / 5).contains(&fetches), "{fetches} fetches");
}

#[tokio::test]
async fn a_provider_without_a_claim_that_names_the_game_is_a_usage_error() {
    let provider = Provider::start().await;
    let run = statledger(&["serve", "--jwks-url", &provider.url]).await;
    assert_eq!(run.code, Some(2));
    assert!(run.output.contains("--jwt-issuer") && run.output.contains("--jwt-audience"));
}
