//! A player's state, their actions and their holds.

use actix_web::http::StatusCode;
use serde::Deserialize;
use statledger_shared::{End, Op, PlayerView, Receipt};
use utoipa::IntoParams;

use super::{
    Call, Reply,
    command::{ActionBody, BareBody, Headers},
    etag, respond,
};
use crate::{auth::Role, ledger::Reading};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Freshness {
    /// Answer with this version or a later one.
    min_version: Option<i64>,
}

/// Read a player
///
/// The `ETag` is the version, for `If-Match`. A player's own read may come from Redis.
#[utoipa::path(get, path = "/v1/players/{player}", tag = "players", params(Freshness),
    responses((status = 200, body = PlayerView)))]
pub async fn read_player(call: Call) -> Reply {
    let (identity, player) = call.own_or(Role::Viewer).await?;
    let min_version = call.query::<Freshness>()?.min_version.unwrap_or(0);
    let own = identity.is_player();
    let reading = Reading { create: own, cached_from: own.then_some(min_version) };
    with_version(StatusCode::OK, &call.app.ledger.player(&player, reading).await?)
}

pub fn with_version(status: StatusCode, view: &PlayerView) -> Reply {
    Ok(respond(status).insert_header(etag(view.version)).json(view))
}

/// Perform an action
///
/// A refusal is a 409 whose body has the stored receipt. The id of an action that starts a hold
/// is the hold's id.
#[utoipa::path(post, path = "/v1/players/{player}/actions", tag = "players", params(Headers),
    request_body = ActionBody, responses((status = 200, body = Receipt)))]
pub async fn perform(mut call: Call) -> Reply {
    let (identity, player) = call.own_or(Role::Server).await?;
    let (envelope, op) = call.json::<ActionBody>().await?.parse()?;
    call.run(&identity, player, envelope, op).await
}

/// Commit a hold
///
/// Spends the cost, or with `refund` returns it, and gives the rewards.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/commit", tag = "players",
    params(Headers), request_body = BareBody, responses((status = 200, body = Receipt)))]
pub async fn commit_hold(call: Call) -> Reply {
    end_hold(call, End::Commit).await
}

/// Release a hold
///
/// Returns the cost and the stock.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/release", tag = "players",
    params(Headers), request_body = BareBody, responses((status = 200, body = Receipt)))]
pub async fn release_hold(call: Call) -> Reply {
    end_hold(call, End::Release).await
}

/// Forfeit a hold
///
/// Spends the cost and returns the stock.
#[utoipa::path(post, path = "/v1/players/{player}/holds/{hold}/forfeit", tag = "players",
    params(Headers), request_body = BareBody, responses((status = 200, body = Receipt)))]
pub async fn forfeit_hold(call: Call) -> Reply {
    end_hold(call, End::Forfeit).await
}

async fn end_hold(mut call: Call, end: End) -> Reply {
    let (identity, player) = call.own_or(Role::Server).await?;
    let op = Op::EndHold { hold: call.uuid("hold")?, end };
    let envelope = call.json::<BareBody>().await?.into();
    call.run(&identity, player, envelope, op).await
}
