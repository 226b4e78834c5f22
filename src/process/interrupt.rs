//! Ctrl-C and SIGTERM ask the run to stop; they do not end the program, which has a report to write.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::platform;

/// Whether a signal has come that is not yet counted.
static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static INTERRUPTS: Mutex<u32> = Mutex::new(0);
thread_local!(static IS_EXEMPT: Cell<bool> = const { Cell::new(false) });
static IS_OUTDATED: AtomicBool = AtomicBool::new(false);
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);

/// From now on, an interrupt stops the running children and is reported by [`interrupted`].
pub fn watch_for_interrupts() {
    for signal in platform::interrupts() {
        // Without a handler an interrupt still ends the run, only with no report.
        let _ = signal_hook::flag::register(signal, Arc::clone(&SIGNALLED));
    }
}

pub fn interrupted() -> bool {
    interrupts() > 0
}

/// Signals that come together count once, as when one is sent both to us and to our group.
fn interrupts() -> u32 {
    let mut count = INTERRUPTS.lock().unwrap_or_else(PoisonError::into_inner);
    *count = count.saturating_add(SIGNALLED.swap(false, Ordering::SeqCst).into());
    *count
}

/// Whether children are to be stopped, and no more started: on an interrupt, past a deadline, or once
/// the run is outdated.
pub fn must_stop() -> bool {
    if IS_EXEMPT.get() {
        return interrupts() > 1;
    }
    let deadline = *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner);
    interrupted()
        || IS_OUTDATED.load(Ordering::SeqCst)
        || deadline.is_some_and(|it| Instant::now() >= it)
}

/// For a short job that the report of an interrupted run needs. It must have a time limit.
/// A second interrupt stops it.
pub fn despite_interrupt<T>(job: impl FnOnce() -> T) -> T {
    IS_EXEMPT.set(true);
    let result = job();
    IS_EXEMPT.set(false);
    result
}

/// Limits the time of all children together, until it is dropped. It holds the limit before it.
pub struct Deadline(Option<Instant>);

impl Deadline {
    /// It never lengthens the limit.
    pub fn after(budget: Duration) -> Self {
        let mut deadline = DEADLINE.lock().unwrap_or_else(PoisonError::into_inner);
        let before = *deadline;
        *deadline = Instant::now()
            .checked_add(budget)
            .into_iter()
            .chain(before)
            .min();
        Self(before)
    }

    /// Until the limit that is in force, if one is.
    pub fn time_left() -> Option<Duration> {
        let deadline = *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner);
        Some(deadline?.saturating_duration_since(Instant::now()))
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner) = self.0;
    }
}

/// Says whether the files have changed under the run, so that nobody wants its result.
pub fn set_outdated(is_outdated: bool) {
    IS_OUTDATED.store(is_outdated, Ordering::SeqCst);
}
