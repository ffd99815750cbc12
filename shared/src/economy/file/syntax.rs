//! Says what to do about text that is not TOML. The parser's own messages are for programmers.

use super::findings::Mistake;

pub(super) fn explain(source: &str, error: &toml::de::Error) -> Mistake {
    let mistake = Mistake::new(error.span().unwrap_or_default(), error.message());
    let Some((before, after)) = source.split_at_checked(mistake.span.start) else { return mistake };
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = &source[line_start..before.len() + after.find('\n').unwrap_or(after.len())];
    if error.message().starts_with("duplicate key") {
        return repeated(mistake, &source[..line_start], line);
    }
    if let Some((at, blank)) = pasted_blank(line) {
        let span = line_start + at..line_start + at + blank.len_utf8();
        let (what, help) = match blank {
            '\u{a0}' | '\u{202f}' => ("a no-break space", "type a plain space in its place"),
            _ if blank.is_whitespace() => ("an unusual space", "type a plain space in its place"),
            _ => ("an invisible character", "delete it, or type the line again"),
        };
        return Mistake::new(span, format!("this is {what}, U+{:04X}", u32::from(blank)))
            .help(help);
    }
    // The parser may stop a little past the value, so this is the last that began before it did.
    let reached = (before.len() - line_start + 1).min(line.len());
    let Some(equals) = line.as_bytes()[..reached].iter().rposition(|byte| *byte == b'=') else {
        return mistake;
    };
    let rest = line[equals + 1..].trim_start();
    let value = bare_value(rest);
    let start = line_start + line.len() - rest.len();
    match advice(value) {
        Some((message, help)) => Mistake::new(start..start + value.len(), message).help(help),
        None => mistake,
    }
}

/// A space of any kind, or a character without width, as text from a web page has them.
pub(super) fn is_blank(char: char) -> bool {
    char.is_whitespace()
        || matches!(char, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// The first blank that TOML does not know, outside text and comments. One that groups the digits of
/// a number gets other advice.
fn pasted_blank(line: &str) -> Option<(usize, char)> {
    let (mut quote, mut previous) = (None, ' ');
    for (at, char) in line.char_indices() {
        let groups = || {
            let next = line[at + char.len_utf8()..].chars().next();
            char.is_whitespace()
                && previous.is_ascii_digit()
                && next.is_some_and(|it| it.is_ascii_digit())
        };
        match (quote, char) {
            (None, '#') => break,
            (None, '"' | '\'') => quote = Some(char),
            (None, _) if is_blank(char) && !char.is_ascii() && !groups() => {
                return Some((at, char));
            }
            (Some(open), _) if char == open && previous != '\\' => quote = None,
            _ => {}
        }
        previous = char;
    }
    None
}

/// Up to the end of the line, a comment, a brace, or a comma that is not between digits.
fn bare_value(rest: &str) -> &str {
    let ends = |(at, char): &(usize, char)| match char {
        ',' => !rest[at + 1..].starts_with(|next: char| next.is_ascii_digit()),
        _ => matches!(char, '#' | '}'),
    };
    rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)].trim_end()
}

fn advice(value: &str) -> Option<(String, String)> {
    let is_whole = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let not_a_number = || format!("`{value}` is not a number");
    let digits = value.replace(['O', 'o'], "0").replace(['l', 'I'], "1");
    let joined = value.replace([',', '.', ' ', '\'', '\u{a0}', '\u{202f}'], "");
    if value.len() > 80 || value.starts_with(['"', '\'', '[', '{']) {
        None
    } else if is_whole(value) {
        let short = value.trim_start_matches('0');
        let help = format!("write {}", if short.is_empty() { "0" } else { short });
        (short != value && value != "0").then(|| ("a number cannot start with 0".into(), help))
    } else if is_whole(&digits) {
        Some((format!("{}: it has a letter in it", not_a_number()), format!("write {digits}")))
    } else if is_whole(&joined) {
        let help = format!(
            "write {joined} without separators, or group digits with `_`; a fraction takes a point"
        );
        value.parse::<f64>().is_err().then(|| (not_a_number(), help))
    } else if value.contains(['“', '”', '„', '‘', '’']) {
        let text = value.trim_matches(['“', '”', '„', '‘', '’']);
        Some(("these quotes are typographic".into(), format!("use straight ones: \"{text}\"")))
    } else if value.is_empty() {
        Some(("this key has no value".into(), "write one after the `=`, or remove the key".into()))
    } else if matches!(value, "true" | "false") || value.contains(['=', '"']) {
        None
    } else {
        let help = format!("write a number, or text in quotes: \"{value}\"");
        Some((format!("`{value}` is neither a number nor text"), help))
    }
}

fn repeated(mistake: Mistake, earlier: &str, line: &str) -> Mistake {
    let heading = |line: &str| line.split('#').next().unwrap_or_default().trim().to_owned();
    let table = heading(line);
    if !table.starts_with('[') {
        let mistake = Mistake::new(mistake.span, "this key is given twice");
        return mistake.help("keep one of the two, or add the [heading] that is missing above it");
    }
    let first = earlier.lines().position(|line| heading(line) == table);
    let place = first.map_or("the first".into(), |index| format!("the one on line {}", index + 1));
    Mistake::new(mistake.span, format!("{table} is defined twice"))
        .help(format!("move its keys to {place}, or give it another name"))
}
