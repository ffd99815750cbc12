//! What each release stored must open, whole, in this one.
//!
//! `tests/fixtures/VERSION` has that release's databases and the answers that it gave from them.
//! `WRITE_FIXTURES=1` adds this version's.

use std::fs;
use std::path::{Path, PathBuf};

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::counters::count;
use crate::prelude::*;

const ECONOMY: &str = r#"
timezone = "Europe/Berlin"
stats.energy = { initial = 9, cap = 10, max = 12, regen = { amount = 1, every = "5m" } }
stats.tickets = { cap = 3, refill = "week" }
stats.gold = { initial = 100 }
pools.swords = { initial = 5 }
counters.hits = {}
counters.views = { mode = "buffered", flush_every = "1s" }
actions.quest = { cost = { energy = 2 }, cooldown = "1h", limit = { times = 2, per = "ever" }, count = { hits = 1 } }
actions.boost = { reward = { energy = 50 }, free = { tickets = "30d" }, refill = ["tickets"] }
actions.chest = { loot = [{ weight = 1, reward = { gold = 7 } }] }
actions.buy = { cost = { gold = 1 }, take = { swords = 1 } }
actions.brief = { cost = { gold = 1 }, hold = { timeout = "1s" } }
actions.rent = { cost = { gold = 2 }, take = { swords = 1 }, loot = [{ weight = 1, reward = { gold = 3 } }], hold = { timeout = "9d" } }
"#;

/// Requests with their answers. Sent again later, each must be answered the same.
struct Record<'a>(&'a Client, Vec<Value>);

impl Record<'_> {
    async fn add(&mut self, path: &str, body: Value) -> Value {
        let reply = send(self.0, path, &body).await;
        assert!([200, 409, 410].contains(&reply.status), "{path}: {}", reply.text);
        self.1.push(
            json!({"path": path, "body": body, "status": reply.status, "answer": reply.body}),
        );
        reply.body
    }

    async fn act(&mut self, player: &str, action: &str) -> String {
        let id = new_id();
        self.add(
            &format!("/v1/players/{player}/actions"),
            json!({"id": id, "action": action, "create": true}),
        )
        .await;
        id
    }

    async fn admin(&mut self, path: &str, mut body: Value) -> Value {
        (body["id"], body["reason"]) = (new_id().into(), "Zoë's \"reason\"".into());
        self.add(&format!("/v1/admin/{path}"), body).await
    }
}

fn send(client: &Client, path: &str, body: &Value) -> Call {
    if body.is_null() { client.get(path) } else { client.post(path, body.clone()) }
}

