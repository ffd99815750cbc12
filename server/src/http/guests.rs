//! Players without an account.

use actix_web::http::StatusCode;
use serde::Serialize;
use statledger_shared::PlayerId;
use utoipa::ToSchema;

use super::{Call, Problem, Reply, ok, respond};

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
pub async fn create_guest(call: Call) -> Reply {
    enabled(&call)?;
    call.app.limits.guest(&call.request)?;
    let (player, token) = call.app.auth.tokens.new_guest();
    Ok(respond(StatusCode::CREATED).json(Guest { player, token }))
}

/// Renew a guest's token
///
/// Send the old token as the bearer. It may have expired.
#[utoipa::path(post, path = "/v1/guests/renew", tag = "guests",
    responses((status = 200, body = Guest)))]
pub async fn renew_guest(call: Call) -> Reply {
    enabled(&call)?;
    let (player, token) = call.app.auth.tokens.renew_guest(call.bearer()?)?;
    ok(&Guest { player, token })
}

fn enabled(call: &Call) -> Result<(), Problem> {
    let off = || Problem::not_found("guests are off: start the server with --guests");
    call.app.guests.then_some(()).ok_or_else(off)
}
