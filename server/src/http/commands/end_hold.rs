//! Committing, releasing and forfeiting a hold.

use serde::Deserialize;
use statledger_shared::{Args, End, EndHold, Receipt};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Sender};
use crate::http::{
    Response,
    examples::example_id,
    extract::{Json, Path},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EndBody {
    id: Uuid,
    hold: Uuid,
    end: End,
    /// For a commit: the arguments that the hold declares.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, statledger_shared::Argument>)]
    args: Args,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

impl EndBody {
    pub fn split(self) -> (Envelope, EndHold) {
        let Self { id, hold, end, args, made_at_ms, reason, meta } = self;
        (
            Envelope { id: Some(id), reason, meta, made_at_ms, ..Envelope::default() },
            EndHold { hold, end, args },
        )
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HoldBody {
    id: Option<Uuid>,
    /// For a commit: the arguments that the hold declares.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, statledger_shared::Argument>)]
    args: Args,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

impl HoldBody {
    pub fn split(self, hold: Uuid, end: End) -> (Envelope, EndHold) {
        let Self { id, args, made_at_ms, reason, meta } = self;
        (
            Envelope { id, reason, meta, made_at_ms, ..Envelope::default() },
            EndHold { hold, end, args },
        )
    }
}

/// Commit a hold
///
/// Spends the cost, or with `refund` returns it, and gives the rewards.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/commit", tag = "players",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = HoldBody,
        description = "The example ends a hold that the example of `sync` starts.",
        example = json!({"id": example_id(6)})))]
pub async fn commit_hold(sender: Sender<EndHold>, path: Path, body: Json<HoldBody>) -> Response {
    end_hold(sender, path, body, End::Commit).await
}

/// Release a hold
///
/// Returns the cost and the stock.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/release", tag = "players",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = HoldBody,
        description = "The example ends a hold that the example of `sync` starts.",
        example = json!({"id": example_id(7)})))]
pub async fn release_hold(sender: Sender<EndHold>, path: Path, body: Json<HoldBody>) -> Response {
    end_hold(sender, path, body, End::Release).await
}

/// Forfeit a hold
///
/// Spends the cost and returns the stock.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/forfeit", tag = "players",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = HoldBody,
        description = "The example ends a hold that the example of `sync` starts.",
        example = json!({"id": example_id(8)})))]
pub async fn forfeit_hold(sender: Sender<EndHold>, path: Path, body: Json<HoldBody>) -> Response {
    end_hold(sender, path, body, End::Forfeit).await
}

async fn end_hold(sender: Sender<EndHold>, path: Path, body: Json<HoldBody>, end: End) -> Response {
    let hold = path.uuid("hold")?;
    let (envelope, end) = body.read().await?.split(hold, end);
    sender.send(envelope, end).await
}
