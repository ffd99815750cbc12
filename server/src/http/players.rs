//! A player's state.

use actix_web::{http::StatusCode, web::Data};
use serde::Deserialize;
use statledger_shared::PlayerView;
use utoipa::IntoParams;

use super::{
    App, Response, etag,
    extract::{OwnPlayer, Query},
    respond, with_json,
};
use crate::ledger::ReadOptions;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Freshness {
    /// Answer with this version or a later one.
    min_version: Option<i64>,
}

/// Read a player
///
/// The `ETag` is the version, for `If-Match`. A player's own read may come from Redis.
#[utoipa::path(get, path = "/v1/players/{player}", tag = "players", params(Freshness),
    responses((status = 200, body = PlayerView)))]
pub async fn read_player(
    OwnPlayer { identity, player }: OwnPlayer,
    app: Data<App>,
    query: Query<Freshness>,
) -> Response {
    let min_version = query.parse()?.min_version.unwrap_or(0);
    let cached_from = identity.is_player().then_some(min_version);
    let options = ReadOptions { credential: identity.credential(), cached_from };
    with_version(StatusCode::OK, &app.ledger.reads.player(&player, options).await?)
}

pub fn with_version(status: StatusCode, view: &PlayerView) -> Response {
    with_json(respond(status).insert_header(etag(view.version)), view)
}
