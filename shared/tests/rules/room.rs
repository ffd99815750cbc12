//! Which rewards must fit whole under `max`, which pass it, and which are cut.

use statledger_shared::{End, EndHold, Op, Perform, RefusalCode as Code, Transfer};

use crate::table::{DAY, HOUR, Table, add, code, commit, perform, player};

const SHOP: &str = r#"stats.gold = { initial = 999, max = 1000 }
    stats.swords.initial = 9
    stats.energy = { initial = 9, cap = 9, regen = { amount = 1, every = "1h" } }
    pools.stock.initial = 5
    actions.sell = { cost.swords = 1, reward.gold = 300 }
    actions.sell_each = { cost.swords = 1, reward.gold = "300 + 0 * swords", max_quantity = 2 }
    actions.rare = { take.stock = 1, reward.gold = 300 }
    actions.quest = { cost.energy = 1, reward.gold = 300 }
    actions.gamble = { cost.swords = 1, reward.gold = "random(300, 400)" }
    actions.crate = { cost.swords = 1, loot = [{ weight = 1, reward.gold = 300 }] }
    actions.pack = { caller = "server", reward.gold = 500, limit = { times = 9, per = "day" } }
    actions.preorder = { caller = "server", reward.gold = 500, hold.timeout = "1h" }"#;

