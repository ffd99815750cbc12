//! An economy's text: reading it from disk, showing its mistakes, and comparing two.

use std::{collections::BTreeMap, io::IsTerminal, path::Path};

use anyhow::anyhow;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
};
use statledger_shared::{Economy, file};

use crate::{store::Publication, text};

pub struct EconomyFile {
    pub source: String,
    pub economy: Economy,
}

impl EconomyFile {
    /// The error shows each mistake in its line.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let source = text::read(path, "save it with the encoding UTF-8")?;
        Self::parse(&path.display().to_string(), source)
    }

    pub fn parse(name: &str, source: String) -> anyhow::Result<Self> {
        match file::parse(&source) {
            Ok(economy) => Ok(Self { source, economy }),
            Err(mistakes) => {
                let shown: String = mistakes.iter().map(|m| show(m, name, &source)).collect();
                Err(anyhow!("{name} is not a valid economy\n{}", shown.trim_end()))
            }
        }
    }

    pub fn publication<'a>(&'a self, actor: &'a str, if_version: Option<i64>) -> Publication<'a> {
        let (source, economy) = (&self.source, &self.economy);
        Publication { source, economy, actor, if_version, from_flag: false }
    }

    /// What publishing this over `old` changes for players, a sentence each.
    pub fn changes_from(&self, old: &Economy) -> Vec<String> {
        let new = &self.economy;
        let mut changes = Vec::new();
        if (&old.timezone, &old.day_starts) != (&new.timezone, &new.day_starts) {
            changes.push(format!("days now start at {} in {}", new.day_starts, new.timezone));
        }
        let kept = "removed: balances are kept, hidden";
        compare("stat", &old.stats, &new.stats, ["changed", kept], &mut changes);
        compare("action", &old.actions, &new.actions, ["changed", "removed"], &mut changes);
        let ignored = "has a new `initial`, which changes nothing: adjust the pool instead";
        compare("pool", &old.pools, &new.pools, [ignored, "removed"], &mut changes);
        compare("counter", &old.counters, &new.counters, ["changed", "removed"], &mut changes);
        changes
    }

    /// A unified diff, in which line ends make no difference.
    pub fn diff_from(&self, old_source: &str) -> String {
        let [old, new] = [old_source, &self.source].map(|text| text.replace("\r\n", "\n"));
        let mut config = similar::TextDiff::configure();
        let diff = config.timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
        diff.unified_diff().missing_newline_hint(false).to_string()
    }
}

fn compare<T: PartialEq>(
    kind: &str,
    old: &BTreeMap<String, T>,
    new: &BTreeMap<String, T>,
    [changed, removed]: [&str; 2],
    changes: &mut Vec<String>,
) {
    for (name, item) in new {
        match old.get(name) {
            None => changes.push(format!("{kind} {name} added")),
            Some(before) if before != item => changes.push(format!("{kind} {name} {changed}")),
            Some(_) => {}
        }
    }
    let gone = old.keys().filter(|name| !new.contains_key(*name));
    changes.extend(gone.map(|name| format!("{kind} {name} {removed}")));
}

fn show(mistake: &file::Mistake, name: &str, source: &str) -> String {
    let (line, column) = mistake.position(source);
    let mut diagnostic =
        MietteDiagnostic::new(format!("{name}:{line}:{column}: {}", mistake.message));
    diagnostic.help.clone_from(&mistake.help);
    // A line of a generated file may be too long to be worth showing.
    if mistake.span.end > 0 && column < 500 {
        diagnostic.labels = Some(vec![LabeledSpan::underline(mistake.span.clone())]);
    }
    let report =
        Report::new(diagnostic).with_source_code(NamedSource::new(name, source.to_owned()));
    let theme = if std::io::stderr().is_terminal() {
        GraphicalTheme::default()
    } else {
        GraphicalTheme::none()
    };
    let mut text = String::from("\n");
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    handler.render_report(&mut text, report.as_ref()).ok();
    text
}
