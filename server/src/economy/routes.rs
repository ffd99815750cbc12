//! Reading and publishing the economy, the calendar of its windows, and moving the dev clock.

use std::io::Write;

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::{
        StatusCode,
        header::{self, AcceptEncoding, ContentType, Encoding},
    },
    web::{Bytes, Data},
};
use flate2::{Compression, write::GzEncoder};
use moka::future::Cache;
use serde::{Deserialize, Serialize};
use statledger_shared::{
    Economy,
    api::{Identity, Problem},
    file,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    calendar::WindowCalendar,
    changes::Succession,
    current::Economies,
    file::EconomyFile,
    publishing::{Publication, Published, Publisher},
    queries::{Version, VersionSummary},
};
use crate::{
    auth::access::{Admin, Authenticated, Key, Viewer},
    http::{Body, Json, Query, Response, duration_ms, etag, headers, ok, respond},
    json::to_json,
    text,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// The current one if left out.
    version: Option<i64>,
}

/// Read the economy's text
///
/// The `ETag` is its version. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/economy", tag = "economy", params(Which),
    responses((status = 200, content_type = "application/toml", body = String)))]
pub async fn read_economy(
    _: Key<Viewer>,
    economies: Data<Economies>,
    publisher: Data<Publisher>,
    query: Query<Which>,
) -> Response {
    let number = match query.parse()?.version {
        Some(number) => number,
        None => economies.refresh().await?.0.economy,
    };
    let version = version(&publisher, number).await?;
    Ok(respond(StatusCode::OK)
        .content_type("application/toml; charset=utf-8")
        .insert_header(etag(version.version))
        .body(version.source))
}

async fn version(publisher: &Publisher, number: i64) -> Result<Version, Problem> {
    let version = publisher.version(number).await?;
    version.ok_or_else(|| Problem::not_found(format!("there is no economy version {number}")))
}

#[derive(Serialize, ToSchema)]
struct Current {
    version: i64,
    /// What may not have been intended, a sentence each. A check gives them beforehand.
    warnings: Vec<String>,
}

/// Publish an economy
///
/// The body is the TOML text. The same text as the current one makes no new version. A bad one is
/// a 400 with `errors`, and changes nothing. Role: `admin`.
#[utoipa::path(put, path = "/v1/admin/economy", tag = "economy",
    params(("If-Match" = Option<String>, Header, nullable = false,
        description = "Publish only on top of this version")),
    request_body(content = String, content_type = "application/toml"),
    responses((status = 200, body = Current)))]
pub async fn publish_economy(
    key: Key<Admin>,
    economies: Data<Economies>,
    publisher: Data<Publisher>,
    request: HttpRequest,
    body: Body,
) -> Response {
    let actor = key.actor().label();
    let file = economy_file(body, &key.0).await?;

    let (_, versions) = economies.refresh().await?;
    let succession = Succession::new(versions.current(), &file.economy);
    let warnings = publisher.warnings(&succession).await?;
    let publication = Publication::new(&file, &actor, headers::if_match(&request)?);
    match publisher.publish(publication).await? {
        Published::Mismatch(version) => Err(Problem::version_mismatch(version).into()),
        Published::New(version) | Published::Unchanged(version) => {
            // Only so that streams hear of it sooner; the version stands either way.
            economies.refresh().await.ok();
            Ok(respond(StatusCode::OK)
                .insert_header(etag(version))
                .json(Current { version, warnings }))
        }
    }
}

#[derive(Serialize, ToSchema)]
struct Difference {
    /// The current version, which the text was compared with.
    version: i64,
    /// What would change for players, a sentence each.
    changes: Vec<String>,
    /// What may not be intended, such as a rename without `was`, a sentence each.
    warnings: Vec<String>,
    /// A unified diff of the two texts.
    diff: String,
}

/// Check an economy without publishing it
///
/// A bad one is a 400 with `errors`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/economy/check", tag = "economy",
    request_body(content = String, content_type = "application/toml"),
    responses((status = 200, body = Difference)))]
pub async fn check_economy(
    key: Key<Admin>,
    economies: Data<Economies>,
    publisher: Data<Publisher>,
    body: Body,
) -> Response {
    let file = economy_file(body, &key.0).await?;
    let (_, versions) = economies.refresh().await?;
    let Version { version, source, .. } = version(&publisher, versions.version()).await?;
    let succession = Succession::new(versions.current(), &file.economy);
    let (changes, warnings) = (succession.changes(), publisher.warnings(&succession).await?);
    ok(&Difference { version, changes, warnings, diff: file.diff_from(&source) })
}

