//! A table with fixed keys. Each key is named once, where it is read.

use std::cell::RefCell;

use super::{
    findings::Mistake,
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
    /// Reads the node as a table. The keys that `read` does not ask for are unknown.
    pub fn read<T>(node: Node<'a>, read: impl FnOnce(&Self) -> T) -> Result<T, Mistake> {
        let (entries, (known, missing)) = (node.entries()?, Default::default());
        let table = Self { node, known, missing, mistakes_before: node.findings.count() };
        let value = read(&table);
        table.report_keys(&entries);
        Ok(value)
    }

    pub fn optional<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Result<T, Mistake>,
    ) -> Option<T> {
        self.known.borrow_mut().push(key);
        self.node.findings.keep(read(self.node.child(key)?))
    }

    /// An optional key whose value is a table with fixed keys itself.
    pub fn nested<T>(&self, key: &'static str, read: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        self.optional(key, |node| Self::read(node, read)).flatten()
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
    fn report_keys(self, entries: &[Node]) {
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
}
