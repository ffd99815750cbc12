//! The order of `[values]`, which may read each other but not in a circle.

use std::collections::{BTreeMap, BTreeSet};

use crate::formula::{Formula, Source};

/// The values that each value is still waiting for.
type Waiting<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Each value after those that it reads, and a cycle if some have no such place. This takes no
/// recursion, since nothing has bounded the length of a chain of values yet.
pub(super) fn in_order(values: &BTreeMap<String, Formula>) -> (Vec<&str>, Option<Vec<&str>>) {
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
    let mut ready: Vec<_> =
        waiting.iter().filter(|(_, reads)| reads.is_empty()).map(|(name, _)| *name).collect();
    let mut ordered = Vec::new();
    while let Some(name) = ready.pop() {
        waiting.remove(name);
        ordered.push(name);
        for reader in readers.remove(name).unwrap_or_default() {
            if waiting.get_mut(reader).is_some_and(|reads| reads.remove(name) && reads.is_empty()) {
                ready.push(reader);
            }
        }
    }
    (ordered, cycle(&waiting))
}

/// Each value that still waits does so for another that waits, so following them comes round.
fn cycle<'a>(waiting: &Waiting<'a>) -> Option<Vec<&'a str>> {
    let next = |name: &&str| waiting.get(name)?.first().copied();
    let path = |first| std::iter::successors(Some(first), next);
    let inside = path(*waiting.keys().next()?).nth(waiting.len())?;
    let rest = path(inside).skip(1).take_while(|name| *name != inside);
    Some([inside].into_iter().chain(rest).collect())
}
