//! The linear programme: how often to make each move so that no stat falls and one rises.

use std::collections::BTreeMap;

use good_lp::{
    Expression, ProblemVariables, Solution, SolverModel, WithTimeLimit, microlp, variable,
};

use super::{budget::Budget, moves::added_up, presolve::Column};

/// The solver has no limit on its steps. Programmes of the allowed size take milliseconds, so this
/// only guards against a fault in it.
const MAX_SECONDS: f64 = 10.0;

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The fewest moves that gain any of the stats that count.
    AnyGain(&'a dyn Fn(usize) -> bool),
    /// The most of this stat for one use of the first column.
    MostOf(usize),
}

/// Each move's place, and how often it is made.
pub type Mix = Vec<(usize, f64)>;

/// `None` if no mix gains.
pub fn solve(columns: &[&Column], goal: Goal, budget: &Budget) -> Option<Mix> {
    let mut variables = ProblemVariables::new();
    let times = variables.add_vector(variable().min(0), columns.len());
    let mut rows = BTreeMap::<usize, Vec<_>>::new();
    for (column, times) in columns.iter().zip(&times) {
        column
            .changes
            .iter()
            .for_each(|(stat, by)| rows.entry(*stat).or_default().push((*times, *by)));
    }
    let size: usize = rows.values().map(Vec::len).sum();

    let (mut gain, mut bounds) = (Expression::default(), Vec::new());
    for (stat, terms) in &rows {
        // Prices of millions stand beside items of one, and the solver's tolerances are absolute.
        let scale = terms.iter().map(|(_, by)| by.abs()).fold(0.0, f64::max);
        let mut net = Expression::default();
        terms.iter().for_each(|(times, by)| net.add_mul(by / scale, times));
        let counts = match goal {
            Goal::AnyGain(counts) => counts(*stat),
            Goal::MostOf(wanted) => *stat == wanted,
        };
        if counts {
            gain += &net;
        }
        if terms.iter().any(|(_, by)| *by < 0.0) {
            bounds.push(net.geq(0));
        }
    }
    budget.spend(20 + (size * (8 + bounds.len() / 16) / 16) as u64)?;

    let problem = match goal {
        Goal::AnyGain(_) => {
            bounds.push(gain.clone().geq(1));
            variables.minimise(times.iter().sum::<Expression>())
        }
        Goal::MostOf(_) => {
            bounds.push(Expression::from(*times.first()?).eq(1));
            variables.maximise(&gain)
        }
    };
    let solution = problem.using(microlp).with_time_limit(MAX_SECONDS).with_all(bounds).solve();
    let solution = solution.ok().filter(|solution| solution.eval(&gain) > 1e-10)?;
    let most = times.iter().map(|times| solution.value(*times)).fold(0.0, f64::max);
    let used = columns.iter().zip(&times).map(|(column, times)| (column, solution.value(*times)));
    let moves = used.filter(|(_, times)| *times > most * 1e-10).flat_map(|(column, times)| {
        column.moves.iter().map(move |(place, each)| (*place, each * times))
    });
    Some(added_up(moves.collect()))
}
