//! The last release and this one on one database, under the load and the checker of the faults.

use std::fs;
use std::time::{Duration, Instant};

use rand::prelude::*;
use tempfile::TempDir;
use tokio::time::sleep;

use super::clients::Clients;
use super::deployment::{Deployment, Release};
use super::packages::Package;
use super::{checker, seed};
use crate::compatibility::assert_includes;
use crate::counters::count;
use crate::prelude::*;

/// How long the clients play at each stage.
const STAGE: Duration = Duration::from_secs(4);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the last release: `cargo xtask upgrade` runs it"]
async fn two_old_servers_on_postgres_and_redis_give_way_to_new_ones() {
    upgrade(Deployment::cluster(Release::Last).await).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the last release: `cargo xtask upgrade` runs it"]
async fn an_old_server_on_sqlite_gives_way_to_a_new_one() {
    upgrade(Deployment::sqlite(Release::Last).await).await;
}

async fn upgrade(mut deployment: Deployment) {
    let (balancer, old_servers) = (deployment.balancer.clone(), deployment.servers.len());
    let economy = Release::Last.economy();
    let old = admin_at(&deployment.servers[0]);
    let clients =
        Clients::start(&balancer, Release::Last, &mut StdRng::seed_from_u64(seed())).await;
    let mut packages = [
        Package::start("UPGRADE_OLD_PACKAGE", "ann", &balancer).await,
        Package::start("UPGRADE_NEW_PACKAGE", "ben", &balancer).await,
    ];

    // The old release alone. Zoe stays away until the economy has changed under both releases.
    let zoe = Player::new("zoe", &old);
    zoe.act("buy").until_answered().await.applied();
    publish(&old, &format!("stats.huts = {{}}\n{economy}")).await;
    zoe.add("huts", 3).until_answered().await.applied();
    publish(&old, &format!("stats.huts = {{ max = 9 }}\n{economy}")).await;
    sleep(STAGE).await;
    the_new_commands_that_only_read_leave_it_running(&deployment.database).await;
    clients.probe().await;
    let (cached, id) = (Player::new("yan", &old), new_id());
    for _ in 0..3 {
        cached.act_as(&id, "buy").until_answered().await.applied();
    }

    // Both, with requests going to any of them.
    let started = Instant::now();
    deployment.add(old_servers).await;
    println!("{old_servers} new started under load in {} ms.", started.elapsed().as_millis());
    let new = admin_at(&deployment.servers[old_servers]);
    the_old_server_has_nothing_stale_from_redis(&cached, &id, &new).await;
    the_old_server_loses_no_count(&deployment, &old, &new).await;
    for package in &mut packages {
        package.follow(&balancer).await;
    }
    sleep(STAGE).await;
    the_old_server_is_right_or_unavailable(&old, &new).await;
    the_old_commands_refuse_the_database(&deployment.database).await;

    // The new release alone.
    for number in 0..old_servers {
        deployment.withdraw(number);
    }
    for package in &mut packages {
        package.follow(&balancer).await;
    }
    for server in &mut deployment.servers[..old_servers] {
        assert!(server.stop().await.success(), "an old server did not stop cleanly");
    }
    clients.probe().await;
    sleep(STAGE).await;
    let mut journal = clients.finish().await;
    for package in packages {
        package.finish(&mut journal).await;
    }

    // Only now, since the old package need not read an economy that has a new key.
    publish(&new, &format!("stats.cabins = {{ was = 'huts' }}\n{economy}")).await;
    let receipt = Player::new("zoe", &new).act("buy").await.applied();
    assert_eq!(changes(&receipt, "huts"), ["rename -3 = 0"]);
    assert_eq!(changes(&receipt, "cabins"), ["rename +3 = 3"]);
    checker::check(&deployment, &journal).await;
}

fn admin_at(server: &Server) -> Client {
    Client::new(vec![server.url.clone()]).with_bearer(ADMIN_KEY)
}

async fn publish(admin: &Client, economy: &str) {
    let call = admin.request("PUT", "/v1/admin/economy").body("application/toml", economy);
    call.until_answered().await.ok();
}

async fn the_new_commands_that_only_read_leave_it_running(database: &str) {
    let command = async |words: &[&str]| {
        statledger(&[words, &["--database", database]].concat()).await.succeeded()
    };
    command(&["audit"]).await;
    assert!(command(&["export", "--player", "zoe"]).await.contains(r#""action":"buy""#));
    if database.starts_with("sqlite:") {
        let folder = TempDir::new().unwrap();
        let copy = folder.path().join("copy.db").display().to_string();
        command(&["backup", &copy]).await;
        // Going back takes a backup that the old release can open.
        let flag = format!("--database=sqlite://{copy}");
        run(released_program().args(["audit", &flag])).await.succeeded();
    }
}

/// The old server has just cached the player, and the receipt with this id.
async fn the_old_server_has_nothing_stale_from_redis(at_old: &Player, id: &str, new: &Client) {
    let (at_new, later_id) = (Player::new(&at_old.name, new), new_id());
    // A receipt goes to Redis once it has been repeated.
    for _ in 0..3 {
        at_new.act_as(&later_id, "buy").until_answered().await.applied();
        at_new.get("?min_version=3").until_answered().await.ok();
    }
    at_old.get("").await.problem(503, "unavailable");
    at_old.act_as(&later_id, "buy").await.problem(503, "unavailable");

    at_new.erase().until_answered().await.with_status(204);
    at_old.act_as(id, "buy").await.problem(503, "unavailable");
}

/// It needs no database for a buffered count, so with Redis it goes on taking them.
async fn the_old_server_loses_no_count(deployment: &Deployment, old: &Client, new: &Client) {
    let mut taken = 0;
    for _ in 0..20 {
        let reply = count(old, "views", json!({"key": "at-old"})).await;
        assert!([200, 503].contains(&reply.status), "{}", reply.text);
        taken += i64::from(reply.status == 200);
    }
    assert_eq!(taken > 0, deployment.backends.is_some());

    let flags = [format!("--database={}", deployment.database)];
    let without_redis = Server::start(&mut program(), &flags).await;
    for admin in [new, &admin_at(&without_redis)] {
        eventually("the counts are in the database", async || {
            admin.get("/v1/counters/views?key=at-old").await.body["value"] == taken
        })
        .await;
    }
}

async fn the_old_server_is_right_or_unavailable(old: &Client, new: &Client) {
    let zoe = Player::new("zoe", old);
    let receipt = Player::new("zoe", new).history().await.remove(1);
    let receipt = receipt["id"].as_str().unwrap();
    let add = || json!({"id": new_id(), "reason": "a test", "add": 1});
    for call in [
        old.get("/readyz"),
        zoe.get("?min_version=9"),
        zoe.by_key().get(""),
        zoe.get("/events"),
        zoe.get("/receipts"),
        zoe.get(&format!("/receipts/{receipt}")),
        zoe.act("buy"),
        zoe.add("gold", 1),
        zoe.administer("/freeze", json!({})),
        zoe.administer("/reversals", json!({"receipt": receipt})),
        zoe.erase(),
        Player::new("newcomer", old).get(""),
        old.get("/v1/economy"),
        old.get("/v1/admin/economy?version=1"),
        old.request("PUT", "/v1/admin/economy").body("application/toml", POINTS),
        old.get("/v1/pools/relics"),
        old.post("/v1/admin/pools/relics/adjustments", add()),
        old.get("/v1/counters/clicks"),
        old.post("/v1/counters/clicks", json!({"id": new_id()})),
        old.post("/v1/admin/counters/clicks/adjustments", add()),
        old.post("/v1/admin/keys", json!({"name": "late", "role": "viewer"})),
        old.get("/v1/admin/overview"),
    ] {
        call.await.problem(503, "unavailable");
    }
    // These read only columns and fields that keep their meaning.
    for path in ["players?prefix=zoe", "economy/versions", "keys", "log"] {
        let path = format!("/v1/admin/{path}");
        assert_includes(&new.get(&path).await.ok(), &old.get(&path).await.ok());
    }
}

async fn the_old_commands_refuse_the_database(database: &str) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("economy.toml"), POINTS).unwrap();
    fs::write(folder.path().join("gifts.csv"), "player,gold\nzoe,1\n").unwrap();
    for command in [
        "serve --listen=127.0.0.1:0",
        "prune --older-than=1d",
        "grant gifts.csv --batch=gifts --reason=test",
        "economy push economy.toml --yes",
        "keys create late --role=viewer",
        "audit",
        "export",
        "backup copy.db",
    ] {
        let mut old = released_program();
        old.current_dir(&folder).args(command.split(' ')).args(["--database", database]);
        run(&mut old).await.failed_saying(&["newer release"]);
    }
}
