//! The order in which amounts are given where one stat's `max` reads another stat.

use std::collections::BTreeSet;

use crate::{
    base::{Amounts, group_of},
    economy::Economy,
    formula::Source,
};

/// See [`Economy::max_order`]. Maxima that read each other in a circle go by the file's order.
pub(super) fn order(economy: &Economy) -> Amounts {
    let written_max = |name: &str| economy.own_max(name).filter(|max| max.is_written());
    let (mut order, mut met) = (Amounts::new(), BTreeSet::new());
    // A chain may be as long as the file, so this keeps its own stack. A name is on it once to have
    // what it reads put on top, and then again, with `true`, to get its place.
    let names = economy.order.stats.iter().chain(&economy.order.families);
    let mut stack: Vec<_> = names.rev().map(|name| (name.as_str(), false)).collect();
    while let Some((name, is_ready)) = stack.pop() {
        if is_ready {
            order.insert(name.into(), order.len() as i64 + 1);
        } else if let Some(max) = written_max(name).filter(|_| met.insert(name)) {
            stack.push((name, true));
            max.trace(&economy.values, &mut |source, read| {
                if matches!(source, Source::Stat | Source::Total | Source::Kinds) {
                    stack.push((group_of(read), false));
                }
            });
        }
    }
    order
}
