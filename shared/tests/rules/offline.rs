//! Whatever times a client claims, it gets nothing that an online player could not have.

use proptest::{collection::vec, option, prelude::*, sample::select};
use statledger_shared::{Actor, Command, Detail, End, Kind, Op, Player, Receipt, Refusal};

use crate::{
    generate::{Step, economy, steps},
    properties::{config, receipts_explain_everything},
    table::{HOUR, Table, player},
};

/// What the two players' receipts must agree in. A wait is left out, since it is only advice.
fn substance(receipt: &Receipt) -> Receipt {
    let refusal = receipt.detail.refusal.clone().map(|it| Refusal { ready_at_ms: None, ..it });
    let detail = Detail { arrived_at_ms: None, refusal, ..receipt.detail.clone() };
    Receipt { detail, ..receipt.clone() }
}

fn lasting(mut state: Player) -> Player {
    state.holds.iter_mut().for_each(|hold| std::sync::Arc::make_mut(hold).grace_ms = 0);
    state
}

proptest! {
    #![proptest_config(config())]

    /// The online player has rules without `offline`, and claims no times. The clock is simply at
    /// the instant for which the liar's command got its receipt.
    #[test]
    fn a_liar_reaches_only_what_an_online_player_could(
        source in economy(),
        hours in select(vec![1, 8, 100]),
        steps in steps(),
        lies in vec(option::weighted(0.9, -HOUR..120 * HOUR), 60),
    ) {
        let offline = |source: &str| format!("offline = \"{hours}h\"\n{source}");
        let (mut liar, mut online) = (Table::new(&offline(&source)), Table::new(&source));
        for (step, ago_ms) in steps.into_iter().zip(lies) {
            let op = match step {
                Step::Wait(ms) => {
                    liar.now_ms += ms.abs();
                    continue;
                }
                Step::Publish(source) => {
                    online.now_ms = liar.now_ms;
                    liar.publish(&offline(&source));
                    online.publish(&source);
                    continue;
                }
                Step::Perform { action, quantity, pick, .. } => Op::Perform(liar.request(action, quantity, pick)),
                _ => liar.end_oldest_hold(0, End::Commit, 3),
            };
            let command = Command { actor: Actor::Player, ..liar.command(op) };
            let made_at_ms = ago_ms.map(|ms| liar.now_ms - ms);
            let claimed = Command { made_at_ms, ..command.clone() };
            let receipt = liar.run(0, vec![claimed]).remove(0).unwrap().receipt;

            let earliest_ms = online.now_ms.max(liar.now_ms - hours * HOUR);
            prop_assert!((earliest_ms..=liar.now_ms).contains(&receipt.at_ms));
            let takes_stock = receipt.kind == Kind::Action && !receipt.detail.pools.is_empty();
            prop_assert!(!takes_stock || receipt.at_ms == liar.now_ms);
            online.now_ms = receipt.at_ms;
            online.run(0, vec![command]);
        }
        online.now_ms = liar.now_ms;
        let own = |table: &Table| -> Vec<_> {
            table.receipts.iter().filter(|it| it.player == player(0)).map(|it| substance(it)).collect()
        };
        prop_assert_eq!(own(&liar), own(&online));
        prop_assert_eq!(lasting(liar.state(0)), online.state(0));
        receipts_explain_everything(&liar);
    }
}
