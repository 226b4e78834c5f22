//! Kills our children if we are killed, which no handler of our own could do.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};

use super::platform;

struct Watchdog {
    process: Child,
    children: Vec<u32>,
    leaks: BTreeSet<u32>,
}

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

/// The words of the command that cleans up after us.
static CLEAN_UP: OnceLock<Vec<OsString>> = OnceLock::new();

/// If we are killed, the watchdog runs this command once our children are dead. Call it first.
pub fn run_if_killed(command: Vec<OsString>) {
    CLEAN_UP.get_or_init(|| command);
}

fn watchdog() -> MutexGuard<'static, Option<Watchdog>> {
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the one watchdog that all threads share. Where none can start, the run goes on without,
/// and the answer is false.
pub fn start() -> bool {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        *watchdog() = platform::watchdog().and_then(|mut command| {
            command.args(CLEAN_UP.get().into_iter().flatten());
            // With our streams open, it would keep their readers waiting.
            command.stdout(Stdio::null()).stderr(Stdio::null());
            Some(Watchdog {
                process: command.stdin(Stdio::piped()).spawn().ok()?,
                children: Vec::new(),
                leaks: BTreeSet::new(),
            })
        });
    });
    watchdog().is_some()
}

/// Whether it is the watchdog, or a [`Watched`] child.
pub fn knows(pid: u32) -> bool {
    (watchdog().as_ref()).is_some_and(|it| it.process.id() == pid || it.children.contains(&pid))
}

/// These die with us too, in place of those that were last given.
pub fn watch_leaks(leaks: &BTreeSet<u32>) {
    let has_changed = (watchdog().as_ref()).is_some_and(|it| it.leaks != *leaks);
    if has_changed {
        update(|watchdog| watchdog.leaks.clone_from(leaks));
    }
}

/// Call it last: whatever is still running may stay. The watchdog is waited for, since a container
/// with no init would list it for ever.
pub fn dismiss_watchdog() {
    if let Some(mut watchdog) = watchdog().take() {
        if let Some(pipe) = &mut watchdog.process.stdin {
            let _ = pipe.write_all(b"dismissed\n");
        }
        let _ = watchdog.process.wait();
    }
}

/// A child that dies with us. Drop it as soon as the child has ended, since ids are used again.
pub struct Watched(u32);

impl Watched {
    pub fn new(child: u32) -> Self {
        update(|watchdog| watchdog.children.push(child));
        Self(child)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        update(|watchdog| watchdog.children.retain(|&child| child != self.0));
    }
}

fn update(change: impl FnOnce(&mut Watchdog)) {
    let Some(watchdog) = &mut *watchdog() else {
        return;
    };
    change(watchdog);
    let ids = watchdog.children.iter().chain(&watchdog.leaks);
    let ids: Vec<_> = ids.map(u32::to_string).collect();
    if let Some(pipe) = &mut watchdog.process.stdin {
        // A watchdog that is gone is no reason to stop the tests.
        let _ = pipe.write_all((ids.join(" ") + "\n").as_bytes());
    }
}
