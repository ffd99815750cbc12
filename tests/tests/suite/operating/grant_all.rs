//! `statledger grant --all`.

use super::{
    exploits::linked_guest,
    grant::{crowd, grant},
};
use crate::prelude::*;

const ECONOMY: &str = r#"
    stats.gold = {}
    stats.gems = { max = 100 }
    families.item.members.potion = {}
"#;

async fn grant_all(game: &Game, flags: &[&str]) -> Run {
    game.command(&[&["grant", "--all", "--batch", "june", "--reason", "sorry"], flags].concat())
        .await
}

#[apply(on_every_setup!)]
async fn everyone_gets_a_batch_once_and_whoever_has_no_room_is_listed(setup: Setup) {
    let game = Game::plan(setup, ECONOMY).flags(&["--guests"]).start().await;
    let (full, frozen) = (game.player("full").await, game.player("frozen").await);
    let linked = linked_guest(&game, "account").await;
    full.add("gems", 60).await.applied();
    frozen.administer("/freeze", json!({})).await.applied();
    game.player("erased").await;
    let gift = ["--add", "gems=50", "--add", "item.potion=2"];
    let words =
        ["ranted: 3. Granted before: 0. Skipped: 1.", "gems: 150", "full: refused as over_max"];
    grant_all(&game, &[&gift[..], &["--dry-run"]].concat()).await.failed_saying(&words);
    assert_eq!(frozen.amount("gems").await, 0);

    game.newcomer("erased").erase().await.with_status(204);
    grant_all(&game, &gift).await.failed_saying(&["Granted: 2. Granted before: 0. Skipped: 1."]);
    let log = game.admin.get("/v1/admin/log").await.ok();
    let grants =
        log["entries"].as_array().unwrap().iter().filter(|it| it["event"] == "grant_started");
    let note = "50 gems, 2 item.potion for every player. sorry";
    assert_has(&grants.cloned().collect(), json!([{"subject": "june", "note": note}]));
    grant_all(&game, &["--add", "item.potion=2,gems=50"]).await.failed_saying(&["before: 2."]);
    for player in [frozen, linked] {
        let had = json!({"stats": {"gems": {"amount": 50}}, "families": {"item": {"potion": 2}}});
        assert_has(&player.state().await, had);
    }
    game.command(&["audit"]).await.succeeded();
}

#[tokio::test]
async fn a_mistake_in_the_flags_grants_nothing() {
    let game = Game::start(Setup::Sqlite, ECONOMY).await;
    let alice = game.player("alice").await;
    grant_all(&game, &["--add", "glod=5"]).await.failed_saying(&["no stat", "glod"]);
    grant_all(&game, &["--add", "gold=5,gold=6"]).await.failed_saying(&["gold twice"]);
    for flags in [
        &[][..],
        &["--add", "gold"],
        &["--add", "gold=1,000"],
        &["--add", "gold=0"],
        &["--add", "gold=5", "--set"],
        &["--add", "gold=5", "file.csv"],
    ] {
        assert_eq!(grant_all(&game, flags).await.code, Some(2), "{flags:?}");
    }
    assert_eq!(
        grant(&game, "player,gold\nalice,1\n", "b", &["--add", "gold=5"]).await.code,
        Some(2)
    );
    assert_eq!(alice.version().await, 1);
}

#[apply(on_both_stores!)]
async fn killed_halfway_and_run_again_it_pays_everyone_once(setup: Setup) {
    let (game, players) = (Game::start(setup, ECONOMY).await, 1500);
    grant(&game, crowd(players), "crowd", &["--create"]).await.succeeded();
    let arguments = ["grant", "--all", "--add", "gems=5", "--batch", "june", "--reason", "sorry"];
    let paid = async || game.database.count("players WHERE version = 3").await;
    let mut first = game.spawn(&arguments);
    eventually("some are paid", async || paid().await > 0).await;
    first.kill().await.unwrap();
    assert!(paid().await < players, "it was killed too late");
    game.command(&arguments).await.succeeded();
    assert_eq!(paid().await, players);
    game.audit().await;
}
