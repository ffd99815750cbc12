//! A running game: a fresh database, its servers, and callers for them.

use std::fs;
use std::sync::Mutex;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::process::Command;

use crate::client::allow_many_connections;
use crate::setup::service;
use crate::{ADMIN_KEY, Call, Client, Database, Player, Proxy, Run, Server, Setup};
use crate::{capped_program, new_id, program, statledger};

/// Where game time stands at first: noon UTC on Monday, 5 January 2026.
pub const START_MS: i64 = 1_767_614_400_000;
const START: &str = "2026-01-05T12:00:00Z";

/// How a [`Game`] is to be started. By default its clock is frozen and it has no rate limit.
#[must_use]
pub struct Plan {
    setup: Setup,
    economy: String,
    clock: Option<String>,
    rate_limit: Option<u32>,
    flags: Vec<String>,
    variables: Vec<(String, String)>,
    redis: Vec<String>,
    database: Option<String>,
    proxy_database: bool,
    program: fn() -> Command,
}

impl Plan {
    pub fn clock(mut self, instant: &str) -> Self {
        self.clock = Some(instant.to_owned());
        self
    }

    pub fn real_time(mut self) -> Self {
        self.clock = None;
        self
    }

    /// `None` leaves the server's default.
    pub fn rate_limit(mut self, per_second: Option<u32>) -> Self {
        self.rate_limit = per_second;
        self
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(ToString::to_string));
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Redis URLs in place of the shared one: one for all servers, or one for each.
    pub fn redis(mut self, urls: &[&str]) -> Self {
        self.redis = urls.iter().map(ToString::to_string).collect();
        self
    }

    /// A database of the test's own, in place of a fresh one.
    pub fn database(mut self, url: &str) -> Self {
        self.database = Some(url.into());
        self
    }

    /// Leads the servers to PostgreSQL through [`Game::database_link`].
    pub fn proxy_database(mut self) -> Self {
        self.proxy_database = true;
        self
    }

    /// Runs the servers as a [`capped_program`].
    pub fn capped(mut self) -> Self {
        self.program = capped_program;
        self
    }

    pub async fn start(mut self) -> Game {
        allow_many_connections();
        if self.setup == Setup::TwoServers && self.redis.is_empty() {
            self.redis.push(service("STATLEDGER_TEST_REDIS"));
        }
        let database = match &self.database {
            Some(url) => Database::at(url),
            None => Database::create(self.setup).await,
        };
        let database_link = match self.proxy_database {
            true => Some(Proxy::start(&database.url).await),
            false => None,
        };
        let anyone = Client::new(Vec::new());
        let mut game = Game {
            servers: Vec::new(),
            admin: anyone.with_bearer(ADMIN_KEY),
            anyone,
            database_link,
            database,
            economy_file: NamedTempFile::with_suffix(".toml").unwrap(),
            players: Mutex::default(),
            plan: self,
        };
        game.write_economy_file(&game.plan.economy);
        game.start_servers().await;
        game.database.distribute().await;
        game
    }
}

/// Dropping it stops the servers and removes the database.
pub struct Game {
    pub servers: Vec<Server>,
    /// Calls with the admin key.
    pub admin: Client,
    /// Calls without a credential.
    pub anyone: Client,
    database_link: Option<Proxy>,
    pub database: Database,
    economy_file: NamedTempFile,
    players: Mutex<Vec<Player>>,
    plan: Plan,
}

impl Game {
    pub fn plan(setup: Setup, economy: &str) -> Plan {
        Plan {
            setup,
            economy: economy.to_owned(),
            clock: Some(START.to_owned()),
            rate_limit: Some(0),
            flags: Vec::new(),
            variables: Vec::new(),
            redis: Vec::new(),
            database: None,
            proxy_database: false,
            program,
        }
    }

    pub async fn start(setup: Setup, economy: &str) -> Self {
        Self::plan(setup, economy).start().await
    }

    /// A player who has been created, by a first read with their own token.
    pub async fn player(&self, name: &str) -> Player {
        let player = self.newcomer(name);
        player.get("").until_answered().await.ok();
        self.players.lock().unwrap().push(player.clone());
        player
    }

