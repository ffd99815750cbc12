//! Each fault, from its start to its end.

use std::time::{Duration, Instant};

use rand::prelude::*;
use tokio::time::sleep;

use super::clients::Clients;
use super::deployment::Deployment;
use crate::prelude::*;

/// Longer than the server waits for the database.
const LONG_STALL: Duration = Duration::from_millis(5500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillServer,
    RestartServersInTurn,
    ResetClients,
    FillDisk,
    CrashPostgres,
    /// The primary crashes, perhaps after its synchronous standby was down, and that takes over.
    FailOver,
    CutPostgres,
    /// A transaction commits, and its link is cut before the server hears of it.
    CutAfterCommit,
    /// The same just after a write, which often is one statement that commits by itself.
    CutAfterWrite,
    StallPostgres,
    StallPostgresForLong,
    StallRedis,
    EmptyRedis,
    PauseRedis,
    FillRedis,
    RollBackRedis,
}
use Fault::*;

impl Fault {
    pub fn of_a_cluster() -> Vec<Self> {
        let postgres = [CrashPostgres, FailOver, CutPostgres, CutAfterCommit, CutAfterWrite];
        let stalls = [StallPostgres, StallPostgresForLong, StallRedis];
        let redis = [EmptyRedis, PauseRedis, FillRedis, RollBackRedis];
        [&[KillServer, RestartServersInTurn, ResetClients][..], &postgres, &stalls, &redis].concat()
    }

    pub fn of_sqlite() -> Vec<Self> {
        let mut faults = vec![KillServer, RestartServersInTurn, ResetClients];
        // Only Linux can change the limits of a process that is running.
        faults.extend(cfg!(target_os = "linux").then_some(FillDisk));
        faults
    }

    /// Gives the instant at which the fault ended.
    pub async fn inflict(
        self,
        on: &mut Deployment,
        clients: &Clients,
        dice: &mut StdRng,
    ) -> Instant {
        sleep(Duration::from_millis(dice.random_range(100..300))).await;
        let a_while = Duration::from_millis(dice.random_range(200..800));
        let one = dice.random_range(0..on.servers.len());
        let some = if dice.random() { one..one + 1 } else { 0..on.servers.len() };
        match self {
            KillServer => {
                on.withdraw(one).kill().await;
                // From here on it is the server's own start that keeps players waiting.
                let ended = Instant::now();
                on.replace(one).await;
                return ended;
            }
            RestartServersInTurn => {
                for number in 0..on.servers.len() {
                    let status = on.withdraw(number).stop().await;
                    assert!(status.success(), "SIGTERM ended a server with {status}");
                    on.replace(number).await;
                }
            }
            ResetClients => clients.reset_in_mid_request(dice).await,
            FillDisk => {
                let before = clients.unavailable();
                on.servers[0].cap_files("1").await;
                eventually("a write fails", async || clients.unavailable() > before).await;
                sleep(a_while).await;
                on.servers[0].cap_files("unlimited").await;
            }
            CrashPostgres => {
                on.backends().postgres.crash();
                on.backends().postgres.start(&[]).await;
            }
            FailOver => {
                let backends = on.backends();
                let mut standby = backends.postgres.start_synchronous_standby().await;
                let is_down = dice.random();
                sleep(a_while / 2).await;
                if is_down {
                    standby.crash();
                    sleep(a_while).await;
                }
                backends.postgres.crash();
                if is_down {
                    standby.start(&[]).await;
                }
                standby.promote().await;
                backends.postgres_links.iter().for_each(|link| link.lead_to(&standby.url));
                backends.postgres = standby;
                on.database = on.backends().postgres.url.clone();
            }
            CutPostgres => hit(&on.backends().postgres_links[some], Proxy::cut, a_while).await,
            CutAfterCommit => {
                let link = &on.backends().postgres_links[one];
                lose_replies(link, || link.drop_reply_with("COMMIT\0")).await;
            }
            CutAfterWrite => {
                let link = &on.backends().postgres_links[one];
                // A player's state travels to the database only in a write.
                lose_replies(link, || link.drop_reply_to(r#""stats""#)).await;
            }
            StallPostgres => hit(&on.backends().postgres_links[some], Proxy::stall, a_while).await,
            StallPostgresForLong => {
                hit(&on.backends().postgres_links[some], Proxy::stall, LONG_STALL).await;
            }
            StallRedis => hit(&on.backends().redis_links[some], Proxy::stall, a_while).await,
            EmptyRedis => on.backends().redis.empty().await,
            PauseRedis => {
                on.backends().redis.pause();
                sleep(a_while).await;
                clients.commands_are_answered().await;
                on.backends().redis.resume();
            }
            FillRedis => {
                let redis = &on.backends().redis;
                redis.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
                sleep(a_while).await;
                clients.commands_are_answered().await;
                redis.query::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await;
            }
            RollBackRedis => {
                let redis = &mut on.backends().redis;
                redis.query::<()>(&["SAVE"]).await;
                sleep(a_while).await;
                redis.kill().await;
                redis.revive().await;
            }
        }
        Instant::now()
    }
}

async fn hit(links: &[Proxy], fault: fn(&Proxy), duration: Duration) {
    links.iter().for_each(fault);
    sleep(duration).await;
    for link in links {
        link.mend().await;
    }
}

async fn lose_replies(link: &Proxy, start: impl Fn()) {
    let before = link.dropped_replies();
    start();
    eventually("three replies are lost", async || link.dropped_replies() >= before + 3).await;
    link.mend().await;
}
