//! TLS to PostgreSQL and to Redis, with certificates that are made for one test.

use std::fs;

use tempfile::TempDir;

use crate::prelude::*;

/// A folder with an economy, the certificate `ours` and its `key`, and a certificate `other`.
fn certificates() -> TempDir {
    let folder = TempDir::new().unwrap();
    let make = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (ours, other) = (make(), make());
    for (name, content) in [
        ("ours", ours.cert.pem()),
        ("key", ours.signing_key.serialize_pem()),
        ("other", other.cert.pem()),
        ("economy.toml", POINTS.to_owned()),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn alice_at(server: &Server) -> Player {
    Player::new("alice", &Client::new(vec![server.url.clone()]).with_bearer(ADMIN_KEY))
}

#[tokio::test]
async fn postgres_is_reached_over_tls_and_its_certificate_is_checked() {
    let (mut postgres, folder) = (Postgres::create().await, certificates());
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    postgres.write("server.crt", &read("ours"));
    postgres.write("server.key", &read("key"));
    postgres.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust\n");
    postgres.start(&["--ssl=on"]).await;
    let database = |query| format!("--database={}?{query}", postgres.url);

    let flags = [database("sslmode=verify-full&sslrootcert=ours"), "--economy=economy.toml".into()];
    let server = Server::start(capped_program().current_dir(&folder), &flags).await;
    alice_at(&server).act("spend").await.applied();
    for query in ["sslmode=verify-full", "sslrootcert=system", "sslmode=require&sslrootcert=ours"] {
        let mut by_system = program();
        by_system.current_dir(&folder).env("SSL_CERT_FILE", "ours");
        run(by_system.args(["audit", &database(query)])).await.succeeded();
    }
    for (query, cause) in [
        ("sslmode=verify-full", "certificate"),
        ("sslmode=verify-full&sslrootcert=other", "certificate"),
        ("sslmode=require&sslrootcert=other", "certificate"),
        ("sslrootcert=system", "certificate"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
        ("sslmode=disable", "pg_hba.conf"),
    ] {
        let audit = run(program().current_dir(&folder).args(["audit", &database(query)])).await;
        audit.failed_saying(&[cause]);
    }
}

/// `SSL_CERT_FILE` stands in for the public roots, from which anyone can get a certificate.
#[tokio::test]
async fn a_certificate_for_another_host_passes_only_if_its_authority_is_all_that_is_trusted() {
    let (mut postgres, folder) = (Postgres::create().await, certificates());
    let stranger = rcgen::generate_simple_self_signed(["db.example".to_owned()]).unwrap();
    fs::write(folder.path().join("stranger"), stranger.cert.pem()).unwrap();
    postgres.write("server.crt", &stranger.cert.pem());
    postgres.write("server.key", &stranger.signing_key.serialize_pem());
    postgres.start(&["--ssl=on"]).await;
    for (query, cause) in [
        ("sslmode=require&sslrootcert=ours", "SSL_CERT_FILE"),
        ("sslmode=verify-ca&sslrootcert=ours", "SSL_CERT_FILE"),
        ("sslmode=verify-ca", "SSL_CERT_FILE"),
        ("sslmode=verify-ca&sslrootcert=stranger", "holds no ledger"),
    ] {
        let (mut audit, database) = (program(), format!("--database={}?{query}", postgres.url));
        audit.current_dir(&folder).env("SSL_CERT_FILE", "stranger").env_remove("SSL_CERT_DIR");
        run(audit.args(["audit", &database])).await.failed_saying(&[cause]);
    }
}

#[tokio::test]
async fn redis_is_reached_over_tls_and_its_certificate_is_checked() {
    let (redis, folder, port) = (Redis::start().await, certificates(), free_port().to_string());
    let path = |name| folder.path().join(name).display().to_string();
    for (setting, value) in [
        ("tls-cert-file", path("ours")),
        ("tls-key-file", path("key")),
        ("tls-auth-clients", "no".to_owned()),
        ("tls-port", port.clone()),
    ] {
        redis.query::<()>(&["CONFIG", "SET", setting, &value]).await;
    }
    let flags = [format!("--redis=rediss://127.0.0.1:{port}"), "--economy=economy.toml".into()];
    let trusting = async |certificate| {
        let mut program = capped_program();
        Server::start(program.current_dir(&folder).env("SSL_CERT_FILE", certificate), &flags).await
    };

    let doubtful = trusting("other").await;
    alice_at(&doubtful).act("spend").await.applied();
    alice_at(&doubtful).get("").await.ok();
    assert_eq!(alice_at(&doubtful).client().get("/healthz").await.ok()["redis"], "down");
    assert_eq!(redis.query::<i64>(&["DBSIZE"]).await, 0);

    let server = trusting("ours").await;
    eventually("a state is cached", async || {
        alice_at(&server).get("").await.ok();
        redis.query::<i64>(&["DBSIZE"]).await > 0
    })
    .await;
}
