//! Player ids in a table, and the traces that a spreadsheet leaves when it rewrites one.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use statledger_shared::PlayerId;

/// A spreadsheet keeps this many digits of a number, and writes zeros for the rest.
const DIGITS_KEPT: usize = 15;

const MONTH: &str = "(Jan|Feb|Mar|Mrz|Mär|Apr|May|Mai|Jun|Jul|Aug|Sept?|Oct|Okt|Nov|Dec|Dez\
    |janv|févr|mars|avr|mai|juin|juil|août|sept|oct|nov|déc|ene|feb|mar|abr|may|jun|jul|ago|sep|dic)";

/// What a cell has become, and the pattern of a whole cell that shows it. `12e45` and `1234e-5678`
/// match none, since hexadecimal ids look like that and no spreadsheet writes a number so.
const FORMS: [(&str, &str); 14] = [
    (ROUNDED, r"[-+−]?\d+([.,٫]\d*)? ?[eEеЕ]\+\d+"),
    (ROUNDED, r"[-+−]?\d+[.,٫]\d+ ?([eEеЕ]|[×x·*] ?10\^)[-+−]?\d+"),
    (ROUNDED, r"[-+−]?\d([eEеЕ][-−]|[×·]10\^[-+−]?)\d{2,3}"),
    (FORMATTED, r"[-−]?\d+[.,٫]0+"),
    (FORMATTED, r"[-−]?[1-9]\d{0,2}([.,'’٬\s]\d{3})+([.,٫]0+)?"),
    (FORMATTED, r"[-−]?(\p{Sc}\s?\d[\d.,\s]*|\d[\d.,\s]*[\p{Sc}%])"),
    (DATE, r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)( TIME)?"),
    (DATE, r"\d\d?(-|\. ?)MONTH\.?([- ]\d{2,4})?|MONTH\.?[- ]\d\d|\d\d?月\d\d?日"),
    (DATE, r"TIME"),
    (ERROR, r"#{3,}|#(N/[AD]|NV|Н/Д)|Err:\d{3}"),
    (ERROR, r"#[¡¿]?[\p{Lu}/]{3,}0?[!?]"),
    (TRUTH, r"TRUE|FALSE|WAHR|FALSCH|VRAI|FAUX|VERDADERO|FALSO"),
    (MARKED, r"'\d+"),
    (MARKED, r"'[-=+@].*"),
];
const ROUNDED: &str = "a long id that a spreadsheet has rounded";
const FORMATTED: &str = "an id that a spreadsheet has formatted as a number";
const DATE: &str = "an id that a spreadsheet has turned into a date or a time";
const ERROR: &str = "a spreadsheet's error in place of an id";
const TRUTH: &str = "an id that a spreadsheet has turned into a truth value";
const MARKED: &str = "an id with the apostrophe that marks text in a spreadsheet";

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let time = r"\d\d?:\d\d(:\d\d(\s[AP]M)?|\s[AP]M)";
    let whole = |form: &str| format!("^({})$", form.replace("MONTH", MONTH).replace("TIME", time));
    RegexSet::new(FORMS.map(|(_, form)| whole(form))).expect("the patterns are valid")
});

/// Characters that cannot be seen, or look like a plain space and are none.
static UNSEEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Cf}\p{Zs}--[ ]]").expect("it is valid"));

pub fn player_id(cell: &str) -> Result<PlayerId, String> {
    PlayerId::parse(as_typed(cell, "player")?).map_err(Into::into)
}

/// The id of a player or a member, unless a spreadsheet has rewritten it.
pub fn as_typed<'a>(cell: &'a str, noun: &str) -> Result<&'a str, String> {
    // A spreadsheet's own way to say that a value is text, and so the way past the checks.
    let as_text = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    if as_text.is_none()
        && let Some(form) = PATTERNS.matches(cell).iter().next()
    {
        return Err(rewritten(cell, noun, FORMS[form].0));
    }
    if as_text.is_none()
        && let Some(unseen) = UNSEEN.find(cell).and_then(|found| found.as_str().chars().next())
    {
        return Err(format!(
            "the {noun} {cell:?} has the invisible character U+{:04X}: type the id again. If that \
             really is the id, write it between =\" and \"",
            u32::from(unseen)
        ));
    }
    Ok(as_text.unwrap_or(cell))
}

/// Finds long numbers that lost their last digits. One id may end in zeros by chance, so it takes
/// every long number in the file doing so, with at least two such zeros in all.
#[derive(Default)]
pub struct LongNumbers {
    first: Option<(usize, String)>,
    zeros: usize,
    some_are_whole: bool,
}

impl LongNumbers {
    pub fn add(&mut self, line: usize, cell: &str) {
        if cell.len() > DIGITS_KEPT && cell.bytes().all(|byte| byte.is_ascii_digit()) {
            let rest = &cell[DIGITS_KEPT..];
            self.some_are_whole |= cell.starts_with('0') || rest.bytes().any(|byte| byte != b'0');
            self.zeros += rest.len();
            self.first.get_or_insert_with(|| (line, cell.into()));
        }
    }

    pub fn check(self) -> Result<(), String> {
        match self.first {
            Some((line, cell)) if !self.some_are_whole && self.zeros >= 2 => {
                Err(format!("line {line}: {}", rewritten(&cell, "player", ROUNDED)))
            }
            _ => Ok(()),
        }
    }
}

fn rewritten(cell: &str, noun: &str, form: &str) -> String {
    format!(
        "the {noun} {cell:?} looks like {form}: format the column as text and enter the ids \
         again. If that really is the id, write it as =\"{}\"",
        cell.escape_debug()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_spreadsheet_makes_of_an_id_is_no_id() {
        let cells = "8.12345e+17|8,12345E+17|8.12345E17|8E+17|812E+15|8.1E+017|8,12345Е+17|\
            8٫12345E+17|8,12×10^17|1E-05|1.20E-04|12345.0|12345,00|1,234|76.561.198.012|\
            1\u{a0}234\u{a0}567|1'234'567|1,234.00|$1,234.00|1.234,00 €|12%|1/2/2024|01.02.2024|\
            2024-01-02|2024-01-02 00:00:00|1/2/24|2-Jan|02. Jan|Mar-01|01-févr|2-Jan-24|1月2日|\
            12:30:00|1:02 AM|#N/A|#NAME?|#¡VALOR!|#DIV/0!|#######|Err:502|TRUE|'007|'=bob";
        for cell in cells.split('|') {
            assert!(player_id(cell).is_err_and(|why| why.contains("spreadsheet")), "{cell}");
            assert_eq!(player_id(&format!("=\"{cell}\"")).unwrap().as_str(), cell);
        }
    }

    #[test]
    fn an_id_that_only_resembles_one_stays_as_typed() {
        let cells = "007|12e45|1e5|1234e-5678|76561198012345678|+4915112345678|#2PP0JQ|1.5|1-2|\
            Jan|jan-05|may2024|12:30|true|'tis|nan|a.e+1@example.com|$money|10.0.0.1|\
            123e4567-e89b-42d3-a456-426614174000";
        for cell in cells.split('|') {
            assert_eq!(player_id(cell).unwrap().as_str(), cell);
        }
    }
}
