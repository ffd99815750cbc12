//! Listing, creating and erasing players, and minting their tokens.

use actix_web::{http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::{PlayerId, PlayerView, decide::Request};
use utoipa::{IntoParams, ToSchema};

use super::duration_ms;
use crate::{
    http::{
        App, Problem, Response,
        extract::{Admin, Json, Key, Path, Query, Server, Viewer},
        ok,
        players::with_version,
        receipts::page_size,
        respond,
    },
    store::PlayerSummary,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// Only players whose id or account starts with this, in the same letter case.
    prefix: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct PlayerPage {
    players: Vec<PlayerSummary>,
    /// Pass it as `after` for the next page. Null on the last.
    next: Option<PlayerId>,
}

/// List players
///
/// Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/players", tag = "admin", params(Search),
    responses((status = 200, body = PlayerPage)))]
pub async fn list_players(_: Key<Viewer>, app: Data<App>, query: Query<Search>) -> Response {
    let Search { prefix, after, limit } = query.parse()?;
    let (prefix, after) = (prefix.unwrap_or_default(), after.unwrap_or_default());
    if prefix.chars().chain(after.chars()).any(char::is_control) {
        return Err(Problem::bad_request("a player id has no control characters"));
    }
    let (players, next) = app.ledger.reads.list(&prefix, &after, page_size(limit)?).await?;
    ok(&PlayerPage { players, next })
}

/// Create a player
///
/// Role: `server`.
#[utoipa::path(put, path = "/v1/admin/players/{player}", tag = "admin", responses(
    (status = 201, body = PlayerView),
    (status = 200, body = PlayerView, description = "The player existed")))]
pub async fn create_player(_: Key<Server>, app: Data<App>, path: Path) -> Response {
    let (player, reads) = (path.player()?, &app.ledger.reads);
    let is_new = reads.is_absent(&player).await?;
    if is_new && player.is_guest() {
        return Err(Problem::bad_request("the prefix `guest:` is reserved"));
    }
    let request = Request { create: true, ..Request::new(player, Vec::new()) };
    let view = reads.view_after(&app.ledger.writes.submit(request).await?).await?;
    with_version(if is_new { StatusCode::CREATED } else { StatusCode::OK }, &view)
}

/// Erase a player
///
/// Ends their holds and removes their data. The id and any account answer 410 for good, and only
/// keyed hashes of them are kept. The rest of a long history is removed in the background. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/players/{player}", tag = "admin",
    responses((status = 204, description = "Erased")))]
pub async fn erase_player(key: Key<Admin>, app: Data<App>, path: Path) -> Response {
    app.ledger.erasures.erase(path.player()?, key.actor()).await?;
    Ok(respond(StatusCode::NO_CONTENT).finish())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenBody {
    /// Need not exist yet.
    player: PlayerId,
    #[schema(default = "1h", pattern = "^[0-9]+[smhd]$")]
    ttl: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    token: String,
}

/// Mint a player's token
///
/// Role: `server`.
#[utoipa::path(post, path = "/v1/admin/tokens", tag = "admin", request_body = TokenBody,
    responses((status = 201, body = Token)))]
pub async fn mint_token(_: Key<Server>, app: Data<App>, body: Json<TokenBody>) -> Response {
    let TokenBody { player, ttl } = body.read().await?;
    let lifetime_ms = duration_ms("ttl", ttl.as_deref().unwrap_or("1h"))?;
    let token = app.auth.tokens.mint(&player, lifetime_ms).map_err(Problem::bad_request)?;
    Ok(respond(StatusCode::CREATED).json(Token { token }))
}
