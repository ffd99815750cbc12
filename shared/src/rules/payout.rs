//! What an action gives: rewards, loot, refills, free time and counts.

use std::collections::BTreeMap;

use super::{Draft, World, action::times};
use crate::{Action, Amounts, Cause, MAX_AMOUNT, Payout, Scaled};

impl Draft<'_> {
    /// Reads scaled amounts for the player as they are now. Products stop at twice the largest
    /// amount: nobody can pay that, and no more of it could be received or recorded as lost.
    pub(super) fn read(&self, amounts: &BTreeMap<String, Scaled>, quantity: i64) -> Amounts {
        let mut read = Amounts::new();
        for (stat, amount) in amounts {
            let each = amount.value(&|by| self.player.total(by));
            read.insert(stat.clone(), each.saturating_mul(quantity).min(2 * MAX_AMOUNT));
        }
        read
    }

    pub(super) fn payout(&self, action: &Action, quantity: i64) -> Payout {
        Payout {
            quantity,
            reward: self.read(&action.reward, quantity),
            loot: action
                .loot
                .iter()
                .map(|loot| (loot.weight, self.read(&loot.reward, 1)))
                .collect(),
            refill: action.refill.clone(),
            free_ms: times(&action.free_ms, quantity),
            count: times(&action.count, quantity),
        }
    }

    /// Refills come after rewards, so that a level-up refills to the new cap.
    pub(super) fn pay(&mut self, payout: &Payout, world: &mut dyn World) {
        for (stat, amount) in &payout.reward {
            self.credit(stat, Cause::Reward, *amount);
        }
        for (stat, amount) in &self.roll(payout, world) {
            self.credit(stat, Cause::Loot, *amount);
        }
        for stat in &payout.refill {
            self.change(stat, Cause::Refill, self.gap(stat));
        }
        for (stat, free_ms) in &payout.free_ms {
            let from_ms = self.player.free_until_ms(stat).unwrap_or(self.player.at_ms);
            let until_ms = (from_ms + free_ms).min(MAX_AMOUNT);
            self.player.stats.entry(stat.clone()).or_default().free_until_ms = Some(until_ms);
            self.detail.free_until_ms.insert(stat.clone(), until_ms);
        }
        self.detail.counts.clone_from(&payout.count);
    }

    fn roll(&mut self, payout: &Payout, world: &mut dyn World) -> Amounts {
        let mut won = Amounts::new();
        if payout.loot.is_empty() {
            return won;
        }
        let total = payout.loot.iter().map(|(weight, _)| weight).sum();
        for _ in 0..payout.quantity {
            let Some(mut roll) = world.roll(total) else { break };
            for (position, (weight, reward)) in payout.loot.iter().enumerate() {
                roll -= weight;
                if roll < 0 {
                    self.detail.loot.push(position);
                    for (stat, amount) in reward {
                        let sum = won.entry(stat.clone()).or_default();
                        *sum = sum.saturating_add(*amount);
                    }
                    break;
                }
            }
        }
        won
    }
}
