//! Running the `statledger` program.

use std::env;
use std::process::Stdio;

use tokio::process::Command;

use crate::wait::patiently;

pub const ADMIN_KEY: &str = "the-admin-key-of-the-black-box-tests";
pub const TOKEN_SECRET: &str = "the-token-secret-of-the-black-box-tests";

/// The program, with the tests' secrets and none of the developer's own settings.
pub fn program() -> Command {
    let path = env::var_os("CARGO_BIN_EXE_statledger-under-test")
        .expect("cargo names the program when it runs an integration test");
    let mut command = Command::new(path);
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("STATLEDGER_") {
            command.env_remove(name);
        }
    }
    command
        .env("STATLEDGER_ADMIN_KEY", ADMIN_KEY)
        .env("STATLEDGER_TOKEN_SECRET", TOKEN_SECRET)
        .env("NO_COLOR", "1")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

/// Runs the program with these arguments to its end.
pub async fn statledger(arguments: &[&str]) -> Run {
    run(program().args(arguments)).await
}

/// Runs a command from [`program`] to its end.
pub async fn run(command: &mut Command) -> Run {
    let what = format!("{:?} ends", command.as_std().get_args());
    let output = patiently(&what, command.output()).await.unwrap();
    Run {
        code: output.status.code(),
        output: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    }
}

/// How a command ended.
#[must_use]
pub struct Run {
    pub code: Option<i32>,
    /// Its stdout, then its stderr.
    pub output: String,
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.output);
        self.output
    }

    /// Exit 1, with each of `words` in what it printed.
    #[track_caller]
    pub fn failed_saying(self, words: &[&str]) {
        assert_eq!(self.code, Some(1), "{}", self.output);
        for word in words {
            assert!(self.output.contains(word), "no {word:?}:\n{}", self.output);
        }
    }
}