/// Makes every kind of record, and gives what is needed to check them all.
async fn fill(game: &Game) -> Value {
    let (pruned, mut record) = (game.player("pruned").await, Record(&game.admin, Vec::new()));
    let old_ids = [new_id(), "019b8e07-0000-7000-8000-000000000000".into()];
    for id in &old_ids {
        pruned.act_as(id, "chest").await.applied();
    }
    game.player("erased").await.act("buy").await.applied();
    game.admin.request("DELETE", "/v1/admin/players/erased").await.with_status(204);
    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    for id in old_ids {
        let expired =
            record.add(&pruned.path("/actions"), json!({"id": id, "action": "chest"})).await;
        assert_eq!(expired["code"], "id_expired");
    }

    for action in ["quest", "quest", "boost", "buy", "brief"] {
        record.act("alice", action).await;
    }
    for end in ["commit", "release", "forfeit"] {
        let hold = record.act("alice", "rent").await;
        record.add(&format!("/v1/players/alice/holds/{hold}/{end}"), json!({"id": new_id()})).await;
    }
    let open_hold = record.act("alice", "rent").await;
    game.publish(&format!("{ECONOMY}stats.gems = {{ initial = 4 }}")).await.ok();
    game.advance("7d").await;
    let paid = json!({"add": {"gems": 500}, "set": {"energy": 1}, "meta": {"order": [1.5]}});
    let paid = record.admin("players/alice/adjustments", paid).await["id"].clone();
    record
        .admin("transfers", json!({"from": "alice", "to": "pruned", "amounts": {"gems": 503}}))
        .await;
    for _ in 0..2 {
        record.admin("players/alice/reversals", json!({"receipt": paid, "partial": true})).await;
    }
    record.admin("players/alice/adjustments", json!({"set": {"gold": 0}})).await;
    for route in ["freeze", "unfreeze", "freeze"] {
        record.admin(&format!("players/pruned/{route}"), json!({})).await;
    }
    record.admin("pools/swords/adjustments", json!({"add": 2})).await;
    record.admin("counters/hits/adjustments", json!({"add": -9})).await;
    record.add("/v1/counters/hits", json!({"id": new_id(), "delta": 4})).await;
    count(&game.admin, "views", json!({"key": "a", "delta": 6})).await.ok();
    record.admin("counters/views/adjustments", json!({"key": "a", "add": -1})).await;
    let key = game.admin.post("/v1/admin/keys", json!({"name": "old", "role": "server"})).await;

    for path in [
        "players/alice",
        "players/alice/receipts",
        "players/pruned",
        "players/pruned/receipts",
        "players/erased",
        "economy",
        "pools/swords",
        "counters/hits",
        "counters/views?key=a",
        "admin/players",
        "admin/keys",
        "admin/log",
        "admin/economy/versions",
        "admin/overview?hours=744",
    ] {
        record.add(&format!("/v1/{path}"), Value::Null).await;
    }
    json!({"key": key.with_status(201)["key"], "open_hold": open_hold, "requests": record.1})
}

/// The same answers, and life goes on from there.
async fn check(url: &str, record: &Value) {
    let server = Server::start(&mut program(), &[format!("--database={url}")]).await;
    let admin = Client::new(vec![server.url.clone()]).with_bearer(ADMIN_KEY);
    let has_no_erased_id = async || {
        let entries = admin.get("/v1/admin/log").await.ok()["entries"].clone();
        entries.as_array().unwrap().iter().all(|entry| entry["subject"] != "erased")
    };
    eventually("the log has a hash in place of the erased id", has_no_erased_id).await;
    for request in record["requests"].as_array().unwrap() {
        let reply = send(&admin, request["path"].as_str().unwrap(), &request["body"]).await;
        assert_eq!(reply.status, request["status"], "{request}");
        assert_includes(&reply.body, &request["answer"]);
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

/// A response may gain fields, and the wording of `detail` may change. The overview's `hours` of
/// release 0.1.0 wrongly count creations and timeouts as commands, and its log has the ids of erased
/// players.
pub fn assert_includes(now: &Value, then: &Value) {
    match (now, then) {
        (Value::String(_), Value::String(then)) if then == "erased" => {}
        (Value::Object(now), Value::Object(then)) => {
            for (field, then) in
                then.iter().filter(|(field, _)| !["detail", "hours"].contains(&field.as_str()))
            {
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
    let requests: Vec<_> =
        record["requests"].as_array().unwrap().iter().map(Value::to_string).collect();
    let (key, hold, requests) = (&record["key"], &record["open_hold"], requests.join(",\n"));
    let json =
        format!("{{\"key\": {key}, \"open_hold\": {hold}, \"requests\": [\n{requests}\n]}}\n");
    fs::write(file_of(setup, &release, "json"), json).unwrap();
}

#[tokio::test]
async fn every_kind_of_record_is_read_back_after_a_restart() {
    for setup in [Setup::Sqlite, Setup::Postgres] {
        let redis = Redis::start().await;
        let mut game = Game::plan(setup, ECONOMY).redis(&[&redis.url]).start().await;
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
        check(&database.url, &serde_json::from_str(&record).unwrap()).await;
    }
}