async fn economy_file(body: Body, caller: &Identity) -> Result<EconomyFile, Problem> {
    let source = text::decode(&body.read_up_to(file::MAX_FILE_BYTES, Some(caller)).await?);
    let source = source.ok_or_else(|| Problem::bad_request("the economy must be UTF-8 text"))?;
    let economy = file::parse(&source)
        .map_err(|mistakes| Problem::bad_economy(&source, mistakes.into_iter().take(100)))?;
    Ok(EconomyFile { source, economy })
}

#[derive(Serialize, ToSchema)]
struct Versions {
    /// Newest first.
    versions: Vec<VersionSummary>,
}

/// List the economy's versions
///
/// Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/economy/versions", tag = "economy",
    responses((status = 200, body = Versions)))]
pub async fn list_versions(_: Key<Viewer>, publisher: Data<Publisher>) -> Response {
    ok(&Versions { versions: publisher.summaries().await? })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClockBody {
    #[schema(example = "5m", pattern = "^[0-9]+[smhd]$")]
    advance: String,
}

#[derive(Serialize, ToSchema)]
struct Now {
    now_ms: i64,
}

/// Whether this server was started with `--dev-clock`.
pub struct DevClockFlag(pub bool);

/// Move the dev clock
///
/// Only with `--dev-clock`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/clock", tag = "admin", request_body = ClockBody,
    responses((status = 200, body = Now)))]
pub async fn advance_clock(
    key: Key<Admin>,
    dev_clock: Data<DevClockFlag>,
    economies: Data<Economies>,
    body: Json<ClockBody>,
) -> Response {
    if !dev_clock.0 {
        return Err(Problem::not_found("the clock moves only with --dev-clock").into());
    }
    let by_ms = duration_ms("advance", &body.read(&key.0).await?.advance)?;
    let now_ms = economies.advance_dev_clock(by_ms).await?;
    let now_ms = now_ms.ok_or_else(|| Problem::bad_request("the clock stops at the year 2200"))?;
    ok(&Now { now_ms })
}

/// The latest answers, by version and time of publication. A publish sends every client here at
/// once, and the rules may run to megabytes, so they are written and compressed only once.
pub struct RulesBodies(Cache<(i64, i64), RulesBody>);

#[derive(Clone)]
struct RulesBody {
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

impl RulesBody {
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
pub async fn read_rules(
    _: Authenticated,
    economies: Data<Economies>,
    rules: Data<RulesBodies>,
    request: HttpRequest,
) -> Response {
    let (_, versions) = economies.refresh().await?;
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
    let body = rules.0.get_with(key, async { RulesBody::of(economy) }).await;
    response.insert_header(ContentType::json());
    let offered = [Encoding::gzip(), Encoding::identity()];
    let accepted = request.get_header::<AcceptEncoding>();
    if accepted.and_then(|accepted| accepted.negotiate(offered.iter())) == Some(Encoding::gzip()) {
        return Ok(response.insert_header((header::CONTENT_ENCODING, "gzip")).body(body.gzipped));
    }
    Ok(response.body(body.plain))
}

const MAX_DAYS: usize = 92;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Ahead {
    /// How many days to cover, today included.
    #[param(minimum = 1, maximum = 92, default = 28, example = 28)]
    days: Option<usize>,
}

/// List the windows' openings
///
/// What is open now and what opens when, under the current version. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/windows", tag = "admin", params(Ahead),
    responses((status = 200, body = WindowCalendar)))]
pub async fn list_windows(
    _: Key<Viewer>,
    economies: Data<Economies>,
    query: Query<Ahead>,
) -> Response {
    let days = query.parse()?.days.unwrap_or(28);
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Problem::bad_request(format!("`days` must be from 1 to {MAX_DAYS}")).into());
    }
    let (now, versions) = economies.refresh().await?;
    // With thousands of windows this would hold up the other requests of its thread.
    let calendar = tokio::task::spawn_blocking(move || {
        WindowCalendar::new(versions.current(), now.game_ms(), days)
    });
    ok(&calendar.await.expect("the rules do not panic"))
}
