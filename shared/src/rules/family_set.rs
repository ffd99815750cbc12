//! A `set` of a whole family or kind, which reaches each member or instance that the player owns.

use super::scope::{AmountList, Inputs, Scope, Valued};
use crate::{
    base::{Args, Argument, bind_instance, split_member},
    economy::{EACH, Formulas, whole_group},
    formula::{Dice, Reader},
};

/// The family or the kind, if this key of a `set` stands for a whole one.
pub(super) fn family_of<'k>(key: &'k str, args: &Args) -> Option<&'k str> {
    whole_group(key).filter(|_| !args.contains_key(EACH))
}

/// Adds the new totals of the families in `set` to those of its other keys, which take precedence.
/// A member for which the formula has no value is left out.
pub(super) fn add_totals(
    scope: &Scope,
    set: &Formulas,
    dice: Dice,
    totals: &mut AmountList,
) -> Valued<()> {
    let (named, mut complete) = (totals.len(), Ok(()));
    for (key, formula) in set {
        let Some(family) = family_of(key, scope.inputs.args) else { continue };
        let mut args = scope.inputs.args.clone();
        let owned =
            |(stat, _): (String, i64)| (split_member(&stat).unwrap_or_default().1.into(), None);
        let members = match scope.inputs.written.instances.contains_key(family) {
            true => scope.members(family),
            false => scope.player.owned(scope.economy, family).into_iter().map(owned).collect(),
        };
        for (member, id) in members {
            match id {
                Some(id) => bind_instance(&mut args, EACH, &id, &member),
                None => _ = args.insert(EACH.into(), Argument::Text(member)),
            }
            let of_member = Scope { inputs: Inputs { args: &args, ..scope.inputs }, ..*scope };
            let stat = of_member.inputs.stat(scope.economy, key).into_owned();
            if totals[..named].iter().any(|(known, _)| *known == stat) {
                continue;
            }
            match of_member.draw(formula, dice) {
                Some(total) => totals.push((stat.into(), total)),
                None => complete = Err(formula.named("set", family)),
            }
        }
    }
    complete
}
