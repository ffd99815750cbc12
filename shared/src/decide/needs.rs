//! Whether the facts at hand are enough for a request.

use super::{Needs, Request, Standing, judge::Judge};
use crate::{Amounts, Op, PlayerId};

impl Judge<'_> {
    /// Makes sure that the request's commands will touch nothing that was not loaded, and ends
    /// other players' due holds where their stock is wanted.
    pub(super) fn prepare(&mut self, request: &Request) -> Result<(), Needs> {
        let mut needs = Needs::default();
        let mut demand = Amounts::new();
        self.add_due_pools(&request.player, &mut needs);

        let account = &self.facts.accounts[&request.player];
        let player = account.standing.active(&request.player).ok();
        // A repeat changes nothing, so it never takes a group off the fast path.
        for command in request.commands.iter().filter(|c| !account.receipts.contains_key(&c.id)) {
            match &command.op {
                Op::Perform(perform) => {
                    let action = self.rules.current().actions.get(&perform.action);
                    for (pool, each) in action.iter().flat_map(|action| &action.take) {
                        let wanted = demand.entry(pool.clone()).or_default();
                        *wanted = wanted.saturating_add(each.saturating_mul(perform.quantity));
                    }
                }
                Op::EndHold { hold, .. } => {
                    let holds = player.iter().flat_map(|player| &player.holds);
                    let ended = holds.filter(|open| open.id == *hold);
                    needs.pools.extend(ended.flat_map(|open| open.take.keys().cloned()));
                }
                Op::Transfer { to, .. } => {
                    needs.players.insert(to.clone());
                    self.add_due_pools(to, &mut needs);
                }
                Op::Adjust { .. } | Op::Reverse { .. } | Op::Freeze | Op::Unfreeze => {}
            }
        }
        needs.pools.extend(demand.keys().cloned());
        if let Some(player) = player.filter(|_| request.erased_by.is_some()) {
            needs.players.insert(request.player.clone());
            needs.pools.extend(player.taken.keys().cloned());
        }
        if !self.has(&needs) {
            return Err(needs);
        }
        for (pool, wanted) in demand {
            self.reclaim(&pool, wanted, &needs)?;
        }
        Ok(())
    }

    /// Ends due holds on a pool until it can meet the demand or none are left.
    fn reclaim(&mut self, pool: &str, wanted: i64, needs: &Needs) -> Result<(), Needs> {
        let mut missing = needs.clone();
        for holder in self.facts.pools[pool].lapsed.clone() {
            if self.facts.pools[pool].remaining >= wanted {
                break;
            }
            let mut own = Needs { players: [holder.clone()].into(), ..Needs::default() };
            self.add_due_pools(&holder, &mut own);
            if self.has(&own) {
                self.time_out(&holder);
            } else {
                missing.pools.extend(own.pools);
                missing.players.extend(own.players);
            }
        }
        let enough = self.facts.pools[pool].remaining >= wanted;
        if enough || self.has(&missing) { Ok(()) } else { Err(missing) }
    }

    fn add_due_pools(&self, id: &PlayerId, needs: &mut Needs) {
        let standing = self.facts.accounts.get(id).map(|account| &account.standing);
        if let Some(Standing::Active(player)) = standing {
            let now_ms = self.rules.time_of(player, self.facts.now_ms);
            let due = player.holds.iter().filter(|hold| hold.expires_at_ms <= now_ms);
            needs.pools.extend(due.flat_map(|hold| hold.take.keys().cloned()));
        }
    }

    fn has(&self, needs: &Needs) -> bool {
        (self.facts.atomic || *needs == Needs::default())
            && needs.pools.iter().all(|pool| self.facts.pools.contains_key(pool))
            && needs.players.iter().all(|player| self.facts.accounts.contains_key(player))
    }
}
