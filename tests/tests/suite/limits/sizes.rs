//! Requests that are too large, too deep or too slow.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::capped;
use crate::commands::rules_file;
use crate::prelude::*;

const MAX_BYTES: usize = 256 * 1024;

fn padded(text: &str, bytes: usize) -> String {
    text.to_owned() + &" ".repeat(bytes - text.len())
}

/// Starts an action with this header, and then sends `piece` so many times until the answer comes.
/// Gives the answer's first line.
async fn drip(game: &Game, header: &str, piece: &[u8], times: usize, pause: Duration) -> String {
    let address = game.servers[0].url.trim_start_matches("http://");
    let (from, mut to) = TcpStream::connect(address).await.unwrap().into_split();
    let head = format!(
        "POST /v1/players/alice/actions HTTP/1.1\r\nhost: localhost\r\n\
         authorization: Bearer {}\r\n{header}",
        token_for("alice")
    );
    to.write_all(head.as_bytes()).await.unwrap();
    let send = async {
        for _ in 0..times {
            // A server that has answered may close the connection.
            let _ = to.write_all(piece).await;
            sleep(pause).await;
        }
        std::future::pending().await
    };
    let mut lines = BufReader::new(from).lines();
    let answer = async {
        tokio::select! { biased; line = lines.next_line() => line, line = send => line }
    };
    timeout(Duration::from_secs(60), answer).await.expect("an answer").unwrap().unwrap()
}

#[tokio::test]
async fn a_body_has_at_most_256_kibibytes_whether_or_not_it_says_its_length() {
    let game = capped(POINTS).start().await;
    let alice = game.player("alice").await;
    let spend = json!({"id": new_id(), "action": "spend"}).to_string();
    let send = |bytes| {
        let call = alice.client().request("POST", &alice.path("/actions"));
        call.body("application/json", padded(&spend, bytes))
    };
    send(MAX_BYTES + 1).await.problem(413, "too_large");
    assert!(!send(MAX_BYTES).await.is_replayed());

    let claim = "content-length: 1000000000000\r\n\r\n";
    assert!(drip(&game, claim, b"", 0, Duration::ZERO).await.contains(" 413 "));
    let (chunked, chunk) =
        ("transfer-encoding: chunked\r\n\r\n", padded("10000\r\n", 65543) + "\r\n");
    // Half a gibibyte if it were all read, which is more than the cap.
    let answer = drip(&game, chunked, chunk.as_bytes(), 8192, Duration::from_millis(1)).await;
    assert!(answer.contains(" 413 "), "{answer}");
    assert_eq!(alice.amount("points").await, 9);
}

#[tokio::test]
async fn deep_nesting_is_a_bad_request_wherever_it_is() {
    let game = capped(POINTS).start().await;
    let alice = game.player("alice").await;
    let (id, depth) = (new_id(), 20_000);
    let lists = "[".repeat(depth) + &"]".repeat(depth);
    let objects = r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
    let post = |rest, body: String| {
        game.admin.request("POST", &alice.path(rest)).body("application/json", body)
    };
    for deep in [&lists, &objects] {
        for field in [format!(r#""meta": {{"a": {deep}}}"#), format!(r#""max_cost": {deep}"#)] {
            let command = format!(r#"{{"id": "{id}", "action": "spend", {field}}}"#);
            post("/actions", command.clone()).await.problem(400, "bad_request");
            let sync = post("/sync", format!(r#"{{"commands": [{command}]}}"#)).await;
            assert!(sync.status == 400 || sync.body["results"][0]["status"] == 400, "{sync:?}");
        }
    }
    let tables = "{a=".repeat(depth) + "1" + &"}".repeat(depth);
    let keys = "a.".repeat(depth) + "a";
    for economy in
        [format!("a = {lists}"), format!("a = {tables}"), format!("[{keys}]"), keys + "=1"]
    {
        game.publish(&economy).await.problem(400, "bad_request");
    }
    assert_eq!(alice.version().await, 1);
}

#[tokio::test]
async fn the_deepest_meta_that_is_accepted_can_be_read_back() {
    let game = capped(POINTS).start().await;
    let alice = game.player("alice").await;
    let mut accepted = 0;
    for depth in [1, 8].into_iter().chain(120..130) {
        let (id, deep) = (new_id(), "[".repeat(depth) + &"]".repeat(depth));
        let body = format!(r#"{{"id": "{id}", "action": "splurge", "meta": {{"a": {deep}}}}}"#);
        let call = game.admin.request("POST", &alice.path("/actions"));
        if call.body("application/json", body).await.status != 400 {
            accepted += 1;
            assert!(alice.by_key().get(&format!("/receipts/{id}")).await.text.contains(&deep));
        }
    }
    assert!(accepted >= 2);
    game.command(&["audit"]).await.succeeded();
}

#[tokio::test]
async fn an_economy_has_at_most_4_mebibytes_and_one_that_large_works() {
    let game = capped(POINTS).start().await;
    let stats: String = (0..3000).map(|n| format!("[stats.s{n:060}]\ninitial = 1\n")).collect();
    let members: String = (0..10_000).map(|n| format!("m{n:050} = {{ price = 1 }}\n")).collect();
    let largest = padded(&format!("{stats}{POINTS}\n[families.item.members]\n{members}"), 4 << 20);
    let too_large = format!("{largest} ");
    game.publish(&too_large).await.problem(413, "too_large");
    let (_folder, path) = rules_file(&too_large);
    run(capped_program().args(["economy", "check", &path])).await.failed_saying(&["4 MiB"]);

    game.publish(&largest).await.ok();
    game.newcomer("alice").act("spend").await.applied();
    // As many mistakes as fit.
    let mistakes: String = (0..20_000).map(|number| format!("k{number}=1\n")).collect();
    game.publish(&mistakes).await.problem(400, "bad_request");
    game.audit().await;
}

#[tokio::test]
async fn a_request_that_is_sent_slowly_gets_408_and_holds_nobody_up() {
    let game = capped(POINTS).start().await;
    let (bob, pause) = (game.player("bob").await, Duration::from_millis(700));
    let bodies = (0..50).map(|_| drip(&game, "content-length: 1000\r\n\r\n", b" ", 80, pause));
    let (bodies, head, spend) = tokio::join!(
        futures_util::future::join_all(bodies),
        drip(&game, "x-never-ends: ", b"a", 80, pause),
        bob.act("spend"),
    );
    spend.applied();
    for answer in bodies.iter().chain([&head]) {
        assert!(answer.contains(" 408 "), "{answer}");
    }
}

#[tokio::test]
async fn a_counters_key_has_at_most_128_characters() {
    let game = capped("[counters.views]\ncaller = \"anyone\"").start().await;
    let count = |key: &str| game.anyone.post("/v1/counters/views", json!({"key": key}));
    let (longest, too_long) = ("é".repeat(128), "e".repeat(129));
    count(&longest).await.ok();
    assert_eq!(game.counter("views", &longest).await, 1);
    count(&too_long).await.bad_request("128");
    game.anyone.get(&format!("/v1/counters/views?key={too_long}")).await.bad_request("128");
    let adjustment = json!({"id": new_id(), "reason": "a test", "add": 1, "key": too_long});
    game.admin.post("/v1/admin/counters/views/adjustments", adjustment).await.bad_request("128");
}
