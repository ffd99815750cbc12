//! Databases and Redis as people really run them: shared, pooled, replicated and misconfigured.

mod checkout;
mod clock_jumps;
mod connections;
mod privileges;
mod redis;
mod shared_database;
mod standby;
mod static_files;

use crate::prelude::*;

async fn own_postgres() -> Postgres {
    let mut postgres = Postgres::create().await;
    postgres.start(&["--fsync=off"]).await;
    postgres
}

async fn game_on(database: &str) -> Game {
    Game::plan(Setup::Postgres, POINTS).database(database).start().await
}
