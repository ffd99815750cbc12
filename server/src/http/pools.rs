//! Reading a pool.

use actix_web::web::Data;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    App, Problem, Response,
    extract::{Authenticated, Path},
    ok,
};

#[derive(Serialize, ToSchema)]
pub struct Remaining {
    pub remaining: i64,
}

/// Read a pool
#[utoipa::path(get, path = "/v1/pools/{name}", tag = "pools and counters",
    responses((status = 200, body = Remaining)))]
pub async fn read_pool(_: Authenticated, app: Data<App>, path: Path) -> Response {
    ok(&Remaining { remaining: remaining_in(&app, &path.text("name")?).await? })
}

/// A 404 if the economy has no such pool.
pub async fn remaining_in(app: &App, pool: &str) -> Result<i64, Problem> {
    let unknown = || Problem::not_found(format!("the economy has no pool {pool:?}"));
    app.ledger.pools.remaining(pool).await?.ok_or_else(unknown)
}
