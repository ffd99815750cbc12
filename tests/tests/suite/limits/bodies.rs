//! Bodies that are announced and never finished.

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::capped;
use crate::prelude::*;

/// Announces an action of so many bytes, sends none of them, and gives the answer's status.
async fn announce(game: &Game, player: String, bytes: usize) -> u16 {
    let address = game.servers[0].url.trim_start_matches("http://");
    let mut stream = BufReader::new(TcpStream::connect(address).await.unwrap());
    let head = format!(
        "POST /v1/players/{player}/actions HTTP/1.1\r\nhost: localhost\r\n\
         authorization: Bearer {}\r\ncontent-length: {bytes}\r\n\r\n",
        token_for(&player)
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut line = String::new();
    stream.read_line(&mut line).await.unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

#[tokio::test]
async fn only_so_many_large_bodies_are_read_at_once_and_the_rest_are_turned_away_unread() {
    let game = capped(POINTS).start().await;
    let alice = game.player("alice").await;
    let body = json!({"id": new_id(), "action": "spend"}).to_string() + &" ".repeat(100_000);
    let large = |caller: &Player| {
        let call = caller.client().request("POST", &alice.path("/actions"));
        call.body("application/json", &*body)
    };
    // One player has room for 8, and the server for 64.
    for (players, read, status) in [(1, 8, 429), (100, 64, 503)] {
        let name = |n| if n % players == 0 { "alice".into() } else { format!("p{n}") };
        let mut waiting: FuturesUnordered<_> =
            (0..100).map(|n| announce(&game, name(n), 256 * 1024)).collect();
        while waiting.len() > read {
            assert_eq!(waiting.next().await, Some(status));
        }
        alice.act("spend").await.applied();
        large(&alice.by_key()).await.applied();
        drop(waiting);
        let has_room = async || large(&alice).attempt().await.is_ok_and(|r| r.status == 200);
        eventually("hanging up has made room", has_room).await;
    }
}

#[tokio::test]
async fn a_player_over_the_rate_limit_is_answered_before_their_body_is_read() {
    let game = capped(POINTS).rate_limit(Some(1)).start().await;
    let alice = game.player("alice").await;
    // A unit comes back each second, and a request that gets it waits for its body in vain.
    eventually("a request without its body is answered 429", async || {
        for size in [100, 10, 1] {
            while alice.sync(Player::repeated("spend", size)).await.status == 200 {}
        }
        announce(&game, "alice".into(), 100).await == 429
    })
    .await;
}
