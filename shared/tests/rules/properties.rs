use std::{collections::BTreeMap, sync::Arc};

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use statledger_shared::{
    Actor, Adjust, Amounts, Balance, Caller, Cause, Command, Formula, Kind, MAX_AMOUNT, Op,
    Outcome, Overflow, Player, Receipt, Reverse, Transfer, Unseen, rules,
};

use crate::{
    generate::{ACTIONS, STATS, Step, economy, steps, wait_ms},
    table::{DAY, Table, perform, player, reverse},
};

/// Plays the steps. A repeat must get the first answer and write nothing.
pub fn play(source: &str, steps: Vec<Step>) -> Table {
    let mut table = Table::new(source);
    let mut sent: Vec<(usize, Command)> = Vec::new();
    for step in steps {
        let one = |stat: &str, amount| Amounts::from([(stat.into(), amount)]);
        let (number, op) = match step {
            Step::Wait(ms) => {
                table.now_ms += ms;
                continue;
            }
            Step::Publish(source) => {
                // The store keeps versions in order of time even when its clock steps back.
                table.now_ms = table.now_ms.max(table.rules().current().since_ms);
                table.publish(&source);
                continue;
            }
            Step::Repeat { .. } | Step::Reverse { .. } if sent.is_empty() => continue,
            Step::Repeat { pick } => {
                let (number, command) = sent[pick % sent.len()].clone();
                let first = table.receipts.iter().find(|r| r.id == command.id).unwrap().clone();
                let again = table.run(number, vec![command]).remove(0).unwrap();
                assert!(again.replayed);
                assert_eq!(again.receipt, first);
                continue;
            }
            Step::Reverse { pick, partial } => {
                let (number, command) = &sent[pick % sent.len()];
                (
                    *number,
                    Op::Reverse(Reverse { receipt: command.id, partial, ..Reverse::default() }),
                )
            }
            Step::Perform { player, action, quantity, pick } => {
                (player, Op::Perform(table.request(action, quantity, pick)))
            }
            Step::EndHold { player, end, pick } => {
                (player, table.end_oldest_hold(player, end, pick))
            }
            Step::Adjust { player, stat, add } => {
                (player, Op::Adjust(Adjust { add: one(stat, add), ..Adjust::default() }))
            }
            Step::Transfer { from, stat, amount } => {
                (from, Op::Transfer(Transfer { to: player(1 - from), amounts: one(stat, amount) }))
            }
        };
        let mut command = table.command(op);
        if matches!(command.op, Op::Perform(_)) {
            command.actor = Actor::Player;
        }
        assert!(!table.run(number, vec![command.clone()]).remove(0).unwrap().replayed);
        assert!(table.pools.values().all(|remaining| *remaining >= 0));
        sent.push((number, command));
    }
    table
}

/// Which stats are packed depends on when commands came, and changes no amount.
pub fn timeless(mut state: Player) -> ([i64; 5], Player) {
    let idle = (0..40).map(|number| format!("idle{number}"));
    for stat in idle.chain(STATS[..3].iter().map(|stat| stat.to_string())) {
        let amount = state.amount(&stat);
        state.stats.entry(stat).or_insert(Balance { amount, ..Balance::default() });
    }
    let members = STATS.map(|stat| state.amount(stat));
    // This counts in receipts.
    state.automatic.used_time.clear();
    (members, Player { version: 0, earlier_activity: None, inventory: Default::default(), ..state })
}

