//! What a checkout and the release archive must have in order to work anywhere.

use std::fs;
use std::path::{Path, PathBuf};

/// What `cargo xtask dist` packs beside the program.
const ARCHIVED: [&str; 6] =
    ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples", "deploy"];

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|sign: char| !sign.is_alphanumeric() && !"-_".contains(sign), "") == anchor
    })
}

#[test]
fn every_link_in_the_docs_leads_to_something_in_the_archive() {
    let root = fs::canonicalize("..").unwrap();
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let (mut checked, mut dead) = (0, Vec::new());
    for page in pages.chain([root.join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_alive = fs::canonicalize(target).is_ok_and(|target| {
                ARCHIVED.iter().any(|packed| target.starts_with(root.join(packed)))
                    && (anchor.is_empty() || has_heading(&target, anchor))
            });
            dead.extend((!is_alive).then(|| format!("{}: {link}", page.display())));
            checked += 1;
        }
    }
    assert!(dead.is_empty() && checked > 50, "{dead:#?}");
}

/// Git on Windows checks one out as a file that holds the path.
#[test]
fn the_crates_have_no_symbolic_link() {
    let mut unread = vec![PathBuf::from("../server"), "../shared".into()];
    while let Some(path) = unread.pop() {
        assert!(!path.is_symlink(), "{}", path.display());
        unread.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
}
