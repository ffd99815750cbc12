//! The calendar of the economy's windows.

use actix_web::web::Data;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    http::{
        App, Problem, Response,
        extract::{Key, Query, Viewer},
        ok,
    },
    ledger::WindowCalendar,
};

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
pub async fn list_windows(_: Key<Viewer>, app: Data<App>, query: Query<Ahead>) -> Response {
    let days = query.parse()?.days.unwrap_or(28);
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Problem::bad_request(format!("`days` must be from 1 to {MAX_DAYS}")));
    }
    let (now, versions) = app.ledger.economies.refresh().await?;
    // With thousands of windows this would hold up the other requests of its thread.
    let calendar = tokio::task::spawn_blocking(move || {
        WindowCalendar::new(versions.current(), now.game_ms(), days)
    });
    ok(&calendar.await.expect("the rules do not panic"))
}
