//! Whether a formula's names exist, and whether it may read them where it stands.

use std::collections::BTreeMap;

use crate::{
    base::{group_of, is_name, split_member},
    economy::file::{
        definitions::{Definitions, declared_args},
        findings::Mistake,
        node::{Node, closest, did_you_mean},
    },
    economy::{CALENDAR_PERIODS, EACH},
    formula::{Formula, Operator, Source, Term},
};

/// Where a formula stands, which decides what it may read.
#[derive(Clone, Copy)]
pub(in crate::economy::file) enum Place<'a> {
    Value,
    /// In one of a stat's own keys.
    Stat,
    Action(InAction<'a>),
}

#[derive(Clone, Copy)]
pub(in crate::economy::file) struct InAction<'a> {
    pub table: Node<'a>,
    /// Those of the action's `let` that have no mistake.
    pub lets: &'a BTreeMap<String, Formula>,
    /// The `each` of the loot entry that it stands in.
    pub each: Option<Node<'a>>,
    /// The key of the `set` that it stands in, if that is a family, a kind or a kind's stat.
    pub family: Option<&'a str>,
    /// In what the action gives, which a hold gives at its commit.
    pub at_commit: bool,
    /// Whether `random` is allowed.
    pub dice: bool,
}

/// The names that can be used in one place.
pub(in crate::economy::file) struct Names<'a> {
    pub defined: Definitions<'a>,
    pub place: Place<'a>,
    /// The argument and the family of each `sum` around it.
    pub sums: &'a [(&'a str, &'a str)],
}

