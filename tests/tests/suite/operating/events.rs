//! Following a player.

use crate::prelude::*;

#[apply(on_every_setup!)]
async fn a_stream_has_the_state_on_connecting_and_after_a_commit_on_any_server(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.newcomer("alice"), game.player("bob").await);
    let mut stream = alice.at(&game.servers[0].url).get("/events").follow().await;
    assert_eq!(stream.states_until(1).await, [alice.state().await]);
    for server in &game.servers {
        bob.act("spend").await.applied();
        let seq = alice.at(&server.url).act("spend").await.applied()["seq"].as_i64().unwrap();
        assert_eq!(stream.states_until(seq).await, [alice.state().await]);
    }
    let seq = game.transfer(&bob, &alice, json!({"points": 1})).await.applied()["seq"].clone();
    assert_eq!(stream.states_until(seq.as_i64().unwrap()).await, [alice.state().await]);
}

#[tokio::test]
async fn without_redis_a_stream_still_learns_of_another_servers_commit() {
    let game = Game::start(Setup::Postgres, POINTS).await;
    let other = game.server_without_redis().await;
    let alice = game.player("alice").await;
    let mut stream = alice.get("/events").follow().await;
    stream.states_until(1).await;
    alice.at(&other.url).act("spend").await.applied();
    assert_eq!(stream.states_until(2).await, [alice.state().await]);
}

#[apply(on_every_setup!)]
async fn a_new_economy_is_announced_on_every_server(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let mut streams = Vec::new();
    for server in &game.servers {
        streams.push(alice.at(&server.url).get("/events").follow().await);
    }
    game.publish(&format!("{POINTS}\n[stats.gems]\ninitial = 3")).await.ok();
    for mut stream in streams {
        stream.states_until(1).await;
        assert_eq!(stream.next().await, Some(("economy".into(), json!({"version": 2}))));
        let state = stream.states_until(1).await.remove(0);
        assert_has(&state, json!({"economy": 2, "stats": {"gems": {"amount": 3}}}));
    }
}

#[apply(on_every_setup!)]
async fn a_burst_of_commits_comes_as_fewer_events_that_end_with_the_latest(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let mut stream = alice.get("/events").follow().await;
    at_once((0..200).map(|_| alice.add("points", 1))).await;
    let states = stream.states_until(201).await;
    assert!(states.len() < 200, "{} events", states.len());
    assert_eq!(states.last().unwrap()["stats"]["points"]["amount"], 210);
}

#[tokio::test]
async fn a_stream_ends_with_its_token() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let alice = game.player("alice").await;
    let expiry = unix_seconds() + 4;
    let token = sign(&json!({"sub": "alice", "exp": expiry}), TOKEN_SECRET);
    let mut stream = alice.with_token(&token).get("/events").follow().await;
    stream.states_until(1).await;
    assert_eq!(stream.next().await, None);
    assert!(unix_seconds() >= expiry, "it ended early");
}

#[tokio::test]
async fn a_reader_that_does_not_read_holds_nobody_up_and_has_no_backlog_kept() {
    // Events this large fill the buffers of a connection within seconds.
    let stats = (0..1000).map(|number| format!("[stats.s{number:063}]\n"));
    let game = Game::start(Setup::Sqlite, &(stats.collect::<String>() + POINTS)).await;
    let alice = game.player("alice").await;
    let mut idle = alice.get("/events").follow().await;
    let mut eager = alice.get("/events").follow().await;
    let commits = 100;
    for seq in 2..=commits {
        alice.add("points", 1).await.applied();
        eager.states_until(seq).await;
    }
    let received = idle.states_until(commits).await.len() as i64;
    assert!(received < commits - 10, "{received} events waited for the reader");
}
