//! Finds what a build or a test reaches outside the repository by relative paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

use super::repo::resolved;
use super::tree::Entries;
use crate::cargo::TOOLCHAIN_FILES;
use crate::text::normalize;

const MANIFEST: &str = "Cargo.toml";
/// A folder with more is no project's own, but a place such as `/tmp`.
const MAX_NEIGHBOURS: usize = 200;
pub const CARGO_CONFIGS: [&str; 2] = [".cargo/config.toml", ".cargo/config"];

/// The neighbours of the repository, and of its ancestors, that a copy at `copy` needs beside it.
pub fn needed(repository: &Path, files: &Entries, copy: &Path) -> BTreeSet<PathBuf> {
    let mut search = Search {
        repository,
        needed: BTreeSet::new(),
        manifests: BTreeSet::new(),
        pending: Vec::new(),
    };
    // Cargo would read twice what the copy inherits anyway, and join the lists in it.
    for dir in repository.ancestors().skip(1) {
        if !copy.starts_with(dir) {
            search.settings_in(dir);
        }
    }
    for (path, entry) in files {
        let path = repository.join(path);
        let mut dirs = path.ancestors().skip(1);
        let is_config = CARGO_CONFIGS.iter().any(|name| path.ends_with(name));
        let Some(dir) = dirs.nth(usize::from(is_config)) else {
            continue;
        };
        if let Some(target) = entry.link_target() {
            search.mention(dir, &target);
        } else if is_config || path.ends_with(MANIFEST) {
            search.read(dir, &entry.content.bytes().unwrap_or_default());
        }
    }
    // No file says what a test opens as `../data`. Hidden files are tools' settings.
    let neighbours = repository
        .parent()
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let neighbours = Vec::from_iter(neighbours.take(MAX_NEIGHBOURS + 1));
    for neighbour in neighbours
        .iter()
        .filter(|_| neighbours.len() <= MAX_NEIGHBOURS)
    {
        let is_hidden = neighbour.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && !copy.starts_with(neighbour.path()) {
            search.need(&neighbour.path());
        }
    }
    while let Some(dir) = search.pending.pop() {
        search.read(&dir, &fs::read(dir.join(MANIFEST)).unwrap_or_default());
    }
    search.needed
}

struct Search<'a> {
    repository: &'a Path,
    needed: BTreeSet<PathBuf>,
    /// Folders outside the repository that have a manifest, and those of them not yet read.
    manifests: BTreeSet<PathBuf>,
    pending: Vec<PathBuf>,
}

impl Search<'_> {
    fn settings_in(&mut self, dir: &Path) {
        for name in TOOLCHAIN_FILES {
            self.need(&dir.join(name));
        }
        if cargo_home().is_some_and(|home| home == resolved(&dir.join(".cargo"))) {
            return;
        }
        for config in CARGO_CONFIGS.map(|name| dir.join(name)) {
            self.need(&config);
            self.read(dir, &fs::read(config).unwrap_or_default());
        }
    }

    /// Paths stand under many keys, so any string that names something is taken for one.
    fn read(&mut self, dir: &Path, toml: &[u8]) {
        let table = String::from_utf8_lossy(toml).parse::<Table>();
        let mut values = vec![Value::Table(table.unwrap_or_default())];
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => self.mention(dir, Path::new(&text)),
                Value::Array(items) => values.extend(items),
                Value::Table(table) => values.extend(table.into_iter().map(|(_, value)| value)),
                _ => {}
            }
        }
    }

    fn mention(&mut self, dir: &Path, relative: &Path) {
        let path = normalize(&dir.join(relative));
        if relative.has_root() || !self.need(&path) {
            return;
        }
        // A package has dependencies of its own, and may inherit them from a workspace above it.
        for dir in path.ancestors() {
            if self.need(&dir.join(MANIFEST)) && self.manifests.insert(dir.to_owned()) {
                self.pending.push(dir.to_owned());
            }
        }
    }

    /// Notes the highest folder that holds the path but not the repository. False if there is none.
    fn need(&mut self, path: &Path) -> bool {
        if path.starts_with(self.repository) || !path.exists() {
            return false;
        }
        let beside = path
            .ancestors()
            .take_while(|dir| !self.repository.starts_with(dir))
            .last();
        self.needed.extend(beside.map(Path::to_owned));
        beside.is_some()
    }
}

fn cargo_home() -> Option<PathBuf> {
    let named = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = named.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    Some(resolved(&home))
}
