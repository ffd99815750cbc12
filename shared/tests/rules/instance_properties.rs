//! What holds for instances under random play.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, prelude::*};
use statledger_shared::{
    Argument, Caller, End, Op, Outcome, Perform, Player, Transfer, Unseen, api::Checkpoint,
    instances_of, rules,
};

use crate::{
    instances::FORGE,
    properties::config,
    table::{HOUR, MINUTE, START_MS, Table, add, player, reverse, sums},
};

/// Beside the example: loot, holds and runs that make instances, and a stat of one as a cost.
const MORE: &str = r#"
    [instances.pet]
    max = "2 + building.mine"
    stats = { joy = { initial = 3, max = 9 } }
    timers = ["nap"]
    [actions]
    hatch = { hold = { timeout = "20m" }, make.pet.start.nap = "7m" }
    stray = { auto = { every = "47m" }, make.pet = { set.joy = 1 } }
    wake = { auto.after = "$p.nap", args.p = "pet", reward = { "$p.joy" = 2 } }
    tire = { auto.every = "13m", args.p = "pet", cost = { "$p.joy" = 1 }, start = { "$p.nap" = "20m" } }
    leave = { auto = true, args.p = "pet", when = "$p.joy == 0", cost = { "$p" = 1 } }
    walk = { args.p = "pet", hold.timeout = "30m", cost = { "$p.joy" = 1 }, reward.gold = 5 }
    rush = { args.p = "pet", finish = ["$p.nap"] }
    purge = { set = { pet = 0, "gear.worn" = 0 } }
    chest = { loot = [{ weight = 1 }, { weight = 1, each.it = "item", make.gear.of = "$it" }] }"#;

#[derive(Clone, Debug)]
enum Step {
    Wait(i64),
    Act(usize, usize),
    EndHold(End),
    Give(usize),
    Reverse(usize),
}

fn steps(with_operators: bool) -> impl Strategy<Value = Vec<Step>> {
    let operators = u32::from(with_operators);
    let step = prop_oneof![
        3 => (0..25 * MINUTE).prop_map(Step::Wait),
        12 => (any::<u16>(), any::<u16>()).prop_map(|(a, b)| Step::Act(a.into(), b.into())),
        2 => prop_oneof![Just(End::Commit), Just(End::Release)].prop_map(Step::EndHold),
        operators => (0..99_usize).prop_map(Step::Give),
        2 * operators => (0..9_usize).prop_map(Step::Reverse),
    ];
    vec(step, 1..60)
}

fn start(has_offline: bool, has_dice: bool) -> Table {
    let source = format!("{}\n{FORGE}{MORE}", if has_offline { "offline = \"2d\"" } else { "" });
    let source = match has_dice {
        true => source,
        false => source.replace("random(5, 9)", "7").split("chest =").next().unwrap().into(),
    };
    let mut table = Table::new(&source);
    table.send(add(&[("gold", 100_000)]));
    table
}

/// One of the actions that a player may send, with members and instances that `pick` chooses.
fn request(table: &Table, number: usize, pick: usize) -> Perform {
    let economy = table.rules().current();
    let actions: Vec<_> = economy.actions.iter().filter(|it| it.1.is_for_players()).collect();
    let (name, action) = actions[number % actions.len()];
    let mut request = Perform::new(name, 1);
    for (position, (argument, parameter)) in action.args.iter().enumerate() {
        let choices = match (&parameter.family, &parameter.instance) {
            (Some(family), _) => economy.members(family),
            (_, kind) => {
                table.instances(kind.as_ref().unwrap()).into_iter().map(|it| it.id).collect()
            }
        };
        let choice = choices.get((pick + position) % choices.len().max(1));
        request.args.insert(argument.clone(), Argument::Text(choice.cloned().unwrap_or_default()));
    }
    request
}

/// The full names of a player's instances.
fn names(table: &Table, player: &Player) -> Vec<String> {
    let economy = table.rules().current();
    let of_kind = |kind| {
        instances_of(&player.inventory, economy, kind)
            .into_iter()
            .map(move |it| format!("{kind}.{}", it.0))
    };
    economy.instances.keys().flat_map(|kind| of_kind(kind.as_str())).collect()
}

/// What the step sends, once any time has passed.
fn command(table: &mut Table, step: &Step) -> Option<Op> {
    Some(match *step {
        Step::Wait(ms) => {
            table.now_ms += ms;
            return None;
        }
        Step::Act(number, pick) => Op::Perform(request(table, number, pick)),
        Step::EndHold(end) => table.end_oldest_hold(0, end, 0),
        Step::Give(pick) => {
            let owned = names(table, &table.state(0));
            let name = owned.get(pick % owned.len().max(1))?;
            Op::Transfer(Transfer { to: player(1), amounts: sums([(name, 1)]) })
        }
        Step::Reverse(back) => reverse(
            table.receipts.iter().rev().filter(|it| it.player == player(0)).nth(back)?,
            back % 2 == 0,
        ),
    })
}

