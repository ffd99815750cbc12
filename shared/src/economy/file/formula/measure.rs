//! How much work a formula is, and whether time changes what it reads.

use std::collections::{BTreeMap, BTreeSet};

use super::grammar::MAX_DEPTH;
use crate::{
    base::{group_of, split_member},
    economy::file::{
        definitions::{Definitions, growth},
        findings::Mistake,
        node::Node,
    },
    formula::{Formula, Source, Term, WINDOW_STEPS},
};

/// For one formula, in which a value counts with all its steps each time that it is named.
const MAX_STEPS: i64 = 5000;
const MAX_STEPS_WITH_SUM: i64 = 100_000;

/// `total` and `kinds` go through the members that a player owns, which are few of a large family.
const MAX_SUMMED: i64 = 10_000;
const MEMBERS_PER_STEP: i64 = 10;
/// What a `sum` takes for each member beside its formula.
const MEMBER_STEPS: i64 = 20;

pub(super) struct Measures<'a> {
    pub defined: Definitions<'a>,
    /// By [`key_of`].
    pub named: BTreeMap<String, Measure>,
}

#[derive(Default)]
pub(super) struct Measure {
    pub steps: i64,
    pub depth: usize,
    pub has_sum: bool,
    /// Something that it reads and time changes, which bars it from a stat's own keys.
    pub drift: Option<String>,
    /// For a member's number: what it reads of the player and the time.
    pub reads: BTreeSet<(Source, String)>,
}

/// The name of the value or of the members' numbers that a term may stand for.
pub(super) fn key_of(source: Source, name: &str) -> Option<String> {
    match source {
        Source::Number if name.contains('$') => {
            Some(format!("{}.$.{}", group_of(name), name.rsplit('.').next()?))
        }
        Source::Number | Source::Value => Some(name.into()),
        _ => None,
    }
}

impl Measures<'_> {
    pub fn read_by(&self, source: Source, name: &str) -> Option<&Measure> {
        self.named.get(&key_of(source, name)?)
    }

    pub fn of(&self, formula: &Formula) -> Measure {
        let mut whole = Measure { steps: 1, ..Measure::default() };
        // The steps and the depth of each term.
        let mut sizes: Vec<(i64, usize)> = Vec::new();
        for term in formula.terms() {
            let operands = term.operands().iter().map(|position| sizes[*position]);
            let (steps, below) = operands.fold((0, 0), |all: (i64, usize), (steps, depth)| {
                (all.0.saturating_add(steps), all.1.max(depth))
            });
            let (steps, below) = match term {
                Term::Read(source @ (Source::Value | Source::Number), name) => {
                    let named = self.read_by(*source, name);
                    whole.has_sum |= named.is_some_and(|named| named.has_sum);
                    named.map_or((0, 0), |named| (named.steps, named.depth))
                }
                Term::Read(Source::Left | Source::Elapsed | Source::Uses, _) => (WINDOW_STEPS, 0),
                Term::Read(Source::Total, kind) if self.defined.get("instance", kind).is_some() => {
                    (self.defined.family_size(kind), 0)
                }
                Term::Read(Source::Total | Source::Kinds, family) => {
                    (self.defined.family_size(family).min(MAX_SUMMED) / MEMBERS_PER_STEP, 0)
                }
                Term::Read(Source::Rank, name) => (self.defined.family_size(group_of(name)), 0),
                Term::Sum { family, .. } => {
                    whole.has_sum = true;
                    let each = steps.saturating_add(MEMBER_STEPS);
                    (each.saturating_mul(self.defined.family_size(family)), below)
                }
                _ => (steps, below),
            };
            (whole.steps, whole.depth) = (steps.saturating_add(1), below + 1);
            sizes.push((whole.steps, whole.depth));
        }
        whole.drift = formula.reads().find_map(|(source, name)| self.drift(source, name));
        whole
    }

    /// What the reading is, if time changes it other than at the edge of a window or timer.
    pub fn drift(&self, source: Source, name: &str) -> Option<String> {
        let is_family =
            matches!(source, Source::Total | Source::Kinds) || split_member(name).is_some();
        let word = match source {
            Source::Stat | Source::Total | Source::Kinds => {
                let (kind, name) = (if is_family { "family" } else { "stat" }, group_of(name));
                let key = growth(self.defined.get(kind, name)?)?.key;
                return Some(format!("`{name}`, which its `{key}` changes over time"));
            }
            Source::Value => {
                let drift = self.named.get(name)?.drift.as_ref()?;
                return Some(format!("`{name}`, which reads {drift}"));
            }
            Source::Number => {
                let mut reads = self.read_by(source, name)?.reads.iter();
                let drift = reads.find_map(|(source, name)| self.drift(*source, name))?;
                return Some(format!("`{name}`, which reads {drift}"));
            }
            Source::During if split_member(name).is_some() => {
                return Some("an instance's timer".into());
            }
            Source::During | Source::Argument | Source::Place | Source::Let | Source::Rank => {
                return None;
            }
            _ => function_of(source),
        };
        Some(format!("`{word}({name})`, which changes over time"))
    }
}

/// The function by which a formula reads this.
pub(in crate::economy::file) fn function_of(source: Source) -> String {
    let word = format!("{source:?}").to_lowercase();
    word.strip_prefix("period").filter(|rest| !rest.is_empty()).unwrap_or(&word).into()
}

pub(super) fn check_bounds(node: Node, measure: &Measure) -> Result<(), Mistake> {
    if measure.depth > MAX_DEPTH {
        let message = format!("with its values, this formula nests more than {MAX_DEPTH} deep");
        let help = "each operator is a level, so put the parts of a long sum in parentheses";
        return Err(node.mistake(message).help(help));
    }
    let (most, help) = match measure.has_sum {
        true => (MAX_STEPS_WITH_SUM, "a `sum` works its formula out for each member"),
        false => (MAX_STEPS, "a value is worked out each time that it is named"),
    };
    if measure.steps > most {
        let message = format!("with its values, this formula takes more than {most} steps");
        return Err(node.mistake(message).help(help));
    }
    Ok(())
}
