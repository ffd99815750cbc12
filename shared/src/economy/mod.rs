//! One published version of the rules, with every default filled in.

mod action;
mod auto;
mod calendar;
#[cfg(feature = "file")]
mod difference;
#[cfg(feature = "file")]
pub mod file;
mod inherited;
mod instance;
mod leaderboard;
#[cfg(feature = "file")]
mod level;
mod period;
mod periods;
#[cfg(feature = "file")]
mod publish;
mod send;
mod stat;
mod terms;
mod totals;
mod window;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

#[cfg(feature = "file")]
pub use self::publish::{MAX_EARLIER_VERSIONS, overtake, publish};
pub use self::{
    action::*, auto::*, calendar::*, inherited::*, instance::*, leaderboard::*, period::*,
    periods::*, send::*, stat::*, terms::*, totals::*, window::*,
};
use crate::{
    base::{
        Amounts, BTreeMap, MAX_AMOUNT, add_to, dotted, group_of, is_default, split_instance,
        split_member,
    },
    formula::Formula,
};

/// The highest level of rules that this build can predict. A release that adds a key to the
/// economy file raises it, and a file has the level of the newest key that it uses.
pub const RULES_LEVEL: i64 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Economy {
    pub version: i64,
    /// When this version was published. Earlier time accrues under earlier versions.
    pub since_ms: i64,
    /// The lowest level of client that can predict these rules.
    #[serde(default = "first_level")]
    pub level: i64,
    pub timezone: String,
    pub day_starts: String,
    #[serde(default = "first_weekday")]
    pub week_starts: String,
    pub calendar: Calendar,
    /// How far in the past a player may place a command. With 0 each is judged when it arrives.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offline_ms: i64,
    #[serde(default)]
    pub values: BTreeMap<String, Formula>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub periods: BTreeMap<String, Period>,
    #[serde(default)]
    pub windows: BTreeMap<String, Window>,
    #[serde(default)]
    pub timers: BTreeMap<String, Timer>,
    pub stats: BTreeMap<String, Stat>,
    #[serde(default)]
    pub families: BTreeMap<String, Family>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub instances: BTreeMap<String, InstanceKind>,
    /// For each stat and family whose `max` is a formula, its place in the order in which amounts
    /// are given, from 1. One comes after those that its `max` reads.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub max_order: Amounts,
    pub actions: BTreeMap<String, Action>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub automatic: Automatic,
    /// One of the actions has `send`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_parcels: bool,
    pub pools: BTreeMap<String, Pool>,
    pub counters: BTreeMap<String, Counter>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub leaderboards: BTreeMap<String, Leaderboard>,
    /// A player's own token may set their display name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_named_by_player: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: Inherited,
    /// The rules ignore it, and the browser package reads it apart from them.
    #[serde(skip_deserializing)]
    pub order: FileOrder,
}

/// Names in the order of the economy file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FileOrder {
    pub stats: Vec<String>,
    pub families: Vec<String>,
    pub actions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<String>,
}

