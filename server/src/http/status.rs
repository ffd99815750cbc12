//! Health, readiness and metrics.

use actix_web::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Call, Problem, Reply, ok, respond};
use crate::auth::Role;

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    /// `up`, `down` or `absent`.
    redis: &'static str,
}

fn healthy(call: &Call) -> Reply {
    let redis = call.app.ledger.redis_is_up().map_or("absent", |up| if up { "up" } else { "down" });
    ok(&Health { status: "ok", redis })
}

/// Check that the process runs
#[utoipa::path(get, path = "/healthz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn health(call: Call) -> Reply {
    healthy(&call)
}

/// Check that the server can take commands
///
/// That takes the database, and not Redis.
#[utoipa::path(get, path = "/readyz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn readiness(call: Call) -> Reply {
    if *call.app.stopping.borrow() {
        return Err(Problem::unavailable("the server is stopping"));
    }
    call.app.ledger.refresh().await?;
    healthy(&call)
}

/// Read this server's metrics
///
/// In the OpenMetrics format, which Prometheus reads. Takes a key of any role.
#[utoipa::path(get, path = "/metrics", tag = "status",
    responses((status = 200, content_type = "application/openmetrics-text", body = String)))]
pub async fn metrics(call: Call) -> Reply {
    call.key(Role::Viewer).await?;
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(respond(StatusCode::OK).content_type(format).body(call.app.ledger.metrics.text()))
}
