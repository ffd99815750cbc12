//! Instances, mostly in the forge example.

use statledger_shared::{Adjust, End, NewInstance, Op, RefusalCode as Code, Transfer, file};

use crate::table::{HOUR, MINUTE, Table, add, changes, code, perform, player, reverse, sums, with};

pub const FORGE: &str = include_str!("../../../examples/forge.toml");

pub fn forge(it: &str) -> Op {
    with("forge", 1, &[("it", it)])
}

pub fn on(action: &str, argument: &str, id: &str) -> Op {
    with(action, 1, &[(argument, id)])
}

fn levels(table: &Table) -> Vec<i64> {
    table.instances("gear").iter().map(|it| it.stats["level"]).collect()
}

#[test]
fn two_swords_have_their_own_levels_and_the_receipts_name_each() {
    let mut table = Table::new(FORGE);
    let (old, new) = (table.makes(forge("sword")), table.makes(forge("axe")));
    let upgrade = table.applies(on("upgrade", "g", &new));
    assert_eq!(upgrade.changes[1].stat, format!("gear.{new}.level"));
    assert_eq!(upgrade.detail.args.len(), 1, "a receipt has the arguments as they were sent");
    assert_eq!(levels(&table), [1, 2]);
    table.applies(on("upgrade", "g", &new));
    table.refuses(on("upgrade", "g", &new), Code::OverMax);

    table.applies(on("wear", "g", &new));
    let power = table.instances("gear")[1].stats["power"];
    assert_eq!(table.view().values["attack"], Some((3 * power).into()));
    let scrap = table.applies(on("scrap", "g", &new));
    let gone = scrap.changes.iter().filter(|it| it.stat.contains(&new));
    assert_eq!(gone.map(|it| it.balance).collect::<Vec<_>>(), [0; 4]);
    assert_eq!((table.amounts(["gold"]), &table.instances("gear")[0].id), ([670], &old));
    assert_eq!(table.view().values["attack"], Some(0.into()));
}

#[test]
fn fields_ripen_one_by_one() {
    let mut table = Table::new(FORGE);
    let [wheat, pumpkin] = ["wheat", "pumpkin"].map(|crop| table.makes(on("plant", "c", crop)));
    let early = table.refuses(on("harvest", "f", &wheat), Code::ConditionNotMet);
    assert_eq!(early.ready_at_ms, Some(table.now_ms + 2 * MINUTE));
    table.now_ms += 2 * MINUTE;
    table.applies(on("harvest", "f", &wheat));
    table.refuses(on("harvest", "f", &pumpkin), Code::ConditionNotMet);
    assert_eq!(table.amounts(["crop.wheat", "crop.pumpkin"]), [3, 0]);
    assert!(table.view().timers.is_empty());
}

#[test]
fn a_queue_runs_one_job_at_a_time_while_nobody_looks() {
    let mut table = Table::new(FORGE);
    let jobs = ["mine", "quarry", "mine"].map(|it| table.makes(on("enqueue", "b", it)));
    table.now_ms += 5 * MINUTE;
    table.applies(on("cancel", "j", &jobs[0]));
    table.now_ms += HOUR;
    // The quarry stands after 5 minutes, and the mine 10 later.
    assert_eq!(table.amounts(["building.mine", "building.quarry", "ore"]), [1, 1, 55 + 3 * 45]);
    assert_eq!(table.store_runs().detail.ran, sums([("begin", 1), ("complete", 2)]));
    assert!(table.stored(0).timers.is_empty() && table.stored(0).automatic.due.is_empty());
}

#[test]
fn a_reversal_destroys_what_was_made_and_restores_what_was_destroyed() {
    let mut table = Table::new(FORGE);
    let planted = table.applies(on("plant", "c", "pumpkin"));
    table.makes(on("plant", "c", "wheat"));
    table.now_ms += 20 * MINUTE;
    let (id, before) = (&planted.detail.made[0].id, table.instances("field"));
    let destroyed = table.send(add(&[(&format!("field.{id}"), -1)]));
    assert_eq!(code(&table.send(reverse(&planted, false))), Some(Code::Insufficient));

    table.now_ms += HOUR;
    table.send(reverse(&destroyed, false));
    let restored = table.instances("field");
    assert_eq!((&restored[0].id, &restored[0].of), (id, &before[0].of));
    assert_eq!(restored[0].timers["growing"].until_ms, table.now_ms + 40 * MINUTE);
    table.send(reverse(&planted, false));
    assert_eq!((table.instances("field").len(), table.amounts(["gold"])), (1, [998]));
}

#[test]
fn a_transfer_keeps_the_id_the_stats_and_the_time_left() {
    let mut table = Table::new(FORGE);
    let sword = table.makes(forge("sword"));
    table.applies(on("upgrade", "g", &sword));
    let field = table.makes(on("plant", "c", "pumpkin"));
    let (sword, field) = (format!("gear.{sword}"), format!("field.{field}"));
    let amounts = sums([(&sword, 1), (&field, 1)]);
    assert_eq!(code(&table.send(Op::Transfer(Transfer { to: player(1), amounts }))), None);
    let other = table.state(1);
    assert_eq!([&sword, &format!("{sword}.level")].map(|it| other.amount(it)), [1, 2]);
    assert_eq!(other.timers[&format!("{field}.growing")], table.now_ms + HOUR);
    assert!(table.stored(0).inventory.is_empty() && table.stored(0).timers.is_empty());
}

