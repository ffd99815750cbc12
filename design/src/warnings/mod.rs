//! What in a valid economy is probably not meant.

mod arguments;
mod automatic;
mod formulas;
mod loops;
mod overflow;
mod parcels;
mod supply;
mod windows;

use statledger_shared::Economy;

use crate::game::Game;

/// Of each kind. More than this are seldom separate mistakes.
const MAX_WARNINGS: usize = 20;

/// To see what a formula does, it is tried with all else that it reads at each of these.
const SAMPLES: [f64; 4] = [0.0, 1.0, 10.0, 1000.0];

#[derive(Debug, PartialEq, Eq)]
pub struct Review {
    /// A sentence each.
    pub warnings: Vec<String>,
    /// How many of them are loops. They come first.
    pub loops: usize,
    /// The economy is so large that the search for loops left some of it out.
    pub is_partial: bool,
}

/// It may compute for a second or two.
pub fn review(economy: Economy) -> Review {
    let game = Game::new(economy);
    let (mut warnings, is_partial) = loops::find(&game);
    let loops = warnings.len();
    warnings.extend(supply::warnings(&game).into_iter().take(MAX_WARNINGS));
    warnings.extend(overflow::warnings(&game).take(MAX_WARNINGS));
    warnings.extend(arguments::warnings(&game).take(MAX_WARNINGS));
    warnings.extend(formulas::undone_costs(&game).take(MAX_WARNINGS));
    warnings.extend(formulas::empty_ranges(&game).take(MAX_WARNINGS));
    warnings.extend(formulas::impossible_parts(&game).take(MAX_WARNINGS));
    warnings.extend(parcels::warnings(&game).take(MAX_WARNINGS));
    warnings.extend(windows::warnings(&game).take(MAX_WARNINGS));
    warnings.extend(automatic::pause(&game));
    warnings.extend(automatic::stopped_timers(&game).take(MAX_WARNINGS));
    Review { warnings, loops, is_partial }
}
