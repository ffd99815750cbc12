//! A write that reaches the database after another server has changed the player.

use crate::prelude::*;

/// Fines Alice all her points, and runs `overtake` on another server between the read and the write.
async fn overtaken(overtake: impl AsyncFnOnce(&Game, &str)) -> (Game, Reply) {
    let game = Game::plan(Setup::Postgres, POINTS).proxy_database().start().await;
    let alice = game.newcomer("alice");
    alice.get("").await.ok();
    let other = game.server_without_redis().await;
    let link = game.database_link();
    // The reason travels to the database only in the write.
    link.hold_back("held-on-the-way");
    let fine = json!({"id": new_id(), "reason": "held-on-the-way", "add": {"points": -10}});
    let (late, ()) = tokio::join!(alice.adjustment(fine).until_answered(), async {
        eventually("the write is on its way", async || link.is_holding_back()).await;
        overtake(&game, &other.url).await;
        link.mend().await;
    });
    (game, late)
}

#[tokio::test]
async fn a_write_that_was_overtaken_is_decided_again() {
    let (game, late) = overtaken(async |game, other| {
        game.newcomer("alice").at(other).act("spend").await.applied();
    })
    .await;
    assert_eq!(late.refused("insufficient")["have"], 9);
    assert_eq!(game.player("alice").await.amount("points").await, 9);
    game.audit().await;
}

/// With the rows gone no unique key stands in the way, so this rests on the version guard alone.
#[tokio::test]
async fn a_late_write_does_not_bring_back_an_erased_player() {
    let (game, late) = overtaken(async |game, other| {
        game.admin.at(other).request("DELETE", "/v1/admin/players/alice").await.with_status(204);
    })
    .await;
    late.problem(410, "player_erased");
    game.newcomer("alice").get("").await.problem(410, "player_erased");
    game.audit().await;
}

/// No row is left for the creation to collide with, so this rests on the tombstone alone.
#[tokio::test]
async fn a_late_creation_does_not_bring_back_an_erased_player() {
    let game = Game::plan(Setup::Postgres, POINTS).proxy_database().start().await;
    let (alice, other) = (game.newcomer("alice"), game.server_without_redis().await);
    let link = game.database_link();
    link.hold_back("held-on-the-way");
    let gift =
        json!({"id": new_id(), "reason": "held-on-the-way", "add": {"points": 1}, "create": true});
    let (late, ()) = tokio::join!(alice.adjustment(gift).until_answered(), async {
        eventually("the write is on its way", async || link.is_holding_back()).await;
        alice.at(&other.url).get("").await.ok();
        game.admin.at(&other.url).request("DELETE", &alice.admin_path("")).await.with_status(204);
        link.mend().await;
    });
    late.problem(410, "player_erased");
    assert_eq!(game.database.count("players").await, 0);
}
