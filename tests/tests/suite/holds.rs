//! Setting a cost aside, and the three ways to end that.

use crate::prelude::*;

pub const HOLDS: &str = r#"
[stats.lives]
initial = 5
cap = 5
max = 7
regen = { amount = 1, every = "30m" }

[stats.stars]

[actions.craft]
cost = { lives = 1 }
reward = { stars = 2 }
count = { crafted = 1 }
max_quantity = 5
hold = { timeout = "1d" }

[actions.wager]
cost = { lives = 1 }
reward = { stars = 1 }
hold = { timeout = "10m", on_timeout = "forfeit", refund = true }

[actions.ranked]
cost = { lives = 1 }
reward = { stars = 1 }
hold = { timeout = "10m", settled_by = "server" }

[actions.raid]
cost = { lives = 1 }
cooldown = "1m"
limit = { times = 2, per = "ever" }
hold = { timeout = "10m" }

[actions.wait]
reward = { stars = 1 }
hold = { timeout = "10m" }

[actions.gift]
reward = { lives = 5 }

[counters.crafted]
"#;

/// The amount and what is held.
pub async fn lives(player: &Player) -> (i64, i64) {
    let lives = player.stat("lives").await;
    let number = |field: &str| lives[field].as_i64().unwrap();
    (number("amount"), number("held"))
}

