//! The key `args` of an action or of its hold.

use std::collections::BTreeMap;

use super::{definitions::Definitions, findings::Mistake, node::Node, table::Table};
use crate::{
    base::MAX_AMOUNT,
    economy::{MAX_ARGS, Parameter},
};

pub(super) fn parameters(
    args: Node,
    defined: Definitions,
) -> Result<BTreeMap<String, Parameter>, Mistake> {
    if args.entries()?.len() > MAX_ARGS {
        return Err(args.mistake(format!("a command has at most {MAX_ARGS} arguments")));
    }
    let whole = |node: Node| node.number(-MAX_AMOUNT, MAX_AMOUNT);
    args.map(|node| {
        node.check_name(node.key)?;
        if let Some(kind) = node.text().ok().filter(|kind| defined.get("instance", kind).is_some())
        {
            return Ok(Parameter { instance: Some(kind.into()), ..Parameter::default() });
        }
        if node.text().is_ok_and(|word| defined.means_player(word)) {
            return Ok(Parameter { player: true, ..Parameter::default() });
        }
        if let Ok(family) = node.text() {
            let family = Some(defined.require("family", family, node)?.key.into());
            return Ok(Parameter { family, ..Parameter::default() });
        }
        Table::read(node, |table| {
            let min = table.optional("min", whole).unwrap_or(0);
            let max = table.required("max", whole).unwrap_or(min);
            table.check(|| match max < min {
                true => Err(table.at("max").mistake("`max` is below `min`")),
                false => Ok(()),
            });
            Parameter { min, max, ..Parameter::default() }
        })
    })
}
