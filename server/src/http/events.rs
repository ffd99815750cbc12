//! Server-sent events. The stream is pulled by the connection, so nothing queues for a slow reader.

use std::{convert::Infallible, time::Duration};

use actix_web::{
    HttpRequest,
    http::StatusCode,
    web::{Bytes, Data},
};
use futures_util::{StreamExt, stream};
use statledger_shared::PlayerView;
use tokio::time::{Instant, sleep, sleep_until};

use super::{
    App, Problem, Response,
    extract::OwnPlayer,
    headers::{self, KnownMembers},
    respond,
};
use crate::{
    auth::{self, Identity, unix_seconds},
    json::to_json,
    ledger::{self, PlayerStream},
};

/// Changes that come faster than this are sent as one.
const PAUSE: Duration = Duration::from_millis(50);
/// A stream ends after this long, so that it follows its credential and a load balancer.
const LONGEST_S: u64 = 86_400;
const HEARTBEAT: &str = ":\n\n";

/// Follow a player
///
/// A `player` event has the player's state. One comes on connecting and after commits on any
/// server. An `economy` event has the new `version`. The stream ends with its credential.
#[utoipa::path(get, path = "/v1/players/{player}/events", tag = "players", params(KnownMembers),
    responses((status = 200, content_type = "text/event-stream", body = String)))]
pub async fn follow_player(
    OwnPlayer { identity, player }: OwnPlayer,
    app: Data<App>,
    request: HttpRequest,
) -> Response {
    let KnownMembers { mut known_members } = KnownMembers::of(&request)?;
    let opened = app.ledger.streams.open(&player, identity.credential()).await?;
    let (changes, view) =
        opened.ok_or_else(|| Problem::rate_limited("this player has too many streams", 5))?;

    let (lifetime_s, key) = match identity {
        Identity::Player { expires_s, .. } => (expires_s.saturating_sub(unix_seconds()), None),
        Identity::Key { .. } => (LONGEST_S, Some(headers::credential(&request)?.to_owned())),
    };
    let ends_at = Instant::now() + Duration::from_secs(lifetime_s.min(LONGEST_S));
    let sent = Sent::of(&view, &app);
    let first = player_event(view, &mut known_members);
    let follower = Follower { app: app.clone(), changes, key, ends_at, sent, known_members };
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
    fn of(view: &PlayerView, app: &App) -> Self {
        let dev_clock_ms = app.ledger.economies.has_dev_clock().then_some(view.now_ms);
        Self { version: view.version, economy: view.economy, dev_clock_ms }
    }
}

struct Follower {
    app: Data<App>,
    changes: PlayerStream,
    /// Checked again before each event, since it may have been revoked.
    key: Option<String>,
    ends_at: Instant,
    sent: Sent,
    /// `None` for a client that wants the members in every event.
    known_members: Option<i64>,
}

impl Follower {
    async fn next(&mut self) -> Option<String> {
        sleep(PAUSE).await;
        let mut stopping = self.app.stopping.clone();
        let view = tokio::select! {
            view = self.changes.next() => view,
            () = sleep_until(self.ends_at) => return None,
            _ = stopping.wait_for(|stopping| *stopping) => return None,
        };
        if let Some(key) = &self.key {
            match self.app.auth.identify(key).await {
                Ok(_) => {}
                Err(auth::Error::Invalid(_)) => return None,
                Err(_) => return Some(HEARTBEAT.into()),
            }
        }
        let view = match view {
            Ok(Some(view)) if Sent::of(&view, &self.app) > self.sent => view,
            Err(ledger::Error::Rejected(_)) => return None,
            // After a failed read the next poll makes up for it.
            Ok(_) | Err(_) => return Some(HEARTBEAT.into()),
        };
        let before = std::mem::replace(&mut self.sent, Sent::of(&view, &self.app));
        let mut text = String::new();
        if view.economy > before.economy {
            text = format!("event: economy\ndata: {{\"version\":{}}}\n\n", view.economy);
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
