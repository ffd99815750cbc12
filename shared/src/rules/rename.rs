//! Moves what a player has under a former name to the present one.

use std::sync::Arc;

use super::Draft;
use crate::{
    Amounts, Cause, Economy, MAX_AMOUNT, Use, family::split_member, inherited::Rename,
    values::add_to,
};

impl Draft<'_> {
    /// Carries out the renames that lie between the player's version and this one.
    pub(super) fn rename(&mut self, economy: &Economy) {
        for Rename { from, to, .. } in economy.inherited.stats.after(self.player.economy) {
            self.rename_stat(from, to);
            self.rename_member_uses(from, to);
        }
        for Rename { from, to, .. } in economy.inherited.actions.after(self.player.economy) {
            self.rename_action(from, to);
        }
    }

    fn rename_stat(&mut self, from: &str, to: &str) {
        let (held, total) = (self.player.held(from), self.player.total(from));
        // The new name may have a hidden balance of its own, and together they may be too much.
        let moved = total.min(self.room_under(MAX_AMOUNT, to).max(0));
        let still_held = held.min(moved);
        // What is held passes through the spendable amount, so that the receipts still add up.
        self.change(from, Cause::Release, held);
        self.change(from, Cause::Rename, -total);
        self.write(to, Cause::Rename, moved, total - moved);
        self.change(to, Cause::Hold, -still_held);

        if let Some(former) = self.player.stats.remove(from) {
            let balance = self.player.stats.entry(to.into()).or_default();
            (balance.tick_ms, balance.fraction) = (former.tick_ms, former.fraction);
            balance.free_until_ms = balance.free_until_ms.max(former.free_until_ms);
        }
        let mut left = still_held;
        let rekey = |amounts: &mut Amounts| {
            if let Some(amount) = amounts.remove(from) {
                add_to(amounts, to, amount);
            }
        };
        for hold in self.player.holds.iter_mut().map(Arc::make_mut) {
            if let Some(amount) = hold.held.get_mut(from) {
                *amount = left.min(*amount);
                left -= *amount;
            }
            let payout = &mut hold.payout;
            [&mut hold.held, &mut hold.promised, &mut payout.reward, &mut payout.free_ms]
                .into_iter()
                .for_each(rekey);
            payout.loot.iter_mut().for_each(|(_, reward)| rekey(reward));
            payout
                .refill
                .iter_mut()
                .filter(|stat| *stat == from)
                .for_each(|stat| *stat = to.into());
        }
    }

    /// For the limits that count for each member of its family.
    fn rename_member_uses(&mut self, from: &str, to: &str) {
        let Some(((family, from), (_, to))) = split_member(from).zip(split_member(to)) else {
            return;
        };
        // An earlier version may be only an outline, which has no actions.
        let (current, version) = (self.rules.current(), self.player.economy);
        let counted_family = |name: &str| {
            let action = current.actions.get(current.action_since(name, version))?;
            action.args.get(action.limit.as_ref()?.each.as_ref()?)?.family.as_deref()
        };
        self.move_uses(&|key| {
            let (name, _) = split_member(key).filter(|(_, member)| *member == from)?;
            counted_family(name).is_none_or(|of| of == family).then(|| format!("{name}.{to}"))
        });
    }

    fn move_uses(&mut self, new_key: &dyn Fn(&str) -> Option<String>) {
        let moved = self.player.uses.keys().filter_map(|key| Some((key.clone(), new_key(key)?)));
        for (from, to) in moved.collect::<Vec<_>>() {
            let Some(former) = self.player.uses.remove(&from) else { continue };
            let own = self.player.uses.get(&to).unwrap_or(&former);
            let (last_ms, times) = (own.last_ms.max(former.last_ms), own.times.max(former.times));
            self.player.uses.insert(to, Use { last_ms, times });
        }
    }

    fn rename_action(&mut self, from: &str, to: &str) {
        self.move_uses(&|key| {
            let member =
                key.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
            Some(format!("{to}{member}"))
        });
        for hold in self.player.holds.iter_mut().filter(|hold| hold.action == from) {
            Arc::make_mut(hold).action = to.into();
        }
    }
}

impl Economy {
    /// The same amounts, with each stat under its present name.
    pub(crate) fn by_present_name(&self, amounts: &Amounts) -> Amounts {
        let mut renamed = Amounts::new();
        amounts
            .iter()
            .for_each(|(stat, amount)| add_to(&mut renamed, self.stat_name(stat), *amount));
        renamed
    }
}
