//! Finds the dotenv files that tests may load, at a cost that does not grow with the tree.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use globset::Glob;
use toml::{Table, Value};

use crate::model::Files;
use crate::process::Folder;
use crate::text::{normalize, trim_bom};

/// How many folders below the packages' own are listed, and how many entries in all of those.
const MAX_SUBFOLDERS: usize = 200;
const MAX_ENTRIES_IN_SUBFOLDERS: usize = 3000;
/// How much of any one folder is listed.
const MAX_ENTRIES: usize = 1000;
/// The files that are looked for by name in a folder that cannot be listed to its end.
const USUAL_NAMES: [&str; 3] = [".env", ".env.local", ".env.test"];
/// The folders that are searched first, so that a large tree beside them cannot crowd them out.
const USUAL_FOLDERS: [&str; 3] = ["tests", "config", ".config"];
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", "target"];
const TEMPLATE_WORDS: [&str; 6] = ["example", "sample", "template", "tmpl", "tpl", "dist"];

/// The dotenv files in and above these folders and their workspaces' packages, and those that lie
/// not far below a package.
pub fn files_around(starts: &[&Path]) -> BTreeSet<PathBuf> {
    let starts: BTreeSet<&Path> = starts.iter().copied().collect();
    let mut packages: BTreeSet<PathBuf> = BTreeSet::new();
    for start in &starts {
        packages.extend(packages_around(start));
    }
    // A test runs in its package's folder, and loaders search upwards from there.
    let mut folders: BTreeSet<&Path> = BTreeSet::new();
    for folder in packages.iter().map(PathBuf::as_path).chain(starts) {
        folders.extend(folder.ancestors());
    }

    let mut files = BTreeSet::new();
    let mut below: Vec<PathBuf> = Vec::new();
    for folder in &folders {
        let listing = Listing::of(folder);
        files.extend(listing.files);
        if folder.ancestors().any(|above| packages.contains(above)) {
            below.extend(listing.subfolders);
        }
    }
    below.retain(|folder| !folders.contains(folder.as_path()));
    below.sort_by_key(|folder| !USUAL_FOLDERS.iter().any(|name| folder.ends_with(name)));
    files.extend(files_nearest_first(below.into()));
    files
}

/// Whether the file holds placeholders, as `.env.example` and `sample.env` do.
pub fn is_template(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".env").unwrap_or(&name);
    let last_word = name.rsplit(['.', '-', '_']).next().unwrap_or(name);
    TEMPLATE_WORDS.contains(&last_word)
}

fn files_nearest_first(mut folders: VecDeque<PathBuf>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut entries = 0;
    for _ in 0..MAX_SUBFOLDERS {
        let Some(folder) = folders.pop_front() else {
            break;
        };
        let listing = Listing::of(&folder);
        files.extend(listing.files);
        folders.extend(listing.subfolders);
        entries += listing.entries;
        if entries >= MAX_ENTRIES_IN_SUBFOLDERS {
            break;
        }
    }
    files
}

/// The folders with a manifest from here up to the workspace's root, and the workspace's members.
/// Asking cargo would take longer than all the rest, and `log` does not need cargo.
fn packages_around(start: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for folder in start.ancestors() {
        let Some(text) = Folder(folder).text("Cargo.toml".as_ref()) else {
            continue;
        };
        packages.push(folder.to_owned());
        let manifest: Table = trim_bom(&text).parse().unwrap_or_default();
        if let Some(workspace) = manifest.get("workspace") {
            let members = workspace.get("members").and_then(Value::as_array);
            for pattern in members.into_iter().flatten().filter_map(Value::as_str) {
                packages.extend(folders_matching(folder, pattern));
            }
            break;
        }
    }
    packages
}

/// Expands a pattern such as `crates/*`, one level at a time.
fn folders_matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned()];
    for part in Path::new(pattern) {
        let text = part.to_string_lossy();
        let mut next: Vec<PathBuf> = Vec::new();
        if !text.contains(['*', '?', '[']) {
            next.extend(folders.iter().map(|folder| normalize(&folder.join(part))));
        } else if let Ok(glob) = Glob::new(&text) {
            let glob = glob.compile_matcher();
            for folder in &folders {
                next.extend(Listing::of(folder).subfolders);
            }
            next.retain(|folder| glob.is_match(folder.file_name().unwrap_or_default()));
        }
        folders = next;
    }
    folders
}

/// What one folder holds.
#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    /// The folders in it. Links are left out, since they may lead anywhere.
    subfolders: Vec<PathBuf>,
    entries: usize,
}

impl Listing {
    fn of(folder: &Path) -> Self {
        let mut listing = Self::default();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.take(MAX_ENTRIES) {
            listing.add(&entry);
        }
        if listing.entries == 0 || listing.entries == MAX_ENTRIES {
            let usual = USUAL_NAMES.map(|name| folder.join(name));
            listing.files.extend(usual);
        }
        // Reading a pipe might never end, and would take what it holds from the tests.
        listing.files.retain(|path| path.is_file());
        listing.subfolders.sort();
        listing
    }

    fn add(&mut self, entry: &DirEntry) {
        self.entries += 1;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !SKIPPED_FOLDERS.contains(&&*name) {
                self.subfolders.push(entry.path());
            }
        } else if name.ends_with(".env") || name.starts_with(".env.") {
            self.files.push(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, file: &str, text: &str) -> PathBuf {
        let path = root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    #[test]
    fn a_large_tree_is_not_walked_and_hides_no_members_files() {
        let above = tempfile::tempdir().unwrap();
        let root = &above.path().join("shop");
        write(root, "Cargo.toml", "workspace.members = ['x/*/a?', '../b']");
        for number in 0..MAX_SUBFOLDERS {
            write(root, &format!("data/{number}/file"), "");
        }
        let wanted = ["x/y/a1/.env", "x/y/a1/tests/.env.ci", "x/.env", "../b/.env"];
        let wanted = wanted.map(|file| normalize(&write(root, file, "")));
        for file in ["data/1/deep/.env", "target/.env", "../c/.env", ".envrc"] {
            write(root, file, "");
        }
        let mut found = files_around(&[&root.join("data")]);
        found.retain(|file| file.starts_with(&above));
        assert_eq!(found, BTreeSet::from(wanted));
    }

    #[test]
    fn a_template_is_told_by_its_last_word() {
        for name in [".env.example", ".env.test.dist", "db-sample.env"] {
            assert!(is_template(name.as_ref()), "{name}");
        }
        for name in [".env", ".env.test", ".env.example.local", "example/.env"] {
            assert!(!is_template(name.as_ref()), "{name}");
        }
    }
}
