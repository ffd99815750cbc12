//! Reading one page of the feed, and a reader's place in it.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};
use statledger_shared::Receipt;

use super::{
    filter::FeedFilter,
    queries::{Entry, FeedStore, Listed, Listing},
};
use crate::error::{Error, Result};

/// The most receipts that one page looks through for those that its filter wants.
const SEARCHED_RECEIPTS: usize = 5000;
/// How many of them one query reads.
const SEARCHED_AT_ONCE: usize = 500;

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
        filter: Option<&FeedFilter>,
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
                if entries.first().is_none_or(|entry| !next.is_after(*entry)) {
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
                    Listed::Receipt(one) => match filter {
                        Some(filter) if !filter.wants(&one).await? => {}
                        _ => receipts.push((next, *one)),
                    },
                    Listed::Withdrawn => {}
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
        // After a restore the same player's same `seq` may take the position again, but later.
        let check = entry.alias ^ entry.seq ^ entry.arrived_ms;
        Self { position: entry.position, check: check as u32 }
    }

    /// Readers have stored cursors of format 2, whose bits leave the time out.
    fn is_after(self, entry: Entry) -> bool {
        [entry, Entry { arrived_ms: 0, ..entry }].map(Self::after).contains(&self)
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
