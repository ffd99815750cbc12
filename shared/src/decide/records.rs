//! What goes into a decision and what comes out.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use uuid::Uuid;

use super::{
    game_parcel::{GameParcel, ParcelUses},
    order::OrderRecord,
};
use crate::{
    base::{Actor, PlayerId},
    player::{Player, Receipt, Score},
};

/// One snapshot of the database.
#[derive(Clone, Debug, Default)]
pub struct Records {
    pub now_ms: i64,
    /// Every player who was asked for, also those who do not exist.
    pub players: BTreeMap<PlayerId, PlayerRecord>,
    /// Pools that are locked until the commit.
    pub pools: BTreeMap<String, Stock>,
    /// For the hash of each claim that was asked for, whether it is used.
    pub claims: BTreeMap<Uuid, bool>,
    /// The tags of these players. One who had none gets this with their write.
    pub tags: BTreeMap<PlayerId, String>,
    /// The player whom each of these tags stands for, if any.
    pub owners: BTreeMap<String, Option<PlayerId>>,
    /// Those from the game are locked until the commit.
    pub parcels: BTreeMap<Uuid, Option<ParcelRecord>>,
    /// The parcel that each of these codes is for.
    pub codes: BTreeMap<String, Option<Uuid>>,
    /// They are locked until the commit.
    pub orders: BTreeMap<String, Option<OrderRecord>>,
    /// How many parcels the game has sent to all players.
    pub parcels_to_all: i64,
    /// Whether the effects commit all or nothing, as work that spans rows requires.
    pub atomic: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PlayerRecord {
    pub status: PlayerStatus,
    /// Version 7 ids from before this instant were pruned without a trace.
    pub horizon_ms: i64,
    /// Of the ids that the requests name, those that are taken.
    pub receipts: BTreeMap<Uuid, ReceiptLookup>,
    /// Of the ids that the requests name, those that were reversed.
    pub reversed: BTreeSet<Uuid>,
}

#[derive(Clone, Debug, Default)]
pub enum PlayerStatus {
    #[default]
    Absent,
    Active(Arc<Player>),
    Erased,
    /// The name is an account's, and stands for this guest.
    Linked(PlayerId),
}

impl PlayerStatus {
    pub fn active(&self, id: &PlayerId) -> Result<&Arc<Player>, CommandError> {
        match self {
            Self::Absent => Err(CommandError::UnknownPlayer(id.clone())),
            Self::Active(player) => Ok(player),
            Self::Erased => Err(CommandError::PlayerErased(id.clone())),
            Self::Linked(guest) => Err(CommandError::StandsFor(guest.clone())),
        }
    }
}

#[derive(Clone, Debug)]
pub enum ParcelRecord {
    /// The rest is in this player's hold.
    FromPlayer(PlayerId),
    FromGame(Arc<GameParcel>),
}

/// What the database has for an id that is taken.
#[derive(Clone, Debug)]
pub enum ReceiptLookup {
    Stored(StoredReceipt),
    Pruned,
}

impl ReceiptLookup {
    /// The receipt with this id, given what the database has for it and the player's horizon.
    pub fn find(
        lookup: Option<&Self>,
        id: Uuid,
        horizon_ms: i64,
    ) -> Result<Option<StoredReceipt>, CommandError> {
        match lookup {
            Some(Self::Stored(stored)) => Ok(Some(stored.clone())),
            None if made_at_ms(id).is_none_or(|at_ms| at_ms >= horizon_ms) => Ok(None),
            Some(Self::Pruned) | None => Err(CommandError::IdExpired(id)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct StoredReceipt {
    pub receipt: Arc<Receipt>,
    pub fingerprint: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Stock {
    pub remaining: i64,
    /// Players whose holds on this pool are due and have not ended yet.
    pub lapsed: BTreeSet<PlayerId>,
}

/// Why a request has run none of its commands, and must be decided again.
#[derive(Clone, Debug)]
pub enum Undecided {
    Lacks(MissingRecords),
    TooLong,
}

/// What a request needs in an atomic snapshot, besides its own player.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MissingRecords {
    pub pools: BTreeSet<String>,
    pub players: BTreeSet<PlayerId>,
    /// Claims, by their hashes.
    pub claims: BTreeSet<Uuid>,
    pub tags: BTreeSet<PlayerId>,
    pub owners: BTreeSet<String>,
    pub parcels: BTreeSet<Uuid>,
    pub codes: BTreeSet<String>,
    pub orders: BTreeSet<String>,
}

impl MissingRecords {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn extend(
        &mut self,
        Self { pools, players, claims, tags, owners, parcels, codes, orders }: Self,
    ) {
        self.pools.extend(pools);
        self.players.extend(players);
        self.claims.extend(claims);
        self.tags.extend(tags);
        self.owners.extend(owners);
        self.parcels.extend(parcels);
        self.codes.extend(codes);
        self.orders.extend(orders);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Sorted by player, which is the order in which their rows are locked.
    pub writes: Vec<Write>,
    /// Empty unless the records were atomic.
    pub pools: BTreeMap<String, PoolChange>,
    /// The hashes of the claims that are now used. Empty unless the records were atomic.
    pub claims: BTreeSet<Uuid>,
    /// What to add to the uses of the game's parcels. Empty likewise.
    pub parcel_uses: BTreeMap<Uuid, ParcelUses>,
    /// Empty likewise.
    pub orders: BTreeMap<String, OrderRecord>,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub player: PlayerId,
    /// The write wins only if the player is still at this version, 0 for one who did not exist.
    pub read_version: i64,
    /// The player at that version.
    pub read: Option<Arc<Player>>,
    /// It also needs this horizon unchanged, in case the receipts were read after a prune.
    pub horizon_ms: i64,
    pub version: i64,
    /// What the name stands for after the write, so never `Absent`.
    pub status: PlayerStatus,
    pub erased_by: Option<Actor>,
    pub receipts: Vec<StoredReceipt>,
    /// All the stock that the player now holds, if that has changed.
    pub stock_holds: Option<Vec<StockHold>>,
}

impl Write {
    /// The scores that the leaderboards have not been told yet.
    pub fn new_scores(&self) -> impl Iterator<Item = (&String, &Score)> {
        let scores = self.state().into_iter().flat_map(|player| &player.scores);
        scores.filter(|(board, score)| {
            self.read.as_ref().and_then(|it| it.scores.get(*board)) != Some(score)
        })
    }

    pub fn state(&self) -> Option<&Player> {
        match &self.status {
            PlayerStatus::Active(player) => Some(player),
            PlayerStatus::Absent | PlayerStatus::Erased | PlayerStatus::Linked(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StockHold {
    pub hold: Uuid,
    pub pool: String,
    pub amount: i64,
    pub expires_at_ms: i64,
}

impl StockHold {
    pub fn all_of(player: &Player) -> Vec<Self> {
        let holds = player.holds.iter().flat_map(|hold| {
            hold.take.iter().map(|(pool, &amount)| Self {
                hold: hold.id,
                pool: pool.clone(),
                amount,
                expires_at_ms: hold.expires_at_ms,
            })
        });
        holds.collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolChange {
    pub remaining: i64,
    /// Stock kept by players who were erased, which an audit can no longer find with them.
    pub erased: i64,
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
    /// The request may store no more refusals.
    TooManyRefusals,
    /// The commands before it have used up the request's steps.
    TooMuchWork,
    /// The name is a linked account's, or the guest is no longer that of the account which was named.
    /// The server then tries again with this player.
    StandsFor(PlayerId),
    /// The token is a guest's, who has been linked since.
    TokenRevoked,
    /// For what gets no receipt. Any other command of a frozen player is refused.
    Frozen,
    /// A transfer names one player by both of their names.
    SamePlayer,
    AccountInUse,
    AlreadyLinked,
    NotLinked,
    /// The order needs nothing of this kind. No caller hears it.
    NothingDue,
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
