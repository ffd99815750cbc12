//! Amounts added up over many receipts.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, split_member};
use utoipa::ToSchema;

/// A family may have thousands of members, and a cursor has to carry these sums.
const NAMED_MEMBERS: usize = 32;

/// By stat. Once there are 32 names, further members are summed under their family, as `item.*`. A
/// sum may pass 2^53.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(value_type = BTreeMap<String, i64>)]
pub struct Sums(BTreeMap<String, i128>);

impl Sums {
    /// Instances count under their kind, and their stats not at all.
    pub(super) fn add(&mut self, economy: &Economy, stat: &str, amount: i64) {
        let Some(group) = economy.counts_under(stat).filter(|_| amount != 0) else { return };
        let stat = if economy.is_instance(stat) { group } else { stat };
        let has_room = self.0.len() < NAMED_MEMBERS || self.0.contains_key(stat);
        let family = split_member(stat).filter(|_| !has_room);
        let name = family.map_or_else(|| stat.into(), |(family, _)| format!("{family}.*"));
        *self.0.entry(name).or_default() += i128::from(amount);
    }

    /// The stats whose sum is above 0, with it.
    pub fn gains(&self) -> impl Iterator<Item = (&str, i128)> {
        self.0.iter().map(|(stat, sum)| (stat.as_str(), *sum)).filter(|(_, sum)| *sum > 0)
    }

    pub fn of(&self, stat: &str) -> i128 {
        self.0.get(stat).copied().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// As in `5 gems, -10 gold`.
impl fmt::Display for Sums {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|(stat, sum)| format!("{sum} {stat}")).collect();
        f.write_str(if parts.is_empty() { "nothing".into() } else { parts.join(", ") }.as_str())
    }
}

#[cfg(test)]
mod tests {
    use statledger_shared::file;

    use super::*;

    #[test]
    fn members_past_the_bound_are_summed_under_their_family_and_stats_never() {
        let (mut sums, economy) = (Sums::default(), &file::parse("instances.gear = {}").unwrap());
        (0..1000).for_each(|number| sums.add(economy, &format!("item.m{number}"), 2));
        sums.add(economy, "item.m0", 1);
        sums.add(economy, "gold", 5);
        assert_eq!(sums.0.len(), NAMED_MEMBERS + 2);
        assert_eq!([sums.0["item.m0"], sums.0["item.*"], sums.0["gold"]], [3, 1936, 5]);
    }

    #[test]
    fn instances_are_counted_by_kind_without_their_stats() {
        let (mut sums, economy) = (Sums::default(), &file::parse("instances.gear = {}").unwrap());
        for (stat, amount) in [("gear.a", 1), ("gear.a.level", 7), ("gear.b", 1)] {
            sums.add(economy, stat, amount);
        }
        assert_eq!(sums.0, [("gear".into(), 2)].into());
    }
}
