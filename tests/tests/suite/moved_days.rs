//! A new version that starts days or weeks at another time pays nothing twice.

use crate::prelude::*;

const HOUR_MS: i64 = 3_600_000;

fn economy(calendar: &str) -> String {
    format!(
        r#"{calendar}
        stats.gold = {{}}
        stats.tickets = {{ initial = 1, cap = 1, refill = "day" }}
        actions.daily = {{ reward = {{ gold = 1 }}, limit = {{ times = 1, per = "day" }} }}
        actions.weekly = {{ reward = {{ gold = 1 }}, limit = {{ times = 1, per = "week" }} }}
        actions.play = {{ cost = {{ tickets = 1 }} }}"#
    )
}

async fn hours_until(player: &Player, action: &str, now_ms: i64) -> i64 {
    let refusal = player.act(action).await.refused("limit_reached");
    (refusal["ready_at_ms"].as_i64().unwrap() - now_ms) / HOUR_MS
}

#[apply(on_every_setup!)]
async fn a_later_start_lengthens_the_running_day(setup: Setup) {
    let mut game = Game::start(setup, &economy("")).await;
    game.advance("13h").await;
    let alice = game.player("alice").await;
    alice.act("daily").await.applied();
    alice.act("play").await.applied();
    game.publish(&economy(r#"day_starts = "04:00""#)).await.ok();
    game.restart().await;
    let five_ms = game.advance("4h").await;
    assert_eq!(hours_until(&alice, "daily", five_ms).await, 23);
    assert_eq!(alice.amount("tickets").await, 0);
    let four_ms = game.advance("23h").await;
    alice.act("daily").await.applied();
    assert_eq!(alice.amount("tickets").await, 1);
    assert_eq!(hours_until(&alice, "daily", four_ms).await, 24);
    game.audit().await;
}

#[tokio::test]
async fn the_running_period_ends_at_the_nearest_new_start_that_is_not_past() {
    // It is Monday noon, so the day has 12 hours left and the week 156.
    for (calendar, day_hours, week_hours) in [
        (r#"day_starts = "22:00""#, 10, 178),
        (r#"day_starts = "11:00""#, 23, 167),
        (r#"timezone = "Asia/Tokyo""#, 3, 147),
        (r#"week_starts = "wednesday""#, 12, 204),
        (r#"week_starts = "saturday""#, 12, 108),
    ] {
        let game = Game::start(Setup::Sqlite, &economy("")).await;
        let alice = game.player("alice").await;
        alice.act("daily").await.applied();
        alice.act("weekly").await.applied();
        game.publish(&economy(calendar)).await.ok();
        assert_eq!(hours_until(&alice, "daily", START_MS).await, day_hours, "{calendar}");
        assert_eq!(hours_until(&alice, "weekly", START_MS).await, week_hours, "{calendar}");
    }
}

#[tokio::test]
async fn a_week_starts_on_the_day_that_the_file_names() {
    let game = Game::start(Setup::Sqlite, &economy(r#"week_starts = "wednesday""#)).await;
    let alice = game.player("alice").await;
    alice.act("weekly").await.applied();
    assert_eq!(hours_until(&alice, "weekly", START_MS).await, 36);
}
