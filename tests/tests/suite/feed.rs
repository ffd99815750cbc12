//! The feed of all receipts, over HTTP and from `export`.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::prelude::*;

fn path(after: Option<&str>, query: &str) -> String {
    let after = after.map(|cursor| format!("&after={cursor}")).unwrap_or_default();
    format!("/v1/admin/receipts?limit=500{after}{query}")
}

/// The receipts after the cursor, and the last cursor.
pub async fn read_to_the_end(
    admin: &Client,
    after: Option<&str>,
    query: &str,
) -> (Vec<Value>, String) {
    let (mut receipts, mut after) = (Vec::new(), after.map(String::from));
    loop {
        let page = admin.get(&path(after.as_deref(), query)).until_answered().await.ok();
        receipts.extend_from_slice(page["receipts"].as_array().unwrap());
        let next = page["next"].as_str().unwrap().to_owned();
        if after.replace(next.clone()).is_some_and(|before| before == next) {
            return (receipts, next);
        }
    }
}

/// Such as `alice 2`.
fn places(receipts: &[Value]) -> Vec<String> {
    receipts.iter().map(|r| format!("{} {}", r["player"].as_str().unwrap(), r["seq"])).collect()
}

async fn places_after(game: &Game, after: Option<&str>, query: &str) -> Vec<String> {
    places(&read_to_the_end(&game.admin, after, query).await.0)
}

#[apply(on_every_setup!)]
async fn a_reader_beside_racing_writers_gets_each_receipt_once_and_each_players_in_order(
    setup: Setup,
) {
    let game = Game::start(setup, POINTS).await;
    let players = ["ann", "ben", "cat", "dan"].map(|name| game.newcomer(name));
    let commands = players
        .iter()
        .cycle()
        .take(200)
        .enumerate()
        .map(|(number, player)| player.sync(Player::repeated("spend", 1 + number % 3)));
    let (mut feed, mut query) = (Vec::new(), String::new());
    tokio::join!(at_once(commands), async {
        while feed.len() < 4 + 399 {
            let page = game.admin.get(&format!("/v1/admin/receipts?limit=7&wait=30s{query}"));
            let page = page.until_answered().await.ok();
            let receipts = page["receipts"].as_array().unwrap();
            assert!((1..=7).contains(&receipts.len()), "{page}");
            feed.extend_from_slice(receipts);
            query = format!("&after={}", page["next"].as_str().unwrap());
        }
    });
    for player in &players {
        let own: Vec<_> = feed.iter().filter(|r| r["player"] == player.name).cloned().collect();
        assert_eq!(own, player.history().await);
    }
}

/// The stalled commit has the lower number of the two, and would be skipped by a reader of numbers.
#[tokio::test]
async fn a_commit_that_stalls_while_a_later_one_is_read_is_not_skipped() {
    let rules = format!("{POINTS}\ncount = {{ splurges = 1 }}\n[counters.splurges]");
    let game = Game::plan(Setup::Postgres, &rules).proxy_database().start().await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.add("points", 90).await.applied();
    let other = game.server_without_redis().await;
    let (link, reader) = (game.database_link(), game.admin.at(&other.url));
    // The counter is written after the receipt, in the same transaction.
    link.hold_back("INSERT INTO counters");
    let (stalled, cursor) = tokio::join!(alice.act("splurge").until_answered(), async {
        eventually("the commit stalls", async || link.is_holding_back()).await;
        bob.at(&other.url).act("spend").await.applied();
        let (receipts, cursor) = read_to_the_end(&reader, None, "").await;
        assert_eq!(places(&receipts), ["alice 1", "bob 1", "alice 2", "bob 2"]);
        link.mend().await;
        cursor
    });
    assert_eq!(read_to_the_end(&reader, Some(&cursor), "").await.0, [stalled.applied()]);
}

#[apply(on_both_stores!)]
async fn filters_choose_receipts_and_the_cursor_passes_the_others(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.act_hundreds(51, "splurge").await;
    bob.act("spend").await.applied();
    bob.add("points", 1).await.applied();
    assert_eq!(places_after(&game, None, "&action=spend").await, ["bob 2"]);
    assert_eq!(places_after(&game, None, "&stat=spent").await, ["bob 2"]);
    assert_eq!(places_after(&game, None, "&kind=adjustment&stat=points").await, ["bob 3"]);

    // One page looks through only so many, unless it may wait.
    assert_eq!(game.admin.get(&path(None, "&action=spend")).await.ok()["receipts"], json!([]));
    let page = game.admin.get(&path(None, "&action=spend&wait=30s")).await.ok();
    assert_has(&page["receipts"], json!([{"player": "bob"}]));
}

