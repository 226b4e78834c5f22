//! Ctrl-C and SIGTERM ask the run to stop; they do not end the program, which has a report to write.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::platform;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);

/// From now on, an interrupt stops the running children and is reported by [`interrupted`].
pub fn watch_for_interrupts() {
    for signal in platform::interrupts() {
        // Without a handler an interrupt still ends the run, only with no report.
        let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED));
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Whether children are to be stopped, and no more started: on an interrupt, or past a deadline.
pub fn must_stop() -> bool {
    let deadline = *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner);
    interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Limits the time of all children together, until it is dropped.
pub struct Deadline(());

impl Deadline {
    pub fn after(budget: Duration) -> Self {
        *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner) =
            Instant::now().checked_add(budget);
        Self(())
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
