//! A Redis of a test's own, which it may empty, pause or kill.

use std::process::Stdio;

use redis::{FromRedisValue, RedisResult};
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::program::signal;
use crate::setup::service;
use crate::{eventually, free_port};

/// Dropping it kills the process.
pub struct Redis {
    pub url: String,
    port: u16,
    settings: Vec<String>,
    process: Child,
    folder: TempDir,
}

impl Redis {
    pub async fn start() -> Self {
        Self::start_with(Vec::new()).await
    }

    pub async fn start_sentinel() -> Self {
        Self::start_with(vec!["--sentinel".into()]).await
    }

    /// Makes it a replica of that one.
    pub async fn follow(&self, primary: &Self) {
        self.query::<()>(&["REPLICAOF", "127.0.0.1", &primary.port.to_string()]).await;
    }

    /// Three nodes that share the slots.
    pub async fn start_cluster() -> Vec<Self> {
        let mut nodes: Vec<Self> = Vec::new();
        for slots in [["0", "5460"], ["5461", "10922"], ["10923", "16383"]] {
            let bus = free_port().to_string();
            let settings = ["--cluster-enabled", "yes", "--cluster-port", &bus];
            let node = Self::start_with(settings.map(String::from).into()).await;
            node.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", slots[0], slots[1]]).await;
            for other in &nodes {
                other
                    .query::<()>(&["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string(), &bus])
                    .await;
            }
            nodes.push(node);
        }
        for node in &nodes {
            eventually("the cluster has formed", async || {
                node.query::<String>(&["CLUSTER", "INFO"]).await.contains("cluster_state:ok")
            })
            .await;
        }
        nodes
    }

    async fn start_with(settings: Vec<String>) -> Self {
        let (port, folder) = (free_port(), TempDir::new().unwrap());
        let process = spawn(port, &settings, &folder);
        let redis =
            Self { url: format!("redis://127.0.0.1:{port}"), port, settings, process, folder };
        redis.wait_until_up().await;
        redis
    }

    /// Runs one Redis command.
    pub async fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        self.try_query(words).await.unwrap()
    }

    pub async fn empty(&self) {
        self.query::<()>(&["FLUSHALL"]).await;
    }

    /// Freezes the process. Its connections stay open, and nothing is answered.
    pub fn pause(&self) {
        signal(&self.process, Signal::STOP);
    }

    pub fn resume(&self) {
        signal(&self.process, Signal::CONT);
    }

    pub async fn kill(&mut self) {
        self.process.kill().await.unwrap();
    }

    /// Starts it again on the same port: empty, or with the data of the last `SAVE`.
    pub async fn revive(&mut self) {
        self.process = spawn(self.port, &self.settings, &self.folder);
        self.wait_until_up().await;
    }

    async fn wait_until_up(&self) {
        eventually("Redis is up", async || self.try_query::<()>(&["PING"]).await.is_ok()).await;
    }

    async fn try_query<T: FromRedisValue>(&self, words: &[&str]) -> RedisResult<T> {
        let client = redis::Client::open(self.url.as_str())?;
        let mut command = redis::cmd(words[0]);
        command.arg(&words[1..]);
        // The blocking client has no deadline of its own for a busy machine to miss.
        let query = move || command.query::<redis::Value>(&mut client.get_connection()?);
        let value = tokio::task::spawn_blocking(query).await.unwrap()?;
        Ok(T::from_redis_value(value)?)
    }
}

fn spawn(port: u16, settings: &[String], folder: &TempDir) -> Child {
    // A Sentinel needs a file to keep its state in.
    std::fs::write(folder.path().join("redis.conf"), "").unwrap();
    Command::new(service("STATLEDGER_TEST_REDIS_SERVER"))
        .arg("redis.conf")
        .args(["--bind", "127.0.0.1", "--port", &port.to_string()])
        .args(["--save", ""])
        .args(settings)
        .current_dir(folder)
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .expect("STATLEDGER_TEST_REDIS_SERVER names a program")
}
