//! Whether a formula's names exist, and whether it may read them where it stands.

use super::{Place, Vocabulary, members::family_of};
use crate::{
    family::split_member,
    file::{
        Mistake, advice,
        node::{Node, closest},
        stats::growth,
    },
    formula::{Operator, Source, Term},
};

impl Vocabulary<'_> {
    /// Also tells values from stats. A mistake's span is still to be set.
    pub(super) fn check(&self, term: &mut Term, place: Place, text: &str) -> Result<(), Mistake> {
        let (source, name) = match term {
            Term::Apply(Operator::Random, _)
                if !matches!(place, Place::Action { dice: true, .. }) =>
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
            (*source, *name) = (Source::Stat, format!("{}.${name}", family_of(argument, place)?));
        }
        let name = name.as_str();
        match source {
            Source::Stat | Source::Number if split_member(name).is_some() => {
                *source = self.check_member(name, place)?
            }
            Source::Total | Source::Kinds => self.exists(&["family"], name, text)?,
            Source::Stat if self.definition("values", name).is_some() => *source = Source::Value,
            Source::Stat | Source::Number | Source::Value => {
                self.exists(&["stat", "value"], name, text).map_err(|mistake| match name {
                    _ if parameter(name, place).is_ok() => {
                        mistake.help(format!("`{name}` is an argument: write ${name}"))
                    }
                    "day" | "week" | "month" | "age" => mistake.help(format!("write {name}()")),
                    "true" | "false" => mistake.help("true is 1, and false is 0"),
                    _ => mistake,
                })?
            }
            Source::Argument => {
                if let Ok(family) = parameter(name, place)?.text() {
                    let help = format!(
                        "for how many the player has, write {family}.${name}, and for one of its numbers ${name}.price"
                    );
                    return Err(wrong(format!("`${name}` is a member, not a number")).help(help));
                }
            }
            Source::Uses => {
                self.exists(&["action"], name, text)?;
                if self
                    .definition("actions", name)
                    .and_then(|action| action.child("limit"))
                    .is_none()
                {
                    let mistake =
                        wrong(format!("`{name}` has no `limit`, so its uses are not counted"));
                    return Err(mistake.help("give it one, or count in a stat that it rewards"));
                }
            }
            Source::Elapsed if self.definition("timers", name).is_some() => {
                let mistake = wrong(format!("`{name}` is a timer, which knows only its end"));
                return Err(mistake.help(format!("write left({name})")));
            }
            Source::Elapsed => self.exists(&["window"], name, text)?,
            Source::During | Source::Left => self.exists(&["window", "timer"], name, text)?,
            Source::Day | Source::Week | Source::Month | Source::Age => {}
        }
        match self.drift(*source, name).filter(|_| matches!(place, Place::Stat)) {
            Some(drift) => Err(wrong(format!("a stat's own keys cannot read {drift}")).help(
                "time away is worked out between the edges of windows and timers, so these keys \
                 read only `during`, stats that time does not change, and values made of those",
            )),
            None => Ok(()),
        }
    }

    /// What the reading is, if time changes it other than at the edge of a window or timer.
    pub(super) fn drift(&self, source: Source, name: &str) -> Option<String> {
        match source {
            Source::Stat => {
                let key = growth(self.definition("stats", name)?)?.key;
                Some(format!("`{name}`, which its `{key}` changes over time"))
            }
            Source::Value => {
                let drift = self.measures.get(name)?.drift.as_ref()?;
                Some(format!("`{name}`, which reads {drift}"))
            }
            Source::During | Source::Argument | Source::Number | Source::Total | Source::Kinds => {
                None
            }
            _ => Some(format!("`{source:?}({name})`, which changes over time").to_lowercase()),
        }
    }

    pub(in crate::file) fn definition(&self, heading: &str, name: &str) -> Option<Node<'_>> {
        self.root.child(heading)?.child(name)
    }

    /// Fails unless the name is one of these kinds of thing. `text` is all of its formula.
    pub(super) fn exists(&self, kinds: &[&str], name: &str, text: &str) -> Result<(), Mistake> {
        let headings = kinds.iter().map(|kind| advice::heading(kind));
        if headings.clone().any(|heading| self.definition(heading, name).is_some()) {
            return Ok(());
        }
        // Looking through all names takes long in a large file, and few mistakes are shown.
        let sections = headings.filter(|_| !self.root.findings.is_full());
        let sections = sections.filter_map(|heading| self.root.child(heading)?.entries().ok());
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
        let help = match sections.flatten().map(|node| node.key).find(is_unquoted) {
            Some(known) => format!("a name with a `-` goes between single quotes: '{known}'"),
            None => advice::for_unknown(self.root, name, kinds, way),
        };
        Err(wrong(format!("there is no {} `{name}`", kinds.join(" or "))).help(help))
    }
}

/// Where the argument is declared.
pub(super) fn parameter<'a>(name: &str, place: Place<'a>) -> Result<Node<'a>, Mistake> {
    let Place::Action { table, each, at_commit, .. } = place else {
        return Err(wrong(format!("only an action has arguments such as `${name}`")));
    };
    let [own, of_commit] = [Some(table), table.child("hold")].map(|table| table?.child("args"));
    let find = |args: Option<Node<'a>>| args?.child(name);
    if let Some(declared) = [each, own, of_commit.filter(|_| at_commit)].into_iter().find_map(find)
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

pub(super) fn wrong(message: impl Into<String>) -> Mistake {
    Mistake::new(0..0, message)
}
