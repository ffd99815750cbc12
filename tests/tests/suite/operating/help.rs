//! `--help` and `statledger completions`.

use crate::prelude::*;

const PASSWORD: &str = "hunter2";

/// Each command and subcommand with its help, printed while the variables hold secrets.
async fn every_help() -> Vec<(String, String)> {
    let (mut found, mut unread) = (Vec::new(), vec![String::new()]);
    while let Some(command) = unread.pop() {
        let mut program = program();
        program.env("STATLEDGER_DATABASE", format!("postgres://game:{PASSWORD}@localhost/game"));
        program.env("STATLEDGER_REDIS", format!("redis://:{PASSWORD}@localhost"));
        let help = run(program.args(command.split_whitespace()).arg("--help")).await.succeeded();
        let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = list.map_while(|line| line.split_whitespace().next());
        unread.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        found.push((command, help));
    }
    assert!(found.iter().any(|(command, _)| command == " keys revoke"));
    found
}

#[tokio::test]
async fn every_help_has_an_example_of_its_command_and_no_secret() {
    for (command, help) in every_help().await {
        let (_, example) = help.split_once("Example:").unwrap_or_default();
        assert!(example.contains(&format!("statledger{command}")), "{help}");
        assert!([PASSWORD, ADMIN_KEY, TOKEN_SECRET].iter().all(|secret| !help.contains(secret)));
    }
}

#[tokio::test]
async fn every_flag_has_its_variable_and_is_completed() {
    let script = statledger(&["completions", "bash"]).await.succeeded();
    let mut checked = 0;
    for (_, help) in every_help().await {
        let options = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
        let flags = options.filter_map(|line| line.split(' ').find_map(|w| w.strip_prefix("--")));
        for flag in flags.filter(|flag| !["help", "version"].contains(flag)) {
            let variable = format!("[env: STATLEDGER_{}]", flag.to_uppercase().replace('-', "_"));
            assert!(help.contains(&variable), "no {variable} in {help}");
            assert!(script.contains(&format!("--{flag}")), "--{flag} is not completed");
            checked += 1;
        }
    }
    assert!(checked > 25, "only {checked} flags were found");
}

#[tokio::test]
async fn there_are_completions_for_the_usual_shells() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(statledger(&["completions", shell]).await.succeeded().contains("older-than"));
    }
}
