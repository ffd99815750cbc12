//! Reads a formula's tokens into terms. Whether its names exist is checked afterwards.

use std::ops::Range;

use super::tokens::{self, Token};
use crate::{
    economy::file::{findings::Mistake, node::suggest},
    formula::{Operator, Source, Term},
};

/// How deep parentheses, operators and values may nest. It bounds every recursion over a formula.
pub(super) const MAX_DEPTH: usize = 100;

/// An operator binds more tightly than those with a lower number.
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const NEGATION: u8 = 7;
const INFIX: [(&str, Operator, u8); 14] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("<", Operator::Below, COMPARISON),
    ("<=", Operator::AtMost, COMPARISON),
    (">", Operator::Above, COMPARISON),
    (">=", Operator::AtLeast, COMPARISON),
    ("==", Operator::Equal, COMPARISON),
    ("!=", Operator::Unequal, COMPARISON),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
    ("^", Operator::Power, 8),
];

#[derive(Clone, Copy)]
enum Function {
    /// Takes from so many to so many numbers.
    Of(Operator, usize, usize),
    /// Takes one number, and stands for an operator whose operand at this position is e. Every
    /// client knows that operator, so the function does not raise the level of the rules.
    Natural(Operator, usize),
    /// Takes a name.
    Reads(Source),
    /// Takes nothing.
    Tells(Source),
    Sum,
}

/// Each with how it is written.
const FUNCTIONS: [(&str, Function); 26] = [
    ("min(a, b, …)", Function::Of(Operator::Min, 1, usize::MAX)),
    ("max(a, b, …)", Function::Of(Operator::Max, 1, usize::MAX)),
    ("floor(x)", Function::Of(Operator::Floor, 1, 1)),
    ("ceil(x)", Function::Of(Operator::Ceil, 1, 1)),
    ("round(x)", Function::Of(Operator::Round, 1, 1)),
    ("abs(x)", Function::Of(Operator::Abs, 1, 1)),
    ("sqrt(x)", Function::Of(Operator::Sqrt, 1, 1)),
    ("log(x, base)", Function::Of(Operator::Log, 2, 2)),
    ("ln(x)", Function::Natural(Operator::Log, 1)),
    ("exp(x)", Function::Natural(Operator::Power, 0)),
    ("if(test, a, b)", Function::Of(Operator::If, 3, 3)),
    ("pick(i, a, b, …)", Function::Of(Operator::Pick, 2, usize::MAX)),
    ("random(low, high)", Function::Of(Operator::Random, 2, 2)),
    ("total(family)", Function::Reads(Source::Total)),
    ("kinds(family)", Function::Reads(Source::Kinds)),
    ("sum(x in family, formula)", Function::Sum),
    ("place(member)", Function::Reads(Source::Place)),
    ("uses(action)", Function::Reads(Source::Uses)),
    ("during(window or timer)", Function::Reads(Source::During)),
    ("left(window, timer or period)", Function::Reads(Source::Left)),
    ("elapsed(window or period)", Function::Reads(Source::Elapsed)),
    ("period(name)", Function::Reads(Source::Period)),
    ("day()", Function::Tells(Source::Day)),
    ("week()", Function::Tells(Source::Week)),
    ("month()", Function::Tells(Source::Month)),
    ("age()", Function::Tells(Source::Age)),
];

/// Each term with its place in the text. A name that stands alone is taken for a stat's.
pub(super) fn parse(text: &str) -> Result<Vec<(Term, Range<usize>)>, Mistake> {
    let mut reader = Reader { text, tokens: tokens::split(text)?, next: 0, terms: Vec::new() };
    reader.formula(0, 0)?;
    match reader.peek() {
        Token::End => Ok(reader.terms),
        _ => Err(reader.unexpected("an operator")),
    }
}

struct Reader<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    terms: Vec<(Term, Range<usize>)>,
}

impl<'a> Reader<'a> {
    /// Reads as far as operators bind at least so tightly, and gives the position of the result.
    fn formula(&mut self, tightness: u8, depth: usize) -> Result<usize, Mistake> {
        if depth >= MAX_DEPTH {
            return Err(Mistake::new(
                self.span(),
                format!("a formula nests at most {MAX_DEPTH} deep"),
            ));
        }
        let mut left = self.operand(tightness, depth + 1)?;
        let mut has_ordered = false;
        while let Token::Sign(sign) | Token::Word(sign) = self.peek()
            && let Some((_, operator, binds)) = INFIX.into_iter().find(|(known, ..)| *known == sign)
            && binds >= tightness
        {
            let orders = sign.starts_with(['<', '>']);
            if std::mem::replace(&mut has_ordered, orders) && orders {
                let message = "this compares the 0 or 1 that the comparison before it gives";
                return Err(Mistake::new(self.span(), message).help("write `a < b and b < c`"));
            }
            let span = self.advance();
            // A power groups to the right, and its exponent may be negated.
            let right = if operator == Operator::Power { NEGATION } else { binds + 1 };
            let right = self.formula(right, depth + 1)?;
            left = self.push(Term::Apply(operator, vec![left, right]), span);
        }
        Ok(left)
    }