#[apply(on_every_setup!)]
async fn a_reader_who_waits_is_answered_by_the_next_receipt_or_when_the_wait_ends(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let start = game.admin.get(&path(None, "")).await.ok();
    let cursor = start["next"].as_str();
    assert_eq!(start["receipts"], json!([]));
    assert_eq!(game.admin.get(&path(cursor, "&wait=1s")).await.ok(), start);
    let (page, spend) =
        tokio::join!(game.admin.get(&path(cursor, "&wait=30s&kind=action")), async {
            game.player("alice").await.act("spend").await.applied()
        });
    assert_eq!(page.ok()["receipts"], json!([spend]));
}

#[apply(on_both_stores!)]
async fn an_erased_players_receipts_leave_it_and_so_does_their_id(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let (alice, bob) = (game.player("alice").await, game.player("bob").await);
    alice.act("spend").await.applied();
    let (_, at_alice) = read_to_the_end(&game.admin, None, "").await;
    alice.act("spend").await.applied();
    bob.act("spend").await.applied();
    alice.erase().await.with_status(204);
    assert_eq!(places_after(&game, None, "").await, ["bob 1", "bob 2"]);
    assert_eq!(places_after(&game, Some(&at_alice), "").await, ["bob 2"]);
    assert_eq!(game.database.sql("SELECT player FROM feed_aliases").await, ["bob"]);
}

#[apply(on_both_stores!)]
async fn a_link_withdraws_the_creation_of_the_account_that_it_replaces(setup: Setup) {
    let game = Game::plan(setup, POINTS).flags(&["--guests"]).start().await;
    let guest = game.anyone.request("POST", "/v1/guests").await.with_status(201);
    let (account, guest_id) = (game.newcomer("alice"), guest["player"].as_str().unwrap());
    account.get("").await.ok();
    account.client().post("/v1/guests/link", json!({"guest": guest["token"]})).await.applied();
    account.act("spend").await.applied();
    let expected = [1, 2, 3].map(|seq| format!("{guest_id} {seq}"));
    assert_eq!(places_after(&game, None, "").await, expected);
    assert_eq!(game.database.sql("SELECT player FROM feed_aliases").await, [guest_id]);
}

#[apply(on_both_stores!)]
async fn a_prune_expires_only_the_cursors_that_it_leaves_with_a_gap(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let cursor = async || read_to_the_end(&game.admin, None, "").await.1;
    let (at_start, alice) = (cursor().await, game.newcomer("alice"));
    alice.act("spend").await.applied();
    let behind = cursor().await;
    alice.act("spend").await.applied();
    let up_to_date = cursor().await;
    game.advance("2d").await;
    alice.act("spend").await.applied();
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();

    for expired in [at_start, behind] {
        game.admin.get(&path(Some(&expired), "")).await.problem(410, "cursor_expired");
        game.command(&["export", "--after", &expired]).await.failed_saying(&["pruned"]);
    }
    assert_eq!(places_after(&game, Some(&up_to_date), "").await, ["alice 4"]);
    assert_eq!(places_after(&game, None, "").await, ["alice 4"]);

    // Positions go on from where they were, also once nothing is left.
    let last = cursor().await;
    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    assert_eq!(game.database.count("feed").await, 0);
    alice.act("spend").await.applied();
    assert_eq!(places_after(&game, Some(&last), "").await, ["alice 5"]);
}

