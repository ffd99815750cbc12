//! `serve --static` in the folder that the server runs in.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::TempDir;

use crate::prelude::*;

fn folder_with_game() -> TempDir {
    let folder = TempDir::new().unwrap();
    let key = SigningKey::es256("key").pair.public_key_pem();
    for (name, text) in [
        ("index.html", "the game"),
        ("statledger.db.js", "a script"),
        ("economy.toml", POINTS),
        ("provider.pem", &key),
        ("client.key", "a key"),
        ("passwords", "a password"),
        (".env", "a secret"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

async fn serve_in(folder: &Path, flags: &[&str]) -> (Server, Client) {
    let common = ["--static=.", "--economy=economy.toml"];
    let flags: Vec<_> = common.iter().chain(flags).map(ToString::to_string).collect();
    let mut program = program();
    program.current_dir(folder).env("PGPASSFILE", "passwords");
    let server = Server::start(&mut program, &flags).await;
    let anyone = Client::new(vec![server.url.clone()]);
    (server, anyone)
}

async fn assert_none_is_served(anyone: &Client, names: &str) {
    let mut served = Vec::new();
    for name in names.split_whitespace() {
        let status = anyone.get(&format!("/{name}")).await.status;
        served.extend((![400, 404].contains(&status)).then_some(name));
    }
    assert_eq!(served, [""; 0]);
}

#[tokio::test]
async fn the_game_is_served_and_no_file_of_the_server_under_any_name() {
    let folder = folder_with_game();
    let at = |name: &str| folder.path().join(name);
    let (server, anyone) =
        serve_in(folder.path(), &["--jwt-key=provider.pem", "--jwt-audience=ours"]).await;
    let alice = Player::new("alice", &anyone.with_bearer(ADMIN_KEY));
    alice.act("spend").await.applied();
    run(program().current_dir(&folder).args(["backup", "monday"])).await.succeeded();
    fs::create_dir(at("page")).unwrap();
    for (target, name) in [
        ("statledger.db", "link"),
        (".env", "settings"),
        (".", "again"),
        ("../economy.toml", "page/index.html"),
        ("index.html", "start.html"),
    ] {
        symlink(target, at(name)).unwrap();
    }
    fs::hard_link(at("provider.pem"), at("twin")).unwrap();
    fs::copy(at("statledger.db-wal"), at("kept-wal")).unwrap();
    // An editor saves by putting another file in the place of the old one.
    fs::write(at("draft"), POINTS).unwrap();
    fs::rename(at("draft"), at("economy.toml")).unwrap();

    let names =
        "statledger.db statledger.db-wal statledger.db-shm statledger.db.lock monday kept-wal
        economy.toml provider.pem .env %2Eenv statledger%2Edb /statledger.db statledger.db/
        again/statledger.db-shm link settings twin page/";
    assert_none_is_served(&anyone, names).await;
    for (path, text) in
        [("/", "the game"), ("/start.html", "the game"), ("/statledger.db.js", "a script")]
    {
        assert_eq!(anyone.get(path).await.text, text);
    }
    // The server still has SQLite's locks, by which a restore knows that it is running.
    run(program().current_dir(&folder).args(["restore", "monday"]))
        .await
        .failed_saying(&["in use"]);
    drop(server);
}

#[tokio::test]
async fn the_files_that_open_postgresql_are_not_served() {
    let (folder, database) = (folder_with_game(), Database::create(Setup::Postgres).await);
    let flag = format!("--database={}?sslmode=disable&sslkey=client%2Ekey", database.url);
    let (_server, anyone) = serve_in(folder.path(), &[&flag]).await;
    assert_none_is_served(&anyone, "client.key passwords economy.toml").await;
    assert_eq!(anyone.get("/").await.text, "the game");
}

#[tokio::test]
async fn the_file_that_the_output_goes_to_is_not_served() {
    let (folder, port) = (folder_with_game(), free_port());
    let [out, log] = ["out.txt", "log.txt"].map(|name| folder.path().join(name));
    let mut serve = program();
    serve
        .args(["serve", "--static=.", "--economy=economy.toml"])
        .env_remove("STATLEDGER_ADMIN_KEY");
    serve.arg(format!("--listen=127.0.0.1:{port}")).current_dir(&folder);
    serve.stdout(fs::File::create(&out).unwrap()).stderr(fs::File::create(log).unwrap());
    let _server = serve.spawn().unwrap();
    let has_printed = |words| fs::read_to_string(&out).unwrap().contains(words);
    eventually("it listens", async || has_printed("is listening")).await;
    assert!(has_printed("The admin key"));
    let anyone = Client::new(vec![format!("http://127.0.0.1:{port}")]);
    assert_none_is_served(&anyone, "out.txt log.txt").await;
}
