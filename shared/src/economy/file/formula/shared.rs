//! The formulas that others read by name: values, and members' numbers that are formulas.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    measure::{Measure, key_of},
    names::Place,
    order::{self, Waiting},
    vocabulary::{ONLY_NUMBERS, Vocabulary, fraction},
};
use crate::{
    base::{dotted, split_instance, split_member},
    economy::file::{definitions::Definitions, findings::Mistake, node::Node, table::Table},
    formula::{Formula, Source},
};

pub(in crate::economy::file) fn read_vocabulary<'a>(
    root: &Table<'a>,
    defined: Definitions<'a>,
) -> Vocabulary<'a> {
    let mut vocabulary = Vocabulary::new(defined);
    let value = |node: Node<'a>| {
        node.check_name(node.key)?;
        defined.check_unused(node, &["stat"])?;
        let parse = |text| vocabulary.parse(node, text, Place::Value);
        Ok((node, node.text().map_or_else(|_| fraction(node), parse)?))
    };
    let mut all: BTreeMap<_, _> =
        root.optional("values", |node| node.map(value)).unwrap_or_default();
    // A name such as `item.$.price` stands for that number of whichever member.
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (family, member, node) in written_numbers(defined) {
        let formula = vocabulary.parse(node, node.text().unwrap_or_default(), Place::Value);
        let as_text = |mistake: Mistake| match is_prose(node, defined) {
            true => node
                .mistake(format!("`{}` must be a number or a formula", node.key))
                .help(ONLY_NUMBERS),
            false => mistake,
        };
        if let Some(formula) = node.findings.keep(formula.map_err(as_text)) {
            let name = format!("{family}.{member}.{}", node.key);
            groups.entry(format!("{family}.$.{}", node.key)).or_default().push(name.clone());
            all.insert(name, (node, formula));
        }
    }

    let mut waiting = Waiting::new();
    for (name, (_, formula)) in &all {
        let keys = formula.reads().filter_map(|(source, name)| key_of(source, name));
        let known = |key: String| match all.get_key_value(&key) {
            Some((key, _)) => Some(key.as_str()),
            None => Some(groups.get_key_value(&key)?.0.as_str()),
        };
        waiting.insert(name, keys.filter_map(known).collect());
    }
    waiting.extend(
        groups.iter().map(|(group, names)| (&**group, names.iter().map(|it| &**it).collect())),
    );
    let (in_order, cycle) = order::in_order(waiting);
    for name in in_order {
        match all.get(name) {
            Some((node, formula)) => {
                _ = node.findings.keep(add(&mut vocabulary, name, *node, formula))
            }
            None => add_group(&mut vocabulary, name, &groups[name]),
        }
    }
    if let Some(mut cycle) = cycle {
        cycle.retain(|name| all.contains_key(*name));
        root.node.findings.add(order::cycle_mistake(&cycle, all[cycle[0]].0));
    }
    vocabulary
}

fn written_numbers<'a>(
    defined: Definitions<'a>,
) -> impl Iterator<Item = (&'a str, &'a str, Node<'a>)> {
    let families = defined.root.child("families").into_iter().flat_map(Node::children);
    families.flat_map(|family| {
        family.child("members").into_iter().flat_map(Node::children).flat_map(move |member| {
            let is_written = |it: &Node| it.text().is_ok() && !matches!(it.key, "was" | "meta");
            member.children().filter(is_written).map(move |node| (family.key, member.key, node))
        })
    })
}

/// Whether text that is no formula was probably never meant as one, like `name = "Long sword"`.
fn is_prose(node: Node, defined: Definitions) -> bool {
    let text = node.text().unwrap_or_default();
    let mut words = text.split(|char: char| !(char.is_alphanumeric() || char == '_'));
    let is_defined =
        |word| ["stat", "value", "family"].iter().any(|it| defined.get(it, word).is_some());
    !text.contains(['*', '+', '^', '(', '$']) && !words.any(is_defined)
}

fn add(
    vocabulary: &mut Vocabulary,
    name: &str,
    node: Node,
    formula: &Formula,
) -> Result<(), Mistake> {
    let formula = vocabulary.complete(node, formula, Place::Value)?;
    let mut measure = vocabulary.measures.of(&formula);
    if split_member(name).is_some() {
        measure.reads = moment_reads(&formula).collect();
        vocabulary.numbers.insert(name.into(), formula);
    } else {
        vocabulary.values.insert(name.into(), formula);
    }
    vocabulary.measures.named.insert(name.into(), measure);
    Ok(())
}

/// Each of a thousand buildings may read its own count, so a member stands for any of its family.
fn moment_reads(formula: &Formula) -> impl Iterator<Item = (Source, String)> {
    let reads = formula.reads().filter(|(source, _)| source.reads_the_moment());
    reads.map(|(source, name)| match split_member(name) {
        Some((family, _)) if !name.contains("$@") => (source, format!("{family}.$")),
        Some(_) => {
            let (kind, _, part) = split_instance(name);
            (source, dotted(&format!("{kind}.$@"), part))
        }
        None => (source, name.into()),
    })
}

fn add_group(vocabulary: &mut Vocabulary, group: &str, names: &[String]) {
    let (named, mut worst) = (&mut vocabulary.measures.named, Measure::default());
    let mut reads = BTreeSet::new();
    for measure in names.iter().filter_map(|name| named.get(name)) {
        (worst.steps, worst.depth) =
            (worst.steps.max(measure.steps), worst.depth.max(measure.depth));
        worst.has_sum |= measure.has_sum;
        reads.extend(measure.reads.iter().cloned());
    }
    named.insert(group.into(), Measure { reads, ..worst });
}
