//! Starts children, reads what they print, and stops them.

mod changes;
mod digests;
mod drain;
mod folder;
mod interrupt;
mod invocation;
mod leaks;
mod own_folder;
mod paths;
mod platform;
mod secrets;
mod stamp;
mod supervise;
mod watchdog;
mod write;

pub use changes::{Changes, FileChange};
pub use digests::Digests;
pub use drain::hand_over_pipes;
pub use folder::{Folder, files_below};
pub use interrupt::{
    Deadline, despite_interrupt, interrupted, must_stop, set_outdated, watch_for_interrupts,
};
pub use invocation::Invocation;
pub use leaks::{
    adopt_leaks, hold_leaks, living_spared_leak, pause_adoption, spare_leaks, spare_nothing,
    stop_leaks,
};
pub use own_folder::OwnFolder;
pub use paths::{StoredPath, resolved, resolved_above, user_cache_dir};
pub use platform::{
    MAX_ARGUMENT_BYTES, OpenWatch, Opened, Period, create_private_dir, free_space, is_executable,
    is_program, link_program, make_executable, path_from_bytes, private_temp_dir, program_options,
    replace_with, running_from, share_of_disk,
};
pub use secrets::{mask_patterns, mask_variables, masker};
pub use stamp::{Stamp, let_the_clock_tick};
pub use supervise::{ChildExit, Streams, Supervised};
pub use watchdog::{dismiss_watchdog, run_if_killed, start as start_watchdog};
pub use write::{TARGET_TAG, create_target_dir, write_atomically};

/// How long a process has between being asked to stop and being killed.
const GRACE: std::time::Duration = std::time::Duration::from_secs(1);
