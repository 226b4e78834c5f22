//! Starts a new target folder from another copy's, so that dependencies are built only once.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::lay_out::remove;
use crate::process::{create_link, interrupted};

/// Fills `slot/name` from the same folder of a sibling. If none will do, cargo builds from scratch.
pub fn seed(slot: &Path, name: &str) {
    // Half a target folder could pass for a whole one, so it gets its name last.
    let partial = slot.join("seeding");
    for source in sources(slot, name) {
        let copied = remove(&partial)
            .and_then(|()| copy_dir(&source, &partial))
            .and_then(|()| fs::rename(&partial, slot.join(name)));
        if copied.is_ok() {
            return;
        }
    }
    let _ = remove(&partial);
}

/// The newest first.
fn sources(slot: &Path, name: &str) -> Vec<PathBuf> {
    let siblings = slot.parent().and_then(|dir| fs::read_dir(dir).ok());
    let mut sources: Vec<PathBuf> = (siblings.into_iter().flatten().flatten())
        .map(|sibling| sibling.path().join(name))
        .filter(|dir| dir.is_dir())
        .collect();
    sources.sort_by_cached_key(|dir| Reverse(dir.metadata().and_then(|m| m.modified()).ok()));
    sources
}

fn copy_dir(from: &Path, to: &Path) -> io::Result<()> {
    // Cargo holds this lock while it builds. The slot's own lock will not do: we may be its holder.
    let build_lock = File::open(from.join(".cargo-lock")).ok();
    if let Some(lock) = &build_lock {
        lock.try_lock_shared()?;
    }
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        if interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let entry = entry?;
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        let found = entry.metadata()?;
        if found.is_symlink() {
            create_link(&fs::read_link(&source)?, &copy)?;
        } else if found.is_file() {
            let mut file = File::create_new(&copy)?;
            io::copy(&mut File::open(&source)?, &mut file)?;
            file.set_modified(found.modified()?)?;
            file.set_permissions(found.permissions())?;
        } else if found.is_dir() && !is_scratch(&source, build_lock.is_some()) {
            copy_dir(&source, &copy)?;
        }
    }
    Ok(())
}

/// The compiler's cache of the members, and what tests left in `CARGO_TARGET_TMPDIR`.
fn is_scratch(dir: &Path, is_in_profile: bool) -> bool {
    (is_in_profile && dir.ends_with("incremental")) || dir.ends_with("target/tmp")
}
