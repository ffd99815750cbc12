//! Moves what a player has under a former name to the present one.

use std::sync::Arc;

use super::draft::Draft;
use crate::{
    base::{MAX_AMOUNT, move_amount, split_member},
    economy::{Economy, Rename},
    player::{Cause, Player, Use},
};

/// Carries out the renames that lie between the player's version and this one.
pub(super) fn up_to(draft: &mut Draft, economy: &Economy) {
    // An earlier version may be only an outline, which lacks most actions.
    let current = &draft.setup.versions[draft.setup.versions.len() - 1];
    for Rename { from, to, .. } in economy.inherited.stats.after(draft.player.economy) {
        rename_stat(draft, from, to);
        rename_member_uses(&mut draft.player, current, from, to);
    }
    for Rename { from, to, .. } in economy.inherited.actions.after(draft.player.economy) {
        rename_action(&mut draft.player, from, to);
    }
}

fn rename_stat(draft: &mut Draft, from: &str, to: &str) {
    let (held, total) = (draft.player.held(from), draft.player.total(from));
    // The new name may have a hidden balance of its own, and together they may be too much.
    let moved = total.min(draft.room_under(MAX_AMOUNT, to).max(0));
    let still_held = held.min(moved);
    // What is held passes through the spendable amount, so that the receipts still add up.
    draft.change(from, Cause::Release, held);
    draft.change(from, Cause::Rename, -total);
    draft.write(to, Cause::Rename, moved, total - moved);
    draft.change(to, Cause::Hold, -still_held);

    draft.player.rename_running_times(from, to);
    move_amount(&mut draft.player.automatic.away.changes, from, to);
    let mut left = still_held;
    for hold in draft.player.holds.iter_mut().map(Arc::make_mut) {
        if let Some(amount) = hold.held.get_mut(from) {
            *amount = left.min(*amount);
            left -= *amount;
        }
        hold.rename_stat(from, to);
    }
}

/// For the limits that count for each member of its family.
fn rename_member_uses(player: &mut Player, current: &Economy, from: &str, to: &str) {
    let Some(((family, from), (_, to))) = split_member(from).zip(split_member(to)) else {
        return;
    };
    let version = player.economy;
    let counted_family = |name: &str| {
        let action = current.actions.get(current.action_since(name, version))?;
        action.args.get(action.limit.as_ref()?.each.as_ref()?)?.family.as_deref()
    };
    move_uses(player, &|key| {
        let (name, _) = split_member(key).filter(|(_, member)| *member == from)?;
        counted_family(name).is_none_or(|of| of == family).then(|| format!("{name}.{to}"))
    });
}

fn move_uses(player: &mut Player, new_key: &dyn Fn(&str) -> Option<String>) {
    let moved = player.uses.keys().filter_map(|key| Some((key.clone(), new_key(key)?)));
    for (from, to) in moved.collect::<Vec<_>>() {
        let Some(former) = player.uses.remove(&from) else { continue };
        let own = player.uses.get(&to).unwrap_or(&former);
        let (last_ms, times) = (own.last_ms.max(former.last_ms), own.times.max(former.times));
        player.uses.insert(to, Use { last_ms, times });
    }
}

fn rename_action(player: &mut Player, from: &str, to: &str) {
    move_uses(player, &|key| {
        let member =
            key.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        Some(format!("{to}{member}"))
    });
    move_amount(&mut player.automatic.due, from, to);
    move_amount(&mut player.automatic.away.ran, from, to);
    for hold in player.holds.iter_mut().filter(|hold| hold.action == from) {
        Arc::make_mut(hold).action = to.into();
    }
}