/// What a `$name` stands for.
enum Declared<'a> {
    Number,
    Member(&'a str),
    Instance(&'a str),
    Player,
    Let,
}

pub(super) const DICE_PLACES: &str = "a `reward`, a `set` or a `start`";

impl<'a> Names<'a> {
    /// Also tells values from stats. A mistake's span is still to be set.
    pub fn check(&self, term: &mut Term, text: &str) -> Result<(), Mistake> {
        let (source, name) = match term {
            Term::Apply(Operator::Random, _)
                if !matches!(self.place, Place::Action(InAction { dice: true, .. })) =>
            {
                let reason = "no price, condition or other rule may depend on the dice";
                return Err(wrong(format!("`random` may stand only in {DICE_PLACES}")).help(reason));
            }
            Term::Sum { argument, family, .. } => return self.check_sum(argument, family, text),
            Term::Number(_) | Term::Apply(..) | Term::Let { .. } => return Ok(()),
            Term::Read(source, name) => (source, name),
        };
        if let Some(read) = self.of_instance(*source, name)? {
            (*source, *name) = read;
            return Ok(());
        }
        if *source == Source::Argument
            && let Some((argument, _)) = split_member(name)
        {
            (*source, *name) = (Source::Stat, format!("{}.${name}", self.family_of(argument)?));
        } else if let (Source::Argument, EACH, Some(family)) = (*source, &**name, self.set_family())
        {
            (*source, *name) = (Source::Stat, format!("{family}.${EACH}"));
        } else if let (Source::Place, Some(argument)) = (*source, name.strip_prefix('$')) {
            *name = format!("{}.{name}", self.family_of(argument)?);
        }
        let name = name.as_str();
        match source {
            Source::Stat | Source::Number if split_member(name).is_some() => {
                *source = self.check_member(name)?
            }
            Source::Total if self.defined.get("instance", name).is_some() => {}
            Source::Total | Source::Kinds => self.exists(&["family"], name, text)?,
            Source::Stat if self.defined.get("value", name).is_some() => *source = Source::Value,
            Source::Stat | Source::Number | Source::Value => {
                self.exists(&["stat", "value"], name, text).map_err(|mistake| match name {
                    _ if matches!(self.declared(name), Ok(Declared::Let)) => {
                        mistake.help(format!("`{name}` is in the action's `let`: write ${name}"))
                    }
                    _ if self.declared(name).is_ok() => {
                        mistake.help(format!("`{name}` is an argument: write ${name}"))
                    }
                    "day" | "week" | "month" | "age" => mistake.help(format!("write {name}()")),
                    "true" | "false" => mistake.help("true is 1, and false is 0"),
                    _ => mistake,
                })?
            }
            Source::Argument | Source::Let => match self.declared(name)? {
                Declared::Number => {}
                Declared::Instance(_) => {
                    let mistake = wrong(format!("`${name}` is an instance, not a number"));
                    return Err(mistake.help(format!("name one of its stats, as in ${name}.level")));
                }
                Declared::Let => *source = Source::Let,
                Declared::Player => {
                    return Err(wrong(format!(
                        "`${name}` is a player, of whom no formula can read anything"
                    ))
                    .help("the `when` inside `send` is judged for whoever accepts"));
                }
                Declared::Member(family) => {
                    let help = format!(
                        "for how many the player has, write {family}.${name}, and for one of its numbers ${name}.price"
                    );
                    return Err(wrong(format!("`${name}` is a member, not a number")).help(help));
                }
            },
            Source::Place => {
                if split_member(name).is_none() || self.check_member(name)? != Source::Stat {
                    let mistake = wrong(format!("`{name}` is not a member of a family"));
                    return Err(mistake.help("write place($it) or place(item.potion)"));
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
            Source::Left if self.is_period(name) => *source = Source::PeriodLeft,
            Source::Elapsed if self.is_period(name) => *source = Source::PeriodElapsed,
            Source::Elapsed => self.exists(&["window"], name, text)?,
            Source::During | Source::Left => self.exists(&["window", "timer"], name, text)?,
            Source::Period if CALENDAR_PERIODS.contains(&name) => {}
            Source::Period | Source::PeriodLeft | Source::PeriodElapsed => {
                self.exists(&["period"], name, text)?
            }
            Source::Day | Source::Week | Source::Month | Source::Age | Source::Rank => {}
        }
        Ok(())
    }

    /// The reading as the rules have it, if it is of an instance's own stat, timer or place.
    fn of_instance(&self, source: Source, name: &str) -> Result<Option<(Source, String)>, Mistake> {
        Ok(Some(match (source, name.strip_prefix('$')) {
            (Source::During | Source::Left, Some(_)) => {
                (source, self.instance_part(name, "timers")?)
            }
            (Source::Place, Some(argument)) => match self.declared(argument)? {
                Declared::Instance(kind) => (Source::Rank, format!("{kind}.$@{argument}")),
                _ => return Ok(None),
            },
            (Source::Argument, _) => {
                let (argument, part) = split_member(name).unwrap_or((name, ""));
                let Declared::Instance(kind) = self.declared(argument)? else { return Ok(None) };
                let of_set = self.set_family().filter(|_| name == EACH).and_then(split_member);
                let part = of_set.map_or(part, |(_, stat)| stat);
                let is_own =
                    ["stats", "timers"].iter().any(|key| self.defined.has_part(kind, key, part));
                if part.is_empty() || !is_own && self.has_number(kind, part) {
                    return Ok(None);
                }
                (Source::Stat, self.instance_part(&format!("${argument}.{part}"), "stats")?)
            }
            _ => return Ok(None),
        }))
    }

    fn has_number(&self, kind: &str, number: &str) -> bool {
        self.defined
            .family_of_kind(kind)
            .is_some_and(|family| self.check_number(family, number).is_ok())
    }

    /// `$g` or `$g.level` as the rules have it. `key` says whether the part is one of the kind's
    /// `stats` or of its `timers`.
    pub fn instance_part(&self, name: &str, key: &str) -> Result<String, Mistake> {
        let name = name.strip_prefix('$').unwrap_or(name);
        let (argument, part) = split_member(name).unwrap_or((name, ""));
        let Ok(Declared::Instance(kind)) = self.declared(argument) else {
            let mistake = wrong(format!("`${argument}` is not an instance"));
            return Err(mistake
                .help(format!("a member is written with its family, as in \"item.${argument}\"")));
        };
        if part.is_empty() && key == "stats" {
            return Ok(format!("{kind}.$@{argument}"));
        }
        if self.defined.has_part(kind, key, part) {
            return Ok(format!("{kind}.$@{name}"));
        }
        let mistake = wrong(format!("`{kind}` has no `{part}` in its `{key}`"));
        if self.defined.has_part(kind, "timers", part) {
            return Err(mistake.help(format!(
                "it is a timer, which a formula reads with during(${name}) or left(${name})"
            )));
        }
        let parts = self.defined.get("instance", kind).and_then(|it| it.child(key));
        Err(self.with_closest(mistake, part, parts.into_iter().flat_map(Node::children)))
    }

    /// A timer may be called `day`.
    fn is_period(&self, name: &str) -> bool {
        self.defined.get("period", name).is_some()
            || CALENDAR_PERIODS.contains(&name) && self.defined.get("timer", name).is_none()
    }

    fn check_sum(&self, argument: &str, family: &str, text: &str) -> Result<(), Mistake> {
        if self.defined.get("instance", family).is_none() {
            self.exists(&["family"], family, text)?;
        }
        if !is_name(argument) || self.declared(argument).is_ok() {
            let mistake = wrong(format!("`{argument}` cannot name the member of this sum"));
            return Err(mistake.help("choose a word that no argument, `let` or sum around it has"));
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
            "instance" => Some(format!("write total({name}), or sum(x in {name}, $x.level)")),
            "period" => Some(format!("for its number, write period({name})")),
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
            (Some(number), None) => {
                self.check_number(family, number)?;
                self.check_summed(family, first, number).map(|()| Source::Number)
            }
            (Some(_), Some(_)) => Err(wrong(format!("`{name}` has too many parts"))),
        }
    }

    fn check_listed(&self, family: &str, member: &str) -> Result<(), Mistake> {
        if self.defined.listed(family).is_some_and(|listed| listed.child(member).is_some()) {
            return Ok(());
        }
        let mistake = wrong(format!("`{family}` has no member `{member}`"));
        Err(self.with_closest(mistake, member, self.defined.members(family)))
    }

    fn check_number(&self, family: &str, number: &str) -> Result<(), Mistake> {
        let has_it = |member: Node| member.child(number).is_some();
        // A shop may be written before its goods.
        let members = || self.defined.members(family);
        let is_known = self.defined.family_size(family) == 0 || members().any(has_it);
        if is_known && !matches!(number, "meta" | "was") {
            return Ok(());
        }
        let mistake = wrong(format!("no member of `{family}` has a number `{number}`"));
        Err(self.with_closest(mistake, number, members().flat_map(Node::children)))
    }

    /// One member without the number would leave a whole sum without a value.
    fn check_summed(
        &self,
        family: &str,
        argument: Option<&str>,
        number: &str,
    ) -> Result<(), Mistake> {
        let is_summed = self.sums.iter().any(|(summed, _)| Some(*summed) == argument);
        let members = self.defined.listed(family).filter(|_| is_summed);
        match members.into_iter().flat_map(Node::children).find(|it| it.child(number).is_none()) {
            Some(Node { key, .. }) => {
                let mistake =
                    wrong(format!("`{family}.{key}` has no `{number}`, which this sum reads"));
                Err(mistake.help(format!("give it {number} = 0")))
            }
            None => Ok(()),
        }
    }

    /// Looking for a close name takes long in a large family, and few mistakes are shown.
    fn with_closest<'n>(
        &self,
        mistake: Mistake,
        typed: &str,
        known: impl Iterator<Item = Node<'n>>,
    ) -> Mistake {
        if self.defined.root.findings.is_full() {
            return mistake;
        }
        Mistake { help: did_you_mean(typed, known.map(|node| node.key)), ..mistake }
    }

    /// The family of which this argument is a member.
    fn family_of(&self, argument: &str) -> Result<&'a str, Mistake> {
        match self.declared(argument)? {
            Declared::Member(family) => Ok(family),
            Declared::Instance(kind) => self.defined.family_of_kind(kind).ok_or_else(|| {
                wrong(format!("`{kind}` has no `of`, so `${argument}` stands for no member"))
            }),
            _ => Err(wrong(format!("`${argument}` is a number, not a member of a family"))),
        }
    }

    fn set_family(&self) -> Option<&'a str> {
        let Place::Action(action) = self.place else { return None };
        action.family
    }

    fn declared(&self, name: &str) -> Result<Declared<'a>, Mistake> {
        let of_sum = self.sums.iter().find(|(argument, _)| *argument == name).map(|sum| sum.1);
        let one_of = |group: &'a str| match self.defined.get("instance", group) {
            Some(_) => Declared::Instance(group),
            None if self.defined.means_player(group) => Declared::Player,
            None => Declared::Member(group),
        };
        if let Some(group) = of_sum.or(self.set_family().filter(|_| name == EACH).map(group_of)) {
            return Ok(one_of(group));
        }
        let Place::Action(InAction { table, each, at_commit, .. }) = self.place else {
            return Err(wrong(format!("only an action has arguments such as `${name}`"))
                .help("a value, and what is judged for whoever accepts a parcel, reads none"));
        };
        let lets = table.child("let");
        if lets.is_some_and(|lets| lets.child(name).is_some()) {
            return Ok(Declared::Let);
        }
        let [own, of_commit] = declared_args(table);
        let find = |args: Option<Node<'a>>| args?.child(name);
        if let Some(declared) =
            [each, own, of_commit.filter(|_| at_commit)].into_iter().find_map(find)
        {
            return Ok(declared.text().map_or(Declared::Number, one_of));
        }
        if find(of_commit).is_some() {
            let mistake =
                wrong(format!("`${name}` comes with the commit, and this is read at the start"));
            return Err(mistake.help("only what the action gives may read an argument of its hold"));
        }
        let declared = [each, own, of_commit, lets].into_iter().flatten().flat_map(Node::children);
        let help = match closest(name, declared.map(|node| node.key)) {
            Some(close) => format!("did you mean `${close}`?"),
            None if name == EACH => "`$each` is a member's amount in the `set` of a family".into(),
            None => format!("declare it with args = {{ {name} = {{ max = 100 }} }}"),
        };
        Err(wrong(format!("this action has no argument `${name}`")).help(help))
    }
}

fn wrong(message: impl Into<String>) -> Mistake {
    Mistake::new(0..0, message)
}
