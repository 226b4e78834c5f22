//! Everything that differs between operating systems.

use std::collections::BTreeSet;
use std::path::PathBuf;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(not(unix))]
mod windows;
#[cfg(not(unix))]
pub use windows::*;

#[cfg_attr(unix, path = "unix_files.rs")]
#[cfg_attr(not(unix), path = "windows_files.rs")]
mod files;
pub use files::*;

#[cfg_attr(target_os = "linux", path = "linux_orphans.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_orphans.rs")]
mod orphans;
pub use orphans::*;

#[cfg_attr(target_os = "linux", path = "linux_opens.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_opens.rs")]
mod opens;
pub use opens::*;

/// The files and folders that an [`OpenWatch`] has seen being opened.
#[derive(Clone, Default)]
pub struct Opened {
    pub all: BTreeSet<PathBuf>,
    /// Those that were, at least once, opened only to be read.
    pub to_read: BTreeSet<PathBuf>,
}
