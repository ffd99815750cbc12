use statledger_design::review;

use crate::{economy, is_silent, warns};

const SMITHY: &str = r#"
stats = { gold.initial = 100, ore = {}, nail = {} }
actions.buy_ore = { cost = { gold = 4 }, reward = { ore = 1 } }
actions.forge = { cost = { ore = 2 }, reward = { nail = 3 } }
actions.sell_nail = { cost = { nail = 1 }, reward = { gold = 3 } }
"#;

/// A gem sells for 8.
fn market(price: &str, more: &str) -> String {
    format!(
        "stats = {{ gold.initial = 100, gem = {{}}, level = {{}} }}
        actions.buy = {{ cost = {{ gold = \"{price}\" }}, reward = {{ gem = 1 }} }}
        actions.sell = {{ cost = {{ gem = 1 }}, reward = {{ gold = 8 }} }}
        {more}"
    )
}

#[test]
fn a_loop_is_told_with_its_steps_and_its_gain() {
    warns(SMITHY, "a loop: buy_ore ×2, forge, sell_nail ×3 gains 1 gold,");
    assert_eq!(review(economy(SMITHY)).loops, 1);
    warns(
        "stats.gold.initial = 1\nactions.flip = { cost.gold = 1, reward.gold = 2 }",
        "flip gains 1 gold",
    );
}

#[test]
fn a_trade_that_loses_or_breaks_even_is_no_loop() {
    is_silent(&SMITHY.replace("gold = 4", "gold = 5"));
    is_silent(&market("8", ""));
}

#[test]
fn each_mend_that_the_warning_suggests_silences_it() {
    let mends = [
        "cooldown = \"1s\"",
        "limit = { times = 9, per = \"day\" }",
        "farmable = true",
        "caller = \"server\"",
    ];
    for mend in mends {
        is_silent(&SMITHY.replace("forge = {", &format!("forge = {{ {mend},")));
    }
}

#[test]
fn a_trade_that_needs_energy_is_no_loop_until_gold_buys_energy() {
    let quests = r#"
        stats.gold = {}
        stats.energy = { initial = 20, cap = 20, regen = { amount = 1, every = "5m" } }
        actions.quest = { cost = { energy = 5 }, reward = { gold = 10 } }
    "#;
    is_silent(quests);
    let refill =
        |price| format!("{quests}actions.rest = {{ cost.gold = {price}, reward.energy = 20 }}");
    is_silent(&refill(40));
    warns(&refill(39), "gains 1 gold");
}

/// A bar of 20 pays for three quests, and so for 105 gold.
const BAR: &str = r#"
stats.gold.initial = 200
stats.gems = {}
stats.energy = { initial = 20, cap = 20, regen = { amount = 1, every = "5m" } }
actions.quest = { cost.energy = 6, reward.gold = 35 }
"#;

#[test]
fn a_refill_counts_for_what_the_player_can_spend_of_it() {
    let potion =
        |price| format!("{BAR}actions.potion = {{ cost.gold = {price}, refill = ['energy'] }}");
    warns(&potion(104), "potion, quest ×3 gains 1 gold");
    is_silent(&potion(105));
}

#[test]
fn a_refill_that_loot_pays_for_is_found() {
    let chest = |price| {
        format!(
            "{BAR}actions.potion = {{ cost.gems = 2, refill = ['energy'] }}
            actions.chest = {{ cost.gold = {price}, loot = [{{ weight = 1 }}, {{ weight = 1, reward.gems = 3 }}] }}"
        )
    };
    warns(&chest(30), "gold on average");
    is_silent(&chest(80));
}

#[test]
fn a_sale_that_undercuts_a_selling_price_is_found_inside_its_window() {
    let sale = r#"windows.sale.days = ["saturday"]"#;
    warns(&market("10 - 3 * during(sale)", sale), "a loop during `sale`: buy, sell gains 1 gold");
    is_silent(&market("10 - 2 * during(sale)", sale));
}

#[test]
fn a_discount_that_only_a_later_player_has_is_found() {
    let train = r#"actions.train = { reward.level = 1, limit = { times = 1, per = "day" } }"#;
    warns(&market("if(level < 2, 10, 5)", train), "of play: buy, sell gains 3 gold");
}

#[test]
fn a_gain_that_a_rising_price_ends_is_no_false_alarm() {
    let rising =
        market("1 + level", "").replace("reward = { gem = 1 }", "reward = { gem = 1, level = 1 }");
    is_silent(&rising);
}

#[test]
fn loot_counts_by_its_expected_value() {
    let wheel = |prize: i64| {
        format!(
            "stats.gold.initial = 1000\n[actions.spin]\ncost.gold = 10
            loot = [{{ weight = 3 }}, {{ weight = 1, reward.gold = {prize} }}]"
        )
    };
    is_silent(&wheel(39));
    warns(&wheel(60), "on average");
}

#[test]
fn a_loop_through_a_prizes_set_is_found() {
    let wheel = |total: &str| {
        format!(
            "stats.gold.initial = 1000\n[actions.spin]\ncost.gold = 10
            loot = [{{ weight = 3 }}, {{ weight = 1, set.gold = '{total}' }}]"
        )
    };
    warns(&wheel("gold + 60"), "spin gains 5 gold on average");
    warns(&wheel("gold * 2"), "gold on average");
    is_silent(&wheel("gold + 39"));
    is_silent(&wheel("5000"));
    let shop = "\n[stats.gem]\n[actions.buy]\ncost.gold = 100\nreward.gem = 1";
    warns(&(wheel("5000") + shop), "gem on average");
}

#[test]
fn a_prize_that_sets_a_bar_counts_for_what_the_player_can_spend_of_it() {
    let chest = |price| {
        format!(
            "{BAR}actions.chest = {{ cost.gold = {price}, loot = [{{ weight = 1 }}, {{ weight = 1, set.energy = 20 }}] }}"
        )
    };
    warns(&chest(52), "gold on average");
    is_silent(&chest(53));
}

#[test]
fn what_a_prize_sets_back_is_no_gain() {
    for loot in [
        "{ weight = 1, set.gold = 'gold * 2' }, { weight = 1, set.gold = 0 }",
        "{ weight = 1, reward.gold = 30 }, { weight = 1, set.gold = 0 }",
        "{ weight = 9, reward.gold = 1, set.pity = 'pity + 1' }, { weight = 'pity', reward.gold = 1, set.pity = 0 }",
        "{ weight = 1, reward.gold = 1, set.pity = '(pity + 1) % 4' }",
    ] {
        is_silent(&format!(
            "stats = {{ gold.initial = 5, pity = {{}} }}
            actions.spin = {{ cost.gold = 1, loot = [{loot}] }}"
        ));
    }
}

#[test]
fn one_mispriced_member_among_many_is_named() {
    let shop = |last_worth: i64| {
        let members = (0..300).map(|n| format!("m{n} = {{ price = 10, worth = 5 }}\n"));
        format!(
            r#"stats.gold.initial = 100
            actions.buy = {{ args.it = "item", cost.gold = "$it.price", reward."item.$it" = 1 }}
            actions.sell = {{ args.it = "item", cost."item.$it" = 1, reward.gold = "$it.worth" }}
            [families.item.members]
            {}vase = {{ price = 10, worth = {last_worth} }}"#,
            members.collect::<String>()
        )
    };
    is_silent(&shop(10));
    warns(&shop(12), "buy(it = vase), sell(it = vase) gains 2 gold");
}
