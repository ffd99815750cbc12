//! Folding old receipts into checkpoints, and forgetting the old ids of counts.

use std::time::Duration;

use statledger_shared::{Receipt, decide::expire};
use uuid::Uuid;

use super::queries::{self, History, Pruning};
use crate::{
    database::Database,
    error::{Error, Result},
    feed::{queries::trim_feed, queries_relay::Relay},
    pacing::Pacer,
};

/// The size of a transaction follows the machine, so that it takes about this long. A command may
/// have to wait for one.
const TRANSACTION_TIME: Duration = Duration::from_millis(60);
const FEWEST_RECEIPTS: usize = 256;
const MOST_RECEIPTS: usize = 16_384;
/// A transaction has room for at least so many receipts of each of its players.
const RECEIPTS_EACH: usize = 16;

/// Prunes what is from before one instant. It needs no open `Ledger`.
pub struct Pruner {
    database: Database,
    before_ms: i64,
    pacer: Pacer,
    /// How many receipts the next transaction may take.
    size: usize,
    /// The last player who was looked at.
    after: String,
    /// Those up to there who may still have old receipts, in the order of their ids.
    waiting: Vec<History>,
}

/// What one step did.
#[derive(Default)]
pub struct Pruned {
    /// Players who are done with.
    pub players: usize,
    pub receipts: usize,
    /// For each history that was left as it is, what is wrong with it.
    pub damaged: Vec<Error>,
}

impl Pruner {
    pub async fn new(database: Database, older_than_ms: i64) -> Result<Self> {
        let before_ms = database.now().await?.game_ms() - older_than_ms;
        let (pacer, after, waiting) = Default::default();
        Ok(Self { database, before_ms, pacer, size: FEWEST_RECEIPTS, after, waiting })
    }

    /// Takes the next step through the players, or gives `None` after the last.
    pub async fn prune_receipts(&mut self) -> Result<Option<Pruned>> {
        if !self.waiting.is_empty() {
            return self.prune_waiting().await.map(Some);
        }
        self.waiting = queries::histories_after(&self.database, &self.after).await?;
        // The feed is trimmed first, so that it lists no receipt that is gone, and again at the end,
        // for an old timeout that was written and pruned meanwhile.
        if self.after.is_empty() || self.waiting.is_empty() {
            Relay::default().run(&self.database).await?;
            while self.pacer.write(trim_feed(&self.database, self.before_ms)).await.0? {}
        }
        let Some(last) = self.waiting.last() else { return Ok(None) };
        self.after = last.player.to_string();
        let seen = self.waiting.len();
        self.waiting.retain(|next| next.oldest.is_some_and(|(_, at_ms)| at_ms < self.before_ms));
        Ok(Some(Pruned { players: seen - self.waiting.len(), ..Pruned::default() }))
    }

    /// Says how many ids it forgot.
    pub async fn prune_count_ids(&mut self) -> Result<usize> {
        let (mut after, mut pruned) = ((String::new(), Uuid::nil()), 0);
        while let Some(last) = queries::end_of_id_page(&self.database, &after).await? {
            let write = queries::prune_count_ids(&self.database, &after, &last, self.before_ms);
            pruned += self.pacer.write(write).await.0?;
            after = last;
        }
        Ok(pruned)
    }

    /// This is one transaction, so the snapshot of a repeat has either its receipt or what makes its
    /// id expired.
    async fn prune_waiting(&mut self) -> Result<Pruned> {
        let players = self.waiting.len().min(self.size / RECEIPTS_EACH);
        let (histories, each) = (&self.waiting[..players], self.size / players);
        let mut receipts = queries::oldest_receipts(&self.database, histories, each).await?;
        let (mut steps, mut damaged) = (Vec::new(), Vec::new());
        for history in histories {
            let Some(oldest) = receipts.remove(history.player.as_str()) else { continue };
            match oldest.and_then(|oldest| self.fold(history, &oldest)) {
                Ok(step) => steps.extend(step),
                Err(error) => damaged.push(error),
            }
        }
        if !steps.is_empty() {
            let (stored, took) = self.pacer.write(queries::prune(&self.database, &mut steps)).await;
            let size = match took {
                _ if took < TRANSACTION_TIME / 2 => self.size * 2,
                _ if took < TRANSACTION_TIME => self.size + self.size / 8,
                _ => self.size - self.size / 4,
            };
            self.size = size.clamp(FEWEST_RECEIPTS, MOST_RECEIPTS);
            match stored {
                // A deadlock with a server. Nothing was written, and the players are still waiting.
                Err(Error::Conflict) => return Ok(Pruned::default()),
                stored => stored?,
            }
        }
        let count = |step: &Pruning| {
            step.from.oldest.map_or(0, |(first, _)| (step.checkpoint.seq + 1 - first) as usize)
        };
        let receipts = steps.iter().map(count).sum();
        steps.retain(|step| count(step) == each);
        let players_done = players - steps.len();
        self.waiting.splice(..players, steps.into_iter().map(Pruning::result));
        Ok(Pruned { players: players_done, receipts, damaged })
    }

    /// Adds the old ones among a player's oldest receipts to their checkpoint, if there are any.
    fn fold(&self, history: &History, oldest: &[Receipt]) -> Result<Option<Pruning>> {
        // By arrival, since the answer to a command that was made offline may still be on its way.
        let is_old = |receipt: &&Receipt| receipt.arrival_ms() < self.before_ms;
        let old = &oldest[..oldest.iter().take_while(is_old).count()];
        let (mut checkpoint, mut horizon_ms) = (history.checkpoint()?, history.horizon_ms);
        let mut kept_ids = Vec::new();
        for receipt in old {
            // Folding a damaged history would destroy the evidence.
            if let Some(fault) = checkpoint.fold(receipt).first() {
                return Err(Error::Damaged(format!("{:?}: {fault}", history.player.as_str())));
            }
            if !expire(receipt.id, self.before_ms, &mut horizon_ms) {
                kept_ids.push(receipt.id);
            }
        }
        let ids = old.iter().map(|receipt| receipt.id).collect();
        let checkpoint = checkpoint.without_spent_members();
        let step = Pruning { from: history.clone(), horizon_ms, checkpoint, ids, kept_ids };
        Ok((!old.is_empty()).then_some(step))
    }
}
