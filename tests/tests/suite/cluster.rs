//! Redis Cluster, with three nodes.

use futures_util::future::join_all;

use crate::counters::count;
use crate::prelude::*;

const ECONOMY: &str = r#"
[stats.points]
initial = 10
[actions.spend]
cost = { points = 1 }
[counters.views]
caller = "anyone"
mode = "buffered"
flush_every = "1s"
"#;

async fn hits(game: &Game, entry: &str) -> i64 {
    let series = format!("statledger_redis_lookups_total{{entry=\"{entry}\",result=\"hit\"}} ");
    let mut hits = 0;
    for server in &game.servers {
        let metrics = game.admin.at(&server.url).get("/metrics").await.text;
        let line = metrics.lines().find_map(|line| line.strip_prefix(&series));
        hits += line.map_or(0, |count| count.parse().unwrap());
    }
    hits
}

#[tokio::test]
async fn a_cluster_serves_reads_repeats_and_counters_and_may_lose_a_node() {
    let mut nodes = Redis::start_cluster().await;
    let seeds = format!("{} {}", nodes[0].url, nodes[1].url);
    let game = Game::plan(Setup::TwoServers, ECONOMY).redis(&[&seeds]).start().await;
    let names: Vec<_> = (0..30).map(|number| format!("player-{number}}}{{")).collect();
    let players = join_all(names.iter().map(|name| game.player(name))).await;

    let id = new_id();
    let first = at_once(players.iter().map(|player| player.act_as(&id, "spend"))).await;
    let same_answers = async || {
        for (player, first) in players.iter().zip(&first) {
            player.act_as(&id, "spend").await.repeats(first);
            assert_eq!(player.get("?min_version=2").await.ok()["stats"]["points"]["amount"], 9);
        }
    };
    eventually("the cluster answers for every player", async || {
        let before = (hits(&game, "receipt").await, hits(&game, "player").await);
        same_answers().await;
        (hits(&game, "receipt").await - before.0, hits(&game, "player").await - before.1)
            == (30, 30)
    })
    .await;
    for node in &nodes {
        assert!(node.query::<i64>(&["DBSIZE"]).await > 0, "the players are not spread");
    }

    for _ in 0..20 {
        count(&game.anyone, "views", json!({})).await.ok();
    }
    let observer = game.server_without_redis().await;
    eventually("the views are flushed", async || {
        game.admin.at(&observer.url).get("/v1/counters/views").await.ok()["value"] == 20
    })
    .await;

    nodes[2].kill().await;
    same_answers().await;
    let spends = at_once((0..12).map(|_| players[0].act("spend"))).await;
    assert_eq!(tally(&spends), "9 applied, 3 insufficient");
    assert_eq!(game.counter("views", "").await, 20);
    game.audit().await;
}
