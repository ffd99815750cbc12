//! The JavaScript side of `cargo xtask test`: each npm package's own `lint` and `test` scripts.

use std::process::Command;

use anyhow::Result;

use crate::process::{root, run};
use crate::services::Services;
use crate::tools;

/// ESLint and the type check.
pub fn lint() -> Result<()> {
    npm_in_each_package().try_for_each(|mut npm| run(npm.args(["run", "lint"])))
}

/// The tests in Node and in Chromium.
pub fn test(services: &Services, filters: &[String]) -> Result<()> {
    for mut npm in npm_in_each_package() {
        npm.env("CHROMIUM", tools::chromium()?);
        run(services.expose_to(npm.args(["test", "--"]).args(filters)))?;
    }
    Ok(())
}

fn npm_in_each_package() -> impl Iterator<Item = Command> {
    ["wasm-client", "web"]
        .into_iter()
        .map(|name| root().join(name))
        .filter(|folder| folder.join("package.json").exists())
        .map(|folder| {
            let mut npm = Command::new("npm");
            npm.current_dir(folder);
            npm
        })
}
