//! Keeps the modules in the order that `docs/architecture.md` gives.

use std::{fs, path::Path};

/// From the top down. A module may import only from the layers after its own.
const LAYERS: &[&[&str]] = &[
    &["lib", "main", "fuzz", "layers"],
    &["cli"],
    &["http"],
    &["ledger", "auth", "audit"],
    &["store", "cache"],
    &["economy_file", "economy_changes", "checkpoint"],
    &["clock", "format", "json", "memo", "metrics", "secret", "tasks", "text"],
];

/// Libraries that only one module may name.
const OWNERS: &[(&str, &str)] =
    &[("clap", "cli"), ("actix_web", "http"), ("sqlx", "store"), ("redis", "cache")];

struct Source {
    /// From `src`, with `/` between the parts and without `.rs` or `/mod.rs`.
    path: String,
    /// The lines that are not comments.
    code: String,
}

impl Source {
    fn module(&self) -> &str {
        self.path.split('/').next().unwrap()
    }

    /// The first name of each path that starts at the root of the crate.
    fn imports(&self) -> Vec<&str> {
        let up_to_the_root = "super::".repeat(self.path.split('/').count());
        let after = |root| self.code.split(root).skip(1);
        after("crate::").chain(after(up_to_the_root.as_str())).flat_map(first_names).collect()
    }
}

/// `a` for `a::b`, and `a` and `d` for `{a::{b, c}, d}`.
fn first_names(path: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let (mut names, mut depth) = (vec![name(path)], 0);
    for (at, sign) in path.char_indices() {
        depth += i32::from(sign == '{') - i32::from(sign == '}');
        match (depth, sign) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(&path[at + 1..])),
            _ => {}
        }
    }
    names
}

fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut unvisited, mut sources) = (vec![root.clone()], Vec::new());
    while let Some(next) = unvisited.pop() {
        if next.is_dir() {
            unvisited.extend(next.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if next.extension().is_some_and(|extension| extension == "rs") {
            let path = next.strip_prefix(&root).unwrap().with_extension("");
            let path = path.to_str().unwrap().replace('\\', "/").trim_end_matches("/mod").into();
            let text = fs::read_to_string(&next).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            sources.push(Source { path, code: lines.collect::<Vec<_>>().join("\n") });
        }
    }
    sources
}

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

#[test]
fn no_import_runs_upward() {
    let mut faults = Vec::new();
    for source in sources() {
        let module = source.module();
        let own = layer(module).unwrap_or_else(|| panic!("give `{module}` a place in LAYERS"));
        for import in source.imports() {
            if import != module && layer(import).is_some_and(|other| other <= own) {
                faults.push(format!("{} imports {import}", source.path));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_libraries_for_the_outside_world_stay_in_their_own_modules() {
    let mut faults = Vec::new();
    for source in sources() {
        for (library, owner) in OWNERS {
            if source.module() != *owner && source.code.contains(&format!("{library}::")) {
                faults.push(format!("{} uses {library}, which belongs in {owner}", source.path));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_are_found_in_groups_and_through_super() {
    let code = "use crate::{cli::{a, b},\n http}; super::super::auth::f(); super::sibling::g();";
    let source = Source { path: "store/keys".into(), code: code.into() };
    let mut imports = source.imports();
    imports.retain(|name| !name.is_empty());
    assert_eq!(imports, ["cli", "http", "auth"]);
}
