//! A player's instances. Each is an amount of 1 in the inventory, and its stats are amounts beside it.
//!
//! What else there is to know of one is in *marks*: entries of the inventory that are no stats, and so
//! are stored and sent like the rest. `#gear.ID.sword` has the instance's member in its name, and its
//! number as the amount. `!gear.ID.level` says that this stat was 0 when a version hid it.

use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use crate::{
    base::{Amounts, dotted, split_instance},
    economy::Economy,
};

#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub id: &'a str,
    /// Empty if its kind has no family.
    pub of: &'a str,
    /// It rises with each instance that the player gets.
    pub number: i64,
}

/// An instance that a player has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Made {
    pub id: String,
    /// Its kind.
    pub instance: String,
    /// Its member. Null if the kind has no family.
    pub of: Option<String>,
}

/// An instance that has left a player, with all that its changes do not say of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Removed {
    pub id: String,
    pub instance: String,
    pub of: Option<String>,
    /// Where it stood among the player's: an older one has a lower number.
    pub number: i64,
    /// The time that each of its timers had left. It is 0 for one after which an action was due.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(type = "Record<string, number>"))]
    pub timer_ms: Amounts,
}

impl Removed {
    /// With its kind and its member under their present names.
    #[cfg(feature = "decide")]
    pub(crate) fn as_it_is_now(&self, economy: &Economy, version: i64) -> Self {
        let instance = economy.instance_since(&self.instance, version).into_owned();
        let member = economy.member_of_kind(&instance, self.of.as_deref());
        let of = member.and_then(|it| {
            Some(crate::base::split_member(economy.stat_since(&it, version))?.1.into())
        });
        Self { instance, of: of.or(self.of.clone()), ..self.clone() }
    }
}

/// The mark of the instance with this name, or with only a kind's name the start of all their marks.
pub(crate) fn mark_of(name: &str, of: &str) -> String {
    dotted(&["#", name].concat(), of)
}

pub(crate) fn hidden_mark_of(stat: &str) -> String {
    ["!", stat].concat()
}

/// All the marks of one instance: those of its hidden stats, and then its own.
pub(crate) fn all_marks_of(inventory: &Inventory, name: &str, of: &str) -> Vec<String> {
    let hidden = hidden_mark_of(name);
    inventory.under(&hidden).map(|(mark, _)| mark.to_owned()).chain([mark_of(name, of)]).collect()
}

/// Visits those of a kind in no particular order, also any that the economy hides.
pub(crate) fn visit_instances(inventory: &Inventory, kind: &str, visit: &mut dyn FnMut(Instance)) {
    for (mark, number) in inventory.under(&mark_of(kind, "")) {
        let (_, id, of) = split_instance(mark);
        visit(Instance { id, of, number });
    }
}

/// The same without those whose member has left the economy.
pub(crate) fn visit_shown(
    inventory: &Inventory,
    economy: &Economy,
    kind: &str,
    visit: &mut dyn FnMut(Instance),
) {
    visit_instances(inventory, kind, &mut |instance| {
        if is_shown(economy, kind, instance.of) {
            visit(instance);
        }
    });
}

fn is_shown(economy: &Economy, kind: &str, of: &str) -> bool {
    let has_member = |family: &String| economy.has_member(family, of);
    economy.instances.get(kind).is_some_and(|kind| kind.of.as_ref().is_none_or(has_member))
}

/// The id and the member of each instance of a kind, oldest first.
pub fn instances_of(inventory: &Inventory, economy: &Economy, kind: &str) -> Vec<(String, String)> {
    let (mut numbers, mut all) = (Vec::new(), Vec::new());
    // An insertion, since the standard sort would add kilobytes to what players download.
    visit_shown(inventory, economy, kind, &mut |Instance { id, of, number }| {
        let position = numbers.partition_point(|earlier| *earlier < number);
        numbers.insert(position, number);
        all.insert(position, (id.into(), of.into()));
    });
    all
}

/// How many of a kind there are with a number up to this one.
pub(crate) fn count_instances(
    inventory: &Inventory,
    economy: &Economy,
    kind: &str,
    up_to: i64,
) -> i64 {
    let mut count = 0;
    visit_shown(inventory, economy, kind, &mut |instance| {
        count += i64::from(instance.number <= up_to)
    });
    count
}

/// The member and the number of the instance with this name, also if the economy hides it.
pub(crate) fn read_mark(inventory: &Inventory, name: &str) -> Option<(String, i64)> {
    let mark = mark_of(name, "");
    match inventory.member(&mark) {
        0 => inventory
            .under(&mark)
            .next()
            .map(|(mark, number)| (split_instance(mark).2.into(), number)),
        number => Some((String::new(), number)),
    }
}

/// The same unless it does.
pub(crate) fn find_instance(
    inventory: &Inventory,
    economy: &Economy,
    name: &str,
) -> Option<(String, i64)> {
    read_mark(inventory, name).filter(|(of, _)| is_shown(economy, split_instance(name).0, of))
}
