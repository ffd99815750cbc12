//! A player's history, and their stats over time.

use actix_web::web::Data;
use statledger_shared::{
    Receipt,
    api::{Problem, ReceiptFilter, ReceiptPage, parse_uuid},
    check_stat_name,
};

use super::{histories::Histories, timeline::Timeline};
use crate::{
    auth::access::{Key, OwnPlayer, Viewer},
    http::{Limits, Path, Query, Response, ok},
    players::profiles::Profiles,
};

/// List a player's receipts
///
/// One page looks through at most 5,000 receipts. With a filter it may therefore be short or empty
/// although more follow: go on until `next` is null.
#[utoipa::path(get, path = "/v1/players/{player}/receipts", tag = "players", params(ReceiptFilter),
    responses((status = 200, body = ReceiptPage)))]
pub async fn list_receipts(
    OwnPlayer { identity, player }: OwnPlayer,
    limits: Data<Limits>,
    histories: Data<Histories>,
    profiles: Data<Profiles>,
    query: Query<ReceiptFilter>,
) -> Response {
    let filter = query.parse()?;
    let limit = filter.check()?;
    let _slot = limits.history_read(&identity)?;
    let page = histories.receipts(&player, identity.credential(), filter, limit).await?;
    let tags = profiles.tags_in(&page.receipts, &identity).await?;
    ok(&page.shown_to(&identity, &tags))
}

/// Read one receipt
#[utoipa::path(get, path = "/v1/players/{player}/receipts/{id}", tag = "players",
    responses((status = 200, body = Receipt)))]
pub async fn read_receipt(
    OwnPlayer { identity, player }: OwnPlayer,
    limits: Data<Limits>,
    histories: Data<Histories>,
    profiles: Data<Profiles>,
    path: Path,
) -> Response {
    let id = parse_uuid("id", &path.text("id")?)?;
    let _slot = limits.history_read(&identity)?;
    let receipt = histories.receipt(&player, identity.credential(), id).await?;
    let tags = profiles.tags_in(std::slice::from_ref(&receipt), &identity).await?;
    ok(&identity.sees(receipt, &tags))
}

/// Read a player's stat over time
///
/// The amounts that receipts left, and between them what time did. It covers the latest 500
/// receipts, and up to 500 before those that changed the stat. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/players/{player}/timeline/{stat}", tag = "admin",
    responses((status = 200, body = Timeline)))]
pub async fn read_timeline(_: Key<Viewer>, histories: Data<Histories>, path: Path) -> Response {
    let stat = path.text("stat")?;
    check_stat_name("stat", &stat).map_err(Problem::bad_request)?;
    ok(&histories.timeline(&path.player()?, &stat).await?)
}
