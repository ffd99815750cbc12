//! `[values]`: named formulas, which may read each other but not in a circle.

use std::collections::{BTreeMap, BTreeSet};

use super::{Place, Vocabulary, check_bounds, fraction};
use crate::{
    Formula,
    file::{node::Node, table::Table},
    formula::Source,
};

/// The values that each value is still waiting for.
type Waiting<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

impl<'a> Vocabulary<'a> {
    pub(in crate::file) fn read(root: &Table<'a>) -> Self {
        let mut vocabulary =
            Self { root: root.node, values: BTreeMap::new(), measures: BTreeMap::new() };
        let value = |node: Node| {
            node.check_name(node.key)?;
            if vocabulary.definition("stats", node.key).is_some() {
                return Err(node.key_mistake(format!("`{}` is a stat's name already", node.key)));
            }
            node.text()
                .map_or_else(|_| fraction(node), |text| vocabulary.parse(node, text, Place::Value))
        };
        let values = root.of_level(2, "values", |node| node.map(value)).unwrap_or_default();
        vocabulary.admit(root.at("values"), &values);
        vocabulary
    }

    /// Measures each value after those that it reads. This takes no recursion, since nothing has
    /// bounded the length of a chain of values yet.
    fn admit(&mut self, section: Node, values: &BTreeMap<String, Formula>) {
        let (mut waiting, mut readers) = (Waiting::new(), Waiting::new());
        for (name, formula) in values {
            let reads = formula
                .reads()
                .filter(|(source, read)| *source == Source::Value && values.contains_key(*read));
            let reads: BTreeSet<_> = reads.map(|(_, read)| read).collect();
            for read in &reads {
                readers.entry(read).or_default().insert(name);
            }
            waiting.insert(name, reads);
        }
        let at = |name: &str| section.child(name).unwrap_or(section);
        let mut ready: Vec<_> =
            waiting.iter().filter(|(_, reads)| reads.is_empty()).map(|(name, _)| *name).collect();
        while let Some(name) = ready.pop() {
            waiting.remove(name);
            let measure = self.measure(&values[name]);
            if section.findings.keep(check_bounds(at(name), &measure)).is_some() {
                self.measures.insert(name.into(), measure);
                self.values.insert(name.into(), values[name].clone());
            }
            for reader in readers.remove(name).unwrap_or_default() {
                if waiting
                    .get_mut(reader)
                    .is_some_and(|reads| reads.remove(name) && reads.is_empty())
                {
                    ready.push(reader);
                }
            }
        }
        if let Some(cycle) = cycle(&waiting) {
            let path =
                cycle.iter().take(10).chain(&cycle[..1]).copied().collect::<Vec<_>>().join(" → ");
            let mistake =
                at(cycle[0]).mistake(format!("`{}` reads itself, in a cycle: {path}", cycle[0]));
            section
                .findings
                .add(mistake.help("to keep an amount from one command to the next, use a stat"));
        }
    }
}

/// Each value that still waits does so for another that waits, so following them comes round.
fn cycle<'a>(waiting: &Waiting<'a>) -> Option<Vec<&'a str>> {
    let next = |name: &&str| waiting.get(name)?.first().copied();
    let path = |first| std::iter::successors(Some(first), next);
    let inside = path(*waiting.keys().next()?).nth(waiting.len())?;
    Some(
        [inside]
            .into_iter()
            .chain(path(inside).skip(1).take_while(|name| *name != inside))
            .collect(),
    )
}
