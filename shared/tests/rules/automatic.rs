//! Automatic actions. The clock starts on a Friday at noon UTC.

use statledger_shared::{
    AUTO_STEPS, Adjust, Irreversible, Kind, MAX_AMOUNT, Op, Perform, RefusalCode as Code,
    api::Checkpoint,
};

use crate::{
    mistakes::assert_says,
    table::{DAY, HOUR, MINUTE, SECOND, Table, add, args, changes, code, perform, reverse, sums},
};

pub const COLONY: &str = include_str!("../../../examples/colony.toml");

pub fn assign(hunters: i64, tanners: i64) -> Op {
    let args = args(&[("hunters", hunters), ("tanners", tanners)]);
    Op::Perform(Perform { args, ..Perform::new("assign", 1) })
}

#[track_caller]
fn assert_receipts_add_up(table: &Table) {
    let mut sums = Checkpoint::default();
    for receipt in table.receipts.iter().filter(|it| it.player.as_str() == "p0") {
        assert_eq!(sums.fold(receipt), [""; 0]);
        assert!(
            receipt
                .changes
                .iter()
                .all(|it| it.balance <= MAX_AMOUNT && it.delta.abs() <= MAX_AMOUNT)
        );
    }
    assert_eq!(sums.compare(table.stored(0).version, table.stored(0)), [""; 0]);
}

#[test]
fn runs_are_on_the_next_receipt_as_one_sum_for_each_stat() {
    let mut table = Table::new(COLONY);
    table.applies(assign(3, 1));
    table.now_ms += HOUR - 1;
    assert_eq!(table.amounts(["fur", "leather"]), [359, 359]);
    table.now_ms += 1;
    let receipt = table.store_runs();
    assert_eq!((receipt.kind, receipt.actor.as_str()), (Kind::Auto, "system"));
    assert_eq!(changes(&receipt), ["fur auto +360", "leather auto +360"]);
    assert_eq!(receipt.detail.ran, sums([("gather", 360), ("tan", 360)]), "no settler had a bed");
    assert_eq!(table.store_runs().seq, receipt.seq, "nothing has run since");
    assert_eq!(table.state(0).automatic.away.changes, sums([("fur", 360), ("leather", 360)]));
    table.applies(assign(0, 0));
    assert_eq!(table.state(0).automatic.away, Default::default());
}

#[test]
fn away_includes_its_last_instant_and_only_the_players_own_command_renews_it() {
    let mut table = Table::new(
        r#"stats.a = {}
        actions.tick = { auto = { every = "10s", away = "1m" }, reward.a = 1 }"#,
    );
    table.now_ms += 45 * SECOND;
    table.store_runs();
    table.send(add(&[("a", 100)]));
    table.now_ms += HOUR;
    assert_eq!(table.amounts(["a"]), [106]);
    table.refuses(perform("nothing", 1), Code::UnknownAction);
    table.now_ms += 5 * SECOND;
    assert_eq!(table.amounts(["a"]), [107], "the instants still count from the creation");
}

#[test]
fn at_one_instant_resets_come_first_then_the_file_s_order_then_commands() {
    let mut table = Table::new(
        r#"stats = { a = { reset = "day" }, b = {}, c = {} }
        [actions]
        z = { auto = { after = "day" }, reward.a = 5 }
        on_change = { auto = true, cost.b = 10, reward.c = 1 }
        y = { auto = { every = "12h" }, set.b = "2 * a" }
        spend = { cost.c = 1 }
        earn = { reward.a = 100 }"#,
    );
    table.act("earn");
    table.now_ms += 12 * HOUR;
    let receipt = table.act("spend");
    assert_eq!(table.amounts(["a", "b", "c"]), [5, 0, 0]);
    assert_eq!(receipt.detail.ran, sums([("on_change", 1), ("y", 1), ("z", 1)]));
    assert_receipts_add_up(&table);
}

