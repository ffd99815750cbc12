//! The economy that the client holds, which it may be too old to read.

use std::{slice, sync::Arc};

use statledger_shared::{Economy, RULES_LEVEL, Rules};

use crate::{
    json::{from_value, parse},
    state::State,
};

pub(crate) struct Rulebook {
    /// `None` if the rules have a higher level than this release knows.
    economy: Option<Arc<Economy>>,
    version: Option<i64>,
    since_ms: Option<i64>,
    /// Known also for rules that are too new, since their commands are stamped all the same.
    pub offline_ms: i64,
}

impl Rulebook {
    /// The level comes first: rules of a higher one may well parse, and then mean something else.
    pub fn parse(text: &str) -> Option<Self> {
        let json = parse(text);
        let level = &json["level"];
        let readable = level.is_null() || level.as_i64().is_some_and(|it| it <= RULES_LEVEL);
        Some(Self {
            economy: if readable { Some(Arc::new(from_value(&json)?)) } else { None },
            version: json["version"].as_i64(),
            since_ms: json["since_ms"].as_i64(),
            offline_ms: json["offline_ms"].as_i64().unwrap_or(0),
        })
    }

    pub fn rules(&self) -> Option<Rules<'_>> {
        Some(Rules::new(slice::from_ref(self.economy.as_ref()?)))
    }

    pub fn is_named_by(&self, state: &State) -> bool {
        state.economy_since_ms().is_some() && !self.differs_from(state)
    }

    /// Whether the state is under other rules than these. After a database has been restored, those
    /// may have a lower version, or the same version with another time of publication.
    pub fn differs_from(&self, state: &State) -> bool {
        let times = self.since_ms.zip(state.economy_since_ms());
        self.version != Some(state.economy) || times.is_some_and(|(held, named)| held != named)
    }
}