    fn operand(&mut self, tightness: u8, depth: usize) -> Result<usize, Mistake> {
        let prefix = |reader: &mut Self, operator, binds| {
            let span = reader.advance();
            let operand = reader.formula(binds, depth)?;
            Ok(reader.push(Term::Apply(operator, vec![operand]), span))
        };
        let is_call =
            self.tokens.get(self.next + 1).is_some_and(|(next, _)| *next == Token::Sign("("));
        let term = match self.peek() {
            Token::Sign("-") => return prefix(self, Operator::Negate, NEGATION),
            Token::Word("not") if tightness <= NOT => return prefix(self, Operator::Not, NOT),
            Token::Sign("(") => {
                self.advance();
                let inner = self.formula(0, depth)?;
                return self.expect(")").map(|()| inner);
            }
            Token::Word("not") => {
                let mistake =
                    Mistake::new(self.span(), "`not` binds more loosely than what is before it");
                return Err(mistake.help("put it in parentheses: (not x)"));
            }
            Token::Word("and" | "or") | Token::Sign(_) | Token::End => {
                return Err(self.unexpected("a number or a name"));
            }
            Token::Word(name) if is_call => return self.call(name, depth),
            Token::Word(name) | Token::Quoted(name) => Term::Read(Source::Stat, name.into()),
            Token::Argument(name) => Term::Read(Source::Argument, name.into()),
            Token::Number(number) => Term::Number(number.into()),
        };
        let span = self.advance();
        Ok(self.push(term, span))
    }

    fn call(&mut self, name: &str, depth: usize) -> Result<usize, Mistake> {
        let mut span = self.advance();
        let names = FUNCTIONS.map(|(usage, _)| usage.split('(').next().unwrap_or(usage));
        let Some(position) = names.iter().position(|known| *known == name) else {
            let help = if name == "pow" { "write a ^ b".into() } else { suggest(name, &names) };
            return Err(Mistake::new(span, format!("there is no function `{name}`")).help(help));
        };
        let (usage, function) = FUNCTIONS[position];
        let misused = |span| Mistake::new(span, format!("`{name}` is written {usage}"));
        self.advance();
        let term = match (function, self.peek()) {
            (Function::Tells(source), Token::Sign(")")) => Term::Read(source, String::new()),
            (Function::Reads(source), Token::Word(of) | Token::Quoted(of)) => {
                span = self.advance();
                Term::Read(source, of.into())
            }
            (
                Function::Reads(source @ (Source::Place | Source::During | Source::Left)),
                Token::Argument(of),
            ) => {
                span = self.advance();
                Term::Read(source, format!("${of}"))
            }
            (Function::Sum, Token::Word(argument)) => {
                self.advance();
                if self.peek() != Token::Word("in") {
                    return Err(misused(self.span()));
                }
                self.advance();
                let (Token::Word(family) | Token::Quoted(family)) = self.peek() else {
                    return Err(misused(self.span()));
                };
                span = self.advance();
                self.expect(",")?;
                let body = self.formula(0, depth)?;
                Term::Sum { argument: argument.into(), family: family.into(), body, kept_as: None }
            }
            (Function::Tells(_) | Function::Reads(_) | Function::Sum, _)
            | (_, Token::Sign(")")) => {
                return Err(misused(self.span()));
            }
            (Function::Natural(operator, position), _) => {
                let mut operands = vec![self.formula(0, depth)?];
                if self.peek() == Token::Sign(",") {
                    return Err(misused(span));
                }
                let e = self.push(Term::Number(std::f64::consts::E.into()), span.clone());
                operands.insert(position, e);
                Term::Apply(operator, operands)
            }
            (Function::Of(operator, least, most), _) => {
                let mut operands = vec![self.formula(0, depth)?];
                while self.expect(",").is_ok() {
                    operands.push(self.formula(0, depth)?);
                }
                if self.peek() == Token::Sign(")") && !(least..=most).contains(&operands.len()) {
                    return Err(misused(span));
                }
                Term::Apply(operator, operands)
            }
        };
        self.expect(")")?;
        Ok(self.push(term, span))
    }

    fn expect(&mut self, sign: &str) -> Result<(), Mistake> {
        if self.peek() != Token::Sign(sign) {
            return Err(self.unexpected(&format!("`{sign}`")));
        }
        self.advance();
        Ok(())
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let found = &self.text[self.span()];
        let message = match self.peek() {
            Token::End => format!("the formula ends where {wanted} should follow"),
            _ => format!("{wanted} should follow here, not `{found}`"),
        };
        let help = match found {
            "=" => "to compare, write `==`",
            "&&" | "&" | "AND" => "write `and`",
            "||" | "|" | "OR" => "write `or`",
            "!" => "write `not`",
            "<>" => "write `!=`",
            "=>" => "write `>=`",
            "**" => "write `^`",
            "×" | "(" => "to multiply, write `*`",
            "−" | "–" => "write a plain `-`",
            "?" => "write if(test, a, b)",
            "," => "a fraction takes a point, and digits are grouped with `_`",
            ";" => "separate a function's numbers with `,`",
            "-" | "'" => "a name with a `-` goes between single quotes: 'dark-matter'",
            _ => return Mistake::new(self.span(), message),
        };
        Mistake::new(self.span(), message).help(help)
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    /// Passes a token that is not the end, and gives its place.
    fn advance(&mut self) -> Range<usize> {
        self.next += 1;
        self.tokens[self.next - 1].1.clone()
    }

    fn push(&mut self, term: Term, span: Range<usize>) -> usize {
        self.terms.push((term, span));
        self.terms.len() - 1
    }
}
