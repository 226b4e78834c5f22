//! Tells the tests that hang from those that only waited for them.
//!
//! All that were running at a time-out have had the whole limit. One that waited for a lock ends
//! soon in a process of its own, so a short second try is enough. They are tried at once, as they
//! have just run at once.

use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::launch::{Execution, Launch, Launcher};
use super::spool::Spool;
use crate::runner::{Job, Output, Suite};

/// A process needs some time to start.
const SHORTEST_TRY: Duration = Duration::from_millis(250);

/// How long the second try lasts, after a time-out of `limit`.
pub fn second_limit(limit: Duration) -> Duration {
    (limit / 4).max(SHORTEST_TRY).min(limit)
}

/// Runs each test in a process of its own. Returns those in the order of the tests.
pub fn try_apart(
    launcher: &dyn Launcher,
    suite: &Suite,
    tests: &[&str],
    limit: Duration,
    job: Job<'_>,
) -> Vec<Execution> {
    let (options, opens) = (job.options, job.opens);
    let try_one = |test: &str| {
        // Only its output is wanted, and none of its news.
        let spool = Spool::new(0, mpsc::channel().0);
        let output = Output::Uncaptured;
        let launch = Launch {
            tests: Some(&[test]),
            output,
            timeout: Some(limit),
        };
        let job = Job {
            output,
            options,
            reporter: &spool,
            opens,
        };
        (launcher.execute_for(suite, launch, job), spool)
    };
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for &test in tests {
            threads.push(scope.spawn(move || try_one(test)));
        }
        let mut executions = Vec::new();
        for thread in threads {
            let (execution, spool) = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
            spool.pass_on(job.reporter);
            executions.push(execution);
        }
        executions
    })
}
