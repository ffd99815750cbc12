//! What a new version of the economy does to a player's instances. It treats their stats as it treats
//! any.

use super::draft::Draft;
use crate::{
    base::dotted,
    economy::Economy,
    player::{Cause, hidden_mark_of, mark_of, visit_instances},
};

/// The names of a kind's instances, also of hidden ones, each with its member.
pub(super) fn all_of(draft: &Draft, kind: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    visit_instances(&draft.player.inventory, kind, &mut |it| {
        all.push((dotted(kind, it.id), it.of.into()))
    });
    all
}

pub(super) fn move_mark(draft: &mut Draft, from: &str, to: &str) {
    let inventory = &mut draft.player.inventory;
    let amount = inventory.member(from);
    inventory.set_member(from, 0);
    inventory.set_member(to, amount);
}

/// Gives the instances of a member its new name.
pub(super) fn rename_member(draft: &mut Draft, family: &str, from: &str, to: &str) {
    let economy = draft.economy;
    for (kind, _) in economy.instances.iter().filter(|(_, kind)| kind.of.as_deref() == Some(family))
    {
        for (name, _) in all_of(draft, kind).iter().filter(|(_, of)| of == from) {
            move_mark(draft, &mark_of(name, from), &mark_of(name, to));
        }
    }
}

/// For a draft that has come from `previous`. A stat that is new to an instance gets its `initial`.
/// The inventory keeps no 0, so a mark tells a stat that comes back from one that is new.
pub(super) fn adopt(draft: &mut Draft, previous: &Economy) {
    let economy = draft.economy;
    let mut known = Vec::new();
    for (kind, keys) in &previous.instances {
        for stat in keys.stats.keys() {
            let former = dotted(&dotted(kind, "-"), stat);
            let present = economy.instance_since(&former, previous.version).into_owned();
            if economy.bound(&present).is_none() {
                let (kind, _, stat) = crate::base::split_instance(&present);
                for name in all_of(draft, kind).iter().map(|(name, _)| dotted(name, stat)) {
                    let is_zero = draft.player.total(&name) == 0;
                    draft.player.inventory.set_member(&hidden_mark_of(&name), is_zero.into());
                }
            }
            known.push(present);
        }
    }
    for (kind, keys) in &economy.instances {
        let new = keys
            .stats
            .iter()
            .filter(|(stat, _)| !known.contains(&dotted(&dotted(kind, "-"), stat)));
        for (stat, keys) in new {
            for name in all_of(draft, kind).iter().map(|(name, _)| dotted(name, stat)) {
                let mark = hidden_mark_of(&name);
                if draft.player.inventory.member(&mark) == 0 && draft.player.total(&name) == 0 {
                    draft.change(&name, Cause::Initial, keys.initial);
                }
                draft.player.inventory.set_member(&mark, 0);
            }
        }
    }
}
