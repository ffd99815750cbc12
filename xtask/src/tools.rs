//! Finding the programs that the tasks need, and installing those that are missing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::{is_root, output, run_in_terminal, target_dir};

pub struct Tool {
    /// The names that the program goes by, or its usual full paths.
    programs: &'static [&'static str],
    /// A variable that names the program's path, and wins over any search.
    variable: &'static str,
    debian: Option<&'static str>,
    conda: Option<&'static str>,
    brew: &'static str,
}

const POSTGRES: Tool = Tool {
    programs: &["postgres"],
    variable: "POSTGRES",
    debian: Some("postgresql"),
    conda: Some("postgresql"),
    brew: "postgresql",
};

const REDIS: Tool = Tool {
    programs: &["redis-server", "valkey-server"],
    variable: "REDIS_SERVER",
    debian: Some("redis-server"),
    conda: Some("redis-server"),
    brew: "redis",
};

/// The headless shell comes first. The whole browser also draws its own toolbars for each test, which
/// takes more than the test does.
const CHROMIUM: Tool = Tool {
    programs: &[
        "chromium-headless-shell",
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
    variable: "CHROMIUM",
    debian: Some("chromium-headless-shell"),
    conda: None,
    brew: "--cask google-chrome",
};

const fn in_debian(
    programs: &'static [&'static str],
    variable: &'static str,
    package: &'static str,
) -> Tool {
    Tool { programs, variable, debian: Some(package), conda: None, brew: package }
}

pub const PGBOUNCER: Tool =
    in_debian(&["pgbouncer", "/usr/sbin/pgbouncer"], "PGBOUNCER", "pgbouncer");
pub const NGINX: Tool = in_debian(&["nginx", "/usr/sbin/nginx"], "NGINX", "nginx");
pub const OPENSSL: Tool = in_debian(&["openssl"], "OPENSSL", "openssl");
/// Only the program can be searched for, and it knows where its library is.
const FAKETIME: Tool = in_debian(&["faketime"], "FAKETIME_PROGRAM", "faketime");
pub const FIREFOX: Tool = in_debian(&["firefox-esr", "firefox"], "FIREFOX", "firefox-esr");
pub const WEBKIT_DRIVER: Tool =
    in_debian(&["WebKitWebDriver"], "WEBKIT_DRIVER", "webkit2gtk-driver");
/// WebKitGTK has no mode without a window.
pub const XVFB: Tool = in_debian(&["Xvfb"], "XVFB", "xvfb");
pub const GECKODRIVER: Tool = Tool {
    programs: &["geckodriver"],
    variable: "GECKODRIVER",
    debian: None,
    conda: Some("geckodriver"),
    brew: "geckodriver",
};

/// What `LD_PRELOAD` takes for libfaketime, in its build for programs with threads.
pub fn libfaketime() -> Result<String> {
    let mut faketime = Command::new(FAKETIME.find_or_install()?);
    output(faketime.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]))
}

/// The folder that holds `postgres` and `initdb`.
pub fn postgres_bin() -> Result<PathBuf> {
    // Often only some of them are linked into the PATH.
    let mut path = fs::canonicalize(POSTGRES.find_or_install()?)?;
    path.pop();
    Ok(path)
}

pub fn redis_server() -> Result<PathBuf> {
    REDIS.find_or_install()
}

pub fn chromium() -> Result<PathBuf> {
    CHROMIUM.find_or_install()
}

/// Installs conda-forge's `packages` under `target/tools/<name>`, and gives that folder.
pub fn conda_install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let micromamba = which::which("micromamba").context("micromamba is not installed")?;
    let prefix = conda_prefix(name);
    run_in_terminal(
        Command::new(micromamba)
            .args(["create", "--yes", "--quiet", "--override-channels"])
            .args(["--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(packages),
    )?;
    Ok(prefix)
}

/// Where [`conda_install`] puts `name`.
pub fn conda_prefix(name: &str) -> PathBuf {
    target_dir().join("tools").join(name)
}

impl Tool {
    pub fn find_or_install(&self) -> Result<PathBuf> {
        if let Some(path) = env::var_os(self.variable) {
            return which::which(&path)
                .with_context(|| format!("{} names {path:?}", self.variable));
        }
        if let Some(path) = self.find() {
            return Ok(path);
        }
        let name = self.programs[0];
        if let Err(debian) = self.debian.context("there is none").and_then(debian_install) {
            eprintln!("{name} cannot come from Debian's packages: {debian:#}");
            if let Some(package) = self.conda
                && let Err(conda) = conda_install(package, &[package])
            {
                eprintln!("{name} cannot come from conda-forge: {conda:#}");
            }
        }
        self.find().with_context(|| {
            let (variable, line) = (self.variable, self.install_line());
            format!("{name} is missing. Set {variable} to its path, or install it:\n\n    {line}\n")
        })
    }

    fn find(&self) -> Option<PathBuf> {
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
        folders.extend(debian_postgres_folders());
        folders.extend(self.conda.map(|name| conda_prefix(name).join("bin")));
        let folders = env::join_paths(folders).ok()?;
        self.programs.iter().find_map(|program| which::which_in(program, Some(&folders), "/").ok())
    }

    fn install_line(&self) -> String {
        match self.debian {
            _ if cfg!(target_os = "macos") => format!("brew install {}", self.brew),
            Some(package) => format!("sudo apt-get install {package}"),
            None => format!("cargo install {}", self.programs[0]),
        }
    }
}

/// Debian keeps PostgreSQL's server off the PATH, in a folder for each version. Newest first.
fn debian_postgres_folders() -> Vec<PathBuf> {
    let base = Path::new("/usr/lib/postgresql");
    let entries = fs::read_dir(base).into_iter().flatten().flatten();
    let mut versions: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    versions.sort_unstable();
    let folder = |version| base.join(format!("{version}/bin"));
    versions.into_iter().rev().map(folder).collect()
}

fn debian_install(package: &str) -> Result<()> {
    which::which("apt-get").context("there is no apt-get")?;
    let may_install = is_root() || output(Command::new("sudo").args(["-n", "true"])).is_ok();
    ensure!(may_install, "that takes root");
    let apt_get = || {
        let mut command = Command::new(if is_root() { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
        command
    };
    run_in_terminal(apt_get().arg("update"))?;
    run_in_terminal(apt_get().args(["install", "--yes", "--no-install-recommends", package]))
}
