//! Tells which test each thread belongs to, by who spawned it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::protocol::{Action, Call, TEST_THREAD, mix};
use crate::state::{Process, THREAD, Thread, action, in_library, on_a_tests_thread};
use crate::sys::next;
use crate::{guard, hold, random, trace, watch};

/// `pthread_exit` unwinds through it.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;

thread_local! {
    static SPAWNED: Cell<u64> = const { Cell::new(0) };
}

/// What a new thread is told.
#[derive(Clone, Copy)]
struct Birth {
    routine: Routine,
    argument: *mut c_void,
    thread: Thread,
    /// Whether its start is the action's moment.
    is_the_moment: bool,
    /// A test's place among the followers of a hold.
    turn: Option<u64>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    handle: *mut c_void,
    attributes: *const c_void,
    mut routine: Routine,
    mut argument: *mut c_void,
) -> c_int {
    // It is never freed: the new thread would then use its memory again, at an address that no seed chose.
    let birth = in_library(|process| {
        Some(Box::into_raw(Box::new(announce(
            process, routine, argument,
        ))))
    });
    if let Some(birth) = birth {
        (routine, argument) = (run, birth.cast());
    }
    // SAFETY: these are the caller's arguments, or `run` with what it expects.
    let create = || unsafe { next!(pthread_create: Create)(handle, attributes, routine, argument) };
    watch::around(Call::Spawn, String::new, create)
}

/// Each thread that the harness spawns is the next test.
fn announce(process: &'static Process, routine: Routine, argument: *mut c_void) -> Birth {
    let index = SPAWNED.replace(SPAWNED.get() + 1);
    let mut birth = Birth {
        routine,
        argument,
        thread: Thread {
            test: index,
            number: TEST_THREAD,
        },
        is_the_moment: false,
        turn: None,
    };
    let Some(parent) = THREAD.get() else {
        birth.turn = hold::turn_of(process, index);
        return birth;
    };
    birth.thread = Thread {
        test: parent.test,
        number: mix(parent.number, index),
    };
    if process.applies_to(parent) {
        if let Action::Record { .. } = process.setting.action {
            trace::record(process, birth.thread, Call::Start, "");
        }
        birth.is_the_moment = watch::is_the_moment(process, parent, Call::Start, false);
    }
    birth
}

unsafe extern "C-unwind" fn run(birth: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` made it.
    let birth = unsafe { *birth.cast::<Birth>() };
    let is_a_test = birth.thread.number == TEST_THREAD;
    THREAD.set(Some(birth.thread));
    on_a_tests_thread(|process, thread| {
        match process.setting.action {
            Action::Seed { seed, .. } => random::move_heap(mix(seed, thread.number)),
            Action::Clock { is_far: true, .. } if is_a_test => guard::install(),
            Action::StartTogether if !is_a_test => wait_for_a_sibling(),
            Action::Hold { .. } if is_a_test => hold::test_begins(process, birth.turn),
            _ => {}
        }
        birth
            .is_the_moment
            .then(|| watch::wait_here(process, thread))
    });
    if !is_a_test {
        watch::after(Call::Start);
    }
    // SAFETY: it is what the spawner asked for.
    let result = unsafe { (birth.routine)(birth.argument) };
    in_library(|process| is_a_test.then(|| hold::test_ends(process, birth.turn)));
    result
}

/// Threads pair off as they start. Each spins until it sees the other answer, which shows that both
/// are on a core now.
fn wait_for_a_sibling() {
    const LIMIT: Duration = Duration::from_millis(50);
    const QUICK_ANSWERS: u32 = 200;
    static ARRIVED: AtomicU64 = AtomicU64::new(0);
    static BALL: AtomicU64 = AtomicU64::new(0);
    let (side, since) = (ARRIVED.fetch_add(1, SeqCst) % 2, Instant::now());
    let mut answers = 0;
    while answers < QUICK_ANSWERS && since.elapsed() < LIMIT {
        if BALL.load(SeqCst) % 2 == side {
            BALL.fetch_add(1, SeqCst);
            answers += 1;
        }
    }
}

/// The copy of a thread in a forked process may use no lock, so the library leaves it alone.
#[unsafe(no_mangle)]
unsafe extern "C" fn fork() -> c_int {
    watch::around(Call::Launch, String::new, || {
        // SAFETY: the caller asked for it.
        let child = unsafe { next!(fork: unsafe extern "C" fn() -> c_int)() };
        if child == 0 {
            THREAD.set(None);
        }
        child
    })
}

/// To watch a call takes some stack, which a thread with a small one could not spare.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_setstacksize(attributes: *mut c_void, mut size: usize) -> c_int {
    const EXTRA: usize = 64 << 10;
    let reads_stacks = |action: &Action| match action {
        Action::Record { .. } => true,
        Action::Seed { pinned, .. } => !pinned.is_empty(),
        _ => action.moment().is_some(),
    };
    if action().is_some_and(reads_stacks) {
        size = size.saturating_add(EXTRA);
    }
    // SAFETY: the caller's contract.
    unsafe {
        next!(pthread_attr_setstacksize: unsafe extern "C" fn(*mut c_void, usize) -> c_int)(
            attributes, size,
        )
    }
}
