//! An economy's text: reading it from disk, showing its mistakes and warnings, and comparing two.

use std::{io::IsTerminal, path::Path};

use anyhow::anyhow;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
};
use statledger_design::Review;
use statledger_shared::{Economy, file};
use tokio::sync::Semaphore;

use crate::text;

/// The commented economy that `statledger init` writes.
pub const STARTER: &str = include_str!("../../assets/economy.toml");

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
            Err(mistakes) => Err(invalid(name, "economy", &source, &mistakes)),
        }
    }

    /// A unified diff, in which line ends make no difference.
    pub fn diff_from(&self, old_source: &str) -> String {
        let [old, new] = [old_source, &self.source].map(|text| text.replace("\r\n", "\n"));
        let mut config = similar::TextDiff::configure();
        let diff = config.timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
        diff.unified_diff().missing_newline_hint(false).to_string()
    }
}

/// Looks for loops and the like. That computes for up to a second or two, so it has a thread of its
/// own, and an editor that asks after every pause in typing never takes more than one core.
pub async fn review(economy: &Economy) -> Review {
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    let economy = economy.clone();
    // The thread keeps the turn, since it goes on when the caller hangs up.
    let work = tokio::task::spawn_blocking(move || (statledger_design::review(economy), turn).0);
    // A fault in the search must not stand in the way of a publish.
    work.await.unwrap_or_else(|error| Review {
        warnings: vec![format!(
            "the search for loops failed, which is a fault in statledger: {error}"
        )],
        loops: 0,
        is_partial: true,
    })
}

/// An error that shows each mistake of a TOML file in its line.
pub fn invalid(name: &str, kind: &str, source: &str, mistakes: &[file::Mistake]) -> anyhow::Error {
    let shown: String = mistakes.iter().map(|mistake| show(mistake, name, source)).collect();
    anyhow!("{name} is not a valid {kind}\n{}", shown.trim_end())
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
