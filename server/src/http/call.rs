//! One request, from which a handler takes the credential first and the rest afterwards.

use std::{
    future::{Ready, ready},
    time::Duration,
};

use actix_web::{
    FromRequest, HttpRequest, dev,
    http::{StatusCode, header},
    web::{self, BytesMut},
};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use statledger_shared::{PlayerId, file::MAX_FILE_BYTES};
use uuid::Uuid;

use super::{App, Problem};
use crate::auth::{Identity, Role};

/// Room for an economy, or for a full `sync` with `meta` on every command.
const MAX_BODY_BYTES: usize = MAX_FILE_BYTES;
/// actix-web has no deadline of its own for a body.
const BODY_DEADLINE: Duration = Duration::from_secs(10);

pub struct Call {
    pub app: web::Data<App>,
    pub request: HttpRequest,
    payload: dev::Payload,
}

impl FromRequest for Call {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut dev::Payload) -> Self::Future {
        let app = request.app_data::<web::Data<App>>().expect("`serve` adds it").clone();
        ready(Ok(Self { app, request: request.clone(), payload: payload.take() }))
    }
}

impl Call {
    pub fn bearer(&self) -> Result<&str, Problem> {
        let value = self.request.headers().get(header::AUTHORIZATION);
        let value = value.and_then(|value| value.to_str().ok()?.split_once(' '));
        match value {
            Some((scheme, bearer)) if scheme.eq_ignore_ascii_case("bearer") => Ok(bearer.trim()),
            _ => {
                Err(Problem::unauthenticated("send a token or a key as `Authorization: Bearer …`"))
            }
        }
    }

    /// Any player, or a key of any role.
    pub async fn identity(&self) -> Result<Identity, Problem> {
        Ok(self.app.auth.identify(self.bearer()?).await?)
    }

    /// A key with at least this role.
    pub async fn key(&self, needed: Role) -> Result<Identity, Problem> {
        let identity = self.identity().await?;
        require(&identity, needed)?;
        Ok(identity)
    }

    /// The player in the path, for their own token or a key with at least this role.
    pub async fn own_or(&self, needed: Role) -> Result<(Identity, PlayerId), Problem> {
        let identity = self.identity().await?;
        let player = self.player()?;
        match &identity {
            Identity::Player { id, .. } if *id == player => {}
            Identity::Player { .. } => {
                return Err(Problem::forbidden("this is another player's token"));
            }
            Identity::Key { .. } => require(&identity, needed)?,
        }
        Ok((identity, player))
    }

    pub fn player(&self) -> Result<PlayerId, Problem> {
        PlayerId::parse(&self.segment("player")?).map_err(Problem::bad_request)
    }

    pub fn uuid(&self, name: &str) -> Result<Uuid, Problem> {
        let uuid = self.segment(name)?.parse();
        uuid.map_err(|_| Problem::bad_request(format!("the `{name}` in the path is not a UUID")))
    }

    pub fn segment(&self, name: &str) -> Result<String, Problem> {
        // The router would replace bad bytes, and so make two ids one.
        utf8(self.request.uri().path(), "path")?;
        // It has decoded all but `%25`, `%2F` and `%2B`.
        Ok(percent_decode_str(&self.request.match_info()[name]).decode_utf8_lossy().into_owned())
    }

    pub fn header(&self, name: &str) -> Result<Option<&str>, Problem> {
        let mut values = self.request.headers().get_all(name);
        match (values.next().map(|value| str::from_utf8(value.as_bytes())), values.next()) {
            (None, _) => Ok(None),
            (Some(Ok(value)), None) => Ok(Some(value)),
            _ => Err(Problem::bad_request(format!("send `{name}` once, as UTF-8 text"))),
        }
    }

    /// The version that `If-Match` asks for. A proxy that compresses may have made the tag weak.
    pub fn if_match(&self) -> Result<Option<i64>, Problem> {
        let Some(tag) = self.header("if-match")?.filter(|tag| *tag != "*") else { return Ok(None) };
        let version = tag.trim_start_matches("W/").trim_matches('"').parse().ok();
        let version = version.filter(|version| *version >= 0).map(Some);
        version
            .ok_or_else(|| Problem::bad_request("`If-Match` is one version in quotes, like \"7\""))
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let query = self.request.query_string();
        utf8(query, "query")?;
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(pairs).map_err(|error| named("the query", &error))
    }

    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<T, Problem> {
        let body = self.body().await?;
        parse(if body.is_empty() { b"{}" } else { &body })
    }

    pub async fn body(&mut self) -> Result<BytesMut, Problem> {
        let too_large = || {
            let detail = format!("a body has at most {} KiB", MAX_BODY_BYTES / 1024);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
        };
        let length = self.header("content-length")?.and_then(|length| length.parse().ok());
        if length > Some(MAX_BODY_BYTES) {
            return Err(too_large());
        }
        let read = async {
            let mut body = BytesMut::new();
            while let Some(chunk) = self.payload.next().await {
                body.extend_from_slice(
                    &chunk.map_err(|_| Problem::bad_request("the body is cut off"))?,
                );
                if body.len() > MAX_BODY_BYTES {
                    return Err(too_large());
                }
            }
            Ok(body)
        };
        // Not a 400, which would tell a client on a bad line to drop its command.
        let slow =
            |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body took over 10 s");
        tokio::time::timeout(BODY_DEADLINE, read).await.map_err(slow)?
    }
}

pub fn require(identity: &Identity, needed: Role) -> Result<(), Problem> {
    match identity {
        Identity::Key { role, .. } if *role >= needed => Ok(()),
        _ => Err(Problem::forbidden(format!("this takes a key with the role `{}`", needed.name()))),
    }
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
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
