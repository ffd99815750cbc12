//! What each release stored must open, whole, in this one.
//!
//! `tests/fixtures/VERSION` has that release's databases and the answers that it gave from them.
//! `WRITE_FIXTURES=1` adds this version's.

mod level_3;
mod records;

use std::fs;
use std::path::{Path, PathBuf};

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use self::records::{ECONOMY, fill, send};
use crate::prelude::*;

/// The same answers, and life goes on from there.
async fn check(url: &str, record: &Value) {
    let server = Server::start(&mut program(), &[format!("--database={url}")]).await;
    let admin = Client::new(vec![server.url.clone()]).with_bearer(ADMIN_KEY);
    let has_no_erased_id = async || {
        let entries = admin.get("/v1/admin/log").await.ok()["entries"].clone();
        entries.as_array().unwrap().iter().all(|entry| entry["subject"] != "erased")
    };
    eventually("the log has a hash in place of the erased id", has_no_erased_id).await;
    // Release 0.1.0 has no `sequel`.
    for request in ["requests", "sequel"].iter().filter_map(|it| record[it].as_array()).flatten() {
        let reply = send(&admin, request["path"].as_str().unwrap(), &request["body"]).await;
        assert_eq!(reply.status, request["status"], "{request}");
        let mut answer = request["answer"].clone();
        // A place in the feed may get another cursor, but the one that a reader stored must hold.
        if request["path"].as_str().unwrap().starts_with("/v1/admin/receipts") {
            let cursor = answer.as_object_mut().unwrap().remove("next").unwrap();
            let rest = format!("/v1/admin/receipts?after={}", cursor.as_str().unwrap());
            assert_eq!(admin.get(&rest).await.ok(), json!({"receipts": [], "next": cursor}));
        }
        assert_includes(&reply.body, &answer);
    }
    let backend = admin.with_bearer(record["key"].as_str().unwrap());
    let commit =
        format!("/v1/players/alice/holds/{}/commit", record["open_hold"].as_str().unwrap());
    let receipt = backend.post(&commit, json!({"id": new_id()})).await.applied();
    assert_eq!(changes(&receipt, "gold"), ["loot +3 = 3"]);
    let quest =
        || backend.post("/v1/players/alice/actions", json!({"id": new_id(), "action": "quest"}));
    quest().await.applied();
    quest().await.refused("limit_reached");
    statledger(&["audit", "--database", url]).await.succeeded();
}

/// A response may gain fields, and the wording of `detail` may change. The log of release 0.1.0 has
/// the ids of erased players.
fn assert_includes(now: &Value, then: &Value) {
    match (now, then) {
        (Value::String(_), Value::String(then)) if then == "erased" => {}
        (Value::Object(now), Value::Object(then)) => {
            for (field, then) in then.iter().filter(|(field, _)| *field != "detail") {
                assert_includes(
                    now.get(field).unwrap_or_else(|| panic!("no `{field}` in {now:?}")),
                    then,
                );
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_includes(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

/// The overview of release 0.1.0 counted creations and timeouts as commands. Its three hours had
/// two creations, one creation, and one timeout.
fn correct_the_hours(record: &mut Value) {
    let mut requests = record["requests"].as_array_mut().unwrap().iter_mut();
    let overview = requests.find(|it| it["path"] == "/v1/admin/overview?hours=744").unwrap();
    for (hour, too_many) in [2, 1, 1].into_iter().enumerate() {
        let applied = &mut overview["answer"]["hours"][hour]["applied"];
        *applied = json!(applied.as_i64().unwrap() - too_many);
    }
}

fn file_of(setup: Setup, release: &Path, ending: &str) -> PathBuf {
    release.join(if setup == Setup::Sqlite { "sqlite" } else { "postgres" }).with_extension(ending)
}

/// A copy of the database in a release's folder of fixtures.
pub async fn database_of(release: &Path, setup: Setup) -> Database {
    let (database, data) = (Database::create(setup).await, file_of(setup, release, "data"));
    match database.url.strip_prefix("sqlite://") {
        Some(path) => drop(fs::copy(data, path).unwrap()),
        None => {
            let mut connection = PgConnection::connect(&database.url).await.unwrap();
            let dump = sqlx::raw_sql(AssertSqlSafe(fs::read_to_string(data).unwrap()));
            dump.execute(&mut connection).await.unwrap();
        }
    }
    database
}

async fn write_fixture(setup: Setup, game: &Game, record: &Value) {
    let release = Path::new("fixtures").join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&release).unwrap();
    let data = file_of(setup, &release, "data");
    assert!(!data.exists(), "a release's fixtures are never rewritten");
    if setup == Setup::Sqlite {
        game.command(&["backup", data.to_str().unwrap()]).await.succeeded();
    } else {
        let mut dump = tokio::process::Command::new("pg_dump");
        let dump =
            run(dump.args(["--inserts", "--no-owner", &game.database.url])).await.succeeded();
        // Lines for psql alone start with a backslash.
        let sql = dump.split_inclusive('\n').filter(|line| !line.starts_with('\\'));
        fs::write(data, sql.collect::<String>()).unwrap();
    }
    let [requests, sequel] = ["requests", "sequel"].map(|list| {
        let lines: Vec<_> = record[list].as_array().unwrap().iter().map(Value::to_string).collect();
        format!("\"{list}\": [\n{}\n]", lines.join(",\n"))
    });
    let (key, hold) = (&record["key"], &record["open_hold"]);
    let json = format!("{{\"key\": {key}, \"open_hold\": {hold}, {requests}, {sequel}}}\n");
    fs::write(file_of(setup, &release, "json"), json).unwrap();
}

#[tokio::test]
async fn every_kind_of_record_is_read_back_after_a_restart() {
    for setup in [Setup::Sqlite, Setup::Postgres] {
        let redis = Redis::start().await;
        let plan = Game::plan(setup, ECONOMY).flags(&["--guests"]);
        let mut game = plan.redis(&[&redis.url]).start().await;
        let record = fill(&game).await;
        game.servers[0].stop().await;
        if std::env::var_os("WRITE_FIXTURES").is_some() {
            write_fixture(setup, &game, &record).await;
        }
        check(&game.database.url, &record).await;
    }
}

#[tokio::test]
async fn the_databases_of_every_release_open_whole() {
    let releases: Vec<_> =
        fs::read_dir("fixtures").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for (release, setup) in releases.iter().flat_map(|r| [(r, Setup::Sqlite), (r, Setup::Postgres)])
    {
        let database = database_of(release, setup).await;
        let record = fs::read_to_string(file_of(setup, release, "json")).unwrap();
        let mut record = serde_json::from_str(&record).unwrap();
        if release.ends_with("0.1.0") {
            correct_the_hours(&mut record);
        }
        check(&database.url, &record).await;
    }
}
