//! Health, readiness and metrics.

use actix_web::{http::StatusCode, web::Data};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    App, Problem, Response,
    extract::{Key, Viewer},
    ok, respond,
};

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    /// `up`, `down` or `absent`.
    redis: &'static str,
}

fn healthy(app: &App) -> Response {
    let redis = app.ledger.redis_is_up().map_or("absent", |up| if up { "up" } else { "down" });
    ok(&Health { status: "ok", redis })
}

/// Check that the process runs
#[utoipa::path(get, path = "/healthz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn health(app: Data<App>) -> Response {
    healthy(&app)
}

/// Check that the server can take commands
///
/// That takes a database which commits, and not Redis.
#[utoipa::path(get, path = "/readyz", tag = "status", security(()),
    responses((status = 200, body = Health)))]
pub async fn readiness(app: Data<App>) -> Response {
    if *app.stopping.borrow() {
        return Err(Problem::unavailable("the server is stopping"));
    }
    app.ledger.check_readiness().await?;
    healthy(&app)
}

/// Read this server's metrics
///
/// In the OpenMetrics format, which Prometheus reads. Takes a key of any role.
#[utoipa::path(get, path = "/metrics", tag = "status",
    responses((status = 200, content_type = "application/openmetrics-text", body = String)))]
pub async fn metrics(_: Key<Viewer>, app: Data<App>) -> Response {
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(respond(StatusCode::OK).content_type(format).body(app.ledger.metrics.text()))
}
