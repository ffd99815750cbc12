//! Names with dots: a member such as `item.potion` or `pet.$egg.$dye`, or a member's number.

use super::{
    Place, Vocabulary,
    names::{parameter, wrong},
};
use crate::{
    family::split_member,
    file::{
        Mistake,
        node::{Node, closest},
    },
    formula::Source,
};

impl Vocabulary<'_> {
    /// Checks a name that has a dot, and says whether it is a member or a member's number.
    pub(in crate::file) fn check_member(
        &self,
        name: &str,
        place: Place,
    ) -> Result<Source, Mistake> {
        let (family, rest) = split_member(name).unwrap_or((name, ""));
        self.exists(&["family"], family, name)?;
        let mut segments = rest.split('.').peekable();
        // One argument may stand for a whole combination.
        let first = segments.peek().and_then(|first| first.strip_prefix('$'));
        let is_whole =
            first.is_some_and(|first| family_of(first, place).is_ok_and(|of| of == family));
        let parts = if is_whole { vec![family] } else { self.parts(family) };
        for part in &parts {
            let Some(segment) = segments.next() else {
                return Err(wrong(format!(
                    "a member of `{family}` is written {family}.{}",
                    parts.join(".")
                )));
            };
            match segment
                .strip_prefix('$')
                .map(|argument| family_of(argument, place))
                .transpose()?
            {
                Some(of) if of == *part => {}
                Some(of) => {
                    return Err(wrong(format!(
                        "`{segment}` is a member of `{of}`, not of `{part}`"
                    )));
                }
                None => self.check_listed(part, segment)?,
            }
        }
        match (segments.next(), segments.next()) {
            (None, _) => Ok(Source::Stat),
            (Some(number), None) => self.check_number(family, number).map(|()| Source::Number),
            (Some(_), Some(_)) => Err(wrong(format!("`{name}` has too many parts"))),
        }
    }

    pub(in crate::file) fn family_size(&self, family: &str) -> i64 {
        let size = |part| self.listed(part).map_or(0, Node::size) as i64;
        self.parts(family).into_iter().map(size).fold(1, i64::saturating_mul)
    }

    /// The families in `of`, or else the family itself.
    fn parts<'n>(&'n self, family: &'n str) -> Vec<&'n str> {
        let of =
            self.definition("families", family).and_then(|family| family.child("of")?.items().ok());
        of.map_or(vec![family], |of| of.into_iter().filter_map(|part| part.text().ok()).collect())
    }

    fn listed(&self, family: &str) -> Option<Node<'_>> {
        self.definition("families", family)?.child("members")
    }

    fn check_listed(&self, family: &str, member: &str) -> Result<(), Mistake> {
        if self.listed(family).is_some_and(|listed| listed.child(member).is_some()) {
            return Ok(());
        }
        let mistake = wrong(format!("`{family}` has no member `{member}`"));
        Err(self.with_closest(mistake, member, || self.members(family)))
    }

    fn check_number(&self, family: &str, number: &str) -> Result<(), Mistake> {
        let has_it = |member: &Node| member.child(number).is_some();
        if !matches!(number, "meta" | "was") && self.members(family).iter().any(has_it) {
            return Ok(());
        }
        let mistake = wrong(format!("no member of `{family}` has a number `{number}`"));
        let numbers = || {
            self.members(family).into_iter().filter_map(|m| m.entries().ok()).flatten().collect()
        };
        Err(self.with_closest(mistake, number, numbers))
    }

    fn members(&self, family: &str) -> Vec<Node<'_>> {
        self.listed(family).and_then(|listed| listed.entries().ok()).unwrap_or_default()
    }

    /// Looking for a close name takes long in a large family, and few mistakes are shown.
    fn with_closest<'n>(
        &self,
        mistake: Mistake,
        typed: &str,
        known: impl Fn() -> Vec<Node<'n>>,
    ) -> Mistake {
        let known = if self.root.findings.is_full() { Vec::new() } else { known() };
        match closest(typed, known.iter().map(|node| node.key)) {
            Some(close) => mistake.help(format!("did you mean `{close}`?")),
            None => mistake,
        }
    }
}

/// The family of which this argument is a member.
pub(super) fn family_of<'a>(argument: &str, place: Place<'a>) -> Result<&'a str, Mistake> {
    let not_a_member = |_| wrong(format!("`${argument}` is a number, not a member of a family"));
    parameter(argument, place)?.text().map_err(not_a_member)
}
