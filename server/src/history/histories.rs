//! Players' histories: their receipts, and the timelines that are drawn from those.

use std::sync::Arc;

use statledger_shared::{
    Player, PlayerId, Receipt,
    api::{ReceiptFilter, ReceiptPage, cut_to_page},
    decide::{CommandError, Credential, ReceiptLookup},
};
use tokio::sync::{Mutex, Semaphore};
use uuid::Uuid;

use super::{
    queries::{self, Direction},
    timeline::{MAX_RECEIPTS, Timeline, TimelineSource},
};
use crate::{
    clock::DbNow, commands::sources::Sources, economy::queries::version_at, error::Result,
    lane::for_player, players::reads::Reads, records::player_row::PlayerRow, tasks::to_the_end,
};

/// The most receipts that one page looks through for those that its filter wants.
const SEARCHED_RECEIPTS: i64 = 5000;

pub struct Histories {
    sources: Sources,
    reads: Arc<Reads>,
    /// A player's lock is held while their history is read, so that one player's flood of reads
    /// occupies one connection. Players share the locks, which therefore never grow in number.
    read_locks: [Arc<Mutex<()>>; 64],
    /// Half of the connections for reads, so that histories leave room for keys and players.
    connections: Arc<Semaphore>,
}

impl Histories {
    pub fn new(sources: Sources, reads: Arc<Reads>) -> Self {
        let connections = Arc::new(Semaphore::new(sources.database.connections_for_long_reads()));
        Self { sources, reads, read_locks: std::array::from_fn(|_| Arc::default()), connections }
    }

    pub async fn receipts(
        self: &Arc<Self>,
        name: &PlayerId,
        credential: Credential,
        filter: ReceiptFilter,
        limit: usize,
    ) -> Result<ReceiptPage> {
        self.in_turn(name, |this, id| {
            let filter = filter.clone();
            async move { this.page(&id, credential, &filter, limit).await }
        })
        .await
    }

    pub async fn receipt(
        self: &Arc<Self>,
        name: &PlayerId,
        credential: Credential,
        receipt: Uuid,
    ) -> Result<Arc<Receipt>> {
        self.in_turn(name, |this, id| async move { this.find(&id, credential, receipt).await })
            .await
    }

    pub async fn timeline(self: &Arc<Self>, name: &PlayerId, stat: &str) -> Result<Timeline> {
        self.in_turn(name, |this, id| {
            let stat = stat.to_owned();
            async move { this.plot(&id, stat).await }
        })
        .await
    }

