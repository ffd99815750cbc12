//! PostgreSQL as providers hand it out: its URLs, few connections, and unusual settings.

use super::{game_on, shared_database::failed_start};
use crate::prelude::*;

#[tokio::test]
async fn what_a_url_asks_for_is_done_or_refused_by_name_and_no_value_is_logged() {
    let database = Database::create(Setup::Postgres).await;
    let url = reqwest::Url::parse(&database.url).unwrap();
    let host = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap());
    let two_hosts = database.url.replace(&host, &format!("{host},{host}"));
    failed_start(&two_hosts, &["several hosts"]).await;
    for (query, cause) in [
        ("host=127.0.0.1,127.0.0.1", "several hosts"),
        ("channel_binding=require", "channel_binding=require"),
        ("sslcrl=revoked.pem", "`sslcrl`"),
        ("ssl=true", "does not support TLS"),
    ] {
        failed_start(&format!("{}?{query}", database.url), &[cause]).await;
    }
    let game = game_on(&format!("{}?channel_binding=prefer&api_key=hunter2", database.url)).await;
    let log = game.servers[0].log();
    assert!(
        log.contains("api_key") && !log.contains("hunter2") && !log.contains("binding"),
        "{log}"
    );
}

#[tokio::test]
async fn a_pooler_of_four_connections_is_named_at_the_start_and_is_enough_if_the_server_is_told() {
    let database = Database::create(Setup::Postgres).await;
    let pooler =
        Pooler::start(&database.url, "default_pool_size = 4\nquery_wait_timeout = 2").await;
    failed_start(&pooler.url, &["only 4 of the 14", "--database-connections"]).await;

    let economy = format!(
        "pools.seats.initial = 3\ncounters.visits = {{}}\n\
         actions.sit = {{ take.seats = 1, count.visits = 1 }}\n{POINTS}"
    );
    let plan = Game::plan(Setup::Postgres, &economy).database(&pooler.url);
    let game = plan.flags(&["--database-connections=4"]).start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let round = |_| {
        let gift = game.transfer(&bob, &alice, json!({"points": 1}));
        [alice.act("sit"), alice.act("spend"), gift]
    };
    let reads = |_| [alice.get("/receipts"), game.admin.get("/v1/admin/receipts")];
    let (commands, reads, published) = tokio::join!(
        at_once((0..6).flat_map(round)),
        at_once((0..6).flat_map(reads)),
        game.publish(&format!("{economy}\n[stats.gems]")).into_future(),
    );
    published.ok();
    assert_eq!(commands.iter().filter(|reply| reply.status == 200).count(), 3 + 6 + 6);
    assert!(reads.iter().all(|reply| reply.status == 200));
    assert_eq!((alice.amount("points").await, game.pool("seats").await), (10, 0));
    bob.erase().await.with_status(204);
}

#[tokio::test]
async fn fsync_is_warned_of_except_on_neon() {
    let mut postgres = Postgres::create().await;
    postgres.start(&["--fsync=off"]).await;
    assert!(game_on(&postgres.url).await.servers[0].log().contains("fsync = off"));
    postgres.sql("ALTER DATABASE postgres SET neon.timeline_id = 'de200bd4'").await;
    assert!(!game_on(&postgres.url).await.servers[0].log().contains("fsync"));
}
