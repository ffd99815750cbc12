//! A server decides on the player as it last wrote them, which may be stale at any moment.

use crate::{prelude::*, rising_ids::id_at};

/// Alice, whose last write was this game's first server's, and the same at another server.
async fn remembered(setup: Setup) -> (Game, Server, Player, Player) {
    let game = Game::start(setup, POINTS).await;
    let (alice, other) = (game.player("alice").await, game.server_without_redis().await);
    alice.act_as(&id_at(START_MS), "spend").await.applied();
    let elsewhere = alice.at(&other.url);
    (game, other, alice, elsewhere)
}

#[apply(on_both_stores!)]
async fn a_rising_id_does_not_read_its_player(setup: Setup) {
    let (game, _other, alice, _) = remembered(setup).await;
    game.database.sql("UPDATE players SET state = 'unreadable'").await;
    assert_eq!(alice.act_as(&id_at(START_MS + 1), "spend").await.applied()["seq"], 3);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn what_another_server_has_spent_is_not_spent_again(setup: Setup) {
    let (game, _other, alice, elsewhere) = remembered(setup).await;
    let id = id_at(START_MS + 1);
    let first = elsewhere.send(json!({"id": id, "action": "spend", "quantity": 5})).await;
    let five = |id| alice.send(json!({"id": id, "action": "spend", "quantity": 5}));
    five(id).await.repeats(&first);
    assert_eq!(five(id_at(START_MS + 2)).await.refused("insufficient")["have"], 4);
    game.audit().await;
}

/// On the stale copy this fails without a write, so no guard would notice.
#[apply(on_both_stores!)]
async fn an_answer_that_writes_nothing_is_not_given_from_a_copy(setup: Setup) {
    let (game, _other, alice, elsewhere) = remembered(setup).await;
    elsewhere.act("spend").await.applied();
    alice.act_as(&id_at(START_MS + 1), "spend").header("if-match", "\"3\"").await.applied();
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_copy_does_not_bring_back_an_erased_player(setup: Setup) {
    let (game, other, alice, _) = remembered(setup).await;
    game.admin.at(&other.url).request("DELETE", &alice.admin_path("")).await.with_status(204);
    alice.act_as(&id_at(START_MS + 1), "spend").await.problem(410, "player_erased");
    assert_eq!(game.database.count("players").await, 0);
}

/// As after a restore, the version is that of the copy and the history is not.
#[tokio::test]
async fn another_history_that_reaches_the_same_version_is_not_overwritten() {
    let (game, _other, alice, elsewhere) = remembered(Setup::Postgres).await;
    game.database.sql("CREATE TABLE backup AS SELECT * FROM players").await;
    alice.act_as(&id_at(START_MS + 1), "spend").await.applied();
    for restore in [
        "DELETE FROM players",
        "INSERT INTO players SELECT * FROM backup",
        "DELETE FROM receipts WHERE seq = 3",
    ] {
        game.database.sql(restore).await;
    }
    elsewhere.act_times(5, "spend").await.applied();
    let receipt = alice.act_as(&id_at(START_MS + 2), "spend").await.applied();
    assert_eq!(changes(&receipt, "points"), ["cost -1 = 3"]);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn changes_to_an_inventory_lie_beside_it_until_there_are_many(setup: Setup) {
    let members: String = (0..100).map(|n| format!("m{n} = {{}}\n")).collect();
    let economy = format!(
        "actions.buy = {{ args.it = 'item', reward.'item.$it' = 1 }}
        actions.sell = {{ args.it = 'item', cost.'item.$it' = 1 }}
        [families.item.members]\n{members}"
    );
    let mut game = Game::start(setup, &economy).await;
    let (alice, mut packed) = (game.player("alice").await, std::collections::BTreeSet::new());
    let trades = (0..70).map(|n| ("buy", n)).chain((0..10).map(|n| ("sell", n)));
    for ((action, n), made_ms) in trades.zip(START_MS..) {
        let args = json!({"it": format!("m{n}")});
        alice.send(json!({"id": id_at(made_ms), "action": action, "args": args})).await.applied();
        packed.extend(game.database.sql("SELECT COALESCE(holdings, '') FROM players").await);
    }
    assert_eq!(packed.len(), 3);
    game.restart().await;
    let owned: serde_json::Map<_, _> = (10..70).map(|n| (format!("m{n}"), json!(1))).collect();
    assert_eq!(alice.state().await["families"], json!({"item": owned}));
    game.audit().await;
}
