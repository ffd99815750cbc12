//! An economy that is ready to be played, and the dice that it is played with.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
pub use statledger_shared::group_of;
use statledger_shared::{
    Action, Amounts, Argument, Draft, Economy, Inherited, Loot, Perform, Player, Rules, RunDice,
    Runs, World, rules::probe,
};
use uuid::Uuid;

/// Monday 5 January 2026, at noon in UTC. Whatever needs some present instant takes this one, so that
/// an answer does not depend on the day on which it is asked for.
pub const SOME_MONDAY_MS: i64 = 1_767_614_400_000;
pub const DAY_MS: i64 = 86_400_000;

pub struct Game {
    versions: [Arc<Economy>; 1],
}

impl Game {
    /// The economy counts as a ledger's first, whatever came before it.
    pub fn new(economy: Economy) -> Self {
        let first = Economy { version: 1, since_ms: 0, inherited: Inherited::default(), ..economy };
        Self { versions: [Arc::new(first)] }
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.versions)
    }

    /// For one player, whose automatic actions draw these dice.
    pub fn rolling_rules(&self, dice: &SeededWorld) -> Rules<'_> {
        let roll = |seed: &[u8; 32], [run, roll]: [i64; 2], below| {
            let seed = u64::from_le_bytes(std::array::from_fn(|index| seed[index]));
            SeededWorld::new(seed ^ run as u64, roll as u64).between(0, below - 1)
        };
        self.rules().with_runs(Runs::Rolled(RunDice { seed: dice.seed, roll }))
    }

    pub fn economy(&self) -> &Economy {
        &self.versions[0]
    }

    pub fn new_player(&self, at_ms: i64) -> Player {
        self.rules().create(at_ms).into_player()
    }

    /// In the order of the file.
    pub fn actions(&self) -> impl Iterator<Item = (&str, &Action)> {
        let Economy { order, actions, .. } = self.economy();
        order.actions.iter().filter_map(|name| Some((name.as_str(), actions.get(name)?)))
    }

    /// How much work one try of the action is, where a plain action is 1.
    pub fn effort(&self, action: &Action) -> u64 {
        let entry = |entry: &Loot| {
            entry.each.values().map(|family| self.family_size(family)).fold(1, u64::saturating_mul)
        };
        let prizes = action.loot.iter().map(entry).fold(0, u64::saturating_add);
        let rolls = if action.rolls.is_some() { 10 } else { 1 };
        let keys = action.cost.len() + action.requires.len() + action.payout_stats().count();
        prizes.saturating_mul(rolls).saturating_add(1 + (action.steps as u64 + keys as u64) / 16)
    }

    fn family_size(&self, name: &str) -> u64 {
        let Some(family) = self.economy().families.get(name) else { return 0 };
        let parts = family.of.iter().map(|part| self.family_size(part));
        parts.reduce(u64::saturating_mul).unwrap_or(family.members.len() as u64)
    }
}

/// For a request that names a member wherever its action takes an instance. Gives the player a new
/// instance for each, and the request that names those.
pub fn with_lent_instances(draft: &mut Draft, action: &Action, request: &Perform) -> Perform {
    let mut bound = request.clone();
    for (argument, kind) in action.instance_args() {
        let id = probe::lend_instance(draft, kind, &request.args[argument].to_string());
        bound.args.insert(argument.clone(), Argument::Text(id));
    }
    bound
}

/// An id for a command, from which no instance that the player has had took its own.
pub fn fresh_id(player: &Player, number: u64) -> Uuid {
    Uuid::from_u64_pair(player.last_instance as u64, number)
}

/// Seeded dice, and the stock of the pools.
#[derive(Clone)]
pub struct SeededWorld {
    // A named generator, since the crate's default one may change from release to release.
    dice: Xoshiro256PlusPlus,
    /// For automatic actions.
    seed: [u8; 32],
    /// A pool that is not listed never runs out.
    pub stock: Amounts,
}

impl SeededWorld {
    /// Each `stream` of a seed has dice of its own.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mixed = Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ stream;
        let seed = Xoshiro256PlusPlus::seed_from_u64(!mixed).random();
        Self { dice: Xoshiro256PlusPlus::seed_from_u64(mixed), seed, stock: Amounts::new() }
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.dice.random_range(low..=high)
    }

    /// From 0 up to, but without, 1.
    pub fn fraction(&mut self) -> f64 {
        self.dice.random()
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.between(0, items.len().max(1) as i64 - 1) as usize)
    }
}

impl World for SeededWorld {
    fn remaining(&self, pool: &str) -> Option<i64> {
        self.stock.get(pool).copied()
    }

    fn roll(&mut self, below: i64) -> Option<i64> {
        Some(self.between(0, below - 1))
    }
}
