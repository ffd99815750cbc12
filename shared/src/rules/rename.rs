//! Moves what a player has under a former name to the present one.

use std::sync::Arc;

use super::{
    draft::Draft,
    instance_versions::{all_of, move_mark, rename_member},
    instances::stats_of,
};
use crate::{
    base::{
        MAX_AMOUNT, dotted, entries_under, group_of, move_amount, split_instance, split_member,
    },
    economy::{Economy, Rename, accepts_of},
    player::{Cause, Player, Use, all_marks_of},
};

/// Carries out the renames that lie between the player's version and this one.
pub(super) fn up_to(draft: &mut Draft, economy: &Economy) {
    // An earlier version may be only an outline, which lacks most actions.
    let current = &draft.setup.versions[draft.setup.versions.len() - 1];
    for Rename { from, to, .. } in economy.inherited.stats.after(draft.player.economy) {
        rename_stat(draft, from, to);
        if let Some(((family, from), (_, to))) = split_member(from).zip(split_member(to)) {
            rename_member_uses(&mut draft.player, current, family, from, to);
            rename_member(draft, family, from, to);
        }
    }
    for Rename { from, to, .. } in economy.inherited.instances.after(draft.player.economy) {
        rename_instances(draft, from, to);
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

/// The names are those of two kinds, or of two stats of one kind.
fn rename_instances(draft: &mut Draft, from: &str, to: &str) {
    // A browser waits for the state under the new version, and so needs no code for this.
    if cfg!(not(feature = "decide")) {
        return;
    }
    let ((kind, stat, _), (new_kind, new_stat, _)) = (split_instance(from), split_instance(to));
    for (name, of) in all_of(draft, kind) {
        let new_name = dotted(new_kind, split_instance(&name).1);
        if !stat.is_empty() {
            rename_stat(draft, &dotted(&name, stat), &dotted(&new_name, new_stat));
            continue;
        }
        let renamed = |part: &str| part.replacen(&name, &new_name, 1);
        for mark in all_marks_of(&draft.player.inventory, &name, &of) {
            move_mark(draft, &mark, &renamed(&mark));
        }
        for stat in stats_of(draft, &name).keys().chain([&name]) {
            rename_stat(draft, stat, &renamed(stat));
        }
        let timers = entries_under(&draft.player.timers, &name).map(|(timer, _)| timer.clone());
        for timer in timers.collect::<Vec<_>>() {
            move_amount(&mut draft.player.timers, &timer, &renamed(&timer));
        }
    }
    for hold in draft.player.holds.iter_mut().filter(|hold| hold.promised.contains_key(from)) {
        move_amount(&mut Arc::make_mut(hold).promised, from, to);
    }
}

/// For the limits that count for each member of its family.
fn rename_member_uses(player: &mut Player, current: &Economy, family: &str, from: &str, to: &str) {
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
    move_uses(player, &|key| (key == accepts_of(from)).then(|| accepts_of(to)));
    move_uses(player, &|key| {
        let member =
            key.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        Some(format!("{to}{member}"))
    });
    let due = player.automatic.due.keys().filter(|name| group_of(name) == from);
    for name in due.cloned().collect::<Vec<_>>() {
        move_amount(&mut player.automatic.due, &name, &[to, &name[from.len()..]].concat());
    }
    move_amount(&mut player.automatic.away.ran, from, to);
    for hold in player.holds.iter_mut().filter(|hold| hold.action == from) {
        Arc::make_mut(hold).action = to.into();
    }
}
