//! Reads a formula where it stands.

use std::{cell::Cell, collections::BTreeMap};

use super::{
    grammar,
    measure::{Measures, check_bounds},
    names::{DICE_PLACES, InAction, Names, Place},
};
use crate::{
    base::{arguments_in, split_instance},
    economy::file::{definitions::Definitions, findings::Mistake, node::Node},
    formula::{Formula, Operator, Source, Term, first_of},
};

const MAX_CHARS: usize = 2000;
/// For the whole file. Each reading of a `let` or of a member's number brings terms with it.
const MAX_BROUGHT_TERMS: usize = 1_000_000;

pub(in crate::economy::file) const ONLY_NUMBERS: &str =
    "a member's keys are numbers or formulas, and anything else goes in its `meta`";

/// Knows the values and numbers that a formula can name.
pub(in crate::economy::file) struct Vocabulary<'a> {
    pub defined: Definitions<'a>,
    /// Only those without a mistake, so following one always ends.
    pub values: BTreeMap<String, Formula>,
    /// Likewise the members' numbers that are formulas, by names such as `item.axe.price`.
    pub(super) numbers: BTreeMap<String, Formula>,
    pub(super) measures: Measures<'a>,
    brought_terms: Cell<usize>,
}

impl<'a> Vocabulary<'a> {
    pub(super) fn new(defined: Definitions<'a>) -> Self {
        let (values, numbers, named, brought_terms) = Default::default();
        Self { defined, values, numbers, measures: Measures { defined, named }, brought_terms }
    }

    pub fn number(&self, name: &str) -> Option<Formula> {
        self.numbers.get(name).cloned()
    }

    /// A formula in quotes, or whatever else `otherwise` accepts.
    pub fn formula_or<'n>(
        &self,
        node: Node<'n>,
        place: Place,
        otherwise: impl FnOnce(Node<'n>) -> Result<Formula, Mistake>,
    ) -> Result<Formula, Mistake> {
        if node.text().is_ok() { self.written(node, place) } else { otherwise(node) }
    }

    /// A formula in quotes.
    pub fn written(&self, node: Node, place: Place) -> Result<Formula, Mistake> {
        self.complete(node, &self.parse(node, node.text()?, place)?, place)
    }

    /// A whole number or a formula.
    pub fn whole(&self, node: Node, place: Place, min: i64, max: i64) -> Result<Formula, Mistake> {
        self.formula_or(node, place, |node| node.number(min, max).map(Formula::Fixed))
    }

    /// A duration, or a formula that gives seconds.
    pub fn time(&self, node: Node, place: Place) -> Result<Formula, Mistake> {
        let is_whole = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let unit = ['s', 'm', 'h', 'd'];
        let is_duration = |text: &str| text.strip_suffix(unit).is_some_and(is_whole);
        if node.text().is_ok_and(|text| !is_duration(text)) {
            let help =
                "write a duration such as \"90s\" or \"5m\", or a formula that gives seconds";
            let helped = |mistake: Mistake| Mistake {
                help: mistake.help.clone().or(Some(help.into())),
                ..mistake
            };
            return self.written(node, place).map_err(helped);
        }
        node.duration_ms().map(Formula::Fixed)
    }

    pub fn steps(&self, formula: &Formula) -> i64 {
        self.measures.of(formula).steps
    }

    /// Checks the syntax and the names. The result is still to be [completed](Self::complete).
    pub(super) fn parse(&self, node: Node, text: &str, place: Place) -> Result<Formula, Mistake> {
        if text.chars().count() > MAX_CHARS {
            let mistake = node.mistake(format!("a formula has at most {MAX_CHARS} characters"));
            return Err(mistake.help("name its parts in [values]"));
        }
        let parsed = grammar::parse(text).map_err(|mistake| node.inside(mistake))?;
        let (written, spans): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
        let mut sums = Vec::new();
        for (position, term) in written.iter().enumerate() {
            if let Term::Sum { argument, family, body, .. } = term {
                sums.push((position, first_of(&written, *body)..=*body, (&**argument, &**family)));
            }
        }
        let mut terms = written.clone();
        // A mistake in a sum's own names would make others inside it.
        for position in sums.iter().rev().map(|sum| sum.0).chain(0..terms.len()) {
            let around = sums.iter().filter(|sum| sum.1.contains(&position));
            let sums: &Vec<_> = &around.map(|sum| sum.2).collect();
            let term = &mut terms[position];
            let checked = Names { defined: self.defined, place, sums }.check(term, text);
            let checked = checked.and_then(|()| self.check_place(term, place));
            checked.map_err(|it| node.inside(Mistake { span: spans[position].clone(), ..it }))?;
        }
        Ok(Formula::Written { text: text.into(), terms })
    }

