//! Prints one line of JSON for each page load of simulated runs: a few long ones, and many short
//! ones for the sake of their random formulas.

mod economies;
mod server;
mod simulation;
mod tab;

fn main() {
    for seed in 0..30 {
        let steps = if seed < 2 { 500 } else { 25 };
        for load in simulation::Simulation::run(economies::any_economy(seed), seed, steps, true) {
            println!("{load}");
        }
    }
}
