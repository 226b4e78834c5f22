//! The folder that holds the copies: where it is, who is using it, and what can go.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::private;
use crate::process::{OwnFolder, create_private_dir, interrupted, path_from_bytes, resolved};
use crate::process::{private_temp_dir, share_of_disk, user_cache_dir, write_atomically};
use crate::text::digest;

const VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CACHE";
const LIMIT_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CACHE_MB";
const DEFAULT_LIMIT_MB: u64 = 5_000;
const NAME: &str = "cargo-failure-classify";

/// Holds the workspace's path. It is written at each use, so its time is that of the last one.
const OWNER: &str = "workspace-path";
/// Beside each copy lies a lock with its name and this ending.
pub const LOCK_ENDING: &str = "lock";
const IN_USE: &str = "in-use.lock";

/// Holds the limit against which the copies were last measured. Measuring takes a while.
const MEASURED: &str = "measured";
const MEASURE_EVERY: Duration = Duration::from_secs(10 * 60);
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// The folder in which this program keeps what belongs in no repository.
pub fn cache_folder(repository: &Path) -> Result<PathBuf> {
    locate(Some(repository))
}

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

/// A run's hold on the copies of one workspace.
pub struct Claim {
    pub copies: OwnFolder,
    /// While it is open, the folder is not pruned.
    pub in_use: File,
    pub is_new: bool,
}

pub fn claim(cache: &Path, workspace: &Path) -> Result<Claim> {
    let all = all_copies(cache)?;
    let folder = all.path().join(folder_name(workspace));
    let owner = workspace.as_os_str().as_encoded_bytes();
    let _one_at_a_time = lock(&cache.join("copies.lock"))?;
    if folder.exists() {
        write_atomically(&folder.join(OWNER), owner)?;
    }
    keep_within_limit(cache, &all)?;
    let is_new = !folder.exists();
    let copies = all.subfolder(&folder)?;
    write_atomically(&folder.join(OWNER), owner)?;
    let in_use = open_lock(&folder.join(IN_USE))?;
    in_use.lock_shared()?;
    for other in newest_first(&all) {
        // What cannot be removed today is tried again next time.
        let _ = prune(&all, &other);
    }
    remove_private_files(&all);
    Ok(Claim {
        copies,
        in_use,
        is_new,
    })
}

/// The user may have moved this folder to another disk, and left a link.
fn all_copies(cache: &Path) -> Result<OwnFolder> {
    let folder = cache.join("copies");
    create_private_dir(&folder)?;
    Ok(OwnFolder::open(&resolved(&folder))?)
}

/// It is short, as it is in every path that a test sees. Two workspaces that shared one would only
/// wait for each other, and build more.
pub(super) fn folder_name(workspace: &Path) -> String {
    digest([workspace.as_os_str().as_encoded_bytes()], 4)
}

/// Removes a workspace's copies if no run will ask for them again.
fn prune(all: &OwnFolder, folder: &Path) -> Result<()> {
    let owner = path_from_bytes(&fs::read(folder.join(OWNER))?);
    let is_found_by_its_owner = folder.ends_with(folder_name(&owner)) && owner.try_exists()?;
    if age(&folder.join(OWNER)) > KEPT_UNUSED || !is_found_by_its_owner {
        remove_unless_used(all, folder)?;
    }
    Ok(())
}

/// Removes the private files that a killed run has left in its copies.
pub fn sweep() -> Result<()> {
    remove_private_files(&all_copies(&locate(None)?)?);
    Ok(())
}

fn remove_private_files(all: &OwnFolder) {
    for folder in newest_first(all) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let list = entry.path();
            if list
                .extension()
                .is_some_and(|ending| ending == private::ENDING)
                && let Ok(lock) = open_lock(&list.with_extension(LOCK_ENDING))
                && lock.try_lock().is_ok()
            {
                private::remove(all, &list.with_extension(""));
            }
        }
    }
}

/// Removes the copies that were used longest ago, until the rest fit.
fn keep_within_limit(cache: &Path, all: &OwnFolder) -> Result<()> {
    let limit = env::var(LIMIT_VARIABLE).unwrap_or(DEFAULT_LIMIT_MB.to_string());
    let megabytes: u64 = (limit.parse().ok()).with_context(|| {
        format!("{LIMIT_VARIABLE} is `{limit}`; set it to a number of megabytes")
    })?;
    let stamp = cache.join(MEASURED);
    if age(&stamp) < MEASURE_EVERY && fs::read(&stamp)? == limit.as_bytes() {
        return Ok(());
    }
    let mut total: u64 = 0;
    for dir in newest_first(all) {
        let size = size_of(&dir);
        let fits = total + size <= megabytes.saturating_mul(1_000_000);
        if fits || remove_unless_used(all, &dir).is_err() {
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
    let all = all_copies(&folder)?;
    for dir in newest_first(&all) {
        let size = size_of(&dir);
        match remove_unless_used(&all, &dir) {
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

/// Each workspace's folder. A link is not ours, and nor is a folder that names no workspace.
fn newest_first(all: &OwnFolder) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(all.path()).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && entry.path().join(OWNER).exists() {
            folders.push(entry.path());
        }
    }
    folders.sort_by_cached_key(|folder| age(&folder.join(OWNER)));
    folders
}

fn remove_unless_used(all: &OwnFolder, folder: &Path) -> Result<()> {
    open_lock(&folder.join(IN_USE))?.try_lock()?;
    Ok(all.remove(folder)?)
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
