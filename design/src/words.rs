//! Numbers, times and tables as people read them.

/// Whole from 100 on, and with three significant digits below that.
pub fn number(value: f64) -> String {
    if value.abs() >= 1e16 {
        return format!("{value:.2e}");
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let mut shown = String::from(if value < 0.0 { "-" } else { "" });
    for (place, digit) in whole.chars().enumerate() {
        if place > 0 && (whole.len() - place).is_multiple_of(3) {
            shown.push(',');
        }
        shown.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => shown,
        fraction => format!("{shown}.{fraction}"),
    }
}

/// `1 day` and `2 days`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as f64), if count == 1 { "" } else { "s" })
}

/// A share from 0 to 1, in whole percent. Only none and all show as 0% and 100%.
pub fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        whole => format!("{whole}%"),
    }
}

/// The two largest units.
pub fn duration(ms: i64) -> String {
    let (seconds, minutes, hours) = (ms / 1000, ms / 60_000, ms / 3_600_000);
    match (hours / 24, hours, minutes) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, _) => format!("{minutes}m {}s", seconds % 60),
        (0, ..) => format!("{hours}h {}m", minutes % 60),
        (days, ..) => format!("{days}d {}h", hours % 24),
    }
}

/// `a`, `a and b`, `a, b and c`, and past `most` items `a, b, c and 4 more`.
pub fn list(items: &[String], most: usize) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        _ if items.len() > most => {
            format!("{} and {} more", items[..most].join(", "), number((items.len() - most) as f64))
        }
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// Rows of cells under their headings.
pub struct Table {
    /// A heading that starts with `>` has its column aligned to the right.
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self {
            headings: headings.iter().map(|&heading| heading.into()).collect(),
            rows: Vec::new(),
        }
    }

    /// Each heading, and whether its column is aligned to the right.
    pub fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.headings.iter().map(|text| (text.trim_start_matches('>'), text.starts_with('>')))
    }

    pub fn to_text(&self) -> String {
        let headings = self.columns().map(|(heading, _)| heading.to_owned()).collect();
        let lines: Vec<&Vec<String>> = [&headings].into_iter().chain(&self.rows).collect();
        let width = |at: usize| lines.iter().map(|cells| cells[at].chars().count()).max();
        let widths: Vec<_> = (0..self.headings.len()).filter_map(width).collect();
        let mut text = String::new();
        for cells in &lines {
            for ((cell, width), (_, is_right)) in cells.iter().zip(&widths).zip(self.columns()) {
                text += &match is_right {
                    true => format!("{cell:>width$}  "),
                    false => format!("{cell:<width$}  "),
                };
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_or_all_whole_ones() {
        let shown = [0.0, 0.001234, 2.5, 99.96, -1234567.8, 1e300].map(number);
        assert_eq!(shown, ["0", "0.00123", "2.5", "100", "-1,234,568", "1.00e300"]);
        assert_eq!([0.0, 0.001, 0.999, 1.0].map(percent), ["0%", "<1%", ">99%", "100%"]);
        assert_eq!([0, 61_000, 90_000_000].map(duration), ["0s", "1m 1s", "1d 1h"]);
    }
}
