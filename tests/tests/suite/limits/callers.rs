//! What one player or one address may take.

use std::time::Instant;

use super::capped;
use crate::prelude::*;

const BURST: usize = 200;
const VIEWS: &str = "[counters.views]\ncaller = \"anyone\"";
const OPEN_ROUTES: [&str; 2] = ["/v1/guests", "/v1/counters/views"];

async fn open_game(flags: &[&str]) -> Game {
    capped(VIEWS).rate_limit(Some(1)).flags(&["--guests"]).flags(flags).start().await
}

/// Sends one and a half bursts, each with the `X-Forwarded-For` that `header` makes of its number,
/// and says whether they were limited as one address.
async fn is_one_address(game: &Game, path: &str, header: impl Fn(usize) -> String) -> bool {
    let started = Instant::now();
    let call = |n| game.anyone.post(path, json!({})).header("x-forwarded-for", &header(n));
    let replies = at_once((0..BURST * 3 / 2).map(call)).await;
    let (limited, served): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status >= 400);
    for reply in &limited {
        reply.problem(429, "rate_limited");
        assert!(reply.header("retry-after").is_some());
    }
    assert!(served.len() >= BURST, "only {} were served", served.len());
    served.len() <= BURST + 1 + started.elapsed().as_secs() as usize
}

#[tokio::test]
async fn guests_and_anonymous_counts_are_limited_by_an_address_that_no_header_changes() {
    let game = open_game(&[]).await;
    for path in OPEN_ROUTES {
        assert!(is_one_address(&game, path, |n| format!("2001:db8:{n}::1")).await, "{path}");
    }
    game.admin.post("/v1/counters/views", json!({})).await.ok();
}

#[tokio::test]
async fn behind_a_trusted_proxy_the_address_is_the_one_that_the_proxy_saw() {
    let game = open_game(&["--trusted-proxy", "127.0.0.0/8"]).await;
    for path in OPEN_ROUTES {
        assert!(is_one_address(&game, path, |n| format!("2001:db8:{n}::1, 192.0.2.7")).await);
        assert!(is_one_address(&game, path, |n| format!("2001:db8:ffff::{n}")).await);
        assert!(!is_one_address(&game, path, |n| format!("192.0.2.7, 2001:db8:{n}::1")).await);
    }
}

#[tokio::test]
async fn a_player_has_at_most_16_streams_and_a_closed_one_makes_room() {
    let game = capped(POINTS).start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let mut streams = Vec::new();
    for _ in 0..16 {
        streams.push(alice.get("/events").follow().await);
    }
    let refused = alice.get("/events").try_follow().await.err().expect("no 17th stream");
    refused.problem(429, "rate_limited");
    bob.get("/events").follow().await.states_until(1).await;

    streams.pop();
    eventually("there is room", async || alice.get("/events").try_follow().await.is_ok()).await;
    streams.clear();
    eventually("none is left", async || game.admin.metric("streams").await == 0.0).await;
}
