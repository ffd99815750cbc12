//! Reading and publishing the economy's text, and moving the dev clock.

use actix_web::{HttpRequest, http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::file;
use utoipa::{IntoParams, ToSchema};

use super::duration_ms;
use crate::{
    economy_changes::Succession,
    economy_file::EconomyFile,
    http::{
        App, Problem, Response, etag,
        extract::{Admin, Body, Json, Key, Query, Viewer},
        headers, ok, respond,
    },
    ledger::{Publication, Published},
    store::{Version, VersionSummary},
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
pub async fn read_economy(_: Key<Viewer>, app: Data<App>, query: Query<Which>) -> Response {
    let version = version(&app, query.parse()?.version).await?;
    Ok(respond(StatusCode::OK)
        .content_type("application/toml; charset=utf-8")
        .insert_header(etag(version.version))
        .body(version.source))
}

async fn version(app: &App, number: Option<i64>) -> Result<Version, Problem> {
    let ledger = &app.ledger;
    let number = match number {
        Some(number) => number,
        None => ledger.economies.refresh().await?.0.economy,
    };
    let version = ledger.publisher.version(number).await?;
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
    app: Data<App>,
    request: HttpRequest,
    body: Body,
) -> Response {
    let actor = key.actor().label();
    let file = economy_file(body).await?;
    let ledger = &app.ledger;
    let (_, versions) = ledger.economies.refresh().await?;
    let succession = Succession::new(versions.current(), &file.economy);
    let warnings = ledger.publisher.warnings(&succession).await?;
    let publication = Publication::new(&file, &actor, headers::if_match(&request)?);
    match ledger.publisher.publish(publication).await? {
        Published::Mismatch(version) => Err(Problem::version_mismatch(version)),
        Published::New(version) | Published::Unchanged(version) => {
            // Only so that streams hear of it sooner; the version stands either way.
            ledger.economies.refresh().await.ok();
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
pub async fn check_economy(_: Key<Admin>, app: Data<App>, body: Body) -> Response {
    let file = economy_file(body).await?;
    let (_, versions) = app.ledger.economies.refresh().await?;
    let Version { version, source, .. } = version(&app, Some(versions.version())).await?;
    let succession = Succession::new(versions.current(), &file.economy);
    let (changes, warnings) =
        (succession.changes(), app.ledger.publisher.warnings(&succession).await?);
    ok(&Difference { version, changes, warnings, diff: file.diff_from(&source) })
}

async fn economy_file(body: Body) -> Result<EconomyFile, Problem> {
    let source = text::decode(&body.read_economy().await?);
    let source = source.ok_or_else(|| Problem::bad_request("the economy must be UTF-8 text"))?;
    let economy =
        file::parse(&source).map_err(|mistakes| Problem::bad_economy(&source, mistakes))?;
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
pub async fn list_versions(_: Key<Viewer>, app: Data<App>) -> Response {
    ok(&Versions { versions: app.ledger.publisher.summaries().await? })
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

/// Move the dev clock
///
/// Only with `--dev-clock`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/clock", tag = "admin", request_body = ClockBody,
    responses((status = 200, body = Now)))]
pub async fn advance_clock(_: Key<Admin>, app: Data<App>, body: Json<ClockBody>) -> Response {
    if !app.dev_clock {
        return Err(Problem::not_found("the clock moves only with --dev-clock"));
    }
    let by_ms = duration_ms("advance", &body.read().await?.advance)?;
    let now_ms = app.ledger.economies.advance_dev_clock(by_ms).await?;
    let now_ms = now_ms.ok_or_else(|| Problem::bad_request("the clock stops at the year 2200"))?;
    ok(&Now { now_ms })
}
