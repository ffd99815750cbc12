//! An action's `auto`, and what follows for the economy from all of them.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    findings::Mistake,
    formula::{Names, Vocabulary, function_of},
    node::Node,
    periods,
    table::Table,
};
use crate::{
    base::group_of,
    economy::{Action, Auto, Automatic, Economy, Effect},
    formula::{Formula, Source, UNIT_STEPS},
};

/// Each has its place in the search for every instant.
const MAX_AUTOMATIC: usize = 1000;
/// What a try, an instant and a stat's growth up to an instant take beside their formulas.
const BASE_STEPS: i64 = 20;
const EFFECT_STEPS: i64 = 10;

/// The keys that an automatic action cannot have, each with the reason.
const BARRED: [(&str, &str); 7] = [
    ("caller", "nobody sends it"),
    ("max_quantity", "nobody sends it"),
    ("offline", "nobody sends it"),
    ("hold", "nobody would end that"),
    ("send", "it runs when its player is next read, and the recipient would not hear of it"),
    ("take", "it runs when its player is next read, and a pool is shared"),
    ("count", "it runs when its player is next read, and a counter is shared"),
];

pub(super) fn read(node: Node, names: Names) -> Result<Option<Auto>, Mistake> {
    let help = r#"write auto = true, auto = { every = "10s" } or auto = { after = "building" }"#;
    if !node.is_table() {
        return Ok(node.boolean().map_err(|mistake| mistake.help(help))?.then(Auto::default));
    }
    Table::read(node, |table| {
        let auto = Auto {
            every_ms: table.optional("every", Node::duration_ms),
            after: table.optional("after", |node| match node.text()? {
                name if name.starts_with('$') => names
                    .instance_part(name, "timers")
                    .map_err(|it| Mistake { help: it.help, ..node.mistake(it.message) }),
                _ => periods::name(node, &["window", "timer"], names.defined),
            }),
            away_ms: table.optional("away", Node::duration_ms),
            ..Auto::default()
        };
        table.check(|| match auto.every_ms.is_some() == auto.after.is_some() {
            true => Err(node.mistake("`auto` has either `every` or `after`").help(help)),
            false => Ok(()),
        });
        Some(auto)
    })
}

pub(super) fn check(action: &Action, table: &Table, economy: &Economy) -> Result<(), Mistake> {
    let Some(auto) = &action.auto else { return Ok(()) };
    if let Some((key, reason)) = BARRED.iter().find(|(key, _)| table.node.child(key).is_some()) {
        return Err(table
            .at(key)
            .key_mistake(format!("an automatic action has no `{key}`, since {reason}")));
    }
    if action.args.len() > action.instance_args().count().min(1) {
        let message = "nobody sends an automatic action, so its only argument can be one instance";
        return Err(table
            .at("args")
            .key_mistake(message)
            .help("it is then tried for each of them"));
    }
    if !action.args.is_empty()
        && auto.after.as_ref().is_some_and(|it| economy.timers.contains_key(it))
    {
        let mistake = table
            .at("auto")
            .mistake("an action with an instance waits only for that instance's timers");
        return Err(mistake
            .help("to reach each instance, use a `set` such as \"gear.level\" = \"$each + 1\""));
    }
    if !auto.is_on_change() {
        return Ok(());
    }
    if action.cost.is_empty() && action.when.is_empty() && action.limit.is_none() {
        let message =
            "with `auto = true`, an action needs a `cost`, `when` or `limit` that stops it";
        return Err(table.at("auto").key_mistake(message));
    }
    let drift = reads(action, economy).into_iter().find_map(|(source, name)| match source {
        Source::Stat => {
            let stat = economy.stats.get(name)?;
            let key =
                stat.regen.as_ref().map(|_| "regen").or(stat.rate.as_ref().map(|_| "rate"))?;
            Some(format!("`{name}`, which its `{key}` changes"))
        }
        Source::Total | Source::Kinds | Source::Uses | Source::Rank => None,
        _ => source
            .reads_the_moment()
            .then(|| format!("`{}({name})`, which the clock changes", function_of(source))),
    });
    drift.map_or(Ok(()), |drift| {
        let mistake = table
            .at("auto")
            .key_mistake(format!("with `auto = true`, an action cannot read {drift}"));
        Err(mistake.help(
            r#"nothing would say when to try it, so write auto = { every = "10s" } or `after`"#,
        ))
    })
}

/// What its formulas read, the stats of its `cost` and `requires`, and the kind of its argument.
pub(super) fn reads<'a>(action: &'a Action, economy: &'a Economy) -> Vec<(Source, &'a str)> {
    let needs = action
        .cost
        .keys()
        .chain(action.requires.keys())
        .chain(action.instance_args().map(|it| it.1));
    let mut reads: Vec<_> = needs.map(|stat| (Source::Stat, stat.as_str())).collect();
    for formula in action.formulas() {
        formula.trace(&economy.values, &mut |source, name| reads.push((source, name)));
    }
    reads
}

