//! A throwaway PostgreSQL and Redis on free loopback ports.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::process::Signal;
use tempfile::TempDir;

use crate::process::{Group, check_interrupt, is_root, output};
use crate::tools;

const POSTGRES_URL: &str = "STATLEDGER_TEST_POSTGRES";
const POSTGRES_BIN: &str = "STATLEDGER_TEST_POSTGRES_BIN";
const REDIS_URL: &str = "STATLEDGER_TEST_REDIS";
const REDIS_SERVER: &str = "STATLEDGER_TEST_REDIS_SERVER";

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// What the tests need around them. Dropping it stops the servers and removes every file.
pub struct Services {
    variables: Vec<(&'static str, OsString)>,
    // Fields drop in order: the servers must stop before their folder goes.
    servers: Vec<Group>,
    folder: TempDir,
}

impl Services {
    /// Starts each server, unless its variable already names one.
    pub fn start() -> Result<Self> {
        // This data never has to outlive the machine, and a test makes a database of its own.
        Self::start_with(&["--max_connections=500", "--fsync=off"])
    }

    /// The same, with PostgreSQL's default settings.
    pub fn start_durable() -> Result<Self> {
        Self::start_with(&[])
    }

    fn start_with(postgres_settings: &[&str]) -> Result<Self> {
        let (postgres_bin, redis_server) = (tools::postgres_bin()?, tools::redis_server()?);
        let folder = tempfile::Builder::new()
            .prefix("statledger-")
            .permissions(Permissions::from_mode(0o711))
            .tempdir()?;
        // With the tests' temporary files in here too, even a killed test leaves none behind.
        let temp = folder.path().join("tmp");
        fs::create_dir(&temp)?;
        let mut services = Self {
            variables: vec![
                ("TMPDIR", temp.into()),
                (POSTGRES_BIN, postgres_bin.clone().into()),
                (REDIS_SERVER, redis_server.clone().into()),
            ],
            servers: Vec::new(),
            folder,
        };
        if env::var_os(POSTGRES_URL).is_none() {
            services.start_postgres(&postgres_bin, postgres_settings)?;
        }
        if env::var_os(REDIS_URL).is_none() {
            services.start_redis(&redis_server)?;
        }
        Ok(services)
    }

    /// Tells a test command where the servers and its temporary folder are.
    pub fn expose_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.variables.iter().cloned())
    }

    fn start_postgres(&mut self, bin: &Path, settings: &[&str]) -> Result<()> {
        let data = self.folder.path().join("postgres");
        fs::create_dir(&data)?;
        if is_root() {
            chown(&data, Some(NOBODY), Some(NOBODY))?;
        }
        let program = |name: &str| {
            let mut command = Command::new(bin.join(name));
            command.current_dir(&data).env("PGDATA", &data);
            if is_root() {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        output(program("initdb").args([
            "--username=postgres",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        ]))?;

        let port = free_port()?.to_string();
        let mut postgres = program("postgres");
        postgres
            .args(["-h", "127.0.0.1", "-p", &port, "--unix_socket_directories="])
            .args(settings);
        let mut is_ready = program("pg_isready");
        is_ready.args(["-h", "127.0.0.1", "-p", &port, "-U", "postgres"]);
        // SIGQUIT is the shutdown that waits for no client.
        self.launch("postgres", &mut postgres, Signal::QUIT, || output(&mut is_ready).is_ok())?;
        let url = format!("postgres://postgres@127.0.0.1:{port}/postgres");
        self.variables.push((POSTGRES_URL, url.into()));
        Ok(())
    }

    fn start_redis(&mut self, program: &Path) -> Result<()> {
        let port = free_port()?;
        let mut redis = Command::new(program);
        redis.current_dir(self.folder.path());
        redis.args(["--bind", "127.0.0.1", "--port", &port.to_string()]);
        redis.args(["--save", ""]);
        self.launch("redis", &mut redis, Signal::TERM, || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        })?;
        let url = format!("redis://127.0.0.1:{port}");
        self.variables.push((REDIS_URL, url.into()));
        Ok(())
    }

    fn launch(
        &mut self,
        name: &str,
        command: &mut Command,
        stop: Signal,
        mut is_ready: impl FnMut() -> bool,
    ) -> Result<()> {
        let log_path = self.folder.path().join(format!("{name}.log"));
        let log = File::create(&log_path)?;
        let mut server = Group::spawn(command.stdout(log.try_clone()?).stderr(log), stop)?;
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_ready() {
            check_interrupt()?;
            if server.has_ended() || Instant::now() > deadline {
                bail!("{name} did not start:\n{}", fs::read_to_string(log_path)?);
            }
            sleep(Duration::from_millis(50));
        }
        self.servers.push(server);
        Ok(())
    }
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}
