//! The confirmed state with the pending commands on top.

use statledger_shared::{Caller, Draft, Player, Refusal, Rules, Unseen};
use uuid::Uuid;

use crate::outbox::{Entry, Op};

/// The player at `now_ms` if every pending command arrived then, each judged as the server would.
pub(crate) fn predict<'e>(
    rules: Rules<'e>,
    confirmed: &Player,
    pending: &[Entry],
    now_ms: i64,
) -> Draft<'e> {
    let mut player = confirmed.clone();
    for entry in pending {
        let made_at_ms = entry.made_at_ms.filter(|_| !needs_network(rules, &player, &entry.op));
        let at_ms = rules.judged_at_ms(&player, made_at_ms, now_ms);
        let mut draft = rules.draft(player, at_ms);
        // One that would now be refused changes nothing, and the server still gets the last word.
        match &entry.op {
            Op::Perform(perform) => {
                drop(draft.attempt(entry.id, perform, Caller::Player, &mut Unseen))
            }
            op => drop(apply(&mut draft, entry.id, op)),
        }
        player = draft.into_player();
    }
    rules.draft(player, now_ms)
}

/// Whether the command is judged on arrival, whenever it was made.
pub(crate) fn needs_network(rules: Rules, player: &Player, op: &Op) -> bool {
    match op {
        Op::Perform(perform) => rules.current().needs_network(&perform.action),
        Op::EndHold(hold, ..) => player.hold_needs_network(*hold),
        Op::Unknown => false,
    }
}

pub(crate) fn apply(draft: &mut Draft, id: Uuid, op: &Op) -> Result<(), Refusal> {
    match op {
        Op::Perform(perform) => draft.perform(id, perform, Caller::Player, &mut Unseen),
        Op::EndHold(hold, end, args) => {
            draft.end_hold(*hold, *end, args, Caller::Player, &mut Unseen)
        }
        Op::Unknown => Ok(()),
    }
}
