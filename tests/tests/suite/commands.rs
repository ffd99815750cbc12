//! The command line.

use std::fs;

use tempfile::TempDir;

use crate::prelude::*;

/// A folder with `text` in `rules.toml`, and that file's path.
pub fn rules_file(text: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("rules.toml");
    fs::write(&path, text).unwrap();
    (folder, path.to_str().unwrap().to_owned())
}

#[tokio::test]
async fn init_writes_a_commented_economy_that_passes_the_check_and_overwrites_nothing() {
    let folder = TempDir::new().unwrap();
    let run_here =
        async |arguments: &[&str]| run(program().args(arguments).current_dir(&folder)).await;
    run_here(&["init"]).await.succeeded();
    run_here(&["economy", "check", "economy.toml"]).await.succeeded();
    let path = folder.path().join("economy.toml");
    let written = fs::read_to_string(&path).unwrap();
    assert!(written.contains("# ") && written.contains("[actions."), "{written}");

    fs::write(&path, POINTS).unwrap();
    run_here(&["init"]).await.failed_saying(&["economy.toml"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), POINTS);
}

#[tokio::test]
async fn check_names_the_file_the_line_and_a_way_out() {
    let stats = "[stats.gold]\n[stats.energy]\ncap = 5\n";
    for (rest, line, words) in [
        ("intial = 5", 4, ["intial", "initial"]),
        ("[actions.a]\ncost = { glod = 1 }", 5, ["glod", "gold"]),
        ("[actions.a]\ncost = { gold = -1 }", 5, ["-1", "0"]),
        ("[actions.a]\ncooldown = \"5 minutes\"", 5, ["5 minutes", "5m"]),
        ("[actions.a]\nrefill = [\"gold\"]", 5, ["gold", "cap"]),
        ("[actions.a]\ntake = { swords = 1 }", 5, ["swords", "pool"]),
        ("[actions.\"two words\"]", 4, ["two words", "name"]),
    ] {
        let (_folder, path) = rules_file(&format!("{stats}{rest}\n"));
        let place = format!("rules.toml:{line}");
        let check = statledger(&["economy", "check", &path]).await;
        check.failed_saying(&[&place, words[0], words[1]]);
    }
    let missing = statledger(&["economy", "check", "no-such-file.toml"]).await;
    missing.failed_saying(&["no-such-file.toml"]);
}

#[tokio::test]
async fn check_rejects_rules_that_cannot_work() {
    let scaled = r#"{ gold = { by = "level", steps = [[0, 1]] } }"#;
    let upgrade = format!("[actions.a]\ncost = {scaled}\nreward = {{ level = 1 }}");
    let regenerates = r#"cap = 5, regen = { amount = 1, every = "1m" }"#;
    for rules in [
        "timezone = \"Mars/Olympus\"".to_owned(),
        "day_starts = \"25:00\"".to_owned(),
        "stats.a = { initial = 6, max = 5 }".to_owned(),
        "stats.a = { initial = 9007199254740992 }".to_owned(),
        "stats.a = { cap = 5, regen = { amount = 1, every = \"0s\" } }".to_owned(),
        "stats.a = { refill = \"day\" }".to_owned(),
        format!("stats.a = {{ {regenerates} }}\nstats.b.cap = {{ by = \"a\", steps = [[0, 1]] }}"),
        format!("{upgrade}\nmax_quantity = 2"),
        format!("{upgrade}\nhold = {{ timeout = \"1m\" }}"),
        "counters.c.mode = \"buffered\"\nactions.a.count = { c = 1 }".to_owned(),
    ] {
        let (_folder, path) =
            rules_file(&format!("stats.gold = {{}}\nstats.level = {{}}\n{rules}"));
        let check = statledger(&["economy", "check", &path]).await;
        assert_eq!(check.code, Some(1), "{rules}\n{}", check.output);
    }
    let (_folder, path) = rules_file(&format!("stats.gold = {{}}\nstats.level = {{}}\n{upgrade}"));
    statledger(&["economy", "check", &path]).await.succeeded();
}