    /// A player of whom the server has not heard yet.
    pub fn newcomer(&self, name: &str) -> Player {
        Player::new(name, &self.admin)
    }

    /// A new guest who calls with their own token, and that token. The server needs `--guests`.
    pub async fn new_guest(&self) -> (Player, String) {
        let guest = self.anyone.post("/v1/guests", json!({})).await.with_status(201);
        let [name, token] = ["player", "token"].map(|field| guest[field].as_str().unwrap());
        (self.newcomer(name).with_token(token), token.to_owned())
    }

    /// Moves game time by a duration such as `5m`, and gives the new time.
    pub async fn advance(&self, duration: &str) -> i64 {
        let body = json!({"advance": duration});
        let clock = self.admin.post("/v1/admin/clock", body).await.ok();
        clock["now_ms"].as_i64().unwrap()
    }

    pub fn publish(&self, economy: &str) -> Call {
        let call = self.admin.request("PUT", "/v1/admin/economy");
        call.body("application/toml", economy)
    }

    pub fn transfer(&self, from: &Player, to: &Player, amounts: Value) -> Call {
        let body = json!({
            "id": new_id(), "reason": "a test",
            "from": from.name, "to": to.name, "amounts": amounts,
        });
        self.admin.post("/v1/admin/transfers", body)
    }

    pub async fn pool(&self, name: &str) -> i64 {
        let pool = self.admin.get(&format!("/v1/pools/{name}")).await.ok();
        pool["remaining"].as_i64().unwrap()
    }

    pub async fn counter(&self, name: &str, key: &str) -> i64 {
        let path = format!("/v1/counters/{name}?key={key}");
        self.admin.get(&path).await.ok()["value"].as_i64().unwrap()
    }

    /// Runs a command of the program on this game's database.
    pub async fn command(&self, arguments: &[&str]) -> Run {
        statledger(&[arguments, &["--database", &self.database.url]].concat()).await
    }

    /// `statledger audit` passes, and so does the harness's own sum of each player's receipts.
    pub async fn audit(&self) {
        let players = self.players.lock().unwrap().clone();
        for player in players {
            player.history().await;
        }
        self.command(&["audit"]).await.succeeded();
    }

    pub fn database_link(&self) -> &Proxy {
        let link = self.database_link.as_ref();
        link.expect("the plan has `proxy_database`")
    }

    /// Replaces the file that the next start gives as `--economy`.
    pub fn write_economy_file(&self, economy: &str) {
        fs::write(&self.economy_file, economy).unwrap();
    }

    /// Stops every server with SIGTERM, which must end it cleanly, and starts them again.
    pub async fn restart(&mut self) {
        for status in join_all(self.servers.iter_mut().map(Server::stop)).await {
            assert!(status.success(), "SIGTERM ended a server with {status}");
        }
        self.start_servers().await;
    }

    /// Starts the plan's servers in place of the present ones, and points the callers at them.
    pub async fn start_servers(&mut self) {
        let count = 1 + usize::from(self.plan.setup == Setup::TwoServers);
        let link = self.database_link.as_ref();
        let database = link.map_or(&self.database.url, |link| &link.url);
        let mut redis = self.plan.redis.iter().cycle();
        // Together, so that servers race to migrate and publish as they do in a deployment.
        let starts = (0..count).map(|_| self.start_server(database, redis.next()));
        self.servers = join_all(starts).await;
        let urls = self.servers.iter().map(|server| server.url.clone());
        self.anyone.move_to(urls.collect());
    }

    /// One more server, with no Redis and no proxy: it shows what the database alone holds.
    pub async fn server_without_redis(&self) -> Server {
        self.start_server(&self.database.url, None).await
    }

    async fn start_server(&self, database: &str, redis: Option<&String>) -> Server {
        let plan = &self.plan;
        let mut flags = plan.flags.clone();
        flags.push(format!("--database={database}"));
        flags.push(format!("--economy={}", self.economy_file.path().display()));
        flags.extend(redis.map(|url| format!("--redis={url}")));
        flags.extend(plan.clock.iter().map(|at| format!("--dev-clock={at}")));
        flags.extend(plan.rate_limit.map(|rate| format!("--rate-limit={rate}")));
        Server::start((plan.program)().envs(plan.variables.clone()), &flags).await
    }
}
