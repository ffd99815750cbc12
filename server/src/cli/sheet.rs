//! Reads the table of a grant, in the forms in which spreadsheets save it.

use std::collections::HashMap;

use statledger_shared::{Amounts, MAX_AMOUNT, PlayerId};

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    pub line: usize,
    pub player: PlayerId,
    pub amounts: Amounts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column<'a> {
    Player,
    Stat(&'a str),
    Unnamed,
}

/// The rows that change something, or the first thing that is wrong with its line.
pub fn read(text: &str, stats: &[&str], set: bool) -> Result<Vec<Row>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.split('\n').collect();
    let (header, delimiter) = find_header(&lines, stats)?;
    let in_line = |index: usize| move |error| format!("line {}: {error}", index + 1);
    let columns = cells(lines[header], delimiter).and_then(|names| columns(&names, stats));
    let columns = columns.map_err(in_line(header))?;

    let mut rows = Vec::new();
    let mut first_lines = HashMap::new();
    for (index, line) in lines.iter().enumerate().skip(header + 1) {
        let row = cells(line, delimiter).and_then(|cells| row(&cells, &columns, set));
        let Some((player, amounts)) = row.map_err(in_line(index))? else { continue };
        if let Some(first) = first_lines.insert(player.clone(), index + 1) {
            return Err(in_line(index)(format!(
                "the player {player} is repeated from line {first}"
            )));
        }
        if !amounts.is_empty() {
            rows.push(Row { line: index + 1, player, amounts });
        }
    }
    match rows.split_last() {
        None => Err("no row below the header has an amount".into()),
        Some((last, above)) if is_total(last, above) => Err(format!(
            "line {}: {} is the sum of the rows above: remove it",
            last.line, last.player
        )),
        Some(_) => Ok(rows),
    }
}

/// The sum alone is no sign, since 10, 10 and 20 is a plausible grant.
fn is_total(row: &Row, above: &[Row]) -> bool {
    let label = row.player.as_str().to_lowercase();
    let sum = |stat| {
        above
            .iter()
            .filter_map(|row| row.amounts.get(stat))
            .fold(0, |a: i64, b| a.saturating_add(*b))
    };
    ["total", "sum"].iter().any(|word| label.contains(word))
        && above.len() > 1
        && row.amounts.iter().all(|(stat, amount)| sum(stat) == *amount)
}

/// The first line with a `player` cell and a stat, and its delimiter. Whatever is above is a title.
fn find_header(lines: &[&str], stats: &[&str]) -> Result<(usize, u8), String> {
    let mut without_stat = None;
    for (index, line) in lines.iter().enumerate().take(100) {
        for delimiter in DELIMITERS {
            let cells = cells(line, delimiter).unwrap_or_default();
            let has = |name: &str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
            if has("player") && stats.iter().any(|stat| has(stat)) {
                return Ok((index, delimiter));
            }
            without_stat = without_stat.or(has("player").then_some((index, delimiter)));
        }
    }
    let missing = "there is no header: a line with `player` and stat names, such as player,gold";
    without_stat.ok_or(missing.into())
}

/// No id or number has a line break, so each line is read alone and a stray quote harms no other.
fn cells(line: &str, delimiter: u8) -> Result<Vec<String>, String> {
    let mut parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
    let (mut input, mut cells) = (line.as_bytes(), Vec::new());
    let mut cell = vec![0; line.len()];
    while !input.is_empty() {
        // A quote opens a cell only as its first byte.
        input = &input[input.iter().take_while(|byte| **byte == b' ').count()..];
        let (_, read, written) = parser.read_field(input, &mut cell);
        if input.starts_with(b"\"") && input[..read].iter().filter(|b| **b == b'"').count() % 2 == 1
        {
            return Err("a quote is not closed".into());
        }
        cells.push(String::from_utf8_lossy(&cell[..written]).trim().to_owned());
        input = &input[read..];
    }
    Ok(cells)
}

fn columns<'a>(names: &[String], stats: &[&'a str]) -> Result<Vec<Column<'a>>, String> {
    let mut columns = Vec::new();
    for name in names {
        let alike: Vec<_> = stats.iter().filter(|stat| stat.eq_ignore_ascii_case(name)).collect();
        let column = match (alike.iter().find(|stat| ***stat == name), &alike[..]) {
            _ if name.is_empty() => Column::Unnamed,
            _ if name.eq_ignore_ascii_case("player") && !columns.contains(&Column::Player) => {
                Column::Player
            }
            (Some(stat), _) | (None, [stat]) => Column::Stat(stat),
            (None, []) => {
                let known = stats.join(", ");
                return Err(format!(
                    "unknown stat {name:?}: remove the column, or name one of {known}"
                ));
            }
            (None, _) => {
                return Err(format!("{name:?} could be any of {alike:?}: match the letter case"));
            }
        };
        if column != Column::Unnamed && columns.contains(&column) {
            return Err(format!("the column {name:?} is there twice"));
        }
        columns.push(column);
    }
    Ok(columns)
}

/// `None` for an empty row.
fn row(
    cells: &[String],
    columns: &[Column],
    set: bool,
) -> Result<Option<(PlayerId, Amounts)>, String> {
    let (mut player, mut amounts) = (None, Amounts::new());
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match columns.get(index) {
            Some(Column::Player) => player = Some(player_id(cell)?),
            Some(Column::Stat(stat)) => {
                let amount = number(cell).map_err(|why| format!("{cell:?} under {stat} {why}"))?;
                if set && amount < 0 {
                    return Err(format!("{stat} cannot be set to {amount}"));
                }
                amounts.insert((*stat).into(), amount);
            }
            Some(Column::Unnamed) | None => {
                return Err(format!("{cell:?} is in column {}, which has no header", index + 1));
            }
        }
    }
    match player {
        Some(player) => Ok(Some((player, amounts))),
        None if amounts.is_empty() => Ok(None),
        None => Err("there are amounts but no player".into()),
    }
}

