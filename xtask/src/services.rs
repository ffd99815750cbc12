//! A throwaway PostgreSQL and Redis on free loopback ports.

use std::env;
use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use statledger_services::{Postgres, Redis};
use tempfile::TempDir;

use crate::process::output;
use crate::tools;

const POSTGRES_URL: &str = "STATLEDGER_TEST_POSTGRES";
const POSTGRES_BIN: &str = "STATLEDGER_TEST_POSTGRES_BIN";
const REDIS_URL: &str = "STATLEDGER_TEST_REDIS";
const REDIS_SERVER: &str = "STATLEDGER_TEST_REDIS_SERVER";

/// What the tests need around them. Dropping it stops the servers and removes every file.
pub struct Services {
    variables: Vec<(&'static str, OsString)>,
    // Fields drop in order: the servers must stop before their folder goes.
    _postgres: Option<Postgres>,
    _redis: Option<Redis>,
    _folder: TempDir,
}

impl Services {
    /// Starts each server, unless its variable already names one.
    pub fn start() -> Result<Self> {
        // This data never has to outlive the machine, and a test makes a database of its own.
        Self::start_with(&quick_folder(), &["--max_connections=500", "--fsync=off"])
    }

    /// The same, on the disk and with PostgreSQL's default settings.
    pub fn start_durable() -> Result<Self> {
        Self::start_with(&env::temp_dir(), &[])
    }

    fn start_with(parent: &Path, postgres_settings: &[&str]) -> Result<Self> {
        let (postgres_bin, redis_server) = (tools::postgres_bin()?, tools::redis_server()?);
        let folder = tempfile::Builder::new()
            .prefix("statledger-")
            .permissions(Permissions::from_mode(0o755))
            .tempdir_in(parent)?;
        // With the tests' temporary files in here too, even a killed test leaves none behind.
        let mut variables = vec![
            ("TMPDIR", folder.path().into()),
            (POSTGRES_BIN, postgres_bin.clone().into()),
            (REDIS_SERVER, redis_server.clone().into()),
        ];
        let (mut postgres, mut redis) = (None, None);
        if env::var_os(POSTGRES_URL).is_none() {
            let postgres = postgres.insert(Postgres::new(&postgres_bin, folder.path())?);
            output(&mut postgres.initdb())?;
            postgres.spawn(postgres_settings)?.wait_until_ready()?;
            variables.push((POSTGRES_URL, postgres.url.clone().into()));
        }
        if env::var_os(REDIS_URL).is_none() {
            let redis = redis.insert(Redis::spawn(&redis_server, folder.path(), &[])?);
            redis.daemon.wait_until_ready()?;
            variables.push((REDIS_URL, redis.url.clone().into()));
        }
        Ok(Self { variables, _postgres: postgres, _redis: redis, _folder: folder })
    }

    /// Tells a test command where the servers and its temporary folder are.
    pub fn expose_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.variables.iter().cloned())
    }
}

/// A folder in memory if one has room, so that no test waits for the disk. `TMPDIR` overrides it.
fn quick_folder() -> PathBuf {
    const MEMORY: &str = "/dev/shm";
    const ROOM: u64 = 4 << 30;
    let has_room = rustix::fs::statvfs(MEMORY).is_ok_and(|it| it.f_bavail * it.f_frsize >= ROOM);
    if has_room && env::var_os("TMPDIR").is_none() { MEMORY.into() } else { env::temp_dir() }
}
