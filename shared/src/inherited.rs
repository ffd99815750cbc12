//! What a version of the economy takes over from those before it, and its own text does not say.

use serde::{Deserialize, Serialize};

use crate::{
    Amounts, Economy, Family, collections::BTreeMap, family::split_member, period::MovedPeriod,
    unchanged::Unchanged, values::is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Inherited {
    /// When the first version was published.
    pub(crate) first_ms: i64,
    pub(crate) stats: Renames,
    pub(crate) actions: Renames,
    pub(crate) moved: Vec<MovedPeriod>,
    /// By window, the end of a running opening that a version has moved it away from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub(crate) left_openings: Amounts,
    /// Only the server has earlier versions to judge by, so a client gets none of this.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "openapi", schema(ignore, value_type = Object))]
    pub(crate) unchanged: Unchanged,
}

impl Economy {
    /// These rules, published at `since_ms` as the version after `previous`. If that lacks its
    /// actions, they all count as changed.
    pub fn published(mut self, since_ms: i64, previous: Option<&Self>) -> Self {
        self.since_ms = since_ms;
        self.version = previous.map_or(1, |previous| previous.version + 1);
        let before = previous.map(|previous| previous.inherited.clone()).unwrap_or_default();
        let former = |name: &String, was: &Option<String>| Some((was.clone()?, name.clone()));
        let asked = self.stats.iter().filter_map(|(name, stat)| former(name, &stat.was));
        let asked = asked.chain(self.renamed_members()).collect();
        let is_listed = |stat: &str| self.has_stat(stat) && !self.is_combination(stat);
        let mut stats = before.stats.continued(self.version, asked, &is_listed);
        self.rename_combinations(&mut stats);
        let asked = self.actions.iter().filter_map(|(name, action)| former(name, &action.was));
        let is_action = |action: &str| self.actions.contains_key(action);
        self.inherited = Inherited {
            first_ms: previous.map_or(since_ms, |_| before.first_ms),
            stats,
            actions: before.actions.continued(self.version, asked.collect(), &is_action),
            moved: previous.map(|previous| self.move_periods(previous)).unwrap_or_default(),
            left_openings: previous.map(|before| self.leave_openings(before)).unwrap_or_default(),
            unchanged: previous.map(|before| Unchanged::between(before, &self)).unwrap_or_default(),
        };
        self
    }

    /// For a version that follows some which a jump of the clock dated in the future. Its periods go
    /// on from those of the version that was `in_force` before them.
    pub fn overtake(&mut self, in_force: Option<&Self>) {
        let in_force = in_force.filter(|economy| economy.since_ms <= self.since_ms);
        self.inherited.moved =
            in_force.map(|economy| self.move_periods(economy)).unwrap_or_default();
        self.inherited.left_openings =
            in_force.map(|economy| self.leave_openings(economy)).unwrap_or_default();
        self.inherited.unchanged = Unchanged::default();
        self.inherited.first_ms = self.inherited.first_ms.min(self.since_ms);
    }

    fn is_combination(&self, stat: &str) -> bool {
        let family = split_member(stat).and_then(|(family, _)| self.families.get(family));
        family.is_some_and(|family| !family.of.is_empty())
    }

    /// The former and the present name of each member that has a `was`.
    fn renamed_members(&self) -> impl Iterator<Item = (String, String)> {
        self.families.iter().flat_map(|(family, Family { members, .. })| {
            let full = move |member: &String| format!("{family}.{member}");
            members
                .iter()
                .filter_map(move |(name, member)| Some((full(member.was.as_ref()?), full(name))))
        })
    }

    /// Renames each combination of which this version renames a part.
    fn rename_combinations(&self, renames: &mut Renames) {
        let new =
            renames.after(self.version - 1).map(|rename| (rename.to.clone(), rename.from.clone()));
        let former: BTreeMap<_, _> = new.filter(|(to, _)| split_member(to).is_some()).collect();
        let combined = self.families.iter().filter(|(_, family)| !family.of.is_empty());
        for (family, Family { of, .. }) in combined.filter(|_| !former.is_empty()) {
            for member in self.members(family) {
                let part = |(part, of): (&str, &String)| {
                    let former =
                        former.get(&format!("{of}.{part}")).and_then(|name| split_member(name));
                    former.map_or(part, |(_, former)| former).to_owned()
                };
                let was = member.split('.').zip(of).map(part).collect::<Vec<_>>().join(".");
                if was != member {
                    let (from, to) = (format!("{family}.{was}"), format!("{family}.{member}"));
                    renames.0.push(Rename { version: self.version, from, to });
                }
            }
        }
    }

    /// What a caller means by this name of a stat, which may be a former one.
    pub fn stat_name<'a>(&'a self, name: &'a str) -> &'a str {
        if self.has_stat(name) { name } else { self.inherited.stats.meaning(name) }
    }

    /// What a caller means by this name of an action, which may be a former one.
    pub fn action_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.inherited.actions.meaning(name)
    }

    /// The present name of the action that had this name under an earlier version.
    pub fn action_since<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        self.inherited.actions.follow(name, version)
    }

    /// The present name of the stat or member that had this name under an earlier version.
    pub fn stat_since<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        self.inherited.stats.follow(name, version)
    }

    /// The name that a stat or a member had under an earlier version.
    pub fn former_stat_name<'a>(&'a self, name: &'a str, version: i64) -> &'a str {
        let renames = self.inherited.stats.after(version).rev();
        renames.fold(name, |name, step| if step.to == name { &step.from } else { name })
    }
}

/// Every rename so far, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(crate) struct Renames(Vec<Rename>);

/// `from` and `to` are equal where a former name came back into use for something new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(crate) struct Rename {
    version: i64,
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
    fn meaning<'a>(&'a self, name: &'a str) -> &'a str {
        match self.0.iter().rfind(|rename| rename.from == name || rename.to == name) {
            Some(last) => self.follow(&last.to, last.version),
            None => name,
        }
    }

    /// Adds the renames that a new version makes: those that its `was` keys ask for, and those back
    /// to a former name that it defines in place of the present one.
    fn continued(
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
