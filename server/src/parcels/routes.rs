//! Reading parcels, and sending them from the game.

use actix_web::{HttpRequest, http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::api::{
    GameParcelBody, InboxQuery, MarketQuery, ParcelBox, ParcelPage, Place, SentParcel, cut_to_page,
    page_size, parse_uuid,
};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{
    lists::ParcelLists,
    mail::{GameParcelEntry, Mail},
};
use crate::{
    auth::access::{Admin, Authenticated, Key, OwnPlayer, Support, Viewer},
    http::{Json, Path, Query, Response, headers, ok, once, respond},
};

/// List a player's parcels
///
/// What they can accept: first the game's, then other players', each oldest first.
#[utoipa::path(get, path = "/v1/players/{player}/parcels", tag = "players", params(InboxQuery),
    responses((status = 200, body = ParcelPage)))]
pub async fn list_parcels(
    OwnPlayer { identity, player }: OwnPlayer,
    lists: Data<ParcelLists>,
    query: Query<InboxQuery>,
) -> Response {
    let query = query.parse()?;
    let (after, limit) = query.page()?;
    ok(&match query.which.unwrap_or_default() {
        ParcelBox::Inbox => lists.inbox(&player, identity.credential(), &after, limit).await?,
        ParcelBox::Sent => lists.sent(&player, identity.credential()).await?,
    })
}

/// Read the market
///
/// By the stat of the price, and then cheapest for each unit first.
#[utoipa::path(get, path = "/v1/market", tag = "players", params(MarketQuery),
    responses((status = 200, body = ParcelPage)))]
pub async fn read_market(
    _: Authenticated,
    lists: Data<ParcelLists>,
    query: Query<MarketQuery>,
) -> Response {
    ok(&lists.market(query.parse()?).await?)
}

/// Send a parcel from the game
///
/// To one player with the role `support`, and to all or by code with `admin`. It is safe to repeat. A
/// 409 is `code_in_use`, or says what the economy lacks.
#[utoipa::path(post, path = "/v1/admin/parcels", tag = "admin",
    request_body(content = GameParcelBody, description = "The example needs `alice`, whom an example action creates.",
        example = json!({"id": "0b7e4c52-6d1f-4a83-9c25-000000000019", "player": "alice", "contents": {"gold": 50},
            "message": "Sorry for the downtime", "reason": "Ticket 1234"})),
    responses((status = 200, body = SentParcel)))]
pub async fn send_parcel(
    key: Key<Support>,
    mail: Data<Mail>,
    request: HttpRequest,
    body: Json<GameParcelBody>,
) -> Response {
    let body = body.read(&key.0).await?;
    let (sent, replayed) = mail.send(body, &key.0, headers::idempotency_key(&request)?).await?;
    once(Ok(sent), replayed)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SentQuery {
    /// Leave out those to one player, among which are the prizes.
    for_many: Option<bool>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct GameParcelPage {
    /// Newest first.
    parcels: Vec<GameParcelEntry>,
    next: Option<String>,
}

/// List the parcels from the game
///
/// Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/parcels", tag = "admin", params(SentQuery),
    responses((status = 200, body = GameParcelPage)))]
pub async fn list_game_parcels(
    key: Key<Viewer>,
    mail: Data<Mail>,
    query: Query<SentQuery>,
) -> Response {
    let SentQuery { for_many, after, limit } = query.parse()?;
    let (limit, last) =
        (page_size(limit)?, after.as_deref().map(|it| Place::after(Some(it))).transpose()?);
    let before = last.map_or((i64::MAX, Uuid::max()), |last| (last.sent_ms, last.id));
    let mut parcels = mail.list(&key.0, for_many == Some(true), before, limit + 1).await?;
    let next = cut_to_page(&mut parcels, limit)
        .map(|last| Place::in_inbox(true, last.sent_ms, last.parcel.id).to_string());
    ok(&GameParcelPage { parcels, next })
}

/// Read a parcel's codes
///
/// Role: `admin`.
#[utoipa::path(get, path = "/v1/admin/parcels/{id}/codes", tag = "admin",
    responses((status = 200, body = SentParcel)))]
pub async fn read_codes(_: Key<Admin>, mail: Data<Mail>, path: Path) -> Response {
    ok(&mail.codes(parse_uuid("id", &path.text("id")?)?).await?)
}

/// Withdraw a parcel from the game
///
/// Nobody can accept it afterwards, and whoever has keeps it. It takes the role that sending it does.
#[utoipa::path(delete, path = "/v1/admin/parcels/{id}", tag = "admin",
    responses((status = 204, description = "Withdrawn")))]
pub async fn withdraw_parcel(key: Key<Support>, mail: Data<Mail>, path: Path) -> Response {
    mail.withdraw(parse_uuid("id", &path.text("id")?)?, &key.0).await?;
    Ok(respond(StatusCode::NO_CONTENT).finish())
}
