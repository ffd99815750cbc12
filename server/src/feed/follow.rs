//! Following all receipts of the ledger.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::{sync::Mutex, time::sleep};

use super::{
    filter::FeedFilter,
    page::{Cursor, FeedPage},
    queries_relay::Relay,
};
use crate::{
    database::Database,
    error::Result,
    tasks::{SharedQuery, to_the_end},
};

pub struct Feed {
    database: Database,
    relay: Arc<Relay>,
    /// Its answer is the feed's last position.
    relayed: SharedQuery<Result<i64>>,
    /// Pages are read one at a time, so that all readers together occupy one connection.
    turn: Arc<Mutex<()>>,
}

impl Feed {
    /// How often a reader who has reached the end looks for more.
    pub const POLL_EVERY: Duration = Duration::from_millis(200);

    pub fn new(database: &Database) -> Self {
        let (relay, relayed, turn) = Default::default();
        Self { database: database.clone(), relay, relayed, turn }
    }

    /// The next page. While that would be empty it reads on, until `patience` ends.
    pub async fn page(
        &self,
        after: Option<Cursor>,
        filter: &FeedFilter,
        limit: usize,
        patience: impl Future,
    ) -> Result<FeedPage> {
        // A reader who is far behind need not wait for the relay.
        let known_end = self.relayed.latest().and_then(|(_, end)| end.ok()).unwrap_or(0);
        if after.is_none_or(|after| after.position + limit as i64 > known_end) {
            self.relay().await?;
        }
        let (mut page, mut patience) = (self.read(after, filter, limit).await?, pin!(patience));
        while page.receipts.is_empty() {
            tokio::select! {
                biased;
                _ = &mut patience => break,
                () = sleep(Self::POLL_EVERY), if page.is_last => {}
                () = std::future::ready(()), if !page.is_last => {}
            }
            if !page.is_last || self.relay().await? > page.next.position {
                page = self.read(Some(page.next), filter, limit).await?;
            }
        }
        Ok(page)
    }

    /// Lists all that was committed before this call, and gives the last position.
    pub async fn relay(&self) -> Result<i64> {
        let (database, relay) = (self.database.clone(), self.relay.clone());
        self.relayed.fresh(async move { relay.run(&database).await }).await
    }

    /// A read that has started keeps its turn until it ends, also if its caller hangs up.
    async fn read(
        &self,
        after: Option<Cursor>,
        filter: &FeedFilter,
        limit: usize,
    ) -> Result<FeedPage> {
        let (database, filter) = (self.database.clone(), filter.clone());
        let turn = self.turn.clone().lock_owned().await;
        to_the_end(async move {
            let _turn = turn;
            FeedPage::read(&database, after, Some(&filter), limit).await
        })
        .await
    }
}
