//! Sets aside files that are in no version, for as long as they fit in a limit.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use walkdir::{DirEntry, WalkDir};

use super::mirror::relative;
use crate::cargo::{has_cargos_tag, tool_homes};
use crate::git::{Entries, Entry, Repo};

const MAX_BYTES: u64 = 200 << 20;
const MAX_FILES: usize = 20_000;

/// What has been set aside. All paths are the user's, and absolute.
#[derive(Debug, Default)]
pub struct Gathered {
    pub entries: Entries,
    /// What the user lets every version share, through a link.
    pub shared: BTreeSet<PathBuf>,
    bytes: u64,
}

/// What lies at or below one path.
#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    pub bytes: u64,
    empty_folders: Vec<PathBuf>,
    shared: Vec<PathBuf>,
}

/// Finds what is worth copying.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub repo: &'a Repo,
    /// `shared` under `[run]`.
    pub shared: &'a GlobSet,
}

impl Finder<'_> {
    /// The configuration may give the path from the repository's root, or in full.
    pub fn is_shared(&self, path: &Path) -> bool {
        if self.shared.is_empty() {
            return false;
        }
        // A pattern loses its leading slash when it is read.
        let in_full = path.strip_prefix("/").unwrap_or(path);
        let root = self.repo.root();
        self.shared.is_match(relative(path, root))
            || !path.starts_with(root) && self.shared.is_match(in_full)
    }

    /// `None` if it is too large, or cannot be listed. No link is followed.
    pub fn find(&self, top: &Path, is_skipped: &dyn Fn(&Path) -> bool) -> Option<Found> {
        let homes = tool_homes();
        let mut found = Found::default();
        let mut walk = WalkDir::new(top).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.ok()?;
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let is_a_home = homes.iter().any(|home| home == path);
            let is_unwanted = is_skipped(path) || is_a_home || self.belongs_to_a_tool(&entry);
            let is_shared = !is_unwanted && self.is_shared(path);
            if is_shared {
                found.shared.push(path.to_owned());
            }
            if is_unwanted || is_shared {
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if !is_folder {
                found.bytes += entry.metadata().ok()?.len();
                found.files.push(path.to_owned());
            } else if fs::read_dir(path).ok()?.next().is_none() {
                found.empty_folders.push(path.to_owned());
            }
            if found.bytes > MAX_BYTES || found.files.len() > MAX_FILES {
                return None;
            }
        }
        Some(found)
    }

    fn belongs_to_a_tool(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        if !entry.file_type().is_dir() {
            // Such a file names the user's own repository, to which a test's `git` would write.
            return entry.file_name() == ".git";
        }
        self.repo.is_target_dir(path) || has_cargos_tag(path) || self.repo.is_other_worktree(path)
    }
}

impl Gathered {
    /// Sets the files aside as they are now. False if they do not fit, or cannot be read.
    pub fn take(&mut self, found: &Found, repo: &Repo) -> bool {
        if self.bytes + found.bytes > MAX_BYTES
            || self.entries.len() + found.files.len() > MAX_FILES
        {
            return false;
        }
        let mut entries = Entries::new();
        for folder in &found.empty_folders {
            entries.insert(folder.clone(), Entry::folder());
        }
        for file in &found.files {
            match Entry::set_aside(file, repo.spool()) {
                Ok(Some(entry)) => entries.insert(file.clone(), entry),
                Ok(None) => continue,
                Err(_) => return false,
            };
        }
        self.bytes += found.bytes;
        self.entries.extend(entries);
        self.shared.extend(found.shared.iter().cloned());
        true
    }
}
