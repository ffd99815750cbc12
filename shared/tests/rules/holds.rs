//! Holds whose payout has formulas.

use statledger_shared::RefusalCode as Code;

use crate::table::{DAY, SECOND, Table, commit, perform};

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

#[test]
fn nothing_can_be_parked_in_a_hold_across_a_set_or_a_reset() {
    let mut table = Table::new(
        r#"stats = { gold = { initial = 50 }, points = { initial = 5, reset = "day" } }
        actions.earn = { reward = { points = 45 } }
        actions.park = { cost = { gold = 20, points = 20 }, hold = { timeout = "9d" } }
        actions.prestige = { set = { gold = 25 } }"#,
    );
    for action in ["earn", "park", "park", "prestige"] {
        table.act(action);
    }
    table.now_ms += DAY;
    let state = table.state(0);
    assert_eq!([state.held("gold"), state.held("points"), state.amount("gold")], [25, 5, 0]);
    table.now_ms += 9 * DAY;
    assert_eq!(table.amounts(["gold", "points"]), [25, 5]);
}
