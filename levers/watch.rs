//! What happens before and after each watched call: it is recorded, or the thread is paused.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use crate::hold;
use crate::protocol::{Action, Call, Moment};
use crate::state::{Process, Thread, action, on_a_tests_thread};
use crate::trace::{self, Stack};

/// How many calls have looked like the action's moment, and like a follower's.
static ALIKE: AtomicU64 = AtomicU64::new(0);
static ALIKE_IN_A_FOLLOWER: AtomicU64 = AtomicU64::new(0);

/// Makes a call. `object` gives its path or its port.
pub fn around<T>(call: Call, object: impl FnOnce() -> String, make: impl FnOnce() -> T) -> T {
    if !is_wanted(call) {
        return make();
    }
    on_a_tests_thread(|process, thread| {
        if let Action::Record { .. } = process.setting.action {
            trace::record(process, thread, call, &object());
        }
        if call == Call::Launch {
            hold::linger_after_a_fork(process, thread);
        }
        is_the_moment(process, thread, call, false).then(|| wait_here(process, thread))
    });
    let result = make();
    after(call);
    result
}

pub fn after(call: Call) {
    on_a_tests_thread(|process, thread| {
        if let Some(pause) = slowdown(&process.setting.action, thread, call) {
            sleep(pause);
        }
        is_the_moment(process, thread, call, true).then(|| wait_here(process, thread))
    });
}

fn slowdown(action: &Action, current: Thread, call: Call) -> Option<Duration> {
    let &Action::Slow {
        thread,
        is_spared,
        at_every_call,
        micros,
    } = action
    else {
        return None;
    };
    let is_slowed = (current.number == thread) != is_spared;
    (is_slowed && (at_every_call || call.is_a_handover())).then(|| Duration::from_micros(micros))
}

/// It touches no thread-local value, whose first use may itself allocate.
fn is_wanted(call: Call) -> bool {
    match action() {
        Some(Action::Record { with_memory }) => *with_memory || !call.is_memory(),
        Some(Action::Slow { .. }) => !call.is_memory() && call != Call::Instant,
        Some(Action::Pause { at, .. }) => at.call == call,
        Some(Action::Hold { at, then, .. }) => {
            call == Call::Launch || at.iter().chain(then).any(|it| it.call == call)
        }
        _ => false,
    }
}

/// Whether the thread has come to the action's moment. It counts the call, so ask once.
pub fn is_the_moment(
    process: &'static Process,
    thread: Thread,
    call: Call,
    is_after: bool,
) -> bool {
    let (moment, alike): (&Moment, _) = match &process.setting.action {
        Action::Pause { at, .. } => (at, &ALIKE),
        Action::Hold {
            at: Some(at),
            leader,
            ..
        } if *leader == Some(thread.test) => (at, &ALIKE),
        Action::Hold {
            then: Some(then),
            leader,
            ..
        } if *leader != Some(thread.test) => (then, &ALIKE_IN_A_FOLLOWER),
        _ => return false,
    };
    if (moment.call, moment.is_after) != (call, is_after) || alike.load(SeqCst) >= moment.nth {
        return false;
    }
    let stack = Stack::here(process);
    let is_alike = moment
        .sites
        .iter()
        .all(|site| stack.addresses().contains(site));
    is_alike && alike.fetch_add(1, SeqCst) + 1 == moment.nth
}

/// What the action does at its moment.
pub fn wait_here(process: &Process, thread: Thread) {
    match process.setting.action {
        Action::Pause { micros, .. } => sleep(Duration::from_micros(micros)),
        Action::Hold { leader, .. } if leader != Some(thread.test) => {
            hold::let_the_leader_end(process)
        }
        _ => hold::let_the_followers_run(process),
    }
}
