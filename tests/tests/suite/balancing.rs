//! The designer's commands: warnings, odds and simulations.

use std::fs;

use crate::commands::rules_file;
use crate::prelude::*;

const FLIP: &str = "stats.gold.initial = 1\nactions.flip = { cost.gold = 1, reward.gold = 2 }\n";
const LOOP: &str = "a loop: flip gains 1 gold";
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[tokio::test]
async fn a_loop_is_a_warning_that_only_strict_fails_on() {
    let (_folder, path) = rules_file(FLIP);
    assert!(statledger(&["economy", "check", &path]).await.succeeded().contains(LOOP));
    statledger(&["economy", "check", &path, "--strict"]).await.failed_saying(&[LOOP, "--strict"]);
}

#[tokio::test]
async fn a_loop_is_a_warning_on_every_way_to_publish_and_is_published() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let call = game.admin.request("POST", "/v1/admin/economy/check");
    let checked = call.body("application/toml", FLIP).await.ok();
    assert!(checked["warnings"].to_string().contains(LOOP), "{checked}");
    let (_folder, path) = rules_file(FLIP);
    assert!(
        game.command(&["economy", "push", &path, "--dry-run"]).await.succeeded().contains(LOOP)
    );
    assert!(game.publish(FLIP).await.ok()["warnings"].to_string().contains(LOOP));
    game.player("alice").await.act("flip").await.applied();
}

#[tokio::test]
async fn the_shipped_economies_have_no_warnings_and_silence_is_called_no_proof() {
    let examples =
        fs::read_dir(format!("{ROOT}/examples")).unwrap().map(|file| file.unwrap().path());
    let others =
        ["server/assets", "web/game"].map(|folder| format!("{ROOT}/{folder}/economy.toml"));
    for path in examples.map(|path| path.display().to_string()).chain(others) {
        let said = statledger(&["economy", "check", &path, "--strict"]).await.succeeded();
        assert!(said.contains("no proof"), "{said}");
    }
}

#[tokio::test]
async fn odds_prints_each_prize() {
    let collector = format!("{ROOT}/examples/collector.toml");
    let table = statledger(&["economy", "odds", &collector, "forage"]).await.succeeded();
    let row = |prize| table.lines().find(|line| line.contains(prize)).expect(&table);
    assert!(row("egg.wolf").contains("33.3%") && row("dye.red").contains("16.7%"), "{table}");
    statledger(&["economy", "odds", &collector, "buy"]).await.failed_saying(&["has no `loot`"]);
}

#[tokio::test]
async fn simulate_shows_a_change_beside_the_old_file_and_writes_over_no_input() {
    let wages = |gold: i64| {
        format!(
            "[stats.gold]\n[actions.work]\nreward.gold = {gold}\nlimit = {{ times = 1, per = \"day\" }}"
        )
    };
    let ((folder, new), (_old, old)) = (rules_file(&wages(70)), rules_file(&wages(30)));
    let (_players, players) = rules_file("players = 5\n[kinds.daily]");
    let page = folder.path().join("page.html").display().to_string();
    let simulate = async |more: &[&str]| {
        let usual = ["economy", "simulate", &new, "--against", &old, "--players", &players];
        statledger(&[&usual, &["--days", "3"][..], more].concat()).await
    };

    let report: Value = serde_json::from_str(&simulate(&["--json"]).await.succeeded()).unwrap();
    let gold = |report: &Value| report["stats"][0]["days"][2]["median"].as_f64();
    assert_eq!((gold(&report), gold(&report["old"])), (Some(210.0), Some(90.0)));
    let table = simulate(&["--html", &page]).await.succeeded();
    assert!(table.lines().any(|line| line.contains("210") && line.contains("90")), "{table}");
    assert!(fs::read_to_string(&page).unwrap().contains("<svg"));

    simulate(&["--html", &old]).await.failed_saying(&["would write over"]);
    assert_eq!(fs::read_to_string(&old).unwrap(), wages(30));
}
