//! `cargo xtask browsers`: the package's browser tests in Firefox and WebKit.

use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::process::{self, root};
use crate::{dist, tools, web};

/// The tests that are about the browser: its storage, tabs and network.
const TESTS: [&str; 4] = ["browser", "device", "link", "sign-in"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_values = ["firefox", "webkit"])]
    browsers: Vec<Browser>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Browser {
    Firefox,
    Webkit,
}

pub fn run(args: &Args) -> Result<()> {
    process::catch_interrupts()?;
    dist::build()?;
    let server = web::build_server()?;
    for browser in &args.browsers {
        let mut node = Command::new("node");
        let (name, needs) = match browser {
            Browser::Firefox => {
                ("firefox", [("WEBDRIVER", tools::GECKODRIVER), ("FIREFOX", tools::FIREFOX)])
            }
            Browser::Webkit => {
                ("webkit", [("WEBDRIVER", tools::WEBKIT_DRIVER), ("XVFB", tools::XVFB)])
            }
        };
        for (variable, tool) in needs {
            node.env(variable, tool.find_or_install()?);
        }
        node.env("TEST_BROWSER", name).env("TEST_SERVER", &server).current_dir(root());
        node.args([
            "--test",
            "--test-reporter=spec",
            "--test-concurrency=1",
            "--test-timeout=600000",
        ]);
        process::run(node.args(TESTS.map(|name| format!("wasm-client/tests/js/{name}.test.js"))))?;
    }
    Ok(())
}
