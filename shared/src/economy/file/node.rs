//! TOML values that know their key and their place in the file.

use toml::{Spanned, de::DeValue};

use super::findings::{Findings, Mistake};
use crate::base::{MAX_AMOUNT, MAX_DURATION_MS, is_name, parse_duration_ms};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// The key of the value, or of the list that it is in.
    pub key: &'a str,
    key_span: (usize, usize),
    value: &'a Spanned<DeValue<'a>>,
    source: &'a str,
    pub(super) findings: &'a Findings,
}

impl<'a> Node<'a> {
    pub(super) fn root(
        source: &'a str,
        value: &'a Spanned<DeValue<'a>>,
        findings: &'a Findings,
    ) -> Self {
        Self { key: "the file", key_span: (0, 0), value, source, findings }
    }

    pub fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake::new(self.value.span(), message)
    }

    pub fn key_mistake(self, message: impl Into<String>) -> Mistake {
        Mistake::new(self.key_span.0..self.key_span.1, message)
    }

    /// Moves a mistake from its place in this node's text to that place in the file.
    pub fn inside(self, mistake: Mistake) -> Mistake {
        let (span, text) = (self.value.span(), self.text().unwrap_or_default());
        // The search starts after the opening quote. With escapes the text is not in the file as such.
        let start = self.source.get(span.start + 1..span.end).and_then(|raw| raw.find(text));
        let Some(start) = start.map(|start| span.start + 1 + start) else {
            let column = text[..mistake.span.start].chars().count() + 1;
            let message = format!("{}, at character {column} of the formula", mistake.message);
            return Mistake { span, message, ..mistake };
        };
        Mistake { span: start + mistake.span.start..start + mistake.span.end, ..mistake }
    }

    /// Where it stands in the file.
    pub fn offset(self) -> usize {
        self.key_span.0
    }

    fn expected(self, what: &str) -> Mistake {
        let found = self.value.get_ref().type_str();
        self.mistake(format!("`{}` must be {what}, but this is of type {found}", self.key))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_float(self) -> bool {
        self.value.get_ref().is_float()
    }

    pub fn child(self, key: &str) -> Option<Self> {
        let (key, value) = self.value.get_ref().as_table()?.get_key_value(key)?;
        let key_span = (key.span().start, key.span().end);
        Some(Self { key: key.get_ref(), key_span, value, ..self })
    }

    pub fn entries(self) -> Result<Vec<Self>, Mistake> {
        self.is_table().then(|| self.children().collect()).ok_or_else(|| self.expected("a table"))
    }

    /// The same one by one, and none unless it is a table.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let keys = self.value.get_ref().as_table().into_iter().flat_map(|table| table.keys());
        keys.filter_map(move |key| self.child(key.get_ref()))
    }

    /// The same in the order in which the file has them.
    pub fn entries_in_order(self) -> Result<Vec<Self>, Mistake> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|entry| entry.offset());
        Ok(entries)
    }

    /// The number of a table's entries.
    pub fn size(self) -> usize {
        self.value.get_ref().as_table().map_or(0, |table| table.len())
    }

    pub fn items(self) -> Result<Vec<Self>, Mistake> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(items.iter().map(|value| Self { value, ..self }).collect())
    }

    /// Reads each item of a list, and leaves out those with a mistake.
    pub fn list<T>(self, read: impl Fn(Self) -> Result<T, Mistake>) -> Result<Vec<T>, Mistake> {
        Ok(self.items()?.into_iter().filter_map(|item| self.findings.keep(read(item))).collect())
    }

    /// Reads each entry of a table whose keys are names, and leaves out those with a mistake.
    pub fn map<T, M: FromIterator<(String, T)>>(
        self,
        read: impl Fn(Self) -> Result<T, Mistake>,
    ) -> Result<M, Mistake> {
        let entry = |entry: Self| Some((entry.key.into(), self.findings.keep(read(entry))?));
        Ok(self.entries()?.into_iter().filter_map(entry).collect())
    }

    /// Checks text that is to name something: this node's key, or its value.
    pub fn check_name(self, name: &str) -> Result<(), Mistake> {
        if is_name(name) {
            return Ok(());
        }
        let mistake = self.mistake_in(name, format!("{name:?} cannot be a name"));
        Err(mistake.help("start with a letter, then use up to 63 letters, digits, `_` or `-`"))
    }

    /// For a `was`: records that what it names under this heading is now `name`, and gives the
    /// former name.
    pub(super) fn rename_to(self, heading: &str, name: &str) -> Result<String, Mistake> {
        let former = self.text()?;
        match self.findings.take_former_name(heading, former, name) {
            Some(first) => Err(self.mistake(format!("`{former}` is already renamed to `{first}`"))),
            None => Ok(former.into()),
        }
    }

    /// Points at the key if that is the name, and otherwise at the value.
    pub fn mistake_in(self, name: &str, message: String) -> Mistake {
        if self.key == name { self.key_mistake(message) } else { self.mistake(message) }
    }

    pub fn text(self) -> Result<&'a str, Mistake> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    /// A date or a time as TOML writes one, or text.
    pub fn date_text(self) -> Result<String, Mistake> {
        let date = self.value.get_ref().as_datetime().map(ToString::to_string);
        date.or(self.text().ok().map(Into::into)).ok_or_else(|| self.expected("a date"))
    }

    /// Any number, whole or not.
    pub fn float(self) -> Result<f64, Mistake> {
        let Some(float) = self.value.get_ref().as_float() else {
            let whole = self.number(-MAX_AMOUNT, MAX_AMOUNT).map(|whole| whole as f64);
            let is_whole = self.value.get_ref().is_integer();
            return if is_whole {
                whole
            } else {
                Err(self.expected("a number, or a formula in quotes"))
            };
        };
        let number = float.as_str().parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| self.mistake(format!("`{}` must be a finite number", self.key)))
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
        let help = "write a whole number and s, m, h or d, in quotes: \"90s\", \"5m\", \"1h30m\"";
        let text = self.text().map_err(|mistake| mistake.help(help))?;
        let parts = text.split_inclusive(char::is_alphabetic).map(parse_duration_ms);
        let sum = parts
            .map(Result::ok)
            .try_fold(0, |sum, ms| Some(sum + ms?).filter(|sum| *sum <= MAX_DURATION_MS));
        match sum
            .map_or_else(|| parse_duration_ms(text), Ok)
            .map_err(|e| self.mistake(e).help(help))?
        {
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

pub fn closest<'a>(typed: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let most = (typed.len() / 3).max(1);
    words
        .filter(|word| word.len().abs_diff(typed.len()) <= most)
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= most)
        .min()
        .map(|(_, word)| word)
}

pub fn did_you_mean<'a>(typed: &str, words: impl Iterator<Item = &'a str>) -> Option<String> {
    closest(typed, words).map(|word| format!("did you mean `{word}`?"))
}

pub(super) fn suggest(typed: &str, words: &[&str]) -> String {
    did_you_mean(typed, words.iter().copied())
        .unwrap_or_else(|| format!("expected one of: {}", words.join(", ")))
}
