//! The step from one version of the economy to the next: what the new one inherits.

use super::{
    BoardStart, Economy, Family, InstanceKind, Leaderboard,
    difference::Difference,
    inherited::{Inherited, Rename, Renames, Unchanged},
};
use crate::base::{Amounts, BTreeMap, split_member};

/// How many versions before the current one may still judge a command. Each is parsed whole for that.
pub const MAX_EARLIER_VERSIONS: usize = 8;

/// The rules, published at `since_ms` as the version after `previous`. If that lacks its actions,
/// they all count as changed.
pub fn publish(mut economy: Economy, since_ms: i64, previous: Option<&Economy>) -> Economy {
    economy.since_ms = since_ms;
    economy.version = previous.map_or(1, |previous| previous.version + 1);
    let before = previous.map(|previous| previous.inherited.clone()).unwrap_or_default();
    let asked = asked_renames("", &economy.actions, |it| &it.was);
    let is_action = |action: &str| economy.actions.contains_key(action);
    economy.inherited = Inherited {
        first_ms: previous.map_or(since_ms, |_| before.first_ms),
        stats: rename_stats(&economy, before.stats),
        instances: rename_instances(&economy, before.instances),
        actions: before.actions.continued(economy.version, asked, &is_action),
        unchanged: previous.map(|previous| unchanged(previous, &economy)).unwrap_or_default(),
        ..Inherited::default()
    };
    continue_periods(&mut economy, previous);
    economy.inherited.boards = continue_boards(&economy, previous);
    economy
}

/// For a version that follows some which a jump of the clock dated in the future. Its periods go on
/// from those of the version that was `in_force` before them.
pub fn overtake(economy: &mut Economy, in_force: Option<&Economy>) {
    continue_periods(economy, in_force.filter(|earlier| earlier.since_ms <= economy.since_ms));
    economy.inherited.unchanged = Unchanged::default();
    economy.inherited.first_ms = economy.inherited.first_ms.min(economy.since_ms);
}

fn continue_periods(economy: &mut Economy, previous: Option<&Economy>) {
    let continued = previous.map(|previous| {
        let (old, new) = (previous.periods(), economy.periods());
        (new.moved_from(&old, economy.starts() != previous.starts()), new.left_from(&old))
    });
    (economy.inherited.moved, economy.inherited.left_openings) = continued.unwrap_or_default();
}

/// A board goes on while it ranks the same stat or value in the same order, over the same rounds.
fn continue_boards(economy: &Economy, previous: Option<&Economy>) -> BTreeMap<String, BoardStart> {
    let start = |(name, board): (&String, &Leaderboard)| {
        let new = economy.round_of(name, economy.since_ms)?;
        let ranks_alike = |previous: &&Economy| {
            previous.leaderboards.get(name).is_some_and(|old| {
                let was = old.score.reads().map(|(_, it)| economy.stat_since(it, previous.version));
                (&old.per, old.is_low_best) == (&board.per, board.is_low_best)
                    && was.eq(board.score.reads().map(|(_, name)| name))
            })
        };
        let Some(previous) = previous.filter(ranks_alike) else {
            return Some((
                name.clone(),
                BoardStart { edition: economy.version, round: new.number },
            ));
        };
        let old = previous.round_of(name, economy.since_ms)?;
        let is_reset =
            |per: &String| economy.periods().resets_at_publication(per, &previous.periods());
        let round =
            if board.per.as_ref().is_some_and(is_reset) { economy.since_ms } else { old.number };
        Some((name.clone(), BoardStart { edition: old.edition, round }))
    };
    economy.leaderboards.iter().filter_map(start).collect()
}

/// The former and the present name of each that has a `was`, both with the prefix.
fn asked_renames<T>(
    prefix: &str,
    all: &BTreeMap<String, T>,
    was: fn(&T) -> &Option<String>,
) -> Vec<(String, String)> {
    let full = |name: &String| format!("{prefix}{name}");
    all.iter().filter_map(|(name, it)| Some((full(was(it).as_ref()?), full(name)))).collect()
}

/// Adds this version's renames of stats and members to the earlier ones.
fn rename_stats(economy: &Economy, earlier: Renames) -> Renames {
    let mut asked = asked_renames("", &economy.stats, |it| &it.was);
    for (family, Family { members, .. }) in &economy.families {
        asked.extend(asked_renames(&format!("{family}."), members, |it| &it.was));
    }
    let is_listed = |stat: &str| {
        let family = split_member(stat).and_then(|(family, _)| economy.families.get(family));
        economy.has_stat(stat) && family.is_none_or(|family| family.of.is_empty())
    };
    let mut renames = earlier.continued(economy.version, asked, &is_listed);
    rename_combinations(economy, &mut renames);
    renames
}

/// A kind comes before its stats, which go by its new name.
fn rename_instances(economy: &Economy, earlier: Renames) -> Renames {
    let mut asked = asked_renames("", &economy.instances, |it| &it.was);
    for (kind, InstanceKind { stats, .. }) in &economy.instances {
        asked.extend(asked_renames(&format!("{kind}."), stats, |it| &it.was));
    }
    let is_defined = |name: &str| {
        let (kind, stat) = split_member(name).unwrap_or((name, ""));
        economy
            .instances
            .get(kind)
            .is_some_and(|kind| stat.is_empty() || kind.stats.contains_key(stat))
    };
    earlier.continued(economy.version, asked, &is_defined)
}

/// Renames each combination of which this version renames a part.
fn rename_combinations(economy: &Economy, renames: &mut Renames) {
    let new =
        renames.after(economy.version - 1).map(|rename| (rename.to.clone(), rename.from.clone()));
    let former: BTreeMap<_, _> = new.filter(|(to, _)| split_member(to).is_some()).collect();
    let combined = economy.families.iter().filter(|(_, family)| !family.of.is_empty());
    for (family, Family { of, .. }) in combined.filter(|_| !former.is_empty()) {
        for member in economy.members(family) {
            let part = |(part, of): (&str, &String)| {
                let former =
                    former.get(&format!("{of}.{part}")).and_then(|name| split_member(name));
                former.map_or(part, |(_, former)| former).to_owned()
            };
            let was = member.split('.').zip(of).map(part).collect::<Vec<_>>().join(".");
            if was != member {
                let (from, to) = (format!("{family}.{was}"), format!("{family}.{member}"));
                renames.0.push(Rename { version: economy.version, from, to });
            }
        }
    }
}

fn unchanged(old: &Economy, new: &Economy) -> Unchanged {
    if old.offline_ms == 0 || new.offline_ms == 0 {
        return Unchanged::default();
    }
    let before = &old.inherited.unchanged;
    let (mut earlier_ms, mut replaced_ms) = (Vec::new(), new.since_ms);
    for &since_ms in [old.since_ms].iter().chain(&before.earlier_ms).take(MAX_EARLIER_VERSIONS) {
        if replaced_ms > new.since_ms - new.offline_ms {
            earlier_ms.push(since_ms);
        }
        replaced_ms = since_ms;
    }
    let difference = Difference::new(old, new);
    let mut changed_ms = Amounts::new();
    for (name, action) in &new.actions {
        let is_changed = difference.reaches(name, action);
        let at_ms = if is_changed { Some(&new.since_ms) } else { before.changed_ms.get(name) };
        changed_ms
            .extend(at_ms.filter(|_| at_ms > earlier_ms.last()).map(|ms| (name.clone(), *ms)));
    }
    Unchanged { earlier_ms, changed_ms }
}
