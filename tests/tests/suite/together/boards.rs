//! Leaderboards, their rounds and their prizes.

use futures_util::future::join_all;

use super::*;

/// Waits until the page has these `[rank, score]`, and gives it.
async fn shows(caller: &Client, query: &str, expected: Value) -> Value {
    let read = async || caller.get(&format!("/v1/leaderboards/{query}")).await.ok();
    eventually(&format!("{query} shows {expected}"), async || {
        let page = read().await;
        let entries = page["entries"].as_array().unwrap().iter();
        entries.map(|it| json!([it["rank"], it["score"]])).collect::<Value>() == expected
    })
    .await;
    // A page takes several queries, so the first with these entries may have the count from before.
    read().await
}

async fn prizes(player: &Player) -> Vec<Value> {
    inbox(player)
        .await
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["contents"]["gems"].clone())
        .collect()
}

async fn ranked(game: &Game, scores: &[i64]) -> Vec<Player> {
    let mut players = Vec::new();
    for (number, score) in scores.iter().enumerate() {
        players.push(game.player(&format!("p{number}")).await);
        win(&players[number], *score).await;
        game.advance("1s").await;
    }
    players
}

async fn wait_for_prizes(game: &Game, count: usize) {
    eventually("the prizes are given", async || game.database.count("game_parcels").await == count)
        .await;
}

#[apply(on_every_setup!)]
async fn a_board_ranks_by_score_and_then_by_arrival(setup: Setup) {
    let game = Game::start(setup, TOWN).await;
    let players = ranked(&game, &[10, 30, 10, 0, 5]).await;
    let third = players[2].client();
    shows(third, "weekly", json!([[1, 30], [2, 10], [3, 10], [4, 5]])).await;
    let page = shows(third, "weekly?limit=2", json!([[1, 30], [2, 10]])).await;
    assert_eq!(
        page["entries"][1],
        json!({"rank": 2, "score": 10, "tag": tag(&players[0]).await, "name": null})
    );
    let next = format!("weekly?after={}", page["next"].as_str().unwrap());
    let rest = shows(third, &next, json!([[3, 10], [4, 5]])).await;
    assert_has(
        &rest,
        json!({"players": 4, "me": {"rank": 3}, "next": null, "ends_at_ms": START_MS + 6 * DAY + 12 * HOUR}),
    );
    shows(third, "weekly?around=me&limit=3", json!([[2, 10], [3, 10], [4, 5]])).await;
    let friends = format!("weekly?tags={},{}", tag(&players[4]).await, tag(&players[1]).await);
    assert_eq!(
        shows(&game.admin, &friends, json!([[1, 30], [4, 5]])).await["entries"][0]["player"],
        "p1"
    );

    let cheat = win(&players[3], 100).await;
    shows(third, "weekly?limit=1", json!([[1, 100]])).await;
    players[3].administer("/reversals", json!({"receipt": cheat["id"]})).await.applied();
    players[1].administer("/freeze", json!({})).await.applied();
    players[0].erase().await.with_status(204);
    assert_eq!(shows(third, "weekly", json!([[1, 10], [2, 5]])).await["players"], 2);
    players[1].administer("/unfreeze", json!({})).await.applied();
    shows(third, "weekly", json!([[1, 30], [2, 10], [3, 5]])).await;
    third.get("/v1/leaderboards/monthly").await.problem(404, "not_found");
}

