//! Reading and adjusting pools. Players take from them on the write path.

use std::sync::Arc;

use super::{Economies, Result, TotalAdjustment, TotalAnswer};
use crate::store::{Database, Total};

pub struct Pools {
    database: Database,
    economies: Arc<Economies>,
}

impl Pools {
    pub(super) fn new(database: &Database, economies: &Arc<Economies>) -> Self {
        Self { database: database.clone(), economies: economies.clone() }
    }

    /// `None` if the economy has no such pool.
    pub async fn remaining(&self, name: &str) -> Result<Option<i64>> {
        let (now, versions) = self.economies.refresh().await?;
        if !versions.current().pools.contains_key(name) {
            return Ok(None);
        }
        Ok(Some(self.database.pool_remaining(name, now.game_ms()).await?))
    }

    /// The pool must have been published.
    pub async fn adjust(&self, name: &str, adjustment: TotalAdjustment) -> Result<TotalAnswer> {
        adjustment.run(&self.database, Total::Pool { name }).await
    }
}
