//! The licences of the crates inside a build, most of which ask to be passed on with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::process::{cargo, output};

pub const FILE_NAME: &str = "THIRD-PARTY.md";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// `None` for the workspace's own.
    source: Option<String>,
    manifest_path: String,
}

/// Markdown with each text once, under the crates that have it.
pub fn of_crates_in(package: &str, features: &[&str], target: &str) -> Result<String> {
    // The metadata alone would also list what only tests and other packages switch on.
    let mut tree = cargo();
    tree.args(["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"]);
    tree.args(features.iter().flat_map(|feature| ["--features", feature]));
    let tree = output(tree.args(["--package", package, "--target", target]))?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", target];
    let metadata: Metadata = serde_json::from_str(&output(cargo().args(metadata))?)?;

    let mut crates_by_text = BTreeMap::<String, Vec<String>>::new();
    for Package { name, version, license, source, manifest_path } in metadata.packages {
        let name = format!("{name} v{version}");
        if source.is_none() || !linked.contains(name.as_str()) {
            continue;
        }
        let mut texts = licence_files(Path::new(&manifest_path).with_file_name("").as_path())?;
        if texts.is_empty() {
            let license = license.with_context(|| format!("{name} names no licence"))?;
            texts.insert(format!("Licensed as {license}, with no text of its own."));
        }
        for text in texts {
            crates_by_text.entry(text).or_default().push(name.clone());
        }
    }
    let section = |(text, crates): (String, Vec<String>)| {
        format!("## {}\n\n````text\n{text}\n````\n\n", crates.join(", "))
    };
    let mut sections: Vec<_> = crates_by_text.into_iter().map(section).collect();
    sections.sort();
    Ok(format!("# Crates in this build\n\n{}", sections.concat()))
}

/// Also from below the top, where a crate keeps the C or JavaScript that it bundles.
fn licence_files(folder: &Path) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.file_type()?.is_dir() {
            texts.extend(licence_files(&entry.path())?);
        } else if ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
            && !name.ends_with(".RS")
        {
            texts.insert(String::from_utf8_lossy(&fs::read(entry.path())?).trim().to_owned());
        }
    }
    Ok(texts)
}