#[test]
fn an_adjustment_makes_one_that_fits_and_none_out_of_a_name() {
    let mut table = Table::new(FORGE);
    let make = |of: &str, level| {
        let new = NewInstance {
            of: Some(of.into()),
            set: sums([("level", level)]),
            ..Default::default()
        };
        Op::Adjust(Adjust { make: [("gear".into(), new)].into(), ..Adjust::default() })
    };
    assert_eq!(code(&table.send(make("axe", 4))), Some(Code::OverMax));
    assert_eq!(code(&table.send(make("mace", 1))), Some(Code::BadArgument));
    let id = table.send(make("axe", 3)).detail.made[0].id.clone();
    for name in
        ["gear.forged", "gear.forged.level", &format!("gear.{id}"), &format!("gear.{id}.luck")]
    {
        assert!(code(&table.send(add(&[(name, 1)]))).is_some(), "{name}");
    }
    assert_eq!(levels(&table), [3]);
}

#[test]
fn a_set_reaches_each_instance() {
    let more = r#"[actions]
        train_all.set = { "gear.level" = "$each + 1" }
        prestige.set = { gear = 0 }"#;
    let mut table = Table::new(&[FORGE, more].concat());
    let (sword, _) = (table.makes(forge("sword")), table.makes(forge("axe")));
    table.applies(on("upgrade", "g", &sword));
    table.act("train_all");
    assert_eq!(levels(&table), [3, 2]);
    let before = table.instances("gear");
    let prestige = table.act("prestige");
    assert!(table.stored(0).inventory.is_empty());
    table.send(reverse(&prestige, false));
    assert_eq!(table.instances("gear"), before);
}

#[test]
fn a_new_version_adds_renames_hides_and_brings_back() {
    let version = |kind: &str, keys: &str| {
        format!(
            "instances.{kind} = {{ {keys} }}\nactions.get.make.{kind} = {{}}\nactions.wave = {{}}"
        )
    };
    let mut table = Table::new(&version("pet", "stats = { joy.initial = 5, dirt = {} }"));
    let id = table.makes(perform("get", 1));
    table
        .publish(&version("pal", "was = \"pet\", stats = { mood.was = \"joy\", age.initial = 2 }"));
    table.act("wave");
    assert_eq!(table.instances("pal")[0].stats, sums([("age", 2), ("mood", 5)]));
    table.publish("stats.gold = {}\nactions.wave = {}");
    table.act("wave");
    table.publish(&version("pal", "stats = { mood.initial = 9, dirt.initial = 9 }"));
    let back = &table.instances("pal")[0];
    assert_eq!((&back.id, &back.stats), (&id, &sums([("dirt", 0), ("mood", 5)])));
}

#[test]
fn a_hold_makes_its_instance_at_the_commit() {
    let mut table = Table::new(
        r#"instances.egg = { max = 1, stats.size = {} }
        actions.brood = { hold.timeout = "1h", make.egg.set.size = "2 + 3" }"#,
    );
    assert!(table.act("brood").detail.made.is_empty());
    let commit = table.applies(table.end_oldest_hold(0, End::Commit, 0));
    let id = commit.detail.made[0].id.to_lowercase();
    assert_eq!(changes(&commit), [format!("egg.{id} reward +1"), format!("egg.{id}.size set +5")]);
}

#[test]
fn a_player_who_has_made_and_destroyed_many_is_no_larger() {
    let mut table = Table::new(FORGE);
    table.send(add(&[("gold", 1_000_000)]));
    let mut sizes = Vec::new();
    for _ in 0..300 {
        let id = table.makes(on("enqueue", "b", "mine"));
        table.applies(on("cancel", "j", &id));
        let stored = table.stored(0);
        sizes.push(serde_json::to_string(stored).unwrap().len());
    }
    assert!(sizes[299] <= sizes[0] + 40, "only counters have more digits: {sizes:?}");
}

#[test]
fn a_file_that_misuses_an_instance_is_told_why() {
    for (action, words) in [
        (r#"args.g = "gear", cost = { "$g" = 2 }"#, "1"),
        (r#"args.g = "gear", cost = { "$g" = 1 }, max_quantity = 5"#, "quantity"),
        (r#"args.g = "gear", reward = { "$g" = 1 }"#, "make"),
        (r#"args.g = "gear", reward = { "$g.levl" = 1 }"#, "levl"),
        (r#"make.gear = {}"#, "of"),
        (r#"make.gear = { of = "sword", set.levl = 1 }"#, "levl"),
        (r#"auto = true, args = { a = "gear", b = "gear" }"#, "one"),
    ] {
        let mistakes =
            file::parse(&format!("{FORGE}\n[actions]\nodd = {{ {action} }}")).unwrap_err();
        assert!(format!("{mistakes:?}").contains(words), "{action}: {mistakes:?}");
    }
}