fn player_id(cell: &str) -> Result<PlayerId, String> {
    if cell.contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok() {
        return Err(format!(
            "the player {cell} looks like a long id that a spreadsheet has rounded: \
             format the column as text and enter the ids again"
        ));
    }
    PlayerId::parse(cell).map_err(Into::into)
}

/// A whole number, with the separators of any locale where they can mean only one thing.
fn number(cell: &str) -> Result<i64, &'static str> {
    let (sign, text) = match cell.strip_prefix(['-', '−']) {
        Some(rest) => (-1, rest),
        None => (1, cell.strip_prefix('+').unwrap_or(cell)),
    };
    let is_mark = |c: char| matches!(c, '.' | ',');
    let groups_with = |c: char| is_mark(c) || c.is_whitespace() || matches!(c, '\'' | '’');
    let separators: Vec<char> = text.chars().filter(|c| groups_with(*c)).collect();
    let mut groups: Vec<&str> = text.split(groups_with).collect();
    let not_whole = "is not a whole number";
    if !groups.iter().all(|group| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit())) {
        return Err(not_whole);
    }

    let mut thousands = &separators[..];
    if let [before @ .., last] = thousands
        && is_mark(*last)
        && !before.contains(last)
    {
        if before.is_empty() && groups[1].len() == 3 {
            return Err("is ambiguous, since that may be a decimal mark: write only the digits");
        }
        if groups.pop().is_some_and(|fraction| fraction.bytes().any(|digit| digit != b'0')) {
            return Err(not_whole);
        }
        thousands = before;
    }
    let regular = thousands.iter().all(|separator| *separator == thousands[0])
        && groups[1..].iter().all(|group| group.len() == 3);
    if !regular {
        return Err(not_whole);
    }
    let amount = groups.concat().parse::<i64>().ok().filter(|amount| *amount <= MAX_AMOUNT);
    amount.map(|amount| sign * amount).ok_or("is above the largest amount, 2^53 - 1")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<(String, Vec<i64>)>, String> {
        let rows = read(text, &["gems", "gold"], false)?;
        Ok(rows
            .into_iter()
            .map(|r| (r.player.to_string(), r.amounts.into_values().collect()))
            .collect())
    }

    #[test]
    fn every_form_of_a_table_gives_the_same_rows() {
        let expected = vec![("007".into(), vec![5, 1200]), ("Zoë, Jr".into(), vec![-3])];
        for text in [
            "player,gold,gems\n007,1200,5\n\"Zoë, Jr\",-3,\n",
            "Player;GOLD;Gems\r\n007;1.200,00;5\r\n\r\n;;\r\nZoë, Jr;-3;\r\nidle;;",
            "player\tgold\tgems\r007\t1 200\t5.0\rZoë, Jr\t−3",
            "Player, \"June\n\n player , gold , gems ,\n 007 , +1200 , 5 ,\n \"Zoë, Jr\" , -3 , ,\n",
            "sep=;\n;gems;player;gold\n;5;007;1200\n;;Zoë, Jr;-3\n",
        ] {
            assert_eq!(rows(text), Ok(expected.clone()), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, cause) in [
            ("player,gold\na,1\n\na,2", "line 4: the player a is repeated from line 2"),
            ("Title\nplayer,gold,gme\n", "line 2: unknown stat \"gme\""),
            ("player,glod\na,1", "line 1: unknown stat \"glod\""),
            ("player,gold,Gold\n", "line 1: the column \"Gold\" is there twice"),
            ("player;gold\na;1,200", "line 2: \"1,200\" under gold is ambiguous"),
            ("player,gold\na,1.000", "line 2: \"1.000\" under gold is ambiguous"),
            ("player,gold\na,1,200", "line 2: \"200\" is in column 3"),
            ("player,gold\n,5", "line 2: there are amounts but no player"),
            ("player,gold\n\"a,5\nb,6", "line 2: a quote is not closed"),
            ("player,gold\n7.65612E+16,5", "a spreadsheet has rounded"),
            ("player,gold\na,1\nb,2\nTotal,3", "line 4: Total is the sum"),
            ("a,5", "there is no header"),
            ("player,gold\n", "no row"),
        ] {
            let error = rows(text).expect_err(text);
            assert!(error.contains(cause), "{text}: {error}");
        }
        assert!(read("player,gold\na,-1", &["gold"], true).unwrap_err().contains("cannot be set"));
    }

    #[test]
    fn a_number_is_read_only_where_it_has_one_meaning() {
        for (cell, amount) in
            [("1,000,000", 1_000_000), ("1'000", 1000), ("1,000.00", 1000), ("05", 5)]
        {
            assert_eq!(number(cell), Ok(amount), "{cell}");
        }
        for cell in [
            "1.5",
            "1,000",
            "1E+06",
            "(5)",
            "$5",
            "5%",
            "1,00,0",
            "1 2",
            "-",
            "1.000,000.0",
            "9007199254740992",
        ] {
            assert!(number(cell).is_err(), "{cell}");
        }
    }
}
