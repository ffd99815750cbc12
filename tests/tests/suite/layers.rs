//! Keeps each crate's modules in the order that `docs/architecture.md` gives, and each type in one
//! file. It reads the source as rustfmt leaves it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    iter::Peekable,
    path::Path,
    slice::Iter,
};

struct Crate {
    folder: &'static str,
    /// From the top down. A module may import only from the layers after its own.
    layers: &'static [&'static [&'static str]],
    /// Whether a `mod.rs` that imports from a child may also define what that child imports.
    has_cycles_with_parents: bool,
    /// Code that only some files may have, with the starts or the ends of those files' names.
    confined: &'static [(&'static str, &'static [&'static str])],
}

const SQL_FILES: &[&str] = &["database/", "records/", "/queries"];

const CRATES: [Crate; 3] = [
    Crate {
        folder: "server",
        layers: &[
            &["fuzz", "simulation"],
            &["cli"],
            &["app"],
            &["scans", "audit", "pruning", "erasure", "streams"],
            &["history", "parcels", "boards", "orders", "activity"],
            &["players"],
            &["commands"],
            &["totals", "feed"],
            &["figures"],
            &["economy"],
            &["auth"],
            &["records"],
            &["database", "cache", "http"],
            &["lane"],
            &["error"],
            &["clock", "format", "json", "memo", "metrics", "pacing", "secret", "tasks", "text"],
        ],
        has_cycles_with_parents: false,
        confined: &[
            ("clap ::", &["cli"]),
            ("actix_web ::", &["http/", "app/", "/routes", "auth/access"]),
            ("sqlx ::", &["database/"]),
            ("redis ::", &["cache/", "/redis_"]),
            ("SELECT", SQL_FILES),
            ("INSERT", SQL_FILES),
            ("UPDATE", SQL_FILES),
            ("DELETE FROM", SQL_FILES),
        ],
    },
    Crate {
        folder: "shared",
        layers: &[
            &["memory"],
            &["api"],
            &["decide"],
            &["rules"],
            &["player"],
            &["economy"],
            &["formula"],
            &["base"],
        ],
        has_cycles_with_parents: false,
        confined: &[],
    },
    Crate {
        folder: "design",
        layers: &[&["warnings", "odds"], &["simulation"], &["report"], &["game", "words"]],
        has_cycles_with_parents: true,
        confined: &[],
    },
];

