//! A reader's place in the feed.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

use crate::store::Entry;

/// As text, a later cursor sorts after an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// Of the last entry that the reader has passed.
    pub(super) position: i64,
    /// Some bits of that entry. After a restore, or in another ledger, its position has other bits.
    check: u32,
}

impl Cursor {
    pub(super) fn after(entry: Entry) -> Self {
        Self { position: entry.position, check: (entry.alias ^ entry.seq) as u32 }
    }

    /// Before the first entry of a feed that is trimmed up to this position.
    pub(super) fn start(trimmed: i64) -> Self {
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
