//! Whatever times a client claims, it gets nothing that an online player could not have.

use proptest::{collection::vec, option, prelude::*, sample::select};
use statledger_shared::{
    Actor, Command, Detail, End, Kind, Op, Player, Receipt, Refusal, RefusalCode as Code, Transfer,
};

use crate::{
    generate::{STATS, Step, economy, steps},
    properties::{config, play, receipts_explain_everything},
    table::{DAY, HOUR, MINUTE, START_MS, Table, add, code, commit, perform, player},
};

const MINE: &str = r#"offline = "8h"
    values.yield = 1
    stats.gold = { max = 1000 }
    stats.energy = { cap = 60, regen = { amount = 1, every = "1m" } }
    stats.gems = {}
    actions.dig = { cooldown = "1m", reward.gold = "yield" }
    actions.run = { cost.energy = 30 }
    actions.cave = { reward.gold = 5, hold.timeout = "10m" }
    actions.pack = { caller = "server", reward.gems = 5 }
    actions.interest = { caller = "server", reward.gems = "1 + gold" }"#;

/// How many of forty digs count, which were made in the first forty minutes and arrive after this.
fn digs_that_count(meanwhile: impl FnOnce(&mut Table)) -> usize {
    let mut table = Table::new(MINE);
    table.now_ms += HOUR;
    meanwhile(&mut table);
    table.now_ms += HOUR;
    let digs: Vec<_> = (0..40).map(|n| table.play_at(n * MINUTE, perform("dig", 1))).collect();
    digs.iter().filter(|dig| code(dig).is_none()).count()
}

#[test]
fn a_keys_command_that_is_refused_or_only_adds_leaves_offline_play_standing() {
    for op in [add(&[("gold", 5)]), add(&[("gold", -5)]), perform("pack", 1)] {
        assert_eq!(digs_that_count(|table| drop(table.send(op.clone()))), 40, "{op:?}");
    }
    let receives = |table: &mut Table| {
        let transfer = Transfer { to: player(0), amounts: [("energy".into(), 5)].into() };
        let command = table.command(Op::Transfer(transfer));
        assert_eq!(code(&table.run(1, vec![command]).remove(0).unwrap().receipt), None);
    };
    assert_eq!(digs_that_count(receives), 40);
    for op in [add(&[("energy", -5)]), perform("interest", 1)] {
        assert_eq!(digs_that_count(|table| drop(table.send(op.clone()))), 1, "{op:?}");
    }
}

#[test]
fn a_version_moves_only_the_actions_whose_rules_or_inputs_it_changes() {
    for (old, new, count) in [
        ("gems = 5", "gems = 6", 40),
        ("every = \"1m\"", "every = \"2m\"", 40),
        ("stats.gems = {}", "stats.gems = {}\nstats.new.initial = 1", 40),
        ("cooldown = \"1m\"", "cooldown = \"1m\", meta.icon = \"spade\"", 40),
        ("cooldown = \"1m\"", "cooldown = \"30s\"", 1),
        ("yield = 1", "yield = 2", 1),
        ("max = 1000", "max = 999", 1),
    ] {
        let publish = |table: &mut Table| {
            table.publish(&MINE.replace(old, new));
            table.publish(&format!("{}\n# again", MINE.replace(old, new)));
            table.send(add(&[("gold", 1)]));
        };
        assert_eq!(digs_that_count(publish), count, "{new}");
    }
}

#[test]
fn a_gain_counts_at_once_for_balance_and_room_and_for_all_else_from_its_arrival() {
    let mut table = Table::new(MINE);
    let cave = table.act("cave");
    table.now_ms += HOUR;
    let gift = table.send(add(&[("energy", 30), ("gold", 996)]));
    assert_eq!((gift.at_ms, gift.detail.accrued, gift.changes[0].balance), (table.now_ms, 0, 30));
    assert_eq!(table.amounts(["energy"]), [90]);

    assert_eq!(table.play_at(MINUTE, commit(&cave, &[])).changes.last().unwrap().lost, 1);
    assert_eq!(code(&table.play_at(29 * MINUTE, perform("run", 1))), Some(Code::Insufficient));
    let run = table.play_at(30 * MINUTE, perform("run", 1));
    assert_eq!((run.changes.last().unwrap().balance, run.arrival_ms()), (30, table.now_ms));
    assert_eq!(table.amounts(["energy", "gold"]), [60, 1000]);
}

