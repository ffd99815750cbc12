//! Formulas in an economy file: their syntax, their names and their bounds.

mod grammar;
mod members;
mod names;
mod tokens;
mod values;

use std::collections::BTreeMap;

use self::grammar::MAX_DEPTH;
use super::{Mistake, node::Node};
use crate::{
    Formula,
    formula::{Source, Term},
};

const MAX_CHARS: usize = 2000;
/// For one formula, in which a value counts with all its steps each time that it is named.
const MAX_STEPS: i64 = 5000;
/// `left`, `elapsed` and `uses` follow a window from one opening to the next.
const WINDOW_STEPS: i64 = 20;

/// `total` and `kinds` go through the members that a player owns, which are few of a large family.
const MAX_SUMMED: i64 = 10_000;
const MEMBERS_PER_STEP: i64 = 10;

/// Where a formula stands, which decides what it may read.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Value,
    /// In one of a stat's own keys.
    Stat,
    Action {
        table: Node<'a>,
        /// The `each` of the loot entry that it stands in.
        each: Option<Node<'a>>,
        /// In what the action gives, which a hold gives at its commit.
        at_commit: bool,
        /// Whether `random` is allowed.
        dice: bool,
    },
}

/// The names that a file's formulas can use.
pub(super) struct Vocabulary<'a> {
    root: Node<'a>,
    /// Only those without a mistake, so following one always ends.
    pub values: BTreeMap<String, Formula>,
    measures: BTreeMap<String, Measure>,
}

#[derive(Default)]
struct Measure {
    steps: i64,
    depth: usize,
    /// Something that it reads and time changes, which bars it from a stat's own keys.
    drift: Option<String>,
}

impl Vocabulary<'_> {
    /// A formula in quotes, or whatever else `otherwise` accepts.
    pub fn formula_or<'n>(
        &self,
        node: Node<'n>,
        place: Place,
        otherwise: impl FnOnce(Node<'n>) -> Result<Formula, Mistake>,
    ) -> Result<Formula, Mistake> {
        let Ok(text) = node.text() else { return otherwise(node) };
        let formula = self.parse(node, text, place)?;
        check_bounds(node, &self.measure(&formula))?;
        Ok(formula)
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
            return self.formula_or(node, place, |_| unreachable!("it is text")).map_err(helped);
        }
        node.duration_ms().map(Formula::Fixed)
    }

    pub fn steps(&self, formula: &Formula) -> i64 {
        self.measure(formula).steps
    }

    fn parse(&self, node: Node, text: &str, place: Place) -> Result<Formula, Mistake> {
        node.findings.need_level(2);
        if text.chars().count() > MAX_CHARS {
            let mistake = node.mistake(format!("a formula has at most {MAX_CHARS} characters"));
            return Err(mistake.help("name its parts in [values]"));
        }
        let mut terms = Vec::new();
        for (mut term, span) in grammar::parse(text).map_err(|mistake| node.inside(mistake))? {
            let checked = self.check(&mut term, place, text);
            checked.map_err(|mistake| node.inside(Mistake { span, ..mistake }))?;
            terms.push(term);
        }
        Ok(Formula::Written { text: text.into(), terms })
    }

    fn measure(&self, formula: &Formula) -> Measure {
        let mut whole = Measure { steps: i64::from(!formula.is_written()), ..Measure::default() };
        let mut depths: Vec<usize> = Vec::new();
        for term in formula.terms() {
            let (steps, below) = match term {
                Term::Read(Source::Value, name) => {
                    self.measures.get(name).map_or((0, 0), |value| (value.steps, value.depth))
                }
                Term::Read(Source::Left | Source::Elapsed | Source::Uses, _) => (WINDOW_STEPS, 0),
                Term::Read(Source::Total | Source::Kinds, family) => {
                    (self.family_size(family).min(MAX_SUMMED) / MEMBERS_PER_STEP, 0)
                }
                Term::Read(..) | Term::Number(_) => (0, 0),
                Term::Apply(_, operands) => {
                    (0, operands.iter().map(|at| depths[*at]).max().unwrap_or(0))
                }
            };
            whole.steps += 1 + steps;
            whole.depth = below + 1;
            depths.push(whole.depth);
        }
        whole.drift = formula.reads().find_map(|(source, name)| self.drift(source, name));
        whole
    }
}

fn check_bounds(node: Node, measure: &Measure) -> Result<(), Mistake> {
    if measure.depth > MAX_DEPTH {
        let message = format!("with its values, this formula nests more than {MAX_DEPTH} deep");
        let help = "each operator is a level, so put the parts of a long sum in parentheses";
        return Err(node.mistake(message).help(help));
    }
    if measure.steps > MAX_STEPS {
        let message = format!("with its values, this formula takes more than {MAX_STEPS} steps");
        return Err(node.mistake(message).help("a value is worked out each time that it is named"));
    }
    Ok(())
}

/// A number that keeps its fraction, as a value, a weight or a rate does.
pub(super) fn fraction(node: Node) -> Result<Formula, Mistake> {
    let number = node.float()?;
    node.findings.need_level(2);
    Ok(Formula::Written { text: number.to_string(), terms: vec![Term::Number(number.into())] })
}
