//! API keys, and the ways to get a player's token.

use actix_web::{HttpRequest, http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::{
    PlayerId, Role,
    api::{Identity, Problem, Status},
    decide::Credential,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    access::{Admin, Authenticated, Key, Server},
    identify::{Auth, SignIn},
    keys::KeyError,
    queries::KeyInfo,
};
use crate::{
    http::{Json, Limits, Path, Query, Response, duration_ms, headers, ok, respond},
    records::players::Players,
};

#[derive(Serialize, ToSchema)]
struct KeyList {
    keys: Vec<KeyInfo>,
}

/// List the keys
///
/// The one from `STATLEDGER_ADMIN_KEY` is not listed. Role: `admin`.
#[utoipa::path(get, path = "/v1/admin/keys", tag = "keys", responses((status = 200, body = KeyList)))]
pub async fn list_keys(_: Key<Admin>, auth: Data<Auth>) -> Response {
    ok(&KeyList { keys: auth.keys.list().await? })
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedRole {
    #[schema(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    name: String,
    role: Role,
}

#[derive(Serialize, ToSchema)]
struct NewKey {
    name: String,
    role: Role,
    /// Shown this once.
    key: String,
}

/// Create a key
///
/// A name that is in use is a 409 `name_taken`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/keys", tag = "keys", request_body = NamedRole,
    responses((status = 201, body = NewKey)))]
pub async fn create_key(key: Key<Admin>, auth: Data<Auth>, body: Json<NamedRole>) -> Response {
    let actor = key.actor().label();
    let NamedRole { name, role } = body.read(&key.0).await?;
    let key = auth.keys.create(&name, role, &actor).await;
    let key = key.map_err(|error| match error {
        KeyError::BadName => Problem::bad_request(error.to_string()),
        KeyError::Taken(_) => Problem::new(Status::CONFLICT, "name_taken", error.to_string()),
        KeyError::Other(error) => error.into(),
    })?;
    Ok(respond(StatusCode::CREATED).json(NewKey { name, role, key }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// From the list of keys. A newer key of the same name is then left alone, with a 404.
    fingerprint: Option<String>,
}

/// Revoke a key
///
/// It stops working on every server within two seconds. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/keys/{name}", tag = "keys", params(Which),
    responses((status = 204, description = "Revoked")))]
pub async fn revoke_key(
    key: Key<Admin>,
    auth: Data<Auth>,
    path: Path,
    query: Query<Which>,
) -> Response {
    let actor = key.actor().label();
    let name = path.text("name")?;
    let Which { fingerprint } = query.parse()?;
    if !auth.keys.revoke(&name, fingerprint.as_deref(), &actor).await? {
        let which = if fingerprint.is_some() { " with that fingerprint" } else { "" };
        return Err(Problem::not_found(format!("there is no key {name:?}{which} to revoke")).into());
    }
    Ok(respond(StatusCode::NO_CONTENT).finish())
}

/// Read the name and role of the key in use
#[utoipa::path(get, path = "/v1/admin/me", tag = "keys", responses((status = 200, body = NamedRole)))]
pub async fn read_own_key(Authenticated(identity): Authenticated) -> Response {
    match identity {
        Identity::Key { name, role } => ok(&NamedRole { name, role }),
        Identity::Player { .. } => Err(Problem::forbidden("this takes a key").into()),
    }
}

#[derive(Serialize, ToSchema)]
struct Guest {
    player: PlayerId,
    /// Whoever has it is this player, also after it expires: it can be renewed.
    token: String,
}

/// Become a guest
///
/// Only with `--guests`.
#[utoipa::path(post, path = "/v1/guests", tag = "guests", security(()),
    responses((status = 201, body = Guest)))]
pub async fn create_guest(
    sign_in: Data<SignIn>,
    limits: Data<Limits>,
    auth: Data<Auth>,
    request: HttpRequest,
) -> Response {
    guests_are_on(&sign_in)?;
    limits.guest(&request)?;
    let (player, token) = auth.tokens.new_guest();
    Ok(respond(StatusCode::CREATED).json(Guest { player, token }))
}

/// Renew a guest's token
///
/// Send the old token as the bearer. It may have expired. A frozen, erased or linked guest gets none.
#[utoipa::path(post, path = "/v1/guests/renew", tag = "guests",
    responses((status = 200, body = Guest)))]
pub async fn renew_guest(
    sign_in: Data<SignIn>,
    auth: Data<Auth>,
    limits: Data<Limits>,
    players: Data<Players>,
    request: HttpRequest,
) -> Response {
    guests_are_on(&sign_in)?;
    let (player, token) = auth.tokens.renew_guest(headers::credential(&request)?)?;
    limits.read(&request, Some(&Identity::token_of(player.clone())))?;
    players.check(&player, Credential::Guest).await?;
    ok(&Guest { player, token })
}

fn guests_are_on(sign_in: &SignIn) -> Result<(), Problem> {
    let off = || Problem::not_found("guests are off: start the server with --guests");
    sign_in.guests.then_some(()).ok_or_else(off)
}

/// The game can trade its `init_data` again for as long as that is fresh.
const TOKEN_MS: i64 = 3_600_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TelegramBody {
    /// `Telegram.WebApp.initData`, unchanged.
    init_data: String,
}

#[derive(Serialize, ToSchema)]
struct Session {
    player: PlayerId,
    token: String,
}

/// Sign in from a Telegram Mini App
///
/// Only with `STATLEDGER_TELEGRAM_BOT_TOKEN`. The player is `telegram:` and the user's id.
#[utoipa::path(post, path = "/v1/sessions/telegram", tag = "guests", security(()),
    request_body = TelegramBody, responses((status = 200, body = Session)))]
pub async fn start_telegram_session(
    sign_in: Data<SignIn>,
    limits: Data<Limits>,
    auth: Data<Auth>,
    request: HttpRequest,
    body: Json<TelegramBody>,
) -> Response {
    let off = || Problem::not_found("Telegram is off: set STATLEDGER_TELEGRAM_BOT_TOKEN");
    let telegram = sign_in.telegram.as_ref().ok_or_else(off)?;
    limits.read(&request, None)?;
    let player = telegram.player(&body.read(None).await?.init_data)?;
    let token = auth.tokens.mint(&player, TOKEN_MS).map_err(Problem::bad_request)?;
    ok(&Session { player, token })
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
pub async fn mint_token(key: Key<Server>, auth: Data<Auth>, body: Json<TokenBody>) -> Response {
    let TokenBody { player, ttl } = body.read(&key.0).await?;
    let lifetime_ms = duration_ms("ttl", ttl.as_deref().unwrap_or("1h"))?;
    let token = auth.tokens.mint(&player, lifetime_ms).map_err(Problem::bad_request)?;
    Ok(respond(StatusCode::CREATED).json(Token { token }))
}