#[apply(on_one_setup!)]
async fn a_hold_sets_the_cost_aside_and_everything_else_waits_for_the_commit(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let receipt = alice.act_times(2, "craft").await.applied();
    let hold = receipt["id"].as_str().unwrap();
    assert_eq!(changes(&receipt, "lives"), ["hold -2 = 3"]);
    let expected = json!({
        "stats": {"lives": {"amount": 3, "held": 2}, "stars": {"amount": 0}},
        "holds": [{"id": hold, "action": "craft", "expires_at_ms": START_MS + DAY}],
    });
    assert_has(&alice.state().await, expected);
    assert_eq!(game.counter("crafted", "").await, 0);

    let body = json!({"id": new_id()});
    let commit = || alice.post(&format!("/holds/{hold}/commit"), body.clone());
    let first = commit().await;
    assert_eq!(first.applied()["kind"], "commit");
    assert_eq!(changes(&first.body, "stars"), ["reward +4 = 4"]);
    commit().await.repeats(&first);
    let expected = json!({"stats": {"lives": {"amount": 3, "held": 0}}, "holds": []});
    assert_has(&alice.state().await, expected);
    assert_eq!(game.counter("crafted", "").await, 2);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn each_end_comes_once_and_settles_the_cost_in_its_own_way(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    for (action, end, lives_left, stars) in [
        ("craft", "commit", 4, 2),
        ("craft", "release", 5, 0),
        ("craft", "forfeit", 4, 0),
        ("wager", "commit", 5, 1),
        ("wager", "forfeit", 4, 0),
    ] {
        let player = game.player(&format!("{action}-{end}")).await;
        let hold = player.hold(action).await;
        assert_eq!(player.end(&hold, end).await.applied()["kind"], end);
        for again in ["commit", "release", "forfeit"] {
            let reply = player.by_key().end(&hold, again).await;
            reply.refused("unknown_hold");
        }
        assert_eq!(lives(&player).await, (lives_left, 0), "{action} {end}");
        assert_eq!(player.amount("stars").await, stars, "{action} {end}");
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_player_ends_a_hold_only_as_its_terms_allow(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let wager = alice.hold("wager").await;
    alice.end(&wager, "release").await.refused("not_allowed");
    let ranked = alice.hold("ranked").await;
    alice.end(&ranked, "commit").await.refused("not_allowed");
    assert_eq!(lives(&alice).await, (3, 2));

    let receipt = alice.by_key().end(&wager, "release").await.applied();
    assert_eq!(changes(&receipt, "lives"), ["release +1 = 4"]);
    alice.by_key().end(&ranked, "commit").await.applied();
    let ranked = alice.hold("ranked").await;
    alice.end(&ranked, "release").await.refused("not_allowed");
    alice.end(&ranked, "forfeit").await.applied();
    assert_eq!(lives(&alice).await, (3, 0));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn of_six_holds_on_a_balance_of_five_one_is_refused_and_cannot_be_committed(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let ids: Vec<_> = (0..6).map(|_| new_id()).collect();
    let replies = at_once(ids.iter().map(|id| alice.act_as(id, "craft"))).await;
    assert_eq!(tally(&replies), "5 applied, 1 insufficient");
    assert_eq!(lives(&alice).await, (0, 5));

    let refused = &ids[replies.iter().position(|r| r.status == 409).unwrap()];
    alice.end(refused, "commit").await.refused("unknown_hold");
    alice.end(refused, "release").await.refused("unknown_hold");
    assert_eq!(lives(&alice).await, (0, 5));
    assert_eq!(alice.amount("stars").await, 0);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn only_a_players_own_open_hold_can_be_ended(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    let plain = new_id();
    alice.act_as(&plain, "gift").await.applied();
    for hold in [bob.hold("craft").await, plain, new_id()] {
        alice.end(&hold, "commit").await.refused("unknown_hold");
    }
    assert_eq!(lives(&bob).await, (4, 1));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn of_a_commit_and_a_release_at_once_one_wins(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    for round in 0..10 {
        let player = game.player(&format!("player-{round}")).await;
        let hold = player.hold("craft").await;
        let replies = at_once(["commit", "release"].map(|end| player.end(&hold, end))).await;
        assert_eq!(tally(&replies), "1 applied, 1 unknown_hold");
        let expected = match replies[0].status {
            200 => ((4, 0), 2),
            _ => ((5, 0), 0),
        };
        assert_eq!((lives(&player).await, player.amount("stars").await), expected);
    }
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn holding_everything_while_time_passes_gives_no_more_than_the_cap(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let receipt = alice.act_times(5, "craft").await.applied();
    game.advance("10h").await;
    assert_eq!(lives(&alice).await, (0, 5));
    let hold = receipt["id"].as_str().unwrap();
    alice.end(hold, "release").await.applied();
    assert_eq!(lives(&alice).await, (5, 0));

    // Spending it starts the timer. The hours in which it was held earned nothing.
    let hold = alice.hold("craft").await;
    let now_ms = game.advance("10h").await;
    alice.end(&hold, "commit").await.applied();
    let expected = json!({"amount": 4, "next_at_ms": now_ms + 30 * MINUTE});
    assert_has(&alice.stat("lives").await, expected);
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn held_amounts_count_toward_max(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let hold = alice.hold("craft").await;
    alice.add("lives", 3).await.refused("over_max");
    let receipt = alice.act("gift").await.applied();
    assert_has(&receipt["changes"], json!([{"delta": 2, "lost": 3}]));
    alice.end(&hold, "release").await.applied();
    assert_eq!(lives(&alice).await, (7, 0));
    game.audit().await;
}

#[apply(on_one_setup!)]
async fn a_release_gives_back_neither_the_cooldown_nor_the_limit(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    for code in ["cooling_down", "limit_reached"] {
        let hold = alice.hold("raid").await;
        alice.end(&hold, "release").await.applied();
        alice.act("raid").await.refused(code);
        game.advance("1m").await;
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_player_has_at_most_64_open_holds(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let first = alice.hold("wait").await;
    let replies = at_once((0..70).map(|_| alice.act("wait"))).await;
    assert_eq!(tally(&replies), "63 applied, 7 too_many_holds");
    alice.set("lives", 0).await.applied();
    alice.act("craft").await.refused("insufficient");
    alice.end(&first, "forfeit").await.applied();
    alice.act("wait").await.applied();

    game.advance("10m").await;
    alice.act("wait").await.applied();
    assert_has(&alice.state().await["holds"], json!([{"action": "wait"}]));
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_hold_keeps_the_terms_it_started_with(setup: Setup) {
    let game = Game::start(setup, HOLDS).await;
    let alice = game.player("alice").await;
    let (changed, removed) = (alice.hold("craft").await, alice.hold("wager").await);
    let harsher = r#"
        [stats.lives]
        [stats.stars]
        [counters.crafted]
        [actions.craft]
        cost = { lives = 3 }
        hold = { timeout = "1s", on_timeout = "forfeit", settled_by = "server" }
    "#;
    game.publish(harsher).await.ok();
    game.advance("1m").await;
    alice.end(&changed, "commit").await.applied();
    alice.end(&removed, "commit").await.applied();
    assert_eq!(lives(&alice).await, (4, 0));
    assert_eq!(alice.amount("stars").await, 3);
    game.audit().await;
}
