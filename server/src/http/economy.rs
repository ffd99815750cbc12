//! The rules that a client predicts with.

use actix_web::{HttpResponse, http::header};
use statledger_shared::Economy;

use super::{Call, Reply, etag};

/// Read the rules
///
/// The current version with every default filled in. The `ETag` is the version.
#[utoipa::path(get, path = "/v1/economy", tag = "economy",
    responses((status = 200, body = Economy), (status = 304, description = "Not modified")))]
pub async fn read_rules(call: Call) -> Reply {
    call.identity().await?;
    let (_, economies) = call.app.ledger.refresh().await?;
    let economy = economies.current();
    let etag = etag(economy.version);
    let mut known = call.header("if-none-match")?.unwrap_or_default().split(',');
    let unchanged = known.any(|tag| tag.trim().trim_start_matches("W/") == etag.1);

    let mut response = if unchanged { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // Not stored: a new database at the same address has other rules under the same version.
    response.insert_header(etag).insert_header((header::CACHE_CONTROL, "no-store"));
    if unchanged {
        return Ok(response.finish());
    }
    let calendar = economy.calendar.excerpt(economy.since_ms);
    Ok(response.json(Economy { calendar, ..economy.clone() }))
}
