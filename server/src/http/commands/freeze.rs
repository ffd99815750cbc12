//! Freezing and unfreezing a player.

use statledger_shared::{Receipt, SetFrozen};

use super::{BareBody, Headers, Sender};
use crate::http::{Response, examples::example_id, extract::Json};

/// Freeze a player
///
/// Stops their own commands, actions open to players, and outgoing transfers. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/freeze", tag = "admin",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = BareBody,
        description = "The example needs `alice`, whom an example action creates.",
        example = json!({"id": example_id(10), "reason": "Suspected of cheating"})))]
pub async fn freeze(sender: Sender<SetFrozen>, body: Json<BareBody>) -> Response {
    sender.send(body.read().await?.into(), SetFrozen::Freeze).await
}

/// Unfreeze a player
///
/// Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/unfreeze", tag = "admin",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = BareBody,
        description = "The example needs `alice`, whom an example action creates.",
        example = json!({"id": example_id(11), "reason": "Cleared"})))]
pub async fn unfreeze(sender: Sender<SetFrozen>, body: Json<BareBody>) -> Response {
    sender.send(body.read().await?.into(), SetFrozen::Unfreeze).await
}
