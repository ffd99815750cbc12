//! TOML values that know their key and their place in the file.

use toml::{Spanned, de::DeValue};

use super::Mistake;
use crate::{MAX_AMOUNT, is_name, parse_duration_ms};

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    /// The key of the value, or of the list that it is in.
    pub key: &'a str,
    key_span: (usize, usize),
    value: &'a Spanned<DeValue<'a>>,
}

/// A table whose keys are all known.
pub(super) struct Table<'a> {
    node: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { key: "the file", key_span: (0, 0), value }
    }

    pub fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { span: self.value.span(), message: message.into(), help: None }
    }

    pub fn key_mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { span: self.key_span.0..self.key_span.1, ..self.mistake(message) }
    }

    fn expected(self, what: &str) -> Mistake {
        let found = self.value.get_ref().type_str();
        self.mistake(format!("`{}` must be {what}, but this is of type {found}", self.key))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn child(self, key: &str) -> Option<Self> {
        let (key, value) = self.value.get_ref().as_table()?.get_key_value(key)?;
        Some(Self { key: key.get_ref(), key_span: (key.span().start, key.span().end), value })
    }

    pub fn entries(self) -> Result<Vec<Self>, Mistake> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(table.keys().filter_map(|key| self.child(key.get_ref())).collect())
    }

    pub fn items(self) -> Result<Vec<Self>, Mistake> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(items.iter().map(|value| Self { value, ..self }).collect())
    }

    pub fn table(self, keys: &[&str]) -> Result<Table<'a>, Mistake> {
        match self.entries()?.into_iter().find(|entry| !keys.contains(&entry.key)) {
            Some(entry) => Err(entry
                .key_mistake(format!("unknown key `{}`", entry.key))
                .help(suggest(entry.key, keys))),
            None => Ok(Table { node: self }),
        }
    }

    /// The key, which names something.
    pub fn name(self) -> Result<String, Mistake> {
        if is_name(self.key) {
            return Ok(self.key.into());
        }
        Err(self
            .key_mistake(format!("{:?} cannot be a name", self.key))
            .help("start with a letter, then use up to 63 letters, digits, `_` or `-`"))
    }

    pub fn text(self) -> Result<&'a str, Mistake> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn boolean(self) -> Result<bool, Mistake> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn amount(self) -> Result<i64, Mistake> {
        self.number(0, MAX_AMOUNT)
    }

    pub fn positive(self) -> Result<i64, Mistake> {
        self.number(1, MAX_AMOUNT)
    }

    pub fn number(self, min: i64, max: i64) -> Result<i64, Mistake> {
        let value = self.value.get_ref().as_integer();
        let value = value.ok_or_else(|| self.expected("a whole number"))?;
        i64::from_str_radix(value.as_str(), value.radix())
            .ok()
            .filter(|number| (min..=max).contains(number))
            .ok_or_else(|| self.mistake(format!("`{}` must be from {min} to {max}", self.key)))
    }

    pub fn duration_ms(self) -> Result<i64, Mistake> {
        let help = "write a whole number and s, m, h or d, in quotes: \"90s\", \"5m\"";
        let text = self.text().map_err(|mistake| mistake.help(help))?;
        match parse_duration_ms(text).map_err(|error| self.mistake(error).help(help))? {
            0 => Err(self.mistake(format!("`{}` must be at least 1s", self.key))),
            ms => Ok(ms),
        }
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Mistake> {
        let text = self.text()?;
        let chosen = choices.iter().find(|(word, _)| *word == text).map(|(_, value)| *value);
        chosen.ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            self.mistake(format!("`{}` cannot be {text:?}", self.key)).help(suggest(text, &words))
        })
    }
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.node.child(key)
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T, Mistake>,
    ) -> Result<Option<T>, Mistake> {
        self.get(key).map(read).transpose()
    }

    pub fn required(&self, key: &str) -> Result<Node<'a>, Mistake> {
        let missing = || self.node.mistake(format!("`{}` needs the key `{key}`", self.node.key));
        self.get(key).ok_or_else(missing)
    }

    /// Called on the root: the definition of a stat, pool or counter that `at` refers to.
    pub fn definition(&self, kind: &str, name: &str, at: Node) -> Result<Node<'a>, Mistake> {
        let section = self.get(&format!("{kind}s"));
        section.and_then(|section| section.child(name)).ok_or_else(|| {
            let defined = section.and_then(|section| section.entries().ok()).unwrap_or_default();
            let define = format!("define it with [{kind}s.{name}]");
            let help = closest(name, defined.iter().map(|node| node.key))
                .map_or(define, |close| format!("did you mean `{close}`?"));
            let message = format!("there is no {kind} `{name}`");
            if at.key == name { at.key_mistake(message) } else { at.mistake(message) }.help(help)
        })
    }
}

pub(super) fn closest<'a>(typed: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    words
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= (typed.len() / 3).max(1))
        .min()
        .map(|(_, word)| word)
}

fn suggest(typed: &str, words: &[&str]) -> String {
    match closest(typed, words.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("expected one of: {}", words.join(", ")),
    }
}
