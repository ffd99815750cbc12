//! Timers as amounts, so that a mix has a `start` for each `finish`, and a `finish` for each run after
//! it. Their names are in parentheses, as no stat's can be.

use statledger_shared::Economy;

use crate::warnings::loops::listing::Move;

pub fn changes(economy: &Economy, Move { name, action, .. }: &Move) -> Vec<(String, f64)> {
    let mut changes = Vec::new();
    for (waiter, _, auto) in economy.automatic_actions() {
        let Some(timer) = economy.awaited_timer(auto) else { continue };
        let [running, due] = ["running", "due"].map(|state| format!("({state} {waiter})"));
        changes.extend(action.start_ms.contains_key(timer).then(|| (running.clone(), 1.0)));
        if action.finish.contains(timer) {
            changes.extend([(running, -1.0), (due.clone(), 1.0)]);
        }
        changes.extend((waiter == name).then_some((due, -1.0)));
    }
    changes
}
