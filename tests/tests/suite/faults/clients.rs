//! Honest players, cheaters and a game's backend, who all keep going through the faults.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
use rand::prelude::*;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::deployment::Balancer;
use super::journal::{Answer, Command, Journal};
use super::{signups, traders::Trades};
use crate::prelude::*;

pub const PLAYERS: [&str; 6] = ["ann", "ben", "cat", "dan", "eve", "mal"];
const CHEATERS: [&str; 2] = ["eve", "mal"];
const ACTIONS: [&str; 12] = [
    "quest", "quest", "quest", "buy", "buy", "gift", "relic", "raid", "mill", "dig", "dig", "melt",
];
/// Shorter than the longest fault, so that some retries overtake their first attempt.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Clients {
    line: Arc<Line>,
    tasks: JoinSet<()>,
}

/// The clients' way to the servers, on which everything is recorded.
pub struct Line {
    client: Client,
    balancer: Balancer,
    journal: Mutex<Journal>,
    is_over: AtomicBool,
}

impl Clients {
    pub async fn start(balancer: &Balancer, dice: &mut StdRng) -> Self {
        let (client, balancer) = (Client::new(Vec::new()), balancer.clone());
        let line =
            Arc::new(Line { client, balancer, journal: Mutex::default(), is_over: false.into() });
        for player in PLAYERS {
            line.insist(&Command::action(player, "quest")).await;
        }
        let mut tasks = JoinSet::new();
        for player in PLAYERS.map(Some).into_iter().chain([None]) {
            let (line, mut dice) = (line.clone(), StdRng::from_rng(dice));
            tasks.spawn(async move {
                let mut earlier = Vec::new();
                while !line.is_over.load(Relaxed) {
                    match player {
                        Some(name) if CHEATERS.contains(&name) => {
                            line.cheat(name, &mut earlier, &mut dice).await;
                        }
                        Some(name) => line.play(name, &mut dice).await,
                        None => line.run_the_game(&mut dice).await,
                    }
                    sleep(Duration::from_millis(dice.random_range(0..100))).await;
                }
            });
        }
        let reader = line.clone();
        tasks.spawn(async move {
            while !reader.is_over.load(Relaxed) {
                reader.read_the_feed().await;
                sleep(Duration::from_millis(100)).await;
            }
        });
        let guests = line.clone();
        tasks.spawn(async move {
            while !guests.is_over.load(Relaxed) {
                let signup = signups::race(&guests).await;
                guests.journal().signups.push(signup);
                sleep(Duration::from_millis(300)).await;
            }
        });
        let (traders, mut dice) = (line.clone(), StdRng::from_rng(dice));
        tasks.spawn(async move {
            let mut trades = Trades::default();
            while !traders.is_over.load(Relaxed) {
                trades.add_one(&traders, &mut dice).await;
                sleep(Duration::from_millis(100)).await;
            }
            traders.journal().trades = trades;
        });
        Self { line, tasks }
    }

    /// Waits until every server has judged a new command of every player.
    pub async fn commands_are_answered(&self) {
        let servers = self.line.balancer.servers();
        let pairs = servers.iter().flat_map(|server| PLAYERS.map(|player| (server, player)));
        join_all(pairs.map(async |(server, player)| {
            let command = Command::action(player, "buy");
            let is_answered = async || self.line.send_to(server, &command).await.is_some();
            eventually("commands are answered", is_answered).await;
        }))
        .await;
    }

    /// Waits until service has resumed: commands are answered, and Redis is in use again.
    pub async fn probe(&self) {
        self.commands_are_answered().await;
        for server in self.line.balancer.servers() {
            eventually("the server is ready and uses Redis", async || {
                let ready = self.line.client.at(&server).get("/readyz").await;
                ready.status == 200 && ready.body["redis"] != "down"
            })
            .await;
        }
    }

