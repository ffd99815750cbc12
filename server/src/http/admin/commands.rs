//! Adjustments, reversals, freezing and transfers. Each has an id, a reason and a receipt.

use serde::Deserialize;
use statledger_shared::{Amounts, MAX_AMOUNT, Op, PlayerId, Receipt};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    auth::Role,
    http::{
        Call, Problem, Reply,
        command::{BareBody, Envelope, Headers, Meta, check_amounts},
    },
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AdjustmentBody {
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    /// May be negative.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, i64>)]
    add: Amounts,
    /// New spendable amounts. Send `If-Match` with this, or a spend in between is undone.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, i64>)]
    set: Amounts,
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
    /// Create the player if need be.
    #[serde(default)]
    create: bool,
}

/// Adjust a player's stats
///
/// All or nothing: refused as `insufficient` or `over_max`, never cut. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/adjustments", tag = "admin",
    params(Headers), request_body = AdjustmentBody, responses((status = 200, body = Receipt)))]
pub async fn adjust(mut call: Call) -> Reply {
    let key = call.key(Role::Support).await?;
    let AdjustmentBody { id, reason, add, set, meta, create } = call.json().await?;
    check_amounts("add", &add, -MAX_AMOUNT)?;
    check_amounts("set", &set, 0)?;
    if add.is_empty() && set.is_empty() {
        return Err(Problem::bad_request("an adjustment names a stat in `add` or `set`"));
    }
    if let Some(stat) = add.keys().find(|stat| set.contains_key(*stat)) {
        return Err(Problem::bad_request(format!("{stat} is in both `add` and `set`")));
    }
    let envelope = Envelope { id, reason: Some(reason), meta, create };
    call.run(&key, call.player()?, envelope, Op::Adjust { add, set }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReversalBody {
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    /// The id of the action or adjustment to undo.
    receipt: Uuid,
    /// If the gain is already spent, take what is left and record the `shortfall`.
    #[serde(default)]
    partial: bool,
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

/// Reverse a receipt
///
/// Undoes, once, what an action or adjustment itself changed. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/reversals", tag = "admin",
    params(Headers), request_body = ReversalBody, responses((status = 200, body = Receipt)))]
pub async fn reverse(mut call: Call) -> Reply {
    let key = call.key(Role::Support).await?;
    let ReversalBody { id, reason, receipt, partial, meta } = call.json().await?;
    let envelope = Envelope { id, reason: Some(reason), meta, create: false };
    call.run(&key, call.player()?, envelope, Op::Reverse { receipt, partial }).await
}

/// Freeze a player
///
/// Stops their own commands, actions open to players, and outgoing transfers. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/freeze", tag = "admin",
    params(Headers), request_body = BareBody, responses((status = 200, body = Receipt)))]
pub async fn freeze(call: Call) -> Reply {
    set_frozen(call, Op::Freeze).await
}

/// Unfreeze a player
///
/// Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/unfreeze", tag = "admin",
    params(Headers), request_body = BareBody, responses((status = 200, body = Receipt)))]
pub async fn unfreeze(call: Call) -> Reply {
    set_frozen(call, Op::Unfreeze).await
}

async fn set_frozen(mut call: Call, op: Op) -> Reply {
    let key = call.key(Role::Support).await?;
    let mut envelope = Envelope::from(call.json::<BareBody>().await?);
    // A missing reason then fails as an empty one does.
    envelope.reason.get_or_insert_default();
    call.run(&key, call.player()?, envelope, op).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TransferBody {
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    from: PlayerId,
    to: PlayerId,
    /// Each at least 1.
    #[schema(value_type = BTreeMap<String, i64>)]
    amounts: Amounts,
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

/// Transfer between two players
///
/// Both change or neither. The answer is the sender's receipt. Role: `server`.
#[utoipa::path(post, path = "/v1/admin/transfers", tag = "admin", params(Headers),
    request_body = TransferBody, responses((status = 200, body = Receipt)))]
pub async fn transfer(mut call: Call) -> Reply {
    let key = call.key(Role::Server).await?;
    let TransferBody { id, reason, from, to, amounts, meta } = call.json().await?;
    check_amounts("amounts", &amounts, 1)?;
    if amounts.is_empty() {
        return Err(Problem::bad_request("`amounts` names no stat"));
    }
    if from == to {
        return Err(Problem::bad_request("`from` and `to` are the same player"));
    }
    let envelope = Envelope { id, reason: Some(reason), meta, create: false };
    call.run(&key, from, envelope, Op::Transfer { to, amounts }).await
}
