fn main() -> std::process::ExitCode {
    statledger::main()
}