    /// Adds the terms of each `let` that the formula reads, and what each member's number reads, so
    /// that its own terms tell all about it. Then checks its size.
    pub(super) fn complete(
        &self,
        node: Node,
        formula: &Formula,
        place: Place,
    ) -> Result<Formula, Mistake> {
        let Formula::Written { text, terms: own } = formula else { return Ok(formula.clone()) };
        let (mut terms, mut positions) = (Vec::new(), Vec::new());
        for term in own {
            let before = terms.len();
            let term = match (term, place) {
                (Term::Read(Source::Let, name), Place::Action(InAction { lets, .. }))
                    if lets.contains_key(name) =>
                {
                    terms.extend(lets[name].terms().iter().map(|it| moved(it, &|at| before + at)));
                    Term::Let { name: name.clone(), body: terms.len() - 1 }
                }
                (Term::Read(source @ Source::Number, name), _) => {
                    let reads =
                        self.measures.read_by(*source, name).into_iter().flat_map(|it| &it.reads);
                    terms.extend(reads.map(|(source, name)| Term::Read(*source, name.clone())));
                    term.clone()
                }
                (Term::Sum { argument, family, body, .. }, _)
                    if self.defined.get("instance", family).is_some() =>
                {
                    let body = positions[*body];
                    let is_pure = self.reads_only(&terms[first_of(&terms, body)..], argument);
                    // It also reads which instances there are.
                    terms.push(Term::Read(Source::Total, family.clone()));
                    let kept_as = is_pure.then(|| self.brought_terms.get() as i64);
                    Term::Sum { argument: argument.clone(), family: family.clone(), body, kept_as }
                }
                _ => moved(term, &|at| positions[at]),
            };
            self.brought_terms.set(self.brought_terms.get() + terms.len() - before);
            if terms.len() > before && self.brought_terms.get() > MAX_BROUGHT_TERMS {
                return Err(node.mistake(format!(
                    "with each `let` written out, the file's formulas have over {MAX_BROUGHT_TERMS} parts"
                )));
            }
            positions.push(terms.len());
            terms.push(term);
        }
        let formula = Formula::Written { text: text.clone(), terms };
        check_bounds(node, &self.measures.of(&formula)).map(|()| formula)
    }

    /// Whether the terms read nothing but the stats and the fixed numbers of this argument's instance.
    fn reads_only(&self, terms: &[Term], argument: &str) -> bool {
        terms.iter().all(|term| match term {
            Term::Number(_) | Term::Apply(..) => !matches!(term, Term::Apply(Operator::Random, _)),
            Term::Read(Source::Stat, name) => {
                split_instance(name).1.strip_prefix("$@") == Some(argument)
            }
            Term::Read(source @ Source::Number, name) => {
                arguments_in(name).all(|it| it == argument)
                    && self.measures.read_by(*source, name).is_none()
            }
            _ => false,
        })
    }

    fn check_place(&self, term: &Term, place: Place) -> Result<(), Mistake> {
        let Term::Read(source, name) = term else { return Ok(()) };
        match place {
            Place::Action(action) if *source == Source::Let => check_let(name, action),
            Place::Action(_) | Place::Value => Ok(()),
            Place::Stat => self.measures.drift(*source, name).map_or(Ok(()), |drift| {
                Err(Mistake::new(0..0, format!("a stat's own keys cannot read {drift}")).help(
                    "time away is worked out between the edges of windows and timers, so these keys \
                     read only `during`, stats that time does not change, and values made of those",
                ))
            }),
        }
    }
}

fn check_let(
    name: &str,
    InAction { table, lets, at_commit, dice, .. }: InAction,
) -> Result<(), Mistake> {
    let Some(formula) = lets.get(name) else { return Ok(()) };
    if formula.is_random() && !dice {
        let message = format!("`${name}` is random, so it may be read only in {DICE_PLACES}");
        return Err(Mistake::new(0..0, message)
            .help("no price, condition or other rule may depend on the dice"));
    }
    let of_commit = table.child("hold").and_then(|hold| hold.child("args")).filter(|_| !at_commit);
    let mut arguments = formula.reads().flat_map(|(source, read)| {
        arguments_in(read).chain((source == Source::Argument).then_some(read))
    });
    match arguments.find(|argument| of_commit.is_some_and(|args| args.child(argument).is_some())) {
        Some(late) => {
            let message = format!(
                "`${name}` reads `${late}`, which comes with the commit, and this is read at the start"
            );
            Err(Mistake::new(0..0, message))
        }
        None => Ok(()),
    }
}

/// The term with its operands at other positions.
fn moved(term: &Term, position: &dyn Fn(usize) -> usize) -> Term {
    let mut term = term.clone();
    match &mut term {
        Term::Apply(_, operands) => operands.iter_mut().for_each(|at| *at = position(*at)),
        Term::Let { body, .. } | Term::Sum { body, .. } => *body = position(*body),
        Term::Number(_) | Term::Read(..) => {}
    }
    term
}

/// A number that keeps its fraction, as a value, a weight or a rate does.
pub(in crate::economy::file) fn fraction(node: Node) -> Result<Formula, Mistake> {
    let number = node.float()?;
    Ok(Formula::Written { text: number.to_string(), terms: vec![Term::Number(number.into())] })
}
