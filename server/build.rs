fn main() {
    // The console is embedded, and may have been built since the last compile.
    println!("cargo::rerun-if-changed=assets");
}
