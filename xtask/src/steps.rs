//! Skipping a step of the build when nothing that it reads or writes has changed.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::process::{root, target_dir};

/// Folders that tools fill. They count only where a step names them.
const GENERATED: [&str; 4] = ["node_modules", "build", "dist", "target"];

/// These pin the tools that the steps run, and the flags that they get.
const TOOLS: [&str; 3] = ["Cargo.lock", "package-lock.json", "xtask/src"];

/// Does `work`, unless all these files and folders have the content that they had when it last
/// succeeded. A relative path starts at the root of the workspace.
pub fn unless_done(
    name: &str,
    reads: &[impl AsRef<Path>],
    writes: &[&Path],
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let stamp = target_dir().join("steps").join(name);
    // Taken first, so that a file which is edited during the work counts as changed next time.
    let read = [digest(&TOOLS)?, digest(reads)?];
    let state = || anyhow::Ok(format!("{read:?} {}", digest(writes)?));
    if fs::read_to_string(&stamp).ok() != Some(state()?) {
        work()?;
        fs::create_dir_all(target_dir().join("steps"))?;
        fs::write(stamp, state()?)?;
    }
    Ok(())
}

/// The file at this path or the files below it, in order, without hidden and generated ones.
pub fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(path.exists().then(|| path.to_owned()).into_iter().collect());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && !GENERATED.contains(&name.as_str()) {
            files.extend(files_in(&entry.path())?);
        }
    }
    files.sort();
    Ok(files)
}

fn digest(paths: &[impl AsRef<Path>]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        for file in files_in(&root().join(path))? {
            (file.strip_prefix(root()).unwrap_or(&file), fs::read(&file)?).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}
