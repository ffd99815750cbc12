//! Reading one page of the feed, and a reader's place in it.

use std::{
    fmt::{self, Debug},
    str::FromStr,
};

use serde::{Serialize, Serializer};
use statledger_shared::{Kind, Receipt};

use super::queries::{Entry, FeedStore, Listed, Listing};
use crate::error::{Error, Result};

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

/// As text, a later cursor sorts after an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// Of the last entry that the reader has passed.
    pub position: i64,
    /// Some bits of that entry. After a restore, or in another ledger, its position has other bits.
    check: u32,
}

impl Cursor {
    pub fn after(entry: Entry) -> Self {
        Self { position: entry.position, check: (entry.alias ^ entry.seq) as u32 }
    }

    /// Before the first entry of a feed that is trimmed up to this position.
    pub fn start(trimmed: i64) -> Self {
        Self { position: trimmed, check: 0 }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:015}-{:08x}", self.position, self.check)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(position, check): (&str, &str)| {
            let position = position.parse().ok()?;
            Some(Self { position, check: u32::from_str_radix(check, 16).ok()? })
        };
        // A cursor that was cut short would otherwise be taken for one that has expired.
        let cursor = text.split_once('-').filter(|_| text.len() == 24).and_then(parse);
        cursor.filter(|cursor| cursor.to_string() == text).ok_or("this is not a cursor of the feed")
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
