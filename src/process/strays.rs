//! Keeps hold of the processes that tests leave behind, so that none outlives the run.
//!
//! They live until the end, since a later suite may use a server that an earlier one started.
//! Nothing that a build starts is held: a compiler's cache server is meant to stay.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::GRACE;
use super::platform::{self, ProcessTree};
use super::watchdog::{self, Watched};

struct Strays {
    are_left_alone: bool,
    adoptions: usize,
    held: BTreeMap<u32, Watched>,
}

static STRAYS: Mutex<Strays> = Mutex::new(Strays {
    are_left_alone: false,
    adoptions: 0,
    held: BTreeMap::new(),
});

fn strays() -> MutexGuard<'static, Strays> {
    STRAYS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown_children() -> impl Iterator<Item = u32> {
    let children = platform::main_threads_children().into_iter();
    children.filter(|&child| watchdog::is_a_stranger(child))
}

impl Strays {
    fn tend(&mut self) {
        if self.adoptions > 0 && !self.are_left_alone {
            let orphans = unknown_children().map(|orphan| (orphan, Watched::new(orphan)));
            self.held.extend(orphans);
        }
        // Until it is reaped, a test that has stopped its daemon would still find it.
        self.held.retain(|&pid, _| !platform::reap(pid));
    }
}

/// While one exists, a descendant that loses its parent becomes our child.
///
/// Meanwhile the main thread may start children only under supervision, or they would be taken for
/// orphans.
pub struct Adoption(());

impl Adoption {
    pub fn begin() -> Self {
        let mut strays = strays();
        if strays.adoptions == 0 {
            // After `server & exec cargo ...` we have a child that no test started, and could not
            // tell its orphans from theirs.
            strays.are_left_alone |= !watchdog::start() || unknown_children().next().is_some();
            platform::adopt_orphans(!strays.are_left_alone);
        }
        strays.adoptions += 1;
        Self(())
    }
}

impl Drop for Adoption {
    fn drop(&mut self) {
        let mut strays = strays();
        if strays.adoptions == 1 {
            platform::adopt_orphans(false);
        }
        strays.tend();
        strays.adoptions -= 1;
    }
}

/// From now on, what tests leave behind goes its own way, as it does under cargo.
pub fn leave_strays_alone() {
    strays().are_left_alone = true;
}

/// Takes note of new strays, and lets go of those that have ended.
pub(super) fn tend() {
    strays().tend();
}

/// Stops the strays and their descendants, and returns the names of their programs.
pub fn stop_strays() -> Vec<String> {
    let held = || -> Vec<u32> {
        let mut strays = strays();
        strays.tend();
        strays.held.keys().copied().collect()
    };
    let first = held();
    if first.is_empty() {
        return Vec::new();
    }
    let names = first.iter().copied().map(platform::program_name).collect();
    // Their own children come to us as they die.
    let _adoption = Adoption::begin();
    for stop in [ProcessTree::ask_to_stop, ProcessTree::kill] {
        let (since, mut told) = (Instant::now(), Vec::new());
        while since.elapsed() < GRACE {
            let left = held();
            if left.is_empty() {
                return names;
            }
            for pid in left.iter().filter(|pid| !told.contains(*pid)) {
                stop(&ProcessTree::of(*pid));
            }
            told = left;
            thread::sleep(Duration::from_millis(2));
        }
    }
    names
}
