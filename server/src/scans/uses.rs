//! Finding the uses of some actions in a period, without an index for that.
//!
//! A player's receipts are in the order of their arrival. So each history is read from its newest
//! end, and only as far back as the start of the period. A player who has been idle since then costs
//! one receipt, however long their history is.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, Kind, Outcome, PlayerId, Receipt, api::ReceiptFilter};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    queries::{self, HistoryEnd},
    walk::{PAGE_PLAYERS, Walk},
};
use crate::{
    commands::sources::Sources,
    error::{Error, Result},
    history::queries::{Direction, find_receipts},
};

/// Most players have done little since the period began, so their first query is a short one.
const FIRST_RECEIPTS: i64 = 32;
const FURTHER_RECEIPTS: i64 = 200;
/// A page ends once it has asked for so many receipts,
const PAGE_RECEIPTS: i64 = 1000;
/// or found so many uses. Their reversals are one group in a lane, behind which play waits.
const PAGE_USES: usize = 200;

/// The most actions that one search takes.
pub const MOST_ACTIONS: usize = 32;

/// The uses of some actions that arrived in one period.
#[derive(Clone, Serialize, Deserialize)]
pub struct Selection {
    /// At least one. Each may be a former name, or that of an action which has left the economy.
    pub actions: Vec<String>,
    pub since_ms: i64,
    /// Exclusive.
    pub until_ms: i64,
}

/// What a search for uses could and could not see.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    /// The present name of the first action.
    pub action: String,
    /// False if that action was removed, or is misspelt.
    pub in_economy: bool,
    /// The actions that are neither in the economy nor in a receipt that was found. In a complete
    /// result they are probably misspelt.
    pub unknown: BTreeSet<String>,
    /// Players whose pruned receipts may reach into the period. Uses among those are not found.
    pub pruned: i64,
    /// Players who are left out in part or whole, since their data is damaged.
    pub unreadable: i64,
}

/// An applied receipt that pays: the action's own, or for one with a hold its commit, or the sale of its parcel.
pub struct Use {
    pub receipt: Receipt,
    pub reversal: Option<Receipt>,
}

/// What one page found of one player.
pub struct PlayerUses {
    pub player: PlayerId,
    /// Newest first.
    pub uses: Vec<Use>,
    /// The holds that they started with the action, whether or not those have ended.
    pub holds: Vec<Uuid>,
}

/// The part of a history that is still to be read.
#[derive(Serialize, Deserialize)]
struct Unread {
    player: PlayerId,
    newest_seq: i64,
    pruned: Option<(i64, i64)>,
    is_begun: bool,
}

#[derive(Serialize, Deserialize)]
pub struct UseReader {
    selection: Selection,
    pub walk: Walk,
    pub coverage: Coverage,
    unread: Option<Unread>,
    /// The next players. A cursor leaves them out, and they are then read again.
    #[serde(skip)]
    ahead: VecDeque<HistoryEnd>,
}

impl UseReader {
    pub fn new(selection: Selection, economy: &Economy) -> Self {
        let present = || selection.actions.iter().map(|name| economy.action_name(name).to_owned());
        let unknown: BTreeSet<_> =
            present().filter(|action| !economy.actions.contains_key(action)).collect();
        let action = present().next().unwrap_or_default();
        let in_economy = !unknown.contains(&action);
        let coverage = Coverage { action, in_economy, unknown, ..Coverage::default() };
        Self { selection, walk: Walk::default(), coverage, unread: None, ahead: VecDeque::new() }
    }

    /// Whether the next page goes on with this player.
    pub fn is_within(&self, player: &PlayerId) -> bool {
        self.unread.as_ref().is_some_and(|unread| unread.player == *player)
    }

    /// No player comes twice in a page, but the last may be the first of the next.
    pub async fn page(&mut self, sources: &Sources) -> Result<Vec<PlayerUses>> {
        if self.unread.is_none() && self.ahead.is_empty() {
            let ends =
                queries::history_ends_after(&sources.database, self.walk.after(), PAGE_PLAYERS)
                    .await?;
            if ends.is_empty() {
                self.walk.end();
            }
            self.ahead = ends.into();
        }
        let (mut page, mut asked, mut uses) = (Vec::<PlayerUses>::new(), 0, 0);
        while asked < PAGE_RECEIPTS && uses < PAGE_USES {
            let Some(unread) = self.unread.take().or_else(|| self.next_player()) else { break };
            let size = if unread.is_begun { FURTHER_RECEIPTS } else { FIRST_RECEIPTS };
            asked += size;
            let player = unread.player.clone();
            let mut found = match self.read(sources, unread, size).await {
                Ok(found) => found,
                Err(error) => {
                    self.leave_out(&player, error)?;
                    continue;
                }
            };
            uses += found.uses.len();
            match page.last_mut().filter(|last| last.player == found.player) {
                Some(last) => {
                    last.uses.append(&mut found.uses);
                    last.holds.append(&mut found.holds);
                }
                None if found.uses.is_empty() && found.holds.is_empty() => {}
                None => page.push(found),
            }
        }
        Ok(page)
    }

