//! The path, the query and the body, each of which is read only when the handler asks.
//!
//! actix polls all of a handler's extractors side by side, and answers with the first error that it
//! gets. The API's order is 401, 403 and then 400, and no body may be read for a caller who will be
//! turned away. So these never fail and read nothing. `web::Json`, `web::Query` and `web::Path` would
//! break that order, so no handler takes them.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    marker::PhantomData,
    time::Duration,
};

use actix_web::{
    FromRequest, HttpRequest,
    dev::Payload,
    web::{BytesMut, Data},
};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use statledger_shared::{
    PlayerId,
    api::{Identity, Problem, Status, parse_json, parse_query},
};

use super::{headers, limits::Limits};

/// The largest body apart from an economy. It has room for a full `sync` with `meta` on every
/// command.
const MAX_BODY_BYTES: usize = 256 * 1024;
/// Only so many bodies above this size are read at once. A player's full `sync` is usually below it.
const SMALL_BODY_BYTES: usize = 32 * 1024;
/// How long a body may take to arrive. actix-web has no deadline of its own for one.
const BODY_DEADLINE: Duration = Duration::from_secs(10);

type Always<T> = Ready<Result<T, Infallible>>;

/// The server's one value of this type.
pub fn part<T: 'static>(request: &HttpRequest) -> &Data<T> {
    request.app_data().expect("`serve` adds it")
}

/// The parameters in the path, by the names that the route gives them.
pub struct Path(HttpRequest);

impl Path {
    pub fn of(request: &HttpRequest) -> Self {
        Self(request.clone())
    }

    pub fn player(&self) -> Result<PlayerId, Problem> {
        PlayerId::parse(&self.text("player")?).map_err(Problem::bad_request)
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
        parse_query(query)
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

    /// `caller` is whoever has been let in, or `None` on a route that is open to anyone.
    pub async fn read(self, caller: Option<&Identity>) -> Result<BytesMut, Problem> {
        self.read_up_to(MAX_BODY_BYTES, caller).await
    }

    pub async fn read_up_to(
        mut self,
        max_bytes: usize,
        caller: Option<&Identity>,
    ) -> Result<BytesMut, Problem> {
        let too_large = || {
            let detail = format!("this body has at most {} KiB", max_bytes / 1024);
            Problem::new(Status::PAYLOAD_TOO_LARGE, "too_large", detail)
        };
        let length = headers::single(&self.request, "content-length")?;
        let length: usize = length.and_then(|length| length.parse().ok()).unwrap_or(0);
        let read = async {
            let (mut body, mut slots) = (BytesMut::new(), None);
            loop {
                // A body that states its length is judged before any of it is read.
                let size = length.max(body.len());
                if size > max_bytes {
                    return Err(too_large());
                }
                if size > SMALL_BODY_BYTES && slots.is_none() {
                    slots = Some(part::<Limits>(&self.request).large_body(&self.request, caller)?);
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
        let slow = |_| Problem::new(Status::REQUEST_TIMEOUT, "too_slow", "the body took over 10 s");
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
    pub async fn read<'a>(self, caller: impl Into<Option<&'a Identity>>) -> Result<T, Problem> {
        parse_json(&self.0.read(caller.into()).await?)
    }
}

impl<T> FromRequest for Json<T> {
    type Error = Infallible;
    type Future = Always<Self>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        ready(Ok(Self(Body::take(request, payload), PhantomData)))
    }
}

fn utf8(encoded: &str, what: &str) -> Result<(), Problem> {
    let bad = |_| Problem::bad_request(format!("the {what} is not percent-encoded UTF-8"));
    percent_decode_str(encoded).decode_utf8().map(drop).map_err(bad)
}

pub fn duration_ms(field: &str, text: &str) -> Result<i64, Problem> {
    statledger_shared::parse_duration_ms(text)
        .map_err(|error| Problem::bad_request(format!("`{field}`: {error:.200}")))
}
