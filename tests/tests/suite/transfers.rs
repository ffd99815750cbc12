//! Moving amounts from one player to another.

use futures_util::future::join_all;

use crate::prelude::*;

async fn two_players(setup: Setup) -> (Game, Player, Player) {
    let game = Game::start(setup, RPG).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    (game, alice, bob)
}

fn trade(game: &Game, id: &str, from: &str, to: &str) -> Call {
    let body =
        json!({"id": id, "reason": "a trade", "from": from, "to": to, "amounts": {"gems": 4}});
    game.admin.post("/v1/admin/transfers", body)
}

#[apply(on_every_setup!)]
async fn a_transfer_happens_once_with_a_receipt_for_each_player(setup: Setup) {
    let (game, alice, bob) = two_players(setup).await;
    let id = new_id();
    let replies = at_once((0..10).map(|_| trade(&game, &id, "alice", "bob"))).await;
    for reply in replies {
        let receipt = reply.applied();
        let expected = json!({"id": id, "player": "alice", "seq": 2, "kind": "transfer"});
        assert_has(&receipt, expected);
        assert_eq!(changes(&receipt, "gems"), ["transfer -4 = 6"]);
    }
    let received = &bob.history().await[1..];
    let expected = json!([{"kind": "transfer", "outcome": "applied", "reason": "a trade"}]);
    assert_has(&json!(received), expected);
    assert_eq!(changes(&received[0], "gems"), ["transfer +4 = 14"]);
    assert_eq!(alice.amount("gems").await, 6);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn the_recipients_receipt_collides_with_no_other_id(setup: Setup) {
    let (game, _, bob) = two_players(setup).await;
    game.player("carol").await;
    let id = new_id();
    bob.act_as(&id, "quest").await.applied();
    trade(&game, &id, "alice", "bob").await.applied();
    trade(&game, &id, "carol", "bob").await.applied();
    let elsewhere = trade(&game, &id, "alice", "carol").await;
    elsewhere.problem(422, "id_reused");
    assert_eq!(bob.amount("gems").await, 18);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_transfer_changes_both_players_or_neither(setup: Setup) {
    let (game, alice, bob) = two_players(setup).await;
    bob.set("energy", 98).await.applied();
    let stats = async |player: &Player| player.state().await["stats"].clone();
    let before = (stats(&alice).await, stats(&bob).await);
    for (amounts, code) in [
        (json!({"energy": 1, "gems": 11}), "insufficient"),
        (json!({"energy": 2, "gems": 1}), "over_max"),
        (json!({"gems": 1, "mana": 1}), "unknown_stat"),
    ] {
        game.transfer(&alice, &bob, amounts).await.refused(code);
    }
    let too_much = game.transfer(&alice, &bob, json!({"energy": 2})).await.refused("over_max");
    assert_eq!(too_much, json!({"code": "over_max", "stat": "energy"}), "it tells what Bob has");
    let nobody = game.newcomer("nobody");
    for (from, to) in [(&alice, &nobody), (&nobody, &alice)] {
        let reply = game.transfer(from, to, json!({"gems": 1})).await;
        reply.problem(404, "unknown_player");
    }
    assert_eq!((stats(&alice).await, stats(&bob).await), before);
    game.audit().await;
}

#[tokio::test]
async fn a_transfer_to_oneself_or_of_no_positive_amount_is_a_bad_request() {
    let (game, alice, bob) = two_players(Setup::Sqlite).await;
    let to_oneself = game.transfer(&alice, &alice, json!({"gems": 1})).await;
    to_oneself.problem(400, "bad_request");
    for amounts in [json!({"gems": -1}), json!({"gems": 0.5}), json!({})] {
        let reply = game.transfer(&alice, &bob, amounts).await;
        reply.bad_request("amounts");
    }
    assert_eq!((alice.version().await, bob.version().await), (1, 1));
}

#[apply(on_one_setup!)]
async fn a_transfer_counts_what_time_has_added_on_both_sides(setup: Setup) {
    let (game, alice, bob) = two_players(setup).await;
    alice.set("energy", 0).await.applied();
    bob.set("energy", 15).await.applied();
    game.advance("25m").await;
    game.transfer(&alice, &bob, json!({"energy": 5})).await.applied();
    assert_eq!((alice.amount("energy").await, bob.amount("energy").await), (0, 25));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn crossing_transfers_and_spends_conserve_the_total_without_deadlock(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let players = join_all(["alice", "bob", "carol"].map(|name| game.player(name))).await;
    for _ in 0..5 {
        let mut calls = Vec::new();
        for (from, to) in [(0, 1), (1, 0), (1, 2), (2, 1), (2, 0), (0, 2)].repeat(3) {
            calls.push(game.transfer(&players[from], &players[to], json!({"points": 4})));
        }
        calls.extend(players.iter().map(|player| player.act("spend")));
        // Each is sent once, because a retry would hide a deadlock's 503.
        for reply in join_all(calls.into_iter().map(Call::into_future)).await {
            if reply.status != 200 {
                reply.refused("insufficient");
            }
        }
    }
    let mut total = 0;
    for player in &players {
        total += player.amount("points").await + player.amount("spent").await;
    }
    assert_eq!(total, 30);
    game.audit().await;
}
