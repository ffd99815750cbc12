//! Amounts in a table.

use statledger_shared::MAX_AMOUNT;

const NOT_WHOLE: &str = "is not a whole number in plain digits";
pub const NOT_A_NUMBER: &str = "is not a number in plain digits";

/// A whole number, with the separators of any locale where they can mean only one thing.
pub fn number(cell: &str) -> Result<i64, &'static str> {
    let (sign, text) = match cell.strip_prefix(['-', '−']) {
        Some(rest) => (-1, rest),
        None => (1, cell.strip_prefix('+').unwrap_or(cell)),
    };
    let is_mark = |c: char| matches!(c, '.' | ',');
    let groups_with = |c: char| is_mark(c) || c.is_whitespace() || matches!(c, '\'' | '’');
    let separators: Vec<char> = text.chars().filter(|c| groups_with(*c)).collect();
    let mut groups: Vec<&str> = text.split(groups_with).collect();
    if !groups.iter().all(|group| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit())) {
        return Err(NOT_WHOLE);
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
            return Err(NOT_WHOLE);
        }
        thousands = before;
    }
    let regular = thousands.iter().all(|separator| *separator == thousands[0])
        && groups[1..].iter().all(|group| group.len() == 3);
    if !regular {
        return Err(NOT_WHOLE);
    }
    let amount = groups.concat().parse::<i64>().ok().filter(|amount| *amount <= MAX_AMOUNT);
    amount.map(|amount| sign * amount).ok_or("is above the largest amount, 2^53 - 1")
}

/// The mark that this number shows to be the decimal one. `1.125` shows none, since three digits
/// after a mark may be thousands.
pub fn decimal_mark(cell: &str) -> Option<char> {
    let text = cell.trim_matches(|char: char| !char.is_ascii_digit() && !matches!(char, '.' | ','));
    let at = text.rfind(['.', ','])?;
    let (before, mark, after) = (&text[..at], char::from(text.as_bytes()[at]), &text[at + 1..]);
    if before.contains(mark) {
        return Some(if mark == '.' { ',' } else { '.' });
    }
    let may_group = (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3;
    (!may_group).then_some(mark)
}

/// A number that need not be whole, as an economy file writes it. `mark` is the decimal mark that
/// the other cells of its column show.
pub fn decimal(cell: &str, mark: Option<char>) -> Result<String, &'static str> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if let Some(share) = cell.strip_suffix('%').filter(|share| !share.contains('%')) {
        // Dividing would turn 33.3 into 0.33299999999999996.
        let hundredths = format!("{}e-2", decimal(share.trim_end(), mark)?);
        return hundredths.parse::<f64>().map(|share| share.to_string()).or(Err(NOT_A_NUMBER));
    }
    let (sign, text) = cell.strip_prefix(['-', '−']).map_or(("", cell), |rest| ("-", rest));
    // A spreadsheet writes a small fraction so. A large number in that form has lost digits.
    if let Some((digits, places)) = text.to_ascii_lowercase().split_once("e-")
        && digits.splitn(2, ['.', ',']).chain([places]).all(is_digits)
    {
        return Ok(format!("{sign}{}e-{places}", digits.replace(',', ".")));
    }
    let (whole, part) = match decimal_mark(text).or(mark) {
        Some(mark) => {
            let (whole, part) = text.split_once(mark).unwrap_or((text, "0"));
            let whole = if whole.is_empty() && !text.is_empty() { "0" } else { whole };
            // With the decimal mark spelt out, any other can only group digits.
            (number(&format!("{whole}{mark}0")), part)
        }
        None => (number(text), "0"),
    };
    match whole {
        Ok(whole @ 0..) if is_digits(part) => {
            let number = format!("{sign}{whole}.{}", part.trim_end_matches('0'));
            Ok(number.trim_end_matches('.').into())
        }
        Ok(_) | Err(NOT_WHOLE) => Err(NOT_A_NUMBER),
        Err(why) => Err(why),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
