//! Many players over weeks of game time, on the real rules.

mod arguments;
mod bot;
mod catalog;
mod flows;
mod population;
mod summary;

use std::{panic, sync::Mutex, thread};

use jiff::{
    ToSpan,
    civil::{Date, Time},
};
use statledger_shared::{Amounts, Caller, Economy, Player};

pub use self::population::{DEFAULT_PLAYERS, Population};
use self::{bot::Bot, catalog::Catalog, flows::Flows, population::Kind, summary::Summary};
use crate::{
    game::{DAY_MS, Game, SeededWorld},
    report::Report,
};

/// A Monday. It is fixed, so that a seed gives the same result on any day.
pub const DEFAULT_START: Date = Date::constant(2026, 1, 5);

/// How many players a thread takes at a time.
const BATCH: usize = 16;
/// Each player has a record for each action and an amount for each stat, at about 200 bytes each.
const MAX_RECORDS: usize = 10_000_000;

#[derive(Clone)]
pub struct Plan {
    pub population: Population,
    /// The first day, in the economy's time zone.
    pub start: Date,
    pub days: usize,
    pub seed: u64,
    /// The result does not depend on it.
    pub threads: usize,
}

/// `progress` hears of each batch of players who have finished a day. The error is a sentence for the
/// user.
pub fn simulate(
    economy: &Economy,
    plan: &Plan,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Report, String> {
    let most = MAX_RECORDS / (economy.actions.len() + economy.stats.len()).max(1);
    if plan.population.players > most {
        return Err(format!(
            "this economy is so large that at most {most} players can be simulated"
        ));
    }
    let last = plan.start.checked_add((plan.days.min(100_000) as i64).days());
    if plan.days == 0 || plan.start.year() < 1971 || !last.is_ok_and(|last| last.year() < 2200) {
        return Err("a simulation has at least one day, and lies in the years 1971 to 2199".into());
    }
    let game = Game::new(economy.clone());
    let catalog = Catalog::new(&game);
    let kinds = plan.population.roster().into_iter().map(|place| &plan.population.kinds[place]);
    let mut bots: Vec<_> =
        kinds.zip(0..).map(|(of, n)| Bot::new(&catalog, of, plan.seed, n)).collect();
    let (mut stock, mut queue) = (initial_stock(economy), SeededWorld::new(plan.seed, u64::MAX));
    let (mut flows, mut summary) = (Flows::default(), Summary::new(&catalog));
    let is_shared = economy.actions.values().any(|action| !action.take.is_empty());
    for date in plan.start.series(1.day()).take(plan.days) {
        if is_shared {
            // Players who compete for stock cannot play side by side. They queue anew each day.
            let mut order: Vec<_> = bots.iter_mut().collect();
            order.sort_by_cached_key(|_| queue.between(0, i64::MAX));
            for bot in order {
                bot.play_day(date, &mut stock, &mut flows);
                progress(1);
            }
        } else {
            flows.absorb(play_side_by_side(&mut bots, date, plan.threads, progress));
        }
        summary.close_day(&bots);
    }
    Ok(summary.report(plan, &bots, &flows))
}

fn initial_stock(economy: &Economy) -> Amounts {
    economy.pools.iter().map(|(name, pool)| (name.clone(), pool.initial)).collect()
}

fn play_side_by_side(
    bots: &mut [Bot],
    date: Date,
    threads: usize,
    progress: &(dyn Fn(u64) + Sync),
) -> Flows {
    let batches = Mutex::new(bots.chunks_mut(BATCH));
    let next = || batches.lock().expect("no holder panics").next();
    let work = || {
        let mut flows = Flows::default();
        while let Some(batch) = next() {
            batch.iter_mut().for_each(|bot| bot.play_day(date, &mut Amounts::new(), &mut flows));
            progress(batch.len() as u64);
        }
        flows
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut flows = work();
        for other in others {
            flows.absorb(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        flows
    })
}

/// A few players after a few days, each with the number of days, and the work that it took. Every
/// other one gets what the backend can give, once a day.
pub(crate) fn sample_players(game: &Game, most_work: u64) -> (Vec<(usize, Player)>, u64) {
    const PLAYERS: u64 = 4;
    const SNAPSHOT_DAYS: [usize; 3] = [1, 3, 7];
    let catalog = Catalog::new(game);
    let sessions = vec![Time::constant(9, 0, 0, 0), Time::constant(20, 0, 0, 0)];
    let plain = Kind { sessions, length_ms: 300_000, ..Kind::default() };
    let from_backend = game.actions().filter(|(_, action)| action.caller == Caller::Server);
    let buys = from_backend.take(32).map(|(name, _)| (name.into(), DAY_MS)).collect();
    let payer = Kind { buys, ..plain.clone() };
    let (mut snapshots, mut work) = (Vec::new(), 0);
    for number in 0..PLAYERS {
        let mut bot = Bot::new(&catalog, if number % 2 == 0 { &plain } else { &payer }, 0, number);
        bot.most_work = most_work / PLAYERS;
        let mut stock = initial_stock(game.economy());
        for (date, day) in DEFAULT_START.series(1.day()).zip(1..=SNAPSHOT_DAYS[2]) {
            bot.play_day(date, &mut stock, &mut Flows::default());
            let is_spent = bot.work >= bot.most_work;
            if SNAPSHOT_DAYS.contains(&day) || is_spent {
                snapshots.push((day, bot.player.clone()));
            }
            if is_spent {
                break;
            }
        }
        work += bot.work;
    }
    snapshots.sort_by_key(|(day, _)| *day);
    (snapshots, work)
}
