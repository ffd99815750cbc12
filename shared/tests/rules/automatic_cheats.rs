//! What a client that lies can try with automatic actions.

use std::collections::BTreeSet;

use statledger_shared::{
    AUTO_STEPS, Actor, Command, Kind, RefusalCode as Code,
    decide::{Batch, CommandError, Refusals, Request},
};

use crate::table::{DAY, HOUR, MINUTE, START_MS, Table, add, code, perform, player, sums};

/// After an hour, a raid takes all the gold in one case of two.
const RAID: &str = r#"offline = "8h"
    stats = { gold.initial = 100, safe = {}, keys = {}, gems = {} }
    [actions]
    raid = { auto = { every = "1h", away = "1h" }, loot = [{ weight = 1 }, { name = "raid", weight = 1, set.gold = 0 }] }
    bank = { cost.gold = 100, reward.safe = 100 }
    wave = {}
    find_key = { reward.keys = 1 }
    chest = { auto = true, cost.keys = 1, reward.gems = "random(0, 1000000)" }
    show_off = { requires.gems = 500000 }"#;

/// One for each of some dice, after the raid's instant.
fn raided() -> impl Iterator<Item = Table> {
    (0..16).map(|dice| {
        let mut table = Table::new(RAID);
        (table.dice, table.now_ms) = (dice, START_MS + 90 * MINUTE);
        table
    })
}

fn gold_once_stored(table: &Table) -> i64 {
    let mut table = table.clone();
    table.store_runs();
    table.stored(0).amount("gold")
}

#[test]
fn a_read_tells_nothing_of_a_roll_and_a_stored_one_cannot_be_got_ahead_of() {
    let mut outcomes = BTreeSet::new();
    for mut table in raided() {
        assert_eq!((table.amounts(["gold"]), table.state(0).automatic.is_unrolled), ([100], true));
        let is_raided = table.store_runs().detail.auto_won == sums([("raid", 1)]);
        let backdated = table.play_at(MINUTE, perform("bank", 1));
        assert_eq!(code(&backdated), is_raided.then_some(Code::Insufficient));
        outcomes.insert(is_raided);
    }
    assert_eq!(outcomes.len(), 2);
}

#[test]
fn a_refusal_stores_the_roll_that_it_tells_of_also_where_it_is_not_stored_itself() {
    for mut table in raided().filter(|table| gold_once_stored(table) == 0) {
        let (mut limited, mut by_key) = (table.clone(), table.clone());
        table.refuses(perform("bank", 1), Code::Insufficient);
        assert_eq!(code(&by_key.send(perform("bank", 1))), Some(Code::Insufficient));

        let command = Command { actor: Actor::Player, ..limited.command(perform("bank", 1)) };
        let request =
            Request { refusals: Refusals::NotStored, ..Request::new(player(0), vec![command]) };
        limited.secrets.dice = [limited.dice; 32];
        let answer = std::ops::DerefMut::deref_mut(&mut limited).run(request).1.answers.remove(0);
        assert_eq!(answer.unwrap_err(), CommandError::TooManyRefusals);
        assert_eq!(limited.receipts.last().unwrap().kind, Kind::Auto);

        for mut table in [table, limited, by_key] {
            // As on another server, or from a second device.
            table.dice += 100;
            assert_eq!(code(&table.play_at(MINUTE, perform("bank", 1))), Some(Code::Insufficient));
        }
    }
}

#[test]
fn a_grant_tells_nothing_of_a_roll_and_stores_none() {
    for mut table in raided() {
        let grant = table.send(add(&[("gold", 1)]));
        assert_eq!((grant.changes[0].balance, grant.detail.ran.len()), (101, 0));
    }
}

#[test]
fn in_an_atomic_sync_a_command_that_leads_to_dice_is_the_last() {
    let is_last_only = |receipts: &[std::sync::Arc<statledger_shared::Receipt>]| {
        let refusals = receipts.iter().map(|it| it.detail.refusal.as_ref());
        refusals.map(|refusal| refusal.is_some_and(|it| it.last_only)).collect::<Vec<_>>()
    };
    for mut table in raided() {
        let gold = gold_once_stored(&table);
        let sets_off = table.clone().sync(Batch::Atomic, &[("find_key", 0), ("show_off", 0)]);
        assert_eq!(is_last_only(&sets_off), [true, false]);
        let last = table.clone().sync(Batch::Atomic, &[("wave", 0), ("find_key", 0)]);
        assert_eq!(last[1].detail.set_off, sums([("chest", 1)]));

        let mut around = table.clone();
        let receipts = around.sync(Batch::Atomic, &[("wave", 59 * MINUTE), ("bank", 2 * HOUR)]);
        assert_eq!(is_last_only(&receipts), [true, false]);

        // A roll before the first command stands, whether or not the batch does.
        let after = table.sync(Batch::Atomic, &[("wave", 2 * HOUR), ("bank", 2 * HOUR)]);
        assert_eq!(code(&after[1]), (gold == 0).then_some(Code::Insufficient));
        assert_eq!(table.stored(0).amount("gold") + table.stored(0).amount("safe"), gold);
    }
}

#[test]
fn commands_at_one_instant_do_not_repeat_a_good_roll() {
    let mut table = Table::new(RAID);
    let receipts = table.sync(Batch::Separate, &[("find_key", 0); 8]);
    let gems =
        receipts.iter().map(|it| it.changes.iter().find(|it| it.stat == "gems").unwrap().delta);
    assert_eq!(gems.collect::<BTreeSet<_>>().len(), 8);
}

#[test]
fn nobody_can_send_an_automatic_action() {
    let mut table = Table::new(RAID);
    assert!(table.refuses(perform("raid", 1), Code::NotAllowed).automatic);
    assert_eq!(code(&table.send(perform("chest", 1))), Some(Code::NotAllowed));
}

#[test]
fn two_actions_that_feed_each_other_stop_and_a_refused_command_sets_neither_off() {
    let mut table = Table::new(
        r#"stats = { a = {}, b = {}, gold = {} }
        actions.ping = { auto = true, cost.a = 1, reward = { b = 1, gold = 1 } }
        actions.pong = { auto = true, cost.b = 1, reward.a = 1 }"#,
    );
    assert_eq!(table.send(add(&[("a", 1)])).detail.ran, sums([("ping", 500), ("pong", 500)]));
    table.now_ms += DAY;
    table.refuses(perform("nothing", 1), Code::UnknownAction);
    table.store_runs();
    assert_eq!(table.amounts(["gold"]), [500]);
}

#[test]
fn used_up_steps_pause_every_action_and_a_command_does_not_bring_the_lost_time_back() {
    let heavy = vec!["a"; 400].join(", ");
    let mut table = Table::new(&format!(
        r#"stats = {{ a = {{}}, huts = {{}} }}
        timers.t = {{}}
        actions.tick = {{ auto.every = "1s", when = "max({heavy}) >= 0", reward.a = 1 }}
        actions.build.start.t = "30d"
        actions.wave = {{}}
        actions.done = {{ auto.after = "t", reward.huts = 1 }}"#
    ));
    table.act("build");
    table.now_ms += 365 * DAY;
    let [ticks, huts] = table.amounts(["a", "huts"]);
    assert!((10_000..AUTO_STEPS / 400).contains(&ticks) && huts == 0);
    table.send(perform("wave", 1));
    assert_eq!(table.stored(0).automatic.steps, AUTO_STEPS, "a key's command renews nothing");
    (0..3).for_each(|_| drop(table.act("wave")));
    table.now_ms += MINUTE;
    assert_eq!(table.amounts(["a", "huts"]), [ticks + 60, 1]);
}
