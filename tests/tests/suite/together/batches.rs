//! Commands for several players that apply all or not at all.

use super::*;

fn batch(game: &Game, commands: &Value) -> Call {
    game.admin.post("/v1/admin/batches", json!({"reason": "a match", "commands": commands}))
}

fn stake(winner: &str, loser: &str) -> Value {
    json!([
        {"player": winner, "id": new_id(), "action": "report_match", "args": {"won": 5}},
        {"player": loser, "id": new_id(), "add": {"gold": -100}},
    ])
}

#[apply(on_every_setup!)]
async fn a_batch_applies_whole_or_not_at_all_and_once(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let refused = batch(&game, &stake("alice", "bob")).await.ok();
    assert_has(
        &refused["results"],
        json!([{"body": {"code": "batch_refused"}}, {"body": {"code": "insufficient"}}]),
    );
    let lost = batch(&game, &stake("alice", "nobody")).await.ok();
    assert_has(&lost["results"], json!([{"status": 409}, {"status": 404}]));
    bob.add("gold", 300).await.applied();
    let mut commands = stake("alice", "bob");
    for reply in at_once((0..6).map(|_| batch(&game, &commands))).await {
        assert_has(&reply.ok()["results"], json!([{"status": 200}, {"status": 200}]));
    }
    commands[1]["id"] = new_id().into();
    batch(&game, &commands).await.problem(422, "id_reused");
    assert_eq!([alice.amount("gold").await, bob.amount("gold").await], [100, 200]);

    let crossing = [("alice", "bob"), ("bob", "alice")].repeat(10);
    at_once(crossing.iter().map(|(winner, loser)| batch(&game, &stake(winner, loser)))).await;
    assert_eq!(alice.amount("gold").await + bob.amount("gold").await, 300);
    game.audit().await;
}

#[tokio::test]
async fn a_batch_has_at_most_sixteen_players() {
    let game = Game::start(Setup::Sqlite, TOWN).await;
    let commands =
        (0..17).map(|n| json!({"player": format!("p{n}"), "id": new_id(), "add": {"gold": 1}}));
    batch(&game, &commands.collect()).await.bad_request("16 players");
}
