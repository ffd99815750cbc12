//! Whether a formula's names exist, and whether it may read them where it stands.

use crate::{
    base::split_member,
    economy::file::{
        definitions::Definitions,
        findings::Mistake,
        node::{Node, closest},
    },
    formula::{Operator, Source, Term},
};

/// Where a formula stands, which decides what it may read.
#[derive(Clone, Copy)]
pub(in crate::economy::file) enum Place<'a> {
    Value,
    /// In one of a stat's own keys.
    Stat,
    Action {
        table: Node<'a>,
        /// The `each` of the loot entry that it stands in.
        each: Option<Node<'a>>,
        /// In what the action gives, which a hold gives at its commit.
        at_commit: bool,
        /// Whether `random` is allowed.
        dice: bool,
    },
}

/// The names that can be used in one place.
pub(in crate::economy::file) struct Names<'a> {
    pub defined: Definitions<'a>,
    pub place: Place<'a>,
}

impl<'a> Names<'a> {
    /// Also tells values from stats. A mistake's span is still to be set.
    pub fn check(&self, term: &mut Term, text: &str) -> Result<(), Mistake> {
        let (source, name) = match term {
            Term::Apply(Operator::Random, _)
                if !matches!(self.place, Place::Action { dice: true, .. }) =>
            {
                let reason = "no price, condition or other rule may depend on the dice";
                return Err(wrong("`random` may stand only in a `reward` or a `set`").help(reason));
            }
            Term::Number(_) | Term::Apply(..) => return Ok(()),
            Term::Read(source, name) => (source, name),
        };
        if *source == Source::Argument
            && let Some((argument, _)) = split_member(name)
        {
            (*source, *name) = (Source::Stat, format!("{}.${name}", self.family_of(argument)?));
        }
        let name = name.as_str();
        match source {
            Source::Stat | Source::Number if split_member(name).is_some() => {
                *source = self.check_member(name)?
            }
            Source::Total | Source::Kinds => self.exists(&["family"], name, text)?,
            Source::Stat if self.defined.get("value", name).is_some() => *source = Source::Value,
            Source::Stat | Source::Number | Source::Value => {
                self.exists(&["stat", "value"], name, text).map_err(|mistake| match name {
                    _ if self.parameter(name).is_ok() => {
                        mistake.help(format!("`{name}` is an argument: write ${name}"))
                    }
                    "day" | "week" | "month" | "age" => mistake.help(format!("write {name}()")),
                    "true" | "false" => mistake.help("true is 1, and false is 0"),
                    _ => mistake,
                })?
            }
            Source::Argument => {
                if let Ok(family) = self.parameter(name)?.text() {
                    let help = format!(
                        "for how many the player has, write {family}.${name}, and for one of its numbers ${name}.price"
                    );
                    return Err(wrong(format!("`${name}` is a member, not a number")).help(help));
                }
            }
            Source::Uses => {
                self.exists(&["action"], name, text)?;
                if self.defined.get("action", name).and_then(|it| it.child("limit")).is_none() {
                    let mistake =
                        wrong(format!("`{name}` has no `limit`, so its uses are not counted"));
                    return Err(mistake.help("give it one, or count in a stat that it rewards"));
                }
            }
            Source::Elapsed if self.defined.get("timer", name).is_some() => {
                let mistake = wrong(format!("`{name}` is a timer, which knows only its end"));
                return Err(mistake.help(format!("write left({name})")));
            }
            Source::Elapsed => self.exists(&["window"], name, text)?,
            Source::During | Source::Left => self.exists(&["window", "timer"], name, text)?,
            Source::Day | Source::Week | Source::Month | Source::Age => {}
        }
        Ok(())
    }

    /// Fails unless the name is one of these kinds of thing. `text` is all of its formula.
    fn exists(&self, kinds: &[&str], name: &str, text: &str) -> Result<(), Mistake> {
        if kinds.iter().any(|kind| self.defined.get(kind, name).is_some()) {
            return Ok(());
        }
        let known = kinds.iter().flat_map(|kind| self.defined.to_suggest(kind));
        let is_unquoted =
            |known: &&str| known.split('-').any(|part| part == name) && text.contains(*known);
        let way = |found: &str| match found {
            "stat" | "value" => Some(format!("for its number, write {name} alone")),
            "window" | "timer" => {
                Some(format!("to ask whether it is running, write during({name})"))
            }
            "family" => Some(format!("write total({name}), or name a member as in {name}.potion")),
            "pool" | "counter" => Some("all players share it, so no formula can read it".into()),
            _ => None,
        };
        let help = match known.map(|node| node.key).find(is_unquoted) {
            Some(known) => format!("a name with a `-` goes between single quotes: '{known}'"),
            None => self.defined.advice(name, kinds, way),
        };
        Err(wrong(format!("there is no {} `{name}`", kinds.join(" or "))).help(help))
    }