#[test]
fn a_timer_that_runs_out_or_is_finished_sets_its_action_off_and_a_stopped_one_does_not() {
    let mut table = Table::new(COLONY);
    table.send(add(&[("wood", 1000), ("leather", 100)]));
    table.act("build_hut");
    table.now_ms += 10 * MINUTE;
    assert_eq!(table.amounts(["huts", "level", "xp"]), [1, 3, 50]);

    table.act("build_hut");
    let hurry = table.act("hurry");
    assert_eq!(hurry.detail.set_off, sums([("finish_hut", 1), ("level_up", 1)]));
    assert_eq!(
        changes(&hurry),
        ["leather cost -10", "huts auto +1", "level auto +1", "xp auto +50"]
    );
    let refusal = table.send(reverse(&hurry, false)).detail.refusal.clone().unwrap();
    assert_eq!(refusal.why, Some(Irreversible::Stop));

    table.act("build_hut");
    table.send(Op::Adjust(Adjust { stop: ["building".into()].into(), ..Adjust::default() }));
    table.now_ms += HOUR;
    assert_eq!(table.amounts(["huts"]), [2]);
}

const YARD: &str = r#"timers.t = {}
    stats = { gold.initial = 100, nails = {}, huts = { max = 1 }, level = {} }
    [actions]
    build = { args.s.max = 60, cost.gold = 10, start.t = "$s" }
    raze = { cost.huts = 1 }
    done = { auto.after = "t", when = "level == 0", cost.nails = 1, reward.huts = 1 }"#;

fn build(seconds: i64) -> Op {
    Op::Perform(Perform { args: args(&[("s", seconds)]), ..Perform::new("build", 1) })
}

#[test]
fn an_action_that_lacks_its_cost_or_room_stays_due_for_each_time_that_its_timer_ran_out() {
    let mut table = Table::new(YARD);
    for seconds in [60, 0] {
        table.applies(build(seconds));
        table.now_ms += DAY;
    }
    assert_eq!(table.send(add(&[("nails", 5)])).detail.ran, sums([("done", 1)]));
    table.act("raze");
    assert_eq!(table.amounts(["huts", "nails"]), [1, 3]);
    table.act("raze");
    assert_eq!(table.amounts(["huts", "nails"]), [0, 3]);

    table.send(add(&[("level", 1)]));
    table.applies(build(0));
    table.send(add(&[("level", -1)]));
    assert_eq!(table.amounts(["huts"]), [0], "any other refusal is final");
}

#[test]
fn a_reversal_undoes_what_was_set_off_and_sets_nothing_off() {
    let mut table = Table::new(
        r#"stats = { xp = {}, gems = {} }
        actions.fight.reward.xp = 10
        actions.badge = { auto = true, when = "xp >= 10", limit = { times = 1, per = "ever" }, reward.gems = 5 }"#,
    );
    let first = table.act("fight");
    table.act("fight");
    let reversal = table.send(reverse(&first, false));
    assert_eq!((table.amounts(["xp", "gems"]), reversal.detail.ran.len()), ([10, 0], 0));
    table.act("fight");
    assert_eq!(table.amounts(["gems"]), [5], "the badge can be earned again");
}

#[test]
fn a_timers_time_can_be_taken_back_until_an_action_has_run_after_it() {
    for (wait_ms, nails, is_spent) in [(SECOND, 1, false), (HOUR, 0, false), (HOUR, 1, true)] {
        let mut table = Table::new(YARD);
        table.send(add(&[("nails", nails)]));
        let started = table.applies(build(60));
        table.now_ms += wait_ms;
        let whole = table.clone().send(reverse(&started, false));
        assert_eq!(code(&whole), is_spent.then_some(Code::Insufficient));
        let partial = table.send(reverse(&started, true));
        assert_eq!(partial.detail.shortfall.get("t").copied(), is_spent.then_some(MINUTE));
        table.send(add(&[("nails", 1)]));
        table.now_ms += HOUR;
        assert_eq!(table.amounts(["gold", "huts"]), if is_spent { [90, 1] } else { [100, 0] });
    }
}

