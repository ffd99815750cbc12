//! What reading a file turns up besides the economy: its mistakes and its renames.

use std::{cell::RefCell, collections::BTreeMap, ops::Range};

/// More than anyone mends at one go.
const MAX_MISTAKES: usize = 100;

/// One thing that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// Byte offsets in the file.
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    /// The line and the column, both from 1.
    pub fn position(&self, source: &str) -> (usize, usize) {
        let before = source.get(..self.span.start).unwrap_or(source);
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    mistakes: RefCell<Vec<Mistake>>,
    /// The new name for each heading and former name.
    renamed: RefCell<BTreeMap<(String, String), String>>,
}

impl Findings {
    pub fn add(&self, mistake: Mistake) {
        self.mistakes.borrow_mut().push(mistake);
    }

    /// The value, or `None` after recording the mistake.
    pub fn keep<T>(&self, read: Result<T, Mistake>) -> Option<T> {
        read.map_err(|mistake| self.add(mistake)).ok()
    }

    pub fn count(&self) -> usize {
        self.mistakes.borrow().len()
    }

    pub fn is_full(&self) -> bool {
        self.count() >= MAX_MISTAKES
    }

    /// Records a rename, and gives the name that has taken the same former name already, if any.
    pub fn take_former_name(&self, heading: &str, former: &str, name: &str) -> Option<String> {
        self.renamed.borrow_mut().insert((heading.into(), former.into()), name.into())
    }

    /// Fails with the mistakes, in the order of the file.
    pub fn conclude(&self) -> Result<(), Vec<Mistake>> {
        let mut mistakes = self.mistakes.take();
        mistakes.truncate(MAX_MISTAKES);
        mistakes.sort_by_key(|mistake| mistake.span.start);
        if mistakes.is_empty() { Ok(()) } else { Err(mistakes) }
    }
}
