//! What a file defines, and what to tell a designer who has used a name that it does not.
//!
//! This goes by the text, so that one mistake in a definition does not make each use another.

use super::{
    findings::Mistake,
    node::{Node, closest, did_you_mean},
    table::Table,
};
use crate::{
    base::{is_name, split_member},
    economy::MAX_INSTANCES,
};

/// The `max` of a kind that has none.
pub(super) const DEFAULT_INSTANCES: i64 = 100;

/// The kinds of thing that a file defines, each with its heading.
const KINDS: [(&str, &str); 10] = [
    ("stat", "stats"),
    ("value", "values"),
    ("family", "families"),
    ("instance", "instances"),
    ("timer", "timers"),
    ("window", "windows"),
    ("period", "periods"),
    ("pool", "pools"),
    ("counter", "counters"),
    ("action", "actions"),
];

fn heading(kind: &str) -> &'static str {
    KINDS.iter().find(|(known, _)| *known == kind).expect("a kind of thing").1
}

/// The key by which time changes a stat.
pub(super) fn growth(stat: Node) -> Option<Node> {
    ["regen", "rate", "refill", "reset"].into_iter().find_map(|key| stat.child(key))
}

/// The `args` of an action, and those of its hold.
pub(super) fn declared_args(action: Node) -> [Option<Node>; 2] {
    [Some(action), action.child("hold")].map(|table| table?.child("args"))
}

#[derive(Clone, Copy)]
pub(super) struct Definitions<'a> {
    pub root: Node<'a>,
}

