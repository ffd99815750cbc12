//! A player's history.

use std::sync::Arc;

use actix_web::web::Data;
use serde::Deserialize;
use statledger_shared::{Outcome, Receipt, check_stat_name};
use utoipa::IntoParams;

use super::{
    App, Problem, Response,
    extract::{OwnPlayer, Path, Query},
    ok,
};
use crate::{auth::Identity, ledger::ReceiptPage, store::ReceiptFilter};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
    /// The `next` of the page before.
    before: Option<i64>,
    /// In place of `before`: the page just after this `seq`. So 0 gives the oldest page.
    after: Option<i64>,
    /// Only receipts that change this stat.
    #[param(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    stat: Option<String>,
    /// Only receipts that change this stat or name it: in a refusal, as spent from a hold, as a
    /// shortfall or as free.
    #[param(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    about: Option<String>,
    #[param(inline)]
    outcome: Option<Outcome>,
    /// From this instant on.
    since_ms: Option<i64>,
    /// Before this instant.
    until_ms: Option<i64>,
}

/// The size of a page of any list.
pub fn page_size(limit: Option<usize>) -> Result<usize, Problem> {
    let limit = Some(limit.unwrap_or(50)).filter(|limit| (1..=500).contains(limit));
    limit.ok_or_else(|| Problem::bad_request("`limit` must be from 1 to 500"))
}

/// List a player's receipts
///
/// One page looks through at most 5,000 receipts. With a filter it may therefore be short or empty
/// although more follow: go on until `next` is null.
#[utoipa::path(get, path = "/v1/players/{player}/receipts", tag = "players", params(Filter),
    responses((status = 200, body = ReceiptPage)))]
pub async fn list_receipts(
    OwnPlayer { identity, player }: OwnPlayer,
    app: Data<App>,
    query: Query<Filter>,
) -> Response {
    let Filter { limit, before, after, stat, about, outcome, since_ms, until_ms } =
        query.parse()?;
    for (field, name) in [("stat", &stat), ("about", &about)] {
        name.iter()
            .try_for_each(|name| check_stat_name(field, name))
            .map_err(Problem::bad_request)?;
    }
    if before.is_some() && after.is_some() {
        return Err(Problem::bad_request("send `before` or `after`, not both"));
    }
    let filter = ReceiptFilter { before, after, stat, about, outcome, since_ms, until_ms };
    let limit = page_size(limit)?;
    let _slot = app.limits.history_read(&identity)?;
    let mut page =
        app.ledger.histories.receipts(&player, identity.credential(), filter, limit).await?;
    if identity.is_player() {
        page.receipts = page.receipts.into_iter().map(Receipt::for_player).collect();
    }
    ok(&page)
}

/// Read one receipt
#[utoipa::path(get, path = "/v1/players/{player}/receipts/{id}", tag = "players",
    responses((status = 200, body = Receipt)))]
pub async fn read_receipt(
    OwnPlayer { identity, player }: OwnPlayer,
    app: Data<App>,
    path: Path,
) -> Response {
    let id = path.uuid("id")?;
    let _slot = app.limits.history_read(&identity)?;
    let receipt = app.ledger.histories.receipt(&player, identity.credential(), id).await?;
    ok(&shown_to(&identity, receipt))
}

/// The receipt as this caller may see it.
pub fn shown_to(identity: &Identity, receipt: Arc<Receipt>) -> Arc<Receipt> {
    if identity.is_player() && receipt.has_secrets() {
        return Arc::new(Arc::unwrap_or_clone(receipt).for_player());
    }
    receipt
}
