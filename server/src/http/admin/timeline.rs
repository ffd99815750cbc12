//! A player's stat over time.

use actix_web::web::Data;
use statledger_shared::check_stat_name;

use crate::{
    http::{
        App, Problem, Response,
        extract::{Key, Path, Viewer},
        ok,
    },
    ledger::Timeline,
};

/// Read a player's stat over time
///
/// The amounts that receipts left, and between them what time did. It covers the latest 500
/// receipts, and up to 500 before those that changed the stat. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/players/{player}/timeline/{stat}", tag = "admin",
    responses((status = 200, body = Timeline)))]
pub async fn read_timeline(_: Key<Viewer>, app: Data<App>, path: Path) -> Response {
    let stat = path.text("stat")?;
    check_stat_name("stat", &stat).map_err(Problem::bad_request)?;
    ok(&app.ledger.histories.timeline(&path.player()?, &stat).await?)
}
