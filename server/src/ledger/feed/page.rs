//! Reading one page of the feed.

use statledger_shared::{Kind, Receipt};

use super::Cursor;
use crate::{
    ledger::{Error, Result},
    store::{FeedStore, Listed, Listing},
};

/// The most receipts that one page looks through for those that its filter wants.
const SEARCHED_RECEIPTS: usize = 5000;
/// How many of them one query reads.
const SEARCHED_AT_ONCE: usize = 500;

#[derive(Clone, Default)]
pub struct FeedFilter {
    pub action: Option<String>,
    pub kind: Option<Kind>,
    /// A stat that the receipt changes.
    pub stat: Option<String>,
}

impl FeedFilter {
    fn wants(&self, receipt: &Receipt) -> bool {
        let Self { action, kind, stat } = self;
        (action.is_none() || receipt.detail.action == *action)
            && kind.is_none_or(|kind| receipt.kind == kind)
            && stat.as_ref().is_none_or(|stat| receipt.changes.iter().any(|c| c.stat == *stat))
    }
}

pub struct FeedPage {
    /// Each with the cursor just after it.
    pub receipts: Vec<(Cursor, Receipt)>,
    pub next: Cursor,
    /// Nothing more could be seen after `next`.
    pub is_last: bool,
}

impl FeedPage {
    /// Up to `limit` receipts after the cursor, or without one the oldest.
    pub async fn read(
        store: &impl FeedStore,
        mut after: Option<Cursor>,
        filter: &FeedFilter,
        limit: usize,
    ) -> Result<Self> {
        let (mut receipts, mut searched) = (Vec::new(), 0);
        loop {
            // Without a filter the first query fills the page.
            let count = if searched == 0 { limit } else { SEARCHED_AT_ONCE };
            let Listing { trimmed, mut entries } =
                store.entries(after.map(|cursor| cursor.position), count).await?;
            let mut next = after.unwrap_or(Cursor::start(trimmed));
            if next.position != trimmed {
                if entries.first().is_none_or(|entry| Cursor::after(*entry) != next) {
                    return Err(Error::CursorExpired);
                }
                entries.remove(0);
            }
            let listed = store.look_up(&entries).await?;
            let is_last = listed.len() < count;
            for (entry, listed) in entries.into_iter().zip(listed) {
                if receipts.len() == limit {
                    return Ok(Self { receipts, next, is_last: false });
                }
                next = Cursor::after(entry);
                match listed {
                    Listed::Receipt(one) if filter.wants(&one) => receipts.push((next, *one)),
                    Listed::Receipt(_) | Listed::Withdrawn => {}
                    Listed::Pruned => return Err(Error::CursorExpired),
                }
            }
            (after, searched) = (Some(next), searched + count);
            if is_last || receipts.len() == limit || searched + SEARCHED_AT_ONCE > SEARCHED_RECEIPTS
            {
                return Ok(Self { receipts, next, is_last });
            }
        }
    }
}
