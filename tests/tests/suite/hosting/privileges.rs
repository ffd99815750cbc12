//! A PostgreSQL whose default privileges open every new object to other roles.

use std::fs;

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::game_on;
use crate::prelude::*;

/// Every cluster has this role, so the tests make none on a server that others share.
const OTHER: &str = "pg_signal_backend";

async fn open_by_default() -> Database {
    let database = Database::create(Setup::Postgres).await;
    for objects in ["TABLES", "SEQUENCES", "FUNCTIONS"] {
        let grant = format!("GRANT ALL ON {objects} TO {OTHER}, PUBLIC");
        database.sql(&format!("ALTER DEFAULT PRIVILEGES IN SCHEMA public {grant}")).await;
    }
    database.sql("CREATE TABLE profiles (name TEXT)").await;
    database
}

/// It asks about all that is there, so it also covers what a later migration adds.
async fn open_to_other(database: &Database) -> Vec<String> {
    let sql = format!(
        "SELECT relname::text FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE
            WHEN relkind = 'S' THEN has_sequence_privilege('{OTHER}', oid, 'USAGE, SELECT, UPDATE')
            WHEN relkind NOT IN ('i', 'I', 'c') THEN
                has_table_privilege('{OTHER}', oid, 'DELETE, TRUNCATE, TRIGGER')
                OR has_any_column_privilege('{OTHER}', oid, 'SELECT, INSERT, UPDATE, REFERENCES')
            END
        UNION ALL SELECT proname::text FROM pg_proc WHERE pronamespace = 'public'::regnamespace
            AND has_function_privilege('{OTHER}', oid, 'EXECUTE')
        ORDER BY 1"
    );
    database.sql(&sql).await
}

#[tokio::test]
async fn a_new_ledger_is_closed_to_other_roles_until_an_operator_grants_more() {
    let database = open_by_default().await;
    let mut game = game_on(&database.url).await;
    assert_eq!(open_to_other(&database).await, ["profiles"]);
    assert!(!game.servers[0].log().contains("token secret"));

    database.sql(&format!("GRANT SELECT ON ledger, receipts TO {OTHER}")).await;
    game.restart().await;
    assert_eq!(open_to_other(&database).await, ["ledger", "profiles", "receipts"]);
    // That is also how `pg_restore` would leave it.
    assert!(game.servers[0].log().contains(&format!("{OTHER} can read the token secret")));
    game.player("alice").await.act("spend").await.applied();
}

#[tokio::test]
async fn an_upgrade_closes_a_released_ledger_and_names_the_roles() {
    for release in ["0.1.0", "0.2.0"] {
        let database = open_by_default().await;
        let dump = fs::read_to_string(format!("fixtures/{release}/postgres.data")).unwrap();
        let mut conn = PgConnection::connect(&database.url).await.unwrap();
        conn.execute(AssertSqlSafe(dump)).await.unwrap();
        database.sql(&format!("GRANT SELECT (token_secret) ON ledger TO {OTHER}")).await;
        assert!(open_to_other(&database).await.len() > 12);

        let server = Server::start(&mut program(), &[format!("--database={}", database.url)]).await;
        assert_eq!(open_to_other(&database).await, ["profiles"]);
        assert!(server.log().contains(&format!("tables from PUBLIC, {OTHER}")), "{}", server.log());
    }
}