#[test]
fn a_run_that_would_change_nothing_or_pay_for_nothing_does_not_happen_and_rewards_are_cut() {
    let mut table = Table::new(
        r#"stats = { fur.initial = 100, leather.max = 5, hats = { max = 5, overflow = "refuse" } }
        [actions]
        tan = { auto.every = "1s", cost.fur = 1, reward.leather = 2 }
        sew = { auto.every = "1s", reward.hats = 2 }
        turn = { auto = true, cost.fur = 1, reward.fur = 1 }
        keep = { auto.every = "1s", set.fur = "fur" }"#,
    );
    table.now_ms += MINUTE;
    let receipt = table.store_runs();
    assert_eq!(receipt.detail.ran, sums([("sew", 2), ("tan", 3)]));
    assert_eq!(table.amounts(["fur", "leather", "hats"]), [97, 5, 4]);
    assert_eq!(receipt.changes.iter().map(|it| it.lost).sum::<i64>(), 1);
}

#[test]
fn a_rate_follows_what_runs_change_and_a_forecast_stops_at_such_a_run() {
    let mut table = Table::new(
        r#"stats.mines.initial = 1
        stats.ore = { max = 1000, rate = { amount = "mines", per = "1s" } }
        stats.energy = { cap = 9, regen = { amount = 1, every = "1m" } }
        actions.dig = { auto = { every = "10s", away = "30s" }, reward.mines = 1 }"#,
    );
    let view = table.view();
    assert_eq!(
        (view.stats["ore"].next_at_ms, view.stats["ore"].full_at_ms),
        (Some(table.now_ms + SECOND), None)
    );
    assert_eq!(view.stats["energy"].full_at_ms, Some(table.now_ms + 9 * MINUTE));
    table.now_ms += 40 * SECOND;
    assert_eq!(changes(&table.store_runs()), ["mines auto +3", "ore rate +100"]);
}

#[test]
fn sums_that_pass_the_largest_amount_still_make_a_sound_receipt() {
    let mut table = Table::new(
        r#"stats.a.rate = { amount = 5e15, per = "1s" }
        actions.burn = { auto = { every = "1s", away = "1h" }, cost.a = "a - 7" }"#,
    );
    table.now_ms += HOUR;
    table.store_runs();
    assert_eq!(table.amounts(["a"]), [7]);
    assert_receipts_add_up(&table);
}

#[test]
fn a_wait_takes_runs_into_account_or_is_not_given() {
    let mut table = Table::new(COLONY);
    table.send(add(&[("wood", -50)]));
    assert_eq!(table.wait_ms("build_hut", Code::Insufficient), Some(70 * SECOND));
    table.send(add(&[("huts", 19), ("wood", -50)]));
    table.applies(assign(3, 0));
    assert_eq!(table.wait_ms("build_hut", Code::Insufficient), None, "it is too far ahead");

    let raid = r#"stats.a = { cap = 9, regen = { amount = 1, every = "1h" } }
        stats.b = { cap = 9, regen = { amount = 1, every = "1h" } }
        actions.raid = { auto.every = "90m", set.a = "random(0, 9)" }
        actions.one.cost.a = 1
        actions.two.cost.a = 2
        actions.other.cost.b = 2"#;
    let mut table = Table::new(raid);
    let waits = ["one", "two", "other"].map(|action| table.wait_ms(action, Code::Insufficient));
    assert_eq!(waits, [Some(HOUR), None, Some(2 * HOUR)]);
}

