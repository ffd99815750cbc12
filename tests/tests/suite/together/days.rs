//! The figures of each game day.

use super::*;

async fn days(game: &Game, count: usize) -> Value {
    game.admin.get(&format!("/v1/admin/days?days={count}")).await.ok()["days"].take()
}

#[apply(on_every_setup!)]
async fn days_count_players_retention_and_revenue_by_the_games_own_day(setup: Setup) {
    // It is 21:00 on Monday there, and the day ends in seven hours.
    let economy = format!("timezone = \"Asia/Tokyo\"\nday_starts = \"04:00\"\n{}", city());
    let (game, alice, bob) = with_two(Game::start(setup, &economy).await).await;
    game.player("carol").await;
    at_once([alice.act("feast"), alice.act("feast"), bob.act("buy_lives")]).await;
    for (order, player) in [("a", "alice"), ("b", "alice"), ("c", "bob")] {
        state_order(&game, order, player, 0, 1).await.ok();
    }
    let test = json!({"player": "carol", "action": "gem_pack", "amount": 9, "currency": "usd", "test": true});
    put(&game.admin, "/v1/admin/orders/d", test).await.ok();
    game.advance("7h").await;
    alice.act("buy_lives").await.applied();
    bob.add("gold", 5).await.applied();
    state_order(&game, "c", "bob", 400, 2).await.ok();
    assert_has(
        &days(&game, 3).await,
        json!([
            {"date": "2026-01-04", "active": 0, "new": 0},
            {"date": "2026-01-05", "active": 2, "new": 3, "retained": {"1": 1, "7": null, "30": null},
                "payers": 2, "revenue": {"usd": 2600}, "created": {"gems": {"gem_pack": 2000}}},
            {"date": "2026-01-06", "active": 1, "new": 0, "payers": 0, "drained": {"gems": {"buy_lives": 50}}},
        ]),
    );
    game.advance("6d").await;
    at_once([alice.act("feast"), bob.act("feast")]).await;
    assert_eq!(days(&game, 8).await[0]["retained"], json!({"1": 1, "7": 2, "30": null}));
    game.admin.get("/v1/admin/days?days=0").await.bad_request("days");
}

#[apply(on_every_setup!)]
async fn a_kill_loses_no_figure(setup: Setup) {
    let mut game = Game::start(setup, &city()).await;
    for round in 0..3 {
        let players: Vec<_> = (0..10).map(|n| game.newcomer(&format!("p{round}-{n}"))).collect();
        assert_eq!(tally(&at_once(players.iter().map(|it| it.act("feast"))).await), "10 applied");
        for server in &mut game.servers {
            server.kill().await;
        }
        game.start_servers().await;
    }
    assert_has(&days(&game, 1).await, json!([{"active": 30, "new": 30}]));
    assert_eq!(game.admin.get("/v1/admin/overview").await.ok()["commands"]["feast"]["applied"], 30);
}
