//! What nearly every test uses.

pub use macro_rules_attribute::apply;
pub use serde_json::{Value, json};
pub use statledger_tests::*;

pub const RPG: &str = include_str!("../../../examples/rpg.toml");
pub const PUZZLE: &str = include_str!("../../../examples/puzzle.toml");

/// `points` starts at 10, and `spend` costs one.
pub const POINTS: &str = r#"
[stats.points]
initial = 10

[stats.spent]

[actions.spend]
cost = { points = 1 }
reward = { spent = 1 }
max_quantity = 5

[actions.splurge]
cost = { points = 100 }
"#;