#[test]
fn each_version_runs_its_own_actions_and_a_new_one_starts_at_its_publication() {
    let rules = |more: &str| format!("stats = {{ a = {{}}, b = {{}} }}\ntimers.t = {{}}\n{more}");
    let mut table = Table::new(&rules(r#"actions.old = { auto.every = "1m", reward.a = 1 }"#));
    table.now_ms += 10 * MINUTE + 30 * SECOND;
    table.publish(&rules(
        r#"actions.new = { auto.every = "1m", reward.a = 100 }
        actions.gift = { auto = true, limit = { times = 1, per = "ever" }, reward.b = "a" }"#,
    ));
    table.now_ms += 30 * SECOND;
    assert_eq!(changes(&table.store_runs()), ["a auto +110", "b auto +10"]);
}

#[test]
fn a_grant_sets_runs_off_when_it_joins_and_leaves_offline_play_standing() {
    let mut table = Table::new(COLONY);
    table.now_ms += HOUR;
    let grant = table.send(add(&[("xp", 100)]));
    assert!(grant.detail.accrued_until_ms.is_some() && grant.detail.ran.is_empty());
    assert_eq!(table.amounts(["level", "xp"]), [2, 0]);
    assert_eq!(table.play_at(MINUTE, assign(4, 0)).at_ms, table.now_ms - 59 * MINUTE);
    assert_eq!(table.store_runs().detail.ran["level_up"], 1);
    assert_receipts_add_up(&table);
}

#[test]
fn a_frozen_player_s_actions_run_on_and_a_daily_quest_is_paid_each_day() {
    let mut table = Table::new(
        r#"stats = { kills.reset = "day", gems = {} }
        actions.hunt = { auto.every = "1h", reward.kills = 1 }
        actions.quest = { auto = true, when = "kills >= 20", limit = { times = 1, per = "day" }, reward.gems = 1 }"#,
    );
    table.send(Op::SetFrozen(statledger_shared::SetFrozen::Freeze));
    table.now_ms += 3 * DAY;
    assert_eq!(table.amounts(["gems"]), [2]);
}

#[test]
fn a_set_in_a_run_releases_a_hold_unless_the_players_own_command_set_it_off() {
    let rules = r#"stats = { gold.initial = 10, fuse = {} }
        actions.bet = { cost.gold = 10, hold.timeout = "1d" }
        actions.light.reward.fuse = 1
        actions.tax = { auto.every = "1h", set.gold = 4 }
        actions.blast = { auto = true, cost.fuse = 1, set.gold = 4 }"#;
    for (is_own, kind) in [(false, Kind::Release), (true, Kind::Forfeit)] {
        let mut table = Table::new(rules);
        table.act("bet");
        table.now_ms += if is_own { 0 } else { 90 * MINUTE };
        table.act("light");
        let end =
            table.receipts.iter().find(|it| it.detail.hold.is_some() && it.kind != Kind::Action);
        assert_eq!(end.unwrap().kind, kind);
        assert_receipts_add_up(&table);
    }
}

#[test]
fn ten_small_actions_every_ten_seconds_for_a_day_fit_the_steps() {
    let stats: String = (0..=10).map(|n| format!("stats.s{n}.initial = 1000000\n")).collect();
    let action = |n| {
        format!(
            "actions.a{n} = {{ auto = {{ every = \"10s\", away = \"24h\" }}, when = \"s{n} > 2\", \
             cost.s{n} = \"min(s{n}, 2)\", reward.s{} = \"1 + floor(s0 / 1e9)\" }}\n",
            n + 1
        )
    };
    let mut table = Table::new(&(stats + &(0..10).map(action).collect::<String>()));
    table.now_ms += 2 * DAY;
    assert!(table.store_runs().detail.ran.values().eq(&[8640; 10]));
    assert!(table.stored(0).automatic.steps < AUTO_STEPS * 3 / 4);
}

#[test]
fn a_mistake_in_an_automatic_action_says_what_to_do() {
    let with = |keys: &str| format!("[actions.a]\n{keys}");
    for (keys, place, words) in [
        ("auto = true\nreward.gold = 1", "auto", "needs a `cost`, `when` or `limit`"),
        ("auto = true\nwhen = \"age() > 5\"", "auto", "`age()`, which the clock changes"),
        ("auto = true\nwhen = \"during(feast)\"", "auto", "every"),
        ("auto = \"10s\"", "\"10s\"", "auto = { every"),
        ("auto = { away = \"1h\" }", "{ away = \"1h\" }", "either `every` or `after`"),
        ("auto.after = \"faest\"", "\"faest\"", "did you mean `feast`?"),
        ("auto.every = \"1s\"\ncaller = \"server\"", "caller", "nobody sends it"),
        ("auto.every = \"1s\"\nhold.timeout = \"1s\"", "hold", "has no `hold`"),
        ("stop = [\"feast\"]\nfinish = [\"feast\"]", "[\"feast\"]", "both"),
    ] {
        assert_says(&with(keys), place, words);
    }
}
