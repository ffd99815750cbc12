//! Health, readiness and metrics.

use actix_web::{http::StatusCode, web::Data};
use serde::Serialize;
use statledger_shared::api::Problem;
use utoipa::ToSchema;

use super::ledger::Ledger;
use crate::{
    auth::access::{Key, Viewer},
    http::{Response, ok, respond},
    tasks::Stopping,
};

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    /// `up`, `down` or `absent`.
    redis: &'static str,
}

fn healthy(ledger: &Ledger) -> Response {
    let redis = ledger.redis_is_up().map_or("absent", |up| if up { "up" } else { "down" });
    ok(&Health { status: "ok", redis })
}

/// Check that the process runs
#[utoipa::path(get, path = "/healthz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn health(ledger: Data<Ledger>) -> Response {
    healthy(&ledger)
}

/// Check that the server can take commands
///
/// That takes a database which commits, and not Redis.
#[utoipa::path(get, path = "/readyz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn readiness(ledger: Data<Ledger>, stopping: Data<Stopping>) -> Response {
    if *stopping.0.borrow() {
        return Err(Problem::unavailable("the server is stopping").into());
    }
    ledger.check_readiness().await?;
    healthy(&ledger)
}

/// Read this server's metrics
///
/// In the OpenMetrics format, which Prometheus reads. Takes a key of any role.
#[utoipa::path(get, path = "/metrics", tag = "status",
    responses((status = 200, content_type = "application/openmetrics-text", body = String)))]
pub async fn metrics(_: Key<Viewer>, ledger: Data<Ledger>) -> Response {
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(respond(StatusCode::OK).content_type(format).body(ledger.metrics.text()))
}
