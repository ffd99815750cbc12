//! An action's `let`.

use std::collections::BTreeMap;

use super::{
    names::{InAction, Place},
    order::{self, Waiting},
    vocabulary::{Vocabulary, fraction},
};
use crate::{
    economy::{
        Let,
        file::{definitions::declared_args, findings::Mistake, node::Node},
    },
    formula::{Formula, Source},
};

const MAX_LETS: usize = 64;

/// Each name after those that it reads, without any that has a mistake.
pub(in crate::economy::file) fn read(
    all: Node,
    action: Node,
    vocabulary: &Vocabulary,
) -> Result<Vec<Let>, Mistake> {
    if all.size() > MAX_LETS {
        return Err(all.key_mistake(format!("a `let` has at most {MAX_LETS} names")));
    }
    let mut done = BTreeMap::new();
    let parse = |node: Node| {
        check_name(node, action)?;
        let parse = |text| vocabulary.parse(node, text, place(action, &done));
        node.text().map_or_else(|_| fraction(node), parse)
    };
    let written: BTreeMap<String, Formula> = all.map(parse)?;
    let mut waiting = Waiting::new();
    for (name, formula) in &written {
        let reads = formula.reads().filter(|it| it.0 == Source::Let && written.contains_key(it.1));
        waiting.insert(name, reads.map(|(_, name)| name).collect());
    }
    let (in_order, cycle) = order::in_order(waiting);
    let at = |name: &str| all.child(name).unwrap_or(all);
    if let Some(cycle) = cycle {
        all.findings.add(order::cycle_mistake(&cycle, at(cycle[0])));
    }
    let mut lets = Vec::new();
    for name in in_order {
        let formula = vocabulary.complete(at(name), &written[name], place(action, &done));
        if let Some(formula) = all.findings.keep(formula) {
            done.insert(name.to_owned(), formula.clone());
            lets.push(Let { name: name.into(), formula });
        }
    }
    Ok(lets)
}

/// What a name may read is checked again wherever it is read.
fn place<'a>(table: Node<'a>, lets: &'a BTreeMap<String, Formula>) -> Place<'a> {
    Place::Action(InAction { table, lets, each: None, family: None, at_commit: true, dice: true })
}

fn check_name(node: Node, action: Node) -> Result<(), Mistake> {
    node.check_name(node.key)?;
    let entries = action.child("loot").and_then(|loot| loot.items().ok()).unwrap_or_default();
    let args = declared_args(action).into_iter().flatten();
    let mut declared = args.chain(entries.into_iter().filter_map(|entry| entry.child("each")));
    if declared.any(|names| names.child(node.key).is_some()) {
        return Err(node.key_mistake(format!("`{}` is an argument already", node.key)));
    }
    Ok(())
}
