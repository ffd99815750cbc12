//! The order of formulas that have names, which may read each other but not in a circle.

use std::collections::{BTreeMap, BTreeSet};

use crate::economy::file::{findings::Mistake, node::Node};

/// The names that each name is still waiting for.
pub(super) type Waiting<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Each name after those that it reads, and a cycle if some have no such place. This takes no
/// recursion, since nothing has bounded the length of a chain yet.
pub(super) fn in_order(mut waiting: Waiting<'_>) -> (Vec<&str>, Option<Vec<&str>>) {
    let mut readers = Waiting::new();
    for (name, reads) in &waiting {
        for read in reads {
            readers.entry(read).or_default().insert(name);
        }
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

/// Each name that still waits does so for another that waits, so following them comes round.
fn cycle<'a>(waiting: &Waiting<'a>) -> Option<Vec<&'a str>> {
    let next = |name: &&str| waiting.get(name)?.first().copied();
    let path = |first| std::iter::successors(Some(first), next);
    let inside = path(*waiting.keys().next()?).nth(waiting.len())?;
    let rest = path(inside).skip(1).take_while(|name| *name != inside);
    Some([inside].into_iter().chain(rest).collect())
}

/// `first` is where the cycle's first name is defined.
pub(super) fn cycle_mistake(cycle: &[&str], first: Node) -> Mistake {
    let path: Vec<_> = cycle.iter().take(10).chain(&cycle[..1]).copied().collect();
    let message = format!("`{}` reads itself, in a cycle: {}", cycle[0], path.join(" → "));
    first.mistake(message).help("to keep an amount from one command to the next, use a stat")
}
