//! The headers of a request that mean something to the API.

use actix_web::{HttpRequest, http::header};
use utoipa::IntoParams;
use uuid::Uuid;

use super::Problem;

const MAX_IDEMPOTENCY_KEY_CHARS: usize = 255;

/// A header that may be left out, but not sent twice.
pub fn single<'a>(request: &'a HttpRequest, name: &str) -> Result<Option<&'a str>, Problem> {
    let mut values = request.headers().get_all(name);
    match (values.next().map(|value| str::from_utf8(value.as_bytes())), values.next()) {
        (None, _) => Ok(None),
        (Some(Ok(value)), None) => Ok(Some(value)),
        _ => Err(Problem::bad_request(format!("send `{name}` once, as UTF-8 text"))),
    }
}

/// The token or key, which nothing has checked yet.
pub fn credential(request: &HttpRequest) -> Result<&str, Problem> {
    let value = request.headers().get(header::AUTHORIZATION);
    match value.and_then(|value| value.to_str().ok()?.split_once(' ')) {
        Some((scheme, credential)) if scheme.eq_ignore_ascii_case("bearer") => {
            Ok(credential.trim())
        }
        _ => Err(Problem::unauthenticated("send a token or a key as `Authorization: Bearer …`")),
    }
}

/// The version that `If-Match` asks for. A proxy that compresses may have made the tag weak.
pub fn if_match(request: &HttpRequest) -> Result<Option<i64>, Problem> {
    let Some(tag) = single(request, "if-match")?.filter(|tag| *tag != "*") else { return Ok(None) };
    let version = tag.trim_start_matches("W/").trim_matches('"').parse().ok();
    let version = version.filter(|version| *version >= 0).map(Some);
    version.ok_or_else(|| Problem::bad_request("`If-Match` is one version in quotes, like \"7\""))
}

/// What spares the browser package a long list of members in each reply. It is no part of the
/// query, since a browser asks for a CORS preflight again for each new address.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct KnownMembers {
    /// A `members_tag` from the player's `state`. A reply leaves out members that have this tag,
    /// and a stream from then on those that it has just sent.
    #[param(rename = "Known-Members", nullable = false)]
    pub known_members: Option<i64>,
}

impl KnownMembers {
    pub fn of(request: &HttpRequest) -> Result<Self, Problem> {
        let tag = single(request, "known-members")?.map(str::parse).transpose();
        let malformed = |_| Problem::bad_request("`Known-Members` is a whole number");
        Ok(Self { known_members: tag.map_err(malformed)? })
    }
}

/// The id in the body, or the one that a key's `Idempotency-Key` stands for.
pub fn command_id(
    request: &HttpRequest,
    id: Option<Uuid>,
    is_key: bool,
) -> Result<Option<Uuid>, Problem> {
    let Some(text) = single(request, "idempotency-key")? else { return Ok(id) };
    let text = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    if !is_key {
        Err(Problem::bad_request("only a key may send `Idempotency-Key`; send an `id`"))
    } else if id.is_some() {
        Err(Problem::bad_request("send an `id` or an `Idempotency-Key`, not both"))
    } else if !(1..=MAX_IDEMPOTENCY_KEY_CHARS).contains(&text.chars().count()) {
        Err(Problem::bad_request("an `Idempotency-Key` has 1 to 255 characters"))
    } else {
        let name = format!("statledger:key:{text}");
        Ok(Some(Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes())))
    }
}