#[test]
fn a_reward_that_is_bought_is_given_whole_and_any_other_is_cut() {
    for action in ["sell", "sell_each", "rare"] {
        let mut table = Table::new(SHOP);
        assert_eq!(table.refuses(perform(action, 1), Code::OverMax).stat.unwrap(), "gold");
        table.send(add(&[("gold", -299)]));
        table.act(action);
        assert_eq!(table.amounts(["gold"]), [1000]);
    }
    let cutting = SHOP.replace("max = 1000", r#"max = 1000, overflow = "cut""#);
    for (source, action) in [(SHOP, "quest"), (SHOP, "gamble"), (SHOP, "crate"), (&cutting, "sell")]
    {
        let mut table = Table::new(source);
        table.act(action);
        assert_eq!(table.amounts(["gold"]), [1000], "{action}");
    }
}

#[test]
fn a_reward_with_a_claim_passes_max_unless_overflow_is_written() {
    let mut table = Table::new(SHOP);
    for op in [perform("pack", 1), perform("pack", 1), add(&[("gold", 500)])] {
        assert_eq!(code(&table.order(op)), None);
    }
    let hold = table.order(perform("preorder", 1));
    table.send(commit(&hold, &[]));
    assert_eq!(table.amounts(["gold"]), [999 + 4 * 500]);
    assert_eq!(code(&table.send(perform("pack", 1))), Some(Code::OverMax));

    for (overflow, gold) in [("cut", 1000), ("refuse", 999)] {
        let written = format!("max = 1000, overflow = \"{overflow}\"");
        let mut table = Table::new(&SHOP.replace("max = 1000", &written));
        table.order(perform("pack", 1));
        assert_eq!(table.amounts(["gold"]), [gold]);
    }
}

#[test]
fn a_reward_below_min_reward_is_refused() {
    let source = r#"stats = { gold = {}, lanterns.initial = 9 }
        actions.sell = { cost.lanterns = 1, reward.gold = "random(6, 9)", max_quantity = 2 }"#;
    let sell = |gold| {
        let min_reward = Some([("gold".into(), gold)].into());
        Op::Perform(Perform { min_reward, ..Perform::new("sell", 2) })
    };
    let mut table = Table::new(source);
    let refusal = table.refuses(sell(13), Code::PriceChanged);
    assert_eq!(refusal.to_string(), "the reward in gold is 12, not 13");
    table.applies(sell(12));
}

const HUTS: &str = r#"stats.wood.initial = 100
    stats.land.initial = 3
    stats.huts = { initial = 1, max = "land" }
    stats.grain = { max = 100, rate = { amount = 1, per = "1m" } }
    actions.build = { cost.wood = 10, reward.huts = 1, hold.timeout = "1d", max_quantity = 5 }
    actions.buy = { cost.wood = 10, reward.huts = 1 }
    actions.inherit = { set.huts = 9 }
    actions.harvest = { cost.wood = 10, reward.grain = 40, hold.timeout = "9d" }"#;

#[test]
fn the_reward_of_an_open_hold_takes_its_room_until_the_hold_ends() {
    let mut table = Table::new(HUTS);
    assert_eq!(table.refuses(perform("build", 3), Code::OverMax).max_quantity, Some(2));
    let (first, second) = (table.act("build"), table.act("build"));
    for action in ["build", "buy"] {
        table.refuses(perform(action, 1), Code::OverMax);
    }
    assert_eq!(code(&table.send(add(&[("huts", 1)]))), Some(Code::OverMax));
    table.act("inherit");
    table.applies(Op::EndHold(EndHold::new(second.id, End::Release)));
    table.act("buy");
    // What was paid for arrives even if `max` has fallen since.
    table.send(add(&[("land", -1)]));
    table.applies(commit(&first, &[]));
    assert_eq!(table.amounts(["huts"]), [3]);

    let harvest = table.act("harvest");
    table.now_ms += DAY;
    table.applies(commit(&harvest, &[]));
    assert_eq!(table.amounts(["grain"]), [100]);
}

#[test]
fn maxima_that_read_each_other_give_the_same_whatever_the_stats_are_called() {
    for [silo, store, grain] in
        [["a", "b", "c"], ["a", "c", "b"], ["b", "a", "c"], ["b", "c", "a"], ["c", "b", "a"]]
    {
        let all = format!("{{ {silo} = 1, {store} = 2, {grain} = 20 }}");
        let source = format!(
            r#"stats = {{ {grain}.max = "10 * {store}", {store}.max = "2 * {silo}", {silo} = {{}} }}
            actions = {{ reward.reward = {all}, set.set = {all}, loot.loot = [{{ weight = 1, reward = {all} }}] }}"#
        );
        let amounts = [(silo, 1), (store, 2), (grain, 20)];
        let actions = ["reward", "set", "loot"].map(|action| perform(action, 1));
        for op in actions.into_iter().chain([add(&amounts)]) {
            let mut table = Table::new(&source);
            table.send(op.clone());
            assert_eq!(table.amounts([silo, store, grain]), [1, 2, 20], "{source}: {op:?}");
            let amounts = amounts.iter().map(|(stat, amount)| ((*stat).into(), *amount)).collect();
            assert_eq!(code(&table.send(Op::Transfer(Transfer { to: player(1), amounts }))), None);
        }
        let mut table = Table::new(&source);
        table.send(add(&[(silo, 1), (store, 1)]));
        assert_eq!(code(&table.send(add(&[(silo, -1), (store, 1)]))), Some(Code::OverMax));
    }
}

#[test]
fn a_reward_that_comes_to_0_is_not_blamed_on_max() {
    let mut table = Table::new(
        r#"stats = { keys.initial = 9, dust = {}, hats = { initial = 1, max = 1 } }
        windows.evening = { at = "18:00", for = "1h" }
        actions.plain = { cost.keys = 1, reward.dust = "0.4 + during(evening)" }
        actions.by_unit = { cost.keys = 1, reward.dust = "keys / 10" }
        actions.both = { cost.keys = 1, reward = { dust = "0.4", hats = 1 } }"#,
    );
    assert_eq!(table.wait_ms("plain", Code::NoReward), Some(6 * HOUR));
    let refusal = table.refuses(perform("by_unit", 1), Code::NoReward);
    assert!(refusal.to_string().starts_with("the reward in dust comes to 0"));
    assert_eq!(table.refuses(perform("both", 1), Code::OverMax).stat.unwrap(), "hats");
}
