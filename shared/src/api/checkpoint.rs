//! The sums of a player's receipts, and what may be wrong with them.

use serde::{Deserialize, Serialize};

use crate::{
    base::{Amounts, split_member},
    player::{Cause, Player, Receipt},
};

/// The sums of a player's receipts up to `seq`. Pruning stores one in their place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Checkpoint {
    pub seq: i64,
    pub at_ms: i64,
    /// The spendable amount of each stat.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub amounts: Amounts,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub held: Amounts,
    /// Stock, by pool.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub taken: Amounts,
}

/// Returns the new sum.
pub fn add_to_sum(sums: &mut Amounts, name: &str, delta: i64) -> i64 {
    let sum = sums.entry(name.into()).or_default();
    *sum = sum.saturating_add(delta);
    *sum
}

impl Checkpoint {
    /// Adds the next receipt, and says what is wrong with it.
    pub fn fold(&mut self, receipt: &Receipt) -> Vec<String> {
        let (seq, mut faults) = (receipt.seq, Vec::new());
        faults.extend(missing(self.seq + 1, seq - 1));
        (self.seq, self.at_ms) = (seq, receipt.at_ms);
        for change in &receipt.changes {
            let (stat, balance) = (&change.stat, change.balance);
            let sum = add_to_sum(&mut self.amounts, stat, change.delta);
            if sum != balance {
                faults.push(format!(
                    "receipt {seq} has {stat} at {balance}, but the deltas add up to {sum}"
                ));
                // From here on the receipt's figure counts, so that one fault is named once.
                self.amounts.insert(stat.clone(), balance);
            }
            if balance < 0 {
                faults.push(format!("receipt {seq} leaves {stat} negative, at {balance}"));
            }
            if matches!(change.cause, Cause::Hold | Cause::Release) {
                add_to_sum(&mut self.held, stat, -change.delta);
            }
        }
        for (stat, spent) in &receipt.detail.spent {
            add_to_sum(&mut self.held, stat, -spent);
        }
        for (pool, delta) in &receipt.detail.pools {
            add_to_sum(&mut self.taken, pool, -delta);
        }
        faults
    }

    /// Drops the members and instances that are at 0, of which a player may have had any number.
    pub fn without_spent_members(mut self) -> Self {
        for sums in [&mut self.amounts, &mut self.held] {
            sums.retain(|stat, sum| *sum != 0 || split_member(stat).is_none());
        }
        self
    }

    /// What is wrong with the state that should follow from these sums.
    pub fn compare(&self, version: i64, player: &Player) -> Vec<String> {
        let mut faults = Vec::from_iter(missing(self.seq + 1, version));
        if self.seq > version || player.version != version {
            faults.push(format!("is at version {version}, but the last receipt is {}", self.seq));
        }
        let amounts = player.stat_names().map(|stat| (stat.to_owned(), player.balance(stat)));
        let held = player.stat_names().map(|stat| (stat.to_owned(), player.held(stat)));
        for (what, stored, sums) in [
            ("", amounts.collect(), &self.amounts),
            ("held ", held.collect(), &self.held),
            ("stock from ", player.taken.clone(), &self.taken),
        ] {
            let unstored = sums.keys().filter(|name| !stored.contains_key(*name));
            for name in stored.keys().chain(unstored) {
                let [stored, sum] = [&stored, sums].map(|of| of.get(name).copied().unwrap_or(0));
                if stored != sum {
                    faults.push(format!(
                        "{what}{name} is {stored}, but the receipts add up to {sum}"
                    ));
                }
                if stored < 0 {
                    faults.push(format!("{what}{name} is negative, at {stored}"));
                }
            }
        }
        faults
    }
}

fn missing(first: i64, last: i64) -> Option<String> {
    match last - first {
        ..0 => None,
        0 => Some(format!("receipt {first} is missing")),
        _ => Some(format!("receipts {first} to {last} are missing")),
    }
}
