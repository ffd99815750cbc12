//! Holds whose payout has formulas.

use statledger_shared::{End, EndHold, Kind, Op, RefusalCode as Code};

use crate::table::{DAY, HOUR, SECOND, START_MS, Table, commit, perform};

const RAID: &str = r#"stats = { gold = { initial = 50 }, level = { initial = 1 }, best = {} }
    values.bonus = "2 * level"
    actions.up = { reward = { level = 1 } }
    actions.trip = { hold = { timeout = "1h" }, reward = { gold = "bonus * random(10, 10)" } }
    [actions.raid]
    hold = { timeout = "1h", ready_after = "30s", args = { score = { max = 100 } } }
    reward = { gold = "bonus * 100 / $score" }
    set = { best = "max(best, $score)" }"#;

#[test]
fn a_payout_is_read_at_the_start_unless_it_waits_for_arguments_and_always_under_its_version() {
    let mut table = Table::new(RAID);
    let (trip, raid) = (table.act("trip"), table.act("raid"));
    table.act("up");
    table.publish("stats = { coins = { was = \"gold\" }, rank = { was = \"level\" }, best = {} }");
    table.now_ms += 30 * SECOND;
    table.applies(commit(&trip, &[]));
    assert_eq!(table.amounts(["coins"]), [50 + 20]);
    table.applies(commit(&raid, &[("score", 50)]));
    assert_eq!(table.amounts(["coins", "best"]), [70 + 8, 50]);
}

#[test]
fn a_commit_that_is_early_or_has_bad_arguments_or_no_value_leaves_the_hold_open() {
    let mut table = Table::new(RAID);
    let raid = table.act("raid");
    table.now_ms += 30 * SECOND - 1;
    let refusal = table.refuses(commit(&raid, &[("score", 1)]), Code::NotReady);
    assert_eq!(refusal.ready_at_ms, Some(table.now_ms + 1));
    table.now_ms += 1;
    table.refuses(commit(&raid, &[]), Code::BadArgument);
    table.refuses(commit(&raid, &[("score", 101)]), Code::BadArgument);
    table.refuses(commit(&raid, &[("score", 0)]), Code::NoValue);
    table.applies(commit(&raid, &[("score", 100)]));
}

#[test]
fn what_admits_a_hold_cannot_be_used_twice_before_its_commit_changes_it() {
    let mut table = Table::new(
        r#"stats = { huts = { initial = 10 }, done = {}, gold = { initial = 100 } }
        actions.once = { when = "done == 0", reward = { done = 1 }, hold = { timeout = "1h" } }
        actions.prestige = { requires = { huts = 10 }, set = { huts = 0 }, hold = { timeout = "1h" } }
        actions.build = { cost = { gold = "huts" }, reward = { huts = 1 }, max_quantity = 3, hold = { timeout = "1h" } }
        actions.plain = { requires = { huts = 10 }, reward = { huts = 1 }, hold = { timeout = "1h" } }"#,
    );
    table.applies(perform("build", 3));
    assert_eq!(table.state(0).held("gold"), 10 + 11 + 12);
    for action in ["once", "prestige", "plain", "plain"] {
        table.act(action);
    }
    for action in ["once", "prestige", "build"] {
        table.refuses(perform(action, 1), Code::TooManyHolds);
    }
}

const PARK: &str = r#"stats = { gold = { initial = 50 }, points = { initial = 5, reset = "day" }, huts = {} }
    pools.stock.initial = 5
    actions.earn = { reward = { points = 45 } }
    actions.park = { cost = { gold = 20, points = 20 }, take.stock = 1, reward.huts = 1, hold.timeout = "9d" }
    actions.prestige = { set = { gold = 25 } }"#;

#[test]
fn a_hold_that_loses_any_of_its_cost_to_a_set_ends_there() {
    for (by_player, kind, left) in [(true, Kind::Forfeit, [0, 10]), (false, Kind::Release, [5, 30])]
    {
        let mut table = Table::new(PARK);
        table.act("earn");
        let (first, second) = (table.act("park"), table.act("park"));
        let send = if by_player { Table::play } else { Table::send };
        send(&mut table, perform("prestige", 1));
        let end = table.receipts.last().unwrap();
        assert_eq!((end.kind, end.detail.hold), (kind, Some(second.id)));
        assert_eq!((table.amounts(["gold", "points"]), table.pools["stock"]), (left, 4));
        table.refuses(commit(&second, &[]), Code::UnknownHold);
        table.applies(commit(&first, &[]));
    }
}

#[test]
fn a_hold_that_loses_any_of_its_cost_to_a_reset_is_released_at_that_instant() {
    let mut table = Table::new(PARK);
    table.act("earn");
    let hold = table.act("park");
    table.now_ms += DAY;
    assert_eq!((table.view().holds.len(), table.amounts(["gold", "points"])), (0, [50, 5]));
    table.refuses(commit(&hold, &[]), Code::UnknownHold);
    let end = &table.receipts[table.receipts.len() - 2];
    assert_eq!((end.kind, end.at_ms), (Kind::Release, START_MS + 12 * HOUR));
    assert_eq!((table.amounts(["huts"]), table.pools["stock"]), ([0], 5));
}

#[test]
fn a_player_can_only_forfeit_a_hold_that_the_server_settles() {
    let mut table = Table::new(
        r#"stats.gold.initial = 10
        actions.duel = { cost.gold = 5, hold = { timeout = "1h", settled_by = "server" } }"#,
    );
    let [first, second] = [(); 2].map(|()| table.act("duel").id);
    let end = |hold, end| Op::EndHold(EndHold::new(hold, end));
    table.refuses(end(first, End::Release), Code::NotAllowed);
    table.applies(end(first, End::Forfeit));
    table.send(end(second, End::Release));
    assert_eq!(table.amounts(["gold"]), [5]);
}

#[test]
fn a_hold_whose_price_reads_what_is_not_known_at_its_start_takes_no_quantity() {
    let (hold, loot) = (r#"hold.timeout = "1h""#, "loot = [{ weight = 1, reward.mines = 1 }]");
    let price = r#"cost.gold = "10 * 2 ^ mines""#;
    for (keys, is_single) in [
        (format!("{price}\n{loot}"), true),
        (format!("when = \"mines < 3\"\n{loot}"), true),
        (format!("{price}\nreward.mines = \"random(0, 1)\""), true),
        (format!("{price}\nreward.mines = \"$won\"\nhold.args.won.max = 1"), true),
        (format!("{price}\nreward.mines = 1"), false),
        (format!("cost.gold = 10\n{loot}"), false),
    ] {
        let mut table = Table::new(&format!(
            "stats = {{ gold.initial = 20000, mines = {{}} }}\n[actions.dig]\nmax_quantity = 10\n{hold}\n{keys}"
        ));
        let refusal = table.play(perform("dig", 10)).detail.refusal.clone();
        assert_eq!(
            refusal.map(|it| it.code),
            is_single.then_some(Code::QuantityTooLarge),
            "{keys}"
        );
    }
}
