//! An offer says what performing the action then does.

use std::collections::BTreeMap;

use statledger_shared::{Amounts, Argument, Cause, Offer, Op, Perform, RefusalCode as Code, rules};

use crate::table::{Table, perform};

fn offer(table: &Table, request: &Perform) -> (Offer, i64) {
    let draft = table.rules().draft(table.state(0), table.now_ms);
    (rules::offer(&draft, request).unwrap(), rules::max_quantity(&draft, request))
}

const SUMMON: &str = r#"stats.pity = {}
    stats.dust = {}
    families.hero.members = { knight = { weight = 6 }, archer = { weight = 3 }, dragon = { weight = 1 } }
    [actions.pull]
    reward = { pity = 1 }
    loot = [
      { each = { h = "hero" }, weight = "$h.weight * pity", reward = { "hero.$h" = 1 }, set = { pity = 0 } },
      { name = "dust", weight = "if(pity >= 5, 0, 90)", reward = { dust = "random(1, 5)" } },
    ]"#;

/// The weights read `pity` after the pull's own reward has raised it, so odds that were taken from
/// the player before the command would be one step behind.
#[test]
fn the_odds_at_each_step_of_pity_are_how_often_a_long_run_wins() {
    let mut table = Table::new(SUMMON);
    // For each step and prize: the sum of the chances, the sum of their variances, and the wins.
    let mut tallies = BTreeMap::<(i64, String), (f64, f64, f64)>::new();
    for _ in 0..20_000 {
        let ([pity], odds) =
            (table.amounts(["pity"]), offer(&table, &Perform::new("pull", 1)).0.odds);
        assert!((odds.iter().map(|prize| prize.chance).sum::<f64>() - 1.0).abs() < 1e-12);
        let won = table.act("pull").detail.won[0].clone();
        assert!(odds.iter().any(|prize| prize.name.as_ref() == Some(&won)), "{won} had no chance");
        for prize in odds {
            let name = prize.name.unwrap();
            let is_won = f64::from(name == won);
            let (expected, variance, wins) = tallies.entry((pity, name)).or_default();
            *expected += prize.chance;
            *variance += prize.chance * (1.0 - prize.chance);
            *wins += is_won;
        }
    }
    assert_eq!(tallies.len(), 4 * 4 + 3, "the fifth pull has no dust");
    for (prize, (expected, variance, wins)) in tallies {
        assert!(
            (wins - expected).abs() < 4.0 * variance.sqrt(),
            "{prize:?}: {wins}, not {expected}"
        );
    }
}

#[test]
fn the_cost_the_reward_and_the_largest_quantity_are_those_that_a_command_meets() {
    let mut table = Table::new(
        r#"stats.gold = { initial = 100 }
        stats.fame = {}
        families.item = { max = 9, members = { axe = { price = 2 }, gem = { price = 20 }, relic = {} } }
        [actions.buy]
        args = { it = "item" }
        cost = { gold = "$it.price + total(item)" }
        reward = { "item.$it" = 1, fame = "item.$it" }
        limit = { times = 4, per = "day", each = "it" }
        max_quantity = 50"#,
    );
    let buy = |member: &str, quantity| Perform {
        args: [("it".into(), Argument::Text(member.into()))].into(),
        ..Perform::new("buy", quantity)
    };
    assert!(!offer(&table, &buy("relic", 1)).0.has_value);
    for (member, most, obstacle) in [("axe", 4, Code::LimitReached), ("gem", 3, Code::Insufficient)]
    {
        let (Offer { cost, reward, uses_left, refusal, .. }, largest) =
            offer(&table, &buy(member, most));
        assert_eq!((largest, uses_left, refusal), (most, Some(4), None));
        table.refuses(Op::Perform(buy(member, most + 1)), obstacle);
        let receipt = table.applies(Op::Perform(buy(member, most)));
        let sum = |cause, sign: i64| {
            let mut sums = Amounts::new();
            for change in receipt.changes.iter().filter(|change| change.cause == cause) {
                *sums.entry(change.stat.clone()).or_default() += sign * change.delta;
            }
            sums
        };
        assert_eq!((cost, reward), (sum(Cause::Cost, -1), sum(Cause::Reward, 1)));
        let (after, largest) = offer(&table, &buy(member, 1));
        assert_eq!((largest, after.uses_left), (0, Some(4 - most)));
        assert_eq!(after.refusal.unwrap().code, obstacle);
    }
    table.refuses(perform("buy", 1), Code::BadArgument);
}
