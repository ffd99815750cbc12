//! Players without an account.

use actix_web::{HttpRequest, http::StatusCode, web::Data};
use serde::Serialize;
use statledger_shared::{PlayerId, decide::Credential};
use utoipa::ToSchema;

use super::{App, Problem, Response, headers, ok, respond};
use crate::auth::Identity;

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
pub async fn create_guest(app: Data<App>, request: HttpRequest) -> Response {
    enabled(&app)?;
    app.limits.guest(&request)?;
    let (player, token) = app.auth.tokens.new_guest();
    Ok(respond(StatusCode::CREATED).json(Guest { player, token }))
}

/// Renew a guest's token
///
/// Send the old token as the bearer. It may have expired. A frozen, erased or linked guest gets none.
#[utoipa::path(post, path = "/v1/guests/renew", tag = "guests",
    responses((status = 200, body = Guest)))]
pub async fn renew_guest(app: Data<App>, request: HttpRequest) -> Response {
    enabled(&app)?;
    let (player, token) = app.auth.tokens.renew_guest(headers::credential(&request)?)?;
    app.limits.read(&request, Some(&Identity::Player { id: player.clone(), expires_s: 0 }))?;
    app.ledger.standings.check(&player, Credential::Guest).await?;
    ok(&Guest { player, token })
}

fn enabled(app: &App) -> Result<(), Problem> {
    let off = || Problem::not_found("guests are off: start the server with --guests");
    app.guests.then_some(()).ok_or_else(off)
}