    /// A read that has started keeps its lock and its connection until it ends, also if its caller
    /// hangs up.
    async fn in_turn<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        self: &Arc<Self>,
        name: &PlayerId,
        read: impl Fn(Arc<Self>, PlayerId) -> F,
    ) -> Result<T> {
        let read = &read;
        let wait_and_read = |id| async move {
            let lock = for_player(&self.read_locks, &id).clone().lock_owned().await;
            let connection = self.connections.clone().acquire_owned().await;
            let read = read(self.clone(), id);
            to_the_end(async move {
                let _held = (lock, connection);
                read.await
            })
            .await
        };
        self.sources.players.follow(name, wait_and_read).await
    }

    async fn page(
        &self,
        id: &PlayerId,
        credential: Credential,
        filter: &ReceiptFilter,
        limit: usize,
    ) -> Result<ReceiptPage> {
        let (PlayerRow { checkpoint, .. }, player, _) =
            self.bring_up_to_date(id, credential).await?;
        let history =
            (checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.seq), player.version + 1);
        let direction = if filter.after.is_some() { Direction::Newer } else { Direction::Older };
        let (mut receipts, ahead) = self.search(id, history, filter, direction, limit).await?;
        receipts.sort_by_key(|receipt| -receipt.seq);
        let [newest, oldest] = [receipts.first(), receipts.last()].map(|r| r.map(|r| r.seq));

        // The page's own search says whether there is more ahead. What lies behind takes another.
        let (edge, back) = match direction {
            Direction::Older => {
                (filter.before.map(|seq| newest.unwrap_or(seq.saturating_sub(1))), Direction::Newer)
            }
            Direction::Newer => {
                (oldest.or(filter.after.map(|seq| seq.saturating_add(1))), Direction::Older)
            }
        };
        let mut behind = None;
        if let Some(seq) = edge {
            let (before, after) =
                if back == Direction::Older { (Some(seq), None) } else { (None, Some(seq)) };
            let beyond = ReceiptFilter { before, after, ..filter.clone() };
            let (found, further) = self.search(id, history, &beyond, back, 1).await?;
            behind = (!found.is_empty() || further.is_some()).then_some(seq);
        }
        let (next, previous) =
            if direction == Direction::Older { (ahead, behind) } else { (behind, ahead) };
        let mut reversed =
            queries::reversals_after(&self.sources.database, id, oldest.unwrap_or(i64::MAX))
                .await?;
        reversed.retain(|id, _| receipts.iter().any(|receipt| receipt.id == *id));
        Ok(ReceiptPage { receipts, next, previous, reversed, checkpoint })
    }

    /// Looks through a bounded stretch of the history, whose receipts lie strictly between `floor`
    /// and `ceiling`. Returns what it found, and the `seq` to go on from if there may be more.
    async fn search(
        &self,
        id: &PlayerId,
        (floor, ceiling): (i64, i64),
        filter: &ReceiptFilter,
        direction: Direction,
        limit: usize,
    ) -> Result<(Vec<Receipt>, Option<i64>)> {
        let after = Some(filter.after.unwrap_or(floor).max(floor));
        let before = Some(filter.before.unwrap_or(ceiling).min(ceiling));
        let mut stretch = ReceiptFilter { after, before, ..filter.clone() };
        // Receipts are numbered without gaps, so a range of `seq` is a number of rows.
        let last_searched = match direction {
            Direction::Older => {
                let last = filter.before.unwrap_or(ceiling).clamp(0, ceiling) - SEARCHED_RECEIPTS;
                stretch.after = after.max(Some(last - 1));
                Some(last).filter(|last| *last > floor + 1)
            }
            Direction::Newer => {
                let last =
                    filter.after.unwrap_or(floor).max(floor).saturating_add(SEARCHED_RECEIPTS);
                stretch.before = before.min(Some(last.saturating_add(1)));
                Some(last).filter(|last| *last < ceiling - 1)
            }
        };
        let mut found = self.find_receipts(id, &stretch, direction, limit + 1).await?;
        let last_shown = cut_to_page(&mut found, limit).map(|last| last.seq);
        Ok((found, last_shown.or(last_searched)))
    }

    async fn find_receipts(
        &self,
        id: &PlayerId,
        filter: &ReceiptFilter,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Receipt>> {
        let Sources { database, economies, .. } = &self.sources;
        let versions = economies.known();
        queries::find_receipts(database, versions.current(), id, filter, direction, limit).await
    }

    async fn find(
        &self,
        player: &PlayerId,
        credential: Credential,
        id: Uuid,
    ) -> Result<Arc<Receipt>> {
        // The receipt is read first: if a prune has removed it, the horizon read next shows that.
        let lookup = queries::receipt(&self.sources.database, player, id).await?;
        let horizon_ms = self.bring_up_to_date(player, credential).await?.0.horizon_ms;
        let stored = ReceiptLookup::find(lookup.as_ref(), id, horizon_ms)?;
        Ok(stored.ok_or(CommandError::UnknownReceipt(id))?.receipt)
    }

    async fn plot(&self, id: &PlayerId, stat: String) -> Result<Timeline> {
        let (row, player, now) = self.bring_up_to_date(id, Credential::Key).await?;
        let read = async |before, stat, limit| {
            let after = Some(row.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.seq));
            let filter =
                ReceiptFilter { after, before: Some(before), stat, ..ReceiptFilter::default() };
            self.find_receipts(id, &filter, Direction::Older, limit).await
        };
        let latest = read(player.version + 1, None, MAX_RECEIPTS).await?;
        let first_seq = latest.last().map_or(0, |receipt| receipt.seq);
        let earlier = read(first_seq, Some(stat.clone()), MAX_RECEIPTS + 1).await?;

        let mut wanted = self.sources.economies.at_least(now.economy.max(player.economy));
        wanted.add_player(&player);
        latest.iter().chain(&earlier).for_each(|receipt| wanted.add_since(receipt.economy));
        if let Some(checkpoint) = &row.checkpoint {
            wanted.add_since(version_at(&self.sources.database, checkpoint.at_ms).await?);
        }
        let versions = self.sources.economies.reach(&wanted).await?;
        let source = TimelineSource { player, latest, earlier, checkpoint: row.checkpoint };

        // With a large economy this would hold up the other requests of its thread.
        let plot = move || source.plot(&stat, &versions, now.game_ms());
        Ok(tokio::task::spawn_blocking(plot).await.expect("the rules do not panic"))
    }

    /// Writes the receipts that are due, and returns the row before them and the player after them.
    async fn bring_up_to_date(
        &self,
        id: &PlayerId,
        credential: Credential,
    ) -> Result<(PlayerRow, Arc<Player>, DbNow)> {
        let (now, row) = self.sources.players.read(id).await?;
        let (player, now) = self.reads.catch_up(id, &row.status, now, credential).await?;
        // A filter needs the names of the version that the latest receipt is under.
        self.sources.economies.observe(now).await?;
        Ok((row, player, now))
    }
}
