//! A server on a fresh database, its players, and the record of what it answered them.

use std::{
    cell::{Cell, RefCell},
    net::SocketAddr,
    path::Path,
    process::{Command, Output},
};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};
use statledger_services::{Daemon, serve};
use tempfile::TempDir;
use uuid::Uuid;

use crate::{
    Setup,
    baseline::Postgres,
    http::{Connection, request},
};

pub const ECONOMY: &str = include_str!("../economy.toml");
const INITIAL: u64 = 1_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stores {
    Postgres,
    PostgresAndRedis,
    PostgresWithoutSuperuser,
    Sqlite,
}

pub struct Game<'a> {
    program: &'a Path,
    server: Daemon,
    pub admin_key: String,
    database_url: String,
    signing_key: EncodingKey,
    pub address: SocketAddr,
    pub postgres: Option<Postgres<'a>>,
    _folder: TempDir,
    pub tokens: Vec<String>,
    /// The ids of each player's instances.
    pub instances: Vec<Vec<String>>,
    /// The parcels that are still on the market, each with its seller.
    pub listings: RefCell<Vec<(usize, String)>>,
    /// The spends that each player was told had been applied.
    pub spends: RefCell<Vec<u64>>,
    pub taken: Cell<u64>,
    pub counted: Cell<u64>,
}

impl<'a> Game<'a> {
    /// `unlimited` raises the rate limit out of the way of one player who sends everything.
    pub fn start(setup: &'a Setup, stores: Stores, unlimited: bool) -> Result<Self> {
        Self::start_with(setup, stores, unlimited, "")
    }

    /// The same with further rules.
    pub fn start_with(
        setup: &'a Setup,
        stores: Stores,
        unlimited: bool,
        rules: &str,
    ) -> Result<Self> {
        Self::start_program(&setup.server, setup, stores, unlimited, rules)
    }

    /// The same with any build of the server.
    pub fn start_program(
        program: &'a Path,
        setup: &'a Setup,
        stores: Stores,
        unlimited: bool,
        rules: &str,
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let economy = [ECONOMY, rules].concat();
        std::fs::write(folder.path().join("economy.toml"), economy)?;
        let postgres = (stores != Stores::Sqlite).then(|| Postgres::create(setup)).transpose()?;
        let database_url = match (&postgres, stores) {
            (Some(postgres), Stores::PostgresWithoutSuperuser) => postgres.url_of_an_owner()?,
            (Some(postgres), _) => postgres.url.clone(),
            (None, _) => format!("sqlite://{}", folder.path().join("bench.db").display()),
        };
        let [admin_key, secret] = [(); 2].map(|()| Uuid::new_v4().to_string());

        let mut command = Command::new(program);
        command.current_dir(&folder);
        command.env("STATLEDGER_ADMIN_KEY", &admin_key).env("STATLEDGER_TOKEN_SECRET", &secret);
        let mut flags = vec!["--economy=economy.toml".to_owned(), "--log-level=warn".to_owned()];
        flags.push(format!("--database={database_url}"));
        flags.extend(
            (stores == Stores::PostgresAndRedis).then(|| format!("--redis={}", setup.redis)),
        );
        flags.extend(unlimited.then(|| "--rate-limit=1000000".to_owned()));
        let mut server = serve(&mut command, &flags)?;
        let url = server.wait_until_ready()?;

        Ok(Self {
            address: url.trim_start_matches("http://").parse()?,
            signing_key: EncodingKey::from_secret(secret.as_bytes())?,
            program,
            server,
            admin_key,
            database_url,
            postgres,
            _folder: folder,
            tokens: Vec::new(),
            instances: Vec::new(),
            listings: RefCell::default(),
            spends: RefCell::default(),
            taken: Cell::default(),
            counted: Cell::default(),
        })
    }

    /// Signs tokens until there are this many players. Their first request creates them.
    pub fn grow_to(&mut self, players: usize) -> Result<()> {
        for player in self.tokens.len()..players {
            self.tokens.push(self.sign(json!({ "sub": format!("player-{player}") }))?);
        }
        self.spends.get_mut().resize(players, 0);
        Ok(())
    }

    /// A token with these claims, for a day.
    pub fn sign(&self, mut claims: Value) -> Result<String> {
        claims["exp"] = (jsonwebtoken::get_current_timestamp() + 86_400).into();
        Ok(jsonwebtoken::encode(&Header::default(), &claims, &self.signing_key)?)
    }

    /// The program, to run a command on this game's database.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.program);
        command.args(arguments).args(["--database", &self.database_url]);
        command
    }

    /// Runs such a command, which must succeed.
    pub fn run(&self, arguments: &[&str]) -> Result<()> {
        let Output { status, stdout, stderr } = self.command(arguments).output()?;
        ensure!(status.success(), "{}", String::from_utf8_lossy(&[stdout, stderr].concat()));
        Ok(())
    }

    /// A figure from the server's `/proc/PID/status`, such as `VmRSS`, in kilobytes.
    pub fn memory_kb(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.pid()))?;
        let line = status.lines().find(|line| line.starts_with(field)).context("no such field")?;
        Ok(line.split_whitespace().nth(1).context("no figure")?.parse()?)
    }

    /// The sum of the metric's series whose line starts with this.
    pub async fn metric(&self, series: &str) -> Result<f64> {
        let mut connection = Connection::open(self.address).await?;
        let metrics =
            connection.send(&request(format_args!("/metrics"), &self.admin_key, None)).await?;
        let lines = str::from_utf8(metrics.body)?.lines().filter(|line| line.starts_with(series));
        Ok(lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum())
    }

    /// Checks up to 10,000 players' balances and the totals against the answers, and audits all.
    pub async fn verify(&self) -> Result<()> {
        let mut connection = Connection::open(self.address).await?;
        let mut read = async |path: &str| -> Result<Value> {
            connection
                .send(&request(format_args!("/v1/{path}"), &self.admin_key, None))
                .await?
                .json()
        };
        let spends = self.spends.borrow().clone();
        for (player, spends) in spends.iter().enumerate().step_by(spends.len().div_ceil(10_000)) {
            let stats = &read(&format!("players/player-{player}")).await?["stats"];
            let right = stats["energy"]["amount"] == INITIAL - 5 * spends
                && stats["gold"]["amount"] == 10 * spends;
            ensure!(right, "player-{player} was answered {spends} spends, and has {stats}");
        }
        let remaining = &read("pools/stock").await?["remaining"];
        ensure!(*remaining == INITIAL - self.taken.get(), "the pool has {remaining}");
        let mut counted = 0;
        for counter in ["counters/exact", "counters/buffered"] {
            counted += read(counter).await?["value"].as_u64().unwrap_or(0);
        }
        ensure!(counted == self.counted.get(), "{counted} counted, {:?} answered", self.counted);
        self.run(&["audit"])
    }
}

impl Drop for Game<'_> {
    fn drop(&mut self) {
        // A warning of the server may explain a figure.
        eprint!("{}", self.server.stderr());
    }
}
