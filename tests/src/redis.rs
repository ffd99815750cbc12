//! A Redis of a test's own, which it may empty, pause or kill.

use std::env;

use redis::FromRedisValue;
use statledger_services::{self as services, Signal, free_port};

use crate::eventually;
use crate::setup::service;
use crate::wait::until_ready;

/// Dropping it kills the process.
pub struct Redis {
    pub url: String,
    server: services::Redis,
}

impl Redis {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    pub async fn start_sentinel() -> Self {
        Self::start_with(&["--sentinel"]).await
    }

    /// Makes it a replica of that one.
    pub async fn follow(&self, primary: &Self) {
        self.query::<()>(&["REPLICAOF", "127.0.0.1", &primary.server.port.to_string()]).await;
    }

    /// Three nodes that share the slots.
    pub async fn start_cluster() -> Vec<Self> {
        let mut nodes: Vec<Self> = Vec::new();
        for slots in [["0", "5460"], ["5461", "10922"], ["10923", "16383"]] {
            let bus = free_port().to_string();
            let settings = ["--cluster-enabled", "yes", "--cluster-port", &bus];
            let node = Self::start_with(&settings).await;
            node.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", slots[0], slots[1]]).await;
            for other in &nodes {
                other
                    .query::<()>(&[
                        "CLUSTER",
                        "MEET",
                        "127.0.0.1",
                        &node.server.port.to_string(),
                        &bus,
                    ])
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

    async fn start_with(settings: &[&str]) -> Self {
        let program = service("STATLEDGER_TEST_REDIS_SERVER");
        let mut server =
            services::Redis::spawn(program.as_ref(), &env::temp_dir(), settings).unwrap();
        until_ready("Redis", &mut server.daemon).await;
        Self { url: server.url.clone(), server }
    }

    /// Runs one Redis command.
    pub async fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let client = redis::Client::open(self.url.as_str()).unwrap();
        let mut command = redis::cmd(words[0]);
        command.arg(&words[1..]);
        // The blocking client has no deadline of its own for a busy machine to miss.
        let query = move || command.query::<redis::Value>(&mut client.get_connection()?);
        T::from_redis_value(tokio::task::spawn_blocking(query).await.unwrap().unwrap()).unwrap()
    }

    pub async fn empty(&self) {
        self.query::<()>(&["FLUSHALL"]).await;
    }

    /// Freezes the process. Its connections stay open, and nothing is answered.
    pub fn pause(&self) {
        self.server.daemon.signal(Signal::STOP);
    }

    pub fn resume(&self) {
        self.server.daemon.signal(Signal::CONT);
    }

    pub async fn kill(&mut self) {
        self.server.daemon.kill();
    }

    /// Starts it again on the same port: empty, or with the data of the last `SAVE`.
    pub async fn revive(&mut self) {
        until_ready("Redis", self.server.respawn().unwrap()).await;
    }
}
