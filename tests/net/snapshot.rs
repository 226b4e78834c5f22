//! A record of all that is the user's in a scenario, to compare with a later one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::world::World;

/// What cargo changes in its home whenever it runs.
const CARGOS_BOOKKEEPING: [&str; 2] = [".global-cache", ".package-cache"];
const SHOWN_BYTES: usize = 40;

#[derive(PartialEq)]
pub enum Entry {
    Folder { mode: u32 },
    File { mode: u32, content: Vec<u8> },
    Link(PathBuf),
    Socket,
}

/// The entries by their absolute paths.
pub struct Snapshot(BTreeMap<PathBuf, Entry>);

impl Snapshot {
    pub fn take(world: &World) -> Self {
        let mut folders = vec![world.surroundings.clone()];
        for name in ["home", "remotes", "tmp"] {
            folders.push(world.root.join(name));
        }
        let mut entries = BTreeMap::new();
        for folder in folders.iter().filter(|folder| folder.exists()) {
            for found in WalkDir::new(folder) {
                let found = found.unwrap();
                if is_the_users(world, &found) {
                    entries.insert(found.path().to_owned(), read(world, &found));
                }
            }
        }
        Self(entries)
    }

    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.0.get(path)
    }

    /// The paths that were added, changed or removed.
    pub fn differences<'a>(&'a self, later: &'a Self) -> BTreeSet<&'a Path> {
        let mut paths = BTreeSet::new();
        for path in self.0.keys().chain(later.0.keys()) {
            if self.get(path) != later.get(path) {
                paths.insert(path.as_path());
            }
        }
        paths
    }
}

/// False for what any build may change, and for the program's store.
fn is_the_users(world: &World, found: &DirEntry) -> bool {
    let path = found.path();
    let name = found.file_name().to_string_lossy();
    if path.parent() == Some(&world.root.join("home/.cargo")) {
        let mut starts = CARGOS_BOOKKEEPING.iter();
        return !starts.any(|start| name.starts_with(start));
    }
    let Ok(below) = path.strip_prefix(&world.target) else {
        return true;
    };
    let Some(first) = below.iter().next() else {
        return false;
    };
    match first.to_str().unwrap() {
        ".rustc_info.json" | "CACHEDIR.TAG" => false,
        "debug" => name.ends_with(".txt"),
        "tmp" => below != Path::new("tmp"),
        other => !other.starts_with("failure-classify"),
    }
}

fn read(world: &World, found: &DirEntry) -> Entry {
    let path = found.path();
    let metadata = path.symlink_metadata().unwrap();
    let mode = metadata.permissions().mode() & 0o777;
    if metadata.is_symlink() {
        Entry::Link(path.read_link().unwrap())
    } else if metadata.is_dir() {
        Entry::Folder { mode }
    } else if metadata.is_file() {
        let content = staged_files(world, path).unwrap_or_else(|| fs::read(path).unwrap());
        Entry::File { mode, content }
    } else {
        Entry::Socket
    }
}

/// What the file lists, if it is git's index. Its bytes also hold times, which a reader may renew.
fn staged_files(world: &World, file: &Path) -> Option<Vec<u8>> {
    if !file.ends_with("index") {
        return None;
    }
    let mut git = world.command("git");
    git.current_dir(&world.root).env("GIT_DIR", file.parent()?);
    let output = git.args(["ls-files", "--stage", "-v"]).output().unwrap();
    output.status.success().then_some(output.stdout)
}

/// A few words for what is, or is not, at a path.
pub fn describe(entry: Option<&Entry>) -> String {
    match entry {
        None => "nothing".to_owned(),
        Some(Entry::Folder { mode }) => format!("a folder ({mode:o})"),
        Some(Entry::File { mode, content }) => {
            let end = &content[content.len().saturating_sub(SHOWN_BYTES)..];
            let end = String::from_utf8_lossy(end);
            format!("{} bytes ({mode:o}) ending {end:?}", content.len())
        }
        Some(Entry::Link(destination)) => format!("a link to {}", destination.display()),
        Some(Entry::Socket) => "a socket".to_owned(),
    }
}
