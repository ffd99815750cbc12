//! Adjusting a player's stats, and previewing that.

use std::collections::BTreeSet;

use serde::Deserialize;
use statledger_shared::{Adjust, Amounts, Receipt};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Preview, Sender};
use crate::{
    http::{Response, examples::GIFT, extract::Json},
    json::durations_ms,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustmentBody {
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
    /// Actions whose cooldowns and uses are forgotten.
    #[serde(default)]
    clear: BTreeSet<String>,
    /// Timers that end now.
    #[serde(default)]
    stop: BTreeSet<String>,
    /// Time to add to timers, such as `"4h"`, after `stop`.
    #[serde(default, deserialize_with = "durations_ms")]
    #[schema(value_type = BTreeMap<String, String>)]
    start: Amounts,
    /// In the whole ledger only one applied command carries this text.
    #[schema(min_length = 1, max_length = 255)]
    claim: Option<String>,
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
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = AdjustmentBody,
        example = json!({
            "id": GIFT, "reason": "Sorry for the downtime", "add": {"gold": 100}, "create": true,
        })))]
pub async fn adjust(sender: Sender<Adjust>, body: Json<AdjustmentBody>) -> Response {
    let AdjustmentBody { id, reason, add, set, clear, stop, start, meta, claim, create } =
        body.read().await?;
    let envelope = Envelope { id, reason: Some(reason), meta, claim, create, made_at_ms: None };
    sender.send(envelope, Adjust { add, set, clear, stop, start_ms: start }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustmentPreviewBody {
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, i64>)]
    add: Amounts,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, i64>)]
    set: Amounts,
    #[serde(default)]
    clear: BTreeSet<String>,
    /// Timers that end now.
    #[serde(default)]
    stop: BTreeSet<String>,
    /// Time to add to timers, such as `"4h"`, after `stop`.
    #[serde(default, deserialize_with = "durations_ms")]
    #[schema(value_type = BTreeMap<String, String>)]
    start: Amounts,
}

/// Preview an adjustment
///
/// Changes nothing. A refusal is a 200 too, and is on the receipt. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/adjustments/preview", tag = "admin",
    responses((status = 200, body = Preview)),
    request_body(content = AdjustmentPreviewBody,
        description = "The example needs `alice`, whom an example action creates.",
        example = json!({"add": {"gold": 100}})))]
pub async fn preview_adjustment(
    sender: Sender<Adjust>,
    body: Json<AdjustmentPreviewBody>,
) -> Response {
    let AdjustmentPreviewBody { add, set, clear, stop, start } = body.read().await?;
    sender.preview(Adjust { add, set, clear, stop, start_ms: start }).await
}
