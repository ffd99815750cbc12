//! Listing, creating and erasing players, and minting their tokens.

use actix_web::http::StatusCode;
use serde::{Deserialize, Serialize};
use statledger_shared::{
    PlayerId, PlayerView,
    decide::{Request, Standing},
};
use utoipa::{IntoParams, ToSchema};

use super::duration_ms;
use crate::{
    auth::Role,
    http::{Call, Problem, Reply, ok, players::with_version, receipts::page_size, respond},
    ledger::Reading,
    store::PlayerSummary,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Only ids that start with this, in the same letter case.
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
pub async fn list_players(call: Call) -> Reply {
    call.key(Role::Viewer).await?;
    let Search { prefix, after, limit } = call.query()?;
    let (prefix, after) = (prefix.unwrap_or_default(), after.unwrap_or_default());
    if prefix.chars().chain(after.chars()).any(char::is_control) {
        return Err(Problem::bad_request("a player id has no control characters"));
    }
    let limit = page_size(limit)?;
    let mut players = call.app.ledger.database.players(&prefix, &after, limit as i64 + 1).await?;
    let next = (players.len() > limit).then(|| players[limit - 1].player.clone());
    players.truncate(limit);
    ok(&PlayerPage { players, next })
}

/// Create a player
///
/// Role: `server`.
#[utoipa::path(put, path = "/v1/admin/players/{player}", tag = "admin", responses(
    (status = 201, body = PlayerView),
    (status = 200, body = PlayerView, description = "The player existed")))]
pub async fn create_player(call: Call) -> Reply {
    call.key(Role::Server).await?;
    let (player, ledger) = (call.player()?, &call.app.ledger);
    let is_new = matches!(ledger.database.player(&player).await?.1.standing, Standing::Absent);
    if is_new && player.is_guest() {
        return Err(Problem::bad_request("the prefix `guest:` is reserved"));
    }
    let view = ledger.player(&player, Reading { create: true, cached_from: None }).await?;
    with_version(if is_new { StatusCode::CREATED } else { StatusCode::OK }, &view)
}

/// Erase a player
///
/// Ends their holds and removes their data. The id answers 410 for good. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/players/{player}", tag = "admin",
    responses((status = 204, description = "Erased")))]
pub async fn erase_player(call: Call) -> Reply {
    let erased_by = Some(call.key(Role::Admin).await?.actor());
    let request = Request { erased_by, ..Request::new(call.player()?, Vec::new()) };
    call.app.ledger.submit(request).await?.reply.player?;
    Ok(respond(StatusCode::NO_CONTENT).finish())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TokenBody {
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
pub async fn mint_token(mut call: Call) -> Reply {
    call.key(Role::Server).await?;
    let TokenBody { player, ttl } = call.json().await?;
    let lifetime_ms = duration_ms("ttl", ttl.as_deref().unwrap_or("1h"))?;
    let token = call.app.auth.tokens.mint(&player, lifetime_ms).map_err(Problem::bad_request)?;
    Ok(respond(StatusCode::CREATED).json(Token { token }))
}
