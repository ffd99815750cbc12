//! Splitting the lines of a spreadsheet into cells.

use std::sync::LazyLock;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

/// What nobody sees at the ends of a cell, such as the zero-width spaces of text from a web page.
static PADDING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[\s\p{Cf}]+|[\s\p{Cf}]+$").expect("it is valid"));

pub const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// What spreadsheets and people call a row of sums.
pub const TOTAL_WORDS: [&str; 10] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "totale",
    "totaal",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "somme",
];

/// One record for each line, up to the first whose quote is not closed.
pub fn records(
    lines: &[&str],
    delimiter: u8,
) -> impl Iterator<Item = Result<StringRecord, String>> + use<> {
    // The reader passes over an empty line without counting it, so each gets a space.
    let text: String =
        lines.iter().map(|line| unpadded(line, delimiter, &mut false) + " \n").collect();
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    reader.from_reader(std::io::Cursor::new(text)).into_records().map(|record| {
        let record = record.map_err(|error| error.to_string())?;
        // No id or number has a line break.
        if record.as_slice().contains('\n') {
            return Err("a quote is not closed".into());
        }
        Ok(trimmed(record))
    })
}

pub fn trimmed(mut record: StringRecord) -> StringRecord {
    record.trim();
    if record.as_slice().is_ascii() {
        return record;
    }
    record.iter().map(|cell| PADDING.replace_all(cell, "").into_owned()).collect()
}

/// Without the spaces that people type before an opening quote, which would make it plain text.
/// `is_quoted` says whether a quoted cell is open before the line, and then after it. A quote inside
/// a cell, as in `12" ruler`, opens none.
pub fn unpadded(line: &str, delimiter: u8, is_quoted: &mut bool) -> String {
    let mut text = String::with_capacity(line.len());
    // Where the cell starts in `text`, while it has nothing but spaces.
    let mut blank_from = (!*is_quoted).then_some(0);
    let mut has_just_closed = false;
    for char in line.chars() {
        let was_quoted = *is_quoted;
        if char == '"' {
            *is_quoted = !was_quoted && (blank_from.is_some() || has_just_closed);
            text.truncate(blank_from.unwrap_or(text.len()));
        }
        text.push(char);
        has_just_closed = was_quoted && !*is_quoted;
        blank_from = match char {
            ' ' => blank_from,
            _ => (!*is_quoted && char == char::from(delimiter)).then_some(text.len()),
        };
    }
    text
}
