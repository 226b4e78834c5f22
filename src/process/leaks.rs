//! Keeps hold of the processes that tests leave behind, to name them or to stop them.
//!
//! Nothing that a build starts is held: a compiler's cache server is meant to stay.
//!
//! Orphans become children of the main thread. Its own children are told from them because they
//! are either supervised, or over by the time that anything here is called.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{GRACE, platform, watchdog};

struct Leaks {
    /// Whether orphans can be told from our other children. `None` until a test runs.
    can_tell: Option<bool>,
    /// Whether what the next tests leave is to be held at all.
    is_holding: bool,
    /// Those that are to outlive us, and their process groups, which their own orphans share.
    spared: BTreeSet<u32>,
    spared_groups: BTreeSet<u32>,
}

static LEAKS: Mutex<Leaks> = Mutex::new(Leaks {
    can_tell: None,
    is_holding: true,
    spared: BTreeSet::new(),
    spared_groups: BTreeSet::new(),
});

/// Holding it also keeps other threads from reaping.
fn leaks() -> MutexGuard<'static, Leaks> {
    LEAKS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown_children() -> BTreeSet<u32> {
    let children = platform::main_threads_children().into_iter();
    children.filter(|&pid| !watchdog::knows(pid)).collect()
}

/// With false, what the next tests leave goes its own way at once, and is neither named nor stopped.
pub fn hold_leaks(is_holding: bool) {
    leaks().is_holding = is_holding;
}

/// From now on, a descendant that loses its parent becomes our child. Call it before each test.
pub fn adopt_leaks() {
    let mut leaks = leaks();
    // After `server & exec cargo ...` we have a child that no test started, and could not tell its
    // orphans from theirs.
    let can_tell =
        *(leaks.can_tell).get_or_insert_with(|| watchdog::start() && unknown_children().is_empty());
    platform::adopt_orphans(can_tell && leaks.is_holding);
}

/// Keeps those that are held, and takes no more. Call it before each build.
pub fn pause_adoption() {
    platform::adopt_orphans(false);
}

/// Takes note of new leaks, lets go of those that have ended, and returns the rest but the spared.
pub(super) fn reap() -> BTreeSet<u32> {
    let mut leaks = leaks();
    if leaks.can_tell != Some(true) {
        return BTreeSet::new();
    }
    let mut living = unknown_children();
    // Until it is reaped, a test that has stopped its daemon would still find it. One that has
    // ended may have left us children of its own.
    while living.iter().filter(|&&pid| platform::reap(pid)).count() > 0 {
        living = unknown_children();
    }
    leaks.spared.retain(|pid| living.contains(pid));
    living.retain(|&pid| {
        let group = platform::other_process_group(pid);
        !leaks.spared.contains(&pid) && !group.is_some_and(|id| leaks.spared_groups.contains(&id))
    });
    watchdog::watch_leaks(&living);
    living
}

/// Lets the leaks outlive us, and returns the names of their programs.
pub fn spare_leaks() -> BTreeSet<String> {
    let living = reap();
    let mut leaks = leaks();
    let mut names = BTreeSet::new();
    for pid in living {
        leaks.spared.insert(pid);
        (leaks.spared_groups).extend(platform::other_process_group(pid));
        names.extend(platform::program_name(pid));
    }
    watchdog::watch_leaks(&BTreeSet::new());
    names
}

/// The name of the program of a spared leak that is still running.
pub fn living_spared_leak() -> Option<String> {
    reap();
    let leaks = leaks();
    leaks
        .spared
        .iter()
        .find_map(|&pid| platform::program_name(pid))
}

/// The next [`stop_leaks`] stops those that were spared too.
pub fn spare_nothing() {
    let mut leaks = leaks();
    leaks.spared.clear();
    leaks.spared_groups.clear();
}

/// Stops the leaks, and returns the names of their programs. Their children come to us as they die.
pub fn stop_leaks() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if reap().is_empty() {
        return names;
    }
    platform::adopt_orphans(true);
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
