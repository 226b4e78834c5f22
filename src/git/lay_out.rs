//! Makes a folder hold exactly the wanted files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::content::{Entry, Kind};
use super::tree::Entries;
use crate::process::{interrupted, open_up, remove_file_or_link};

/// The coarsest file systems count time in steps of two seconds.
const CLOCK_POLL: Duration = Duration::from_millis(2);
const CLOCK_POLLS: usize = 1100;

/// What a folder is to hold.
#[derive(Debug)]
pub struct Layout {
    pub root: PathBuf,
    /// By their absolute paths, below `root`.
    pub wanted: Entries,
    /// A folder that stays as it is.
    pub kept: PathBuf,
}

/// How what is there differs from what is wanted.
#[derive(Default)]
struct Comparison {
    right: BTreeSet<PathBuf>,
    /// A folder stands for all that it holds.
    unwanted: Vec<PathBuf>,
}

impl Layout {
    fn folders(&self) -> BTreeSet<&Path> {
        let paths = self.wanted.iter().map(|(path, it)| (path, it.is_folder()));
        let paths = paths.chain([(&self.kept, false)]);
        let folders = paths.flat_map(|(path, is_one)| path.ancestors().skip(usize::from(!is_one)));
        folders.filter(|dir| dir.starts_with(&self.root)).collect()
    }

    /// Files that are right already are not touched, unless all are to be `renewed`.
    pub fn apply(&self, renewed: bool) -> Result<()> {
        let folders = self.folders();
        let files = self.wanted.iter().filter(|(_, entry)| !entry.is_folder());
        if let Some((both, _)) = files.clone().find(|(path, _)| folders.contains(&***path)) {
            bail!("{} would be both a file and a folder", both.display());
        }
        let Comparison { right, unwanted } = self.compare(&folders)?;
        for path in unwanted {
            remove(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        let mut missing = Vec::from_iter(files.clone().filter(|(it, _)| !right.contains(*it)));
        // Cargo goes by the time of the file behind a link, which is old even if the link is new.
        // One that leads to what it mirrors has never led anywhere else.
        let may_have_moved = |(path, entry): &(&PathBuf, &Entry)| {
            let mirrors = |target: PathBuf| {
                path.strip_prefix(&self.root)
                    .is_ok_and(|it| target.ends_with(it))
            };
            entry.link_target().is_some_and(|target| !mirrors(target))
        };
        if renewed || missing.iter().any(may_have_moved) {
            missing = files.collect();
        }
        for dir in folders {
            fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        }
        if !missing.is_empty() {
            let_the_clock_tick(&self.root)?;
        }
        // Links go last: if this is cut short, a missing one has every file written again.
        missing.sort_by_key(|(_, entry)| entry.kind == Kind::Link);
        for (path, entry) in missing {
            ensure!(!interrupted(), "interrupted");
            remove(path)
                .and_then(|()| entry.create(path))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// From now on, what has been written here is wanted too. Returns its files.
    pub fn adopt_changes(&mut self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in self.compare(&self.folders())?.unwanted {
            for found in WalkDir::new(path).follow_root_links(false) {
                let found = found?;
                let entry = match Entry::read(found.path(), None)? {
                    Some(entry) => entry.held()?,
                    None if found.file_type().is_dir() => Entry::folder(),
                    None => continue,
                };
                files.extend((!entry.is_folder()).then(|| found.path().to_owned()));
                self.wanted.insert(found.into_path(), entry);
            }
        }
        Ok(files)
    }

    /// Follows no link.
    fn compare(&self, folders: &BTreeSet<&Path>) -> Result<Comparison> {
        let mut comparison = Comparison::default();
        let mut pending = vec![self.root.clone()];
        while let Some(path) = pending.pop() {
            let Some(found) = fs::symlink_metadata(&path)
                .ok()
                .filter(|_| path != self.kept)
            else {
                continue;
            };
            let is_right = |entry: &Entry| {
                let has_its_mode = match &entry.permissions {
                    Some(wanted) => found.permissions() == *wanted,
                    None => !(found.is_file() && found.permissions().readonly()),
                };
                has_its_mode && Entry::read(&path, None).ok().flatten().as_ref() == Some(entry)
            };
            if found.is_dir() && folders.contains(path.as_path()) {
                open_up(&path)?;
                for child in fs::read_dir(&path)? {
                    pending.push(child?.path());
                }
            } else if self.wanted.get(&path).is_some_and(is_right) {
                comparison.right.insert(path);
            } else {
                comparison.unwanted.push(path);
            }
        }
        Ok(comparison)
    }
}

/// Cargo rebuilds for a file that is strictly newer than the last build. A time in the future would
/// do that too, but at every build until then.
fn let_the_clock_tick(dir: &Path) -> io::Result<()> {
    let now = || -> io::Result<SystemTime> {
        let file: File = tempfile::tempfile_in(dir)?;
        file.metadata()?.modified()
    };
    let start = now()?;
    for _ in 0..CLOCK_POLLS {
        if now()? > start {
            break;
        }
        thread::sleep(CLOCK_POLL);
    }
    Ok(())
}

/// Removes whatever is there, even a folder that a test made read-only. Follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Ok(found) if found.is_dir() => {}
        _ => return remove_file_or_link(path),
    }
    fs::remove_dir_all(path).or_else(|_| {
        let mut pending = vec![path.to_owned()];
        while let Some(dir) = pending.pop() {
            open_up(&dir)?;
            let children = fs::read_dir(&dir)?.flatten();
            let folders = children.filter(|child| child.file_type().is_ok_and(|t| t.is_dir()));
            pending.extend(folders.map(|child| child.path()));
        }
        fs::remove_dir_all(path)
    })
}
