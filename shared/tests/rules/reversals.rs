//! What a reversal counts as a gain and as a cost, and how much of each it moves.

use statledger_shared::{Amounts, RefusalCode as Code};

use crate::table::{DAY, Table, add, code, perform, reverse};

#[test]
fn what_a_set_added_is_taken_back_and_what_it_took_is_returned() {
    let mut table = Table::new(
        r#"stats = { gold.initial = 100, fame = {} }
        actions.double = { set.gold = "gold * 2" }
        actions.prestige = { set.gold = 0, reward.fame = 1 }"#,
    );
    for action in ["double", "prestige"] {
        let receipt = table.act(action);
        table.send(add(&[("gold", 7)]));
        table.send(reverse(&receipt, false));
    }
    assert_eq!(table.amounts(["gold", "fame"]), [114, 0]);
}

#[test]
fn a_cost_comes_back_in_the_least_share_in_which_a_gain_is_taken() {
    let source = r#"stats = { gold.initial = 100, wood = {}, nails = {} }
        actions.buy = { cost.gold = 99, reward = { wood = 10, nails = 4 } }"#;
    for (wood, nails, returned) in [(0, 0, 99), (5, 1, 49), (1, 3, 24), (10, 0, 0)] {
        let mut table = Table::new(source);
        let bought = table.act("buy");
        table.send(add(&[("wood", -wood), ("nails", -nails)]));
        let shortfall = table.send(reverse(&bought, true)).detail.shortfall.clone();
        assert_eq!(table.amounts(["gold", "wood", "nails"]), [1 + returned, 0, 0]);
        let spent = [("wood".to_owned(), wood), ("nails".to_owned(), nails)];
        assert_eq!(shortfall, spent.into_iter().filter(|(_, spent)| *spent > 0).collect());
    }
}

const SEASON: &str = r#"windows.season = { from = 2026-10-01, until = 2026-11-01 }
    stats = { pass.reset = "season", tokens = { initial = 5, reset = "season" }, gems.initial = 9 }
    actions.buy_pass = { cost.gems = 1, reward.pass = 1 }
    actions.redeem = { cost.tokens = 5, reward.gems = 1 }"#;

#[test]
fn a_gain_that_was_reset_since_counts_as_spent_and_such_a_cost_is_not_returned() {
    let mut table = Table::new(SEASON);
    let (last_seasons, redeemed) = (table.act("buy_pass"), table.act("redeem"));
    table.now_ms += 5 * DAY;
    let next = SEASON.replace("2026-11-01", "2026-12-01").replace("2026-10-01", "2026-11-02");
    table.publish(
        &next
            .replace("pass.reset", "ticket.was = \"pass\", ticket.reset")
            .replace("reward.pass", "reward.ticket"),
    );
    let this_seasons = table.applies(perform("buy_pass", 1));

    assert_eq!(code(&table.send(reverse(&last_seasons, false))), Some(Code::Insufficient));
    let shortfall = table.send(reverse(&last_seasons, true)).detail.shortfall.clone();
    assert_eq!(shortfall, Amounts::from([("ticket".into(), 1)]));
    assert_eq!(table.amounts(["ticket", "gems"]), [1, 8]);
    table.send(reverse(&redeemed, false));
    table.send(reverse(&this_seasons, false));
    assert_eq!(table.amounts(["ticket", "tokens", "gems"]), [0, 5, 8]);
}
