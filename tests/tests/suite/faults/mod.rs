//! Real servers under real faults, with clients that record every answer for a checker.

mod checker;
mod clients;
mod deployment;
mod fault;
mod journal;
mod signups;
mod traders;

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use rand::prelude::*;

use self::clients::Clients;
use self::deployment::Deployment;
use self::fault::Fault;

/// How soon after a fault's end service must have resumed. Only the soak judges this, since the
/// other tests share the machine.
const RESUME_WITHIN: Duration = Duration::from_secs(5);

/// Runs so many faults under load, checks the outcome, and gives the longest time to resume.
async fn endure(mut deployment: Deployment, kinds: &[Fault], faults: usize, seed: u64) -> Duration {
    let mut dice = StdRng::seed_from_u64(seed);
    let clients = Clients::start(&deployment.balancer, &mut dice).await;
    let mut resumed = BTreeMap::<Fault, Vec<Duration>>::new();
    // Dealt like cards, so that every kind comes once before any comes again.
    let mut deck = Vec::new();
    for _ in 0..faults {
        if deck.is_empty() {
            deck = kinds.to_vec();
            deck.shuffle(&mut dice);
        }
        let fault = deck.pop().unwrap();
        let ended = fault.inflict(&mut deployment, &clients, &mut dice).await;
        clients.probe().await;
        resumed.entry(fault).or_default().push(ended.elapsed());
    }
    for (fault, times) in &resumed {
        let longest_ms = times.iter().max().unwrap().as_millis();
        println!("{:5} × {fault:?}, resumed within {longest_ms} ms", times.len());
    }
    let journal = clients.finish().await;
    checker::check(&deployment, &journal).await;
    resumed.into_values().flatten().max().unwrap_or_default()
}

fn seed() -> u64 {
    let seed = env::var("SOAK_SEED").map_or_else(|_| rand::random(), |seed| seed.parse().unwrap());
    println!("Seed {seed}");
    seed
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_servers_keep_the_promises_through_each_fault() {
    let kinds = Fault::of_a_cluster();
    endure(Deployment::cluster().await, &kinds, kinds.len(), seed()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_sqlite_server_keeps_the_promises_through_each_fault() {
    let kinds = Fault::of_sqlite();
    endure(Deployment::sqlite().await, &kinds, kinds.len(), seed()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "takes minutes: `cargo xtask soak` runs it"]
async fn soak() {
    let faults: usize = env::var("SOAK_FAULTS").expect("SOAK_FAULTS is set").parse().unwrap();
    let (seed, on_sqlite) = (seed(), faults / 5);
    println!("Two servers, PostgreSQL and Redis:");
    let cluster = Deployment::cluster().await;
    let first = endure(cluster, &Fault::of_a_cluster(), faults - on_sqlite, seed).await;
    println!("One server on SQLite:");
    let second = endure(Deployment::sqlite().await, &Fault::of_sqlite(), on_sqlite, seed).await;
    let longest = first.max(second);
    println!("{faults} faults. The longest time to resume was {} ms.", longest.as_millis());
    assert!(longest <= RESUME_WITHIN, "service took over {RESUME_WITHIN:?} to resume");
}