    /// Goes on without a player whose data is damaged, and passes any other error on.
    pub fn leave_out(&mut self, player: &PlayerId, error: Error) -> Result<()> {
        let Error::Damaged(_) = error else { return Err(error) };
        tracing::warn!(%error, "a scan leaves a player out");
        self.unread.take_if(|unread| unread.player == *player);
        self.coverage.unreadable += 1;
        Ok(())
    }

    /// Passes over those who have been idle since before the period.
    fn next_player(&mut self) -> Option<Unread> {
        loop {
            let HistoryEnd { player, version, arrival_ms, pruned } = self.ahead.pop_front()?;
            self.walk.come_to(player.as_str());
            if arrival_ms.is_none_or(|arrival_ms| arrival_ms >= self.selection.since_ms) {
                return Some(Unread { player, newest_seq: version, pruned, is_begun: false });
            }
        }
    }

    /// Reads up to `size` receipts, and notes what is left of the history.
    async fn read(&mut self, sources: &Sources, unread: Unread, size: i64) -> Result<PlayerUses> {
        let Selection { since_ms, until_ms, .. } = self.selection;
        let (player, newest_seq) = (unread.player.clone(), unread.newest_seq);
        let (before, after) = (Some(newest_seq + 1), Some(newest_seq - size));
        let filter = ReceiptFilter { before, after, ..ReceiptFilter::default() };
        let known = sources.economies.known();
        let mut receipts = find_receipts(
            &sources.database,
            known.current(),
            &player,
            &filter,
            Direction::Older,
            size as usize,
        )
        .await?;
        let newest_version = receipts.first().map_or(0, |receipt| receipt.economy);
        let versions = sources.economies.reach(&sources.economies.at_least(newest_version)).await?;
        let economy = versions.current();

        let read = receipts.len() as i64;
        let is_past_period = receipts.iter().any(|receipt| receipt.arrival_ms() < since_ms);
        let actions: Vec<_> =
            self.selection.actions.iter().map(|name| economy.action_name(name)).collect();
        receipts.retain(|receipt| {
            let Some(named) = &receipt.detail.action else { return false };
            let action = economy.action_since(named, receipt.economy);
            let is_wanted = (since_ms..until_ms).contains(&receipt.arrival_ms())
                && receipt.outcome == Outcome::Applied
                && (matches!(receipt.kind, Kind::Action | Kind::Commit)
                    || receipt.kind == Kind::Accept && receipt.detail.hold.is_some())
                && actions.contains(&action);
            if is_wanted {
                self.coverage.unknown.remove(action);
            }
            is_wanted
        });
        let starts_hold =
            |receipt: &mut Receipt| receipt.kind == Kind::Action && receipt.detail.hold.is_some();
        let holds = receipts.extract_if(.., starts_hold).map(|receipt| receipt.id).collect();
        let mut reversals = match receipts.is_empty() {
            true => Default::default(),
            false => queries::reversals_of(&sources.database, &player, &receipts).await?,
        };

        let left = newest_seq - read;
        if !is_past_period && left > 0 {
            if read == size {
                self.unread = Some(Unread { newest_seq: left, is_begun: true, ..unread });
            } else {
                // A checkpoint has the time at which its last receipt was judged, and that may have
                // arrived later. With another `seq`, a prune has overtaken this scan.
                let is_before_period =
                    |(seq, at_ms)| seq == left && at_ms + economy.offline_ms < since_ms;
                self.coverage.pruned += i64::from(!unread.pruned.is_some_and(is_before_period));
            }
        }
        let with_reversal =
            |receipt: Receipt| Use { reversal: reversals.remove(&receipt.id), receipt };
        Ok(PlayerUses { player, uses: receipts.into_iter().map(with_reversal).collect(), holds })
    }
}
