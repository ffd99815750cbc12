//! Turns a designer's table into the members of a family, as lines of an economy file.

use std::{collections::HashMap, sync::LazyLock};

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;
use statledger_shared::{file, is_member_name};

use super::{
    ids::as_typed,
    lines::{DELIMITERS, TOTAL_WORDS, records, unpadded},
    number::decimal,
};
use crate::json::to_json;

/// The headings of the column that names the members, the preferred one first.
const KEYS: [&str; 2] = ["id", "name"];

/// A cell that was meant as a number, whether or not it can be read as one.
static NUMERIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\W*\d[\d\W]*([eE][-+]?\d+)?|#[\p{Lu}/0]+[!?]?|#{3,})$").expect("it is valid")
});

struct Row {
    line: usize,
    cells: StringRecord,
}

enum Column {
    Key,
    Was,
    Number(String),
    Meta(String),
    Unnamed,
}

/// The table `[families.NAME.members]`, or the first thing that is wrong with its line.
pub fn table(text: &str, family: &str) -> Result<String, String> {
    let rows = rows(text)?;
    let (header, rows) = rows.split_first().expect("the header was found");
    let columns = columns(header, rows).map_err(|why| format!("line {}: {why}", header.line))?;
    let mut table = format!("[families.{}.members]\n", key(family));
    let mut first_lines = HashMap::new();
    for Row { line, cells } in rows {
        let (name, entry) = member(cells, &columns).map_err(|why| format!("line {line}: {why}"))?;
        if let Some(first) = first_lines.insert(name, line) {
            return Err(format!("line {line}: the member {name} is repeated from line {first}"));
        }
        table += &format!("{name} = {entry}\n");
    }
    let last = rows.last().ok_or("no row below the header has a member")?;
    if let Some(sum) = last.cells.iter().find(|cell| TOTAL_WORDS.contains(&&*cell.to_lowercase()))
        && first_lines.get(sum) == Some(&&last.line)
    {
        return Err(format!("line {}: {sum} looks like a row of sums: remove it", last.line));
    }
    // The economy's own reader has the last word, so what is printed is always accepted.
    file::parse(&table).map_err(|mistakes| {
        let row = table[..mistakes[0].span.start].matches('\n').count().checked_sub(1);
        let place = row.map_or(String::new(), |row| format!("line {}: ", rows[row].line));
        place + &mistakes[0].message
    })?;
    Ok(table)
}

/// The header, and the rows below it that are not empty. Whatever is above is a title.
fn rows(text: &str) -> Result<Vec<Row>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.split('\n').collect();
    let is_header = |&(index, delimiter): &(usize, u8)| {
        let cells = records(&[lines[index]], delimiter).flatten().next().unwrap_or_default();
        cells.iter().any(|cell| KEYS.contains(&&*cell.to_lowercase()))
    };
    let mut tries = (0..lines.len().min(100)).flat_map(|index| DELIMITERS.map(|d| (index, d)));
    let missing =
        "there is no header: a line with `id` or `name` and other headings, as in id,price";
    let (titles, delimiter) = tries.find(is_header).ok_or(missing)?;

    // A row goes on over several lines while a quote is open, as in a description.
    let (mut rows, mut start, mut quotes) = (Vec::new(), titles, 0);
    for (index, line) in lines.iter().enumerate().skip(titles) {
        quotes += line.matches('"').count();
        if quotes % 2 == 0 {
            let row = unpadded(&lines[start..=index].join("\n"), delimiter);
            let mut reader = ReaderBuilder::new();
            let reader = reader.delimiter(delimiter).has_headers(false).from_reader(row.as_bytes());
            let mut found = reader.into_records().flatten();
            let mut cells = found.next().unwrap_or_default();
            if found.next().is_some() {
                break;
            }
            cells.trim();
            rows.push(Row { line: start + 1, cells });
            start = index + 1;
        }
    }
    if start < lines.len() {
        return Err(format!("line {}: a quote is not closed", start + 1));
    }
    rows.retain(|row| !row.cells.as_slice().is_empty());
    Ok(rows)
}

/// A column with any number in it is one of numbers, so that a slip in one cell is an error and does
/// not turn all the prices into text.
fn columns(header: &Row, rows: &[Row]) -> Result<Vec<Column>, String> {
    let words = |cell: &str| cell.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase();
    let names: Vec<_> = header.cells.iter().map(words).collect();
    let key = KEYS.iter().find_map(|key| names.iter().position(|name| name == key));
    let column = |(index, name): (usize, &String)| {
        let mut cells = rows.iter().filter_map(|row| row.cells.get(index));
        Ok(match name.as_str() {
            "" => Column::Unnamed,
            _ if names[..index].contains(name) => {
                return Err(format!("the column {name:?} is there twice"));
            }
            _ if key == Some(index) => Column::Key,
            "was" => Column::Was,
            "name" => Column::Meta(name.clone()),
            _ if name.starts_with("meta.") => Column::Meta(name["meta.".len()..].into()),
            _ if cells.any(|cell| NUMERIC.is_match(cell)) => Column::Number(name.clone()),
            _ => Column::Meta(name.clone()),
        })
    };
    names.iter().enumerate().map(column).collect()
}

