//! The docs say what is true: each economy in them is valid, and each recipe does what it claims.

use std::fs;
use std::path::{Path, PathBuf};

use crate::commands::rules_file;
use crate::counters::count;
use crate::prelude::*;

const RECIPES: &str = include_str!("../../../docs/recipes.md");

/// The blocks fenced as `toml`. Those fenced as `toml ignore` are fragments.
fn toml_blocks(markdown: &str) -> Vec<String> {
    let mut lines = markdown.lines().map(str::trim);
    let mut blocks = Vec::new();
    while lines.any(|line| line == "```toml") {
        let block: Vec<_> = lines.by_ref().take_while(|line| *line != "```").collect();
        blocks.push(block.join("\n"));
    }
    blocks
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_in(&path));
        } else if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    pages
}

/// A game that runs the TOML under this heading of the recipes.
pub async fn recipe(setup: Setup, heading: &str) -> (Game, Player) {
    let mut sections = RECIPES.split("\n## ");
    let section = sections.find(|text| text.lines().next() == Some(heading));
    let blocks = toml_blocks(section.expect("a recipe with this heading"));
    let game = Game::start(setup, &blocks[0]).await;
    let player = game.player("alice").await;
    (game, player)
}

#[tokio::test]
async fn every_economy_in_the_readme_and_the_docs_passes_the_check() {
    // Cargo runs a test in the folder of its package.
    let mut pages = pages_in(Path::new("../docs"));
    pages.push("../README.md".into());
    let mut checked = 0;
    for page in pages {
        let markdown =
            fs::read_to_string(&page).unwrap_or_else(|error| panic!("{page:?}: {error}"));
        for block in toml_blocks(&markdown) {
            let (_folder, path) = rules_file(&block);
            let check = statledger(&["economy", "check", &path]).await;
            assert_eq!(check.code, Some(0), "{page:?}\n{}", check.output);
            checked += 1;
        }
    }
    assert!(checked >= 7, "the recipes alone have seven");
}

#[tokio::test]
async fn the_readmes_curl_command_grants_once_under_the_readmes_economy() {
    let readme = fs::read_to_string("../README.md").unwrap();
    let game = Game::start(Setup::Sqlite, &toml_blocks(&readme)[0]).await;
    let alice = game.player("alice").await;
    let curl = readme.split("```sh\n").find(|block| block.starts_with("curl")).unwrap();
    let curl =
        curl.split("```").next().unwrap().replace("http://127.0.0.1:8080", &game.servers[0].url);

    let checkout = tempfile::tempdir().unwrap();
    fs::create_dir_all(checkout.path().join("target/demo")).unwrap();
    fs::write(checkout.path().join("target/demo/admin-key"), ADMIN_KEY).unwrap();
    for _ in 0..2 {
        let mut shell = tokio::process::Command::new("sh");
        run(shell.args(["-c", &curl]).env("PLAYER", "alice").current_dir(&checkout))
            .await
            .succeeded();
        assert_eq!(alice.by_key().amount("energy").await, 30);
    }
}

#[tokio::test]
async fn the_energy_recipe_regenerates_to_the_cap_and_potions_pass_it() {
    let (game, alice) = recipe(Setup::Sqlite, "Energy").await;
    for _ in 0..4 {
        alice.act("quest").await.applied();
    }
    let refusal = alice.act("quest").await.refused("insufficient");
    assert_eq!(refusal["ready_at_ms"], START_MS + 25 * MINUTE);
    assert_eq!(alice.stat("energy").await["full_at_ms"], START_MS + 100 * MINUTE);
    game.advance("1d").await;
    alice.act("drink_potion").await.applied();
    game.advance("1d").await;
    assert_eq!(alice.amount("energy").await, 30);
    game.audit().await;
}

#[tokio::test]
async fn the_lives_recipe_charges_for_a_loss_or_a_closed_tab_but_not_for_a_win() {
    let (game, alice) = recipe(Setup::Sqlite, "Match-3 lives").await;
    let level = alice.hold("play_level").await;
    alice.end(&level, "commit").await.refused("not_allowed");
    alice.end(&level, "release").await.refused("not_allowed");
    alice.by_key().end(&level, "commit").await.applied();
    assert_eq!((alice.amount("lives").await, alice.amount("stars").await), (5, 1));
    alice.end(&alice.hold("play_level").await, "forfeit").await.applied();
    alice.hold("play_level").await;
    game.advance("20m").await;
    assert_has(&alice.stat("lives").await, json!({"amount": 3, "held": 0}));
    game.audit().await;
}

#[tokio::test]
async fn the_daily_recipe_pays_once_a_day_from_five_in_berlin() {
    let (game, alice) = recipe(Setup::Sqlite, "A daily reward").await;
    alice.act("claim_daily").await.applied();
    let refusal = alice.act("claim_daily").await.refused("limit_reached");
    assert_eq!(refusal["ready_at_ms"], game.advance("16h").await);
    game.advance("3d").await;
    alice.act("claim_daily").await.applied();
    alice.act("claim_daily").await.refused("limit_reached");
    assert_eq!(alice.amount("gems").await, 10);
    game.audit().await;
}

