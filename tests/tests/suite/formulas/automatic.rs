//! Automatic actions, through the server.

use super::{amounts, set};
use crate::prelude::*;

const COLONY: &str = include_str!("../../../../examples/colony.toml");

fn assign(player: &Player, hunters: i64, tanners: i64) -> Call {
    let args = json!({"hunters": hunters, "tanners": tanners});
    player.send(json!({"id": new_id(), "action": "assign", "args": args}))
}

#[apply(on_every_setup!)]
async fn the_colony_plays_through(setup: Setup) {
    let game = Game::start(setup, COLONY).await;
    let alice = game.player("alice").await;
    assign(&alice, 3, 1).await.applied();
    alice.act("build_hut").await.applied();
    assert_eq!(alice.act("tan").await.refused("not_allowed")["automatic"], true);

    game.advance("5m").await;
    let hurry = alice.act("hurry").await.applied();
    assert_has(
        &hurry,
        json!({"set_off": {"finish_hut": 1, "level_up": 2}, "finished": ["building"]}),
    );
    assert_eq!(changes(&hurry, "leather"), ["auto +30 = 30", "cost -5 = 25"]);
    assert_eq!(amounts(&alice, ["huts", "level", "xp"]).await, [1, 3, 50]);

    // The earlier version's workers work until the publication, though only its outline is read.
    game.advance("55m").await;
    game.publish(&COLONY.replace("2 * hunters", "3 * hunters")).await.ok();
    game.advance("3d").await;
    let version = alice.version().await;
    assert_eq!(amounts(&alice, ["settlers", "leather"]).await, [8, 2000]);
    alice.sync(json!([])).await.ok();
    let stored = alice.history().await.pop().unwrap();
    assert_has(
        &stored,
        json!({"seq": version + 1, "kind": "auto", "ran": {"gather": 4320, "raiders": 1}}),
    );
    let is_raided = stored["auto_won"]["raid"] == 1;
    assert_eq!(
        alice.amount("fur").await,
        30 + 330 * 6 + 3990 * 9 - 5 * (1975 + if is_raided { 30 } else { 0 })
    );

    let timeline = game.admin.get("/v1/admin/players/alice/timeline/wood").await.ok();
    assert!(timeline["points"].as_array().unwrap().len() > 20);
    game.audit().await;
}

#[tokio::test]
async fn a_restarted_server_runs_what_earlier_versions_had() {
    let mut game = Game::start(Setup::Sqlite, COLONY).await;
    let alice = game.player("alice").await;
    game.advance("1m").await;
    let plain = "[stats.wood]\n[periods.season]\nevery = \"2h\"\n[actions.rot]\nauto = true\ncost.wood = 100";
    let check = game.admin.request("POST", "/v1/admin/economy/check");
    let changes = check.body("application/toml", plain).await.ok()["changes"].to_string();
    assert!(
        changes.contains("period season changed") && changes.contains("rot runs by itself"),
        "{changes}"
    );
    game.publish(plain).await.ok();
    game.write_economy_file(plain);
    game.restart().await;
    assert_eq!(alice.amount("wood").await, 48);
}

/// The figures are what the game's own code gave for these workers.
#[tokio::test]
async fn an_hour_of_the_outpost_has_the_figures_of_its_original() {
    let game = Game::start(Setup::Sqlite, include_str!("../../../../examples/outpost.toml")).await;
    let alice = game.player("alice").await;
    let workers = json!({"huts": 20, "people": 80, "job.hunter": 31, "job.trapper": 2, "job.tanner": 3,
        "job.charcutier": 3, "job.iron_miner": 2, "job.coal_miner": 1, "job.sulphur_miner": 1,
        "job.steelworker": 2, "job.armourer": 1});
    set(&alice, workers).await;
    game.advance("1h").await;
    alice.sync(json!([])).await.ok();
    let goods = [
        "wood",
        "fur",
        "meat",
        "bait",
        "leather",
        "cured_meat",
        "iron",
        "coal",
        "sulphur",
        "steel",
        "bullets",
    ];
    assert_eq!(amounts(&alice, goods).await, [7205, 0, 4, 720, 1080, 0, 292, 1, 0, 290, 0]);
    game.audit().await;
}
