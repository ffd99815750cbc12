//! Tags and names, and that a token never learns another player's id.

use super::*;

fn rename(player: &Player, name: Value) -> Call {
    put(player.client(), &player.path("/profile"), json!({"name": name}))
}

#[apply(on_every_setup!)]
async fn a_tag_never_changes_and_is_read_however_it_is_typed(setup: Setup) {
    let (mut game, alice, bob) = town(setup).await;
    let first = at_once((0..6).map(|_| alice.get("/profile"))).await;
    let own = tag(&alice).await;
    assert!(first.iter().all(|reply| reply.ok() == json!({"tag": own, "name": null})));
    assert!(own.len() == 10 && own != tag(&bob).await);
    rename(&alice, json!("<b>Älice</b>")).await.ok();
    game.restart().await;
    let typed = format!("/v1/profiles/{}-%20{}", own[..5].to_lowercase(), &own[5..]);
    assert_eq!(bob.client().get(&typed).await.ok(), json!({"tag": own, "name": "<b>Älice</b>"}));
    assert_eq!(game.admin.get(&typed).await.ok()["player"], "alice");
    alice.erase().await.with_status(204);
    bob.client().get(&typed).await.problem(404, "not_found");
    assert_eq!(game.database.count("player_tags").await, 1);
}

#[tokio::test]
async fn a_name_is_short_plain_text_that_players_set_only_if_the_economy_says_so() {
    let (game, alice, _) = town(Setup::Sqlite).await;
    for name in ["x".repeat(33), "a\nb".into(), "a\u{202e}b".into(), "a\0".into()] {
        rename(&alice, json!(name)).await.bad_request("name");
    }
    rename(&alice, json!("🦊".repeat(32))).await.ok();
    game.publish(&city().replace("named_by = \"player\"", "")).await.ok();
    rename(&alice, json!("Alice")).await.problem(403, "forbidden");
    rename(&alice.called_by(&game.key("eye", "viewer").await), json!(null))
        .await
        .problem(403, "forbidden");
    let support = alice.called_by(&game.key("desk", "support").await);
    assert_eq!(rename(&support, json!(null)).await.ok()["name"], Value::Null);
}

#[apply(on_every_setup!)]
async fn nothing_that_a_token_gets_has_another_players_id(setup: Setup) {
    let game = Game::start(setup, &city()).await;
    let (other, bob) = (game.player("zebediah").await, game.player("bob").await);
    let (gift, _) = (give(&other, &bob, 50).await, give(&other, &bob, 5).await);
    let (sale, _) = (list(&other, 1, 10).await, list(&other, 1, 20).await);
    win(&other, 5).await;
    win(&bob, 3).await;
    let transfer = game.transfer(&other, &bob, json!({"gold": 1})).await;
    transfer.applied();
    game.transfer(&bob, &other, json!({"gold": 1})).await.applied();
    give(&bob, &other, 1).await;
    eventually("the board has both", async || {
        game.admin.get("/v1/leaderboards/weekly").await.ok()["players"] == 2
    })
    .await;

    let mut seen = Vec::new();
    for path in ["/v1/market?stat=item&limit=1", "/v1/leaderboards/weekly?limit=1"] {
        seen.push(bob.client().get(path).await);
    }
    seen.extend([bob.get("/parcels?limit=1").await, bob.get("/parcels?box=sent").await]);
    seen.extend([accept(&bob, &gift).await, accept(&bob, &sale).await]);
    for receipt in bob.history().await {
        seen.push(bob.get(&format!("/receipts/{}", receipt["id"].as_str().unwrap())).await);
    }
    seen.extend([bob.get("/receipts").await, bob.get("").await]);
    for reply in seen {
        reply.ok();
        assert!(!reply.text.contains("zebediah"), "{reply:?}");
    }
    let receipts = bob.get("/receipts").await.ok()["receipts"].take();
    let transfers: Vec<_> =
        receipts.as_array().unwrap().iter().filter(|it| it["kind"] == "transfer").collect();
    let theirs = tag(&other).await;
    assert_has(&json!(transfers), json!([{"to": theirs}, {"from": theirs}]));
}
