//! Version 7 ids, of which the server looks up only those that are not later than all before.

use crate::prelude::*;

pub fn id_at(ms: i64) -> String {
    let random = rand::random();
    uuid::Builder::from_unix_timestamp_millis(ms as u64, &random).into_uuid().to_string()
}

/// In whatever order they were made, each runs once and without a lost race.
#[apply(on_both_stores!)]
async fn ids_that_rise_fall_or_share_their_instant_are_each_known_again(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let mut sent = Vec::new();
    for offset_ms in [5, 9, 9, 2, 10 * DAY, 11] {
        let id = id_at(START_MS + offset_ms);
        sent.push((alice.act_as(&id, "spend").await, id));
        for (first, id) in &sent {
            alice.act_as(id, "spend").await.repeats(first);
        }
    }
    assert_eq!(alice.amount("points").await, 4);
    assert_eq!(game.admin.metric("races_lost_total").await, 0.0);
    game.audit().await;
}

/// Null is what a player from release 0.1.0 has, and 0 is plainly wrong.
#[apply(on_both_stores!)]
async fn an_id_is_known_again_whatever_the_players_row_says_of_their_ids(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (alice, id) = (game.player("alice").await, id_at(START_MS + DAY));
    let first = alice.act_as(&id, "spend").await;
    for (newest, races_lost) in [("NULL", 0.0), ("0", 2.0)] {
        game.database.sql(&format!("UPDATE players SET newest_id_ms = {newest}")).await;
        alice.act_as(&id_at(START_MS), "spend").await.applied();
        alice.act_as(&id, "spend").await.repeats(&first);
        assert_eq!(game.admin.metric("races_lost_total").await, races_lost);
    }
    game.audit().await;
}
