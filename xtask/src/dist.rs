//! `cargo xtask dist`: the npm package as a tarball.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::process::{output, run, target_dir};
use crate::{wasm, web};

/// Builds `wasm-client/dist`. The build prints the sizes, and fails if one is over its budget.
pub fn build() -> Result<()> {
    wasm::build()?;
    web::install()?;
    run(web::npm()?.args(["run", "--silent", "build", "--workspace", "statledger"]))
}

/// Gives the path of the tarball.
pub fn pack() -> Result<PathBuf> {
    build()?;
    let folder = target_dir().join("dist");
    fs::create_dir_all(&folder)?;
    let mut npm = web::npm()?;
    npm.args(["pack", "--silent", "--workspace", "statledger", "--pack-destination"]).arg(&folder);
    Ok(folder.join(output(&mut npm)?))
}
