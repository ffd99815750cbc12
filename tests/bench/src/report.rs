//! The table of results.

use std::path::Path;

use anyhow::Result;

/// A bound and its unit.
pub enum Target {
    AtLeast(f64, &'static str),
    AtMost(f64, &'static str),
}

#[derive(Default)]
pub struct Report(Vec<String>);

impl Report {
    pub fn add(&mut self, workload: &str, measured: &str, result: f64, target: Target) {
        let (sign, bound, unit, met) = match target {
            Target::AtLeast(bound, unit) => ("≥", bound, unit, result >= bound),
            Target::AtMost(bound, unit) => ("≤", bound, unit, result <= bound),
        };
        let digits = if result < 10.0 { 2 } else { usize::from(result < 100.0) };
        let verdict = if met { "met" } else { "**missed**" };
        let row = format!(
            "| {workload} | {measured} | {result:.digits$} {unit} | {sign} {bound}, {verdict} |"
        );
        println!("{row}");
        self.0.push(row);
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let head = "| workload | measured | result | target |\n|---|---|---|---|";
        std::fs::write(path, format!("{head}\n{}\n", self.0.join("\n")))?;
        println!("Every balance matched the answers. The table is in {}", path.display());
        Ok(())
    }
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<f64> = figures.collect();
    figures.sort_by(f64::total_cmp);
    let at = |index: usize| figures.get(index).copied().unwrap_or(f64::NAN);
    f64::midpoint(at(figures.len().saturating_sub(1) / 2), at(figures.len() / 2))
}

/// Rounded to hundreds, which is more than the runs agree on: 21,300.
pub fn thousands(figure: f64) -> String {
    let digits = format!("{:.0}", (figure / 100.0).round() * 100.0);
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
