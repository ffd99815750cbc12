//! `[families.NAME]`.

use std::collections::BTreeMap;

use super::{
    definitions::Definitions,
    findings::Mistake,
    formula::{ONLY_NUMBERS, Vocabulary, fraction},
    meta,
    node::Node,
    periods, stats,
    table::Table,
};
use crate::{
    base::{MAX_AMOUNT, is_member_name},
    economy::{Family, MAX_PARTS, Member},
    formula::Formula,
};

/// Whatever lists a family's members, such as loot with `each`, takes time for each of them.
const MAX_MEMBERS: i64 = 100_000;
/// A stat's keys, which a member may one day have too.
const RESERVED: [&str; 4] = ["initial", "cap", "max", "overflow"];

pub(super) fn read(table: &Table, vocabulary: &Vocabulary) -> Family {
    let (name, defined) = (table.node.key, vocabulary.defined);
    let family = Family {
        max: stats::max(table, vocabulary),
        overflow: stats::overflow(table),
        overflow_written: table.node.child("overflow").is_some(),
        reset: table.optional("reset", |node| periods::name(node, &["window"], defined)),
        members: table
            .optional("members", |node| members(node, name, vocabulary))
            .unwrap_or_default(),
        of: table.optional("of", |node| parts(node, defined)).unwrap_or_default(),
        meta: meta::read(table),
    };
    table.check(|| {
        if defined.get("stat", name).or(defined.get("value", name)).is_some() {
            let message = format!("`{name}` is a stat's or a value's name already");
            return Err(table.node.key_mistake(message));
        }
        if table.node.child("members").is_some() && table.node.child("of").is_some() {
            let mistake = table.node.key_mistake("a family has either `members` or `of`");
            return Err(mistake.help("remove one of the two"));
        }
        if defined.family_size(name) > MAX_MEMBERS {
            let message = format!("a family has at most {MAX_MEMBERS} members");
            return Err(table.node.key_mistake(message));
        }
        Ok(())
    });
    family
}

fn members(
    all: Node,
    family: &str,
    vocabulary: &Vocabulary,
) -> Result<BTreeMap<String, Member>, Mistake> {
    let nodes = all.entries_in_order()?;
    let read = |(position, node): (usize, Node)| {
        Some((node.key.into(), all.findings.keep(member(node, position, all, family, vocabulary))?))
    };
    Ok(nodes.into_iter().enumerate().filter_map(read).collect())
}

fn member(
    node: Node,
    position: usize,
    all: Node,
    family: &str,
    vocabulary: &Vocabulary,
) -> Result<Member, Mistake> {
    check_name(node, node.key)?;
    let mut member = Member { position, numbers: BTreeMap::new(), was: None, meta: None };
    for entry in node.entries()? {
        match entry.key {
            "meta" => member.meta = Some(meta::table(entry)?),
            "was" => member.was = Some(former_name(entry, node.key, all, family)?),
            key if RESERVED.contains(&key) => {
                let mistake = entry.key_mistake(format!(
                    "`{key}` is reserved, so it cannot name a member's number"
                ));
                return Err(mistake
                    .help("members start at 0, and have their family's `max` and `overflow`"));
            }
            key => {
                entry.check_name(key)?;
                let written = || vocabulary.number(&format!("{family}.{}.{key}", node.key));
                let number = if entry.text().is_ok() { written() } else { Some(number(entry)?) };
                member.numbers.extend(number.map(|number| (key.into(), number)));
            }
        }
    }
    Ok(member)
}

fn number(node: Node) -> Result<Formula, Mistake> {
    if node.is_float() {
        return fraction(node);
    }
    let whole = node.number(-MAX_AMOUNT, MAX_AMOUNT);
    whole.map(Formula::Fixed).map_err(|mistake| mistake.help(ONLY_NUMBERS))
}

fn former_name(node: Node, name: &str, all: Node, family: &str) -> Result<String, Mistake> {
    let former = node.text()?;
    check_name(node, former)?;
    if all.child(former).is_some() {
        return Err(node.mistake(format!("`{former}` is still a member, so it was not renamed")));
    }
    node.rename_to(&format!("families.{family}"), name)
}

fn check_name(node: Node, name: &str) -> Result<(), Mistake> {
    if is_member_name(name) {
        return Ok(());
    }
    let mistake = node.mistake_in(name, format!("{name:?} cannot be a member's name"));
    Err(mistake
        .help("start with a letter or a digit, then use up to 63 letters, digits, `_` or `-`"))
}

fn parts(of: Node, defined: Definitions) -> Result<Vec<String>, Mistake> {
    if !(1..=MAX_PARTS).contains(&of.items()?.len()) {
        return Err(of.mistake(format!("`of` names 1 to {MAX_PARTS} families")));
    }
    of.list(|item| {
        let family = defined.require("family", item.text()?, item)?;
        if family.child("of").is_some() {
            let mistake =
                item.mistake(format!("`{}` is made of other families itself", family.key));
            return Err(mistake.help("name those here"));
        }
        Ok(family.key.into())
    })
}
