//! The textbook design, run by pgbench, and the other things done with PostgreSQL's own programs.

use std::{fs, process::Command};

use anyhow::{Context, Result, ensure};
use uuid::Uuid;

use crate::Setup;

/// A fresh database, dropped with this value.
pub struct Postgres<'a> {
    setup: &'a Setup,
    name: String,
    pub url: String,
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn psql(setup: &Setup, url: &str, sql: &str) -> Result<String> {
    output(Command::new(setup.postgres_bin.join("psql")).args(["-XAtq", "-c", sql, url]))
}

pub fn require_durability(setup: &Setup) -> Result<()> {
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        let value = psql(setup, &setup.postgres, &format!("SHOW {setting}"))?;
        ensure!(value == "on", "the benchmark needs {setting} = on");
    }
    Ok(())
}

/// Gives PostgreSQL the spare log files that it has after some minutes under load. Until then it
/// stops every commit while it writes the next 16 MB file full of zeros.
pub fn stock_log_files(setup: &Setup) -> Result<()> {
    let next_file = "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal();";
    psql(setup, &setup.postgres, &next_file.repeat(64))?;
    psql(setup, &setup.postgres, "CHECKPOINT").map(drop)
}

impl<'a> Postgres<'a> {
    pub fn create(setup: &'a Setup) -> Result<Self> {
        let name = format!("bench_{}", Uuid::new_v4().simple());
        psql(setup, &setup.postgres, &format!("CREATE DATABASE {name}"))?;
        let (server, _) = setup.postgres.rsplit_once('/').context("the URL names no database")?;
        Ok(Self { setup, url: format!("{server}/{name}"), name })
    }

    /// Hands the database to a role without other rights, and gives that role's URL.
    pub fn url_of_an_owner(&self) -> Result<String> {
        let name = &self.name;
        self.sql(&format!("CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}"))?;
        Ok(format!("{}?user={name}", self.url))
    }

    pub fn sql(&self, sql: &str) -> Result<String> {
        psql(self.setup, &self.url, sql)
    }
}

impl Drop for Postgres<'_> {
    fn drop(&mut self) {
        let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        for sql in [sql, format!("DROP ROLE IF EXISTS {}", self.name)] {
            psql(self.setup, &self.setup.postgres, &sql).ok();
        }
    }
}

pub struct Baseline<'a>(Postgres<'a>);

impl<'a> Baseline<'a> {
    pub fn create(setup: &'a Setup) -> Result<Self> {
        let database = Postgres::create(setup)?;
        database.sql(include_str!("../baseline/schema.sql"))?;
        Ok(Self(database))
    }

    /// Spends per second at 16 connections.
    pub fn rate(&self, players: usize) -> Result<f64> {
        let (printed, _) = self.pgbench(players, &["--client=16"])?;
        let rate = printed.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next());
        Ok(rate.context("pgbench printed no rate")?.parse()?)
    }

    /// The median time of a spend on one connection, in milliseconds.
    pub fn p50_ms(&self, players: usize) -> Result<f64> {
        let (_, log) = self.pgbench(players, &["--client=1", "--log"])?;
        let times = log.lines().filter_map(|line| line.split(' ').nth(2)?.parse().ok());
        Ok(crate::report::median(times) / 1000.0)
    }

    /// What it printed, and its log.
    fn pgbench(&self, players: usize, flags: &[&str]) -> Result<(String, String)> {
        let Postgres { setup, url, .. } = &self.0;
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("spend.sql"), include_str!("../baseline/spend.sql"))?;
        let mut pgbench = Command::new(setup.postgres_bin.join("pgbench"));
        pgbench.current_dir(&folder).args([
            "--no-vacuum",
            "--protocol=prepared",
            "--file=spend.sql",
        ]);
        pgbench.args([format!("--time={}", setup.seconds), format!("--define=players={players}")]);
        let printed = output(pgbench.args(flags).arg(url))?;
        fs::remove_file(folder.path().join("spend.sql"))?;
        let log = fs::read_dir(&folder)?.next().map(|log| fs::read_to_string(log?.path()));
        Ok((printed, log.transpose()?.unwrap_or_default()))
    }
}