    /// Checks a name that has a dot, and says whether it is a member or a member's number.
    pub fn check_member(&self, name: &str) -> Result<Source, Mistake> {
        let (family, rest) = split_member(name).unwrap_or((name, ""));
        self.exists(&["family"], family, name)?;
        let mut segments = rest.split('.').peekable();
        // One argument may stand for a whole combination.
        let first = segments.peek().and_then(|first| first.strip_prefix('$'));
        let is_whole =
            first.is_some_and(|first| self.family_of(first).is_ok_and(|of| of == family));
        let parts = if is_whole { vec![family] } else { self.defined.parts(family) };
        for part in &parts {
            let Some(segment) = segments.next() else {
                return Err(wrong(format!(
                    "a member of `{family}` is written {family}.{}",
                    parts.join(".")
                )));
            };
            match segment.strip_prefix('$').map(|argument| self.family_of(argument)).transpose()? {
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

    fn check_listed(&self, family: &str, member: &str) -> Result<(), Mistake> {
        if self.defined.listed(family).is_some_and(|listed| listed.child(member).is_some()) {
            return Ok(());
        }
        let mistake = wrong(format!("`{family}` has no member `{member}`"));
        Err(self.with_closest(mistake, member, || self.members(family)))
    }

    fn check_number(&self, family: &str, number: &str) -> Result<(), Mistake> {
        let has_it = |member: &Node| member.child(number).is_some();
        // A shop may be written before its goods.
        let is_known =
            self.defined.family_size(family) == 0 || self.members(family).iter().any(has_it);
        if is_known && !matches!(number, "meta" | "was") {
            return Ok(());
        }
        let mistake = wrong(format!("no member of `{family}` has a number `{number}`"));
        let numbers = || {
            self.members(family).into_iter().filter_map(|m| m.entries().ok()).flatten().collect()
        };
        Err(self.with_closest(mistake, number, numbers))
    }

    fn members(&self, family: &str) -> Vec<Node<'_>> {
        self.defined.listed(family).and_then(|listed| listed.entries().ok()).unwrap_or_default()
    }

    /// Looking for a close name takes long in a large family, and few mistakes are shown.
    fn with_closest<'n>(
        &self,
        mistake: Mistake,
        typed: &str,
        known: impl Fn() -> Vec<Node<'n>>,
    ) -> Mistake {
        let known = if self.defined.root.findings.is_full() { Vec::new() } else { known() };
        match closest(typed, known.iter().map(|node| node.key)) {
            Some(close) => mistake.help(format!("did you mean `{close}`?")),
            None => mistake,
        }
    }

    /// The family of which this argument is a member.
    fn family_of(&self, argument: &str) -> Result<&'a str, Mistake> {
        let not_a_member =
            |_| wrong(format!("`${argument}` is a number, not a member of a family"));
        self.parameter(argument)?.text().map_err(not_a_member)
    }

    /// Where the argument is declared.
    fn parameter(&self, name: &str) -> Result<Node<'a>, Mistake> {
        let Place::Action { table, each, at_commit, .. } = self.place else {
            return Err(wrong(format!("only an action has arguments such as `${name}`")));
        };
        let [own, of_commit] = [Some(table), table.child("hold")].map(|table| table?.child("args"));
        let find = |args: Option<Node<'a>>| args?.child(name);
        if let Some(declared) =
            [each, own, of_commit.filter(|_| at_commit)].into_iter().find_map(find)
        {
            return Ok(declared);
        }
        if find(of_commit).is_some() {
            let mistake =
                wrong(format!("`${name}` comes with the commit, and this is read at the start"));
            return Err(mistake.help("only what the action gives may read an argument of its hold"));
        }
        let declared =
            [each, own, of_commit].into_iter().flatten().filter_map(|args| args.entries().ok());
        let help = match closest(name, declared.flatten().map(|node| node.key)) {
            Some(close) => format!("did you mean `${close}`?"),
            None => format!("declare it with args = {{ {name} = {{ max = 100 }} }}"),
        };
        Err(wrong(format!("this action has no argument `${name}`")).help(help))
    }
}

fn wrong(message: impl Into<String>) -> Mistake {
    Mistake::new(0..0, message)
}
