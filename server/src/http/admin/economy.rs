//! Reading and publishing the economy's text, and moving the dev clock.

use actix_web::http::StatusCode;
use serde::{Deserialize, Serialize};
use statledger_shared::file;
use utoipa::{IntoParams, ToSchema};

use super::duration_ms;
use crate::{
    auth::Role,
    economy_file::EconomyFile,
    http::{Call, Problem, Reply, etag, ok, respond},
    store::{Published, Version, VersionSummary},
    text,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Which {
    /// The current one if left out.
    version: Option<i64>,
}

/// Read the economy's text
///
/// The `ETag` is its version. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/economy", tag = "economy", params(Which),
    responses((status = 200, content_type = "application/toml", body = String)))]
pub async fn read_economy(call: Call) -> Reply {
    call.key(Role::Viewer).await?;
    let version = version(&call, call.query::<Which>()?.version).await?;
    Ok(respond(StatusCode::OK)
        .content_type("application/toml; charset=utf-8")
        .insert_header(etag(version.version))
        .body(version.source))
}

async fn version(call: &Call, number: Option<i64>) -> Result<Version, Problem> {
    let ledger = &call.app.ledger;
    let number = match number {
        Some(number) => number,
        None => ledger.refresh().await?.0.economy,
    };
    let version = ledger.database.version(number).await?;
    version.ok_or_else(|| Problem::not_found(format!("there is no economy version {number}")))
}

#[derive(Serialize, ToSchema)]
struct Current {
    version: i64,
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
pub async fn publish_economy(mut call: Call) -> Reply {
    let actor = call.key(Role::Admin).await?.actor().label();
    let file = economy_file(&mut call).await?;
    let ledger = &call.app.ledger;
    match ledger.database.publish(file.publication(&actor, call.if_match()?)).await? {
        Published::Mismatch(version) => Err(Problem::version_mismatch(version)),
        Published::New(version) | Published::Unchanged(version) => {
            // Only so that streams hear of it sooner; the version stands either way.
            ledger.refresh().await.ok();
            Ok(respond(StatusCode::OK).insert_header(etag(version)).json(Current { version }))
        }
    }
}

#[derive(Serialize, ToSchema)]
struct Difference {
    /// The current version, which the text was compared with.
    version: i64,
    /// What would change for players, a sentence each.
    changes: Vec<String>,
    /// A unified diff of the two texts.
    diff: String,
}

/// Check an economy without publishing it
///
/// A bad one is a 400 with `errors`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/economy/check", tag = "economy",
    request_body(content = String, content_type = "application/toml"),
    responses((status = 200, body = Difference)))]
pub async fn check_economy(mut call: Call) -> Reply {
    call.key(Role::Admin).await?;
    let file = economy_file(&mut call).await?;
    let Version { version, source, .. } = version(&call, None).await?;
    let changes = file.changes_from(call.app.ledger.economies().rules_of(version).current());
    ok(&Difference { version, changes, diff: file.diff_from(&source) })
}

async fn economy_file(call: &mut Call) -> Result<EconomyFile, Problem> {
    let source = text::decode(&call.body().await?);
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
pub async fn list_versions(call: Call) -> Reply {
    call.key(Role::Viewer).await?;
    ok(&Versions { versions: call.app.ledger.database.version_summaries().await? })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ClockBody {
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
pub async fn advance_clock(mut call: Call) -> Reply {
    call.key(Role::Admin).await?;
    if !call.app.dev_clock {
        return Err(Problem::not_found("the clock moves only with --dev-clock"));
    }
    let by_ms = duration_ms("advance", &call.json::<ClockBody>().await?.advance)?;
    let ledger = &call.app.ledger;
    let now_ms = ledger.database.advance_dev_clock(by_ms, file::CALENDAR_END_MS).await?;
    let now_ms = now_ms.ok_or_else(|| Problem::bad_request("the clock stops at the year 2200"))?;
    ledger.refresh().await.ok();
    ok(&Now { now_ms })
}
