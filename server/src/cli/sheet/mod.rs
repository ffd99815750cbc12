//! Reads the table of a grant, in the forms in which spreadsheets save it.

mod headings;
mod ids;
mod lines;
pub mod members;
mod number;

use std::collections::HashMap;

use csv::StringRecord;
use statledger_shared::{Amounts, PlayerId};

use self::{
    ids::{LongNumbers, player_id},
    lines::{DELIMITERS, TOTAL_WORDS, records},
    number::number,
};

pub const HOW_TO_SAVE: &str = "in your spreadsheet, save it as \"CSV UTF-8\"";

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

/// The rows that change something, or the first thing that is wrong with its line. `progress` hears
/// of each line that is reached.
pub fn read(
    text: &str,
    stats: &[&str],
    set: bool,
    mut progress: impl FnMut(usize),
) -> Result<Vec<Row>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.split('\n').collect();
    let (titles, delimiter) = find_header(&lines, stats)?;
    let in_line = |line: usize| move |error| format!("line {line}: {error}");
    let mut records = records(&lines[titles..], delimiter).zip(titles + 1..);
    let (header, line) = records.next().expect("the header was found");
    let columns = header.and_then(|names| columns(&names, stats)).map_err(in_line(line))?;
    let id_column = columns.iter().position(|column| *column == Column::Player);

    let mut rows = Vec::new();
    let (mut first_lines, mut long_numbers) = (HashMap::new(), LongNumbers::default());
    let mut repeat = None;
    for (cells, line) in records {
        progress(line);
        let cells = cells.map_err(in_line(line))?;
        let Some((player, amounts)) = row(&cells, &columns, set).map_err(in_line(line))? else {
            continue;
        };
        long_numbers.add(line, id_column.and_then(|column| cells.get(column)).unwrap_or_default());
        if let Some(first) = first_lines.insert(player.clone(), line) {
            let error =
                || format!("line {line}: the player {player} is repeated from line {first}");
            repeat.get_or_insert_with(error);
        }
        if !amounts.is_empty() {
            rows.push(Row { line, player, amounts });
        }
    }
    // Rounding makes ids equal, and is then the cause to name.
    long_numbers.check()?;
    repeat.map_or(Ok(()), Err)?;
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
    let mut words = label.split_whitespace().map(|word| word.trim_matches([':', '(', ')', '*']));
    words.any(|word| TOTAL_WORDS.contains(&word))
        && !above.is_empty()
        && row.amounts.iter().all(|(stat, amount)| sum(stat) == *amount)
}

/// The first line with a `player` cell and a stat, and its delimiter. Whatever is above is a title.
fn find_header(lines: &[&str], stats: &[&str]) -> Result<(usize, u8), String> {
    let mut without_stat = None;
    let top = lines.iter().enumerate().take(100);
    for (index, line) in top.filter(|(_, line)| line.to_ascii_lowercase().contains("player")) {
        for delimiter in DELIMITERS {
            let cells = records(&[line], delimiter).flatten().next().unwrap_or_default();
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

/// How many stats a message lists. A family may have thousands of members.
const MAX_LISTED: usize = 30;

fn columns<'a>(names: &StringRecord, stats: &[&'a str]) -> Result<Vec<Column<'a>>, String> {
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
                let more = if stats.len() > MAX_LISTED { ", …" } else { "" };
                let known = stats[..stats.len().min(MAX_LISTED)].join(", ") + more;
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
    cells: &StringRecord,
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

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<(String, Vec<i64>)>, String> {
        let rows = read(text, &["gems", "gold"], false, drop)?;
        Ok(rows
            .into_iter()
            .map(|r| (r.player.to_string(), r.amounts.into_values().collect()))
            .collect())
    }

    #[test]
    fn progress_is_reported_while_the_file_is_checked() {
        let mut lines = Vec::new();
        read("player,gold\na,1\nb,2\nc,x", &["gold"], false, |line| lines.push(line)).unwrap_err();
        assert_eq!(lines, [2, 3, 4]);
    }

    #[test]
    fn every_form_of_a_table_gives_the_same_rows() {
        let expected = vec![("007".into(), vec![5, 1200]), ("Zoë, Jr".into(), vec![-3])];
        for text in [
            "player,gold,gems\n007,1200,5\n\"Zoë, Jr\",-3,\n",
            "Player;GOLD;Gems\r\n007;1.200,00;5\r\n\r\n;;\r\nZoë, Jr;-3;\r\nidle;;",
            "player\tgold\tgems\r007\t1 200\t5.0\rZoë, Jr\t−3",
            "Player, \"June\n\n player , gold , gems ,\n 007 , +1200 , 5 ,\n \"Zoë, Jr\" , -3 , ,\n",
            "player,gold,gems\n\u{200b}007\u{feff},1200,5\n# guests\n\"Zoë, Jr\u{a0}\",-3\u{200e},\n",
            "sep=;\n;gems;player;gold\n;5;007;1200\n;;Zoë, Jr;-3\n",
        ] {
            assert_eq!(rows(text), Ok(expected.clone()), "{text}");
        }
    }

    #[test]
    fn a_player_is_not_taken_for_a_total_or_for_a_rounded_number() {
        for last in ["summer", "total_war", "Sum41", "76561198012345600", "=\"1.000\""] {
            let text = format!("player,gold\n76561198012345678,10\nb,10\n{last},20");
            assert_eq!(rows(&text).map(|rows| rows.len()), Ok(3), "{last}");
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
            ("player,gold\na,1\nGrand total:,1", "line 3: Grand total: is the sum"),
            ("\nplayer,gold\r\n\r\n\r\na,1\r\nb,\"2", "line 6: a quote is not closed"),
            ("player,gold\n8123456789012340,1\n8123456789012340,2", "line 2: the player \"8"),
            ("player,gold\nal\u{200b}ice,1", "has the invisible character U+200B"),
            ("player,gold\nal\u{a0}ice,1", "has the invisible character U+00A0"),
            ("a,5", "there is no header"),
            ("player,gold\n", "no row"),
        ] {
            let error = rows(text).expect_err(text);
            assert!(error.contains(cause), "{text}: {error}");
        }
        assert!(
            read("player,gold\na,-1", &["gold"], true, drop).unwrap_err().contains("cannot be set")
        );
    }
}