#[test]
fn every_crate_keeps_its_layers() {
    let mut faults = Vec::new();
    for of in &CRATES {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(of.folder).join("src");
        let (mut unvisited, mut files) = (vec![root.clone()], Vec::new());
        while let Some(next) = unvisited.pop() {
            if next.is_dir() {
                unvisited.extend(next.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if next.extension().is_some_and(|extension| extension == "rs") {
                let name = next.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
                files.push((name, fs::read_to_string(&next).unwrap()));
            }
        }
        let found = Modules::new(&files).faults(of);
        faults.extend(found.into_iter().map(|fault| format!("{}: {fault}", of.folder)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_kind_of_fault_is_found() {
    let files = [
        ("lib.rs", "pub use low::Low;"),
        ("stray.rs", "use sqlx::Row;"),
        ("low.rs", "use sqlx::Row;\npub struct Low;\nimpl Low {}\nfn f() { super::top::g() }"),
        ("top/mod.rs", "pub use self::{a::*, b::B};\nfn g() { c::h() }"),
        ("top/a.rs", "use super::{B, c};\npub struct A;\nimpl Clone for B {}"),
        ("top/b.rs", "use crate::{Low, top::A};\npub struct B;\nimpl<T: Into<A>> A<T> {}"),
        ("top/c.rs", "use super::g;\n// use super::a;\npub(in crate::top) fn h() {}"),
    ];
    let modules = Modules::new(&files.map(|(name, text)| (name.into(), text.into())));
    let of = Crate {
        folder: "",
        layers: &[&["top"], &["low"]],
        has_cycles_with_parents: false,
        confined: &[("sqlx ::", &["low"])],
    };
    let expected = [
        "a cycle in top: a imports b",
        "a cycle in top: a imports c",
        "a cycle in top: b imports a",
        "a cycle in top: c imports mod.rs",
        "a cycle in top: mod.rs imports c",
        "give stray a layer",
        "low imports top, which is not below it",
        "stray has `sqlx ::`, which belongs in [\"low\"]",
        "top/b has an impl of A, which another file defines",
        "top/b imports through lib.rs",
    ];
    assert_eq!(Vec::from_iter(modules.faults(&of)), expected);
}

/// The names that lead to a module or an item. Those of the crate's root are none.
type Names = Vec<String>;

/// A file without its comments and its tests.
struct Module {
    code: String,
    /// Each path in it, with whether that stands in a `pub use`.
    paths: Vec<(Names, bool)>,
}

impl Module {
    fn new(text: &str) -> Self {
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let lines = lines.filter(|line| !line.trim_start().starts_with("//"));
        let code = lines.collect::<Vec<_>>().join("\n").replace("pub(in crate::", "pub(");
        let mut paths = Vec::new();
        for statement in code.split(';') {
            let words = words(statement);
            let is_export = words.contains(&"pub") && words.contains(&"use");
            let (mut words, mut found) = (words.iter().peekable(), Vec::new());
            while words.peek().is_some() {
                read_paths(&mut words, Names::new(), &mut found);
            }
            paths.extend(found.into_iter().filter(|it| it.len() > 1).map(|it| (it, is_export)));
        }
        Self { code, paths }
    }

    fn defines(&self, name: &str) -> bool {
        let kinds = ["struct", "enum", "trait", "type", "fn", "const", "static"];
        words(&self.code).windows(2).any(|pair| kinds.contains(&pair[0]) && pair[1] == name)
    }

    /// The type of each `impl` that is not of a trait.
    fn implemented(&self) -> impl Iterator<Item = &str> {
        let lines = self.code.lines().map(words);
        lines.filter(|line| line.first() == Some(&"impl") && !line.contains(&"for")).map(|line| {
            let mut depth = 0;
            let is_type = |word: &&str| {
                depth += i32::from(*word == "<") - i32::from(*word == ">");
                depth == 0 && *word != ">"
            };
            line[1..].iter().copied().find(is_type).unwrap_or_default()
        })
    }
}

/// Names, `::`, and each other sign on its own.
fn words(code: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let name = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = if rest.starts_with("::") { 2 } else { name.max(first.len_utf8()) };
        words.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    words
}

/// Takes one word, or one path with all that its braces list.
fn read_paths(words: &mut Peekable<Iter<&str>>, mut path: Names, found: &mut Vec<Names>) {
    path.extend(words.next().map(|word| word.to_string()));
    if words.next_if_eq(&&"::").is_none() {
        found.push(path);
    } else if words.next_if_eq(&&"{").is_none() {
        read_paths(words, path, found);
    } else {
        while words.next_if_eq(&&"}").is_none() && words.peek().is_some() {
            read_paths(words, path.clone(), found);
            while words.next_if(|word| ![",", "}"].contains(word)).is_some() {}
            words.next_if_eq(&&",");
        }
    }
}

struct Modules(BTreeMap<Names, Module>);

impl Modules {
    /// From the files' names under `src`, and their text.
    fn new(files: &[(String, String)]) -> Self {
        let module = |(file, text): &(String, String)| {
            let names = file.trim_end_matches(".rs").split('/');
            let names: Names = names.filter(|name| *name != "mod").map(Into::into).collect();
            let is_checked = names != ["lib"] && names != ["main"] && !file.ends_with("/tests.rs");
            is_checked.then(|| (names, Module::new(text)))
        };
        Self(files.iter().filter_map(module).collect())
    }

    /// The module that defines what a path in `from` names. `None` if that is not of this crate.
    fn resolve(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut at = from.clone();
        for (position, name) in path.iter().enumerate() {
            let child = [&at[..], &path[position..=position]].concat();
            match name.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ if position == 0 => return None,
                _ => return Some(self.passed_on(&at, name).unwrap_or(at)),
            }
        }
        Some(at)
    }

    /// Where a name comes from that a module only passes on.
    fn passed_on(&self, at: &Names, name: &String) -> Option<Names> {
        let module = self.0.get(at).filter(|module| name != "*" && !module.defines(name))?;
        let candidates = module.paths.iter().map(|(path, _)| path);
        let candidates = candidates.filter(|path| [name, "*"].contains(&&*path[path.len() - 1]));
        let mut origins = candidates.filter_map(|path| self.resolve(at, path));
        origins.find(|origin| self.0.get(origin).is_some_and(|module| module.defines(name)))
    }

    fn faults(&self, of: &Crate) -> BTreeSet<String> {
        let layer = |name: &str| of.layers.iter().position(|layer| layer.contains(&name));
        let (mut faults, mut imports) = (BTreeSet::new(), BTreeSet::new());
        for (from, module) in &self.0 {
            let file = from.join("/");
            if layer(&from[0]).is_none() {
                faults.insert(format!("give {} a layer", from[0]));
            }
            let spaced = format!(" {} ", words(&module.code).join(" "));
            for (code, homes) in of.confined {
                let is_home = |home: &&str| {
                    file.starts_with(home) || home.starts_with('/') && file.contains(home)
                };
                if spaced.contains(&format!(" {code} ")) && !homes.iter().any(is_home) {
                    faults.insert(format!("{file} has `{code}`, which belongs in {homes:?}"));
                }
            }
            for name in module.implemented().filter(|name| !module.defines(name)) {
                faults.insert(format!("{file} has an impl of {name}, which another file defines"));
            }
            for (path, is_export) in &module.paths {
                let Some(to) = self.resolve(from, path).filter(|to| to != from) else { continue };
                let common = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
                let is_of_parent = common == from.len().min(to.len());
                if to.is_empty() {
                    faults.insert(format!("{file} imports through lib.rs"));
                } else if common == 0 && layer(&to[0]) <= layer(&from[0]) {
                    faults.insert(format!("{file} imports {}, which is not below it", to[0]));
                } else if !(is_of_parent && (*is_export || of.has_cycles_with_parents)) {
                    let child = |of: &Names| of.get(common).cloned().unwrap_or("mod.rs".into());
                    imports.insert((from[..common].join("/"), child(from), child(&to)));
                }
            }
        }
        // What is left when all loose ends are cut off lies on a cycle, or between two.
        loop {
            let all = imports.clone();
            imports.retain(|(parent, from, to)| {
                let siblings = || all.iter().filter(|import| import.0 == *parent);
                siblings().any(|next| next.1 == *to) && siblings().any(|last| last.2 == *from)
            });
            if imports == all {
                break;
            }
        }
        let cycle = |(parent, from, to)| format!("a cycle in {parent}: {from} imports {to}");
        faults.extend(imports.into_iter().map(cycle));
        faults
    }
}