    /// Resets connections after a whole request, which is then sent again, or after most of one.
    pub async fn reset_in_mid_request(&self, dice: &mut StdRng) {
        for player in PLAYERS.repeat(3) {
            let command = Command::action(player, ACTIONS.choose(dice).unwrap());
            let (path, token, body) = (&command.path, token_for(player), command.body.to_string());
            let mut request = format!(
                "POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
                 content-length: {}\r\n\r\n{body} ",
                body.len() + 1
            );
            let is_whole = dice.random_bool(0.7);
            if is_whole {
                self.line.journal().note_sent(&command);
            } else {
                // What arrives is valid JSON, yet it must leave no receipt.
                request.pop();
            }
            let server = self.line.any_server().await;
            let mut stream =
                TcpStream::connect(server.trim_start_matches("http://")).await.unwrap();
            stream.set_zero_linger().unwrap();
            stream.write_all(request.as_bytes()).await.unwrap();
            sleep(Duration::from_millis(dice.random_range(0..4))).await;
            drop(stream);
            if is_whole {
                self.line.insist(&command).await;
            }
        }
    }

    pub fn unavailable(&self) -> usize {
        self.line.journal().unavailable
    }

    /// Stops the clients, and sends each command that was abandoned once more.
    pub async fn finish(self) -> Journal {
        self.line.is_over.store(true, Relaxed);
        self.tasks.join_all().await;
        let mut unanswered = self.line.journal().sent.clone();
        for answer in &self.line.journal().answers {
            unanswered.remove(answer.command.id());
        }
        for command in unanswered.values().flatten() {
            self.line.insist(command).await;
        }
        std::mem::take(&mut self.line.journal())
    }
}

impl Line {
    /// One command at a time, each sent until it is answered, and then a look at the result.
    async fn play(&self, player: &str, dice: &mut StdRng) {
        let command = self.any_action(player, dice);
        let receipt = self.insist(&command).await;
        if receipt["hold"].is_string()
            && let Some(end) = [Some("commit"), Some("release"), None].choose(dice).unwrap()
        {
            let path = format!("/v1/players/{player}/holds/{}/{end}", command.id());
            self.insist(&Command::new(player, path, json!({}))).await;
        }
        let min_version = receipt["seq"].as_i64().unwrap_or(0);
        let caller = self.client.with_bearer(&token_for(player)).at(&self.any_server().await);
        let read = caller.get(&format!("/v1/players/{player}?min_version={min_version}"));
        if let Some(reply) = self.attempt(read).await {
            self.journal().reads.push((min_version, reply.ok()));
        }
    }

    /// Several requests at once and to any server, with no retry.
    async fn cheat(&self, player: &str, earlier: &mut Vec<Command>, dice: &mut StdRng) {
        let command = self.any_action(player, dice);
        let mut reused = command.clone();
        reused.body["action"] = (*ACTIONS.choose(dice).unwrap()).into();
        let action = command.body["action"].as_str().unwrap();
        let volley = match dice.random_range(0..5) {
            0 => vec![command.clone(); 4],
            1 => (0..4).map(|_| Command::action(player, action)).collect(),
            2 => vec![command, reused],
            3 => earlier.sample(dice, 4).cloned().collect(),
            _ => return self.sync(&[command.clone(), reused, command]).await,
        };
        join_all(volley.iter().map(|command| self.send(command))).await;
        earlier.extend(volley.into_iter().take(1));
    }

    /// It claims a time that may be too early, or in the future.
    fn any_action(&self, player: &str, dice: &mut StdRng) -> Command {
        let mut command = Command::action(player, ACTIONS.choose(dice).unwrap());
        let made_at_ms = unix_seconds() * SECOND + dice.random_range(-3000..2000);
        command.body["made_at_ms"] = made_at_ms.into();
        command
    }

    pub async fn post(&self, token: &str, path: &str, body: Value) -> Reply {
        self.call(token, |caller| caller.post(path, body.clone())).await
    }

    /// Sends a request that the journal does not record, until it is answered.
    pub async fn call(&self, token: &str, request: impl Fn(Client) -> Call) -> Reply {
        loop {
            let caller = self.client.with_bearer(token).at(&self.any_server().await);
            if let Some(reply) = self.attempt(request(caller)).await {
                return reply;
            }
        }
    }

