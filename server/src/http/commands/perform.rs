//! Performing an action.

use serde::Deserialize;
use statledger_shared::{Amounts, Args, Perform, Receipt};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Sender};
use crate::http::{Response, examples::QUEST, extract::Json};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionBody {
    /// A player's token uses version 4 or 7. A key may send `Idempotency-Key` instead.
    id: Option<Uuid>,
    #[schema(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    action: String,
    #[schema(minimum = 1, default = 1)]
    quantity: Option<i64>,
    /// The arguments that the action declares.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, statledger_shared::Argument>)]
    args: Args,
    /// Refuses a total price above this. A stat that is left out counts as 0.
    #[schema(value_type = Option<BTreeMap<String, i64>>)]
    max_cost: Option<Amounts>,
    /// Refuses a reward that, without dice, is below this.
    #[schema(value_type = Option<BTreeMap<String, i64>>)]
    min_reward: Option<Amounts>,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only: up to 1 KiB, kept on the receipt.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
    /// Keys only. In the whole ledger only one applied command carries this text.
    #[schema(min_length = 1, max_length = 255)]
    claim: Option<String>,
    /// Lets a key create the player.
    #[serde(default)]
    create: bool,
}

impl ActionBody {
    pub fn split(self) -> (Envelope, Perform) {
        let Self { id, action, quantity, args, max_cost, min_reward, made_at_ms, .. } = self;
        let Self { reason, meta, claim, create, .. } = self;
        let quantity = quantity.unwrap_or(1);
        let envelope = Envelope { id, reason, meta, claim, made_at_ms, create };
        (envelope, Perform { action, quantity, max_cost, min_reward, args })
    }
}

/// Perform an action
///
/// A refusal is a 409 whose body has the stored receipt. The id of an action that starts a hold
/// is the hold's id.
#[utoipa::path(post, path = "/v1/players/{player}/actions", tag = "players",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = ActionBody,
        example = json!({"id": QUEST, "action": "quest", "create": true})))]
pub async fn perform(sender: Sender<Perform>, body: Json<ActionBody>) -> Response {
    let (envelope, perform) = body.read().await?.split();
    sender.send(envelope, perform).await
}