#[apply(on_both_stores!)]
async fn a_filter_finds_a_stat_and_an_action_under_each_of_their_names(setup: Setup) {
    let game = Game::start(setup, "stats.coins = {}\nactions.dig.reward.coins = 1").await;
    let alice = game.player("alice").await;
    alice.act("dig").await.applied();
    game.advance("1d").await;
    let renamed = r#"stats.gold.was = "coins"
        stats.xp = {}
        actions.mine = { was = "dig", reward.gold = 1 }"#;
    game.publish(renamed).await.ok();
    alice.act("mine").await.applied();
    alice.add("xp", 1).await.applied();
    let exported = async |flags: &[&str]| {
        let text = game.command(&[&["export"], flags].concat()).await.succeeded();
        places(&text.lines().map(|line| line.parse().unwrap()).collect::<Vec<_>>())
    };
    for filter in ["stat=gold", "stat=coins", "action=mine", "action=dig"] {
        let (both, flag) = (["alice 2", "alice 3"], format!("--{filter}"));
        assert_eq!(places_after(&game, None, &format!("&{filter}")).await, both, "{filter}");
        assert_eq!(exported(&[&flag]).await, both, "{filter}");
        assert_eq!(exported(&[&flag, "--after=start"]).await, both, "{filter}");
    }
    assert_eq!(exported(&["--stat=gold", "--until=2026-01-06"]).await, ["alice 2"]);
    assert_eq!(exported(&["--stat=gold", "--since=2026-01-06"]).await, ["alice 3"]);
}

#[tokio::test]
async fn a_cursor_expires_when_a_restore_gives_its_place_to_the_same_players_next_receipt() {
    let mut game = Game::start(Setup::Sqlite, POINTS).await;
    let folder = tempfile::TempDir::new().unwrap();
    let backup = folder.path().join("backup.db").display().to_string();
    game.player("alice").await;
    let before = read_to_the_end(&game.admin, None, "").await.1;
    game.command(&["backup", &backup]).await.succeeded();
    game.newcomer("alice").act("spend").await.applied();
    let lost = read_to_the_end(&game.admin, None, "").await.1;

    game.servers[0].stop().await;
    game.command(&["restore", &backup]).await.succeeded();
    game.start_servers().await;
    game.advance("1m").await;
    game.newcomer("alice").add("points", 1).await.applied();
    game.admin.get(&path(Some(&lost), "")).await.problem(410, "cursor_expired");
    assert_eq!(places_after(&game, Some(&before), "").await, ["alice 2"]);
}

/// A restored backup gives out positions again, just as another ledger does.
#[tokio::test]
async fn a_cursor_of_another_history_expires_and_a_bad_query_names_its_cause() {
    let mut cursors = Vec::new();
    let game = Game::start(Setup::Sqlite, POINTS).await;
    for name in ["alice", "bob"] {
        game.player(name).await;
        cursors.push(read_to_the_end(&game.admin, None, "").await.1);
    }
    let other = Game::start(Setup::Sqlite, POINTS).await;
    other.player("alice").await;
    for cursor in &cursors {
        other.admin.get(&path(Some(cursor), "")).await.problem(410, "cursor_expired");
    }
    for (query, cause) in [
        ("&after=", "`after`"),
        (&format!("&after={}", &cursors[0][..20]), "`after`"),
        ("&wait=31s", "at most 30s"),
        ("&wait=soon", "`wait`"),
        ("&kind=spend", "`spend`"),
        ("&action=a%20b", "`action`"),
        ("&player=alice", "`player`"),
    ] {
        game.admin.get(&path(None, query)).await.bad_request(cause);
    }
}

#[apply(on_both_stores!)]
async fn export_follows_it_and_resumes_after_the_cursor_of_any_line(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let mut follower = program();
    follower.args(["export", "--follow", "--database", &game.database.url]);
    let mut follower = follower.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(follower.stdout.take().unwrap()).lines();
    alice.sync(Player::repeated("spend", 3)).await.ok();
    let mut cursors = Vec::new();
    for receipt in alice.history().await {
        let mut line: Value = output.next_line().await.unwrap().unwrap().parse().unwrap();
        cursors.push(line.as_object_mut().unwrap().remove("cursor").unwrap());
        assert_eq!(line, receipt);
    }

    let export = async |flags: &[&str]| {
        let text = game.command(&[&["export"], flags].concat()).await.succeeded();
        places(&text.lines().map(|line| line.parse().unwrap()).collect::<Vec<_>>())
    };
    assert_eq!(export(&["--after", cursors[1].as_str().unwrap()]).await, ["alice 3", "alice 4"]);
    assert_eq!(export(&["--after", "start", "--action", "spend"]).await.len(), 3);
    game.command(&["export", "--follow", "--format", "csv"]).await.failed_saying(&["jsonl"]);
}

