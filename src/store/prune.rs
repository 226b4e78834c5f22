//! Removes old runs.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::process::OwnFolder;

/// Bounds the work of one pruning, so that a backlog is spread over many runs.
const MAX_REMOVALS: usize = 8;

/// How much is kept, besides the latest finished run and those being written.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub runs: usize,
    pub bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            runs: 50,
            bytes: 512 << 20,
        }
    }
}

/// Removes those of `runs`, given newest first, that do not fit. The caller holds the store's lock.
///
/// A run that is too big takes no room, so it does not push out the small ones before it.
pub fn prune(folder: &OwnFolder, runs: impl Iterator<Item = PathBuf>, mut room: Limits) {
    let mut latest_is_spared = false;
    let surplus = runs.filter(|run| {
        if files::is_being_written(run) {
            return false;
        }
        if !latest_is_spared && files::is_finished(run) {
            latest_is_spared = true;
            return false;
        }
        !room.take(run)
    });
    for run in surplus.take(MAX_REMOVALS) {
        // What this version cannot read, it has no right to remove.
        if files::check_versions(&run).is_ok() {
            // A run that cannot be removed harms nothing, and is tried again next time.
            let _ = folder.remove(&run);
        }
    }
}

impl Limits {
    /// Gives room to the run, if it fits.
    fn take(&mut self, run: &Path) -> bool {
        if self.runs == 0 {
            return false;
        }
        let Some(left) = self.bytes.checked_sub(size_of_files(run)) else {
            return false;
        };
        self.runs -= 1;
        self.bytes = left;
        true
    }
}

fn size_of_files(dir: &Path) -> u64 {
    let entries = fs::read_dir(dir).into_iter().flatten();
    entries
        .filter_map(|entry| entry.ok()?.metadata().ok())
        .filter(|metadata| metadata.is_file())
        .fold(0, |sum, metadata| sum.saturating_add(metadata.len()))
}
