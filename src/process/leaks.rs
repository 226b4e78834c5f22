//! Keeps hold of the processes that tests leave behind, so that none outlives the run.
//!
//! They live until the end, since a later suite may use a server that an earlier one started.
//! Nothing that a build starts is held: a compiler's cache server is meant to stay.
//!
//! Orphans become children of the main thread. Its own children are told from them because they
//! are either supervised, or over by the time that anything here is called.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{GRACE, platform, watchdog};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    /// No test has run yet.
    Undecided,
    Hold,
    LeaveAlone,
}

static POLICY: Mutex<Policy> = Mutex::new(Policy::Undecided);

/// Holding it also keeps other threads from reaping.
fn policy() -> MutexGuard<'static, Policy> {
    POLICY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown_children() -> BTreeSet<u32> {
    let children = platform::main_threads_children().into_iter();
    children.filter(|&pid| !watchdog::knows(pid)).collect()
}

/// From now on, a descendant that loses its parent becomes our child. Call it before each test.
pub fn adopt_leaks() {
    let mut policy = policy();
    if *policy == Policy::Undecided {
        // After `server & exec cargo ...` we have a child that no test started, and could not tell
        // its orphans from theirs.
        let can_tell = watchdog::start() && unknown_children().is_empty();
        *policy = if can_tell {
            Policy::Hold
        } else {
            Policy::LeaveAlone
        };
    }
    platform::adopt_orphans(*policy == Policy::Hold);
}

/// Keeps those that are held, and takes no more. Call it before each build.
pub fn pause_adoption() {
    platform::adopt_orphans(false);
}

/// What tests leave behind will go its own way, as it does under cargo.
pub fn leave_leaks_alone() {
    *policy() = Policy::LeaveAlone;
}

/// Takes note of new leaks, lets go of those that have ended, and returns the rest.
pub(super) fn reap() -> BTreeSet<u32> {
    let policy = policy();
    if *policy != Policy::Hold {
        return BTreeSet::new();
    }
    let mut living = unknown_children();
    // Until it is reaped, a test that has stopped its daemon would still find it. One that has
    // ended may have left us children of its own.
    while living.iter().filter(|&&pid| platform::reap(pid)).count() > 0 {
        living = unknown_children();
    }
    watchdog::watch_leaks(&living);
    living
}

/// Stops the leaks, and returns the names of their programs. Their children come to us as they die.
pub fn stop_leaks() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if reap().is_empty() {
        return names;
    }
    adopt_leaks();
    for stop in [platform::terminate, platform::kill_outright] {
        let (since, mut told) = (Instant::now(), BTreeSet::new());
        while since.elapsed() < GRACE {
            let living = reap();
            if living.is_empty() {
                return names;
            }
            for &pid in living.difference(&told) {
                names.extend(platform::program_name(pid));
                stop(pid);
            }
            told = living;
            thread::sleep(Duration::from_millis(2));
        }
    }
    names
}
