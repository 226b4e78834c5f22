//! Sets the time of day, and slows the monotonic clock.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::protocol::{Action, CLOCK_SLOWDOWN, Call};
use crate::state::{Process, Thread, on_a_tests_thread};
use crate::sys::{Timespec, next};
use crate::trace::Stack;
use crate::{random, watch};

const TIME_OF_DAY: c_int = 0;
const MONOTONIC: c_int = 1;
/// How far before its start the time of day is held, in nanoseconds.
const JUST_BEFORE: u64 = 100_000;

/// A loop that reads the clock must not carry it far into the future.
const MAX_LEAPS: u64 = 100;

/// A stopped clock catches up this often, so that a test which waits for it can end.
const LONGEST_STOP: u64 = 2_000_000_000;

/// The real time of the first reading that the action changed.
static ORIGIN: OnceLock<u64> = OnceLock::new();
static READINGS: AtomicU64 = AtomicU64::new(0);

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int {
    type Function = unsafe extern "C" fn(c_int, *mut Timespec) -> c_int;
    // SAFETY: the caller's contract. After a success, `time` has been written.
    unsafe {
        let read = || next!(clock_gettime: Function)(clock, time);
        let call = match clock {
            TIME_OF_DAY => Call::Clock,
            MONOTONIC => Call::Instant,
            _ => return read(),
        };
        let result = watch::around(call, String::new, read);
        if result == 0 {
            let real = (*time).as_nanos();
            if let Some(shown) =
                on_a_tests_thread(|process, thread| shown(process, thread, call, real))
            {
                *time = Timespec::from_nanos(shown);
            }
        }
        result
    }
}

/// `None` if the test is to see the real time.
fn shown(process: &'static Process, thread: Thread, call: Call, real: u64) -> Option<u64> {
    let elapsed = || real.saturating_sub(*ORIGIN.get_or_init(|| real));
    match (&process.setting.action, call) {
        (
            &Action::Clock {
                start, held, leap, ..
            },
            Call::Clock,
        ) => {
            let reading = READINGS.fetch_add(1, SeqCst);
            if held == u64::MAX {
                return Some(start + elapsed() / LONGEST_STOP * LONGEST_STOP);
            }
            if reading < held {
                return Some(start.saturating_sub(JUST_BEFORE));
            }
            Some(start + elapsed() + leap * (reading - held).min(MAX_LEAPS))
        }
        (Action::SlowClock, Call::Instant) => {
            let elapsed = elapsed();
            Some(ORIGIN.get()? + elapsed / CLOCK_SLOWDOWN)
        }
        (Action::Seed { seed, pinned }, _) if !pinned.is_empty() => {
            let stack = Stack::here(process);
            let is_pinned = pinned.iter().any(|site| stack.addresses().contains(site));
            is_pinned.then(|| random::draw(*seed, thread) >> 4)
        }
        _ => None,
    }
}

/// The test works out a deadline from the monotonic clock as it sees it, and the kernel needs the real one.
pub fn real_deadline(deadline: Timespec) -> Timespec {
    let real = on_a_tests_thread(|process, _| {
        let origin = *ORIGIN.get()?;
        let ahead = deadline.as_nanos().saturating_sub(origin);
        let real = origin.saturating_add(ahead.saturating_mul(CLOCK_SLOWDOWN));
        (process.setting.action == Action::SlowClock).then_some(real)
    });
    real.map_or(deadline, Timespec::from_nanos)
}
