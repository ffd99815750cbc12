//! What an operator has beside the players' routes: keys, commands, metrics and SQL.

use std::process::Stdio;

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tokio::process::Child;

use crate::{Call, Client, Database, Game, Player, new_id, program};

impl Game {
    /// Creates an API key, and gives its secret.
    pub async fn new_key(&self, name: &str, role: &str) -> String {
        let reply = self.admin.post("/v1/admin/keys", json!({"name": name, "role": role})).await;
        reply.with_status(201)["key"].as_str().unwrap().to_owned()
    }

    /// A caller with a new API key.
    pub async fn key(&self, name: &str, role: &str) -> Client {
        self.anyone.with_bearer(&self.new_key(name, role).await)
    }

    /// Starts a command of the program on this game's database, for a test that kills it.
    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = program();
        command.args(arguments).args(["--database", &self.database.url]);
        command.stdout(Stdio::null()).spawn().unwrap()
    }
}

impl Player {
    /// `/v1/admin/players/{p}`, followed by `rest`.
    pub fn admin_path(&self, rest: &str) -> String {
        self.path(rest).replacen("/v1/", "/v1/admin/", 1)
    }

    /// Sends a command such as `/freeze` with the admin key, adding a fresh id and a reason.
    pub fn administer(&self, rest: &str, mut body: Value) -> Call {
        let fields = body.as_object_mut().unwrap();
        fields.entry("id").or_insert(new_id().into());
        fields.entry("reason").or_insert("a test".into());
        self.by_key().client().post(&self.admin_path(rest), body)
    }

    pub fn erase(&self) -> Call {
        self.by_key().client().request("DELETE", &self.admin_path(""))
    }
}

impl Client {
    /// The sum of the series whose name and labels start with `statledger_` and then `series`.
    pub async fn metric(&self, series: &str) -> f64 {
        let reply = self.get("/metrics").await;
        reply.ok();
        let start = format!("statledger_{series}");
        let lines = reply.text.lines().filter(|line| line.starts_with(&start));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

/// Runs a statement on the database at this URL, and gives its first column, which must be text.
pub async fn sql(url: &str, statement: &str) -> Vec<String> {
    let statement = AssertSqlSafe(statement);
    let rows = if url.starts_with("sqlite:") {
        let mut connection = SqliteConnection::connect(url).await.unwrap();
        sqlx::query_scalar(statement).fetch_all(&mut connection).await
    } else {
        let mut connection = PgConnection::connect(url).await.unwrap();
        sqlx::query_scalar(statement).fetch_all(&mut connection).await
    };
    rows.unwrap()
}

impl Database {
    /// Runs a statement behind the servers' backs. See [`sql`].
    pub async fn sql(&self, statement: &str) -> Vec<String> {
        sql(&self.url, statement).await
    }

    /// `rows` is a table, and perhaps a `WHERE`.
    pub async fn count(&self, rows: &str) -> usize {
        let count = self.sql(&format!("SELECT CAST(count(*) AS TEXT) FROM {rows}")).await;
        count[0].parse().unwrap()
    }
}
