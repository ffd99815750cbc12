//! The middle step of the write path: `load` gives [`Records`], [`decide`] turns them into
//! [`Effects`], and `commit` stores those.

mod context;
mod journal;
mod judge;
mod records;

use std::sync::Arc;

use sha2::{Digest, Sha256};
use uuid::Uuid;

pub(crate) use self::context::Context;
pub use self::records::{
    Effects, MissingRecords, PlayerRecord, PlayerStatus, PoolChange, ReceiptLookup, Records, Stock,
    StockHold, StoredReceipt, Write,
};
use self::{journal::Journal, judge::Judge};
use crate::{Actor, Command, MAX_AMOUNT, Player, PlayerId, Receipt, Refusal, RefusalCode, Rules};

/// Work on one player. With no commands it still ends the holds that are due.
#[derive(Clone, Debug)]
pub struct Request {
    pub player: PlayerId,
    pub credential: Credential,
    /// Create the player if need be. Their own token always does.
    pub create: bool,
    /// Run in order.
    pub commands: Vec<Command>,
    pub batch: Batch,
    /// Erase the player, in this actor's name.
    pub erased_by: Option<Actor>,
    pub refusals: Refusals,
}

impl Request {
    pub fn new(player: PlayerId, commands: Vec<Command>) -> Self {
        let (batch, refusals) = (Batch::Separate, Refusals::Stored);
        let (credential, create) = (Credential::Key, false);
        Self { player, credential, create, commands, batch, erased_by: None, refusals }
    }
}

/// The kind of credential that a request or a read comes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    /// Also stands for the server's own work.
    Key,
    /// A player's token that is not a guest's.
    Account,
    Guest,
}

impl Credential {
    pub fn is_player(self) -> bool {
        self != Self::Key
    }

    /// A link ends the guest's tokens, since each was a password that could not be changed.
    pub fn check(self, status: &PlayerStatus) -> Result<(), CommandError> {
        match status {
            PlayerStatus::Active(player) if self == Self::Guest && player.account.is_some() => {
                Err(CommandError::TokenRevoked)
            }
            _ => Ok(()),
        }
    }
}

/// Whether a request may store refusals. Where it may not, it stops at the first one: that command
/// and all after it are rejected as [`CommandError::TooManyRefusals`].
///
/// The commands before it stand. Otherwise a player could undo a bad roll by making the next
/// command fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusals {
    Stored,
    StoredUnlessFrozen,
    NotStored,
}

/// How the commands of one request depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    /// Each is judged on its own.
    Separate,
    /// All are applied, or none.
    Atomic,
    /// An atomic batch of which a command was malformed, so none is applied.
    Spoiled,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Secrets {
    /// The ledger's own. It keeps derived ids unpredictable, so that no caller can occupy one
    /// first, and it keys the hashes of claims.
    pub ids: Uuid,
    /// Random, and the same for every attempt at one group of requests. Each roll derives from it.
    pub dice: [u8; 32],
}

impl Secrets {
    fn claim(&self, text: &str) -> Uuid {
        Uuid::new_v5(&self.ids, format!("Claim\n{text}").as_bytes())
    }
}

/// What to tell the caller, once the effects are committed.
#[derive(Clone, Debug)]
pub struct Reply {
    /// One for each command.
    pub answers: Vec<Result<Answer, CommandError>>,
    /// The player after the last command. For an erasure, the player before it.
    pub player: Result<Arc<Player>, CommandError>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub receipt: Arc<Receipt>,
    pub replayed: bool,
}

/// Why a command got no receipt. Unlike a refusal, this is not stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandError {
    UnknownPlayer(PlayerId),
    PlayerErased(PlayerId),
    IdExpired(Uuid),
    IdReused(Uuid),
    VersionMismatch {
        version: i64,
    },
    UnknownReceipt(Uuid),
    /// See [`Refusals`].
    TooManyRefusals,
    /// The name is a linked account's. The server then tries again with this guest.
    StandsFor(PlayerId),
    /// See [`Credential::check`].
    TokenRevoked,
    /// For what gets no receipt. Any other command of a frozen player is refused.
    Frozen,
    /// A transfer names one player by both of their names.
    SamePlayer,
    AccountInUse,
    AlreadyLinked,
}

pub struct Decision {
    /// One for each request. One that lacks facts has run none of its commands.
    pub replies: Vec<Result<Reply, MissingRecords>>,
    pub effects: Effects,
}

/// Judges the requests in order, each on top of those before it.
pub fn decide<'r>(
    records: Records,
    requests: impl IntoIterator<Item = &'r Request>,
    rules: Rules,
    secrets: Secrets,
) -> Decision {
    let mut judge = Judge::new(Journal::new(records), rules, secrets);
    let replies = requests.into_iter().map(|request| judge.request(request)).collect();
    Decision { replies, effects: judge.journal.into_effects() }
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
pub fn made_at_ms(id: Uuid) -> Option<i64> {
    (id.get_version_num() == 7).then(|| (id.as_u128() >> 80) as i64)
}
