//! Erasing a player.

use actix_web::{http::StatusCode, web::Data};

use super::erasures::Erasures;
use crate::{
    auth::access::{Admin, Key},
    http::{Path, Response, respond},
};

/// Erase a player
///
/// Ends their holds and removes their data. The id and any account answer 410 for good, and only
/// keyed hashes of them are kept. The rest of a long history is removed in the background. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/players/{player}", tag = "admin",
    responses((status = 204, description = "Erased")))]
pub async fn erase_player(key: Key<Admin>, erasures: Data<Erasures>, path: Path) -> Response {
    erasures.erase(path.player()?, key.actor()).await?;
    Ok(respond(StatusCode::NO_CONTENT).finish())
}
