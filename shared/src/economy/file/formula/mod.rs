//! Formulas in an economy file: their syntax, their names and their bounds.

mod grammar;
mod names;
mod tokens;
mod values;

use std::collections::BTreeMap;

use self::grammar::MAX_DEPTH;
pub(super) use self::names::{Names, Place};
use super::{
    definitions::{Definitions, growth},
    findings::Mistake,
    node::Node,
    table::Table,
};
use crate::formula::{Formula, Source, Term, WINDOW_STEPS};

const MAX_CHARS: usize = 2000;
/// For one formula, in which a value counts with all its steps each time that it is named.
const MAX_STEPS: i64 = 5000;

/// `total` and `kinds` go through the members that a player owns, which are few of a large family.
const MAX_SUMMED: i64 = 10_000;
const MEMBERS_PER_STEP: i64 = 10;

/// Reads formulas, and knows the values that they can name.
pub(super) struct Vocabulary<'a> {
    pub defined: Definitions<'a>,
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

impl<'a> Vocabulary<'a> {
    /// Reads `[values]`.
    pub fn read(root: &Table, defined: Definitions<'a>) -> Self {
        let mut vocabulary = Self { defined, values: BTreeMap::new(), measures: BTreeMap::new() };
        let value = |node: Node| {
            node.check_name(node.key)?;
            if defined.get("stat", node.key).is_some() {
                return Err(node.key_mistake(format!("`{}` is a stat's name already", node.key)));
            }
            node.text()
                .map_or_else(|_| fraction(node), |text| vocabulary.parse(node, text, Place::Value))
        };
        let values = root.optional("values", |node| node.map(value)).unwrap_or_default();
        let (section, (in_order, cycle)) = (root.at("values"), values::in_order(&values));
        let at = |name: &str| section.child(name).unwrap_or(section);
        for name in in_order {
            let measure = vocabulary.measure(&values[name]);
            if section.findings.keep(check_bounds(at(name), &measure)).is_some() {
                vocabulary.measures.insert(name.into(), measure);
                vocabulary.values.insert(name.into(), values[name].clone());
            }
        }
        if let Some(cycle) = cycle {
            let path: Vec<_> = cycle.iter().take(10).chain(&cycle[..1]).copied().collect();
            let message = format!("`{}` reads itself, in a cycle: {}", cycle[0], path.join(" → "));
            let help = "to keep an amount from one command to the next, use a stat";
            section.findings.add(at(cycle[0]).mistake(message).help(help));
        }
        vocabulary
    }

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
        if text.chars().count() > MAX_CHARS {
            let mistake = node.mistake(format!("a formula has at most {MAX_CHARS} characters"));
            return Err(mistake.help("name its parts in [values]"));
        }
        let mut terms = Vec::new();
        for (mut term, span) in grammar::parse(text).map_err(|mistake| node.inside(mistake))? {
            let checked = Names { defined: self.defined, place }.check(&mut term, text);
            let checked = checked.and_then(|()| self.check_drift(&term, place));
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
                    (self.defined.family_size(family).min(MAX_SUMMED) / MEMBERS_PER_STEP, 0)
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

    fn check_drift(&self, term: &Term, place: Place) -> Result<(), Mistake> {
        let (Term::Read(source, name), Place::Stat) = (term, place) else { return Ok(()) };
        let Some(drift) = self.drift(*source, name) else { return Ok(()) };
        Err(Mistake::new(0..0, format!("a stat's own keys cannot read {drift}")).help(
            "time away is worked out between the edges of windows and timers, so these keys read \
             only `during`, stats that time does not change, and values made of those",
        ))
    }

    /// What the reading is, if time changes it other than at the edge of a window or timer.
    fn drift(&self, source: Source, name: &str) -> Option<String> {
        match source {
            Source::Stat => {
                let key = growth(self.defined.get("stat", name)?)?.key;
                Some(format!("`{name}`, which its `{key}` changes over time"))
            }
            Source::Value => {
                let drift = self.measures.get(name)?.drift.as_ref()?;
                Some(format!("`{name}`, which reads {drift}"))
            }
            Source::During | Source::Argument | Source::Number | Source::Total | Source::Kinds => {
                None
            }
            _ => Some(format!("`{source:?}({name})`, which changes over time").to_lowercase()),
        }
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
    Ok(Formula::Written { text: number.to_string(), terms: vec![Term::Number(number.into())] })
}
