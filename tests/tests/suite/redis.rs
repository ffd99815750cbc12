//! Redis may be slow, stale, emptied or gone.

use crate::prelude::*;

async fn game_with(urls: &[&str]) -> Game {
    let plan = Game::plan(Setup::TwoServers, POINTS).real_time();
    plan.redis(urls).start().await
}

/// Has the player read until Redis holds something.
async fn until_cached(redis: &Redis, player: &Player) {
    eventually("a read fills Redis", async || {
        player.get("").await.ok();
        redis.query::<u64>(&["DBSIZE"]).await > 0
    })
    .await;
}

/// Runs 60 commands on funds for 40, each sent twice, with `fault` in the middle of them.
async fn promises_hold_through(game: &Game, fault: impl AsyncFnOnce()) {
    let alice = game.player("alice").await;
    alice.set("points", 40).await.applied();
    let ids: Vec<_> = (0..60).map(|_| new_id()).collect();
    let twice = |ids: &[String]| {
        let calls = ids.iter().flat_map(|id| [id, id]);
        at_once(calls.map(|id| alice.act_as(id, "spend")).collect::<Vec<_>>())
    };
    let mut answers = twice(&ids[..20]).await;
    alice.get("").await.ok();
    let (during, ()) = tokio::join!(twice(&ids[20..]), async {
        eventually("the run is under way", async || alice.version().await > 22).await;
        fault().await;
    });
    answers.extend(during);
    assert_eq!(tally(&answers), "80 applied, 40 insufficient");
    for (repeat, first) in twice(&ids).await.iter().zip(&answers) {
        repeat.repeats(first);
    }

    // These are sent once: the service keeps answering.
    for server in &game.servers {
        let alice = alice.at(&server.url);
        alice.act("spend").await.refused("insufficient");
        let state = alice.get("?min_version=62").await.ok();
        assert_eq!(state["stats"]["spent"]["amount"], 40);
        game.anyone.at(&server.url).get("/readyz").await.ok();
    }
    game.audit().await;
}

#[tokio::test]
async fn the_promises_hold_when_redis_is_emptied_in_mid_run() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    promises_hold_through(&game, async || redis.empty().await).await;
}

#[tokio::test]
async fn the_promises_hold_when_redis_is_paused_in_mid_run() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    promises_hold_through(&game, async || redis.pause()).await;

    redis.resume();
    let alice = game.newcomer("alice");
    let version = alice.version().await;
    let state = alice.get(&format!("?min_version={version}")).await.ok();
    assert_eq!(state["version"], version);
}

#[tokio::test]
async fn the_promises_hold_when_redis_is_killed_in_mid_run_and_it_is_used_again_later() {
    let mut redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    promises_hold_through(&game, async || redis.kill().await).await;
    redis.revive().await;
    until_cached(&redis, &game.newcomer("alice")).await;
}

#[tokio::test]
async fn the_promises_hold_when_the_link_to_redis_stalls_for_one_server() {
    let redis = Redis::start().await;
    let link = Proxy::start(&redis.url).await;
    let game = game_with(&[&link.url, &redis.url]).await;
    promises_hold_through(&game, async || link.stall()).await;
}

#[tokio::test]
async fn the_promises_hold_when_redis_is_full() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    let fill = ["CONFIG", "SET", "maxmemory", "1"];
    promises_hold_through(&game, async || redis.query(&fill).await).await;
}

#[tokio::test]
async fn a_server_starts_while_redis_is_down_and_uses_it_once_it_is_up() {
    let redis = Redis::start().await;
    let link = Proxy::start(&redis.url).await;
    link.cut();
    let game = game_with(&[&link.url]).await;
    promises_hold_through(&game, async || ()).await;
    link.mend().await;
    until_cached(&redis, &game.newcomer("alice")).await;
}

#[tokio::test]
async fn repeats_and_reads_are_served_from_redis() {
    let redis = Redis::start().await;
    let plan = Game::plan(Setup::TwoServers, POINTS).real_time();
    let game = plan.redis(&[&redis.url]).proxy_database().start().await;
    let alice = game.player("alice").await;
    let id = new_id();
    let first = alice.act_as(&id, "spend").await;
    let repeat_and_read =
        || async { tokio::join!(alice.act_as(&id, "spend"), alice.get("?min_version=2")) };

    // A busy machine may miss a deadline of Redis, so one success is all that is asked.
    eventually("both are answered without the database", async || {
        game.database_link().mend().await;
        for _ in 0..4 {
            let _ = repeat_and_read().await;
        }
        game.database_link().cut();
        let (repeat, read) = repeat_and_read().await;
        if repeat.status == 503 || read.status == 503 {
            return false;
        }
        repeat.repeats(&first);
        assert_eq!(read.ok()["stats"]["points"]["amount"], 9);
        true
    })
    .await;
}

