//! The arguments that a simulated player sends.

use std::collections::BTreeMap;

use statledger_shared::{Args, Argument, Parameter, Player, instances_of, split_member};

use super::{
    catalog::{Catalog, ListedAction},
    population::{Choice, Kind},
};
use crate::game::SeededWorld;

/// How often a player thinks of other arguments before they take an action to be closed.
pub const TRIES: u32 = 3;

pub struct ArgumentPicker<'a> {
    pub catalog: &'a Catalog<'a>,
    pub kind: &'a Kind,
    pub entry: &'a ListedAction<'a>,
    pub player: &'a Player,
}

impl ArgumentPicker<'_> {
    /// The first try takes anything. Later ones are more modest, so that they are likelier to pass.
    pub fn draw(
        &self,
        parameters: &BTreeMap<String, Parameter>,
        failed: u32,
        world: &mut SeededWorld,
    ) -> Args {
        let chosen = self.kind.args.get(self.entry.name);
        let argument = |(name, parameter): (&String, &Parameter)| {
            let value = match (chosen.and_then(|chosen| chosen.get(name)), &parameter.family) {
                (Some(Choice::Between(low, high)), _) => {
                    Argument::Number(world.between(*low, *high))
                }
                (Some(Choice::OneOf(members)), _) => world.pick(members)?.clone(),
                (None, Some(family)) => Argument::Text(self.member(family, failed, world)?),
                (None, None) => match &parameter.instance {
                    Some(kind) => Argument::Text(self.instance(kind, world)?),
                    None => Argument::Number(number(parameter, failed, world)),
                },
            };
            Some((name.clone(), value))
        };
        parameters.iter().filter_map(argument).collect()
    }

    fn instance(&self, kind: &str, world: &mut SeededWorld) -> Option<String> {
        let owned = instances_of(&self.player.inventory, self.catalog.game.economy(), kind);
        Some(world.pick(&owned)?.0.clone())
    }

    /// Among thousands of members, chance alone would never hit one that the player has to sell.
    fn member(&self, family: &str, failed: u32, world: &mut SeededWorld) -> Option<String> {
        if failed % 2 == 1 {
            let owned = self.player.inventory.members().filter_map(|(stat, _)| split_member(stat));
            let owned: Vec<_> = owned.filter(|(of, _)| *of == family).collect();
            if let Some((_, member)) = world.pick(&owned) {
                return Some((*member).into());
            }
        }
        world.pick(self.catalog.members.get(family)?).cloned()
    }
}

fn number(Parameter { min, max, .. }: &Parameter, failed: u32, world: &mut SeededWorld) -> i64 {
    let span = max - min;
    let reach = match failed {
        0 => span,
        // Each order of magnitude is as likely as the next.
        1 => span >> world.between(0, span.max(1).ilog2().into()),
        _ => span.min(world.between(1, 3)),
    };
    min + world.between(0, reach)
}
