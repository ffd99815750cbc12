//! What formulas read and actions change, to find out where the two meet.

use std::collections::BTreeSet;

use crate::{
    base::{split_instance, split_member},
    economy::{Effect, TimerKind},
};

/// A part of a player.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable<'a> {
    Stat(&'a str),
    /// A member of this family that only a command's arguments tell, or all of its members.
    AnyMember(&'a str),
    /// A stat or a timer of some instance of this kind, or without one which instances there are.
    OfInstance(&'a str, &'a str),
    Timer(&'a str),
    Uses(&'a str),
}

impl<'a> Variable<'a> {
    pub fn stat(name: &'a str) -> Self {
        match split_member(name) {
            Some((kind, rest)) if rest.starts_with("$@") => {
                Self::OfInstance(kind, split_instance(name).2)
            }
            Some((family, member)) if member.contains('$') => Self::AnyMember(family),
            _ => Self::Stat(name),
        }
    }

    pub fn timer(name: &'a str) -> Self {
        split_member(name).map_or(Self::Timer(name), |_| Self::stat(name))
    }

    /// `None` if no formula can read what the effect changes.
    pub fn changed_by(effect: Effect, name: &'a str) -> Option<Self> {
        match effect {
            Effect::Add | Effect::Replace | Effect::Refill => Some(Self::stat(name)),
            Effect::Extend(TimerKind::Named) | Effect::Stop => Some(Self::timer(name)),
            Effect::Make => Some(Self::OfInstance(name, "")),
            Effect::Extend(TimerKind::Free) | Effect::Count => None,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Stat(name) | Self::AnyMember(name) | Self::Timer(name) | Self::Uses(name) => name,
            Self::OfInstance(name, "") | Self::OfInstance(_, name) => name,
        }
    }

    fn family(self) -> Option<&'a str> {
        match self {
            Self::Stat(name) => Some(split_member(name)?.0),
            Self::AnyMember(family) | Self::OfInstance(family, _) => Some(family),
            Self::Timer(_) | Self::Uses(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Variables<'a> {
    all: BTreeSet<Variable<'a>>,
    /// Those of which `all` has a member.
    families: BTreeSet<&'a str>,
}

impl<'a> Variables<'a> {
    pub fn iter(&self) -> impl Iterator<Item = Variable<'a>> {
        self.all.iter().copied()
    }

    /// Whether one of these may be that one.
    pub fn meets(&self, variable: Variable) -> bool {
        match (variable, variable.family()) {
            (Variable::AnyMember(family), _) => self.families.contains(family),
            // A stat changes by itself, or when its instance comes or goes.
            (Variable::OfInstance(kind, _), _)
                if self.all.contains(&Variable::OfInstance(kind, "")) =>
            {
                true
            }
            (Variable::OfInstance(kind, ""), _) => self.families.contains(kind),
            (_, Some(family)) if self.all.contains(&Variable::AnyMember(family)) => true,
            _ => self.all.contains(&variable),
        }
    }

    /// One of the others that may be one of these.
    pub fn shared<'o>(&self, others: &Variables<'o>) -> Option<Variable<'o>> {
        others.iter().find(|variable| self.meets(*variable))
    }
}

impl<'a> Extend<Variable<'a>> for Variables<'a> {
    fn extend<I: IntoIterator<Item = Variable<'a>>>(&mut self, variables: I) {
        for variable in variables {
            self.all.insert(variable);
            self.families.extend(variable.family());
        }
    }
}

impl<'a> FromIterator<Variable<'a>> for Variables<'a> {
    fn from_iter<I: IntoIterator<Item = Variable<'a>>>(variables: I) -> Self {
        let mut all = Self::default();
        all.extend(variables);
        all
    }
}
