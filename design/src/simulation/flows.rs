//! What creates and drains each stat, summed over players.

use std::collections::BTreeMap;

use statledger_shared::{Cause, Draft, Player};

use super::catalog::Catalog;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// By its number in the catalog.
    Action(usize),
    /// Time, automatic actions, or the player's creation.
    Other(Cause),
}

/// What was added and what was taken, for each stat or family in the catalog and each origin. The sums
/// are whole numbers, so the order in which threads add to them makes no difference.
#[derive(Default)]
pub struct Flows(pub BTreeMap<(usize, Origin), [i128; 2]>);

impl Flows {
    /// Ends a draft, and books its changes. What time did not change goes to `action`.
    pub fn book(&mut self, catalog: &Catalog, draft: Draft, action: Option<usize>) -> Player {
        let (player, changes, detail) = draft.finish();
        let action = action.or_else(|| catalog.action_number(detail.action.as_ref()?));
        let mut add = |stat: &str, origin, delta: i64| {
            if let Some(group) = catalog.group_number(stat) {
                let sums = self.0.entry((group, origin)).or_default();
                sums[usize::from(delta < 0)] += i128::from(delta.abs());
            }
        };
        for (place, change) in changes.iter().enumerate() {
            let is_own = place >= detail.accrued && change.cause != Cause::Auto;
            let by_action = action.filter(|_| is_own).map(Origin::Action);
            // What is held is still the player's, until the hold's end spends it.
            if !matches!(change.cause, Cause::Hold | Cause::Release) {
                add(&change.stat, by_action.unwrap_or(Origin::Other(change.cause)), change.delta);
            }
        }
        for (stat, amount) in &detail.spent {
            add(stat, action.map_or(Origin::Other(Cause::Hold), Origin::Action), -amount);
        }
        player
    }

    pub fn absorb(&mut self, other: Self) {
        for (key, [added, taken]) in other.0 {
            let sums = self.0.entry(key).or_default();
            *sums = [sums[0] + added, sums[1] + taken];
        }
    }
}
