//! Who may count, read a counter and renew a token, and how long a count's id is kept.

use crate::prelude::*;

const COUNTERS: &str = r#"
counters.exact = { caller = "player" }
counters.views = { caller = "anyone", mode = "buffered" }
counters.open = { read_by = "anyone" }
counters.members = { caller = "anyone", read_by = "player" }
counters.secret = { caller = "anyone", read_by = "server" }
"#;

#[apply(on_every_setup!)]
async fn a_frozen_or_erased_guest_neither_counts_nor_renews(setup: Setup) {
    let game = Game::plan(setup, COUNTERS).flags(&["--guests"]).start().await;
    let (guest, _) = game.new_guest().await;
    let paths = ["/v1/counters/exact", "/v1/counters/views", "/v1/guests/renew"];
    // Twice each, so that both servers are asked.
    let calls = || at_once(paths.repeat(2).into_iter().map(|p| guest.client().post(p, json!({}))));
    let all_end_as = async |expected: &str| {
        if setup == Setup::TwoServers {
            eventually("both servers know", async || tally(&calls().await) == expected).await;
        }
        assert_eq!(tally(&calls().await), expected);
    };
    all_end_as("6 ok").await;
    guest.get("").await.ok();
    guest.administer("/freeze", json!({})).await.applied();
    all_end_as("6 frozen").await;
    let counted = game.counter("exact", "").await;
    guest.client().post(paths[0], json!({})).await.problem(403, "frozen");
    assert_eq!(game.counter("exact", "").await, counted);

    guest.administer("/unfreeze", json!({})).await.applied();
    assert_eq!(tally(&calls().await), "6 ok");
    guest.erase().await.with_status(204);
    all_end_as("6 player_erased").await;
}

#[tokio::test]
async fn a_counter_says_who_may_read_it() {
    let game = Game::start(Setup::Sqlite, COUNTERS).await;
    let (alice, viewer) = (game.newcomer("alice"), game.key("eye", "viewer").await);
    for (counter, expected) in [
        ("exact", [401, 200, 200]),
        ("views", [200, 200, 200]),
        ("open", [200, 200, 200]),
        ("members", [401, 200, 200]),
        ("secret", [401, 403, 200]),
    ] {
        let path = format!("/v1/counters/{counter}");
        let replies = at_once([&game.anyone, alice.client(), &viewer].map(|c| c.get(&path))).await;
        assert_eq!(replies.iter().map(|r| r.status).collect::<Vec<_>>(), expected, "{counter}");
    }
    game.anyone.post("/v1/counters/open", json!({})).await.with_status(401);
    game.anyone.post("/v1/counters/secret", json!({})).await.ok();
}

#[apply(on_both_stores!)]
async fn prune_forgets_the_old_ids_of_players_counts_and_no_others(setup: Setup) {
    let game = Game::start(setup, COUNTERS).await;
    let alice = game.newcomer("alice");
    let count = |caller: &Client, id: &str| caller.post("/v1/counters/exact", json!({"id": id}));
    // More than a page of them.
    for _ in 0..11 {
        at_once((0..100).map(|_| count(alice.client(), &new_id()))).await;
    }
    let (order, recent) = (new_id(), new_id());
    count(&game.admin, &order).await.ok();
    game.advance("2d").await;
    count(alice.client(), &recent).await.ok();
    let said = game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    assert!(said.contains("forgotten: 1100."), "{said}");
    assert_eq!(game.database.count("shared_ids").await, 2);
    assert!(count(&game.admin, &order).await.is_replayed());
    assert!(count(alice.client(), &recent).await.is_replayed());
    assert_eq!(game.counter("exact", "").await, 1102);
}
