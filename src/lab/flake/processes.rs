//! The processes that make one run with a lever.

use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use crate::flake::protocol::Action;
use crate::flake::{Hold, Lever};
use crate::lab::lending::Silent;
use crate::model::TestId;
use crate::runner::libtest::Once;

/// What one process is to do. Its tests are of one suite.
pub struct Part<'a> {
    pub tests: Vec<&'a TestId>,
    pub threads: usize,
    pub action: Option<Action>,
}

impl<'a> Part<'a> {
    /// On one thread, some harnesses run the test on the main one, where it cannot be told from them.
    pub fn alone(test: &'a TestId, action: Option<Action>) -> Self {
        Self {
            tests: vec![test],
            threads: 2,
            action,
        }
    }
}

/// The subject's process is the first. `pinned` is for a seed. Tests get a process each only if their
/// runner `is_isolated`, since a lock between them guards their files only while they share one.
pub fn parts<'a>(
    lever: &'a Lever,
    subject: &'a TestId,
    pinned: &[u64],
    is_isolated: bool,
) -> Vec<Part<'a>> {
    let mut tests: Vec<&TestId> = [subject].into_iter().chain(lever.others()).collect();
    match lever {
        Lever::After(_) => vec![Part {
            tests,
            threads: 1,
            action: None,
        }],
        Lever::Hold(hold) => {
            let leader = lever.held_test().unwrap_or(subject);
            if is_isolated {
                let part =
                    |test| Part::alone(test, Some(holding(hold, (test == leader).then_some(0))));
                return tests.into_iter().map(part).collect();
            }
            // The harness starts them in this order, all at once, and the library has them take turns.
            tests.sort_by_key(|test| test.test());
            let action = Some(holding(hold, tests.iter().position(|&test| test == leader)));
            vec![Part {
                threads: tests.len(),
                tests,
                action,
            }]
        }
        _ => vec![Part::alone(subject, action(lever, pinned))],
    }
}

fn holding(hold: &Hold, leader: Option<usize>) -> Action {
    Action::Hold {
        leader: leader.map(|index| index as u64),
        at: hold.spot.as_ref().map(|spot| spot.moment()),
        then: hold.second_spot.as_ref().map(|spot| spot.moment()),
        followers: hold.others.len() as u64,
        micros: hold.patience.as_micros() as u64,
    }
}

/// `None` for a lever that does nothing to the subject itself.
pub fn action(lever: &Lever, pinned: &[u64]) -> Option<Action> {
    Some(match *lever {
        Lever::Nothing | Lever::After(_) | Lever::Hold(_) => return None,
        Lever::Seed(seed) => Action::Seed {
            seed,
            pinned: pinned.to_vec(),
        },
        Lever::Listing(order) => Action::List { order },
        Lever::Clock(clock) => clock.action(Timestamp::now()),
        Lever::Pause { ref spot, length } => Action::Pause {
            at: spot.moment(),
            micros: length.as_micros() as u64,
        },
        Lever::StartTogether => Action::StartTogether,
        Lever::Slow {
            thread,
            is_spared,
            at_every_call,
            pause,
        } => Action::Slow {
            thread,
            is_spared,
            at_every_call,
            micros: pause.as_micros() as u64,
        },
        Lever::LateChild { index, pause } => Action::LateChild {
            index,
            micros: pause.as_micros() as u64,
        },
        Lever::SlowClock => Action::SlowClock,
    })
}

/// The longest that the lever itself keeps a test waiting.
pub fn longest_wait(lever: &Lever) -> Duration {
    match lever {
        Lever::Pause { length, .. } => *length,
        Lever::Hold(hold) => hold.patience * 3,
        Lever::LateChild { pause, .. } => *pause,
        Lever::Slow { pause, .. } => *pause * 100,
        _ => Duration::ZERO,
    }
}

/// Does `job` while these processes run, and waits for them. Also returns their tests that were stopped.
pub fn beside<T>(
    others: &[Once<'_>],
    timeout: Duration,
    job: impl FnOnce() -> T,
) -> (T, Vec<TestId>) {
    thread::scope(|scope| {
        let threads: Vec<_> = others
            .iter()
            .map(|other| scope.spawn(move || other.run("", timeout, &Silent)))
            .collect();
        let (result, mut stopped) = (job(), Vec::new());
        for thread in threads {
            let (_, tests) = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
            stopped.extend(tests);
        }
        (result, stopped)
    })
}