    async fn run_the_game(&self, dice: &mut StdRng) {
        let [from, to] = PLAYERS.sample_array(dice).unwrap();
        let (path, body) = match dice.random_range(0..4) {
            0 => return self.count().await,
            1 => (
                format!("/v1/admin/players/{from}/adjustments"),
                json!({"reason": "a test", "add": {"gold": dice.random_range(1..9)}}),
            ),
            _ => (
                "/v1/admin/transfers".to_owned(),
                json!({"reason": "a test", "from": from, "to": to, "amounts": {"gold": 3}}),
            ),
        };
        let command = Command::new(from, path, body);
        tokio::join!(self.insist(&command), self.send(&command));
    }

    async fn read_the_feed(&self) {
        let after = self.journal().feed.1.as_ref().map(|cursor| format!("&after={cursor}"));
        let path = format!("/v1/admin/receipts?limit=40&wait=1s{}", after.unwrap_or_default());
        let reader = self.client.with_bearer(ADMIN_KEY).at(&self.any_server().await);
        if let Some(reply) = self.attempt(reader.get(&path)).await {
            let (page, (receipts, cursor)) = (reply.ok(), &mut self.journal().feed);
            receipts.extend_from_slice(page["receipts"].as_array().unwrap());
            *cursor = page["next"].as_str().map(String::from);
        }
    }

    async fn count(&self) {
        let count = async |counter: &str, body: Value| {
            let backend = self.client.with_bearer(ADMIN_KEY).at(&self.any_server().await);
            let reply = self.attempt(backend.post(&format!("/v1/counters/{counter}"), body)).await;
            reply.map(|reply| reply.ok())
        };
        self.journal().views += 1;
        count("views", json!({})).await;
        self.journal().clicks += 1;
        let id = new_id();
        while count("clicks", json!({"id": id})).await.is_none() {}
    }

    /// Sends it until it is answered, and gives its receipt.
    async fn insist(&self, command: &Command) -> Value {
        let answered = async {
            loop {
                if let Some(body) = self.send(command).await {
                    return body.get("receipt").unwrap_or(&body).clone();
                }
            }
        };
        timeout(20 * CLIENT_TIMEOUT, answered).await.expect("a command is answered in the end")
    }

    async fn send(&self, command: &Command) -> Option<Value> {
        self.send_to(&self.any_server().await, command).await
    }

    async fn send_to(&self, server: &str, command: &Command) -> Option<Value> {
        let by_key = command.path.starts_with("/v1/admin/");
        let bearer = if by_key { ADMIN_KEY.to_owned() } else { token_for(&command.player) };
        let caller = self.client.with_bearer(&bearer).at(server);
        self.journal().note_sent(command);
        let reply = self.attempt(caller.post(&command.path, command.body.clone())).await?;
        let (command, status) = (command.clone(), reply.status);
        self.journal().answers.push(Answer { command, status, body: reply.body.clone() });
        Some(reply.body)
    }

    async fn sync(&self, commands: &[Command]) {
        let player = &commands[0].player;
        let caller = self.client.with_bearer(&token_for(player)).at(&self.any_server().await);
        commands.iter().for_each(|command| self.journal().note_sent(command));
        let bodies: Vec<_> = commands.iter().map(|command| &command.body).collect();
        let call = caller.post(&format!("/v1/players/{player}/sync"), json!({"commands": bodies}));
        let Some(reply) = self.attempt(call).await else { return };
        for (command, result) in commands.iter().zip(reply.ok()["results"].as_array().unwrap()) {
            let status = result["status"].as_u64().unwrap().try_into().unwrap();
            let answer = Answer { command: command.clone(), status, body: result["body"].clone() };
            self.journal().answers.extend((status != 503).then_some(answer));
        }
    }

    /// Nothing if the outcome is unknown.
    async fn attempt(&self, call: Call) -> Option<Reply> {
        match timeout(CLIENT_TIMEOUT, call.attempt()).await {
            Ok(Ok(reply)) if reply.status != 503 => return Some(reply),
            Ok(Ok(_)) => self.journal().unavailable += 1,
            _ => self.journal().lost += 1,
        }
        sleep(Duration::from_millis(30)).await;
        None
    }

    async fn any_server(&self) -> String {
        loop {
            let server = self.balancer.servers().into_iter().choose(&mut rand::rng());
            if let Some(server) = server {
                return server;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap()
    }
}
