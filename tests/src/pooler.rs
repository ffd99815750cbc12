//! PgBouncer with its stock settings, in front of a PostgreSQL.

use std::fs;
use std::process::Command;

use reqwest::Url;
use statledger_services::{Daemon, Signal, drop_root, free_port, hand_over};
use tempfile::TempDir;

use crate::setup::service;
use crate::wait::until_ready;

/// Dropping it kills the process.
pub struct Pooler {
    /// The URL that it was started with, leading through the pooler.
    pub url: String,
    _daemon: Daemon,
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
        drop_root(command.arg("pgbouncer.ini").current_dir(&folder));
        let mut daemon = Daemon::spawn(&mut command, "process up", Signal::KILL).unwrap();
        until_ready("PgBouncer", &mut daemon).await;
        url.set_port(Some(port)).unwrap();
        Self { url: url.into(), _daemon: daemon, _folder: folder }
    }
}
