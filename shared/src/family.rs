//! Families: many stats that are defined at once, and of which a player owns few.
//!
//! A member's name as a stat is its family's, a dot and its own, as in `item.potion`. No other stat
//! has a dot. In the rules a part of such a name may be an argument, as in `item.$it`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    Args, Argument, Economy, Formula, Meta, Overflow, collections::BTreeMap, values::is_default,
};

/// The most families in an `of`.
#[cfg(any(feature = "decide", feature = "file"))]
pub(crate) const MAX_PARTS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Family {
    /// For each member.
    pub max: Formula,
    pub overflow: Overflow,
    /// As for a stat.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow_written: bool,
    /// Empty for a family with `of`.
    pub members: BTreeMap<String, Member>,
    /// The families of which this one has a member for each combination.
    pub of: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Member {
    /// Its place among the members in the file, from 0.
    pub position: usize,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, Formula>,
    /// The name that the member had in an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

/// The family's name and the member's, if the stat is a member.
pub fn split_member(stat: &str) -> Option<(&str, &str)> {
    // Every amount that is read or written comes through here, and the searcher that `split_once`
    // sets up is made for long texts.
    let dot = stat.bytes().position(|byte| byte == b'.')?;
    Some((&stat[..dot], &stat[dot + 1..]))
}

/// The arguments that stand for parts of a name such as `pet.$egg.red`.
pub(crate) fn arguments_in(name: &str) -> impl Iterator<Item = &str> {
    name.split('.').filter_map(|part| part.strip_prefix('$'))
}

/// The name with each `$argument` replaced by the member that it names.
pub(crate) fn fill<'a>(name: &'a str, args: &Args) -> Cow<'a, str> {
    if args.is_empty() || name.bytes().all(|byte| byte != b'$') {
        return name.into();
    }
    // With room for a usual member, so that it seldom has to grow.
    let mut filled = String::with_capacity(name.len() + 32);
    let mut rest = name;
    loop {
        let (part, more) =
            split_member(rest).map_or((rest, None), |(part, more)| (part, Some(more)));
        filled += match part.strip_prefix('$').and_then(|name| args.get(name)) {
            Some(Argument::Text(member)) => member,
            _ => part,
        };
        let Some(more) = more else { break };
        filled.push('.');
        rest = more;
    }
    filled.into()
}

impl Economy {
    /// Whether the economy has this stat, on its own or as a member.
    pub fn has_stat(&self, stat: &str) -> bool {
        match split_member(stat) {
            Some((family, member)) => self.has_member(family, member),
            None => self.stats.contains_key(stat),
        }
    }

    /// Whether the stat is a member of this family, and in the economy.
    pub(crate) fn is_of(&self, family: &str, stat: &str) -> bool {
        split_member(stat).is_some_and(|(of, member)| of == family && self.has_member(of, member))
    }

    /// Every stat, and then every member of every family.
    pub fn stat_names(&self) -> Vec<String> {
        let members =
            |family: &String| combinations(std::slice::from_ref(family), &self.members(family));
        self.stats.keys().cloned().chain(self.families.keys().flat_map(members)).collect()
    }

    pub(crate) fn has_member(&self, family: &str, member: &str) -> bool {
        let Some(Family { members, of, .. }) = self.families.get(family) else { return false };
        if of.is_empty() {
            return members.contains_key(member);
        }
        let mut parts = member.split('.');
        of.iter().all(|family| parts.next().is_some_and(|part| self.has_member(family, part)))
            && parts.next().is_none()
    }

    /// The members' own names, in the order of the file.
    pub fn members(&self, family: &str) -> Vec<String> {
        let Some(Family { members, of, .. }) = self.families.get(family) else { return Vec::new() };
        let mut names = vec![String::new(); members.len()];
        for (name, member) in members {
            if let Some(place) = names.get_mut(member.position) {
                place.clone_from(name);
            }
        }
        let parts = of.iter().map(|family| self.members(family));
        parts.reduce(|firsts, seconds| combinations(&firsts, &seconds)).unwrap_or(names)
    }

    /// A stat's `max`, and its `overflow` if that is written. For a member they are its family's.
    pub fn bound(&self, stat: &str) -> Option<(&Formula, Option<Overflow>)> {
        Some(match split_member(stat) {
            Some((family, _)) => {
                let family = self.families.get(family)?;
                (&family.max, family.overflow.if_written(family.overflow_written))
            }
            None => {
                let stat = self.stats.get(stat)?;
                (&stat.max, stat.overflow.if_written(stat.overflow_written))
            }
        })
    }

    /// Amounts are given in the order of this key, which never depends on what a stat is called.
    pub(crate) fn giving_order(&self, stat: &str) -> (i64, usize) {
        let (group, member) = split_member(stat).unwrap_or((stat, ""));
        let Some(place) = self.max_order.get(group) else { return (0, 0) };
        let member = self.families.get(group).and_then(|family| family.members.get(member));
        (*place, member.map_or(0, |member| member.position))
    }

    /// Whether a cost in this stat buys something, which one that time gives back does not.
    pub fn is_currency(&self, stat: &str) -> bool {
        self.stats.get(stat).is_none_or(|stat| stat.regen.is_none() && stat.refill.is_none())
    }

    /// The number that a name such as `item.potion.price` stands for.
    pub(crate) fn number_of(&self, name: &str) -> Option<&Formula> {
        let (family, rest) = split_member(name)?;
        let (member, number) = split_member(rest)?;
        self.families.get(family)?.members.get(member)?.numbers.get(number)
    }
}

fn combinations(firsts: &[String], seconds: &[String]) -> Vec<String> {
    let with = |first| seconds.iter().map(move |second| format!("{first}.{second}"));
    firsts.iter().flat_map(with).collect()
}
