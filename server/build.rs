fn main() {
    // A release build embeds the console, which may have been built since the last compile. A
    // debug build reads it from disk.
    let embeds = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none();
    println!("cargo::rerun-if-changed={}", if embeds { "assets" } else { "build.rs" });
}