#[tokio::test]
async fn the_recipe_in_the_docs_loads_each_receipt_into_postgresql_once() {
    let block = |language: &str, start: &str| {
        let blocks = include_str!("../../../docs/feed.md").split("```");
        let mut blocks =
            blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        blocks.find(|block| block.starts_with(start)).unwrap()
    };
    let (game, warehouse) =
        (Game::start(Setup::Sqlite, POINTS).await, Database::create(Setup::Postgres).await);
    let shell = async |script: &str| {
        let programs = r#"statledger() { "$PROGRAM" "$@"; }
            psql() { "$STATLEDGER_TEST_POSTGRES_BIN/psql" -X "$@"; }"#;
        let mut shell = tokio::process::Command::new("sh");
        shell.args(["-ec", &format!("{programs}\n{script}")]).env("WAREHOUSE", &warehouse.url);
        shell.env("PROGRAM", program().as_std().get_program());
        run(shell.env("STATLEDGER_DATABASE", &game.database.url)).await.succeeded()
    };
    let alice = game.player("a \"quoted\", \\ name").await;
    let gift = json!({"add": {"points": 5}, "meta": {"note": "\u{0}\n\\u0000"}});
    alice.administer("/adjustments", gift).await.applied();
    for copied in ["COPY 3\n", "COPY 1\n"] {
        alice.act("spend").await.applied();
        assert_eq!(shell(block("sh", "psql")).await, copied);
    }
    let query = format!("psql \"$WAREHOUSE\" -Atc \"{}\"", block("sql", "SELECT"));
    assert_eq!(shell(&query).await, "points|spend|-2\npoints||15\nspent|spend|2\n");
}

#[apply(on_both_stores!)]
async fn export_selects_by_action_and_by_arrival(setup: Setup) {
    let game = Game::start(setup, &format!("offline = '8h'\n{POINTS}")).await;
    let alice = game.player("alice").await;
    game.advance("2h").await;
    let offline = json!({"id": new_id(), "action": "spend", "made_at_ms": START_MS + MINUTE});
    alice.send(offline).await.applied();
    alice.act("splurge").await.refused("insufficient");
    game.advance("1h").await;
    alice.act("spend").await.applied();
    for (flags, seqs) in [
        ("--since 2026-01-05T14:00:00Z", vec![2, 3, 4]),
        ("--until 2026-01-05T14:00:00Z", vec![1]),
        ("--since 2026-01-05T13:00:00Z --until 2026-01-05T15:00:00Z --action spend", vec![2]),
    ] {
        let words: Vec<_> = ["export"].into_iter().chain(flags.split(' ')).collect();
        let text = game.command(&words).await.succeeded();
        let found = text.lines().map(|line| line.parse::<Value>().unwrap()["seq"].clone());
        assert_eq!(found.collect::<Vec<_>>(), seqs, "{flags}");
    }
}

/// The snapshot keeps every row that the relay deletes, so a relay that searched from the start
/// would read about 45,000 entries of the index. So would one that searched from the oldest
/// transaction that runs, since this one has an id.
#[tokio::test]
async fn the_relay_reads_no_row_twice_while_a_long_snapshot_is_open() {
    use sqlx::{Connection, Executor};
    let mut game = Game::start(Setup::Postgres, POINTS).await;
    let alice = game.player("alice").await;
    let mut dump = sqlx::PgConnection::connect(&game.database.url).await.unwrap();
    dump.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT txid_current()").await.unwrap();
    let empty_commits = "INSERT INTO feed_outbox (receipts, oldest_ms, runs)
        SELECT 0, 0, '' FROM generate_series(1, 1500); DELETE FROM feed_outbox WHERE receipts = 0;
        ANALYZE feed_outbox";
    sqlx::PgConnection::connect(&game.database.url)
        .await
        .unwrap()
        .execute(empty_commits)
        .await
        .unwrap();
    for spends in 1..=30 {
        alice.add("points", 1).await.applied();
        let page = game.admin.get("/v1/admin/receipts").await.ok();
        assert_eq!(page["receipts"].as_array().unwrap().len(), 1 + spends);
    }
    // A backend reports what it has read when it ends.
    game.servers[0].stop().await;
    let sql = "SELECT CAST(SUM(idx_tup_read) AS TEXT) FROM pg_stat_user_indexes
        WHERE relname = 'feed_outbox' AND idx_scan >= 30 HAVING COUNT(*) > 0";
    eventually("the index has been used", async || !game.database.sql(sql).await.is_empty()).await;
    let read: i64 = game.database.sql(sql).await[0].parse().unwrap();
    assert!(read < 30 * 1500 / 2, "{read} entries were read");
}
