//! Replacing old receipts with their sums.

pub mod pruner;
pub mod queries;
