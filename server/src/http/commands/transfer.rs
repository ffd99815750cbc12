//! Moving amounts from one player to another.

use serde::Deserialize;
use statledger_shared::{Amounts, PlayerId, Receipt, Transfer};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Sender};
use crate::http::{
    Response,
    examples::{OTHER_PLAYER, PLAYER, example_id},
    extract::Json,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferBody {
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
#[utoipa::path(post, path = "/v1/admin/transfers", tag = "admin",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = TransferBody,
        description = "The example needs `alice`, whom an example action creates, and `bob`, \
            from \"Create a player\".",
        example = json!({
            "id": example_id(12), "reason": "A present",
            "from": PLAYER, "to": OTHER_PLAYER, "amounts": {"gems": 1},
        })))]
pub async fn transfer(sender: Sender<Transfer>, body: Json<TransferBody>) -> Response {
    let TransferBody { id, reason, from, to, amounts, meta } = body.read().await?;
    let envelope = Envelope { id, reason: Some(reason), meta, ..Envelope::default() };
    sender.send_for(from, envelope, Transfer { to, amounts }).await
}