#[apply(on_every_setup!)]
async fn servers_that_race_give_each_prize_once(setup: Setup) {
    let mut game = Game::start(setup, TOWN).await;
    let players = ranked(&game, &[40, 30, 20, 10]).await;
    game.advance("7d").await;
    wait_for_prizes(&game, 3).await;
    game.restart().await;
    win(&players[3], 1).await;
    shows(&game.admin, "weekly", json!([[1, 1]])).await;
    let last =
        shows(&game.admin, "weekly?round=last", json!([[1, 40], [2, 30], [3, 20], [4, 10]])).await;
    game.advance("7d").await;
    wait_for_prizes(&game, 4).await;
    assert_eq!(
        json!(join_all(players.iter().map(prizes)).await),
        json!([[500], [50], [50], [500]])
    );
    game.advance("1000d").await;
    let prize = inbox(&players[0]).await[0].take();
    assert_has(
        &prize,
        json!({"expires_at_ms": null, "meta": {"leaderboard": "weekly", "round": last["round"], "rank": 1}}),
    );
    accept(&players[0], prize["id"].as_str().unwrap()).await.applied();
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_round_that_ends_while_no_server_runs_gives_its_prizes(setup: Setup) {
    let mut game = Game::start(setup, TOWN).await;
    let players = ranked(&game, &[40, 30]).await;
    game.servers[0].kill().await;
    game.database.sql(&format!("UPDATE ledger SET dev_clock_ms = {}", START_MS + 30 * DAY)).await;
    game.start_servers().await;
    wait_for_prizes(&game, 2).await;
    assert_eq!(json!([prizes(&players[0]).await, prizes(&players[1]).await]), json!([[500], [50]]));
}

#[tokio::test]
async fn a_kill_halfway_through_the_prizes_loses_none_and_doubles_none() {
    let mut game = Game::start(Setup::Postgres, TOWN).await;
    let players = ranked(&game, &[40, 30, 20]).await;
    // The second prize stalls, with the first one written.
    for sql in [
        "CREATE SEQUENCE written",
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('written') = 2 THEN PERFORM pg_sleep(3); END IF; RETURN NEW; END $$",
        "CREATE TRIGGER stall BEFORE INSERT ON game_parcels FOR EACH ROW EXECUTE FUNCTION stall()",
    ] {
        game.database.sql(sql).await;
    }
    let moved = game.admin.post("/v1/admin/clock", json!({"advance": "7d"})).attempt();
    let moving = tokio::spawn(moved);
    eventually("it stalls", async || {
        game.database.count("written WHERE last_value >= 2").await == 1
    })
    .await;
    game.servers[0].kill().await;
    drop(moving.await);
    game.start_servers().await;
    wait_for_prizes(&game, 3).await;
    assert_eq!(json!(join_all(players.iter().map(prizes)).await), json!([[500], [50], [50]]));
}

#[apply(on_both_stores!)]
async fn a_command_that_is_backdated_across_the_end_changes_no_round(setup: Setup) {
    let economy = format!(
        "offline = \"8h\"\n{}score = {{ reward = {{ trophies = 50 }} }}\nlose = {{ cost = {{ trophies = 1 }} }}",
        city().replace("score = \"trophies\"", "score = \"trophies\"\nprizes_after = \"1h\"")
    );
    let game = Game::start(setup, &economy).await;
    let players = ranked(&game, &[90, 40, 30]).await;
    let made_at_ms = game.advance("155h").await;
    let late = |action: &str| {
        players[2].send(json!({"id": new_id(), "action": action, "made_at_ms": made_at_ms}))
    };
    game.advance("70m").await;
    assert_eq!(late("score").await.applied()["at_ms"], made_at_ms);
    late("lose").await.refused("insufficient");
    assert_eq!(game.database.count("game_parcels").await, 0);
    players[0].administer("/freeze", json!({})).await.applied();
    game.advance("1h").await;
    wait_for_prizes(&game, 2).await;
    shows(&game.admin, "weekly?round=last", json!([[1, 40], [2, 30]])).await;
    shows(&game.admin, "weekly", json!([])).await;
    assert_eq!(prizes(&players[1]).await, [500]);
}

#[apply(on_every_setup!)]
async fn a_board_that_is_added_lists_those_who_never_come_back(setup: Setup) {
    let game = Game::start(setup, TOWN).await;
    let players = ranked(&game, &[4, 3]).await;
    players[1].add("gold", 50).await.applied();
    game.player("idle").await;
    let boards = "[leaderboards.poor]\nscore = \"wealth\"\norder = \"low\"\n[leaderboards.other]";
    let added = TOWN.replace("[leaderboards.weekly]", boards);
    game.publish(&format!("values.wealth = \"gold / 8\"\n{added}")).await.ok();
    let page = shows(&game.admin, "poor", json!([[1, 12.5], [2, 18.75]])).await;
    assert_has(&page, json!({"round": null, "ends_at_ms": null}));
    shows(&game.admin, "other", json!([[1, 4], [2, 3]])).await;
}

#[apply(on_both_stores!)]
async fn a_winner_who_is_being_erased_leaves_no_prize_ungiven(setup: Setup) {
    let game = Game::start(setup, &TOWN.replace("top = 3", "top = 2")).await;
    let players = ranked(&game, &[40, 30, 20]).await;
    shows(&game.admin, "weekly", json!([[1, 40], [2, 30], [3, 20]])).await;
    // An erasure commits this first, and takes the score off the board later.
    game.database.sql("DELETE FROM feed_aliases WHERE player = 'p0'").await;
    game.advance("7d").await;
    wait_for_prizes(&game, 2).await;
    assert_eq!(json!(join_all(players.iter().map(prizes)).await), json!([[], [500], [50]]));
}
