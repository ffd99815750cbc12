//! The arguments that a simulated player sends.

use std::collections::BTreeMap;

use statledger_shared::{Args, Argument, Parameter, Player, split_member};

use super::{
    population::{Choice, Kind},
    stage::{Entry, Stage},
};
use crate::game::Luck;

/// How often a player thinks of other arguments before they take an action to be closed.
pub const TRIES: u32 = 3;

pub struct Whims<'a> {
    pub stage: &'a Stage<'a>,
    pub kind: &'a Kind,
    pub entry: &'a Entry<'a>,
    pub player: &'a Player,
}

impl Whims<'_> {
    /// The first try takes anything. Later ones are more modest, so that they are likelier to pass.
    pub fn draw(
        &self,
        parameters: &BTreeMap<String, Parameter>,
        failed: u32,
        luck: &mut Luck,
    ) -> Args {
        let chosen = self.kind.args.get(self.entry.name);
        let argument = |(name, parameter): (&String, &Parameter)| {
            let value = match (chosen.and_then(|chosen| chosen.get(name)), &parameter.family) {
                (Some(Choice::Between(low, high)), _) => {
                    Argument::Number(luck.between(*low, *high))
                }
                (Some(Choice::OneOf(members)), _) => luck.pick(members)?.clone(),
                (None, Some(family)) => Argument::Text(self.member(family, failed, luck)?),
                (None, None) => Argument::Number(number(parameter, failed, luck)),
            };
            Some((name.clone(), value))
        };
        parameters.iter().filter_map(argument).collect()
    }

    /// Among thousands of members, chance alone would never hit one that the player has to sell.
    fn member(&self, family: &str, failed: u32, luck: &mut Luck) -> Option<String> {
        if failed % 2 == 1 {
            let owned = self.player.members.iter().filter_map(|(stat, _)| split_member(stat));
            let owned: Vec<_> = owned.filter(|(of, _)| *of == family).collect();
            if let Some((_, member)) = luck.pick(&owned) {
                return Some((*member).into());
            }
        }
        luck.pick(self.stage.members.get(family)?).cloned()
    }
}

fn number(Parameter { min, max, .. }: &Parameter, failed: u32, luck: &mut Luck) -> i64 {
    let span = max - min;
    let reach = match failed {
        0 => span,
        // Each order of magnitude is as likely as the next.
        1 => span >> luck.between(0, span.max(1).ilog2().into()),
        _ => span.min(luck.between(1, 3)),
    };
    min + luck.between(0, reach)
}
