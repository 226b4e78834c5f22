//! Starts children, reads what they print, and stops them. Threads too.

mod folder;
mod interrupt;
mod invocation;
mod platform;
mod strays;
mod supervise;
mod threads;
mod watchdog;

pub use folder::{Folder, files_below};
pub use interrupt::{Deadline, interrupted, must_stop, watch_for_interrupts};
pub use invocation::{Invocation, shell_line};
pub use platform::{
    MAX_ARGUMENT_BYTES, free_space, is_program, link_program, program_options, replace_with,
};
pub use platform::{canonical, create_link, create_private_dir, is_executable, make_executable};
pub use platform::{
    open_up, path_from_bytes, private_temp_dir, remove_file_or_link, user_cache_dir,
};
pub use strays::{adopt_strays, leave_strays_alone, pause_adoption, stop_strays};
pub use supervise::{Exit, Heard, Streams, Supervised};
pub use threads::{on_every_core, side_by_side};
pub use watchdog::dismiss_watchdog;

/// How long a process has between being asked to stop and being killed.
const GRACE: std::time::Duration = std::time::Duration::from_secs(1);
