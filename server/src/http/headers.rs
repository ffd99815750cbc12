//! The headers of a request that mean something to the API.

use actix_web::{HttpRequest, http::header};
use statledger_shared::api::Problem;
use utoipa::IntoParams;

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
        _ => Err(Problem::no_credential()),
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

pub fn idempotency_key(request: &HttpRequest) -> Result<Option<&str>, Problem> {
    single(request, "idempotency-key")
}