pub fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    ProptestConfig {
        cases: std::env::var("CASES").map_or(120, |cases| cases.parse().unwrap()),
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_receipts_account_for_every_unit_and_none_is_negative(source in economy(), steps in steps()) {
        receipts_explain_everything(&play(&source, steps));
    }

    #[test]
    fn catching_up_in_one_step_equals_catching_up_in_many(
        source in economy(),
        steps in steps(),
        later in economy(),
        waits in vec(wait_ms(), 1..12),
    ) {
        let mut at_once = play(&source, steps);
        // Past every receipt, also one from before the clock stepped back.
        at_once.now_ms += 60 * 600_000;
        let mut often = at_once.clone();
        for (index, wait_ms) in waits.iter().enumerate() {
            for table in [&mut at_once, &mut often] {
                table.now_ms += wait_ms;
                if index == waits.len() / 2 {
                    table.publish(&later);
                }
            }
            often.send(perform("nothing", 1));
        }
        prop_assert_eq!(timeless(at_once.state(0)), timeless(often.state(0)));
    }

    #[test]
    fn an_action_passes_at_its_ready_time_and_not_before(source in economy(), steps in steps()) {
        let table = play(&source, steps);
        let rules = format!("{:?}", table.rules().current().stats);
        for action in ACTIONS {
            let rules = format!("{rules}{:?}", table.rules().current().actions.get(action));
            let is_plain = !rules.contains("Written") && !rules.contains("Window");
            let request = table.request(action, 1, 5);
            let check = |at_ms| {
                let draft = table.rules().draft(table.stored(0).clone(), at_ms);
                rules::check(&draft, &request, Caller::Server, &Unseen)
            };
            match check(table.now_ms).map_err(|refusal| refusal.ready_at_ms) {
                Ok(()) => {}
                Err(Some(ready_ms)) => {
                    prop_assert_eq!(check(ready_ms), Ok(()));
                    let wait_ms = ready_ms - 1 - table.now_ms;
                    prop_assert!((1..=8).all(|part| check(table.now_ms + wait_ms * part / 8).is_err()));
                }
                // With formulas, no answer may also mean that it is not certain.
                Err(None) if is_plain => prop_assert!(check(table.now_ms + 30 * DAY).is_err()),
                Err(None) => {}
            }
        }
    }

    #[test]
    fn what_is_bought_is_never_cut_and_no_hold_pays_for_less_than_its_cost(source in economy(), steps in steps()) {
        let table = play(&source, steps);
        let applied = || table.receipts.iter().filter(|receipt| receipt.outcome == Outcome::Applied);
        let paid = |receipt: &Receipt, cause| -> Amounts {
            let mut paid = Amounts::new();
            for change in receipt.changes[receipt.detail.accrued..].iter().filter(|it| it.cause == cause) {
                *paid.entry(change.stat.clone()).or_default() -= change.delta;
            }
            paid
        };
        for start in applied().filter(|receipt| receipt.kind == Kind::Action) {
            let economy = &table.economies[start.economy as usize - 1];
            let action = &economy.actions[start.detail.action.as_ref().unwrap()];
            let is_commit = |end: &&Arc<Receipt>| end.kind == Kind::Commit && end.detail.hold == Some(start.id);
            let end = applied().find(is_commit);
            if let Some(end) = end.filter(|_| !action.hold.unwrap().refund) {
                prop_assert_eq!(&end.detail.spent, &paid(start, Cause::Hold));
            }
            let price = paid(start, if action.hold.is_some() { Cause::Hold } else { Cause::Cost });
            let is_bought = !action.take.is_empty() || price.keys().any(|stat| economy.is_currency(stat));
            let is_fixed = !format!("{action:?}").contains("Random") && action.commit_args.is_empty();
            for change in end.unwrap_or(start).changes.iter().filter(|it| it.cause == Cause::Reward) {
                let may_cut = economy.bound(&change.stat).is_some_and(|(_, overflow)| overflow == Some(Overflow::Cut));
                prop_assert!(change.lost == 0 || may_cut || !(is_bought && is_fixed), "{:?}", start);
            }
        }
    }

    #[test]
    fn a_reversal_at_once_restores_every_total(source in economy(), steps in steps()) {
        let table = play(&source, steps);
        for action in ACTIONS {
            let mut table = table.clone();
            let totals = |table: &Table| STATS.map(|stat| table.state(0).total(stat));
            let (before, receipt) = (totals(&table), table.send(Op::Perform(table.request(action, 1, 6))));
            let is_undone = table.send(reverse(&receipt, false)).outcome == Outcome::Applied;
            prop_assert!(!is_undone || totals(&table) == before, "{:?}", receipt);
        }
    }

    #[test]
    fn no_refusal_depends_on_a_roll(source in economy(), steps in steps()) {
        let table = play(&source, steps);
        for (action, quantity) in ACTIONS.into_iter().flat_map(|action| [(action, 1), (action, 3)]) {
            let refusal = |dice| {
                let mut table = table.clone();
                table.dice = dice;
                table.play(Op::Perform(table.request(action, quantity, 2))).detail.refusal.clone()
            };
            prop_assert!((1..4).all(|dice| refusal(dice) == refusal(0)));
        }
    }

    #[test]
    fn a_quantity_equals_as_many_single_commands(source in economy(), steps in steps()) {
        let table = play(&source, steps);
        for (name, action) in &table.rules().current().actions {
            let is_random = format!("{action:?}").contains("Random") || !action.loot.is_empty();
            let applies_once = action.cooldown_ms.is_some() || action.hold.is_some() || !action.requires.is_empty();
            if is_random || applies_once || action.max_quantity < 3 {
                continue;
            }
            let (mut at_once, mut singly) = (table.clone(), table.clone());
            let times = |quantity| Op::Perform(table.request(name, quantity, 1));
            let passes = at_once.play(times(3)).outcome == Outcome::Applied;
            let all_pass = (0..3).all(|_| singly.play(times(1)).outcome == Outcome::Applied);
            // A multiplication takes the whole price first and refills last, as release 0.1.0 did.
            let refills_reward = action.refill.iter().any(|stat| action.reward.contains_key(stat));
            let is_own_price = |stat| action.reward.contains_key(stat) || action.refill.contains(stat) || action.free_ms.contains_key(stat);
            if action.unit_by_unit || !(refills_reward || action.cost.keys().any(is_own_price)) {
                prop_assert_eq!(passes, all_pass, "{}", name);
                let totals = |table: &Table| (table.amounts(STATS), table.state(0).timers, table.state(0).uses);
                prop_assert!(!passes || totals(&at_once) == totals(&singly), "{}", name);
            }
        }
    }
}

