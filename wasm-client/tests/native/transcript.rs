//! Prints one line of JSON for each page load of a few simulated runs.

mod server;
mod simulation;
mod tab;

fn main() {
    for load in (0..4).flat_map(|seed| simulation::Simulation::run(seed, 500, true)) {
        println!("{load}");
    }
}
