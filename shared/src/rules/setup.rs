//! What the rules work with besides a player.

use std::sync::Arc;

use uuid::Uuid;

use super::meter::Meter;
use crate::economy::Economy;

#[derive(Clone, Copy)]
pub(crate) struct Setup<'e> {
    /// Oldest first. The last is the current one.
    pub versions: &'e [Arc<Economy>],
    pub meter: Meter<'e>,
    pub runs: Runs,
    /// The player's own secret, from which the ids of their instances follow.
    pub salt: Uuid,
    pub waiver: Waiver,
}

/// The rules that do not hold while an order is granted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "decide"), allow(dead_code))]
pub(crate) enum Waiver {
    #[default]
    None,
    Max,
    /// Also `requires`, `when`, `limit` and `cooldown`, as when support grants it.
    All,
}

/// What becomes of automatic actions.
#[derive(Clone, Copy)]
pub enum Runs {
    /// They run without their dice, as reads and predictions show them.
    Unrolled,
    /// The result is stored, or nobody hears of it.
    Rolled(RunDice),
    /// None runs. This is for a question to which they make no difference.
    Skipped,
}

/// The dice of one player's automatic actions.
#[derive(Clone, Copy)]
pub struct RunDice {
    pub seed: [u8; 32],
    /// A number in `0..below`, from the seed, the number of the run and that of the roll.
    pub roll: fn(&[u8; 32], [i64; 2], below: i64) -> i64,
}