#[tokio::test]
async fn the_shop_recipe_sells_in_bulk_at_the_price_shown_and_never_for_nothing() {
    let (game, alice) = recipe(Setup::Sqlite, "A shop").await;
    let receipt = alice.act_times(3, "buy_potion").await.applied();
    assert_eq!(changes(&receipt, "gold"), ["cost -60 = 440"]);
    alice.act("buy_hat").await.applied();
    alice.act("buy_hat").await.refused("over_max");
    let upgrade = || json!({"id": new_id(), "action": "upgrade_bag", "max_cost": {"gold": 50}});
    alice.send(upgrade()).await.applied();
    alice.send(upgrade()).await.refused("price_changed");
    assert_eq!(alice.amount("gold").await, 290);
    game.audit().await;
}

#[tokio::test]
async fn the_shop_recipe_buys_and_sells_only_what_fits_whole() {
    let (game, alice) = recipe(Setup::Sqlite, "A shop").await;
    alice.act("buy_hat").await.applied();
    alice.set("gold", 999).await.applied();
    alice.act("sell_hat").await.refused("over_max");
    alice.set("potions", 15).await.applied();
    alice.act_times(10, "buy_potion").await.refused("over_max");
    alice.act_times(5, "buy_potion").await.applied();
    assert_eq!(changes(&alice.act("sell_hat").await.applied(), "gold"), ["reward +40 = 939"]);
    game.audit().await;
}

#[tokio::test]
async fn the_stock_recipe_sells_nothing_to_a_new_player() {
    let (game, alice) = recipe(Setup::Sqlite, "Limited stock").await;
    alice.act("buy_sword").await.refused("insufficient");
    alice.act("buy_50_gems").await.refused("not_allowed");
    assert_eq!(game.pool("founder_swords").await, 100);
}

#[tokio::test]
async fn the_stock_recipe_sells_a_hundred_one_each_and_can_be_restocked() {
    let (game, alice) = recipe(Setup::TwoServers, "Limited stock").await;
    alice.by_key().act("buy_50_gems").await.applied();
    alice.act("buy_sword").await.applied();
    alice.act("buy_sword").await.refused("limit_reached");
    let buyers: Vec<_> = (0..110).map(|n| game.newcomer(&format!("buyer-{n}"))).collect();
    let order = || json!({"id": new_id(), "action": "buy_50_gems", "create": true});
    let orders = at_once(buyers.iter().map(|buyer| buyer.by_key().send(order()))).await;
    assert_eq!(tally(&orders), "110 applied");
    let replies = at_once(buyers.iter().map(|buyer| buyer.act("buy_sword"))).await;
    assert_eq!(tally(&replies), "99 applied, 11 sold_out");
    let late = &buyers[replies.iter().position(|r| r.status == 409).unwrap()];
    assert_eq!(late.amount("gems").await, 50);

    let body = json!({"id": new_id(), "reason": "second batch", "add": 50});
    let path = "/v1/admin/pools/founder_swords/adjustments";
    game.admin.post(path, body).await.ok();
    late.act("buy_sword").await.applied();
    assert_eq!(game.pool("founder_swords").await, 49);
    game.audit().await;
}

#[tokio::test]
async fn the_lease_recipe_admits_one_player_until_they_leave_or_time_is_up() {
    let (game, alice) = recipe(Setup::Sqlite, "A lease").await;
    let bob = game.player("bob").await;
    let visit = alice.hold("use_forge").await;
    bob.act("use_forge").await.refused("sold_out");
    alice.end(&visit, "commit").await.applied();
    let visit = bob.hold("use_forge").await;
    game.advance("2m").await;
    game.player("carol").await.act("use_forge").await.applied();
    bob.end(&visit, "commit").await.refused("unknown_hold");
    assert_eq!((alice.amount("blades").await, bob.amount("blades").await), (1, 0));
    game.audit().await;
}

#[tokio::test]
async fn a_lease_cannot_be_renewed_by_ending_it_and_taking_it_in_one_sync() {
    let ((forge, _), vault) =
        (recipe(Setup::Sqlite, "A lease").await, Game::start(Setup::Sqlite, PUZZLE).await);
    for (game, action) in [(forge, "use_forge"), (vault, "enter_vault")] {
        // Each holder gets the lease although the one before tried to keep it.
        for end in ["commit", "release", "forfeit"] {
            let holder = game.player(end).await;
            let visit = holder.hold(action).await;
            game.advance("59s").await;
            let renewal = json!([
                {"id": new_id(), "hold": visit, "end": end},
                {"id": new_id(), "action": action},
            ]);
            let expected = json!([{"status": 200}, {"body": {"code": "cooling_down"}}]);
            assert_has(&holder.sync(renewal).await.ok()["results"], expected);
        }
    }
}

#[apply(on_one_setup!)]
async fn the_view_recipe_counts_each_page_without_a_credential(setup: Setup) {
    let (game, _) = recipe(setup, "A view counter").await;
    for key in ["level-7", "level-7", "level-8"] {
        count(&game.anyone, "views", json!({"key": key})).await.ok();
    }
    let reply = game.anyone.get("/v1/counters/views?key=level-7").await;
    assert_eq!(reply.ok()["value"], 2);
}
