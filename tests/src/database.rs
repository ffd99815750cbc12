//! A fresh database for each test.

use std::thread;

use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use uuid::Uuid;

use crate::Setup;
use crate::setup::service;

const POSTGRES: &str = "STATLEDGER_TEST_POSTGRES";

/// An empty database. Dropping it removes it.
pub struct Database {
    pub url: String,
    place: Place,
}

enum Place {
    Sqlite { _folder: TempDir },
    Postgres { name: String },
}

impl Database {
    pub async fn create(setup: Setup) -> Self {
        if setup == Setup::Sqlite {
            let folder = TempDir::new().unwrap();
            return Self {
                url: format!("sqlite://{}", folder.path().join("ledger.db").display()),
                place: Place::Sqlite { _folder: folder },
            };
        }
        let name = format!("test_{}", Uuid::new_v4().simple());
        administer(format!("CREATE DATABASE {name}"))
            .await
            .unwrap_or_else(|error| panic!("no database from the server in {POSTGRES}: {error}"));
        let mut url = Url::parse(&service(POSTGRES)).unwrap();
        url.set_path(&name);
        Self { url: url.into(), place: Place::Postgres { name } }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Place::Postgres { name } = &self.place else {
            return;
        };
        let statement = format!("DROP DATABASE {name} WITH (FORCE)");
        // A destructor cannot wait on the test's own runtime.
        let dropping = thread::spawn(|| {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build()?;
            runtime.block_on(administer(statement))
        });
        if let Ok(Err(error)) = dropping.join() {
            eprintln!("the database {name} is left behind: {error}");
        }
    }
}

async fn administer(statement: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(&service(POSTGRES)).await?;
    let statement = sqlx::raw_sql(AssertSqlSafe(statement));
    statement.execute(&mut connection).await?;
    connection.close().await
}
