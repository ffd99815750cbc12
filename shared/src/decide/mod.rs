//! The middle step of the write path: `load` gives [`Facts`], [`decide`] turns them into
//! [`Effects`], and `commit` stores those.

mod facts;
mod judge;
mod needs;

use std::{collections::BTreeMap, sync::Arc};

use sha2::{Digest, Sha256};
use uuid::Uuid;

pub use self::facts::{
    Account, Effects, Facts, Known, Needs, PoolChange, Standing, Stock, StockHold, Stored, Write,
};
use self::judge::Judge;
use crate::{Actor, Command, MAX_AMOUNT, Player, PlayerId, Receipt, Refusal, RefusalCode, Rules};

/// Work on one player. With no commands it still ends the holds that are due.
#[derive(Clone, Debug)]
pub struct Request {
    pub player: PlayerId,
    /// Create the player if need be, as their own token does.
    pub create: bool,
    /// Run in order and judged one by one.
    pub commands: Vec<Command>,
    /// Erase the player, in this actor's name.
    pub erased_by: Option<Actor>,
}

impl Request {
    pub fn new(player: PlayerId, commands: Vec<Command>) -> Self {
        Self { player, create: false, commands, erased_by: None }
    }
}

/// What to tell the caller, once the effects are committed.
#[derive(Clone, Debug)]
pub struct Reply {
    /// One for each command.
    pub answers: Vec<Result<Answer, Rejection>>,
    /// The player after the last command. For an erasure, the player before it.
    pub player: Result<Arc<Player>, Rejection>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub receipt: Arc<Receipt>,
    pub replayed: bool,
}

/// Why a command got no receipt. Unlike a refusal, this is not stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    UnknownPlayer(PlayerId),
    PlayerErased(PlayerId),
    IdExpired(Uuid),
    IdReused(Uuid),
    VersionMismatch { version: i64 },
    UnknownReceipt(Uuid),
}

pub struct Decision {
    /// One for each request. One that lacks facts has run none of its commands.
    pub replies: Vec<Result<Reply, Needs>>,
    pub effects: Effects,
}

/// Judges the requests in order, each on top of those before it.
///
/// `secret` keeps derived ids unpredictable, so that no caller can occupy one first.
/// `roll(n)` is a uniformly random number in `0..n`.
pub fn decide<'r>(
    facts: Facts,
    requests: impl IntoIterator<Item = &'r Request>,
    rules: Rules,
    secret: Uuid,
    roll: &mut dyn FnMut(i64) -> i64,
) -> Decision {
    let mut judge =
        Judge { facts, rules, secret, roll, writes: BTreeMap::new(), pools: BTreeMap::new() };
    let replies = requests.into_iter().map(|request| judge.request(request)).collect();
    Decision { replies, effects: judge.into_effects() }
}

/// Equal for two commands with the same content. A collision only turns a 422 into a repeat.
pub fn fingerprint(content: &impl serde::Serialize) -> i64 {
    let hash = Sha256::digest(serde_json::to_vec(content).expect("a command has only text keys"));
    i64::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

/// The total of a pool or counter after an adjustment. `most` is what it could come back to: for
/// a pool that includes the stock that is out.
pub fn adjust_total(total: i64, most: i64, add: i64) -> Result<i64, Refusal> {
    let room = (MAX_AMOUNT - most).max(0);
    if -add > total {
        Err(RefusalCode::Insufficient.short(-add, total))
    } else if add > room {
        Err(RefusalCode::OverMax.short(add, room))
    } else {
        Ok((total + add).min(MAX_AMOUNT))
    }
}

/// Moves a player's horizon past an id that is pruned, if the id says that it is from before
/// `before_ms`. For any other this gives false, and the bare id must be kept.
pub fn expire(id: Uuid, before_ms: i64, horizon_ms: &mut i64) -> bool {
    let Some(made_ms) = made_at_ms(id).filter(|made_ms| *made_ms < before_ms) else { return false };
    *horizon_ms = (made_ms + 1).max(*horizon_ms);
    true
}

/// The instant in a version 7 id.
fn made_at_ms(id: Uuid) -> Option<i64> {
    (id.get_version_num() == 7).then(|| (id.as_u128() >> 80) as i64)
}
