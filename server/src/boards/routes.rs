//! Reading a leaderboard.

use actix_web::web::Data;
use statledger_shared::api::{BoardPage, BoardQuery};

use super::pages::BoardPages;
use crate::{
    auth::access::Authenticated,
    http::{Path, Query, Response, ok},
};

/// Read a leaderboard
///
/// It is at most 2 s behind the commands.
#[utoipa::path(get, path = "/v1/leaderboards/{name}", tag = "players", params(BoardQuery),
    responses((status = 200, body = BoardPage)))]
pub async fn read_leaderboard(
    Authenticated(identity): Authenticated,
    boards: Data<BoardPages>,
    path: Path,
    query: Query<BoardQuery>,
) -> Response {
    ok(&boards.page(&path.text("name")?, query.parse()?.check()?, &identity).await?)
}
