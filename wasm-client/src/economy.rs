//! The economy that the client holds, which it may be too old to read.

use std::{slice, sync::Arc};

use statledger_shared::{Economy, RULES_LEVEL, Rules};

use crate::{
    json::{from_value, parse},
    state::State,
};

/// How rules that this release stored begin. Another release may have stored the same version in a
/// form that means something else now.
const STORED_START: &str = concat!(r#"{"stored_by":""#, env!("CARGO_PKG_VERSION"), r#"","#);

pub(crate) struct KnownEconomy {
    /// `None` if the rules have a higher level than this release knows.
    economy: Option<Arc<Economy>>,
    version: Option<i64>,
    since_ms: Option<i64>,
    is_stored_by_this_release: bool,
    /// Known also for rules that are too new, since their commands are stamped all the same.
    pub offline_ms: i64,
}

impl KnownEconomy {
    /// The level comes first: rules of a higher one may well parse, and then mean something else.
    pub fn parse(text: &str) -> Option<Self> {
        let json = parse(text);
        let level = &json["level"];
        let readable = level.is_null() || level.as_i64().is_some_and(|it| it <= RULES_LEVEL);
        Some(Self {
            economy: if readable { Some(Arc::new(from_value(&json)?)) } else { None },
            version: json["version"].as_i64(),
            since_ms: json["since_ms"].as_i64(),
            is_stored_by_this_release: text.starts_with(STORED_START),
            offline_ms: json["offline_ms"].as_i64().unwrap_or(0),
        })
    }

    /// What storage keeps of the server's JSON.
    pub fn to_store(text: &str) -> String {
        text.strip_prefix('{').map_or(text.into(), |rest| String::from(STORED_START) + rest)
    }

    pub fn rules(&self) -> Option<Rules<'_>> {
        Some(Rules::new(slice::from_ref(self.economy.as_ref()?)))
    }

    /// Whether rules from storage can be used for this state without being read again.
    pub fn serves(&self, state: &State) -> bool {
        self.is_stored_by_this_release && !self.differs_from(state)
    }

    /// Whether the state is under other rules than these. After a database has been restored, those
    /// may have a lower version, or the same version with another time of publication.
    pub fn differs_from(&self, state: &State) -> bool {
        self.version != Some(state.economy) || self.since_ms != state.economy_since_ms()
    }
}
