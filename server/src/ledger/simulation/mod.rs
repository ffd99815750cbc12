//! The real rules, group commit and client state machine, on virtual time, under seeded faults.
//!
//! `SEED=7` repeats one run, and `SEEDS=200` makes a longer series, on `THREADS=2`.

mod callers;
mod check;
mod client;
mod feed;
mod servers;
mod store;

use std::{
    ops::Range,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use statledger_shared::PlayerId;
use tokio::{task::JoinSet, time::Instant};

use self::{check::Told, servers::Servers, store::Memory};

const PLAYERS: usize = 4;
const SERVERS: usize = 3;
const STORMY_FOR: Duration = Duration::from_secs(90);
/// The longest pause of those who pester a player, which the seeds take in turn. Offline play needs a
/// quiet spell to count, and large groups and repeated lost races need a crowd.
const PESTERING_PAUSES_MS: [i64; 4] = [400, 100, 40, 20];

/// Everything in one run. All its randomness comes from one generator, on one thread.
struct World {
    started: Instant,
    random: Mutex<StdRng>,
    memory: Mutex<Memory>,
    locks: store::Locks,
    servers: Servers,
    told: Mutex<Vec<Told>>,
}

impl World {
    fn pick(&self, range: Range<i64>) -> i64 {
        self.random.lock().unwrap().random_range(range)
    }

    fn choose<'a, T>(&self, among: &'a [T]) -> &'a T {
        &among[self.pick(0..among.len() as i64) as usize]
    }

    fn is_stormy(&self) -> bool {
        self.started.elapsed() < STORMY_FOR
    }

    /// Faults stop with the storm, so that everything can come to rest.
    fn fault(&self, percent: i64) -> bool {
        self.is_stormy() && self.pick(0..100) < percent
    }

    async fn pause(&self, ms: Range<i64>) {
        tokio::time::sleep(Duration::from_millis(self.pick(ms) as u64)).await;
    }

    fn elapsed_ms(&self) -> i64 {
        self.started.elapsed().as_millis() as i64
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        let mut memory = self.memory.lock().unwrap();
        memory.elapsed_ms = self.elapsed_ms();
        memory
    }
}

fn player(number: usize) -> PlayerId {
    PlayerId::parse(&format!("p{number}")).unwrap()
}

/// Returns the history, which is the same for the same seed, and how many commands were answered.
fn run(seed: u64) -> (Vec<Arc<statledger_shared::Receipt>>, usize) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
        let world = Arc::new(World {
            started: Instant::now(),
            random: Mutex::new(StdRng::seed_from_u64(seed)),
            memory: Mutex::new(Memory::new()),
            locks: store::Locks::default(),
            servers: Servers::default(),
            told: Mutex::default(),
        });
        (0..SERVERS).for_each(|number| world.restart(number));
        let mut tasks = JoinSet::new();
        tasks.spawn(callers::weather(world.clone()));
        tasks.spawn(callers::sign_up(world.clone()));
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
        feed::check(&memory, &readings);
        told.iter().for_each(|told| check::answer(&memory, told));
        let by_servers = told.iter().filter(|told| matches!(told, Told::Server { .. }));
        (memory.history.clone(), by_servers.count())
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
