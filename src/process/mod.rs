//! Starts children, reads what they print, and stops them.

mod folder;
mod interrupt;
mod invocation;
mod leaks;
mod platform;
mod supervise;
mod watchdog;
mod write;

use std::ffi::OsString;
use std::sync::LazyLock;

use crate::text::Masker;
pub use folder::{Folder, files_below};
pub use interrupt::{Deadline, despite_interrupt, interrupted, must_stop, watch_for_interrupts};
pub use invocation::Invocation;
pub use leaks::{adopt_leaks, leave_leaks_alone, pause_adoption, stop_leaks};
pub use platform::{
    MAX_ARGUMENT_BYTES, free_space, is_program, link_program, program_options, replace_with,
};
pub use platform::{
    canonical, create_link, create_private_dir, is_executable, make_executable, share_of_disk,
};
pub use platform::{
    open_up, path_from_bytes, private_temp_dir, remove_file_or_link, user_cache_dir,
};
pub use supervise::{ChildExit, Streams, Supervised};
pub use watchdog::dismiss_watchdog;
pub use write::{create_target_dir, write_atomically};

/// Masks the secrets that are known by their shape, and those in this process's environment.
pub fn masker() -> &'static Masker {
    static MASKER: LazyLock<Masker> = LazyLock::new(|| {
        let text =
            |name: OsString, value: OsString| name.into_string().ok().zip(value.into_string().ok());
        Masker::new(std::env::vars_os().filter_map(|(name, value)| text(name, value)))
    });
    &MASKER
}

/// How long a process has between being asked to stop and being killed.
const GRACE: std::time::Duration = std::time::Duration::from_secs(1);
