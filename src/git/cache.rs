//! The folder that holds the copies: where it is, who is using it, and what can go.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};

use super::lay_out::remove;
use super::repo::resolved;
use crate::process::{create_private_dir, interrupted, path_from_bytes};
use crate::process::{private_temp_dir, user_cache_dir};
use crate::text::digest;

const VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CACHE";
const NAME: &str = "cargo-failure-classify";

/// Holds the workspace's path. It is written at each use, so its time is that of the last one.
const OWNER: &str = "workspace-path";
const IN_USE: &str = "in-use.lock";

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// A folder outside the repository, where a copy cannot inherit the working tree's configuration.
pub fn locate(repository: &Path) -> Result<PathBuf> {
    let usable = |dir: PathBuf| {
        let dir = resolved(&dir);
        let shown = dir.display();
        ensure!(!dir.starts_with(repository), "{shown} is in the repository");
        create_private_dir(&dir)
            .and_then(|()| tempfile::tempfile_in(&dir))
            .with_context(|| format!("cannot write to {shown}"))?;
        Ok(dir)
    };
    let found = match env::var_os(VARIABLE).filter(|dir| !dir.is_empty()) {
        Some(dir) => usable(dir.into()),
        None => match user_cache_dir().map(|dir| usable(dir.join(NAME))) {
            Some(Ok(dir)) => Ok(dir),
            _ => private_temp_dir(NAME).map_err(Into::into).and_then(usable),
        },
    };
    found.with_context(|| format!("no place for a copy; set {VARIABLE} to another folder"))
}

/// The folder of one workspace's copies, and a lock that keeps it from being pruned.
pub fn claim(cache: &Path, workspace: &Path) -> Result<(PathBuf, File)> {
    let copies = cache.join("copies");
    let path = workspace.as_os_str().as_encoded_bytes();
    let dir = copies.join(digest([path], 8));
    fs::create_dir_all(&copies)?;
    let _one_at_a_time = lock(&cache.join("copies.lock"))?;
    fs::create_dir_all(&dir)?;
    fs::write(dir.join(OWNER), path)?;
    let in_use = open_lock(&dir.join(IN_USE))?;
    in_use.lock_shared()?;
    for other in fs::read_dir(&copies)?.flatten() {
        // What cannot be removed today is tried again next time.
        let _ = prune(&other.path());
    }
    Ok((dir, in_use))
}

fn prune(dir: &Path) -> Result<()> {
    let owner = dir.join(OWNER);
    let unused = owner.metadata()?.modified()?.elapsed().unwrap_or_default();
    if unused > KEPT_UNUSED || !path_from_bytes(&fs::read(&owner)?).try_exists()? {
        open_lock(&dir.join(IN_USE))?.try_lock()?;
        remove(dir)?;
    }
    Ok(())
}

/// Waits for an exclusive lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_lock(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if interrupted() => {
                bail!("interrupted while another run was using the copy")
            }
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_POLL),
            Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", path.display()),
        }
    }
}

fn open_lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    let file = options.read(true).write(true).create(true).open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}
