//! What the library knows of its process, and of the current thread.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64};

use crate::protocol::{Action, Setting};
use crate::sys;

/// It is set only in a process that the setting is meant for.
pub static PROCESS: OnceLock<Process> = OnceLock::new();

pub struct Process {
    pub setting: Setting,
    /// Whether a test started it, and it is not the test's own.
    pub is_a_child: bool,
    pub trace: &'static [AtomicU8],
    pub counters: &'static Counters,
    /// Where the program is mapped.
    pub program: Range<u64>,
}

/// All processes of a run share these.
#[repr(C)]
pub struct Counters {
    pub trace_bytes: AtomicU64,
    pub children: AtomicU64,
    /// 1 once the leader of a hold waits, or has ended.
    pub leader_is_held: AtomicU64,
    pub leader_has_ended: AtomicU64,
    pub followers_begun: AtomicU64,
    pub followers_ended: AtomicU64,
}

/// A thread that belongs to a test.
#[derive(Clone, Copy)]
pub struct Thread {
    pub test: u64,
    pub number: u64,
}

// None has a destructor, so they can be read while a thread ends.
thread_local! {
    /// `None` for the harness's threads.
    pub static THREAD: Cell<Option<Thread>> = const { Cell::new(None) };
    static IS_IN_LIBRARY: Cell<bool> = const { Cell::new(false) };
}

pub fn action() -> Option<&'static Action> {
    Some(&PROCESS.get()?.setting.action)
}

/// Does the library's own work, whose calls are passed on, and which leaves `errno` as it was.
/// `None` if it is at work already, or is not meant for this process.
pub fn in_library<T>(work: impl FnOnce(&'static Process) -> Option<T>) -> Option<T> {
    let process = PROCESS.get()?;
    if IS_IN_LIBRARY.replace(true) {
        return None;
    }
    let errno = sys::__errno_location();
    // SAFETY: it is this thread's own.
    let before = unsafe { *errno };
    let result = work(process);
    // SAFETY: as above.
    unsafe { *errno = before };
    IS_IN_LIBRARY.set(false);
    result
}

/// As [`in_library`], but only on a thread that the action applies to.
pub fn on_a_tests_thread<T>(work: impl FnOnce(&'static Process, Thread) -> Option<T>) -> Option<T> {
    in_library(|process| {
        let thread = THREAD.get()?;
        process.applies_to(thread).then(|| work(process, thread))?
    })
}

impl Process {
    pub fn applies_to(&self, thread: Thread) -> bool {
        self.is_a_child || self.setting.test.is_none_or(|test| test == thread.test)
    }
}
