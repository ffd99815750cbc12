//! Turns a designer's table into the members of a family, as lines of an economy file.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;
use statledger_shared::{file, is_member_name};

use super::{
    headings::{self, KeyHints},
    ids::as_typed,
    lines::{TOTAL_WORDS, trimmed, unpadded},
    number::{NOT_A_NUMBER, decimal, decimal_mark},
};
use crate::json::to_json;

/// What people write in a column of numbers where there is none.
const NO_NUMBER: [&str; 5] = ["-", "–", "—", "n/a", "N/A"];

/// A number that a spreadsheet has spoilt: it has become an error, or has lost digits.
static SPOILT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-?\d[\d.,]*[eE]\+?\d+|#[\p{Lu}/]{3,}0?[!?]|#N/A|#{3,})$").expect("it is valid")
});

struct Row {
    line: usize,
    cells: StringRecord,
}

enum Column {
    Key,
    Was,
    /// With the decimal mark that its cells show.
    Number(String, Option<char>),
    Meta(String),
    /// It has a number and no heading, as when a decimal comma has split a cell.
    Unnamed,
}

/// The table `[families.NAME.members]`, or the first thing that is wrong with its line.
/// `id` is the heading of the column that names the members, if that is not a usual one.
pub fn table(text: &str, family: &str, id: Option<&str>) -> Result<String, String> {
    let hints = KeyHints { family, chosen: id };
    let rows = rows(text, &hints)?;
    let (header, rows) = rows.split_first().expect("the header was found");
    let columns = columns(header, rows, &hints);
    let columns = columns.map_err(|why| format!("line {}: {why}", header.line))?;
    let mut table = format!("[families.{}.members]\n", key(family));
    let mut first_lines = HashMap::new();
    for Row { line, cells } in rows {
        let (name, entry) = member(cells, &columns).map_err(|why| format!("line {line}: {why}"))?;
        if let Some(first) = first_lines.insert(name, line) {
            return Err(format!("line {line}: the member {name} is repeated from line {first}"));
        }
        table += &format!("{name} = {entry}\n");
    }
    if let Some(last) = rows.last()
        && let Some(sum) =
            last.cells.iter().find(|cell| TOTAL_WORDS.contains(&&*cell.to_lowercase()))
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

/// The header, and the rows below it that are neither empty nor comments.
fn rows(text: &str, hints: &KeyHints) -> Result<Vec<Row>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.split('\n').collect();
    let (titles, delimiter) = hints.find_header(&lines)?;

    // A row goes on over several lines while a quote is open, as in a description.
    let (mut rows, mut row, mut start, mut is_quoted) = (Vec::new(), String::new(), titles, false);
    for (index, line) in lines.iter().enumerate().skip(titles) {
        row += &unpadded(line, delimiter, &mut is_quoted);
        row.push('\n');
        if !is_quoted {
            let mut reader = ReaderBuilder::new();
            let reader = reader.delimiter(delimiter).has_headers(false).from_reader(row.as_bytes());
            let cells = trimmed(reader.into_records().flatten().next().unwrap_or_default());
            if start == titles || !is_skipped(&cells) {
                rows.push(Row { line: start + 1, cells });
            }
            (row, start) = (String::new(), index + 1);
        }
    }
    if is_quoted {
        return Err(format!("line {}: a quote is not closed", start + 1));
    }
    Ok(rows)
}

/// A row that starts with a colour, such as `#ff0000`, is no comment.
fn is_skipped(cells: &StringRecord) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    filled.next().is_none_or(|first| {
        let is_alone = filled.next().is_none();
        first.starts_with("# ") || first.starts_with('#') && is_alone && !SPOILT.is_match(first)
    })
}

fn columns(header: &Row, rows: &[Row], hints: &KeyHints) -> Result<Vec<Column>, String> {
    let key = hints.key_column(&header.cells)?;
    let width = rows.iter().map(|row| row.cells.len()).fold(header.cells.len(), usize::max);
    let (mut columns, mut names) = (Vec::new(), HashSet::new());
    for index in 0..width {
        let heading = header.cells.get(index).unwrap_or_default();
        let cells = rows.iter().filter_map(|row| row.cells.get(index));
        let cells: Vec<_> = cells.filter(|it| !it.is_empty() && !NO_NUMBER.contains(it)).collect();
        let numbers: Vec<_> = cells.iter().filter(|cell| is_number(cell)).collect();
        let by_place = format!("column_{}", index + 1);
        let name = Some(headings::name(heading)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| by_place.clone());
        // Half is enough, so that a slip in one cell is an error and does not turn prices into text.
        let is_text =
            2 * numbers.len() < cells.len() || name == "name" || name.starts_with("meta.");
        let name = name.trim_start_matches("meta.").to_owned();
        let is_new = names.insert((is_text, name.clone()));
        columns.push(match () {
            () if index == key => Column::Key,
            () if heading.is_empty() && !numbers.is_empty() => Column::Unnamed,
            () if heading.eq_ignore_ascii_case("was") => Column::Was,
            () if is_text => Column::Meta(if is_new { name } else { by_place }),
            () if !is_new && !cells.is_empty() => {
                return Err(format!("the column {name:?} is there twice"));
            }
            () => {
                let mut marks = numbers.iter().filter_map(|cell| decimal_mark(cell));
                let mark = marks.next().filter(|first| marks.all(|mark| mark == *first));
                Column::Number(name, mark)
            }
        });
    }
    Ok(columns)
}

/// Whether the cell was meant as a number, though it may not be readable as one.
fn is_number(cell: &str) -> bool {
    decimal(cell, None) != Err(NOT_A_NUMBER) || SPOILT.is_match(cell)
}

