//! `[instances.NAME]`, and the key `make`.

use std::collections::BTreeMap;

use super::{
    definitions::{DEFAULT_INSTANCES, Definitions},
    findings::Mistake,
    formula::{Names, Place, Vocabulary},
    meta,
    node::Node,
    stats,
    table::Table,
};
use crate::{
    base::MAX_AMOUNT,
    economy::{InstanceKind, MAX_INSTANCES, Make, Stat},
    formula::{Formula, Source},
};

/// With a thousand instances, each stat and each timer is a thousand entries of a player.
const MAX_STATS: usize = 32;
const MAX_TIMERS: usize = 8;
const MAX_KINDS: usize = 64;

pub(super) fn read(table: &Table, vocabulary: &Vocabulary) -> InstanceKind {
    let defined = vocabulary.defined;
    let max = table.optional("max", |node| vocabulary.whole(node, Place::Stat, 0, MAX_INSTANCES));
    let stat = |node: Node| {
        node.check_name(node.key)?;
        Table::read(node, |keys| stat(keys, table.node, vocabulary))
    };
    let timer = |item: Node| item.check_name(item.text()?).and_then(|()| Ok(item.text()?.into()));
    let kind = InstanceKind {
        of: table
            .optional("of", |node| Ok(defined.require("family", node.text()?, node)?.key.into())),
        max: max.unwrap_or(Formula::Fixed(DEFAULT_INSTANCES)),
        stats: table.optional("stats", |node| node.map(stat)).unwrap_or_default(),
        timers: table.optional("timers", |node| node.list(timer)).unwrap_or_default(),
        was: defined.former_name(table, "instance"),
        meta: meta::read(table),
    };
    table.check(|| check(&kind, table, defined));
    kind
}

fn stat(table: &Table, kind: Node, vocabulary: &Vocabulary) -> Stat {
    let was = table.optional("was", |node| {
        let former = node.text()?;
        node.check_name(former)?;
        if vocabulary.defined.has_part(kind.key, "stats", former) {
            return Err(node.mistake(format!("`{former}` is still defined, so it was not renamed")));
        }
        node.rename_to(&format!("instances.{}", kind.key), table.node.key)
    });
    for key in ["regen", "rate", "refill", "reset", "cap"] {
        table.optional(key, |node| -> Result<(), _> {
            let mistake = node.key_mistake(format!(
                "time does not change an instance's stat, so it has no `{key}`"
            ));
            Err(mistake
                .help("use one of its timers, or an automatic action that takes the instance"))
        });
    }
    let stat = Stat {
        initial: table.optional("initial", Node::amount).unwrap_or(0),
        max: stats::max(table, vocabulary),
        overflow: stats::overflow(table),
        overflow_written: table.node.child("overflow").is_some(),
        meta: meta::read(table),
        was,
        cap: None,
        regen: None,
        rate: None,
        refill: None,
        reset: None,
        during: Vec::new(),
    };
    table.check(|| stats::check(&stat, table));
    stat
}

fn check(kind: &InstanceKind, table: &Table, defined: Definitions) -> Result<(), Mistake> {
    let (node, name) = (table.node, table.node.key);
    defined.check_unused(node, &["stat", "value", "family", "timer"])?;
    if defined.root.child("instances").is_some_and(|all| all.size() > MAX_KINDS) {
        return Err(
            node.key_mistake(format!("an economy has at most {MAX_KINDS} kinds of instance"))
        );
    }
    if kind.stats.len() > MAX_STATS || kind.timers.len() > MAX_TIMERS {
        return Err(node.key_mistake(format!(
            "an instance has at most {MAX_STATS} stats and {MAX_TIMERS} timers"
        )));
    }
    let names: Vec<_> = kind.stats.keys().chain(&kind.timers).collect();
    let members = || kind.of.iter().flat_map(|of| defined.members(of));
    for (position, part) in names.iter().enumerate() {
        if names[..position].contains(part) || members().any(|member| member.child(part).is_some())
        {
            let mistake = node.key_mistake(format!("`{part}` names two things of `{name}`"));
            return Err(mistake
                .help("its stats, its timers and its members' numbers share one set of names"));
        }
    }
    Ok(())
}

/// The key `make` of an action or of a loot entry.
pub(super) fn makes(
    table: &Table,
    place: Place,
    vocabulary: &Vocabulary,
) -> BTreeMap<String, Make> {
    let defined = vocabulary.defined;
    let make = |node: Node| {
        let kind = defined.require("instance", node.key, node)?.key;
        let part = |key: &str, node: Node| match defined.has_part(kind, key, node.key) {
            true => Ok(()),
            false => {
                Err(node.key_mistake(format!("`{kind}` has no `{}` in its `{key}`", node.key)))
            }
        };
        let total = |node: Node| {
            part("stats", node).and_then(|()| vocabulary.whole(node, place, 0, MAX_AMOUNT))
        };
        let time = |node: Node| part("timers", node).and_then(|()| vocabulary.time(node, place));
        Table::read(node, |table| Make {
            of: member(table, kind, Names { defined, place, sums: &[] }).unwrap_or_default(),
            set: table.optional("set", |node| node.map(total)).unwrap_or_default(),
            start_ms: table.optional("start", |node| node.map(time)).unwrap_or_default(),
        })
    };
    table.optional("make", |node| node.map(make)).unwrap_or_default()
}

fn member(table: &Table, kind: &str, names: Names) -> Option<String> {
    let Some(family) = names.defined.family_of_kind(kind) else {
        return table.optional("of", |node| {
            Err(node
                .key_mistake(format!("`{kind}` has no `of`, so its instances are of no member")))
        });
    };
    table.required("of", |node| {
        let of = node.text()?;
        match names.check_member(&format!("{family}.{of}")) {
            Ok(Source::Stat) => Ok(of.into()),
            Ok(_) => Err(node.mistake(format!("`{of}` is not a member of `{family}`"))),
            Err(mistake) => Err(Mistake { help: mistake.help, ..node.mistake(mistake.message) }),
        }
    })
}
