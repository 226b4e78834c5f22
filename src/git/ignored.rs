//! What is on disk and in no version: ignored files, and empty folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use globset::GlobSet;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::command::records;
use super::content::Entry;
use super::repo::LOCK_FILE;
use super::tree::Entries;
use super::{Repo, Tree, target_dir};
use crate::cargo::tool_homes;
use crate::process::path_from_bytes;

const MAX_BYTES: u64 = 200 << 20;
const MAX_FILES: usize = 20_000;

/// The ignored files that are not cargo's, as they were at one moment.
#[derive(Debug, Default)]
pub struct IgnoredFiles {
    pub(super) entries: Entries,
    /// Links, to what the user lets every version share.
    pub(super) shared: Entries,
    /// What is too large to copy, or cannot be read.
    left_out: Vec<PathBuf>,
    /// The folders in which the working tree has a manifest.
    packages: BTreeSet<PathBuf>,
    /// The file that was written last, and when.
    newest: Option<(SystemTime, PathBuf)>,
}

impl IgnoredFiles {
    pub(super) fn is_package(&self, folder: &Path) -> bool {
        self.packages.contains(folder)
    }

    /// What copies lack, and the way out.
    pub fn shortfall(&self) -> Option<String> {
        let paths = Vec::from_iter(self.left_out.iter().map(|it| it.display().to_string()));
        (!paths.is_empty()).then(|| {
            format!(
                "git ignores {}, which is too large to copy or cannot be read; list it in `shared` under [run]",
                paths.join(", ")
            )
        })
    }

    pub(super) fn holds_rust(&self) -> bool {
        (self.entries.keys()).any(|path| path.extension().is_some_and(|it| it == "rs"))
    }

    /// One that may have been made from the edits to these files, being no older than the first.
    pub fn written_after(&self, root: &Path, edited: &[PathBuf]) -> Option<&Path> {
        let (written, file) = self.newest.as_ref()?;
        let began = edited
            .iter()
            .filter_map(|it| modified(&root.join(it)))
            .min()?;
        (*written >= began).then_some(file)
    }

    pub fn holds_a_file(&self) -> bool {
        !self.entries.values().all(Entry::is_folder)
    }
}

/// What lies at or below one untracked path.
#[derive(Default)]
struct Found {
    files: Vec<PathBuf>,
    empty_folders: Vec<PathBuf>,
    shared: Vec<PathBuf>,
    bytes: u64,
}

impl Repo {
    /// `shared` matches paths from the repository's root.
    pub fn ignored_files(&self, working: &Tree, shared: &GlobSet) -> Result<IgnoredFiles> {
        let mut all = Vec::new();
        let mut tops = self.untracked()?;
        let beside_builds = self.beside_builds();
        tops.extend(beside_builds.iter().cloned());
        for top in tops {
            all.push((self.find(&top, working, shared), top));
        }
        let folder = Arc::new(TempDir::new()?);
        // The smallest first, so that one large folder costs no other its place.
        all.sort_by_key(|(found, _)| found.as_ref().map(|it| it.bytes));

        let (mut ignored, mut bytes) = (IgnoredFiles::default(), 0);
        let manifests = working
            .entries
            .keys()
            .filter(|it| it.ends_with("Cargo.toml"));
        ignored.packages = manifests
            .flat_map(|it| it.parent().map(Into::into))
            .collect();
        for (found, top) in all {
            let fits = |it: &Found| {
                bytes + it.bytes <= MAX_BYTES && ignored.entries.len() + it.files.len() <= MAX_FILES
            };
            let read = found
                .filter(fits)
                .and_then(|it| Some((self.read(&it, &folder)?, it)));
            let Some((entries, found)) = read else {
                // What is large in the target folder was built by some tool.
                ignored
                    .left_out
                    .extend(Some(top).filter(|it| !beside_builds.contains(it)));
                continue;
            };
            bytes += found.bytes;
            let times = found
                .files
                .into_iter()
                .filter_map(|it| Some((modified(&self.root().join(&it))?, it)));
            ignored.newest = times.chain(ignored.newest.take()).max();
            ignored.entries.extend(entries);
            for path in found.shared {
                let link = Entry::link_to(&self.root().join(&path));
                ignored.shared.insert(path, link);
            }
        }
        Ok(ignored)
    }

    /// A folder in which nothing is tracked stands for all that it holds.
    fn untracked(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git(&["ls-files", "-z", "--others", "--directory"]);
        let listing = listing.run()?;
        let paths = records(&listing).map(|it| path_from_bytes(it).components().collect());
        let mut paths: Vec<PathBuf> = paths.collect();
        for (path, nested, _) in self.submodules(&self.staged_objects(None)?) {
            paths.extend(nested.untracked()?.iter().map(|below| path.join(below)));
        }
        Ok(paths)
    }

    /// What people and scripts have put in the usual target folder, such as downloaded fixtures.
    fn beside_builds(&self) -> Vec<PathBuf> {
        let target = self.workspace().join("target");
        let entries = fs::read_dir(self.root().join(&target))
            .into_iter()
            .flatten()
            .flatten();
        let others = entries.filter(|it| !target_dir::is_a_tools(&it.path()));
        let paths = others.map(|it| target.join(it.file_name()));
        paths
            .filter(|path| self.excluded().all(|it| it != path))
            .collect()
    }

    /// `None` if it is too large, or cannot be listed.
    fn find(&self, top: &Path, working: &Tree, shared: &GlobSet) -> Option<Found> {
        let (mut found, homes) = (Found::default(), tool_homes());
        let walk = WalkDir::new(self.root().join(top)).follow_root_links(false);
        let mut walk = walk.into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.ok()?;
            let path = entry.path().strip_prefix(self.root()).ok()?.to_owned();
            let is_folder = entry.file_type().is_dir();
            let is_a_tools = self.excluded().any(|it| it == path)
                || is_folder && (self.is_target_dir(&path) || has_cargos_tag(entry.path()))
                || homes.iter().any(|home| home == entry.path());
            if is_a_tools || path == self.workspace().join(LOCK_FILE) || working.holds(&path) {
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if shared.is_match(&path) && !working.holds_below(&path) {
                found.shared.push(path);
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if !is_folder {
                found.bytes += entry.metadata().ok()?.len();
                found.files.push(path);
            } else if fs::read_dir(entry.path()).ok()?.next().is_none() {
                found.empty_folders.push(path);
            }
            if found.bytes > MAX_BYTES || found.files.len() > MAX_FILES {
                return None;
            }
        }
        Some(found)
    }

    fn read(&self, found: &Found, folder: &Arc<TempDir>) -> Option<Entries> {
        let folders = found.empty_folders.iter();
        let mut entries = Entries::from_iter(folders.map(|it| (it.clone(), Entry::folder())));
        for path in &found.files {
            let entry = Entry::read(&self.root().join(path), None).ok()?;
            // The tests are yet to run, and may write to it.
            let entry = entry.map(|it| it.kept_in(folder)).transpose().ok()?;
            entries.extend(entry.map(|entry| (path.clone(), entry)));
        }
        Some(entries)
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(file).ok()?.modified().ok()
}

/// Other tools tag their folders too, and tests may need those.
fn has_cargos_tag(dir: &Path) -> bool {
    fs::read_to_string(dir.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.contains("cargo"))
}
