//! When days and weeks start, and what they bring.

use crate::prelude::*;

fn economy(day_starts: &str) -> String {
    format!(
        r#"
        timezone = "America/New_York"
        day_starts = "{day_starts}"
        [stats.tickets]
        initial = 3
        cap = 3
        refill = "day"
        [stats.keys]
        cap = 2
        refill = "week"
        [actions.ride]
        cost = {{ tickets = 1 }}
        max_quantity = 3
        [actions.daily]
        reward = {{ tickets = 1 }}
        limit = {{ times = 1, per = "day" }}
        [actions.weekly]
        reward = {{ tickets = 1 }}
        limit = {{ times = 1, per = "week" }}
        "#
    )
}

#[apply(on_one_setup!)]
async fn a_day_whose_start_occurs_twice_starts_the_first_time(setup: Setup) {
    // 01:00 in New York. An hour later the clocks go back to 01:00.
    let plan = Game::plan(setup, &economy("01:30")).clock("2026-11-01T05:00:00Z");
    let game = plan.start().await;
    let alice = game.player("alice").await;
    alice.act("daily").await.applied();
    alice.act_times(3, "ride").await.applied();
    game.advance("1799s").await;
    alice.act("daily").await.refused("limit_reached");

    let first_time_ms = game.advance("1s").await;
    let receipt = alice.act("daily").await.applied();
    let expected = ["refill +2 = 3", "reward +1 = 4"];
    assert_eq!(changes(&receipt, "tickets"), expected);
    alice.act_times(3, "ride").await.applied();

    // 01:15 and 01:30, for the second time.
    for step in ["45m", "15m"] {
        game.advance(step).await;
        let refusal = alice.act("daily").await.refused("limit_reached");
        assert_eq!(refusal["ready_at_ms"], first_time_ms + 25 * HOUR);
        assert_eq!(alice.amount("tickets").await, 1);
    }
    game.advance("24h").await;
    alice.act("daily").await.applied();
    game.audit().await;
}

#[tokio::test]
async fn a_day_whose_start_is_skipped_moves_by_the_gap() {
    // 01:00 in New York. An hour later the clocks jump to 03:00, so the day starts at 03:30.
    let plan = Game::plan(Setup::Sqlite, &economy("02:30")).clock("2026-03-08T06:00:00Z");
    let game = plan.start().await;
    let alice = game.player("alice").await;
    alice.act("daily").await.applied();
    game.advance("89m").await;
    let refusal = alice.act("daily").await.refused("limit_reached");
    assert_eq!(refusal["ready_at_ms"], game.advance("1m").await);
    alice.act("daily").await.applied();
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_week_starts_with_mondays_day(setup: Setup) {
    // Monday, 03:00 in New York: Sunday's day has an hour left.
    let plan = Game::plan(setup, &economy("04:00")).clock("2026-01-05T08:00:00Z");
    let game = plan.start().await;
    let alice = game.player("alice").await;
    alice.act("weekly").await.applied();
    alice.act("weekly").await.refused("limit_reached");
    assert_eq!(alice.amount("keys").await, 0);

    let monday_ms = game.advance("1h").await;
    let receipt = alice.act("weekly").await.applied();
    assert_eq!(changes(&receipt, "keys"), ["refill +2 = 2"]);
    alice.set("keys", 0).await.applied();
    game.advance("167h").await;
    let refusal = alice.act("weekly").await.refused("limit_reached");
    assert_eq!(refusal["ready_at_ms"], monday_ms + 7 * DAY);
    let expected = json!({"amount": 0, "next_at_ms": monday_ms + 7 * DAY});
    assert_has(&alice.stat("keys").await, expected);
    game.audit().await;
}

#[tokio::test]
async fn a_refill_tops_up_once_however_many_days_have_passed_and_removes_nothing() {
    let game = Game::start(Setup::Sqlite, &economy("00:00")).await;
    let (poor, rich) = (game.player("poor").await, game.player("rich").await);
    poor.act_times(2, "ride").await.applied();
    rich.set("tickets", 7).await.applied();
    game.advance("900d").await;
    let receipt = poor.act("ride").await.applied();
    let expected = ["refill +2 = 3", "cost -1 = 2"];
    assert_eq!(changes(&receipt, "tickets"), expected);
    assert_eq!(rich.amount("tickets").await, 7);

    // The day's refill was not saved up for later.
    rich.set("tickets", 1).await.applied();
    assert_eq!(rich.amount("tickets").await, 1);
    game.audit().await;
}
