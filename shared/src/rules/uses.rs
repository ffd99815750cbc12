//! Counting uses of an action, for its limit and its cooldown.
//!
//! A limit with `each` counts under the action's name, a dot and the member's, as in `buy.potion`.
//! Uses from before a version added or dropped `each` stay under their keys, and still count.

use super::{Draft, action::Order, scope::Scope};
use crate::{Args, Argument, Limit, Per, Use, family::split_member};

impl Draft<'_> {
    pub(super) fn count_uses(&mut self, &Order { name, action, quantity, inputs, .. }: &Order) {
        if action.limit.is_none() && action.cooldown_ms.is_none() {
            return;
        }
        let (scope, last_ms) = (self.scope_with(inputs), self.player.at_ms);
        let mut own = Use { last_ms, times: 0 };
        if let Some(limit) = &action.limit {
            own.times = scope.counted_under(name, limit);
            let key = member_key(name, limit, inputs.args);
            let of_member = key.map(|key| (scope.counted_under(&key, limit) + quantity, key));
            // Members from earlier periods would otherwise pile up in the player's state.
            let is_over = |(key, last): &(&String, &Use)| {
                is_for_member(key, name) && scope.counted(limit, last) == 0
            };
            let over: Vec<_> =
                self.player.uses.iter().filter(is_over).map(|it| it.0.clone()).collect();
            for key in over {
                self.player.uses.remove(&key);
            }
            match of_member {
                Some((times, key)) => drop(self.player.uses.insert(key, Use { last_ms, times })),
                None => own.times += quantity,
            }
        }
        self.player.uses.insert(name.into(), own);
    }

    /// Forgets an action's cooldown and the uses of its limit.
    #[cfg(feature = "decide")]
    pub(crate) fn clear(&mut self, action: &str) {
        self.player.uses.retain(|key, _| key != action && !is_for_member(key, action));
        self.detail.cleared.push(action.into());
    }
}

impl Scope<'_> {
    /// Uses of the action in the present period of its limit. Where that counts for each member,
    /// they are those of the member in the arguments, or without one those of all.
    pub fn uses(&self, action: &str) -> i64 {
        let limit = self.economy.actions.get(action).and_then(|action| action.limit.as_ref());
        let Some(limit) = limit else { return 0 };
        let unnamed = self.counted_under(action, limit);
        match member_key(action, limit, self.inputs.args) {
            Some(key) => unnamed + self.counted_under(&key, limit),
            None => {
                let uses = self.player.uses.iter().filter(|(key, _)| is_for_member(key, action));
                uses.map(|(_, last)| self.counted(limit, last)).fold(unnamed, i64::saturating_add)
            }
        }
    }

    fn counted_under(&self, key: &str, limit: &Limit) -> i64 {
        self.player.uses.get(key).map_or(0, |last| self.counted(limit, last))
    }

    /// `None` without a limit, or if its number has no value.
    pub fn uses_left(&self, order: &Order) -> Option<i64> {
        let limit = order.action.limit.as_ref()?;
        let is_open = self.is_inside(&limit.per, self.at_ms);
        let times = if is_open { self.amount(&limit.times)? } else { 0 };
        Some((times - self.uses(order.name)).max(0))
    }

    /// Every instant is inside some period, but not inside a window.
    pub fn is_inside(&self, per: &Per, at_ms: i64) -> bool {
        match per {
            Per::Period(_) => true,
            Per::Window(name) => Self { at_ms, ..*self }.stretch(name).is_open,
        }
    }

    fn counted(&self, limit: &Limit, last: &Use) -> i64 {
        let is_same_period = self.economy.next_end_ms(&limit.per, last.last_ms) > self.at_ms;
        // A use from before an opening belongs to one that a new version has moved or removed.
        if is_same_period && self.is_inside(&limit.per, last.last_ms) { last.times } else { 0 }
    }
}

fn member_key(action: &str, limit: &Limit, args: &Args) -> Option<String> {
    match args.get(limit.each.as_ref()?)? {
        Argument::Text(member) => Some(format!("{action}.{member}")),
        Argument::Number(_) => None,
    }
}

fn is_for_member(key: &str, action: &str) -> bool {
    split_member(key).is_some_and(|(of, _)| of == action)
}