/// Fills in `automatic`, and the rest of each action's [`Auto`].
pub(super) fn plan(
    economy: &mut Economy,
    vocabulary: &Vocabulary,
    at: Node,
) -> Result<(), Mistake> {
    let is_automatic =
        |name: &&String| economy.actions.get(*name).is_some_and(|it| it.auto.is_some());
    economy.automatic.order = economy.order.actions.iter().filter(is_automatic).cloned().collect();
    match economy.automatic.order.len() {
        0 => return Ok(()),
        1..=MAX_AUTOMATIC => {}
        _ => return Err(at.key_mistake(format!("at most {MAX_AUTOMATIC} actions are automatic"))),
    }
    let readers = readers_of_stats(economy);
    let (watched, wakes) = watched(economy);
    let parcels: Vec<_> =
        economy.actions.values().filter_map(|it| Some(&it.send.as_ref()?.contents)).collect();
    let mut releases_parcels = false;
    let (mut planned, mut follow_ups) = (Vec::new(), BTreeSet::new());
    for (name, action, auto) in economy.automatic_actions() {
        let effects = action.effects();
        let moved = effects.iter().map(|(_, name, _)| *name).chain(action.cost.keys());
        let mut changes: BTreeSet<_> = moved.map(|name| group_of(name)).collect();
        changes.extend(action.limit.as_ref().map(|_| name.as_str()));
        // Its cost may release a parcel, and with it all else that is in there.
        let is_paid =
            |stat: &String| action.cost.keys().any(|paid| group_of(paid) == group_of(stat));
        let released = parcels.iter().filter(|contents| contents.keys().any(is_paid));
        let released: Vec<_> = released.flat_map(|contents| contents.keys()).collect();
        releases_parcels |= !released.is_empty();
        changes.extend(released.into_iter().map(|stat| group_of(stat)));
        let has_follow_ups = changes.iter().any(|name| watched.contains(name));
        let dependents: Vec<_> = changes.iter().filter_map(|name| readers.get(name)).collect();
        changes.extend(dependents.into_iter().flatten());
        if auto.is_on_change() || economy.awaited_timer(auto).is_some() {
            follow_ups.extend(changes.iter().copied());
        }
        // One that is judged on a copy of the player takes time for each of their stats.
        let copy_steps = if action.unit_by_unit { 5 * economy.stats.len() as i64 } else { 0 };
        let auto = Auto {
            try_steps: BASE_STEPS + (action.cost.len() + action.requires.len()) as i64 + copy_steps,
            run_steps: UNIT_STEPS
                + action.roll_steps
                + EFFECT_STEPS * effects.len() as i64
                + economy.stats.len() as i64 / 8,
            draws_dice: action.draws_dice(),
            changes: changes.into_iter().map(Into::into).collect(),
            has_follow_ups,
            ..auto.clone()
        };
        planned.push((name.clone(), auto));
    }
    let has_set = |action: &Action| action.effects().iter().any(|it| it.0 == Effect::Replace);
    let automatic = Automatic {
        order: economy.automatic.order.clone(),
        follow_ups: follow_ups.into_iter().map(Into::into).collect(),
        wakes: wakes.into_iter().map(Into::into).collect(),
        breaks_holds: releases_parcels
            || economy.automatic_actions().any(|(_, action, _)| has_set(action)),
        instant_steps: instant_steps(economy, vocabulary),
    };
    economy.automatic = automatic;
    for (name, auto) in planned {
        economy.actions.entry(name).and_modify(|action| action.auto = Some(auto));
    }
    Ok(())
}

/// For each stat, family and timer, the stats and families whose own keys read it.
fn readers_of_stats(economy: &Economy) -> BTreeMap<&str, BTreeSet<&str>> {
    let stats =
        economy.stats.iter().flat_map(|(name, stat)| stat.formulas().map(move |it| (name, it)));
    let kinds = economy.instances.iter();
    let stats = stats.chain(kinds.flat_map(|(name, kind)| kind.maxima().map(move |it| (name, it))));
    let mut readers = BTreeMap::<_, BTreeSet<_>>::new();
    for (reader, formula) in stats.chain(economy.families.iter().map(|(name, of)| (name, &of.max)))
    {
        formula.trace(&economy.values, &mut |_, name| {
            readers.entry(group_of(name)).or_default().insert(reader.as_str());
        });
    }
    readers
}

/// What an `auto = true` reads and the timers that actions wait for, and then the periods and windows
/// at whose ends time changes any of that.
fn watched(economy: &Economy) -> (BTreeSet<&str>, BTreeSet<&str>) {
    let (mut watched, mut wakes) = (BTreeSet::new(), BTreeSet::new());
    for (_, action, auto) in economy.automatic_actions() {
        watched.extend(economy.awaited_timer(auto).map(|timer| group_of(timer)));
        if !auto.is_on_change() {
            continue;
        }
        for (source, name) in reads(action, economy) {
            watched.insert(group_of(name));
            if source == Source::Uses {
                let limit = economy.actions.get(name).and_then(|action| action.limit.as_ref());
                wakes.extend(limit.map(|limit| limit.per.as_str()).filter(|per| *per != "ever"));
            } else if source.reads_the_moment() {
                wakes.extend(economy.reset_of(name).map(|(per, _)| per));
                wakes.extend(economy.stats.get(name).and_then(|stat| stat.refill.as_deref()));
            }
        }
    }
    (watched, wakes)
}

fn instant_steps(economy: &Economy, vocabulary: &Vocabulary) -> i64 {
    let steps = |formula: &Formula| vocabulary.steps(formula);
    let growing = economy.stats.values().filter(|stat| stat.changes_with_time());
    let growth = growing.map(|stat| {
        BASE_STEPS * (2 + stat.during.len() as i64) + stat.formulas().map(steps).sum::<i64>()
    });
    let listed = economy.automatic.order.len() + economy.stats.len() + economy.families.len();
    // The search for the next instant goes through the instances' timers.
    let awaited = economy.automatic_actions().filter_map(|(.., auto)| economy.awaited_timer(auto));
    let timers: i64 = awaited.map(|timer| vocabulary.defined.family_size(group_of(timer))).sum();
    BASE_STEPS + (listed as i64 + timers) / 4 + growth.sum::<i64>()
}
