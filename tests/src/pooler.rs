//! PgBouncer with its stock settings, in front of a PostgreSQL.

use std::fs;
use std::process::Stdio;

use reqwest::Url;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::postgres::{drop_root, hand_over};
use crate::setup::service;
use crate::{eventually, free_port};

/// Dropping it kills the process.
pub struct Pooler {
    /// The URL that it was started with, leading through the pooler.
    pub url: String,
    _process: Child,
    _folder: TempDir,
}

impl Pooler {
    /// `settings` are lines such as `pool_mode = transaction`.
    pub async fn start(database: &str, settings: &str) -> Self {
        let (mut url, port) = (Url::parse(database).unwrap(), free_port());
        let folder = TempDir::new().unwrap();
        let (host, behind, user) = (url.host_str().unwrap(), url.port().unwrap(), url.username());
        let password = url.password().map(|it| format!("password={it}")).unwrap_or_default();
        let file = format!(
            "[databases]\n* = host={host} port={behind} user={user} {password}\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
             {settings}\n"
        );
        fs::write(folder.path().join("pgbouncer.ini"), file).unwrap();
        hand_over(folder.path());
        let mut command = Command::new(service("STATLEDGER_TEST_PGBOUNCER"));
        command.arg("pgbouncer.ini").current_dir(&folder).stderr(Stdio::null()).kill_on_drop(true);
        drop_root(command.as_std_mut());
        let process = command.spawn().unwrap();
        eventually("PgBouncer is up", async || {
            TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
        .await;
        url.set_port(Some(port)).unwrap();
        Self { url: url.into(), _process: process, _folder: folder }
    }
}
