use statledger_shared::{
    Adjust, Amounts, End, EndHold, Op, Perform, RefusalCode, Reverse, SetFrozen, Transfer,
    decide::fingerprint,
};
use uuid::Uuid;

use crate::table::{MINUTE, START_MS, Table, perform, player};

fn energy(every: &str, more: &str) -> String {
    format!(
        "[stats.energy]\ninitial = 10\ncap = 10\nregen = {{ amount = 3, every = \"{every}\" }}\n\
         [actions.spend]\ncost = {{ energy = 1 }}\nmax_quantity = 10\n{more}"
    )
}

#[test]
fn a_new_interval_keeps_the_earned_fraction_of_a_tick() {
    for (every, wait_minutes) in [("50m", 10), ("5s", 0)] {
        let mut table = Table::new(&energy("5m", ""));
        table.send(perform("spend", 10));
        table.now_ms += 9 * MINUTE;
        table.publish(&energy(every, ""));
        let view = table.rules().view(&player(0), table.stored(0), table.now_ms);
        assert_eq!(view.stats["energy"].amount, 3);
        let wait_ms = (wait_minutes * MINUTE).max(1000);
        assert_eq!(view.stats["energy"].next_at_ms, Some(table.now_ms + wait_ms));
    }
}

#[test]
fn a_wait_that_outlasts_the_free_time_includes_the_cost() {
    let free = "[actions.boost]\nfree = { energy = \"1m\" }\n\
                [actions.raid]\ncost = { energy = 6 }\ncooldown = \"2m\"";
    let mut table = Table::new(&energy("5m", free));
    table.send(perform("spend", 10));
    table.send(perform("boost", 1));
    table.send(perform("raid", 1));
    let refusal = table.send(perform("raid", 1)).detail.refusal.clone().unwrap();
    assert_eq!(refusal.code, RefusalCode::CoolingDown);
    assert_eq!(refusal.ready_at_ms, Some(START_MS + 10 * MINUTE));
}

#[test]
fn a_reversal_leaves_a_refill_that_time_made_and_undoes_one_that_was_bought() {
    let source = "[stats.a]\ncap = 3\nrefill = \"day\"\n[stats.b]\ncap = 5\n\
                  [actions.buy]\nrefill = [\"b\"]";
    let mut table = Table::new(source);
    table.now_ms += 24 * 60 * MINUTE;
    let bought = table.send(perform("buy", 1));
    assert_eq!((table.state(0).amount("a"), table.state(0).amount("b")), (3, 5));
    table.send(Op::Reverse(Reverse { receipt: bought.id, ..Reverse::default() }));
    assert_eq!((table.state(0).amount("a"), table.state(0).amount("b")), (3, 0));
}

/// Stored receipts hold these, so a change would turn every repeat into `id_reused`.
#[test]
fn fingerprints_never_change() {
    let gold = || Amounts::from([("gold".into(), 5)]);
    let ops = [
        perform("quest", 1),
        Op::Perform(Perform { max_cost: Some(gold()), ..Perform::new("quest", 2) }),
        Op::EndHold(EndHold::new(Uuid::max(), End::Commit)),
        Op::Adjust(Adjust { add: gold(), ..Adjust::default() }),
        Op::Reverse(Reverse { receipt: Uuid::max(), partial: true, ..Reverse::default() }),
        Op::Transfer(Transfer { to: player(1), amounts: gold() }),
        Op::SetFrozen(SetFrozen::Freeze),
        Op::SetFrozen(SetFrozen::Unfreeze),
    ];
    assert_eq!(
        ops.each_ref().map(fingerprint),
        [
            -2775999149483174289,
            -385427019107033049,
            3861855967967569354,
            -1076621617163456994,
            1664102737688159782,
            3707826292988976381,
            8881634631981358356,
            -6974527112615076889
        ]
    );
}