#[tokio::test]
async fn a_repeat_that_redis_knows_takes_no_query_on_either_route_for_any_token() {
    let redis = Redis::start().await;
    let plan = Game::plan(Setup::Postgres, POINTS).real_time().flags(&["--guests"]);
    let game = plan.redis(&[&redis.url]).proxy_database().start().await;
    let ((guest, _), (_, token), linked) =
        (game.new_guest().await, game.new_guest().await, game.newcomer("bob"));
    linked.client().post("/v1/guests/link", json!({"guest": token})).await.applied();
    for player in [game.player("alice").await, guest, linked] {
        let commands =
            json!([{"id": new_id(), "action": "spend"}, {"id": new_id(), "action": "splurge"}]);
        let first = player.sync(commands.clone()).until_answered().await.ok();
        let repeat =
            async || (player.sync(commands.clone()).await, player.send(commands[0].clone()).await);
        // A busy machine may miss a deadline of Redis, so one success is all that is asked.
        eventually("both are answered without the database", async || {
            let _ = repeat().await;
            game.database_link().cut();
            let (synced, single) = repeat().await;
            game.database_link().mend().await;
            if synced.status == 503 || single.status == 503 {
                return false;
            }
            let results =
                [0, 1].map(|n| json!({"replayed": true, "body": first["results"][n]["body"]}));
            assert_has(
                &synced.ok(),
                json!({"results": results, "player": {"stats": {"points": {"amount": 9}}}}),
            );
            assert_eq!(single.ok(), first["results"][0]["body"]);
            true
        })
        .await;
        // What Redis has of the player ends with their next commit.
        player.act("spend").until_answered().await.applied();
        let synced = player.sync(commands).until_answered().await.ok();
        assert_eq!(synced["player"]["stats"]["points"]["amount"], 8);
    }
}

#[tokio::test]
async fn a_spend_writes_nothing_to_redis() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    let alice = game.newcomer("alice");
    alice.act("spend").await.applied();
    alice.sync(Player::repeated("spend", 3)).await.ok();
    assert_eq!(redis.query::<u64>(&["DBSIZE"]).await, 0);
}

#[tokio::test]
async fn players_who_commit_together_each_get_their_own_state_from_redis() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    let players: Vec<_> = (0..60).map(|n| (game.newcomer(&format!("p{n}")), 1 + n % 5)).collect();
    at_once(players.iter().map(|(player, times)| player.act_times(*times, "spend"))).await;
    for (player, times) in &players {
        assert_eq!(player.get("?min_version=2").await.ok()["stats"]["spent"]["amount"], *times);
    }
    game.audit().await;
}

#[tokio::test]
async fn a_late_write_to_redis_does_not_replace_a_newer_one() {
    let redis = Redis::start().await;
    let link = Proxy::start(&redis.url).await;
    let game = game_with(&[&link.url, &redis.url]).await;
    let alice = game.player("alice").await;
    let slow = alice.at(&game.servers[0].url);
    let fast = alice.at(&game.servers[1].url);
    redis.empty().await;
    until_cached(&redis, &slow).await;

    for _ in 0..3 {
        // The write is known by the balance in it.
        link.hold_back("777001");
        eventually("the older state is on its way to Redis", async || {
            alice.set("points", 777_002).await.applied();
            let version = &slow.act("spend").await.applied()["seq"];
            slow.get(&format!("?min_version={version}")).await.ok();
            link.is_holding_back()
        })
        .await;
        let newer = &fast.act("spend").await.applied()["seq"];
        fast.get(&format!("?min_version={newer}")).await.ok();
        eventually("the newer state is read", async || {
            fast.get("").await.ok()["version"] == *newer
        })
        .await;

        link.mend().await;
        for _ in 0..5 {
            assert_eq!(fast.get("").await.ok()["version"], *newer);
        }
    }
    game.audit().await;
}

#[tokio::test]
async fn a_stale_redis_misleads_no_key_no_command_and_no_read_with_min_version() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    let alice = game.player("alice").await;
    until_cached(&redis, &alice).await;
    let unseen = game.server_without_redis().await;
    let spend_unseen = || alice.at(&unseen.url).act_times(5, "spend");

    spend_unseen().await.applied();
    assert_eq!(alice.amount("points").await, 5);
    assert_eq!(alice.get("?min_version=2").await.ok()["version"], 2);
    spend_unseen().await.applied();
    alice.act("spend").await.refused("insufficient");
    game.audit().await;
}

#[tokio::test]
async fn whatever_is_cached_expires_within_thirty_seconds() {
    let redis = Redis::start().await;
    let game = game_with(&[&redis.url]).await;
    let alice = game.player("alice").await;
    let id = new_id();
    for _ in 0..3 {
        alice.act_as(&id, "spend").await.applied();
    }
    until_cached(&redis, &alice).await;
    for key in redis.query::<Vec<String>>(&["KEYS", "*"]).await {
        // -1 means that it never expires, -2 that it just has.
        let left_ms: i64 = redis.query(&["PTTL", &key]).await;
        assert!(left_ms != -1 && left_ms <= 30 * SECOND, "{key}: {left_ms}");
    }
}

#[tokio::test]
async fn two_databases_share_a_redis_without_seeing_each_other() {
    let redis = Redis::start().await;
    let games = [game_with(&[&redis.url]).await, game_with(&[&redis.url]).await];
    let id = new_id();
    for (game, quantity) in games.iter().zip([1, 2]) {
        let alice = game.player("alice").await;
        let spend = json!({"id": id, "action": "spend", "quantity": quantity});
        for _ in 0..3 {
            alice.send(spend.clone()).await.applied();
            let state = alice.get("?min_version=2").await.ok();
            assert_eq!(state["stats"]["spent"]["amount"], quantity);
        }
    }
}
