//! The rules that a client predicts with.

use std::io::Write;

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::header::{self, AcceptEncoding, ContentType, Encoding},
    web::{Bytes, Data},
};
use flate2::{Compression, write::GzEncoder};
use moka::future::Cache;
use statledger_shared::Economy;

use super::{App, Response, etag, extract::Authenticated, headers};
use crate::json::to_json;

/// The latest answers, by version and time of publication. A publish sends every client here at
/// once, and the rules may run to megabytes, so they are written and compressed only once.
pub struct RulesBodies(Cache<(i64, i64), Body>);

#[derive(Clone)]
struct Body {
    plain: Bytes,
    gzipped: Bytes,
}

impl Default for RulesBodies {
    fn default() -> Self {
        // The usual policy would keep an old version, since it was asked for more often.
        let latest = moka::policy::EvictionPolicy::lru();
        Self(Cache::builder().max_capacity(2).eviction_policy(latest).build())
    }
}

impl Body {
    fn of(economy: &Economy) -> Self {
        let plain = to_json(&economy.excerpt());
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let gzipped = encoder.write_all(plain.as_bytes()).and_then(|()| encoder.finish());
        Self { plain: plain.into(), gzipped: gzipped.expect("a vector takes any write").into() }
    }
}

/// Read the rules
///
/// The current version with every default filled in, gzipped if the caller accepts that. The
/// `ETag` is the version.
#[utoipa::path(get, path = "/v1/economy", tag = "economy",
    responses((status = 200, body = Economy), (status = 304, description = "Not modified")))]
pub async fn read_rules(_: Authenticated, app: Data<App>, request: HttpRequest) -> Response {
    let (_, versions) = app.ledger.economies.refresh().await?;
    let economy = versions.current();
    let etag = etag(economy.version);
    let mut known = headers::single(&request, "if-none-match")?.unwrap_or_default().split(',');
    let unchanged = known.any(|tag| tag.trim().trim_start_matches("W/") == etag.1);

    let mut response = if unchanged { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // Not stored: a new database at the same address has other rules under the same version.
    response.insert_header(etag).insert_header((header::CACHE_CONTROL, "no-store"));
    if unchanged {
        return Ok(response.finish());
    }
    let key = (economy.version, economy.since_ms);
    let body = app.rules.0.get_with(key, async { Body::of(economy) }).await;
    response.insert_header(ContentType::json());
    let offered = [Encoding::gzip(), Encoding::identity()];
    let accepted = request.get_header::<AcceptEncoding>();
    if accepted.and_then(|accepted| accepted.negotiate(offered.iter())) == Some(Encoding::gzip()) {
        return Ok(response.insert_header((header::CONTENT_ENCODING, "gzip")).body(body.gzipped));
    }
    Ok(response.body(body.plain))
}
