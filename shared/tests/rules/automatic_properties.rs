//! What holds for automatic actions in random economies.

use proptest::{collection::vec, prelude::*};
use statledger_shared::{AUTO_STEPS, Caller, Op, Outcome, Unseen, file, rules};

use crate::{
    generate::{ACTIONS, STATS, Step, automatic_economy, economy, run_keys, steps, wait_ms},
    properties::{config, play, receipts_explain_everything, timeless},
    table::{HOUR, MINUTE, START_MS, Table, perform, reverse},
};

/// A version from the generator of steps would have no automatic actions.
fn under_one_version(mut steps: Vec<Step>) -> Vec<Step> {
    steps.retain(|step| !matches!(step, Step::Publish(_)));
    steps
}

fn with_offline(source: String, has_offline: bool) -> String {
    if has_offline { format!("offline = \"8h\"\n{source}") } else { source }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_receipts_account_for_every_unit(
        source in automatic_economy(true),
        has_offline in any::<bool>(),
        steps in steps(),
    ) {
        let mut table = play(&with_offline(source, has_offline), steps);
        table.store_runs();
        receipts_explain_everything(&table);
        prop_assert!(table.stored(0).automatic.steps <= AUTO_STEPS);
    }

    #[test]
    fn without_dice_one_step_equals_many(
        source in automatic_economy(false),
        later in automatic_economy(false),
        has_offline in any::<bool>(),
        steps in steps(),
        waits in vec(wait_ms(), 1..12),
    ) {
        let mut at_once = play(&with_offline(source, has_offline), under_one_version(steps));
        at_once.now_ms += 60 * 600_000;
        let mut often = at_once.clone();
        for (index, wait_ms) in waits.iter().enumerate() {
            for table in [&mut at_once, &mut often] {
                table.now_ms += wait_ms;
                if index == waits.len() / 2 {
                    table.publish(&with_offline(later.clone(), has_offline));
                }
            }
            often.store_runs();
        }
        let state = |table: &Table| statledger_shared::Player { arrived_ms: None, ..table.state(0) };
        prop_assert_eq!(timeless(state(&at_once)), timeless(state(&often)));
    }

    #[test]
    fn commands_from_offline_play_give_what_they_would_have_given_online(
        source in automatic_economy(false),
        plays in vec((0..40 * MINUTE, 0..4_usize), 1..12),
    ) {
        let mut online = Table::new(&with_offline(source, true));
        let mut offline = online.clone();
        offline.now_ms += 8 * HOUR;
        for (wait_ms, pick) in plays {
            online.now_ms += wait_ms;
            let action = online.rules().current().actions.get(ACTIONS[pick]);
            if action.is_some_and(|action| !action.on_arrival && !action.draws_dice()) {
                let op = Op::Perform(online.request(ACTIONS[pick], 1, pick));
                offline.play_at(online.now_ms - START_MS, op.clone());
                online.play(op);
            }
        }
        online.now_ms = offline.now_ms;
        let state = |table: &Table| statledger_shared::Player { arrived_ms: None, ..table.state(0) };
        prop_assert_eq!(timeless(state(&online)), timeless(state(&offline)));
    }

    #[test]
    fn a_run_gives_what_the_same_action_would_if_it_were_sent(source in economy(), keys in run_keys(false)) {
        // With `overflow` written, a reward is cut whether or not it is bought.
        let cut = |source: String, stat| source.replace(&format!("[stats.{stat}]\n"), &format!("[stats.{stat}]\noverflow = \"cut\"\n"));
        let source = source.replace("overflow = \"cut\"\n", "").replace("overflow = \"refuse\"\n", "");
        let source = ["a", "b", "level"].into_iter().fold(source, cut)
            .replace("families.gem = { ", "periods.shift.every = \"5h\"\nfamilies.gem = { overflow = \"cut\", ");
        let [automatic, sent] = ["auto.every = \"47m\"\n", ""].map(|auto| format!("{source}[actions.run]\n{auto}{keys}"));
        // A command that changes nothing still uses up its limit and its cooldown.
        if file::parse(&automatic).is_ok() && !keys.contains("limit") && !keys.contains("cooldown") {
            let (mut automatic, mut sent) = (Table::new(&automatic), Table::new(&sent));
            for _ in 0..60 {
                sent.now_ms += 47 * MINUTE;
                sent.send(perform("run", 1));
            }
            automatic.now_ms = sent.now_ms;
            let has_set = keys.contains("set = { a");
            prop_assert!(has_set || automatic.amounts(STATS) == sent.amounts(STATS));
            prop_assert!(has_set || automatic.state(0).timers == sent.state(0).timers);
        }
    }

    #[test]
    fn a_wait_and_a_forecast_are_never_wrong(source in automatic_economy(true), steps in steps()) {
        let mut table = play(&source, under_one_version(steps));
        table.now_ms = table.now_ms.max(table.stored(0).at_ms);
        table.store_runs();
        let at = |at_ms, dice| {
            let mut later = table.clone();
            (later.now_ms, later.dice) = (at_ms, dice);
            later.store_runs();
            later.state(0)
        };
        for action in ACTIONS {
            let request = table.request(action, 1, 5);
            let check = |at_ms, dice| rules::check(&table.rules().draft(at(at_ms, dice), at_ms), &request, Caller::Server, &Unseen);
            if let Err(Some(ready_ms)) = check(table.now_ms, 0).map_err(|refusal| refusal.ready_at_ms) {
                prop_assert!((0..3).all(|dice| check(ready_ms, dice).is_ok()), "{}", action);
                let wait_ms = ready_ms - 1 - table.now_ms;
                prop_assert!((1..=8).all(|part| check(table.now_ms + wait_ms * part / 8, part as u8).is_err()), "{}", action);
            }
        }
        for (name, stat) in table.view().stats.iter().filter(|_| table.stored(0).holds.is_empty()) {
            if let Some(next_ms) = stat.next_at_ms {
                prop_assert!(at(next_ms - 1, 1).amount(name) <= stat.amount, "{}", name);
            }
        }
    }

    #[test]
    fn a_reversal_at_once_restores_every_total(source in automatic_economy(true), steps in steps()) {
        let mut table = play(&source, under_one_version(steps));
        table.store_runs();
        for action in ACTIONS {
            let mut table = table.clone();
            let totals = |table: &Table| STATS.map(|stat| table.state(0).total(stat));
            let (before, receipt) = (totals(&table), table.send(Op::Perform(table.request(action, 1, 6))));
            let broke_hold = table.receipts.last().is_some_and(|last| last.id != receipt.id);
            let is_undone = table.send(reverse(&receipt, false)).outcome == Outcome::Applied;
            prop_assert!(broke_hold || !is_undone || totals(&table) == before, "{:?}", receipt);
        }
    }
}
