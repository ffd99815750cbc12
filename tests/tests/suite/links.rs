//! A guest who gets an account is one player with two names.

use crate::prelude::*;

const ECONOMY: &str = r#"
stats.gold = { initial = 10 }
actions.spend = { cost = { gold = 1 } }
actions.order = { caller = "server", reward = { gold = 100 } }
actions.rent = { cost = { gold = 2 }, hold = { timeout = "1h" } }
pools.stock = { initial = 1 }
counters.score = { caller = "player" }
"#;

async fn start(setup: Setup) -> Game {
    Game::plan(setup, ECONOMY).flags(&["--guests"]).start().await
}

/// A guest who has spent 1 gold, and their token.
async fn guest(game: &Game) -> (Player, String) {
    let (guest, token) = game.new_guest().await;
    guest.act("spend").await.applied();
    (guest, token)
}

fn link(account: &Player, token: &str) -> Call {
    account.client().post("/v1/guests/link", json!({"guest": token}))
}

/// A guest, and the account `alice` that is linked to them.
async fn linked(game: &Game) -> (Player, Player) {
    let ((guest, token), alice) = (guest(game).await, game.newcomer("alice"));
    link(&alice, &token).await.applied();
    (guest, alice)
}

#[apply(on_every_setup!)]
async fn a_link_keeps_balances_holds_history_and_used_ids(setup: Setup) {
    let game = start(setup).await;
    let ((guest, token), alice) = (guest(&game).await, game.newcomer("alice"));
    let (hold, id) = (guest.hold("rent").await, new_id());
    let spent = guest.act_as(&id, "spend").await;
    // The account's creation does not stand in the way, and its cached state must not be shown.
    alice.get("").await.ok();

    let first = link(&alice, &token).await;
    let receipt = json!({"kind": "link", "player": guest.name, "account": "alice", "seq": 5});
    assert_has(&first.applied(), receipt);
    link(&alice, &token).await.repeats(&first);
    for name in [alice.clone(), guest.called_by(alice.client())] {
        for _each_server in 0..2 {
            let state = name.get("").await.ok();
            assert_has(&state, json!({"player": guest.name, "account": "alice", "version": 5}));
        }
        name.act_as(&id, "spend").await.repeats(&spent);
        let again = name.sync(json!([{"id": id, "action": "spend"}])).await.ok();
        assert_has(
            &again,
            json!({"results": [{"replayed": true}], "player": {"player": guest.name}}),
        );
        assert_eq!(name.get(&format!("/receipts/{id}")).await.ok(), spent.body);
    }
    alice.end(&hold, "release").await.applied();
    assert_eq!((alice.amount("gold").await, alice.history().await.len()), (8, 6));
    guest.called_by(game.newcomer("bob").client()).get("").await.problem(403, "forbidden");
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_link_ends_the_guests_tokens_on_every_route(setup: Setup) {
    let game = start(setup).await;
    let ((guest, token), alice) = (guest(&game).await, game.newcomer("alice"));
    let id = new_id();
    guest.act_as(&id, "spend").await.applied();
    guest.act_as(&id, "spend").await.applied();
    let mut stream = guest.get("/events").follow().await;
    stream.states_until(3).await;
    link(&alice, &token).await.applied();

    assert_eq!(stream.next().await, None);
    let client = guest.client();
    for call in [
        guest.act("spend"),
        guest.act_as(&id, "spend"),
        guest.sync(Player::repeated("spend", 2)),
        guest.get(""),
        guest.get("/receipts"),
        guest.get(&format!("/receipts/{id}")),
        guest.get("/events"),
        client.post("/v1/guests/renew", json!({})),
        client.post("/v1/counters/score", json!({})),
        client.get("/v1/counters/score"),
        client.get("/v1/pools/stock"),
        client.get("/v1/economy"),
    ] {
        call.await.problem(401, "unauthenticated");
    }
    assert_eq!(alice.version().await, 4);
}

#[apply(on_every_setup!)]
async fn orders_chargebacks_and_operators_reach_the_player_by_either_name(setup: Setup) {
    let game = start(setup).await;
    let ((guest, _), alice) = (guest(&game).await, game.newcomer("alice"));
    let order = |player: &Player| {
        let body = json!({"action": "order", "create": true});
        player.by_key().send(body).header("idempotency-key", "order-1")
    };
    let paid = order(&guest).await;
    guest.administer("/link", json!({"account": "alice"})).await.applied();
    order(&alice).await.repeats(&paid);
    alice.administer("/reversals", json!({"receipt": paid.body["id"]})).await.applied();
    alice.by_key().act("order").await.applied();
    assert_eq!(guest.amount("gold").await, 109);

    let bob = game.player("bob").await;
    let gift = game.transfer(&bob, &alice, json!({"gold": 1})).await.applied();
    assert_eq!(gift["to"], guest.name);
    for (from, to) in [(&alice, &guest), (&guest, &alice)] {
        game.transfer(from, to, json!({"gold": 1})).await.bad_request("the same player");
    }
    game.admin.request("PUT", &alice.admin_path("")).await.ok();
    game.admin.get(&alice.admin_path("/timeline/gold")).await.ok();
    let preview =
        game.admin.post(&alice.admin_path("/adjustments/preview"), json!({"add": {"gold": 1}}));
    assert_eq!(preview.await.ok()["player"]["player"], guest.name);
    assert!(game.command(&["export", "--player", "alice"]).await.succeeded().contains(&guest.name));

    guest.administer("/freeze", json!({})).await.applied();
    alice.act("spend").await.refused("frozen");
    alice.client().post("/v1/counters/score", json!({})).await.problem(403, "frozen");
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_list_has_a_linked_player_once_and_finds_them_by_their_account(setup: Setup) {
    let game = start(setup).await;
    let (guest, _) = linked(&game).await;
    for name in ["al", "alma"] {
        game.player(name).await;
    }
    let list = async |query: &str| game.admin.get(&format!("/v1/admin/players?{query}")).await.ok();
    let alice = json!({"player": guest.name, "account": "alice", "version": 3});
    assert_has(&list("").await, json!({"players": [{"player": "al"}, {"player": "alma"}, alice]}));
    let first = json!({"players": [{"player": "al"}, alice], "next": "alice"});
    assert_has(&list("prefix=al&limit=2").await, first);
    let second = json!({"players": [{"player": "alma"}], "next": null});
    assert_has(&list("prefix=al&limit=2&after=alice").await, second);
}

#[apply(on_both_stores!)]
async fn a_batch_is_granted_once_whichever_name_it_has(setup: Setup) {
    let game = start(setup).await;
    let (guest, alice) = linked(&game).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("player,gold\nalice,5\n{},5\n", guest.name)).unwrap();
    let grant = ["grant", file.path().to_str().unwrap(), "--batch", "b", "--reason", "r"];
    game.command(&grant).await.succeeded();
    assert_eq!(alice.amount("gold").await, 14);
}

#[apply(on_every_setup!)]
async fn an_account_in_use_is_never_replaced_and_a_guest_has_one_account(setup: Setup) {
    let game = start(setup).await;
    let [(first, token), (second, other_token)] = [guest(&game).await, guest(&game).await];
    let (alice, bob, carol) =
        (game.newcomer("alice"), game.newcomer("bob"), game.newcomer("carol"));
    bob.act("nothing").await.refused("unknown_action");
    link(&bob, &token).await.problem(409, "account_in_use");
    first.act("spend").await.applied();

    link(&alice, &token).await.applied();
    link(&carol, &token).await.problem(409, "already_linked");
    link(&alice, &other_token).await.problem(409, "account_in_use");
    first.administer("/link", json!({"account": "alice"})).await.applied();
    assert_eq!(second.version().await, 2);
    carol.by_key().get("").await.problem(404, "unknown_player");

    second.administer("/freeze", json!({})).await.applied();
    link(&carol, &other_token).await.problem(403, "frozen");
    link(&carol, &token_for("bob")).await.problem(401, "unauthenticated");
    link(&second, &other_token).await.problem(403, "forbidden");
    bob.administer("/link", json!({"account": "carol"})).await.bad_request("only a guest");
    second.administer("/link", json!({"account": first.name})).await.bad_request("`account`");
    game.audit().await;
}

#[tokio::test]
async fn an_expired_guest_can_be_linked_and_a_forged_one_cannot() {
    let game = start(Setup::Sqlite).await;
    let ((guest, _), alice) = (guest(&game).await, game.newcomer("alice"));
    let claims = json!({"sub": guest.name, "exp": 1, "statledger_guest": true});
    link(&alice, &sign(&claims, "another secret")).await.problem(401, "unauthenticated");
    link(&alice, &sign(&claims, TOKEN_SECRET)).await.applied();
}

#[apply(on_every_setup!)]
async fn erasing_either_name_erases_both(setup: Setup) {
    let game = start(setup).await;
    for name in ["alice", "bob"] {
        let ((guest, token), account) = (guest(&game).await, game.newcomer(name));
        link(&account, &token).await.applied();
        (if name == "alice" { &account } else { &guest }).erase().await.with_status(204);
        for player in [&account, &account, &guest.by_key()] {
            player.act("spend").await.problem(410, "player_erased");
        }
        link(&account, &self::guest(&game).await.1).await.problem(410, "player_erased");
    }
    assert_eq!(game.database.count("links").await, 0);
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn a_stream_that_the_account_had_open_gives_way_to_the_guests(setup: Setup) {
    let game = start(setup).await;
    let ((guest, token), alice) = (guest(&game).await, game.newcomer("alice"));
    let mut before = alice.get("/events").follow().await;
    before.states_until(1).await;
    link(&alice, &token).await.applied();
    assert_eq!(before.next().await, None);
    let mut after = alice.get("/events").follow().await;
    guest.add("gold", 1).await.applied();
    assert_eq!(after.states_until(4).await[0]["player"], guest.name);
}

#[apply(on_every_setup!)]
async fn of_racing_links_one_wins(setup: Setup) {
    let game = start(setup).await;
    for round in 0..10 {
        let [(_, a), (_, b), (_, c)] = [guest(&game).await, guest(&game).await, guest(&game).await];
        let [x, y, z] = ["x", "y", "z"].map(|name| game.newcomer(&format!("{name}{round}")));
        let for_one_account = at_once([link(&x, &a), link(&x, &b)]).await;
        assert_eq!(tally(&for_one_account), "1 account_in_use, 1 applied");
        let for_one_guest = at_once([link(&y, &c), link(&z, &c)]).await;
        assert_eq!(tally(&for_one_guest), "1 already_linked, 1 applied");
    }
    game.audit().await;
}

#[apply(on_every_setup!)]
async fn an_order_that_races_with_a_link_is_never_lost(setup: Setup) {
    let game = start(setup).await;
    for round in 0..30 {
        let ((guest, token), account) = (guest(&game).await, game.newcomer(&format!("a{round}")));
        if round % 2 == 0 {
            account.get("").await.ok();
        }
        let order = json!({"id": new_id(), "action": "order", "create": true});
        let order = || account.by_key().send(order.clone());
        let replies = at_once([link(&account, &token), order()]).await;
        let is_linked = replies[0].status == 200;
        assert!(is_linked || replies[0].body["code"] == "account_in_use", "{replies:?}");
        assert_eq!(replies[1].applied()["player"] == guest.name, is_linked);
        order().await.repeats(&replies[1]);
        assert_eq!(account.amount("gold").await, if is_linked { 109 } else { 110 });
    }
    game.audit().await;
}

/// A trigger stands in for a crash: the transaction dies at each of its statements in turn.
#[tokio::test]
async fn a_link_that_dies_at_any_step_leaves_both_names_as_they_were() {
    let game = start(Setup::TwoServers).await;
    let ((guest, token), alice) = (guest(&game).await, game.player("alice").await);
    let die = "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END'";
    game.database.sql(die).await;
    for (event, table) in
        [("INSERT", "receipts"), ("DELETE", "receipts"), ("DELETE", "players"), ("INSERT", "links")]
    {
        let trigger = format!("CREATE TRIGGER die AFTER {event} ON {table} EXECUTE FUNCTION die()");
        game.database.sql(&trigger).await;
        link(&alice, &token).await.problem(503, "unavailable");
        game.database.sql(&format!("DROP TRIGGER die ON {table}")).await;
        assert_eq!(guest.get("").await.ok()["version"], 2);
        assert_has(&alice.state().await, json!({"player": "alice", "version": 1}));
        game.audit().await;
    }
    assert!(!link(&alice, &token).await.is_replayed());
    assert_eq!(alice.amount("gold").await, 9);
}

#[tokio::test]
async fn the_audit_names_a_link_that_is_missing() {
    let game = start(Setup::Sqlite).await;
    linked(&game).await;
    game.database.sql("DELETE FROM links").await;
    assert!(game.command(&["audit"]).await.output.contains("another account"));
}

#[apply(on_every_setup!)]
async fn a_link_that_is_undone_leaves_the_guest_everything_and_the_account_nothing(setup: Setup) {
    let game = start(setup).await;
    let ((guest, token), alice) = (guest(&game).await, game.newcomer("alice"));
    guest.administer("/unlink", json!({})).await.problem(409, "not_linked");
    link(&alice, &token).await.applied();
    // Each server now remembers the link.
    for _ in 0..2 {
        alice.act("spend").await.applied();
    }
    let mut stream = alice.get("/events").follow().await;
    stream.states_until(5).await;

    alice.administer("/unlink", json!({})).await.bad_request("name the guest");
    let unlink = json!({"id": new_id()});
    let first = guest.administer("/unlink", unlink.clone()).await;
    assert_has(&first.applied(), json!({"kind": "unlink", "account": "alice", "seq": 6}));
    guest.administer("/unlink", unlink).await.repeats(&first);
    for _ in 0..2 {
        assert_eq!(alice.act("spend").await.applied()["player"], "alice");
    }
    assert_eq!(stream.next().await, None);
    guest.act("spend").await.applied();
    assert_eq!((guest.amount("gold").await, alice.amount("gold").await), (6, 8));
    guest.called_by(alice.client()).act("spend").await.problem(403, "forbidden");
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_guest_can_be_linked_again_after_a_link_was_undone(setup: Setup) {
    let game = start(setup).await;
    let (guest, token) = guest(&game).await;
    for name in ["alice", "alice", "bob"] {
        let account = game.newcomer(name);
        let linked = link(&account, &token).await;
        assert!(!linked.is_replayed());
        link(&account, &token).await.repeats(&linked);
        assert_eq!(account.get("").await.ok()["player"], guest.name);
        guest.administer("/unlink", json!({})).await.applied();
    }
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_gift_to_all_puts_no_account_in_use_and_is_no_activity(setup: Setup) {
    let game = start(setup).await;
    let ((_, token), alice) = (guest(&game).await, game.newcomer("alice"));
    alice.get("").await.ok();
    let bob = game.player("bob").await;
    bob.add("gold", 1).await.applied();
    game.advance("1h").await;
    for batch in ["first", "second"] {
        let flags = ["--all", "--add", "gold=5", "--batch", batch, "--reason", "Sorry"];
        game.command(&[&["grant"], &flags[..]].concat()).await.succeeded();
    }
    let listed = game.admin.get("/v1/admin/players?prefix=bob").await.ok();
    assert_has(&listed, json!({"players": [{"version": 4, "last_at_ms": START_MS}]}));
    link(&bob, &token).await.problem(409, "account_in_use");
    link(&alice, &token).await.applied();
    assert_eq!(alice.amount("gold").await, 19);
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn a_player_is_found_by_any_part_of_either_name_in_any_case(setup: Setup) {
    let game = start(setup).await;
    let (guest, _) = linked(&game).await;
    for name in ["auth0|NATALIE", "bob", "Ali_100%"] {
        game.player(name).await;
    }
    let find = async |query: &str| game.admin.get(&format!("/v1/admin/players?{query}")).await;
    let page = find("contains=aLi&limit=2").await.ok();
    let first = json!([{"player": "Ali_100%"}, {"player": guest.name, "account": "alice"}]);
    assert_has(&page, json!({"players": first, "next": "alice"}));
    let rest = json!({"players": [{"player": "auth0|NATALIE"}], "next": null});
    assert_has(&find("contains=aLi&after=alice").await.ok(), rest);
    assert_has(&find("contains=%25").await.ok(), json!({"players": [{"player": "Ali_100%"}]}));
    let by_id = find(&format!("contains={}", &guest.name[20..])).await.ok();
    assert_has(&by_id, json!({"players": [{"account": "alice"}]}));
    find("contains=a&prefix=a").await.bad_request("either");
}
