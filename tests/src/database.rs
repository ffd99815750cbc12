//! A fresh database for each test.

use std::{env, thread};

use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use uuid::Uuid;

use crate::Setup;
use crate::setup::service;

const POSTGRES: &str = "STATLEDGER_TEST_POSTGRES";
const CITUS_WORKERS: &str = "STATLEDGER_TEST_CITUS_WORKERS";

/// An empty database. Dropping it removes it.
pub struct Database {
    pub url: String,
    place: Place,
}

enum Place {
    Sqlite {
        _folder: TempDir,
    },
    Postgres {
        name: String,
    },
    /// The test removes it.
    Given,
}

impl Database {
    pub(crate) fn at(url: &str) -> Self {
        Self { url: url.into(), place: Place::Given }
    }

    pub async fn create(setup: Setup) -> Self {
        if setup == Setup::Sqlite {
            let folder = TempDir::new().unwrap();
            return Self {
                url: format!("sqlite://{}", folder.path().join("ledger.db").display()),
                place: Place::Sqlite { _folder: folder },
            };
        }
        let name = format!("test_{}", Uuid::new_v4().simple());
        for server in servers() {
            run(&server, format!("CREATE DATABASE {name}")).await.unwrap_or_else(|error| {
                panic!("no database from the server in {POSTGRES}: {error}")
            });
        }
        Self { url: url_of(&service(POSTGRES), &name), place: Place::Postgres { name } }
    }

    /// Takes the shipped step to Citus, if the tests were given workers. The tables must exist.
    pub(crate) async fn distribute(&self) {
        let (Place::Postgres { name }, [_, workers @ ..]) = (&self.place, &servers()[..]) else {
            return;
        };
        let mut script = String::new();
        for worker in workers {
            run(&url_of(worker, name), "CREATE EXTENSION citus".into()).await.unwrap();
            let worker = Url::parse(worker).unwrap();
            let (host, port) = (worker.host_str().unwrap(), worker.port().unwrap_or(5432));
            script += &format!("SELECT citus_add_node('{host}', {port});");
        }
        if !workers.is_empty() {
            for sql in ["CREATE EXTENSION citus", &script, include_str!("../../deploy/citus.sql")] {
                run(&self.url, sql.into()).await.unwrap();
            }
        }
    }
}

/// The URL of the PostgreSQL server, and then those of its Citus workers.
fn servers() -> Vec<String> {
    let workers = env::var(CITUS_WORKERS).unwrap_or_default();
    [service(POSTGRES)].into_iter().chain(workers.split_whitespace().map(String::from)).collect()
}

fn url_of(server: &str, database: &str) -> String {
    let mut url = Url::parse(server).unwrap();
    url.set_path(database);
    url.into()
}

impl Drop for Database {
    fn drop(&mut self) {
        let Place::Postgres { name } = &self.place else {
            return;
        };
        let statement = format!("DROP DATABASE {name} WITH (FORCE)");
        // A destructor cannot wait on the test's own runtime.
        let dropping = thread::spawn(move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build()?;
            servers().iter().try_for_each(|url| runtime.block_on(run(url, statement.clone())))
        });
        if let Ok(Err(error)) = dropping.join() {
            eprintln!("the database {name} is left behind: {error}");
        }
    }
}

async fn run(url: &str, statement: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(url).await?;
    let statement = sqlx::raw_sql(AssertSqlSafe(statement));
    statement.execute(&mut connection).await?;
    connection.close().await
}
