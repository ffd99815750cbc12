//! A table with fixed keys. Each key is named once, where it is read.

use std::cell::RefCell;

use super::{
    Mistake, advice,
    node::{Node, closest, suggest},
};

/// Reading a key never fails. A mistake is recorded and the key counts as absent, so that the rest
/// of the file is checked too.
pub struct Table<'a> {
    pub node: Node<'a>,
    known: RefCell<Vec<&'static str>>,
    missing: RefCell<Vec<&'static str>>,
    mistakes_before: usize,
}

impl<'a> Table<'a> {
    pub fn new(node: Node<'a>) -> Self {
        let (known, missing) = Default::default();
        Self { node, known, missing, mistakes_before: node.findings.count() }
    }

    pub fn optional<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Result<T, Mistake>,
    ) -> Option<T> {
        self.known.borrow_mut().push(key);
        self.node.findings.keep(read(self.node.child(key)?))
    }

    /// A key that only clients of this level and above can predict.
    pub fn of_level<T>(
        &self,
        level: i64,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Result<T, Mistake>,
    ) -> Option<T> {
        self.optional(key, |node| {
            node.findings.need_level(level);
            read(node)
        })
    }

    /// `None` only if the file has a mistake.
    pub fn required<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Result<T, Mistake>,
    ) -> Option<T> {
        if self.node.child(key).is_none() {
            self.missing.borrow_mut().push(key);
        }
        self.optional(key, read)
    }

    /// Runs a check across keys, which comes after all of them are read. It is skipped if one of
    /// them had a mistake, which it would only echo.
    pub fn check(&self, check: impl FnOnce() -> Result<(), Mistake>) {
        let findings = self.node.findings;
        let is_known = |entry: &Node| self.known.borrow().contains(&entry.key);
        if findings.count() == self.mistakes_before
            && self.missing.borrow().is_empty()
            && self.node.entries().unwrap_or_default().iter().all(is_known)
        {
            findings.keep(check());
        }
    }

    /// The place of a key for a message: the key if it is there, or else the table.
    pub fn at(&self, key: &str) -> Node<'a> {
        self.node.child(key).unwrap_or(self.node)
    }

    /// Names the keys that nobody asked for, and the required ones that are absent.
    pub fn report_keys(self, entries: &[Node]) {
        let (node, known, mut missing) = (self.node, self.known.take(), self.missing.take());
        for entry in entries.iter().filter(|entry| !known.contains(&entry.key)) {
            let meant = closest(entry.key, known.iter().copied());
            missing.retain(|key| Some(*key) != meant);
            let mistake = entry.key_mistake(format!("unknown key `{}`", entry.key));
            node.findings.add(mistake.help(suggest(entry.key, &known)));
        }
        for key in missing {
            node.findings.add(node.mistake(format!("`{}` needs the key `{key}`", node.key)));
        }
    }

    /// Called on the root: the definition of a stat, family, timer, pool or counter that `at` refers to.
    pub fn definition(&self, kind: &str, name: &str, at: Node) -> Result<Node<'a>, Mistake> {
        let heading = advice::heading(kind);
        let section = self.node.child(heading);
        if let Some(definition) = section.and_then(|section| section.child(name)) {
            return Ok(definition);
        }
        // One misspelt heading, such as [stat.gold], must not make each use of `gold` a mistake.
        let sections = self.node.entries()?.into_iter();
        let mut misspelt = sections.filter(|s| closest(s.key, [heading].into_iter()).is_some());
        misspelt.find_map(|section| section.child(name)).ok_or_else(|| {
            let mistake = at.mistake_in(name, format!("there is no {kind} `{name}`"));
            let way = |found: &str| match found {
                "family" if kind == "stat" => Some(format!("name a member, as in {name}.potion")),
                "value" if kind == "stat" => Some("only a formula can read it".into()),
                "timer" if kind == "stat" => Some("`start` and `stop` change it".into()),
                "pool" if kind != "family" => Some("an action draws on it with `take`".into()),
                "counter" if kind != "family" => Some("an action adds to it with `count`".into()),
                "window" if kind == "timer" => Some("it opens and closes by itself".into()),
                _ => None,
            };
            mistake.help(advice::for_unknown(self.node, name, &[kind], way))
        })
    }
}
