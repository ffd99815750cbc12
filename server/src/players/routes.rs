//! Reading, listing and creating players.

use actix_web::{HttpRequest, http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::{
    PlayerId, PlayerView, Role, Senders,
    api::{NameBody, Problem, Profile, page_size},
};
use utoipa::{IntoParams, ToSchema};

use super::{
    profiles::Profiles,
    queries::PlayerSummary,
    reads::{ReadOptions, Reads},
    search::Search,
};
use crate::{
    auth::access::{Authenticated, Key, OwnPlayer, Server, Viewer, admit_sender},
    http::{Json, Limits, Path, Query, Response, etag, ok, part, respond, with_json},
};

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
    reads: Data<Reads>,
    query: Query<Freshness>,
) -> Response {
    let min_version = query.parse()?.min_version.unwrap_or(0);
    let cached_from = identity.is_player().then_some(min_version);
    let options = ReadOptions { credential: identity.credential(), cached_from };
    with_version(StatusCode::OK, &reads.player(&player, options).await?)
}

fn with_version(status: StatusCode, view: &PlayerView) -> Response {
    with_json(respond(status).insert_header(etag(view.version)), view)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Only players whose id or account starts with this, in the same letter case.
    prefix: Option<String>,
    /// Only players whose id or account contains this, in any letter case. A page looks through
    /// 20,000 names, so it may be empty although more follow.
    contains: Option<String>,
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
#[utoipa::path(get, path = "/v1/admin/players", tag = "admin", params(SearchQuery),
    responses((status = 200, body = PlayerPage)))]
pub async fn list_players(
    _: Key<Viewer>,
    search: Data<Search>,
    query: Query<SearchQuery>,
) -> Response {
    let SearchQuery { prefix, contains, after, limit } = query.parse()?;
    if prefix.is_some() && contains.is_some() {
        return Err(Problem::bad_request("give either `prefix` or `contains`").into());
    }
    let (prefix, after) = (prefix.unwrap_or_default(), after.unwrap_or_default());
    if prefix.chars().chain(after.chars()).any(char::is_control) {
        return Err(Problem::bad_request("a player id has no control characters").into());
    }
    let (players, next) = match contains {
        Some(text) => search.containing(&text, &after, page_size(limit)?).await?,
        None => search.starting_with(&prefix, &after, page_size(limit)?).await?,
    };
    ok(&PlayerPage { players, next })
}

/// Create a player
///
/// Role: `server`.
#[utoipa::path(put, path = "/v1/admin/players/{player}", tag = "admin", responses(
    (status = 201, body = PlayerView),
    (status = 200, body = PlayerView, description = "The player existed")))]
pub async fn create_player(_: Key<Server>, reads: Data<Reads>, path: Path) -> Response {
    let player = path.player()?;
    let is_new = reads.is_absent(&player).await?;
    if is_new && player.is_guest() {
        return Err(Problem::bad_request("the prefix `guest:` is reserved").into());
    }
    let view = reads.create(player).await?;
    with_version(if is_new { StatusCode::CREATED } else { StatusCode::OK }, &view)
}

/// Read a player's profile
#[utoipa::path(get, path = "/v1/players/{player}/profile", tag = "players",
    responses((status = 200, body = Profile)))]
pub async fn read_own_profile(
    OwnPlayer { identity, player }: OwnPlayer,
    profiles: Data<Profiles>,
) -> Response {
    ok(&profiles.own(&player, identity.credential()).await?)
}

/// Set a player's display name
///
/// Their own token may do so with `named_by = "player"` in the economy. Role: `support`.
#[utoipa::path(put, path = "/v1/players/{player}/profile", tag = "players",
    request_body(content = NameBody, example = json!({"name": "Alice"})),
    responses((status = 200, body = Profile)))]
pub async fn set_name(
    profiles: Data<Profiles>,
    request: HttpRequest,
    body: Json<NameBody>,
) -> Response {
    let (identity, player) = admit_sender(&request, Senders::PlayerOr(Role::Support)).await?;
    let body = body.read(&identity).await?;
    let _admission = part::<Limits>(&request).admit(&request, &identity, 1)?;
    ok(&profiles.rename(&player.expect("a player may send it"), &identity, body).await?)
}

#[derive(Serialize, ToSchema)]
struct FoundProfile {
    #[serde(flatten)]
    profile: Profile,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<PlayerId>,
}

/// Find a profile by its tag
///
/// Case, spaces and dashes do not matter.
#[utoipa::path(get, path = "/v1/profiles/{tag}", tag = "players",
    responses((status = 200, body = FoundProfile)))]
pub async fn read_profile(
    Authenticated(identity): Authenticated,
    profiles: Data<Profiles>,
    path: Path,
) -> Response {
    let (id, profile) = profiles.by_tag(&path.text("tag")?).await?;
    ok(&FoundProfile { profile, player: (!identity.is_player()).then_some(id) })
}
