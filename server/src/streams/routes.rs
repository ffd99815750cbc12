//! Server-sent events. The stream is pulled by the connection, so nothing queues for a slow reader.

use std::{convert::Infallible, time::Duration};

use actix_web::{
    HttpRequest,
    http::StatusCode,
    web::{Bytes, Data},
};
use futures_util::{StreamExt, stream};
use statledger_shared::{
    PlayerView,
    api::{Identity, Problem},
};
use tokio::time::{Instant, sleep, sleep_until};

use super::follow::{PlayerStream, Streams};
use crate::{
    auth::{access::OwnPlayer, identify::Auth, tokens::unix_seconds},
    economy::current::Economies,
    error::Error,
    http::{
        Response,
        headers::{self, KnownMembers},
        part, respond,
    },
    json::to_json,
    tasks::Stopping,
};

/// Changes that come faster than this are sent as one.
const PAUSE: Duration = Duration::from_millis(50);
/// A stream ends after this long, so that it follows its credential and a load balancer.
const LONGEST_S: u64 = 86_400;
const HEARTBEAT: &str = ":\n\n";

/// Follow a player
///
/// A `player` event has the player's state. One comes on connecting and after commits on any
/// server. An `economy` event has the new `version`, and an `inbox` event says that the
/// player's parcels may have changed. The stream ends with its credential.
#[utoipa::path(get, path = "/v1/players/{player}/events", tag = "players", params(KnownMembers),
    responses((status = 200, content_type = "text/event-stream", body = String)))]
pub async fn follow_player(
    OwnPlayer { identity, player }: OwnPlayer,
    streams: Data<Streams>,
    auth: Data<Auth>,
    stopping: Data<Stopping>,
    request: HttpRequest,
) -> Response {
    let KnownMembers { mut known_members } = KnownMembers::of(&request)?;
    let opened = streams.open(&player, identity.credential()).await?;
    let (changes, view) =
        opened.ok_or_else(|| Problem::rate_limited("this player has too many streams", 5))?;

    let (lifetime_s, key) = match identity {
        Identity::Player { expires_s, .. } => (expires_s.saturating_sub(unix_seconds()), None),
        Identity::Key { .. } => (LONGEST_S, Some(headers::credential(&request)?.to_owned())),
    };
    let ends_at = Instant::now() + Duration::from_secs(lifetime_s.min(LONGEST_S));
    let has_dev_clock = part::<Economies>(&request).has_dev_clock();
    let sent = Sent::of(&view, has_dev_clock);
    let first = player_event(view, &mut known_members);
    let follower = Follower {
        auth,
        stopping,
        inbox: changes.inbox(),
        changes,
        key,
        ends_at,
        sent,
        known_members,
    };
    let later =
        stream::unfold(
            follower,
            |mut follower| async move { Some((follower.next().await?, follower)) },
        );
    let events = stream::iter([first]).chain(later);
    Ok(respond(StatusCode::OK)
        .content_type("text/event-stream")
        // Tells nginx not to hold events back.
        .insert_header(("x-accel-buffering", "no"))
        .streaming(events.map(|text| Ok::<_, Infallible>(Bytes::from(text)))))
}

/// What makes a state worth sending. A client follows real time by itself, but not a dev clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sent {
    version: i64,
    economy: i64,
    dev_clock_ms: Option<i64>,
}

impl Sent {
    fn of(view: &PlayerView, has_dev_clock: bool) -> Self {
        let dev_clock_ms = has_dev_clock.then_some(view.now_ms);
        Self { version: view.version, economy: view.economy, dev_clock_ms }
    }
}

struct Follower {
    auth: Data<Auth>,
    stopping: Data<Stopping>,
    changes: PlayerStream,
    /// Checked again before each event, since it may have been revoked.
    key: Option<String>,
    ends_at: Instant,
    sent: Sent,
    inbox: (u64, i64),
    /// `None` for a client that wants the members in every event.
    known_members: Option<i64>,
}

impl Follower {
    async fn next(&mut self) -> Option<String> {
        sleep(PAUSE).await;
        let has_dev_clock = self.sent.dev_clock_ms.is_some();
        let view = tokio::select! {
            view = self.changes.next() => view,
            () = sleep_until(self.ends_at) => return None,
            () = self.stopping.wait() => return None,
        };
        if let Some(key) = &self.key {
            match self.auth.identify(key).await {
                Ok(_) => {}
                Err(Error::Unauthenticated(_)) => return None,
                Err(_) => return Some(HEARTBEAT.into()),
            }
        }
        let inbox = self.changes.inbox();
        let is_new = std::mem::replace(&mut self.inbox, inbox) != inbox;
        let mut text = String::from(if is_new { "event: inbox\ndata: {}\n\n" } else { "" });
        let view = match view {
            Ok(Some(view)) if Sent::of(&view, has_dev_clock) > self.sent => view,
            Err(Error::Command(_)) => return None,
            // After a failed read the next poll makes up for it.
            Ok(_) | Err(_) => return Some(text + HEARTBEAT),
        };
        let before = std::mem::replace(&mut self.sent, Sent::of(&view, has_dev_clock));

        if view.economy > before.economy {
            text += &format!("event: economy\ndata: {{\"version\":{}}}\n\n", view.economy);
        }
        Some(text + &player_event(view, &mut self.known_members))
    }
}

fn player_event(mut view: PlayerView, known_members: &mut Option<i64>) -> String {
    if known_members.is_some() {
        *known_members = view.omit_members(*known_members).or(*known_members);
    }
    format!("event: player\ndata: {}\n\n", to_json(&view))
}
