//! Has tests take turns: one waits at a moment while the others run.

use std::ffi::c_int;
use std::mem::forget;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::protocol::Action;
use crate::state::{Process, Thread};
use crate::sys::{self, next};

const POLL: Duration = Duration::from_micros(200);

/// A follower's place in the queue. Ask as its thread is spawned, so that the order is the harness's.
pub fn turn_of(process: &Process, test: u64) -> Option<u64> {
    is_a_follower(process, test).then(|| process.counters.followers_begun.fetch_add(1, SeqCst))
}

fn is_a_follower(process: &Process, test: u64) -> bool {
    matches!(process.setting.action, Action::Hold { leader, .. } if leader != Some(test))
}

pub fn test_begins(process: &Process, turn: Option<u64>) {
    let counters = process.counters;
    if let Some(turn) = turn {
        // The leader gives up first, since it may hold a lock that this test needs.
        wait(process, 2, &|| match counters.leader_is_held.load(SeqCst) {
            0 => turn + 1,
            _ => turn.saturating_sub(counters.followers_ended.load(SeqCst)),
        });
    } else if let Action::Hold { at: None, .. } = process.setting.action {
        let_the_followers_run(process);
    }
}

pub fn test_ends(process: &Process, turn: Option<u64>) {
    if turn.is_some() {
        process.counters.followers_ended.fetch_add(1, SeqCst);
    } else {
        process.counters.leader_is_held.store(1, SeqCst);
        process.counters.leader_has_ended.store(1, SeqCst);
    }
}

/// The only follower gives up its turn.
pub fn let_the_leader_end(process: &Process) {
    let counters = process.counters;
    counters.followers_ended.fetch_add(1, SeqCst);
    wait(process, 1, &|| 1 - counters.leader_has_ended.load(SeqCst));
}

pub fn let_the_followers_run(process: &Process) {
    let counters = process.counters;
    if let Action::Hold { followers, .. } = process.setting.action {
        counters.leader_is_held.store(1, SeqCst);
        wait(process, 1, &|| {
            followers.saturating_sub(counters.followers_ended.load(SeqCst))
        });
    }
}

/// Waits until no step is left, or none has been made for so many times the action's limit.
fn wait(process: &Process, times: u32, steps_left: &dyn Fn() -> u64) {
    let Action::Hold { micros, .. } = process.setting.action else {
        return;
    };
    let limit = Duration::from_micros(micros) * times;
    let (mut left, mut since) = (steps_left(), Instant::now());
    while left > 0 && since.elapsed() < limit {
        // A thousand tests may be waiting, and those at the back need not look so often.
        sleep(POLL * left.min(100) as u32);
        if steps_left() != left {
            (left, since) = (steps_left(), Instant::now());
        }
    }
}

/// A new process has all its parent's open files until it starts its program. The first one that a
/// follower starts is made slow to do so: a stand-in keeps those files until the tests' process
/// ends, or for the action's limit.
pub fn linger_after_a_fork(process: &Process, thread: Thread) {
    static HAS_LINGERED: AtomicBool = AtomicBool::new(false);
    let Action::Hold { micros, .. } = process.setting.action else {
        return;
    };
    if !is_a_follower(process, thread.test) || HAS_LINGERED.swap(true, SeqCst) {
        return;
    }
    let Ok((ours, theirs)) = UnixStream::pair() else {
        return;
    };
    // SAFETY: the child only closes a file, polls and exits, which is allowed after a fork.
    unsafe {
        if next!(fork: unsafe extern "C" fn() -> c_int)() == 0 {
            drop(ours);
            let mut hang_up = sys::Poll {
                file: theirs.as_raw_fd(),
                wanted: 0,
                happened: 0,
            };
            crate::calls::poll((&raw mut hang_up).cast(), 1, (micros / 1000) as c_int);
            sys::_exit(0);
        }
    }
    forget(ours);
}