/// The member's name, and its inline table. An empty cell is left out.
fn member<'a>(cells: &'a StringRecord, columns: &[Column]) -> Result<(&'a str, String), String> {
    let (mut name, mut entries, mut meta) = (None, Vec::new(), Vec::new());
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match columns.get(index) {
            Some(Column::Key) => name = Some(as_typed(cell, "member")?),
            Some(Column::Was) => entries.push(format!("was = {}", to_json(&cell))),
            Some(Column::Number(of)) => {
                let help = format!("If the column is text, head it `meta.{of}`");
                let number =
                    decimal(cell).map_err(|why| format!("{cell:?} under {of} {why}. {help}"))?;
                entries.push(format!("{} = {number}", key(of)));
            }
            Some(Column::Meta(of)) => meta.push(format!("{} = {}", key(of), to_json(&cell))),
            Some(Column::Unnamed) | None => {
                return Err(format!("{cell:?} is in column {}, which has no header", index + 1));
            }
        }
    }
    let name = name.ok_or("the row has no member's name")?;
    if !is_member_name(name) {
        return Err(format!(
            "{name:?} cannot be a member's name, which has up to 64 letters, digits, `_` or `-`: \
             put such names in a column `id`"
        ));
    }
    entries.extend((!meta.is_empty()).then(|| format!("meta = {}", inline(&meta))));
    Ok((name, inline(&entries)))
}

fn inline(entries: &[String]) -> String {
    if entries.is_empty() { "{}".into() } else { format!("{{ {} }}", entries.join(", ")) }
}

/// A string of JSON is also one of TOML.
fn key(name: &str) -> String {
    if is_member_name(name) { name.into() } else { to_json(&name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_as_spreadsheets_save_it_gives_the_same_members() {
        let expected = "[families.item.members]\n\
            potion = { price = 1200000, drop_weight = 0.5, meta = { name = \"Potion, \\\"red\\\"\" } }\n\
            9mm = { was = \"ammo\", meta = { name = \"Two\\nlines\", tier = \"2\" } }\n";
        for text in [
            "id,name,price,drop_weight,was,meta.tier\npotion,\"Potion, \"\"red\"\"\",1200000,0.5\n\
             9mm,\"Two\nlines\",,,ammo,2",
            "sep=;\r\nItems;;\r\nID;Name;Price; Drop weight;Was;meta.tier;\r\n\
             potion; \"Potion, \"\"red\"\"\";1.200.000,00;0,5;;;\r\n;;;;;;\r\n\r\n\
             9mm;\"Two\r\nlines\";;;ammo;2;\r\n",
        ] {
            assert_eq!(table(text, "item").as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_small_fraction_may_have_an_exponent_and_a_large_number_may_not() {
        assert!(table("id;odds\na;1,25E-05", "item").unwrap().ends_with("{ odds = 1.25e-05 }\n"));
        assert!(table("id;odds\na;1,25E+15", "item").unwrap_err().contains("plain digits"));
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line_and_its_cause() {
        for (text, cause) in [
            ("item,price\na,1", "there is no header"),
            ("id,price\n", "no row below"),
            ("id,price\na,1\nb,2O", "line 3: \"2O\" under price is not"),
            ("id,price\na,1.500", "line 2: \"1.500\" under price is ambiguous"),
            ("id,price\na,5%", "line 2: \"5%\" under price is not"),
            ("id,price\na,#REF!", "line 2: \"#REF!\" under price is not"),
            ("id,price\na,1\n\na,2", "line 4: the member a is repeated from line 2"),
            ("name,price\nIron Sword,1", "line 2: \"Iron Sword\" cannot be a member's name"),
            ("id,price\n2-Jan,1", "line 2: the member \"2-Jan\" looks like"),
            ("id,price\n,1", "line 2: the row has no member's name"),
            ("id,price\na,1,2", "line 2: \"2\" is in column 3"),
            ("id,price,Price\na,1,2", "line 1: the column \"price\" is there twice"),
            ("id,max\na,\nb,1", "line 3: `max` is reserved"),
            ("id,note\na,\"open\nb,x", "line 2: a quote is not closed"),
            ("id,note\na,5\" nail\nb,6\" nail", "line 2: a quote is not closed"),
            ("id,price\na,1\nTotal,1", "line 3: Total looks like a row of sums"),
        ] {
            let error = table(text, "item").unwrap_err();
            assert!(error.starts_with(cause), "{text:?}: {error}");
        }
    }
}
