//! `was`: a stat or an action under a new name.

use crate::prelude::*;

fn economy(stat: &str, stat_was: &str, action: &str, action_was: &str) -> String {
    format!(
        r#"[stats.{stat}]
        initial = 10
        {stat_was}
        [actions.{action}]
        reward = {{ {stat} = 5 }}
        limit = {{ times = 1, per = "ever" }}
        {action_was}
        [actions.bet]
        cost = {{ {stat} = 4 }}
        reward = {{ {stat} = 8 }}
        hold = {{ timeout = "1h" }}"#
    )
}

fn before() -> String {
    economy("coins", "", "gift", "")
}

fn after() -> String {
    economy("gold", r#"was = "coins""#, "welcome", r#"was = "gift""#)
}

#[apply(on_every_setup!)]
async fn balances_uses_holds_and_reversals_follow_a_rename(setup: Setup) {
    let game = Game::start(setup, &before()).await;
    let alice = game.player("alice").await;
    let gift = alice.act("gift").await.applied();
    let bet = alice.hold("bet").await;
    game.publish(&after()).await.ok();
    assert_has(&alice.stat("gold").await, json!({"amount": 11, "held": 4}));

    let commit = alice.end(&bet, "commit").await.applied();
    assert_eq!(changes(&commit, "gold"), ["rename +15 = 15", "hold -4 = 11", "reward +8 = 19"]);
    assert_eq!(changes(&commit, "coins"), ["release +4 = 15", "rename -15 = 0"]);
    alice.act("welcome").await.refused("limit_reached");
    alice.act("gift").await.refused("limit_reached");
    assert_eq!(changes(&alice.add("coins", 1).await.applied(), "gold"), ["adjustment +1 = 20"]);
    let reversal = alice.administer("/reversals", json!({"receipt": gift["id"]})).await.applied();
    assert_eq!(changes(&reversal, "gold"), ["reversal -5 = 15"]);
    assert_eq!(game.player("bob").await.amount("gold").await, 10);
    game.audit().await;
}

#[tokio::test]
async fn a_rename_outlives_its_was_and_the_old_name_alone_renames_back() {
    let game = Game::start(Setup::Sqlite, &before()).await;
    let (alice, away) = (game.player("alice").await, game.player("away").await);
    for player in [&alice, &away] {
        player.act("gift").await.applied();
    }
    game.publish(&after()).await.ok();
    game.publish(&economy("gold", "", "welcome", "")).await.ok();
    alice.add("gold", 100).await.applied();
    assert_eq!(away.amount("gold").await, 15);

    game.publish(&before()).await.ok();
    assert_eq!((alice.amount("coins").await, away.amount("coins").await), (115, 15));
    for player in [&alice, &away] {
        player.act("gift").await.refused("limit_reached");
    }
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_historys_filter_follows_a_stat_through_a_rename_and_not_to_its_old_names_heir(
    setup: Setup,
) {
    let game = Game::start(setup, "stats.coins = {}\nactions.buy.cost.coins = 9").await;
    let alice = game.player("alice").await;
    alice.add("coins", 5).await.applied();
    alice.act("buy").await.refused("insufficient");
    game.publish("stats.gold.was = \"coins\"").await.ok();
    alice.add("gold", 1).await.applied();
    let found = async |query: &str| -> Vec<Value> {
        let page = alice.get(&format!("/receipts?{query}")).await.ok();
        page["receipts"].as_array().unwrap().iter().map(|it| it["seq"].clone()).collect()
    };
    assert_eq!(found("stat=gold").await, [4, 2]);
    assert_eq!(found("stat=coins").await, [4, 2]);
    assert_eq!(found("about=gold").await, [4, 3, 2]);

    game.publish("stats.gold = {}\nstats.coins = {}").await.ok();
    alice.add("coins", 1).await.applied();
    assert_eq!(found("stat=gold").await, [4, 2]);
    // The fourth has the rename, which took the amount from under that name.
    assert_eq!(found("about=coins").await, [5, 4]);
}
