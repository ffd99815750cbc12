//! `statledger economy simulate`.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use jiff::civil::Date;
use statledger_design::{Comparison, DEFAULT_PLAYERS, DEFAULT_START, Plan, Population, simulate};
use statledger_shared::Economy;

use crate::{
    cli::common::{progress, show},
    economy::file::{EconomyFile, invalid},
    text,
};

/// Play many players over weeks of game time, and show what they have and where they are stuck
#[derive(Args)]
#[command(after_help = "Example:
  statledger economy simulate economy.toml --days 30 --html report.html
  statledger economy simulate economy.toml --against old.toml --players players.toml")]
pub struct Simulate {
    file: PathBuf,
    /// Who plays, and how. `statledger economy players` prints the default
    #[arg(long, value_name = "FILE")]
    players: Option<PathBuf>,
    /// An older economy, to show beside this one with the same players
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// How many days of game time
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u16).range(1..=3650))]
    days: u16,
    /// The first day, which matters for windows and months
    #[arg(long, value_name = "YYYY-MM-DD", default_value_t = DEFAULT_START)]
    start: Date,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print every figure as JSON in place of the tables
    #[arg(long)]
    json: bool,
    /// Also write a page of charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self) -> anyhow::Result<()> {
        let read = |path| EconomyFile::read(path).map(|file| (path, file.economy));
        let (new, old) = (read(&self.file)?, self.against.as_deref().map(read).transpose()?);
        let economies: Vec<_> = [&new].into_iter().chain(&old).map(|(_, of)| of).collect();
        let plan = Plan {
            population: self.population(&economies)?,
            start: self.start,
            days: self.days.into(),
            seed: self.seed,
            threads: thread::available_parallelism().map_or(1, usize::from),
        };
        self.check_page()?;

        let total = plan.population.players * plan.days * economies.len();
        let bar = progress(total as u64, "player-days");
        let play = |(path, economy): &(&Path, Economy), old| {
            let report = simulate(economy, &plan, &|done| bar.inc(done));
            let file = path.display().to_string();
            report.map(|report| Comparison { file, report, old }).map_err(anyhow::Error::msg)
        };
        let comparison = play(&new, old.map(|old| play(&old, None).map(Box::new)).transpose()?)?;
        bar.finish_and_clear();

        if let Some(page) = &self.html {
            let written = fs::write(page, comparison.to_html());
            written.with_context(|| format!("cannot write {}", page.display()))?;
            eprintln!("Wrote {}.", page.display());
        }
        Ok(show(&comparison, self.json)?)
    }

    fn population(&self, economies: &[&Economy]) -> anyhow::Result<Population> {
        let (name, source) = match &self.players {
            Some(path) => (path.as_path(), text::read(path, "save it with the encoding UTF-8")?),
            None => (Path::new("the default"), DEFAULT_PLAYERS.into()),
        };
        Population::parse(&source, economies).map_err(|mistakes| {
            invalid(&name.display().to_string(), "players file", &source, &mistakes)
        })
    }

    /// Before the run, which may be long.
    fn check_page(&self) -> anyhow::Result<()> {
        let Some(page) = &self.html else { return Ok(()) };
        let (name, target) = (page.display(), page.canonicalize().ok());
        let mut inputs = [&self.file].into_iter().chain(&self.against).chain(&self.players);
        let is_input = target.is_some() && inputs.any(|input| input.canonicalize().ok() == target);
        ensure!(!is_input, "--html would write over {name}: give the page a name of its own");
        let folder = page.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "cannot write {name}: there is no such folder");
        Ok(())
    }
}
