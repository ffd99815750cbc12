//! A player's history.

use serde::Deserialize;
use statledger_shared::{Outcome, Receipt};
use utoipa::IntoParams;

use super::{
    Call, Problem, Reply,
    command::{check_name, shown},
    ok,
};
use crate::{auth::Role, ledger::ReceiptPage, store::ReceiptFilter};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
    /// The `next` of the page before.
    before: Option<i64>,
    /// Only receipts that change this stat.
    #[param(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    stat: Option<String>,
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
#[utoipa::path(get, path = "/v1/players/{player}/receipts", tag = "players", params(Filter),
    responses((status = 200, body = ReceiptPage)))]
pub async fn list_receipts(call: Call) -> Reply {
    let (identity, player) = call.own_or(Role::Viewer).await?;
    let Filter { limit, before, stat, outcome, since_ms, until_ms } = call.query()?;
    stat.as_deref().map(|stat| check_name("stat", stat)).transpose()?;
    let filter = ReceiptFilter { before, stat, outcome, since_ms, until_ms };
    let own = identity.is_player();
    let mut page = call.app.ledger.receipts(&player, own, &filter, page_size(limit)?).await?;
    if own {
        page.receipts = page.receipts.into_iter().map(Receipt::for_player).collect();
    }
    ok(&page)
}

/// Read one receipt
#[utoipa::path(get, path = "/v1/players/{player}/receipts/{id}", tag = "players",
    responses((status = 200, body = Receipt)))]
pub async fn read_receipt(call: Call) -> Reply {
    let (identity, player) = call.own_or(Role::Viewer).await?;
    let receipt = call.app.ledger.receipt(&player, identity.is_player(), call.uuid("id")?).await?;
    ok(&shown(receipt, &identity))
}
