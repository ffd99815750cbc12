//! The processes and links that the faults hit.

use std::fs;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::prelude::*;

/// The addresses of the servers that run. A port that a server has given up may soon be another
/// test's, so no request may start for it.
#[derive(Clone, Default)]
pub struct Balancer(Arc<Mutex<Vec<String>>>);

impl Balancer {
    pub fn servers(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// Each server has links of its own, so that a fault can hit one and spare the other.
pub struct Backends {
    pub postgres_links: Vec<Proxy>,
    pub redis_links: Vec<Proxy>,
    pub postgres: Postgres,
    pub redis: Redis,
}

pub struct Deployment {
    pub servers: Vec<Server>,
    pub balancer: Balancer,
    pub database: String,
    pub backends: Option<Backends>,
    folder: TempDir,
}

impl Deployment {
    pub async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let database = format!("sqlite://{}", folder.path().join("ledger.db").display());
        Self::start(1, database, None, folder).await
    }

    pub async fn cluster() -> Self {
        let (mut postgres, redis) = (Postgres::create().await, Redis::start().await);
        postgres.start(&[]).await;
        let database = postgres.url.clone();
        let backends = Backends {
            postgres_links: vec![Proxy::start(&database).await, Proxy::start(&database).await],
            redis_links: vec![Proxy::start(&redis.url).await, Proxy::start(&redis.url).await],
            postgres,
            redis,
        };
        Self::start(2, database, Some(backends), TempDir::new().unwrap()).await
    }

    async fn start(
        servers: usize,
        database: String,
        backends: Option<Backends>,
        folder: TempDir,
    ) -> Self {
        fs::write(folder.path().join("economy.toml"), include_str!("economy.toml")).unwrap();
        let balancer = Balancer::default();
        let mut deployment = Self { servers: Vec::new(), balancer, database, backends, folder };
        for number in 0..servers {
            let server = deployment.launch(number).await;
            deployment.servers.push(server);
        }
        deployment
    }

    pub fn backends(&mut self) -> &mut Backends {
        self.backends.as_mut().expect("this fault is for a cluster")
    }

    /// Takes a server out of the balancer, to be ended with its requests still under way.
    pub fn withdraw(&mut self, number: usize) -> &mut Server {
        let server = &mut self.servers[number];
        self.balancer.0.lock().unwrap().retain(|url| *url != server.url);
        server
    }

    pub async fn replace(&mut self, number: usize) {
        self.servers[number] = self.launch(number).await;
    }

    async fn launch(&self, number: usize) -> Server {
        let mut flags = vec!["--economy=economy.toml".to_owned(), "--rate-limit=0".to_owned()];
        match &self.backends {
            Some(backends) => flags.extend([
                format!("--database={}", backends.postgres_links[number].url),
                format!("--redis={}", backends.redis_links[number].url),
            ]),
            None => flags.push(format!("--database={}", self.database)),
        }
        let server =
            Server::start(program_for_a_full_disk().current_dir(&self.folder), &flags).await;
        self.balancer.0.lock().unwrap().push(server.url.clone());
        server
    }
}
