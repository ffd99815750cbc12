//! The designer's tools, on economies whose answers can be worked out on paper.

mod automatic;
mod instances;
mod loops;
mod odds;
mod parcels;
mod simulation;
mod slips;

use statledger_design::review;
use statledger_shared::{Economy, file};

fn economy(source: &str) -> Economy {
    file::parse(source).unwrap_or_else(|mistakes| panic!("{source}\n{mistakes:?}"))
}

/// Asserts that the economy has one warning, and that it has these words.
#[track_caller]
fn warns(source: &str, words: &str) {
    let warnings = review(economy(source)).warnings;
    assert!(matches!(&warnings[..], [only] if only.contains(words)), "{warnings:#?}");
}

#[track_caller]
fn is_silent(source: &str) {
    assert_eq!(review(economy(source)).warnings, [""; 0]);
}
