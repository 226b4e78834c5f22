//! The folder that holds the copies: where it is, who is using it, and what can go.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::lay_out::remove;
use super::repo::resolved;
use crate::process::{create_private_dir, interrupted, path_from_bytes};
use crate::process::{private_temp_dir, share_of_disk, user_cache_dir};
use crate::text::digest;

const VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CACHE";
const LIMIT_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CACHE_MB";
const DEFAULT_LIMIT_MB: u64 = 5_000;
const NAME: &str = "cargo-failure-classify";

/// Holds the workspace's path. It is written at each use, so its time is that of the last one.
const OWNER: &str = "workspace-path";
const IN_USE: &str = "in-use.lock";

/// Holds the limit against which the copies were last measured. Measuring takes a while.
const MEASURED: &str = "measured";
const MEASURE_EVERY: Duration = Duration::from_secs(10 * 60);
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// A folder outside the repository, where a copy cannot inherit the working tree's configuration.
pub fn locate(repository: Option<&Path>) -> Result<PathBuf> {
    let usable = |dir: PathBuf| {
        let dir = resolved(&dir);
        let shown = dir.display();
        let is_inside = repository.is_some_and(|it| dir.starts_with(it));
        ensure!(!is_inside, "{shown} is in the repository");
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
    if dir.exists() {
        fs::write(dir.join(OWNER), path)?;
    }
    keep_within_limit(cache)?;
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
    let owner = path_from_bytes(&fs::read(dir.join(OWNER))?);
    if age(&dir.join(OWNER)) > KEPT_UNUSED || !owner.try_exists()? {
        remove_unless_used(dir)?;
    }
    Ok(())
}

/// Removes the copies that were used longest ago, until the rest fit.
fn keep_within_limit(cache: &Path) -> Result<()> {
    let limit = env::var(LIMIT_VARIABLE).unwrap_or(DEFAULT_LIMIT_MB.to_string());
    let megabytes: u64 = (limit.parse().ok()).with_context(|| {
        format!("{LIMIT_VARIABLE} is `{limit}`; set it to a number of megabytes")
    })?;
    let stamp = cache.join(MEASURED);
    if age(&stamp) < MEASURE_EVERY && fs::read(&stamp)? == limit.as_bytes() {
        return Ok(());
    }
    let mut total: u64 = 0;
    for dir in newest_first(cache) {
        let size = size_of(&dir);
        if total + size <= megabytes.saturating_mul(1_000_000) || remove_unless_used(&dir).is_err()
        {
            total += size;
        }
    }
    Ok(fs::write(stamp, limit)?)
}

/// What `clean` did.
pub struct Cleaned {
    pub folder: PathBuf,
    pub bytes: u64,
    /// How many workspaces keep their copies, because a run is using them.
    pub in_use: usize,
}

/// Removes the copies of every workspace.
pub fn clean() -> Result<Cleaned> {
    let folder = locate(None)?;
    let _one_at_a_time = lock(&folder.join("copies.lock"))?;
    let (mut bytes, mut in_use) = (0, 0);
    for dir in newest_first(&folder) {
        let size = size_of(&dir);
        match remove_unless_used(&dir) {
            Ok(()) => bytes += size,
            Err(error) if error.is::<TryLockError>() => in_use += 1,
            Err(error) => return Err(error.context(format!("cannot remove {}", dir.display()))),
        }
    }
    Ok(Cleaned {
        folder,
        bytes,
        in_use,
    })
}

/// Each workspace's folder. One that does not name its workspace is not ours.
fn newest_first(cache: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(cache.join("copies"))
        .into_iter()
        .flatten()
        .flatten();
    let mut dirs = Vec::from_iter(
        entries
            .map(|it| it.path())
            .filter(|it| it.join(OWNER).exists()),
    );
    dirs.sort_by_cached_key(|dir| age(&dir.join(OWNER)));
    dirs
}

fn remove_unless_used(dir: &Path) -> Result<()> {
    open_lock(&dir.join(IN_USE))?.try_lock()?;
    Ok(remove(dir)?)
}

fn size_of(dir: &Path) -> u64 {
    let entries = WalkDir::new(dir).into_iter().flatten();
    entries
        .filter_map(|it| Some(share_of_disk(&it.path().symlink_metadata().ok()?)))
        .sum()
}

/// Since the file was written. One that is not there is as old as can be.
fn age(file: &Path) -> Duration {
    let written = file.metadata().and_then(|it| it.modified());
    written.map_or(Duration::MAX, |it| it.elapsed().unwrap_or_default())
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
