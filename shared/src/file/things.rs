//! What formulas read and actions change, to find out where the two meet.

use std::collections::BTreeSet;

use crate::family::split_member;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Thing<'a> {
    Stat(&'a str),
    /// A member of this family that only a command's arguments tell, or all of its members.
    AnyMember(&'a str),
    Timer(&'a str),
    Uses(&'a str),
}

impl<'a> Thing<'a> {
    pub fn stat(name: &'a str) -> Self {
        match split_member(name) {
            Some((family, member)) if member.contains('$') => Self::AnyMember(family),
            _ => Self::Stat(name),
        }
    }

    pub fn name(self) -> &'a str {
        let (Self::Stat(name) | Self::AnyMember(name) | Self::Timer(name) | Self::Uses(name)) =
            self;
        name
    }

    fn family(self) -> Option<&'a str> {
        match self {
            Self::Stat(name) => Some(split_member(name)?.0),
            Self::AnyMember(family) => Some(family),
            Self::Timer(_) | Self::Uses(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Things<'a> {
    all: BTreeSet<Thing<'a>>,
    /// Those of which `all` has a member.
    families: BTreeSet<&'a str>,
}

impl<'a> Things<'a> {
    pub fn iter(&self) -> impl Iterator<Item = Thing<'a>> {
        self.all.iter().copied()
    }

    /// Whether one of these may be that thing.
    pub fn meets(&self, thing: Thing) -> bool {
        match (thing, thing.family()) {
            (Thing::AnyMember(family), _) => self.families.contains(family),
            (_, Some(family)) if self.all.contains(&Thing::AnyMember(family)) => true,
            _ => self.all.contains(&thing),
        }
    }

    /// One of the others that may be one of these.
    pub fn shared<'o>(&self, others: &Things<'o>) -> Option<Thing<'o>> {
        others.iter().find(|thing| self.meets(*thing))
    }
}

impl<'a> Extend<Thing<'a>> for Things<'a> {
    fn extend<I: IntoIterator<Item = Thing<'a>>>(&mut self, things: I) {
        for thing in things {
            self.all.insert(thing);
            self.families.extend(thing.family());
        }
    }
}

impl<'a> FromIterator<Thing<'a>> for Things<'a> {
    fn from_iter<I: IntoIterator<Item = Thing<'a>>>(things: I) -> Self {
        let mut all = Self::default();
        all.extend(things);
        all
    }
}
