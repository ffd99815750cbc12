//! The path, the query and the body, each of which is read only when the handler asks.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    marker::PhantomData,
    time::Duration,
};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::StatusCode, web::BytesMut};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use statledger_shared::{PlayerId, file::MAX_FILE_BYTES};
use uuid::Uuid;

use super::{access::identity_if_any, app};
use crate::http::{Problem, headers};

/// The largest body apart from an economy. It has room for a full `sync` with `meta` on every
/// command.
const MAX_BODY_BYTES: usize = 256 * 1024;
/// Only so many bodies above this size are read at once. A player's full `sync` is usually below it.
const SMALL_BODY_BYTES: usize = 32 * 1024;
/// How long a body may take to arrive. actix-web has no deadline of its own for one.
const BODY_DEADLINE: Duration = Duration::from_secs(10);

type Always<T> = Ready<Result<T, Infallible>>;

/// The parameters in the path, by the names that the route gives them.
pub struct Path(HttpRequest);

impl Path {
    pub fn of(request: &HttpRequest) -> Self {
        Self(request.clone())
    }

    pub fn player(&self) -> Result<PlayerId, Problem> {
        PlayerId::parse(&self.text("player")?).map_err(Problem::bad_request)
    }

    pub fn uuid(&self, name: &str) -> Result<Uuid, Problem> {
        let uuid = self.text(name)?.parse();
        uuid.map_err(|_| Problem::bad_request(format!("the `{name}` in the path is not a UUID")))
    }

    pub fn text(&self, name: &str) -> Result<String, Problem> {
        // The router would replace bad bytes, and so make two ids one.
        utf8(self.0.uri().path(), "path")?;
        // The router has decoded all but `%25`, `%2F` and `%2B`.
        Ok(percent_decode_str(&self.0.match_info()[name]).decode_utf8_lossy().into_owned())
    }
}

impl FromRequest for Path {
    type Error = Infallible;
    type Future = Always<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self::of(request)))
    }
}

pub struct Query<T>(HttpRequest, PhantomData<T>);

impl<T: DeserializeOwned> Query<T> {
    pub fn parse(self) -> Result<T, Problem> {
        let query = self.0.query_string();
        utf8(query, "query")?;
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(pairs).map_err(|error| named("the query", &error))
    }
}

impl<T> FromRequest for Query<T> {
    type Error = Infallible;
    type Future = Always<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self(request.clone(), PhantomData)))
    }
}

/// A body that has not been read.
pub struct Body {
    request: HttpRequest,
    payload: Payload,
}

impl Body {
    fn take(request: &HttpRequest, payload: &mut Payload) -> Self {
        Self { request: request.clone(), payload: payload.take() }
    }

    pub async fn read_economy(self) -> Result<BytesMut, Problem> {
        self.read(MAX_FILE_BYTES).await
    }

    async fn read(mut self, max_bytes: usize) -> Result<BytesMut, Problem> {
        let too_large = || {
            let detail = format!("this body has at most {} KiB", max_bytes / 1024);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
        };
        let length = headers::single(&self.request, "content-length")?;
        let length: usize = length.and_then(|length| length.parse().ok()).unwrap_or(0);
        let read = async {
            let (mut body, mut room) = (BytesMut::new(), None);
            loop {
                // A body that states its length is judged before any of it is read.
                let size = length.max(body.len());
                if size > max_bytes {
                    return Err(too_large());
                }
                if size > SMALL_BODY_BYTES && room.is_none() {
                    let identity = identity_if_any(&self.request).await?;
                    room = Some(app(&self.request).limits.large_body(&self.request, identity)?);
                }
                body.reserve(size - body.len());
                match self.payload.next().await {
                    Some(Ok(chunk)) => body.extend_from_slice(&chunk),
                    Some(Err(_)) => return Err(Problem::bad_request("the body is cut off")),
                    None => return Ok(body),
                }
            }
        };
        // Not a 400, which would tell a client on a bad line to drop its command.
        let slow =
            |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body took over 10 s");
        tokio::time::timeout(BODY_DEADLINE, read).await.map_err(slow)?
    }
}

impl FromRequest for Body {
    type Error = Infallible;
    type Future = Always<Self>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        ready(Ok(Self::take(request, payload)))
    }
}

/// A JSON body that has not been read. An empty one counts as `{}`.
pub struct Json<T>(Body, PhantomData<T>);

impl<T: DeserializeOwned> Json<T> {
    pub async fn read(self) -> Result<T, Problem> {
        let body = self.0.read(MAX_BODY_BYTES).await?;
        parse_json(if body.is_empty() { b"{}" } else { &body })
    }
}

impl<T> FromRequest for Json<T> {
    type Error = Infallible;
    type Future = Always<Self>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        ready(Ok(Self(Body::take(request, payload), PhantomData)))
    }
}

pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
    // serde would also fill a struct from a list, by position.
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::bad_request("the body must be a JSON object"));
    }
    serde_json::from_slice(json).map_err(|error| {
        // Tracking the field costs time, so only a bad body is read that way.
        let again = &mut serde_json::Deserializer::from_slice(json);
        match serde_path_to_error::deserialize::<_, T>(again) {
            Err(error) => named("the body", &error),
            Ok(_) => Problem::bad_request(format!("the body: {error}")),
        }
    })
}

fn named(whole: &str, error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Problem {
    let (path, cause) = (error.path().to_string(), error.inner());
    let place = if path == "." || path == "?" { whole.into() } else { format!("`{path}`") };
    Problem::bad_request(format!("{:.300}", format!("{place}: {cause}")))
}

fn utf8(encoded: &str, what: &str) -> Result<(), Problem> {
    let bad = |_| Problem::bad_request(format!("the {what} is not percent-encoded UTF-8"));
    percent_decode_str(encoded).decode_utf8().map(drop).map_err(bad)
}
