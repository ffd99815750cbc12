//! Reading a stream of server-sent events.

use serde_json::Value;

use crate::wait::patiently;
use crate::{Call, Reply};

/// An open stream. Nothing is read between calls, and dropping it hangs up.
pub struct Events {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Call {
    /// Opens a stream, or gives the answer that came in its place.
    pub async fn try_follow(self) -> Result<Events, Reply> {
        let response = patiently("a stream opens", self.0.send()).await.unwrap();
        let kind = response.headers().get("content-type");
        if kind.is_some_and(|kind| kind == "text/event-stream") {
            return Ok(Events { response, unread: Vec::new() });
        }
        Err(Reply::read(response.url().to_string(), response).await.unwrap())
    }

    pub async fn follow(self) -> Events {
        self.try_follow().await.expect("a stream")
    }
}

impl Events {
    /// The next event's name and data, or nothing at the end of the stream.
    pub async fn next(&mut self) -> Option<(String, Value)> {
        patiently("an event comes or the stream ends", async {
            loop {
                let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                    self.unread.extend(self.response.chunk().await.unwrap()?);
                    continue;
                };
                let block = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
                let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
                if let (Some(name), Some(data)) = (field("event: "), field("data: ")) {
                    return Some((name.to_owned(), serde_json::from_str(data).unwrap()));
                }
            }
        })
        .await
    }

    /// The states that come until one has this version. None may be older than the one before.
    pub async fn states_until(&mut self, version: i64) -> Vec<Value> {
        let (mut states, mut latest) = (Vec::new(), 0);
        while latest < version {
            let (name, state) = self.next().await.expect("the stream is open");
            // A trade also changes the player's parcels, and either event may come first.
            if name == "inbox" {
                continue;
            }
            assert_eq!(name, "player");
            let before = std::mem::replace(&mut latest, state["version"].as_i64().unwrap());
            assert!(latest >= before, "version {latest} came after {before}");
            states.push(state);
        }
        states
    }
}