impl<'a> Definitions<'a> {
    pub fn get(self, kind: &str, name: &str) -> Option<Node<'a>> {
        self.root.child(heading(kind))?.child(name)
    }

    /// Fails if the node's key names a thing of one of these kinds.
    pub fn check_unused(self, node: Node, kinds: &[&str]) -> Result<(), Mistake> {
        let name = node.key;
        match kinds.iter().find(|kind| self.get(kind, name).is_some()) {
            Some(kind) => Err(node.key_mistake(format!("`{name}` is a {kind}'s name already"))),
            None => Ok(()),
        }
    }

    /// Whether an argument that is declared with this word is a player. A name in the file wins.
    pub fn means_player(self, word: &str) -> bool {
        word == "player" && self.get("family", word).or(self.get("instance", word)).is_none()
    }

    /// Those of a kind, to choose a suggestion from. Looking through them takes long in a large file,
    /// so there are none once no more mistakes are shown.
    pub fn to_suggest(self, kind: &str) -> Vec<Node<'a>> {
        let section = self.root.child(heading(kind)).filter(|_| !self.root.findings.is_full());
        section.and_then(|section| section.entries().ok()).unwrap_or_default()
    }

    /// The definition of a stat, family, timer, pool or counter that `at` refers to.
    pub fn require(self, kind: &str, name: &str, at: Node) -> Result<Node<'a>, Mistake> {
        if let Some(definition) = self.get(kind, name) {
            return Ok(definition);
        }
        // One misspelt heading, such as [stat.gold], must not make each use of `gold` a mistake.
        let sections = self.root.entries()?.into_iter();
        let mut misspelt =
            sections.filter(|s| closest(s.key, [heading(kind)].into_iter()).is_some());
        misspelt.find_map(|section| section.child(name)).ok_or_else(|| {
            let mistake = at.mistake_in(name, format!("there is no {kind} `{name}`"));
            let way = |found: &str| match found {
                "family" if kind == "stat" => Some(format!("name a member, as in {name}.potion")),
                "instance" if kind == "stat" => {
                    Some("`make` gives one, and an argument names one".into())
                }
                "value" if kind == "stat" => Some("only a formula can read it".into()),
                "timer" if kind == "stat" => Some("`start` and `stop` change it".into()),
                "pool" if kind != "family" => Some("an action draws on it with `take`".into()),
                "counter" if kind != "family" => Some("an action adds to it with `count`".into()),
                "window" if kind == "timer" => Some("it opens and closes by itself".into()),
                "period" if kind == "timer" => Some("it starts and ends by itself".into()),
                _ => None,
            };
            mistake.help(self.advice(name, &[kind], way))
        })
    }

    /// For a name that is none of the `wanted` kinds. `way` says how another kind is used in that place.
    pub fn advice(
        self,
        name: &str,
        wanted: &[&str],
        way: impl Fn(&str) -> Option<String>,
    ) -> String {
        let is = |kind: &str, name| self.get(kind, name).is_some();
        let known = wanted.iter().flat_map(|kind| self.to_suggest(kind));
        let close = did_you_mean(name, known.map(|node| node.key));

        if let Some((kind, _)) = KINDS.iter().find(|(kind, _)| is(kind, name)) {
            let article = |kind: &str| if kind.starts_with(['a', 'i']) { "an" } else { "a" };
            let fact = format!(
                "`{name}` is {} {kind}, not {} {}",
                article(kind),
                article(wanted[0]),
                wanted.join(" or ")
            );
            return way(kind).or(close).map_or(fact.clone(), |way| format!("{fact}: {way}"));
        }
        if split_member(name).is_some_and(|(family, _)| is("family", family)) {
            return format!("`{name}` is a member of a family, which cannot stand here");
        }
        let has_it =
            |family: &Node| family.child("members").and_then(|all| all.child(name)).is_some();
        if let Some(Node { key: family, .. }) = self.to_suggest("family").into_iter().find(has_it) {
            let way =
                if wanted[0] == "stat" { format!(": write {family}.{name}") } else { "".into() };
            return format!("`{name}` is a member of `{family}`{way}");
        }
        if name.starts_with('$') && wanted[0] == "stat" {
            return format!("a member is written with its family, as in \"item.{name}\"");
        }
        let place = |kind: &&str| match *kind {
            "value" => "a formula under [values]".into(),
            kind => format!("[{}.{name}]", heading(kind)),
        };
        let places: Vec<String> = wanted.iter().map(place).collect();
        close.unwrap_or_else(|| match is_name(name) {
            true => format!("define it with {}", places.join(" or ")),
            false => format!("name one of the file's [{}]", heading(wanted[0])),
        })
    }

    /// The key `was` of a table that defines a stat or an action.
    pub fn former_name(self, table: &Table, kind: &str) -> Option<String> {
        table.optional("was", |node| {
            let (name, heading) = (node.text()?, heading(kind));
            node.check_name(name)?;
            if self.get(kind, name).is_some() {
                let mistake =
                    node.mistake(format!("`{name}` is still defined, so it was not renamed"));
                return Err(mistake.help(format!("remove [{heading}.{name}], or remove `was`")));
            }
            node.rename_to(heading, table.node.key)
                .map_err(|it| it.help("keep one of the two `was`"))
        })
    }

    /// For a kind of instance, the most that a player can own.
    pub fn family_size(self, family: &str) -> i64 {
        if let Some(kind) = self.get("instance", family) {
            let written =
                |max: Node| max.amount().map_or(MAX_INSTANCES, |max| max.min(MAX_INSTANCES));
            return kind.child("max").map_or(DEFAULT_INSTANCES, written);
        }
        let size = |part| self.listed(part).map_or(0, Node::size) as i64;
        self.parts(family).into_iter().map(size).fold(1, i64::saturating_mul)
    }

    /// Whether the kind's instances have this stat, or this timer.
    pub fn has_part(self, kind: &str, key: &str, name: &str) -> bool {
        let Some(parts) = self.get("instance", kind).and_then(|kind| kind.child(key)) else {
            return false;
        };
        parts.child(name).is_some()
            || parts.items().unwrap_or_default().iter().any(|it| it.text() == Ok(name))
    }

    /// The family of a kind of instance.
    pub fn family_of_kind(self, kind: &str) -> Option<&'a str> {
        self.get("instance", kind)?.child("of")?.text().ok()
    }

    /// The families in `of`, or else the family itself.
    pub fn parts(self, family: &'a str) -> Vec<&'a str> {
        let of = self.get("family", family).and_then(|family| family.child("of")?.items().ok());
        of.map_or(vec![family], |of| of.into_iter().filter_map(|part| part.text().ok()).collect())
    }

    /// The table of the family's members.
    pub fn listed(self, family: &str) -> Option<Node<'a>> {
        self.get("family", family)?.child("members")
    }

    /// The entries of that table.
    pub fn members(self, family: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.listed(family).into_iter().flat_map(Node::children)
    }
}
