//! Finds where each thread of a hung test is.

use std::ffi::{CStr, c_int, c_long};
use std::thread::{self, sleep};
use std::time::Duration;
use std::{fs, process};

use crate::protocol::Call;
use crate::state::on_a_tests_thread;
use crate::sys::{self, SYS_TGKILL};
use crate::trace::{self, Stack};

/// One of the last real-time signals, which programs leave alone.
const SIGNAL: c_int = 61;
/// For the threads to answer in.
const GRACE: Duration = Duration::from_millis(200);

/// After this long, has each thread record its stack, and ends the process.
pub fn look_after(micros: u64) {
    let _ = thread::Builder::new().spawn(move || {
        sleep(Duration::from_micros(micros));
        // SAFETY: the handler allocates nothing, and takes no lock of the test's.
        unsafe { sys::signal(SIGNAL, record_this_thread) };
        for task in fs::read_dir("/proc/self/task")
            .into_iter()
            .flatten()
            .flatten()
        {
            if let Ok(thread) = task.file_name().to_string_lossy().parse::<c_long>() {
                // SAFETY: it signals a thread of this process.
                unsafe {
                    sys::raw_syscall(
                        SYS_TGKILL,
                        [process::id().into(), thread, SIGNAL.into(), 0, 0, 0],
                    )
                };
            }
        }
        sleep(GRACE);
        sys::_exit(1);
    });
}

extern "C" fn record_this_thread(_: c_int) {
    const GET_NAME: c_int = 16;
    on_a_tests_thread(|process, thread| {
        let mut name = [0; 17];
        // SAFETY: a name has at most 16 bytes.
        unsafe { sys::prctl(GET_NAME, name.as_mut_ptr()) };
        let name = CStr::from_bytes_until_nul(&name)
            .ok()?
            .to_str()
            .unwrap_or_default();
        trace::write(
            process,
            thread,
            Call::Stuck,
            Stack::here(process).addresses(),
            name,
        );
        Some(())
    });
    // The signal has ended its wait. It must not take that for an answer, and release the others.
    if crate::state::THREAD.get().is_some() {
        sleep(GRACE * 5);
    }
}