#[test]
fn a_gain_follows_a_later_rename_and_the_gains_that_wait_are_bounded() {
    let mut table = Table::new(MINE);
    for _ in 0..600 {
        table.now_ms += HOUR;
        table.send(add(&[("gems", 1)]));
        assert!((1..=256).contains(&table.stored(0).gains.len()));
    }
    table.publish(&MINE.replace("gems", "jewels").replace("jewels = {}", "jewels.was = \"gems\""));
    let dig = table.play_at(25 * DAY - HOUR, perform("dig", 1));
    assert_eq!((dig.at_ms, table.amounts(["jewels"])), (START_MS + 25 * DAY - HOUR, [600]));
}

/// What the two players' receipts must agree in. A wait is left out, since it is only advice.
fn substance(receipt: &Receipt) -> Receipt {
    let refusal = receipt.detail.refusal.clone().map(|it| Refusal { ready_at_ms: None, ..it });
    let detail = Detail { arrived_at_ms: None, refusal, ..receipt.detail.clone() };
    Receipt { detail, ..receipt.clone() }
}

fn lasting(mut state: Player) -> Player {
    state.holds.iter_mut().for_each(|hold| std::sync::Arc::make_mut(hold).grace_ms = 0);
    Player { arrived_ms: None, ..state }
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
        // The online player meets each version when their own time reaches it.
        let mut unpublished: Vec<(i64, String)> = Vec::new();
        let publish = |online: &mut Table, (since_ms, source): (i64, String)| {
            online.now_ms = since_ms;
            online.publish(&source);
        };
        for (step, ago_ms) in steps.into_iter().zip(lies) {
            let op = match step {
                Step::Wait(ms) => {
                    liar.now_ms += ms.abs();
                    continue;
                }
                Step::Publish(source) => {
                    liar.publish(&offline(&source));
                    unpublished.push((liar.now_ms, source));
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
            let passed = receipt.economy as usize - online.economies.len();
            unpublished.drain(..passed).for_each(|version| publish(&mut online, version));
            prop_assert!(unpublished.first().is_none_or(|(since_ms, _)| *since_ms > receipt.at_ms));
            online.now_ms = receipt.at_ms;
            online.run(0, vec![command]);
        }
        unpublished.into_iter().for_each(|version| publish(&mut online, version));
        online.now_ms = liar.now_ms;
        let own = |table: &Table| -> Vec<_> {
            table.receipts.iter().filter(|it| it.player == player(0)).map(|it| substance(it)).collect()
        };
        prop_assert_eq!(own(&liar), own(&online));
        // A player is active on the day on which a command arrives.
        let active_date = online.state(0).active_date;
        prop_assert_eq!(Player { active_date, ..lasting(liar.state(0)) }, online.state(0));
        receipts_explain_everything(&liar);
    }

    /// Without a backdated command, leaving the player's time where it was changes no outcome.
    #[test]
    fn gains_that_wait_lead_to_the_same_player(source in economy(), steps in steps()) {
        // Which hold is the oldest depends on which timeouts have been written.
        let is_plain = |step: &Step| !matches!(step, Step::Wait(..0) | Step::EndHold { .. });
        let steps: Vec<_> = steps.into_iter().filter(is_plain).collect();
        let offline = |source: &str| format!("offline = \"8h\"\n{source}");
        let with_offline = steps.iter().cloned().map(|step| match step {
            Step::Publish(source) => Step::Publish(offline(&source)),
            step => step,
        });
        let (waiting, at_once) = (play(&offline(&source), with_offline.collect()), play(&source, steps));
        receipts_explain_everything(&waiting);
        for number in 0..2 {
            let totals = |table: &Table| STATS.map(|stat| table.state(number).total(stat));
            prop_assert_eq!(totals(&waiting), totals(&at_once));
        }
    }
}
