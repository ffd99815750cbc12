//! Splitting the lines of a spreadsheet into cells.

use csv::{ReaderBuilder, StringRecord};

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
    let text: String = lines.iter().map(|line| unpadded(line, delimiter) + " \n").collect();
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    reader.from_reader(std::io::Cursor::new(text)).into_records().map(|record| {
        let mut record = record.map_err(|error| error.to_string())?;
        // No id or number has a line break.
        if record.as_slice().contains('\n') {
            return Err("a quote is not closed".into());
        }
        record.trim();
        Ok(record)
    })
}

/// Without the spaces that people type before an opening quote, which would make it plain text.
pub fn unpadded(line: &str, delimiter: u8) -> String {
    let parts = line.split('"').enumerate().map(|(index, part)| {
        let (is_quoted, bare) = (index % 2 == 1, part.trim_end_matches(' '));
        let starts_cell = bare.is_empty() || bare.ends_with(char::from(delimiter));
        if starts_cell && !is_quoted { bare } else { part }
    });
    parts.collect::<Vec<_>>().join("\"")
}
