//! Reversing a receipt, and previewing that.

use serde::Deserialize;
use statledger_shared::{Receipt, Reverse};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Preview, Sender};
use crate::http::{
    Response,
    examples::{GIFT, QUEST, example_id},
    extract::Json,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReversalBody {
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    /// The id of the action or adjustment to undo.
    receipt: Uuid,
    /// If the gain is already spent, take what is left, record the `shortfall`, and return only
    /// that share of the cost.
    #[serde(default)]
    partial: bool,
    /// With `false`, the action's cost is not returned.
    #[schema(default = true)]
    refund: Option<bool>,
    /// Forget the action's cooldown and uses too.
    #[serde(default)]
    clear: bool,
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

/// Reverse a receipt
///
/// Undoes, once, what an action or adjustment itself changed. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/reversals", tag = "admin",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = ReversalBody,
        description = "The example undoes the example of an adjustment.",
        example = json!({"id": example_id(9), "reason": "Granted by mistake", "receipt": GIFT})))]
pub async fn reverse(sender: Sender<Reverse>, body: Json<ReversalBody>) -> Response {
    let ReversalBody { id, reason, receipt, partial, refund, clear, meta } = body.read().await?;
    let envelope = Envelope { id, reason: Some(reason), meta, ..Envelope::default() };
    let keep_cost = refund == Some(false);
    sender.send(envelope, Reverse { receipt, partial, keep_cost, clear, commit: false }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReversalPreviewBody {
    receipt: Uuid,
    #[serde(default)]
    partial: bool,
    #[schema(default = true)]
    refund: Option<bool>,
    #[serde(default)]
    clear: bool,
}

/// Preview a reversal
///
/// Changes nothing. A refusal is a 200 too, and is on the receipt. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/reversals/preview", tag = "admin",
    responses((status = 200, body = Preview)),
    request_body(content = ReversalPreviewBody,
        description = "The example needs the receipt of the example action.",
        example = json!({"receipt": QUEST})))]
pub async fn preview_reversal(
    sender: Sender<Reverse>,
    body: Json<ReversalPreviewBody>,
) -> Response {
    let ReversalPreviewBody { receipt, partial, refund, clear } = body.read().await?;
    let keep_cost = refund == Some(false);
    sender.preview(Reverse { receipt, partial, keep_cost, clear, commit: false }).await
}
