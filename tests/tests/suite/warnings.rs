//! What a publisher is told about a new version: its changes, and what may be a mistake.

use crate::commands::rules_file;
use crate::prelude::*;

const CABINS: &str =
    "[stats.cabins]\n[stats.gold]\n[actions.gift]\nreward = { gold = 1 }\nfarmable = true\n";

async fn check(game: &Game, economy: &str) -> Value {
    let call = game.admin.request("POST", "/v1/admin/economy/check");
    call.body("application/toml", economy).await.ok()
}

fn warnings(answer: &Value) -> Vec<&str> {
    let all = answer["warnings"].as_array().expect("a list of warnings");
    all.iter().map(|text| text.as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_rename_without_was_is_a_warning_on_every_way_to_publish() {
    let mut game = Game::start(Setup::Sqlite, CABINS).await;
    let renamed = CABINS.replace("cabins", "huts").replace("gift", "welcome");
    let answer = check(&game, &renamed).await;
    let [stat, action] = warnings(&answer)[..] else { panic!("{answer}") };
    assert!(stat.contains("huts") && stat.contains("`was = \"cabins\"`"), "{stat}");
    assert!(action.contains("welcome") && action.contains("`was = \"gift\"`"), "{action}");

    let (_folder, path) = rules_file(&renamed);
    let pushed = game.command(&["economy", "push", &path, "--dry-run"]).await.succeeded();
    assert!(pushed.contains(&format!("warning: {stat}")), "{pushed}");
    game.write_economy_file(&renamed);
    game.restart().await;
    assert!(game.servers[0].log().contains(stat));
    assert_eq!(warnings(&game.publish(CABINS).await.ok()).len(), 2);

    for only_one in [format!("{CABINS}[stats.huts]"), CABINS.replace("[stats.cabins]", "")] {
        assert_eq!(check(&game, &only_one).await["warnings"], json!([]));
    }
}

#[tokio::test]
async fn a_rename_with_was_and_its_undoing_are_called_renames() {
    let game = Game::start(Setup::Sqlite, CABINS).await;
    let renamed = CABINS
        .replace("cabins]", "huts]\nwas = \"cabins\"\nmax = 9")
        .replace("gift]", "welcome]\nwas = \"gift\"");
    let answer = check(&game, &renamed).await;
    let changes =
        ["stat cabins renamed to huts", "stat huts changed", "action gift renamed to welcome"];
    assert_eq!((&answer["changes"], warnings(&answer)), (&json!(changes), vec![]));

    game.publish(&renamed).await.ok();
    // The ledger remembers a rename after its `was` has left the file.
    let tidied = renamed.replace("was = \"cabins\"", "").replace("was = \"gift\"", "");
    assert_eq!(check(&game, &tidied).await["changes"], json!([]));
    game.publish(&tidied).await.ok();
    let answer = check(&game, CABINS).await;
    assert_eq!(answer["changes"][0], "stat huts renamed to cabins");
    assert_eq!(answer["warnings"], json!([]));
    let (_folder, path) = rules_file(CABINS);
    let pushed = game.command(&["economy", "push", &path]).await.succeeded();
    assert!(pushed.contains("huts renamed to cabins") && !pushed.contains("warning"), "{pushed}");
}

#[tokio::test]
async fn a_pool_or_a_counter_under_a_new_name_is_said_to_start_again() {
    let economy = "[pools.swords]\ninitial = 7\n[counters.wins]";
    let game = Game::start(Setup::Sqlite, economy).await;
    let answer = check(&game, &economy.replace("swords", "blades").replace("wins", "won")).await;
    let [pool, counter] = warnings(&answer)[..] else { panic!("{answer}") };
    assert!(pool.contains("stock of swords does not move"), "{pool}");
    assert!(counter.contains("totals of wins do not move"), "{counter}");
}

#[apply(on_both_stores!)]
async fn a_pool_that_is_added_again_says_that_it_keeps_its_stock(setup: Setup) {
    let game = Game::start(setup, &format!("{CABINS}[pools.swords]\ninitial = 7")).await;
    game.publish(CABINS).await.ok();
    let again = format!("{CABINS}[pools.swords]\ninitial = 100\n[pools.shields]\ninitial = 1");
    let answer = check(&game, &again).await;
    let [warning] = warnings(&answer)[..] else { panic!("{answer}") };
    for words in ["swords", "`initial` of 100 is ignored", "stock is 7"] {
        assert!(warning.contains(words), "{warning}");
    }
    assert_eq!(warnings(&game.publish(&again).await.ok()), [warning]);
    assert_eq!(game.pool("swords").await, 7);
}

#[tokio::test]
async fn a_change_to_the_calendar_is_named() {
    let game = Game::start(Setup::Sqlite, CABINS).await;
    let answer = check(&game, &format!("week_starts = \"friday\"\n{CABINS}[stats.huts]")).await;
    assert_eq!(answer["changes"], json!(["weeks now start on friday", "stat huts added"]));
}

#[apply(on_both_stores!)]
async fn a_restart_warns_when_its_file_replaces_a_version_from_elsewhere(setup: Setup) {
    let mut game = Game::start(setup, CABINS).await;
    let paying = |gold: i64| CABINS.replace("gold = 1", &format!("gold = {gold}"));
    game.write_economy_file(&paying(2));
    game.restart().await;
    assert!(!game.servers[0].log().contains("replaces"));
    game.publish(&paying(3)).await.ok();
    game.restart().await;
    assert!(!game.servers[0].log().contains("replaces"));

    game.write_economy_file(&paying(4));
    game.restart().await;
    let (log, way_back) = (game.servers[0].log(), "/v1/admin/economy?version=3");
    let line = log.lines().find(|line| line.contains("replaces version 3")).expect(&log);
    assert!(line.contains("WARN") && line.contains(way_back), "{line}");
    assert_eq!(game.admin.get(way_back).await.text, paying(3));
}

#[tokio::test]
async fn a_window_that_is_published_in_the_past_is_a_warning_and_one_that_has_closed_is_not() {
    let sale =
        |year| format!("windows.sale = {{ from = {year}-01-06, until = {year}-01-08 }}\n{CABINS}");
    let game = Game::start(Setup::Sqlite, &sale(2026)).await;
    let answer = check(&game, &sale(2025)).await;
    assert!(matches!(warnings(&answer)[..], [one] if one.contains("sale lies wholly in the past")));
    game.advance("30d").await;
    assert_eq!(check(&game, &sale(2026)).await["warnings"], json!([]));
}

#[tokio::test]
async fn a_formula_with_a_part_that_never_has_a_value_is_a_warning() {
    let game = Game::start(Setup::Sqlite, CABINS).await;
    for (formula, count) in [
        ("10 / 0", 1),
        ("gold % none", 1),
        ("gold + sqrt(-4)", 1),
        ("ln(0)", 1),
        ("10 / (gold - cabins)", 0),
        ("sqrt(gold - 4) / (none + 1)", 0),
    ] {
        let values = format!("values = {{ none = 0, share = \"{formula}\" }}\n{CABINS}");
        let answer = check(&game, &values).await;
        let named = warnings(&answer).into_iter().filter(|text| text.contains("value `share`"));
        assert_eq!(named.count(), count, "{formula}: {answer}");
    }
}
