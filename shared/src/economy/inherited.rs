//! What a version of the economy takes over from those before it, and its own text does not say.

use serde::{Deserialize, Serialize};

use super::{leaderboard::BoardStart, periods::MovedPeriod};
use crate::base::{Amounts, BTreeMap, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Inherited {
    /// When the first version was published.
    pub(crate) first_ms: i64,
    pub(crate) stats: Renames,
    pub(crate) actions: Renames,
    /// Of kinds such as `gear`, and of their stats such as `gear.level`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) instances: Renames,
    pub(crate) moved: Vec<MovedPeriod>,
    /// By window, the end of a running opening that a version has moved it away from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub(crate) left_openings: Amounts,
    /// Only the server has earlier versions to judge by, so a client gets none of this.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "openapi", schema(ignore, value_type = Object))]
    pub(crate) unchanged: Unchanged,
    /// Nor does it get this.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(ignore, value_type = Object))]
    pub(crate) boards: BTreeMap<String, BoardStart>,
}

/// Since when each action has meant what it means now. A command that was made offline, before the
/// current version was published, keeps its time if neither its action nor anything that the action
/// reads has changed since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unchanged {
    /// When each earlier version that may still judge a command was published, newest first.
    pub earlier_ms: Vec<i64>,
    /// For each action that has changed since the oldest of those, when it last did.
    pub changed_ms: Amounts,
}

/// Every rename so far, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(crate) struct Renames(pub Vec<Rename>);

/// `from` and `to` are equal where a former name came back into use for something new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(crate) struct Rename {
    pub version: i64,
    pub from: String,
    pub to: String,
}

impl Renames {
    /// The renames that came after this version.
    pub fn after(&self, version: i64) -> impl DoubleEndedIterator<Item = &Rename> {
        self.0.iter().filter(move |rename| rename.version > version && rename.from != rename.to)
    }

    /// The present name of what had this name under `version`.
    pub fn follow<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        self.after(version).fold(name, |name, step| if step.from == name { &step.to } else { name })
    }

    /// The present name of whatever had this name last.
    pub fn meaning<'a>(&'a self, name: &'a str) -> &'a str {
        match self.0.iter().rfind(|rename| rename.from == name || rename.to == name) {
            Some(last) => self.follow(&last.to, last.version),
            None => name,
        }
    }

    /// Adds the renames that a new version makes: those that its `was` keys ask for, and those back
    /// to a former name that it defines in place of the present one.
    #[cfg(feature = "file")]
    pub fn continued(
        mut self,
        version: i64,
        asked: Vec<(String, String)>,
        is_defined: &dyn Fn(&str) -> bool,
    ) -> Self {
        let formers = self.0.iter().map(|rename| &rename.from).filter(|former| is_defined(former));
        let returned: Vec<_> = formers.map(|former| (former.clone(), former.clone())).collect();
        for (former, name) in asked.into_iter().chain(returned) {
            let present = self.meaning(&former);
            let from = match is_defined(present) {
                false => present,
                true if former == name && present != name => &name,
                true => continue,
            };
            self.0.push(Rename { version, from: from.into(), to: name });
        }
        self
    }
}
