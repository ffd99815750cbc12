//! The header of a table of members: where it is, and which of its columns names them.

use csv::StringRecord;

use super::lines::{DELIMITERS, records};

/// The usual headings of a key, the preferred one first.
const KEYS: [&str; 7] = ["id", "key", "code", "sku", "slug", "identifier", "internalname"];
/// How far down the header may be. Whatever is above it is a title.
const MAX_TITLES: usize = 100;

/// A heading as a name, so `price_gold` for `Price (gold)`.
pub fn name(heading: &str) -> String {
    let heading = heading.to_lowercase();
    let (meta, rest) = heading.strip_prefix("meta.").map_or(("", &*heading), |it| ("meta.", it));
    let words = rest.split(|char: char| !char.is_alphanumeric() && !matches!(char, '_' | '-'));
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).collect();
    format!("{meta}{}", words.join("_"))
}

/// What tells the column that names the members.
pub struct KeyHints<'a> {
    pub family: &'a str,
    /// The heading that `--id` gave.
    pub chosen: Option<&'a str>,
}

impl KeyHints<'_> {
    /// The index of the header's line, and its delimiter.
    pub fn find_header(&self, lines: &[&str]) -> Result<(usize, u8), String> {
        let filled = |&(index, delimiter): &(usize, u8)| {
            let cells = records(&[lines[index]], delimiter).flatten().next().unwrap_or_default();
            // A whole line that was split at the wrong delimiter may end like a key's heading.
            let is_split = |cell: &str| !cell.bytes().any(|byte| DELIMITERS.contains(&byte));
            let has_key = cells.iter().any(|cell| is_split(cell) && self.rank(cell).is_some());
            if has_key { cells.iter().filter(|cell| !cell.is_empty()).count() } else { 0 }
        };
        let lines = 0..lines.len().min(MAX_TITLES);
        let mut tries = lines.flat_map(|index| DELIMITERS.map(|delimiter| (index, delimiter)));
        // A title may be one word that could also head a key, so a line of several comes first.
        let found = tries.clone().find(|line| filled(line) > 1);
        found.or_else(|| tries.find(|line| filled(line) == 1)).ok_or_else(|| match self.chosen {
            Some(chosen) => format!("there is no column {chosen:?}"),
            None => "there is no header with a column such as `id`, `key` or `name`: say which \
                     column names the members with --id COLUMN"
                .into(),
        })
    }

    /// The position of the column that names the members.
    pub fn key_column(&self, header: &StringRecord) -> Result<usize, String> {
        let ranked = header.iter().enumerate().filter_map(|(at, it)| Some((self.rank(it)?, at)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        let is_first = |at: usize| header.iter().take(at).all(str::is_empty);
        match ranked[..] {
            // `Icon ID` beside `Name` may be the key or not, unless it leads the table.
            [(Rank::OfAnything, one), (_, other), ..] if !is_first(one) => Err(format!(
                "either {:?} or {:?} could name the members: choose with --id COLUMN",
                &header[one], &header[other]
            )),
            _ => Ok(ranked.first().expect("the header has a key").1),
        }
    }

    fn rank(&self, heading: &str) -> Option<Rank> {
        let name = name(heading);
        if let Some(chosen) = self.chosen {
            return (name == self::name(chosen)).then_some(Rank::Key(0));
        }
        let joined = name.replace(['_', '-'], "");
        let family = self.family.to_lowercase().replace(['_', '-'], "");
        let nouns = ["", &family, family.trim_end_matches('s'), "item"];
        let rests: Vec<_> = nouns.iter().filter_map(|noun| joined.strip_prefix(noun)).collect();
        if let Some(place) = KEYS.iter().position(|key| rests.contains(key)) {
            Some(Rank::Key(2 * place + usize::from(joined != KEYS[place])))
        } else if name.ends_with("_id") && !name.starts_with("meta.") {
            Some(Rank::OfAnything)
        } else if rests.contains(&"name") {
            Some(Rank::Name)
        } else {
            (!joined.is_empty() && rests.contains(&"")).then_some(Rank::Noun)
        }
    }
}

/// How likely a heading is to be the key's, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// `id`, `Item ID` and the like.
    Key(usize),
    /// Any other heading that ends in `ID`.
    OfAnything,
    Name,
    /// The family's own name, or `item`.
    Noun,
}
