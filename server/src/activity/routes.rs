//! What has been going on: sums of the commands, and the log of other changes.

use actix_web::web::Data;
use serde::{Deserialize, Serialize};
use statledger_shared::api::{Problem, cut_to_page, page_size};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{
    days::Days,
    overview::{Activity, Overview},
    queries::LogEntry,
};
use crate::{
    auth::access::{Key, Viewer},
    http::{Query, Response, ok},
};

const MAX_HOURS: i64 = 31 * 24;
const MAX_DAYS: i64 = 366;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Span {
    /// How many hours to count, the present one included.
    #[param(minimum = 1, maximum = 744, default = 24)]
    hours: Option<i64>,
}

/// Sum up recent commands
///
/// Over all servers. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/overview", tag = "admin", params(Span),
    responses((status = 200, body = Overview)))]
pub async fn read_overview(
    _: Key<Viewer>,
    activity: Data<Activity>,
    query: Query<Span>,
) -> Response {
    let hours = query.parse()?.hours.unwrap_or(24);
    if !(1..=MAX_HOURS).contains(&hours) {
        return Err(Problem::bad_request(format!("`hours` must be from 1 to {MAX_HOURS}")).into());
    }
    ok(&activity.overview(hours).await?)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// The `next` of the page before.
    before: Option<Uuid>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct LogPage {
    /// Newest first.
    entries: Vec<LogEntry>,
    next: Option<Uuid>,
}

/// Read the log
///
/// Publishes, key changes, erasures, adjustments of pools and counters, parcels for many, names
/// that a key has changed, and each start of a reversal across players. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/log", tag = "admin", params(Page),
    responses((status = 200, body = LogPage)))]
pub async fn read_log(_: Key<Viewer>, activity: Data<Activity>, query: Query<Page>) -> Response {
    let Page { before, limit } = query.parse()?;
    let limit = page_size(limit)?;
    let mut entries = activity.log(before, limit + 1).await?;
    let next = cut_to_page(&mut entries, limit).map(|last| last.id);
    ok(&LogPage { entries, next })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DaySpan {
    /// How many game days to give, today included.
    #[param(minimum = 1, maximum = 366, default = 30)]
    days: Option<i64>,
}

/// Read players and revenue by day
///
/// Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/days", tag = "admin", params(DaySpan),
    responses((status = 200, body = Days)))]
pub async fn read_days(
    _: Key<Viewer>,
    activity: Data<Activity>,
    query: Query<DaySpan>,
) -> Response {
    let days = query.parse()?.days.unwrap_or(30);
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Problem::bad_request(format!("`days` must be from 1 to {MAX_DAYS}")).into());
    }
    ok(&activity.days(days).await?)
}
