//! The processes and links that the faults hit.

use std::fs;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tempfile::TempDir;

use crate::prelude::*;

/// Which program a server is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Release {
    Last,
    This,
}

impl Release {
    pub fn economy(self) -> &'static str {
        match self {
            Self::Last => include_str!("released.toml"),
            Self::This => include_str!("economy.toml"),
        }
    }
}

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
    /// The release that the ledger began with, and whose economy it has.
    pub first: Release,
    folder: TempDir,
}

impl Deployment {
    pub async fn sqlite(first: Release) -> Self {
        let folder = TempDir::new().unwrap();
        let database = format!("sqlite://{}", folder.path().join("ledger.db").display());
        Self::start(1, first, database, None, folder).await
    }

    pub async fn cluster(first: Release) -> Self {
        let (mut postgres, redis) = (Postgres::create().await, Redis::start().await);
        postgres.start(&[]).await;
        let database = postgres.url.clone();
        let backends = Backends {
            postgres_links: vec![Proxy::start(&database).await, Proxy::start(&database).await],
            redis_links: vec![Proxy::start(&redis.url).await, Proxy::start(&redis.url).await],
            postgres,
            redis,
        };
        Self::start(2, first, database, Some(backends), TempDir::new().unwrap()).await
    }

    async fn start(
        servers: usize,
        first: Release,
        database: String,
        backends: Option<Backends>,
        folder: TempDir,
    ) -> Self {
        fs::write(folder.path().join("economy.toml"), first.economy()).unwrap();
        let balancer = Balancer::default();
        let mut deployment =
            Self { servers: Vec::new(), balancer, database, backends, first, folder };
        for number in 0..servers {
            let server = deployment.launch(number, first).await;
            deployment.servers.push(server);
        }
        deployment
    }

    /// Starts so many servers of this release at once. They share the links of the first ones.
    pub async fn add(&mut self, servers: usize) {
        let started = join_all((0..servers).map(|number| self.launch(number, Release::This))).await;
        self.servers.extend(started);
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
        self.servers[number] = self.launch(number, self.first).await;
    }

    async fn launch(&self, number: usize, release: Release) -> Server {
        let mut flags = vec!["--economy=economy.toml".to_owned(), "--rate-limit=0".to_owned()];
        match &self.backends {
            Some(backends) => flags.extend([
                format!("--database={}", backends.postgres_links[number].url),
                format!("--redis={}", backends.redis_links[number].url),
            ]),
            None => flags.push(format!("--database={}", self.database)),
        }
        let mut program = match release {
            Release::Last => released_program(),
            Release::This => program_for_a_full_disk(),
        };
        let server = Server::start(program.current_dir(&self.folder), &flags).await;
        self.balancer.0.lock().unwrap().push(server.url.clone());
        server
    }
}
