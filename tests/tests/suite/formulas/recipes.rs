//! Each recipe with formulas does what its text claims.

use super::{amounts, commit};
use crate::prelude::*;

async fn recipe(heading: &str) -> (Game, Player) {
    crate::docs::recipe(Setup::Sqlite, heading).await
}

#[tokio::test]
async fn prices_rise_with_each_unit() {
    let (_game, alice) = recipe("Rising prices").await;
    assert_eq!(
        changes(&alice.act_times(3, "buy_field").await.applied(), "gold"),
        ["cost -35 = 65"]
    );
}

#[tokio::test]
async fn a_generator_earns_for_eight_hours_after_each_command() {
    let (game, alice) = recipe("A generator with offline earnings").await;
    alice.act("buy_mine").await.applied();
    game.advance("1d").await;
    assert_eq!(alice.amount("gold").await, 240);
    game.advance("1h").await;
    assert_eq!(changes(&alice.act("check_in").await.applied(), "gold"), ["rate +240 = 240"]);
    game.advance("2m").await;
    assert_eq!(alice.amount("gold").await, 241);
}

#[tokio::test]
async fn a_build_timer_can_be_hurried_for_what_is_left_of_it() {
    let (game, alice) = recipe("A build timer with a paid speed-up").await;
    alice.act("start_tower").await.applied();
    game.advance("35m").await;
    alice.act("hurry").await.applied();
    alice.act("hurry").await.refused("condition_not_met");
    assert_eq!(amounts(&alice, ["gems", "towers"]).await, [7, 1]);
    alice.act("start_tower").await.applied();
    game.advance("2h").await;
    assert_eq!(amounts(&alice, ["gems", "towers"]).await, [7, 2]);
}

#[tokio::test]
async fn a_chain_works_as_fast_as_its_slowest_link() {
    let (game, alice) = recipe("A production chain").await;
    game.advance("1d").await;
    assert_eq!(amounts(&alice, ["wheat", "flour", "bread"]).await, [0, 0, 240]);
}

#[tokio::test]
async fn levels_and_achievements_follow_on_the_commands_receipt() {
    let (_game, alice) = recipe("Automatic levels and achievements").await;
    let receipt = alice.by_key().act("slay_dragon").await.applied();
    assert_eq!(receipt["set_off"], json!({"level_up": 4, "veteran": 1}));
    alice.by_key().act("slay_dragon").await.applied();
    assert_eq!(amounts(&alice, ["level", "xp", "gems"]).await, [6, 500, 50]);
}

#[tokio::test]
async fn the_shop_has_other_goods_every_six_hours() {
    let (game, alice) = recipe("A shop that restocks").await;
    let buy = |it: &str| alice.send(json!({"id": new_id(), "action": "buy", "args": {"it": it}}));
    buy("ether").await.applied();
    let sold_out = buy("ether").await.refused("limit_reached");
    let later = buy("potion").await.refused("condition_not_met");
    assert_eq!(later["ready_at_ms"], game.advance("6h").await);
    buy("potion").await.applied();
    assert_eq!(sold_out["ready_at_ms"], game.advance("6h").await);
}

#[tokio::test]
async fn random_events_go_on_while_the_player_is_away() {
    let (game, alice) = recipe("Random events").await;
    game.advance("1d").await;
    alice.sync(json!([])).await.ok();
    let receipt = alice.history().await.pop().unwrap();
    assert!((24..=144).contains(&receipt["ran"]["event"].as_i64().unwrap()), "{receipt}");
    assert!(receipt["auto_won"].is_object(), "{receipt}");
}

#[tokio::test]
async fn two_boosts_double_rewards_for_an_hour() {
    let (game, alice) = recipe("A boost").await;
    alice.act("drink").await.applied();
    alice.act("drink").await.applied();
    for (wait, xp) in [("59m", 20), ("1m", 30)] {
        game.advance(wait).await;
        alice.act("fight").await.applied();
        assert_eq!(alice.amount("xp").await, xp);
    }
}

#[tokio::test]
async fn a_purchase_in_flight_when_the_sale_ends_is_refused() {
    let (game, alice) = recipe("A scheduled sale").await;
    let buy =
        || alice.send(json!({"id": new_id(), "action": "buy_potion", "max_cost": {"gold": 70}}));
    // From Monday at 07:00 in New York to Friday at 18:00.
    assert_eq!(buy().await.refused("price_changed")["ready_at_ms"], game.advance("107h").await);
    buy().await.applied();
    game.advance("2h").await;
    buy().await.refused("price_changed");
    assert_eq!(alice.amount("gold").await, 430);
}

#[tokio::test]
async fn a_streak_grows_daily_and_starts_again_after_a_gap() {
    let (game, alice) = recipe("A streak").await;
    for (gold, wait) in [(10, "1d"), (30, "1d"), (80, "1d"), (130, "2d"), (140, "1s")] {
        alice.act("claim").await.applied();
        assert_eq!(alice.amount("gold").await, gold);
        game.advance(wait).await;
    }
    alice.act("claim").await.refused("condition_not_met");
}

#[tokio::test]
async fn the_starter_offer_is_for_the_first_two_days() {
    let (game, alice) = recipe("A starter offer").await;
    game.advance("48h").await;
    alice.act("starter_offer").await.refused("condition_not_met");
    let bob = game.player("bob").await;
    bob.act("starter_offer").await.applied();
    bob.act("starter_offer").await.refused("limit_reached");
}

#[tokio::test]
async fn a_season_ends_with_the_month() {
    let (game, alice) = recipe("A season reset").await;
    alice.by_key().act("win").await.applied();
    game.advance("26d").await;
    alice.by_key().act("win").await.applied();
    game.advance("12h").await;
    assert_eq!(amounts(&alice, ["rank_points", "best_rank"]).await, [0, 50]);
}

#[tokio::test]
async fn a_match_pays_by_the_score_that_the_backend_commits() {
    let (game, alice) = recipe("A match result").await;
    let hold = alice.hold("match").await;
    commit(&alice, &hold, json!({"score": 730})).await.refused("not_ready");
    game.advance("30s").await;
    commit(&alice, &hold, json!({"score": 5001})).await.refused("bad_argument");
    commit(&alice, &hold, json!({"score": 730})).await.applied();
    assert_eq!(alice.amount("xp").await, 73);
}

#[tokio::test]
async fn prestige_trades_all_gold_for_a_faster_rate() {
    let (game, alice) = recipe("Prestige").await;
    let refusal = alice.act("start_over").await.refused("requirement_not_met");
    assert_eq!(refusal["ready_at_ms"], game.advance("10000s").await);
    alice.add("building.mine", 3).await.applied();
    alice.add("tech.drills", 5).await.applied();
    alice.act("start_over").await.applied();
    game.advance("5s").await;
    assert_eq!(amounts(&alice, ["gold", "fame"]).await, [10, 10]);
    assert_eq!(alice.state().await["families"], json!({"building": {}, "tech": {"drills": 2}}));
}
