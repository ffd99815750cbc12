//! The economy as simulated players need it: its actions by number, and what is charted.

use std::collections::BTreeMap;

use jiff::{
    civil::{Date, Time},
    tz::{TimeZone, TimeZoneDatabase},
};
use statledger_shared::{Action, Perform};

use crate::game::Game;

pub struct Catalog<'g> {
    pub game: &'g Game,
    /// In the order of the file.
    pub actions: Vec<ListedAction<'g>>,
    action_numbers: BTreeMap<&'g str, usize>,
    /// The stats, the families and the kinds of instance, each in the order of the file. A family stands
    /// for its members' sum, and a kind for how many there are.
    pub groups: Vec<&'g str>,
    group_numbers: BTreeMap<&'g str, usize>,
    /// The members of each family that an argument names.
    pub members: BTreeMap<&'g str, Vec<String>>,
    zone: TimeZone,
}

pub struct ListedAction<'g> {
    pub name: &'g str,
    pub action: &'g Action,
    /// One unit, without arguments.
    pub request: Perform,
    pub effort: u64,
}

impl<'g> Catalog<'g> {
    pub fn new(game: &'g Game) -> Self {
        let economy = game.economy();
        let entry = |(name, action)| ListedAction {
            name,
            action,
            request: Perform::new(name, 1),
            effort: game.effort(action),
        };
        // Simulated players play alone, so nobody would accept a parcel.
        let actions: Vec<_> =
            game.actions().filter(|(_, it)| it.send.is_none()).map(entry).collect();
        let groups = economy
            .order
            .stats
            .iter()
            .chain(&economy.order.families)
            .chain(&economy.order.instances);
        let groups: Vec<_> = groups.map(String::as_str).collect();
        let mut members = BTreeMap::new();
        for (_, action) in game.actions() {
            let parameters = action.args.values().chain(action.commit_args.values());
            for family in parameters.filter_map(|parameter| parameter.family.as_deref()) {
                members.entry(family).or_insert_with(|| economy.members(family));
            }
        }
        Self {
            game,
            action_numbers: actions.iter().map(|entry| entry.name).zip(0..).collect(),
            actions,
            group_numbers: groups.iter().copied().zip(0..).collect(),
            groups,
            members,
            zone: TimeZoneDatabase::bundled().get(&economy.timezone).unwrap_or(TimeZone::UTC),
        }
    }

    pub fn action_number(&self, name: &str) -> Option<usize> {
        self.action_numbers.get(name).copied()
    }

    pub fn group_number(&self, stat: &str) -> Option<usize> {
        self.group_numbers.get(self.game.economy().counts_under(stat)?).copied()
    }

    /// In the economy's time zone.
    pub fn instant_ms(&self, date: Date, time: Time) -> i64 {
        let instant = self.zone.to_timestamp(date.to_datetime(time));
        instant.expect("a plan's dates are far inside jiff's range").as_millisecond()
    }
}
