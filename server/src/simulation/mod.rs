//! The real rules, group commit and client state machine, on virtual time, under seeded faults.
//!
//! `SEED=7` repeats one run, and `SEEDS=200` makes a longer series, on `THREADS=2`.

mod callers;
mod check;
mod client;
mod feed;
mod servers;
mod store;
mod tables;
mod traders;
mod world;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use rand::{SeedableRng, rngs::StdRng};
use tokio::{task::JoinSet, time::Instant};

use self::{
    check::Told,
    tables::{Locks, Tables},
    world::{PLAYERS, SERVERS, Servers, World, player},
};

/// The longest pause of those who pester a player, which the seeds take in turn. Offline play needs a
/// quiet spell to count, and large groups and repeated lost races need a crowd.
const PESTERING_PAUSES_MS: [i64; 4] = [400, 100, 40, 20];

/// Returns the history, which is the same for the same seed, and how many commands were answered.
fn run(seed: u64) -> (Vec<Arc<statledger_shared::Receipt>>, usize) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
        let world = Arc::new(World {
            started: Instant::now(),
            random: Mutex::new(StdRng::seed_from_u64(seed)),
            memory: Mutex::new(Tables::new()),
            locks: Locks::default(),
            servers: Servers::default(),
            told: Mutex::default(),
        });
        (0..SERVERS).for_each(|number| servers::restart(&world, number));
        let mut tasks = JoinSet::new();
        tasks.spawn(callers::weather(world.clone()));
        tasks.spawn(callers::sign_up(world.clone()));
        tasks.spawn(traders::trade(world.clone()));
        tasks.spawn(feed::relay(world.clone()));
        let reader = tokio::spawn(feed::follow(world.clone()));
        let pause_ms = PESTERING_PAUSES_MS[seed as usize % PESTERING_PAUSES_MS.len()];
        for number in 0..PLAYERS {
            tasks.spawn(client::play(world.clone(), player(number)));
            tasks.spawn(callers::pester(world.clone(), player(number), pause_ms));
        }
        tasks.join_all().await;
        let readings = reader.await.unwrap();

        let (memory, told) = (world.memory(), world.told.lock().unwrap());
        check::history(&memory);
        traders::check(&memory);
        traders::check_scores(&memory);
        feed::check(&memory, &readings);
        told.iter().for_each(|told| check::answer(&memory, told));
        let by_servers = told.iter().filter(|told| matches!(told, Told::Server { .. }));
        (memory.ledger.receipts.clone(), by_servers.count())
    })
}

#[test]
fn the_promises_hold_under_simulated_faults() {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let seeds = number("SEED").map_or(0..number("SEEDS").unwrap_or(4), |seed| seed..seed + 1);
    let (seeds, [receipts, answers]) = (Mutex::new(seeds), [0, 0].map(AtomicUsize::new));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let Ok((history, told)) = std::panic::catch_unwind(|| run(seed)) else {
                *seeds.lock().unwrap() = 0..0;
                panic!("repeat this with SEED={seed}");
            };
            assert!(history.len() > 1000, "SEED={seed} did next to nothing");
            receipts.fetch_add(history.len(), Relaxed);
            answers.fetch_add(told, Relaxed);
        }
    };
    std::thread::scope(|threads| {
        (0..number("THREADS").unwrap_or(1)).for_each(|_| drop(threads.spawn(work)));
    });
    println!("checked {receipts:?} receipts and the answers to {answers:?} commands");
}

#[test]
fn a_simulation_repeats_from_its_seed() {
    assert!(run(100) == run(100));
}