fn play(mut table: Table, steps: &[Step]) -> Table {
    for step in steps {
        match command(&mut table, step) {
            Some(op @ (Op::Transfer(_) | Op::Reverse(_))) => drop(table.send(op)),
            Some(op) => drop(table.play(op)),
            None => {}
        }
    }
    table
}

fn seen(table: &Table) -> impl PartialEq + std::fmt::Debug + use<> {
    let view = table.view();
    let kinds = ["gear", "field", "job", "pet"].map(|kind| table.instances(kind));
    (kinds, view.stats, view.values, view.families, view.holds.len())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_instance_exists_once_and_its_receipts_explain_it(has_offline in any::<bool>(), steps in steps(true)) {
        let table = play(start(has_offline, true), &steps);
        let mut all = BTreeSet::new();
        for number in 0..2 {
            let (mut sums, stored) = (Checkpoint::default(), table.stored(number));
            for receipt in table.receipts.iter().filter(|it| it.player == player(number)) {
                prop_assert_eq!(sums.fold(receipt), Vec::<String>::new());
            }
            prop_assert_eq!(sums.compare(stored.version, stored), Vec::<String>::new());
            let owned = names(&table, stored);
            let stats = stored.inventory.members().map(|it| it.0).chain(stored.timers.keys().map(String::as_str));
            for name in stats.filter(|name| table.rules().current().kind_of(name).is_some()) {
                prop_assert!(owned.iter().any(|it| name.starts_with(it)), "{} is left over", name);
            }
            prop_assert!(owned.into_iter().all(|name| stored.total(&name) == 1 && all.insert(name)));
        }
    }

    #[test]
    fn without_operators_no_kind_passes_its_max(steps in steps(false)) {
        let table = play(start(false, true), &steps);
        let [mines] = table.amounts(["building.mine"]);
        for (kind, max) in BTreeMap::from([("gear", 5), ("field", 3), ("job", 5), ("pet", 2 + mines)]) {
            prop_assert!(table.instances(kind).len() as i64 <= max, "{}", kind);
        }
    }

    #[test]
    fn the_predicted_id_is_the_real_one(steps in steps(true), number in 0..99_usize, pick in 0..9_usize) {
        let mut table = play(start(false, true), &steps);
        let request = request(&table, number, pick);
        let (state, command) = (table.view().state, table.command(Op::Perform(request.clone())));
        let client = table.rules().salted(state.salt.unwrap());
        let mut draft = client.draft(state.into(), table.now_ms);
        let predicted = rules::perform(&mut draft, command.id, &request, Caller::Player, &mut Unseen);
        let predicted = predicted.map(|()| names(&table, draft.player()));
        table.run(0, vec![command]);
        let real = names(&table, &table.state(0));
        prop_assert!(predicted.into_iter().flatten().all(|name| real.contains(&name)));
    }

    #[test]
    fn one_step_equals_many(steps in steps(false), waits in vec(0..2 * HOUR, 1..10)) {
        let mut at_once = play(start(false, false), &steps);
        let mut often = at_once.clone();
        for wait_ms in waits {
            often.now_ms += wait_ms;
            often.store_runs();
        }
        at_once.now_ms = often.now_ms;
        prop_assert_eq!(seen(&at_once), seen(&often));
    }

    #[test]
    fn offline_play_gives_the_same_instances(steps in steps(false)) {
        let mut online = start(true, false);
        let mut offline = online.clone();
        offline.now_ms += 30 * HOUR;
        for step in &steps {
            if let Some(op) = command(&mut online, step) {
                offline.play_at(online.now_ms - START_MS, op.clone());
                online.play(op);
            }
        }
        online.now_ms = offline.now_ms;
        prop_assert_eq!(seen(&online), seen(&offline));
    }

    #[test]
    fn a_reversal_at_once_restores_exactly(steps in steps(true), number in 0..99_usize, pick in 0..9_usize) {
        let mut table = play(start(false, true), &steps);
        table.play(Op::Perform(Perform::new("none", 1)));
        let before = seen(&table);
        let receipt = table.play(Op::Perform(request(&table, number, pick)));
        let broke_hold = table.receipts.last().is_some_and(|last| last.id != receipt.id);
        if table.send(reverse(&receipt, false)).outcome == Outcome::Applied && !broke_hold {
            prop_assert_eq!(seen(&table), before, "{:?}", receipt);
        }
    }
}