impl Economy {
    /// The action that a caller means by this name, which may be a former one.
    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.get(self.action_name(name))
    }

    pub fn window(&self, name: &str) -> Option<Schedule<'_>> {
        Some(Schedule { window: self.windows.get(name)?, calendar: &self.calendar })
    }

    pub(crate) fn periods(&self) -> Periods<'_> {
        let Self { since_ms, calendar, week_starts, periods: named, windows, .. } = self;
        let Inherited { moved, left_openings, .. } = &self.inherited;
        Periods { since_ms: *since_ms, calendar, week_starts, named, windows, moved, left_openings }
    }

    /// The time between the next two ends of a period or a window, if there are two.
    #[cfg(feature = "file")]
    pub fn span_ms(&self, per: &str, at_ms: i64) -> Option<i64> {
        let first_ms =
            Some(self.periods().next_end_ms(per, at_ms)).filter(|ms| *ms != crate::base::NEVER)?;
        Some(self.periods().next_end_ms(per, first_ms) - first_ms)
    }

    /// The date of the game day around this instant, counted from 1970-01-01.
    pub fn date_at(&self, at_ms: i64) -> i64 {
        self.calendar.date_at(at_ms)
    }

    /// A board's round around an instant that is not before this version's own.
    pub fn round_of(&self, board: &str, at_ms: i64) -> Option<BoardRound> {
        let first = BoardStart { edition: self.version, round: 0 };
        let start = self.inherited.boards.get(board).copied().unwrap_or(first);
        Some(self.leaderboards.get(board)?.round(self.periods(), start, at_ms))
    }

    /// The round before the running one. `latest` has the end and the number of the last one that had
    /// any score, by which alone a window's rounds are known.
    #[cfg(feature = "decide")]
    pub fn last_round(
        &self,
        board: &str,
        at_ms: i64,
        latest: Option<(i64, i64)>,
    ) -> Option<BoardRound> {
        let (edition, per) =
            (self.round_of(board, at_ms)?.edition, self.leaderboards[board].per.as_ref()?);
        let (ended_ms, number) =
            self.periods().round(per, at_ms).map(|it| (it.start_ms, it.number - 1)).or(latest)?;
        Some(BoardRound { edition, number, ends_at_ms: Some(ended_ms) })
    }

    /// Whether players make anything whose id follows from their salt: instances or parcels.
    pub(crate) fn needs_salt(&self) -> bool {
        !self.instances.is_empty() || self.has_parcels
    }

    pub fn has_automatic_actions(&self) -> bool {
        !self.automatic.order.is_empty()
    }

    /// In the order of the file.
    pub fn automatic_actions(&self) -> impl Iterator<Item = (&String, &Action, &Auto)> {
        self.automatic.order.iter().filter_map(|name| {
            let action = self.actions.get(name)?;
            Some((name, action, action.auto.as_ref()?))
        })
    }

    /// The timer that an automatic action waits for, if it is a timer.
    pub fn awaited_timer<'a>(&self, auto: &'a Auto) -> Option<&'a String> {
        auto.after.as_ref().filter(|name| self.has_timer(name))
    }

    /// The name under which the action is owed a run after this timer, if it waits for it. For an
    /// instance's timer that has the instance's id.
    pub(crate) fn due_after(&self, action: &str, auto: &Auto, timer: &str) -> Option<String> {
        let ((kind, _, part), (own_kind, id, own_part)) =
            (split_instance(self.awaited_timer(auto)?), split_instance(timer));
        (kind == own_kind && part == own_part).then(|| dotted(action, id))
    }

    /// Whether it is one of the file's timers, or of some instance's.
    pub fn has_timer(&self, name: &str) -> bool {
        match self.kind_of(name) {
            Some(kind) => kind.timers.iter().any(|timer| timer == split_instance(name).2),
            None => self.timers.contains_key(name),
        }
    }

    /// The kind, if the name is that of an instance, or of one of its stats or timers.
    pub fn kind_of(&self, name: &str) -> Option<&InstanceKind> {
        if self.instances.is_empty() {
            return None;
        }
        self.instances.get(split_member(name)?.0)
    }

    /// The name under which sums over many players have a stat: for a member its family, and for an
    /// instance its kind. They leave out the stats of instances.
    pub fn counts_under<'a>(&self, stat: &'a str) -> Option<&'a str> {
        (self.kind_of(stat).is_none() || self.is_instance(stat)).then(|| group_of(stat))
    }

    /// Whether the name is that of an instance itself.
    pub fn is_instance(&self, name: &str) -> bool {
        self.kind_of(name).is_some() && split_instance(name).2.is_empty()
    }

    /// The present name of a kind, an instance or one of its stats or timers, which had this name
    /// under an earlier version. Any other name stays.
    pub(crate) fn instance_since<'a>(&self, name: &'a str, version: i64) -> Cow<'a, str> {
        let mut name = Cow::Borrowed(name);
        for Rename { from, to, .. } in self.inherited.instances.after(version) {
            let ((kind, id, part), (former_kind, former_stat, _)) =
                (split_instance(&name), split_instance(from));
            let (new_kind, new_stat, _) = split_instance(to);
            if kind == former_kind && (former_stat.is_empty() || part == former_stat) {
                let part = if former_stat.is_empty() { part } else { new_stat };
                name = dotted(&dotted(new_kind, id), part).into();
            }
        }
        name
    }

    /// The period or window at whose end a stat or a member is reset, and the amount that it gets.
    pub(crate) fn reset_of(&self, stat: &str) -> Option<(&str, i64)> {
        match self.stats.get(stat) {
            Some(stat) => Some((stat.reset.as_ref()?, stat.initial)),
            None => Some((self.families.get(group_of(stat))?.reset.as_ref()?, 0)),
        }
    }

    /// Drops the actions that the passing of time does not need. It needs those with `send`, since a
    /// version without one releases its parcels.
    #[cfg(feature = "file")]
    pub fn keep_automatic_actions(&mut self) {
        let mut needed = std::collections::BTreeSet::new();
        for (name, action, _) in self.automatic_actions() {
            needed.insert(name.clone());
            for formula in action.formulas() {
                formula.trace(&self.values, &mut |source, name| {
                    needed.extend((source == crate::formula::Source::Uses).then(|| name.into()));
                });
            }
        }
        self.actions.retain(|name, action| needed.contains(name) || action.send.is_some());
    }

    /// The keys that say when periods start.
    #[cfg(feature = "file")]
    fn starts(&self) -> [&str; 3] {
        [&self.timezone, &self.day_starts, &self.week_starts]
    }

    /// The rules with only the part of each calendar that a client needs.
    pub fn excerpt(&self) -> Self {
        let mut economy = self.clone();
        (economy.inherited.unchanged, economy.inherited.boards) = Default::default();
        // Rules above level 1 look back to the start of a month, or of an opening up to a year long.
        let from_ms = self.since_ms - if self.level > 1 { 400 * DAY_MS } else { 0 };
        let repeats = economy.windows.values_mut().filter_map(|window| window.repeat.as_mut());
        for calendar in
            repeats.filter_map(|repeat| repeat.starts.as_mut()).chain([&mut economy.calendar])
        {
            *calendar = calendar.excerpt(from_ms);
        }
        for Period { days, every_ms, .. } in economy.periods.values_mut() {
            *days = days.as_ref().map(|days| days.excerpt(self.since_ms - *every_ms));
        }
        economy
    }

    /// Whether the economy has this stat, on its own, as a member, or for whoever owns the instance.
    pub fn has_stat(&self, stat: &str) -> bool {
        match split_member(stat) {
            Some(_) if self.kind_of(stat).is_some() => {
                self.is_instance(stat) || self.bound(stat).is_some()
            }
            Some((family, member)) => self.has_member(family, member),
            None => self.stats.contains_key(stat),
        }
    }

    /// Whether the stat is a member of this family, and in the economy.
    pub(crate) fn is_of(&self, family: &str, stat: &str) -> bool {
        split_member(stat).is_some_and(|(of, member)| of == family && self.has_member(of, member))
    }

    /// Every stat, and then every member of every family.
    pub fn stat_names(&self) -> Vec<String> {
        let members =
            |family: &String| combinations(std::slice::from_ref(family), &self.members(family));
        self.stats.keys().cloned().chain(self.families.keys().flat_map(members)).collect()
    }

    pub(crate) fn has_member(&self, family: &str, member: &str) -> bool {
        let Some(Family { members, of, .. }) = self.families.get(family) else { return false };
        if of.is_empty() {
            return members.contains_key(member);
        }
        let mut parts = member.split('.');
        of.iter().all(|family| parts.next().is_some_and(|part| self.has_member(family, part)))
            && parts.next().is_none()
    }

    /// The members' own names, in the order of the file.
    pub fn members(&self, family: &str) -> Vec<String> {
        let Some(Family { members, of, .. }) = self.families.get(family) else { return Vec::new() };
        let mut names = vec![String::new(); members.len()];
        for (name, member) in members {
            if let Some(place) = names.get_mut(member.position) {
                place.clone_from(name);
            }
        }
        let parts = of.iter().map(|family| self.members(family));
        parts.reduce(|firsts, seconds| combinations(&firsts, &seconds)).unwrap_or(names)
    }

    /// A member's position in its family, from 1.
    pub(crate) fn place(&self, stat: &str) -> Option<usize> {
        let (name, member) = split_member(stat)?;
        let family = self.families.get(name)?;
        if family.of.is_empty() {
            return Some(family.members.get(member)?.position + 1);
        }
        let mut before = 0;
        for (part, member) in family.of.iter().zip(member.split('.')) {
            let members = &self.families.get(part)?.members;
            before = before * members.len() + members.get(member)?.position;
        }
        Some(before + 1)
    }

    /// A stat's `max`, and its `overflow` if that is written. For a member they are its family's.
    pub fn bound(&self, stat: &str) -> Option<(&Formula, Option<Overflow>)> {
        let stat = match (split_member(stat), self.kind_of(stat)) {
            (None, _) => self.stats.get(stat)?,
            (_, Some(kind)) => kind.stats.get(split_instance(stat).2)?,
            (Some((family, _)), None) => {
                let family = self.families.get(family)?;
                return Some((&family.max, family.overflow.if_written(family.overflow_written)));
            }
        };
        Some((&stat.max, stat.overflow.if_written(stat.overflow_written)))
    }

    /// `None` unless the file has it.
    pub(crate) fn overflow(&self, stat: &str) -> Option<Overflow> {
        self.bound(stat)?.1
    }

    /// The `max` of a stat or a family, unless it has none.
    pub fn own_max(&self, name: &str) -> Option<&Formula> {
        let of_stat = self.stats.get(name).map(|stat| &stat.max);
        let max = of_stat.or_else(|| Some(&self.families.get(name)?.max));
        max.filter(|max| **max != Formula::Fixed(MAX_AMOUNT))
    }

    /// Amounts are given in the order of this key, which never depends on what a stat is called.
    pub(crate) fn giving_order(&self, stat: &str) -> (i64, usize) {
        let (group, member) = split_member(stat).unwrap_or((stat, ""));
        let Some(place) = self.max_order.get(group) else { return (0, 0) };
        let member = self.families.get(group).and_then(|family| family.members.get(member));
        (*place, member.map_or(0, |member| member.position))
    }

    /// Whether a cost in this stat buys something, which one that time gives back does not.
    pub fn is_currency(&self, stat: &str) -> bool {
        self.stats.get(stat).is_none_or(|stat| stat.regen.is_none() && stat.refill.is_none())
    }

    /// The number that a name such as `item.potion.price` stands for.
    pub(crate) fn number_of(&self, name: &str) -> Option<&Formula> {
        let (family, rest) = split_member(name)?;
        let (member, number) = split_member(rest)?;
        self.families.get(family)?.members.get(member)?.numbers.get(number)
    }

    /// What a caller means by this name of a stat, which may be a former one.
    pub fn stat_name<'a>(&'a self, name: &'a str) -> &'a str {
        if self.has_stat(name) { name } else { self.inherited.stats.meaning(name) }
    }

    /// What a caller means by this name of an action, which may be a former one.
    pub fn action_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.inherited.actions.meaning(name)
    }

    /// The present name of the action that had this name under an earlier version.
    pub fn action_since<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        self.inherited.actions.follow(name, version)
    }

    /// The present name of the stat or member that had this name under an earlier version.
    pub fn stat_since<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        self.inherited.stats.follow(name, version)
    }

    /// The name that a stat or a member had under an earlier version, given any of its names. It had
    /// none while that name was another stat's.
    pub fn stat_under<'a>(&'a self, stat: &'a str, version: i64) -> Option<&'a str> {
        let (present, renames) = (self.stat_name(stat), self.inherited.stats.after(version).rev());
        let name = renames.fold(present, |name, it| if it.to == name { &it.from } else { name });
        (self.stat_since(name, version) == present).then_some(name)
    }

    /// `item.sword` for an instance of this kind that is of `sword`.
    #[cfg(feature = "decide")]
    pub(crate) fn member_of_kind(&self, kind: &str, of: Option<&str>) -> Option<String> {
        Some(dotted(self.instances.get(kind)?.of.as_ref()?, of?))
    }

    /// The present name of a stat, a member, a kind or any part of an instance, given its name under an
    /// earlier version.
    #[cfg(feature = "decide")]
    pub(crate) fn name_since(&self, name: &str, version: i64) -> String {
        self.instance_since(self.stat_since(name, version), version).into_owned()
    }

    /// The first name of the stat, member or kind that had this one under a version. No later version
    /// changes it, so the market goes by it. Two things may have had the same.
    #[cfg(feature = "decide")]
    pub fn first_name<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        let renames = self.inherited.stats.after(0).chain(self.inherited.instances.after(0));
        let earlier = renames.rev().filter(|rename| rename.version <= version);
        earlier.fold(name, |name, rename| if rename.to == name { &rename.from } else { name })
    }

    /// The same amounts, with each stat under its present name.
    pub(crate) fn by_present_name(&self, amounts: &Amounts) -> Amounts {
        let mut renamed = Amounts::new();
        for (stat, amount) in amounts {
            let stat = self.stat_name(stat);
            let stat = if self.has_stat(stat) { stat.into() } else { self.instance_since(stat, 0) };
            add_to(&mut renamed, &stat, *amount);
        }
        renamed
    }

    /// Whether the action is judged only on arrival.
    pub fn needs_network(&self, action: &str) -> bool {
        self.action(action).is_some_and(|action| action.on_arrival)
    }

    /// No command is judged before this instant.
    pub(crate) fn judges_from_ms(&self) -> i64 {
        self.inherited.unchanged.earlier_ms.last().copied().unwrap_or(self.since_ms)
    }

    /// Nor is one that performs this action judged before this one.
    pub fn unchanged_since_ms(&self, action: &str) -> i64 {
        match self.inherited.unchanged.changed_ms.get(action) {
            Some(changed_ms) => *changed_ms,
            None if self.actions.contains_key(action) => self.judges_from_ms(),
            None => self.since_ms,
        }
    }

    /// The oldest version that may judge a command which was made at this instant.
    pub fn version_judging(&self, made_at_ms: i64) -> i64 {
        let earlier_ms = &self.inherited.unchanged.earlier_ms;
        let replaced_ms = [&self.since_ms].into_iter().chain(earlier_ms).take(earlier_ms.len());
        self.version - replaced_ms.take_while(|ms| **ms > made_at_ms).count() as i64
    }
}

fn combinations(firsts: &[String], seconds: &[String]) -> Vec<String> {
    let with = |first| seconds.iter().map(move |second| format!("{first}.{second}"));
    firsts.iter().flat_map(with).collect()
}

// A browser may have stored rules that a server of level 1 sent.
fn first_level() -> i64 {
    1
}

fn first_weekday() -> String {
    WEEKDAYS[0].into()
}
