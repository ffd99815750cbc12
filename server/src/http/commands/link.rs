//! Giving a guest an account, by the player's own tokens or by a key.

use actix_web::{HttpRequest, web::Data};
use serde::Deserialize;
use statledger_shared::{Actor, Command, LinkAccount, Op, PlayerId, Receipt};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Envelope, Headers, Meta, Sender, sender::answer};
use crate::http::{
    App, Problem, Response,
    examples::example_id,
    extract::{Account, Json},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnLinkBody {
    /// The guest's token. It may have expired, and in a repeat been revoked.
    guest: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkBody {
    id: Option<Uuid>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
    account: PlayerId,
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

/// Link your account to your guest
///
/// Send the account's token as the bearer. The account becomes another name of the guest, whose
/// tokens stop working. It is safe to repeat. A 409 is `account_in_use` or `already_linked`.
#[utoipa::path(post, path = "/v1/guests/link", tag = "guests",
    responses((status = 200, body = Receipt)),
    request_body(content = OwnLinkBody,
        description = "This takes two tokens: one from \"Become a guest\", and an account's.",
        example = json!({"guest": "eyJ…"})))]
pub async fn link_own_guest(
    Account(account, identity): Account,
    app: Data<App>,
    request: HttpRequest,
    body: Json<OwnLinkBody>,
) -> Response {
    let guest = app.auth.tokens.guest_of(&body.read().await?.guest);
    let guest = guest.map_err(|why| Problem::unauthenticated(&format!("`guest`: {why}")))?;
    // The body has no id, so the pair of names is what makes a second request a repeat.
    let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("statledger:link:{account}").as_bytes());
    let command = Command::new(id, Op::Link(LinkAccount { account }), Actor::Player);
    answer(&request, &identity, guest, command).await
}

/// Link an account to a guest
///
/// The account becomes another name of the guest, whose tokens stop working. A 409 is
/// `account_in_use` or `already_linked`. Role: `server`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/link", tag = "admin",
    params(Headers), responses((status = 200, body = Receipt)),
    request_body(content = LinkBody,
        description = "The path needs the id of a guest who has played.",
        example = json!({"id": example_id(15), "reason": "Signed up", "account": "carol"})))]
pub async fn link_guest(sender: Sender<LinkAccount>, body: Json<LinkBody>) -> Response {
    let LinkBody { id, reason, account, meta } = body.read().await?;
    let envelope = Envelope { id, reason: Some(reason), meta, ..Envelope::default() };
    sender.send(envelope, LinkAccount { account }).await
}