/// The member's name, and its inline table. An empty cell is left out.
fn member<'a>(cells: &'a StringRecord, columns: &[Column]) -> Result<(&'a str, String), String> {
    let (mut name, mut entries, mut meta) = (None, Vec::new(), Vec::new());
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match columns.get(index) {
            Some(Column::Key) => name = Some(as_typed(cell, "member")?),
            Some(Column::Number(..) | Column::Was) if NO_NUMBER.contains(&cell) => {}
            Some(Column::Was) => entries.push(format!("was = {}", to_json(&cell))),
            Some(Column::Number(of, mark)) => {
                let help = format!("If the column is text, head it `meta.{of}`");
                let number = decimal(cell, *mark)
                    .map_err(|why| format!("{cell:?} under {of} {why}. {help}"))?;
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
             put such names in a column `id`, or choose a column with --id"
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
    fn table(text: &str, family: &str) -> Result<String, String> {
        super::table(text, family, None)
    }

    fn members(text: &str) -> String {
        let table = table(text, "gear").unwrap_or_else(|error| panic!("{text:?}: {error}"));
        table.lines().skip(1).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn the_usual_headings_of_a_key_name_the_members() {
        for heading in ["Item ID", "itemId", "gear_id", "Key", "SKU", "Internal name", "Weapon ID"]
        {
            for delimiter in [",", ";", "\t"] {
                let text = format!("Gear\n{heading},Name\naxe,Axe").replace(',', delimiter);
                assert_eq!(members(&text), r#"axe = { meta = { name = "Axe" } }"#, "{text}");
            }
        }
        assert_eq!(members("Name,Icon ID,Item ID\nAxe,7,axe").split(' ').next(), Some("axe"));
        assert_eq!(members("Item,Price\naxe,1"), "axe = { price = 1 }");
        assert_eq!(members("id,price\n"), "");
        let chosen = super::table("Name,Short form\nAxe,a", "gear", Some("short form")).unwrap();
        assert!(chosen.ends_with("a = { meta = { name = \"Axe\" } }\n"));
    }

    #[test]
    fn a_real_table_gives_the_obvious_members() {
        for (text, expected) in [
            ("id,Price (gold)\na,3", "a = { price_gold = 3 }"),
            ("id,w\na,1.125\nb,0.5", "a = { w = 1.125 }; b = { w = 0.5 }"),
            ("id;w\na;1.125\nb;0,5", "a = { w = 1125 }; b = { w = 0.5 }"),
            ("id;w\na;1,125\nb;1,200,000", "a = { w = 1125 }; b = { w = 1200000 }"),
            ("id;w\na;-1,234.5\nb;.5", "a = { w = -1234.5 }; b = { w = 0.5 }"),
            ("id;w\na;45%\nb;33,3 %\nc;100%", "a = { w = 0.45 }; b = { w = 0.333 }; c = { w = 1 }"),
            ("id,w,was\na,-,-\nb,2,", "a = {}; b = { w = 2 }"),
            ("id,w\n# potions, 5\" tall\na,1\n#rest,\n\u{200b}b,2", "a = { w = 1 }; b = { w = 2 }"),
            (
                "id,name,w\na,12\" ruler,1\nb,\"6\"\" nail\",2",
                r#"a = { w = 1, meta = { name = "12\" ruler" } }; b = { w = 2, meta = { name = "6\" nail" } }"#,
            ),
        ] {
            assert_eq!(members(text), expected);
        }
    }

    #[test]
    fn a_column_of_text_never_stops_an_import() {
        for (text, meta) in [
            ("id,damage\na,1-3\nb,2-6", r#"damage = "1-3""#),
            ("id,added\na,2026-01-02", r#"added = "2026-01-02""#),
            ("id,note\na,100\nb,rare\nc,old", r#"note = "100""#),
            ("colour,id\n#FF0000,a", r##"colour = "#FF0000""##),
            ("id,max\na,lots", r#"max = "lots""#),
            ("id,note,Note,\na,x,y,z", r#"note = "x", column_3 = "y", column_4 = "z""#),
        ] {
            assert!(members(text).starts_with(&format!("a = {{ meta = {{ {meta} }} }}")), "{text}");
        }
    }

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
            ("thing,price\na,1", "there is no header"),
            ("Name,Icon ID\na,1", "line 1: either \"Icon ID\" or \"Name\""),
            ("id,price\na,1\nb,2O", "line 3: \"2O\" under price is not"),
            ("id,price\na,1.500", "line 2: \"1.500\" under price is ambiguous"),
            ("id;w\na;0.5\nb;0,5\nc;1.125", "line 4: \"1.125\" under w is ambiguous"),
            ("id,price\na,#REF!", "line 2: \"#REF!\" under price is not"),
            ("id,price\na,1\n\na,2", "line 4: the member a is repeated from line 2"),
            ("name,price\nIron Sword,1", "line 2: \"Iron Sword\" cannot be a member's name"),
            ("id,price\n2-Jan,1", "line 2: the member \"2-Jan\" looks like"),
            ("id,price\n,1", "line 2: the row has no member's name"),
            ("id,price\na,1,2", "line 2: \"2\" is in column 3"),
            ("id,price,Price\na,1,2", "line 1: the column \"price\" is there twice"),
            ("id,max\na,\nb,1", "line 3: `max` is reserved"),
            ("id,note\na,\"open\nb,x", "line 2: a quote is not closed"),
            ("id,price\na,1\nTotal,1", "line 3: Total looks like a row of sums"),
        ] {
            let error = table(text, "item").unwrap_err();
            assert!(error.starts_with(cause), "{text:?}: {error}");
        }
    }
}