#[apply(on_one_setup!)]
async fn push_shows_what_changes_and_publishes_no_dry_run_and_no_bad_file(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    let (_folder, path) = rules_file(&POINTS.replace("points = 100", "points = 4"));
    let dry_run = game.command(&["economy", "push", &path, "--dry-run"]).await;
    let shown = dry_run.succeeded();
    assert!(shown.contains("points = 100") && shown.contains("points = 4"), "{shown}");
    let (_folder, bad) = rules_file("[stats.points]\ncapp = 1");
    let push_bad = game.command(&["economy", "push", &bad, "--yes"]).await;
    push_bad.failed_saying(&["capp"]);
    alice.act("splurge").await.refused("insufficient");

    // The second push has nothing to publish.
    for _ in 0..2 {
        game.command(&["economy", "push", &path, "--yes"]).await.succeeded();
        assert_eq!(alice.act("splurge").await.applied()["economy"], 2);
    }
    game.audit().await;
}

#[tokio::test]
async fn push_takes_effect_at_the_dev_clocks_time() {
    let game = Game::start(Setup::Sqlite, RPG).await;
    let alice = game.player("alice").await;
    alice.set("energy", 0).await.applied();
    game.advance("10m").await;
    let (_folder, path) = rules_file(&RPG.replace("\"5m\"", "\"1m\""));
    game.command(&["economy", "push", &path, "--yes"]).await.succeeded();
    game.advance("10m").await;
    assert_eq!(alice.amount("energy").await, 12);
    game.audit().await;
}

#[tokio::test]
async fn audit_does_not_pass_a_database_that_is_not_there() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("typo.db");
    let audit = statledger(&["audit", &format!("--database=sqlite://{}", path.display())]).await;
    audit.failed_saying(&["typo.db"]);
    assert!(!path.exists());
}

#[apply(on_every_setup!)]
async fn audit_passes_while_players_are_spending(setup: Setup) {
    let game = Game::start(setup, POINTS).await;
    let alice = game.player("alice").await;
    alice.set("points", 1_000_000).await.applied();
    let play = async {
        loop {
            let replies = at_once((0..4).map(|_| alice.act("spend"))).await;
            assert_eq!(tally(&replies), "4 applied");
        }
    };
    let audits = async {
        for _ in 0..3 {
            game.command(&["audit"]).await.succeeded();
        }
    };
    tokio::select! { () = audits => {}, () = play => {} }
}

#[tokio::test]
async fn serve_refuses_a_bad_economy_or_a_weak_secret() {
    let database = Database::create(Setup::Sqlite).await;
    let serve = async |economy: &str, variable: &str, value: &str| {
        let (_folder, path) = rules_file(economy);
        let mut serve = program();
        serve.args(["serve", "--listen=127.0.0.1:0", "--economy", &path]);
        run(serve.args(["--database", &database.url]).env(variable, value)).await
    };
    let bad_file = serve("[stats.gold]\ncapp = 1", "STATLEDGER_ADMIN_KEY", ADMIN_KEY).await;
    bad_file.failed_saying(&["rules.toml:2", "capp"]);
    for variable in ["STATLEDGER_ADMIN_KEY", "STATLEDGER_TOKEN_SECRET"] {
        serve(POINTS, variable, "short").await.failed_saying(&[variable]);
    }
}

#[tokio::test]
async fn serve_takes_its_flags_from_variables_and_keeps_the_secrets_that_it_made() {
    let database = Database::create(Setup::Sqlite).await;
    let (_folder, path) = rules_file(POINTS);
    let start = async || {
        let mut serve = program();
        serve
            .env_remove("STATLEDGER_TOKEN_SECRET")
            .env("STATLEDGER_DATABASE", &database.url)
            .env("STATLEDGER_ECONOMY", &path)
            .env("STATLEDGER_GUESTS", "true");
        let server = Server::start(&mut serve, &[]).await;
        (Client::new(vec![server.url.clone()]), server)
    };
    let (anyone, mut server) = start().await;
    let guest = anyone.request("POST", "/v1/guests").await.with_status(201);
    assert!(server.stop().await.success());

    let (anyone, _server) = start().await;
    let path = format!("/v1/players/{}", guest["player"].as_str().unwrap());
    let as_guest = anyone.with_bearer(guest["token"].as_str().unwrap());
    assert_eq!(as_guest.get(&path).await.ok()["stats"]["points"]["amount"], 10);
}
