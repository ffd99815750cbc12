//! Splits a formula's text into numbers, names and signs.

use std::ops::Range;

use winnow::{
    LocatingSlice, ModalResult, Parser,
    combinator::{alt, delimited, opt, preceded, repeat},
    token::{any, one_of, take_till, take_while},
};

use crate::economy::file::{findings::Mistake, syntax::is_blank};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    /// A name, a function, or `and`, `or` or `not`.
    Word(&'a str),
    /// A name in single quotes, which is never anything else.
    Quoted(&'a str),
    Argument(&'a str),
    Sign(&'a str),
    End,
}

type Input<'a> = LocatingSlice<&'a str>;

const UNITS_S: [(char, f64); 4] = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)];

/// The tokens with their places in the text, the last being [`Token::End`].
pub(super) fn split(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Mistake> {
    let mut input = Input::new(text);
    let mut tokens = Vec::new();
    let mut next = preceded(take_while(0.., is_blank), token.with_span());
    while let Ok((token, span)) = next.parse_next(&mut input) {
        let message = || format!("`{}` is not a number or a duration", &text[span.clone()]);
        let help = "write numbers as 12, 1.15, 1_000 or 1e6, durations as 90s, 5m or 1h30m, and \
                    a product with `*`";
        tokens.push((token.ok_or_else(|| Mistake::new(span.clone(), message()).help(help))?, span));
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

/// Fails only at the end of the text. `None` is something that starts as a number and is none.
fn token<'a>(input: &mut Input<'a>) -> ModalResult<Option<Token<'a>>> {
    // Some are not ours, and are read whole so that the message can say what to write instead.
    let two = (one_of(['<', '>', '=', '!', '&', '|', '*']), one_of(['=', '>', '&', '|', '*']));
    let name = alt((
        word.map(Token::Word),
        quoted.map(Token::Quoted),
        preceded('$', alt((word, quoted))).map(Token::Argument),
        alt((two.take(), any.take())).map(Token::Sign),
    ));
    alt((numeral.map(|text| number(text).map(Token::Number)), name.map(Some))).parse_next(input)
}

/// With the parts after each dot, as in `pet.$egg.red`.
fn word<'a>(input: &mut Input<'a>) -> ModalResult<&'a str> {
    let is_inner = |char: char| char.is_alphanumeric() || char == '_';
    let part = ('.', opt('$'), take_while(1.., is_inner));
    (one_of(char::is_alphabetic), take_while(0.., is_inner), repeat::<_, _, (), _, _>(0.., part))
        .take()
        .parse_next(input)
}

fn quoted<'a>(input: &mut Input<'a>) -> ModalResult<&'a str> {
    delimited('\'', take_till(0.., '\''), '\'').parse_next(input)
}

/// All that hangs together from a digit on, so that `2x` is one mistake and not two tokens.
fn numeral<'a>(input: &mut Input<'a>) -> ModalResult<&'a str> {
    let exponent = (one_of(['e', 'E']), one_of(['+', '-'])).void();
    let other = one_of(|char: char| char.is_alphanumeric() || matches!(char, '_' | '.')).void();
    let rest = repeat::<_, _, (), _, _>(0.., alt((exponent, other)));
    (opt('.'), one_of('0'..='9'), rest).take().parse_next(input)
}

fn number(text: &str) -> Option<f64> {
    let plain = |text: &str| {
        let starts_well = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        text.replace('_', "").parse::<f64>().ok().filter(|number| starts_well && number.is_finite())
    };
    let part_s = |part: &str| {
        UNITS_S.iter().find_map(|(unit, seconds)| Some(plain(part.strip_suffix(*unit)?)? * seconds))
    };
    plain(text).or_else(|| text.split_inclusive(UNITS_S.map(|(unit, _)| unit)).map(part_s).sum())
}
