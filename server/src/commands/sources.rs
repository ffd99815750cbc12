//! What the features above the write path work with.

use std::sync::Arc;

use super::write_path::WritePath;
use crate::{
    database::Database, economy::current::Economies, metrics::Metrics, records::players::Players,
};

#[derive(Clone)]
pub struct Sources {
    pub database: Database,
    pub players: Arc<Players>,
    pub economies: Arc<Economies>,
    pub writes: Arc<WritePath>,
    pub metrics: Arc<Metrics>,
}
