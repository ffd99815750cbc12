//! Tokens in the shapes of well-known identity providers, and Telegram's `initData`.

use aws_lc_rs::hmac;

use crate::commands::rules_file;
use crate::prelude::*;

/// The provider's key, the flags that the docs give for it, and a token's claims. `GAME` stands for
/// what names the game, and the player is `42`.
fn shapes() -> [(SigningKey, &'static str, Value); 9] {
    let rsa = || SigningKey::rs256("key");
    [
        // Firebase
        (
            rsa(),
            "--jwt-issuer https://securetoken.google.com/GAME --jwt-audience GAME",
            json!({"iss": "https://securetoken.google.com/GAME", "aud": "GAME", "sub": "42"}),
        ),
        // Supabase
        (
            SigningKey::es256("key"),
            "--jwt-issuer https://GAME.supabase.co/auth/v1 --jwt-audience authenticated",
            json!({"iss": "https://GAME.supabase.co/auth/v1", "aud": "authenticated", "sub": "42"}),
        ),
        // Auth0
        (
            rsa(),
            "--jwt-issuer https://team.auth0.com/ --jwt-audience GAME",
            json!({"iss": "https://team.auth0.com/", "aud": ["GAME", "userinfo"], "sub": "42"}),
        ),
        // Clerk
        (
            rsa(),
            "--jwt-issuer https://clerk.example --jwt-require azp=https://GAME.example",
            json!({"iss": "https://clerk.example", "azp": "https://GAME.example", "sub": "42"}),
        ),
        // Cognito
        (
            rsa(),
            "--jwt-issuer https://cognito.example/pool --jwt-require client_id=GAME",
            json!({"iss": "https://cognito.example/pool", "client_id": "GAME", "sub": "42"}),
        ),
        // Better Auth
        (
            SigningKey::eddsa("key"),
            "--jwt-issuer https://GAME.example --jwt-audience https://GAME.example",
            json!({"iss": "https://GAME.example", "aud": "https://GAME.example", "sub": "42"}),
        ),
        // Logto
        (
            SigningKey::es384("key"),
            "--jwt-issuer https://team.logto.app/oidc --jwt-audience GAME",
            json!({"iss": "https://team.logto.app/oidc", "aud": "GAME", "sub": "42"}),
        ),
        // CrazyGames
        (
            rsa(),
            "--jwt-player-claim userId --jwt-require gameId=GAME",
            json!({"userId": "42", "gameId": "GAME", "username": "RustyCake"}),
        ),
        // No provider in particular.
        (
            SigningKey::es512("key"),
            "--jwt-player-claim id --jwt-require app=GAME --jwt-require verified=true",
            json!({"id": 42, "sub": "another", "app": "GAME", "verified": true}),
        ),
    ]
}

#[tokio::test]
async fn each_providers_token_works_for_its_own_game_with_a_key_set_or_a_pem() {
    for (key, flags, claims) in shapes() {
        let provider = Provider::start().await;
        provider.publish(&[&key]);
        let (_folder, pem) = rules_file(&key.pair.public_key_pem());
        for keys in [["--jwks-url", &provider.url], ["--jwt-key", &pem]] {
            let flags = flags.replace("GAME", "ours");
            let plan = Game::plan(Setup::Sqlite, POINTS).flags(&keys);
            let game = plan.flags(&flags.split(' ').collect::<Vec<_>>()).start().await;
            let token = |name: &str, from_now_s: i64| {
                let mut claims: Value = claims.to_string().replace("GAME", name).parse().unwrap();
                claims["exp"] = json!(unix_seconds() + from_now_s);
                key.sign(&claims)
            };
            let player = game.newcomer("42");
            player.with_token(&token("ours", 60)).act("spend").await.applied();
            let (ours, theirs) = (token("ours", 60), token("theirs", 60));
            let forged = [ours.rsplit_once('.').unwrap().0, theirs.rsplit_once('.').unwrap().1];
            for bad in [forged.join("."), token("ours", -60), theirs] {
                player.with_token(&bad).act("spend").await.problem(401, "unauthenticated");
            }
        }
    }
}

#[tokio::test]
async fn a_private_key_is_not_taken_for_the_providers_and_is_not_shown() {
    let private = SigningKey::es256("key").pair.serialize_pem();
    let (_folder, path) = rules_file(&private);
    let run = statledger(&["serve", "--jwt-key", &path, "--jwt-audience", "ours"]).await;
    assert!(!run.output.contains(private.lines().nth(1).unwrap()));
    run.failed_saying(&["--jwt-key", "PRIVATE KEY, and not a PUBLIC KEY"]);
}

const BOT_TOKEN: &str = "7000000001:a-bot-token-for-tests-0123456789";

/// Signs the lines as Telegram documents it. They must be in the order of their names.
fn hash(bot_token: &str, lines: &str) -> String {
    let sign = |key: &[u8], text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().to_vec()
    };
    sign(&sign(b"WebAppData", bot_token), lines).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[tokio::test]
async fn telegram_signs_a_player_in_only_with_fresh_data_for_this_bot() {
    let plan = Game::plan(Setup::Sqlite, POINTS);
    let game = plan.variable("STATLEDGER_TELEGRAM_BOT_TOKEN", BOT_TOKEN).start().await;
    let trade =
        |data: String| game.anyone.post("/v1/sessions/telegram", json!({"init_data": data}));
    let data = |bot_token, age_s: i64| {
        let date = unix_seconds() - age_s;
        let lines =
            format!("auth_date={date}\nsignature=abc\nuser={{\"id\":42,\"first_name\":\"Zoë\"}}");
        let user = "%7B%22id%22%3A42%2C%22first_name%22%3A%22Zo%C3%AB%22%7D";
        format!("user={user}&auth_date={date}&signature=abc&hash={}", hash(bot_token, &lines))
    };
    let session = trade(data(BOT_TOKEN, 86_000)).await.ok();
    assert_eq!(session["player"], "telegram:42");
    let token = session["token"].as_str().unwrap();
    game.newcomer("telegram:42").with_token(token).act("spend").await.applied();

    // A signed value with a line break in it, split so that it names another user.
    let date = unix_seconds();
    let lines = format!("auth_date={date}\nstart=a\nuser={{\"id\":1}}\nv=\nuser={{\"id\":42}}");
    let fields = format!("auth_date={date}&start=a&user={{\"id\":1}}&v=%0Auser={{\"id\":42}}");
    for bad in [
        data(BOT_TOKEN, 86_500),
        data("7000000002:another-bots-token", 0),
        data(BOT_TOKEN, 0).replace("%3A42", "%3A43"),
        format!("{fields}&hash={}", hash(BOT_TOKEN, &lines)),
        String::new(),
    ] {
        trade(bad).await.problem(401, "unauthenticated");
    }
    let without = Game::start(Setup::Sqlite, POINTS).await;
    let body = json!({"init_data": data(BOT_TOKEN, 0)});
    without.anyone.post("/v1/sessions/telegram", body).await.problem(404, "not_found");
}
