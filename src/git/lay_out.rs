//! Makes a folder hold exactly the wanted files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use super::content::{Entry, Kind};
use super::tree::Entries;
use crate::process::{interrupted, open_up, remove_file_or_link};

/// The coarsest file systems count time in steps of two seconds.
const CLOCK_POLL: Duration = Duration::from_millis(2);
const CLOCK_POLLS: usize = 1100;

/// The wanted paths are absolute, and below `root`. Files that are right already are not touched.
pub fn lay_out(root: &Path, wanted: &Entries) -> Result<()> {
    let parents = wanted.keys().flat_map(|path| path.ancestors().skip(1));
    let folders: BTreeSet<&Path> = parents.filter(|dir| dir.starts_with(root)).collect();
    if let Some(both) = folders.iter().find(|dir| wanted.contains_key(**dir)) {
        bail!("{} would be both a file and a folder", both.display());
    }
    let right = clear(root, wanted, &folders)?;
    let mut missing: Vec<_> = wanted.iter().filter(|(p, _)| !right.contains(*p)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    // Cargo goes by the time of the file behind a link, which is old even if the link is new.
    if missing.iter().any(|(_, entry)| entry.kind == Kind::Link) {
        missing = wanted.iter().collect();
    }
    for dir in folders {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    }
    let_the_clock_tick(root)?;
    for (path, entry) in missing {
        if interrupted() {
            // The rest may be older than a link that was just made.
            remove(root)?;
            bail!("interrupted");
        }
        remove(path)
            .and_then(|()| entry.create(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Removes all that is not wanted, following no link. Returns the files that stay.
fn clear(root: &Path, wanted: &Entries, folders: &BTreeSet<&Path>) -> Result<BTreeSet<PathBuf>> {
    let mut right = BTreeSet::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(found) = fs::symlink_metadata(&path) else {
            continue;
        };
        let is_right = |entry| {
            !(found.is_file() && found.permissions().readonly())
                && Entry::read(&path, None).ok().flatten().as_ref() == Some(entry)
        };
        if found.is_dir() && folders.contains(path.as_path()) {
            open_up(&path)?;
            for child in fs::read_dir(&path)? {
                pending.push(child?.path());
            }
        } else if wanted.get(&path).is_some_and(is_right) {
            right.insert(path);
        } else {
            remove(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(right)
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
