//! Trading a platform's proof of who the player is for a token.

use actix_web::{HttpRequest, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::PlayerId;
use utoipa::ToSchema;

use super::{App, Problem, Response, extract::Json, ok};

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
    app: Data<App>,
    request: HttpRequest,
    body: Json<TelegramBody>,
) -> Response {
    let off = || Problem::not_found("Telegram is off: set STATLEDGER_TELEGRAM_BOT_TOKEN");
    let telegram = app.telegram.as_ref().ok_or_else(off)?;
    app.limits.read(&request, None)?;
    let player = telegram.player(&body.read().await?.init_data)?;
    let token = app.auth.tokens.mint(&player, TOKEN_MS).map_err(Problem::bad_request)?;
    ok(&Session { player, token })
}
