use serde_json::{Value, json};
use statledger_design::{
    Comparison, DEFAULT_PLAYERS, DEFAULT_START, Plan, Population, Report, simulate,
};

use crate::economy;

/// Gold comes at 10 a day, so the sword is affordable on the third.
const WAGES: &str = r#"
stats = { gold = {}, sword = {}, gems = {} }
actions.work = { reward.gold = 10, limit = { times = 1, per = "day" } }
actions.buy_sword = { cost.gold = 30, reward.sword = 1, limit = { times = 1, per = "ever" } }
actions.buy_castle.cost.gold = 1000
actions.pack = { caller = "server", reward.gems = 100 }
"#;

const DAILY: &str = "players = 20\n[kinds.daily]\nsessions = [\"12:00\"]\n";

fn run(source: &str, players: &str, seed: u64, threads: usize) -> Report {
    let economy = economy(source);
    let population = Population::parse(players, &[&economy]).unwrap();
    let plan = Plan { population, start: DEFAULT_START, days: 7, seed, threads };
    simulate(&economy, &plan, &|_| {}).unwrap()
}

fn named(report: &Report, list: &str, name: &str) -> Value {
    json!(report)[list].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

#[test]
fn a_stat_is_followed_day_by_day_with_what_creates_and_drains_it() {
    let gold = named(&run(WAGES, DAILY, 1, 1), "stats", "gold");
    let medians: Vec<_> =
        gold["days"].as_array().unwrap().iter().map(|day| &day["median"]).collect();
    assert_eq!(json!(medians), json!([10.0, 20.0, 0.0, 10.0, 20.0, 30.0, 40.0]));
    assert_eq!(gold["sources"], json!([{ "action": "work", "per_player": 70.0 }]));
    assert_eq!(gold["sinks"], json!([{ "action": "buy_sword", "per_player": 30.0 }]));
}

#[test]
fn it_tells_when_an_action_is_first_affordable_and_where_players_are_stuck() {
    let report = run(WAGES, DAILY, 1, 1);
    let (sword, castle) =
        (named(&report, "actions", "buy_sword"), named(&report, "actions", "buy_castle"));
    let first_hour = sword["first_affordable_ms"]["median"].as_i64().unwrap() / 3_600_000;
    assert!((47..=48).contains(&first_hour), "{sword}");
    assert_eq!(sword["stuck"], json!([]));
    assert_eq!(castle["first_affordable_ms"]["median"], Value::Null);
    assert_eq!(
        castle["stuck"],
        json!([{ "code": "insufficient", "subject": "gold", "share": 1.0 }])
    );
}

#[test]
fn a_player_is_stuck_on_what_they_always_lack_and_not_on_what_they_have_just_spent() {
    let source = r#"
        stats = { energy = { initial = 5, cap = 5, refill = "day" }, gold = {}, xp = {} }
        actions.quest = { cost.energy = 1, reward.xp = 1 }
        actions.raid = { cost = { energy = 1, gold = 9 } }
        actions.duel.when = { rested = "energy > 0", famous = "xp > 1000" }"#;
    let report = run(source, DAILY, 1, 1);
    for (action, subject) in [("raid", "gold"), ("duel", "famous")] {
        assert_eq!(named(&report, "actions", action)["stuck"][0]["subject"], subject);
    }
}

#[test]
fn kinds_of_player_keep_their_days_preferences_and_purchases() {
    let players = "players = 20
        kinds.saver = { share = 3, prefers.buy_sword = 0 }
        kinds.payer = { share = 1, days = [\"monday\", \"friday\"], buys.pack = \"1d\" }";
    let report = run(WAGES, players, 1, 1);
    let (saver, payer) = (named(&report, "kinds", "saver"), named(&report, "kinds", "payer"));
    assert_eq!((&saver["players"], &payer["players"]), (&json!(15), &json!(5)));
    assert_eq!(saver["medians"], json!({ "gold": 70.0, "sword": 0.0, "gems": 0.0 }));
    assert_eq!(payer["medians"], json!({ "gold": 20.0, "sword": 0.0, "gems": 200.0 }));
}

#[test]
fn players_share_a_pools_stock() {
    let limited =
        format!("pools.swords.initial = 5\n{}", WAGES.replace("cost.gold = 30", "take.swords = 1"));
    assert_eq!(named(&run(&limited, DAILY, 1, 2), "actions", "buy_sword")["uses_per_player"], 0.25);
}

#[test]
fn the_seed_decides_the_result_and_the_threads_do_not() {
    let (collector, players) = (
        include_str!("../../../examples/collector.toml"),
        DEFAULT_PLAYERS.replacen("= 1000", "= 40", 1),
    );
    let first = run(collector, &players, 1, 1);
    assert_eq!(first, run(collector, &players, 1, 3));
    assert_ne!(first.stats, run(collector, &players, 2, 1).stats);
}

#[test]
fn the_page_needs_nothing_else_and_keeps_a_files_name_as_text() {
    let of = |source, file: &str, old| Comparison {
        file: file.into(),
        report: run(source, DAILY, 1, 1),
        old,
    };
    let page = of(WAGES, "<script>.toml", Some(Box::new(of(WAGES, "old.toml", None)))).to_html();
    assert!(
        page.contains("<svg") && page.contains("&lt;script&gt;.toml") && page.contains("old.toml")
    );
    assert!(["<script", "src=", "<link"].iter().all(|tag| !page.contains(tag)));
}

#[test]
fn a_mistake_in_the_players_file_names_its_cause() {
    let mistakes = [
        ("kinds.a.prefers.wrok = 1", "did you mean `work`?"),
        ("kinds.a.prefers.pack = 1", "only your backend may perform `pack`"),
        ("kinds.a.attendance = 70", "a number from 0 to 1"),
        ("kinds.a.sesions = []", "sessions"),
        ("kinds.a.length = \"2d\"", "longer than a day"),
        ("players = 5", "nobody plays"),
    ];
    for (source, words) in mistakes {
        let found = format!("{:?}", Population::parse(source, &[&economy(WAGES)]).err());
        assert!(found.contains(words), "{source}: {found}");
    }
}
