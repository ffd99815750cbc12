//! What the `set` of a loot entry is worth to a player who repeats the action.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{Action, Formula, PrizeSet, rules::probe};

use crate::game::{Game, group_of};

/// An amount above any that a `set` would write out.
const PLENTY: f64 = 1e12;
/// How many of a stat's prices are looked at for what they leave of a bar.
const MAX_PRICES: usize = 64;

/// What the actions cost in each stat or family that buys something. A formula counts as 1.
pub type Prices<'a> = BTreeMap<&'a str, BTreeSet<i64>>;

pub fn prices(game: &Game) -> Prices<'_> {
    let mut prices = Prices::new();
    for (stat, cost) in game.actions().flat_map(|(_, action)| &action.cost) {
        let price = if let Formula::Fixed(price @ 1..) = cost { *price } else { 1 };
        prices.entry(group_of(stat)).or_default().insert(price);
    }
    prices
}

/// The stats that some prize of an action sets back, however much the player had.
pub struct PrizeSets<'a>(BTreeMap<&'a str, SetBack>);

enum SetBack {
    /// It counts towards pity. What it gains and what it loses even out.
    Count,
    /// The loot only ever fills it, so a player first spends it at these prices.
    Bar(Vec<i64>),
    /// The player loses what they have collected, as in a game of double or nothing.
    Stake,
}

impl<'a> PrizeSets<'a> {
    pub fn of(game: &Game, action: &'a Action, prices: &Prices) -> Self {
        let (economy, prizes) = (game.economy(), action.loot.iter());
        let (mut set_back, mut added_to) = (BTreeSet::new(), BTreeSet::new());
        added_to.extend(prizes.clone().flat_map(|it| it.reward.keys()).chain(action.reward.keys()));
        for (stat, total) in prizes.clone().flat_map(|entry| &entry.set) {
            if probe::suppose(economy, total, stat, PLENTY, 1.0).is_none_or(|after| after < PLENTY)
            {
                set_back.insert(stat);
            }
            if probe::reads(economy, [total]).stats.contains(&stat.as_str()) {
                added_to.insert(stat);
            }
        }
        let weighed = probe::reads(economy, prizes.map(|entry| &entry.weight)).stats;
        let weighed: BTreeSet<_> = weighed.into_iter().collect();
        let kind = |stat: &String| match prices.get(group_of(stat)) {
            None => SetBack::Count,
            Some(_) if weighed.contains(stat.as_str()) => SetBack::Count,
            Some(_) if added_to.contains(stat) => SetBack::Stake,
            Some(prices) => SetBack::Bar(prices.iter().copied().take(MAX_PRICES).collect()),
        };
        Self(set_back.into_iter().map(|stat| (stat.as_str(), kind(stat))).collect())
    }

    /// No gain in such a stat lasts, though what it buys meanwhile does.
    pub fn sets_back(&self, stat: &str) -> bool {
        self.0
            .keys()
            .any(|key| *key == stat || key.contains('$') && group_of(key) == group_of(stat))
    }

    pub fn has_a_count(&self) -> bool {
        self.0.values().any(|kind| matches!(kind, SetBack::Count))
    }

    /// On average, for one unit. Where that is in doubt it is too low, lest it raise a false alarm.
    pub fn worth(&self, PrizeSet { key, before, after, chance, rolls }: PrizeSet) -> f64 {
        match self.0.get(key) {
            Some(SetBack::Count) => 0.0,
            Some(SetBack::Bar(prices)) => {
                let payable = prices.iter().filter(|price| **price <= after);
                let spendable = payable.map(|price| after - after % price).min().unwrap_or(0);
                // A second win in one unit finds the bar full.
                spendable as f64 * (1.0 - (1.0 - chance).powi(rolls as i32))
            }
            Some(SetBack::Stake) if after > before => (after - before) as f64 * chance,
            Some(SetBack::Stake) | None => (after - before) as f64 * chance * rolls as f64,
        }
    }
}
