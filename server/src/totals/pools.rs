//! Reading and adjusting pools. Players take from them on the write path.

use std::sync::Arc;

use statledger_shared::api::{Problem, TotalAdjustment, check_pool};

use super::{
    adjustments::{TotalAnswer, adjust},
    queries::{self, Total},
};
use crate::{database::Database, economy::current::Economies, error::Result};

pub struct Pools {
    database: Database,
    economies: Arc<Economies>,
}

impl Pools {
    pub fn new(database: &Database, economies: &Arc<Economies>) -> Self {
        Self { database: database.clone(), economies: economies.clone() }
    }

    pub async fn remaining(&self, name: &str) -> Result<i64, Problem> {
        let (now, versions) = self.economies.refresh().await?;
        check_pool(versions.current(), name)?;
        Ok(queries::pool_remaining(&self.database, name, now.game_ms()).await?)
    }

    /// The pool must have been published.
    pub async fn adjust(
        &self,
        name: &str,
        adjustment: &TotalAdjustment,
        actor: &str,
    ) -> Result<TotalAnswer> {
        adjust(&self.database, Total::Pool { name }, adjustment, actor).await
    }
}
