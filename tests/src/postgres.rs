//! A PostgreSQL of a test's own, which it may configure or crash.

use std::env;
use std::ops::{Deref, DerefMut};

use statledger_services as services;

use crate::setup::service;
use crate::wait::until_ready;
use crate::{eventually, run, sql};

/// Adds to [`services::Postgres`] what has to be awaited.
pub struct Postgres(services::Postgres);

impl Postgres {
    /// Makes its data folder, with the default settings. It runs once it is started.
    pub async fn create() -> Self {
        let postgres = Self::empty();
        run(&mut postgres.initdb().into()).await.succeeded();
        postgres
    }

    /// Starts it with flags such as `--fsync=off`, and waits until it takes connections.
    pub async fn start(&mut self, flags: &[&str]) {
        until_ready("PostgreSQL", self.spawn(flags).unwrap()).await;
    }

    /// Starts a copy that follows this one.
    pub async fn start_standby(&self) -> Self {
        let mut standby = Self::empty();
        run(&mut standby.basebackup(self).into()).await.succeeded();
        standby.start(&["--wal_retrieve_retry_interval=100ms"]).await;
        standby
    }

    /// Starts a standby, and returns once that has all that was committed and each commit waits for it.
    pub async fn start_synchronous_standby(&self) -> Self {
        let standby = self.start_standby().await;
        self.set("synchronous_standby_names", "*").await;
        let states = "SELECT sync_state FROM pg_stat_replication";
        eventually("the standby is synchronous", async || self.sql(states).await == ["sync"]).await;
        // A backend heeds the setting only after the checkpointer has.
        self.sql("CHECKPOINT").await;
        self.sql("COMMENT ON DATABASE postgres IS 'replicated'").await;
        standby
    }

    pub async fn promote(&self) {
        assert_eq!(self.sql("SELECT pg_promote()::text").await, ["true"]);
    }

    /// Changes a setting while it runs.
    pub async fn set(&self, name: &str, value: &str) {
        self.sql(&format!("ALTER SYSTEM SET {name} = '{value}'")).await;
        self.sql("SELECT pg_reload_conf()::text").await;
    }

    pub async fn sql(&self, statement: &str) -> Vec<String> {
        sql(&self.url, statement).await
    }

    fn empty() -> Self {
        let bin = service("STATLEDGER_TEST_POSTGRES_BIN");
        Self(services::Postgres::new(bin.as_ref(), &env::temp_dir()).unwrap())
    }
}

impl Deref for Postgres {
    type Target = services::Postgres;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Postgres {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
