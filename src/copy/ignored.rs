//! What is in the repository and in no version: ignored files, and empty folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use globset::GlobSet;

use super::gather::{Finder, Gathered};
use crate::cargo::{TOOLCHAIN_FILES, is_beside_builds};
use crate::git::{Entries, Entry, LOCK_FILE, Repo, Tree};
use crate::process::Stamp;

pub const CARGO_CONFIGS: [&str; 2] = [".cargo/config.toml", ".cargo/config"];
pub const MANIFEST: &str = "Cargo.toml";

/// The ignored files that are not cargo's, as they were at one moment. All paths are absolute.
#[derive(Debug, Default)]
pub struct IgnoredFiles {
    pub(super) gathered: Gathered,
    /// The workspace's lock file, and the ignored settings of cargo and rustup. No build is like the
    /// user's without them.
    pub(super) settings: Entries,
    /// What is too large to copy, or cannot be read.
    pub(super) left_out: Vec<PathBuf>,
    /// The same in the target folder, where it was most likely built by some tool.
    pub(super) left_out_of_target: Vec<PathBuf>,
    /// The folders in which the working tree has a manifest.
    pub(super) packages: BTreeSet<PathBuf>,
    pub(super) shared: GlobSet,
    root: PathBuf,
    /// The file that was written last, and when.
    newest: Option<(SystemTime, PathBuf)>,
}

impl IgnoredFiles {
    /// `shared` matches what is to be linked to, and not copied.
    pub fn read(repo: &Repo, shared: &GlobSet) -> Result<Self> {
        let (root, working) = (repo.root(), repo.working_tree()?);
        let mut ignored = Self {
            settings: settings(repo)?,
            shared: shared.clone(),
            root: root.to_owned(),
            ..Self::default()
        };
        for file in working.entries().keys() {
            if let (Some(folder), true) = (file.parent(), file.ends_with(MANIFEST)) {
                ignored.packages.insert(root.join(folder));
            }
        }

        let finder = Finder { repo, shared };
        let lock_file = root.join(repo.workspace()).join(LOCK_FILE);
        let is_skipped = |path: &Path| {
            path == lock_file || repo.is_excluded(path.strip_prefix(root).unwrap_or(path))
        };
        let mut tops = Vec::new();
        for top in ignored_tops(repo, &working)? {
            tops.push((finder.find(&top, &is_skipped), top, false));
        }
        for top in beside_builds(repo) {
            tops.push((finder.find(&top, &|_| false), top, true));
        }
        // The smallest first, so that one large folder costs no other its place.
        tops.sort_by_key(|(found, ..)| found.as_ref().map(|found| found.bytes));
        for (found, top, is_in_target) in tops {
            match found {
                Some(found) if ignored.gathered.take(&found, repo) => {
                    ignored.note_newest(found.files);
                }
                _ if is_in_target => ignored.left_out_of_target.push(top),
                _ => ignored.left_out.push(top),
            }
        }
        Ok(ignored)
    }

    fn note_newest(&mut self, files: Vec<PathBuf>) {
        for file in files {
            let written = Stamp::at(&file).map(|stamp| (stamp.modified(), file));
            self.newest = self.newest.take().max(written);
        }
    }

    /// What the copy of an older version lacks, and the way out.
    pub fn shortfall(&self) -> Option<String> {
        if self.left_out.is_empty() {
            return None;
        }
        let paths: Vec<String> = (self.left_out.iter())
            .map(|path| self.shortened(path).display().to_string())
            .collect();
        Some(format!(
            "git ignores {}, which is too large to copy or cannot be read; list it in `shared` under [run]",
            paths.join(", ")
        ))
    }

    /// One that may have been made from the edits to these files, being no older than the first.
    /// The paths are from the repository's root.
    pub fn written_after(&self, edited: &[PathBuf]) -> Option<&Path> {
        let (written, file) = self.newest.as_ref()?;
        let stamps = (edited.iter()).filter_map(|path| Stamp::at(&self.root.join(path)));
        let began = stamps.map(|stamp| stamp.modified()).min()?;
        if *written < began {
            return None;
        }
        Some(self.shortened(file))
    }

    pub fn holds_a_file(&self) -> bool {
        !self.gathered.entries.values().all(Entry::is_folder)
    }

    fn shortened<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

/// The highest untracked paths that hold nothing of the working tree.
fn ignored_tops(repo: &Repo, working: &Tree) -> Result<Vec<PathBuf>> {
    let mut tops = Vec::new();
    let mut pending = repo.untracked()?;
    while let Some(path) = pending.pop() {
        let full = repo.root().join(&path);
        if !working.holds_below(&path) {
            tops.push(full);
        } else if !working.holds(&path) {
            let children = fs::read_dir(full).into_iter().flatten().flatten();
            pending.extend(children.map(|child| path.join(child.file_name())));
        }
    }
    tops.sort();
    Ok(tops)
}

/// What people and scripts have put in the usual target folder, such as downloaded fixtures.
fn beside_builds(repo: &Repo) -> Vec<PathBuf> {
    let target = repo.root().join(repo.workspace()).join("target");
    let mut others = Vec::new();
    for entry in fs::read_dir(target).into_iter().flatten().flatten() {
        let path = entry.path();
        if is_beside_builds(&path) && !repo.is_excluded_itself(&path) {
            others.push(path);
        }
    }
    others
}

fn settings(repo: &Repo) -> Result<Entries> {
    let mut present = Vec::new();
    for folder in repo.workspace().ancestors() {
        for name in CARGO_CONFIGS.iter().chain(&TOOLCHAIN_FILES) {
            if repo.root().join(folder).join(name).is_file() {
                present.push(folder.join(name));
            }
        }
    }
    let mut paths = repo.ignored_among(&present)?;
    paths.push(repo.workspace().join(LOCK_FILE));
    let mut entries = Entries::new();
    for path in paths {
        let file = repo.root().join(path);
        if let Ok(bytes) = fs::read(&file) {
            entries.insert(file, Entry::plain(bytes));
        }
    }
    Ok(entries)
}
