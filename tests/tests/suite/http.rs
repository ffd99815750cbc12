//! Health, CORS and the rate limit.

use crate::prelude::*;

const ORIGIN: &str = "https://game.example";

fn preflight(game: &Game, origin: &str) -> Call {
    let headers = "authorization, content-type, if-match";
    let call = game.anyone.request("OPTIONS", "/v1/players/alice/actions");
    call.header("origin", origin)
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", headers)
}

#[track_caller]
fn assert_lists(reply: &Reply, header: &str, names: &[&str]) {
    let listed = reply.header(header).unwrap_or_default().to_lowercase();
    for name in names {
        assert!(listed.contains(name), "{header} lacks {name}: {listed}");
    }
}

/// Sends commands until one is rate limited, and gives its id and how many went through before it.
async fn flood(player: &Player) -> (String, usize) {
    let mut passed = 0;
    loop {
        let ids: Vec<_> = (0..50).map(|_| new_id()).collect();
        let replies = at_once(ids.iter().map(|id| player.act_as(id, "splurge"))).await;
        passed += replies.iter().filter(|reply| reply.status == 409).count();
        if let Some(place) = replies.iter().position(|reply| reply.status != 409) {
            replies[place].problem(429, "rate_limited");
            let seconds = replies[place].header("retry-after").unwrap();
            assert!(seconds.parse::<u32>().unwrap() >= 1);
            return (ids[place].clone(), passed);
        }
        assert!(passed < 5000, "nothing was rate limited");
    }
}

#[apply(on_every_setup!)]
async fn health_and_readiness_need_no_credential(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    for path in ["/healthz", "/readyz"] {
        game.anyone.get(path).await.ok();
        game.anyone.request("HEAD", path).await.ok();
    }
}

#[tokio::test]
async fn a_listed_origin_may_call_and_read_the_headers_even_of_an_error() {
    let flags = ["--cors-origin", "https://other.example", "--cors-origin", ORIGIN];
    let game = Game::plan(Setup::Sqlite, POINTS).flags(&flags).start().await;
    let reply = preflight(&game, ORIGIN).await;
    assert!([200, 204].contains(&reply.status), "{reply:?}");
    assert_eq!(reply.header("access-control-allow-origin"), Some(ORIGIN));
    let needed = ["authorization", "content-type", "if-match"];
    assert_lists(&reply, "access-control-allow-headers", &needed);

    let alice = game.player("alice").await;
    for (call, status) in [
        (alice.act("spend"), 200),
        (alice.act("splurge"), 409),
        (alice.send(json!({})), 400),
        (alice.with_token("stale").act("spend"), 401),
    ] {
        let reply = call.header("origin", ORIGIN).await;
        reply.with_status(status);
        assert_eq!(reply.header("access-control-allow-origin"), Some(ORIGIN));
        let exposed = ["etag", "idempotent-replayed", "retry-after"];
        assert_lists(&reply, "access-control-expose-headers", &exposed);
    }
    let stranger = preflight(&game, "https://game.example.evil.example").await;
    assert_eq!(stranger.header("access-control-allow-origin"), None);
}

#[tokio::test]
async fn by_default_only_the_servers_own_origin_may_call() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let reply = preflight(&game, ORIGIN).await;
    assert_eq!(reply.header("access-control-allow-origin"), None);
    // A browser names the origin on a POST from the server's own page too.
    let spend = game.player("alice").await.act("spend");
    spend.header("origin", &game.servers[0].url).await.applied();
}

#[tokio::test]
async fn the_rate_limit_slows_one_token_and_nobody_else() {
    let plan = Game::plan(Setup::Sqlite, POINTS).rate_limit(Some(1));
    let game = plan.start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let (id, passed) = flood(&alice).await;
    assert!(passed >= 200, "a burst of only {passed}");
    assert_eq!(alice.version().await, 1 + passed as i64);

    bob.act("spend").await.applied();
    let by_key = at_once((0..300).map(|_| alice.by_key().act("splurge"))).await;
    assert_eq!(tally(&by_key), "300 insufficient");

    // Game time stands still, and the id was not used up.
    eventually("the limit lets the same id through", async || {
        alice.act_as(&id, "spend").await.status == 200
    })
    .await;
    game.audit().await;
}

#[tokio::test]
async fn the_rate_limit_is_on_by_default_and_counts_each_command_of_a_sync() {
    let game = Game::plan(Setup::Sqlite, POINTS).rate_limit(None);
    let game = game.start().await;
    let alice = game.player("alice").await;
    let spend = |_| json!({"id": new_id(), "action": "spend"});
    let replies = at_once((0..20).map(|_| alice.sync((0..100).map(spend).collect()))).await;
    let is_limited = |reply: &Reply| reply.text.contains("rate_limited");
    assert!(replies.iter().any(is_limited));
    assert!((201..2001).contains(&alice.version().await));
    game.audit().await;
}
