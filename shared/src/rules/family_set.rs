//! A `set` of a whole family, which reaches each member that the player owns.

use super::scope::{AmountList, Inputs, Scope, Valued};
use crate::{
    base::{Args, Argument, split_member},
    economy::{EACH, Formulas},
    formula::Dice,
};

/// The family, if this key of a `set` stands for a whole one.
pub(super) fn family_of<'k>(key: &'k str, args: &Args) -> Option<&'k str> {
    key.strip_suffix(".$each").filter(|_| !args.contains_key(EACH))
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
        for (stat, _) in scope.player.owned(scope.economy, family) {
            if totals[..named].iter().any(|(known, _)| *known == stat) {
                continue;
            }
            let member = split_member(&stat).unwrap_or_default().1;
            args.insert(EACH.into(), Argument::Text(member.into()));
            match (Scope { inputs: Inputs { args: &args, ..scope.inputs }, ..*scope })
                .draw(formula, dice)
            {
                Some(total) => totals.push((stat.into(), total)),
                None => complete = Err(formula.named("set", family)),
            }
        }
    }
    complete
}
