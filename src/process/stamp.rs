//! Tells that a file has changed without reading it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::platform;

/// The steps in which file systems count time.
const USUAL_TICK: Duration = Duration::from_millis(20);
const COARSEST_TICK: Duration = Duration::from_secs(2);
const CLOCK_POLL: Duration = Duration::from_millis(2);
const CLOCK_POLLS: usize = 1100;

/// A file's size, times and identity. Any write changes it, once the disk's clock has ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    len: u64,
    /// In nanoseconds since 1970.
    modified: u64,
    /// The time of the last change of any kind, and the inode. A program cannot set these back.
    identity: (i64, u64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let since_1970 = modified.duration_since(SystemTime::UNIX_EPOCH);
        Self {
            len: file.len(),
            modified: since_1970.unwrap_or_default().as_nanos() as u64,
            identity: platform::identity(file),
        }
    }

    /// Of a link, that of the link itself. `None` if nothing is there.
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&fs::symlink_metadata(path).ok()?))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether the disk's clock has surely ticked since the file was written, so that another write
    /// would change the stamp.
    pub fn is_settled(&self) -> bool {
        let counts_seconds = self.modified.is_multiple_of(1_000_000_000);
        let tick = if counts_seconds {
            COARSEST_TICK
        } else {
            USUAL_TICK
        };
        self.modified().elapsed().is_ok_and(|age| age > tick)
    }

    /// The time of its last change of any kind. Unlike [`Self::modified`], a move or a copy renews it.
    pub fn changed(&self) -> SystemTime {
        let nanoseconds = u64::try_from(self.identity.0).unwrap_or_default();
        (self.modified()).max(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds))
    }

    pub fn modified(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.modified)
    }
}

/// Waits until a file that is written in this folder is newer than all that were written before.
pub fn let_the_clock_tick(folder: &Path) -> io::Result<()> {
    let now = || -> io::Result<SystemTime> {
        let file: File = tempfile::tempfile_in(folder)?;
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