pub fn receipts_explain_everything(table: &Table) {
    let (mut stock, mut transferred) = (5, 0);
    for number in 0..2 {
        let (mut amounts, mut held) = (BTreeMap::<_, i64>::new(), BTreeMap::<_, i64>::new());
        let (mut last_ms, mut seq, mut ended) = (0, 0, Vec::new());
        for receipt in table.receipts.iter().filter(|receipt| receipt.player == player(number)) {
            let (detail, economy) =
                (&receipt.detail, &table.economies[receipt.economy as usize - 1]);
            assert_eq!(receipt.seq, seq + 1);
            assert!(receipt.arrival_ms() >= last_ms);
            (seq, last_ms) = (receipt.seq, receipt.arrival_ms());
            if receipt.outcome == Outcome::Refused {
                assert_eq!(detail.accrued, receipt.changes.len(), "a refusal changed something");
                assert!(
                    detail.pools.is_empty() && detail.counts.is_empty() && detail.spent.is_empty()
                );
            } else if let Some(hold) = detail.hold.filter(|_| receipt.kind != Kind::Action) {
                assert!(!ended.contains(&hold), "a hold ended twice");
                ended.push(hold);
            }
            for (stat, spent) in &detail.spent {
                *held.entry(stat.as_str()).or_default() -= spent;
            }
            for (index, change) in receipt.changes.iter().enumerate() {
                let stat = change.stat.as_str();
                let amount = amounts.entry(stat).or_default();
                *amount += change.delta;
                assert_eq!(*amount, change.balance);
                assert!(
                    (0..=MAX_AMOUNT).contains(amount) && (0..=MAX_AMOUNT).contains(&change.lost)
                );
                let held = held.entry(stat).or_default();
                match change.cause {
                    Cause::Hold | Cause::Release => *held -= change.delta,
                    _ if change.delta > 0
                        && index >= detail.accrued
                        && change.cause != Cause::Auto =>
                    {
                        let max = match economy.stats.get(stat).map(|stat| &stat.max) {
                            Some(Formula::Fixed(max)) => *max,
                            _ => MAX_AMOUNT,
                        };
                        // A commit gives what it promised under an earlier `max`, and a balance
                        // that leaves out what time did may leave out a loss.
                        let may_pass = receipt.kind == Kind::Commit && receipt.economy > 1
                            || detail.accrued_until_ms.is_some();
                        assert!(may_pass || *amount + *held <= max, "{receipt:?} passed max");
                    }
                    _ => {}
                }
                transferred += if change.cause == Cause::Transfer { change.delta } else { 0 };
            }
            stock += detail.pools.get("stock").unwrap_or(&0);
        }
        let state = table.stored(number);
        assert_eq!(state.version, seq);
        for stat in STATS {
            assert_eq!(state.balance(stat), *amounts.get(stat).unwrap_or(&0));
            assert_eq!(state.held(stat), *held.get(stat).unwrap_or(&0));
        }
    }
    let taken: i64 = (0..2).filter_map(|number| table.stored(number).taken.get("stock")).sum();
    assert_eq!((table.pools["stock"], taken, transferred), (stock, 5 - stock, 0));
}
