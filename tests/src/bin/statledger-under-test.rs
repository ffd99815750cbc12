//! The `statledger` program again. Cargo builds a binary for the tests of its own package only, so
//! this copy is what keeps the tests from running a stale one.

fn main() -> std::process::ExitCode {
    statledger::main()
}
