//! The folder of `--static`, without what the server must keep to itself.
//!
//! actix-files refuses dotfiles, also behind a symbolic link.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use actix_web::{guard, web};

use crate::http::no_route;

const INDEX: &str = "index.html";
/// How a SQLite database starts, and its write-ahead log in either byte order.
const SQLITE_STARTS: [&[u8]; 3] = [b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83"];

#[derive(Clone)]
pub struct StaticFiles {
    pub folder: PathBuf,
    /// They are looked up for each request, since a file may be made or replaced at any time.
    pub private: Vec<PathBuf>,
}

impl StaticFiles {
    pub fn mount(&self, config: &mut web::ServiceConfig) {
        let this = self.clone();
        let files = actix_files::Files::new("/", &self.folder)
            .index_file(INDEX)
            .guard(guard::fn_guard(|context| !context.head().uri.path().starts_with("/v1/")))
            .path_filter(move |path, _| this.may_serve(path));
        config.service(files.default_handler(web::to(no_route)));
    }

    fn may_serve(&self, asked: &Path) -> bool {
        let mut path = self.folder.join(asked);
        if path.is_dir() {
            path.push(INDEX);
        }
        let Some(file) = identity(&path) else { return false };
        // The open database must be recognised without being opened: closing any handle to it would
        // drop SQLite's locks.
        let is_private = self.private.iter().filter_map(|path| identity(path)).any(|it| it == file);
        !is_private && !is_sqlite(&path)
    }
}

/// A backup has the token secret too, and may have any name.
fn is_sqlite(path: &Path) -> bool {
    let mut start = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && SQLITE_STARTS.iter().any(|known| start.starts_with(known))
}

/// The same for every path and link that leads to one file.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok()
}
