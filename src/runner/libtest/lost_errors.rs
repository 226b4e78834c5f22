//! Gets the errors of the tests that failed before an interrupt. Libtest prints them only at its
//! end, so those tests are run again: each in its own process, so that a slow one loses no other's.

use std::time::{Duration, Instant};

use super::launch::{Launch, Launcher};
use crate::model::{Ending, ErrorKind, Failure};
use crate::process::{despite_interrupt, must_stop};
use crate::runner::{Event, Harness, Job, Output, Suite};
use crate::text::some_of;

/// For all of a suite's tests together. The user has asked to stop.
const LIMIT: Duration = Duration::from_secs(5);
const MAX_NAMED: usize = 5;

/// Gives each failure that lacks its error the one of a second run. Returns warnings.
pub fn fetch(
    launcher: &dyn Launcher,
    suite: &Suite,
    mut failures: Vec<&mut Failure>,
    job: Job<'_>,
) -> Vec<String> {
    failures.retain(|it| it.ending == Ending::Failed && it.error.kind == ErrorKind::Absent);
    if failures.is_empty() {
        return Vec::new();
    }
    let what = "getting the failed tests' errors; Ctrl-C skips that";
    job.reporter.report(Event::Retrying(what));
    let end = Instant::now() + LIMIT;
    let (mut passed, mut unknown) = (Vec::new(), Vec::new());
    despite_interrupt(|| {
        // Only by its list can another harness be asked for one test.
        let needs_a_list = suite.harness != Harness::Libtest;
        if needs_a_list && suite.listed().is_none() {
            let listed = launcher.list(suite, Some(LIMIT), job.reporter);
            if !listed.is_empty() {
                suite.list(|| listed);
            }
        }
        for failure in failures {
            let Some(test) = failure.test.clone() else {
                continue;
            };
            let can_be_chosen = !needs_a_list || suite.listed().unwrap_or_default().contains(&test);
            let left = end.saturating_duration_since(Instant::now());
            if !can_be_chosen || left.is_zero() || must_stop() {
                unknown.push(test);
                continue;
            }
            let launch = Launch {
                tests: Some(&[&test]),
                output: Output::Named,
                timeout: Some(left),
            };
            let read = launcher.execute_for(suite, launch, job).read;
            let mut again = read.results.failures.into_iter();
            match again.find(|it| it.test == failure.test) {
                Some(again) if read.finished => *failure = again,
                _ if read.passed.contains(&test) => passed.push(test),
                _ => unknown.push(test),
            }
        }
    });
    let mut warnings = Vec::new();
    for (tests, how) in [(passed, "passed"), (unknown, "gave no result")] {
        if !tests.is_empty() {
            warnings.push(format!(
                "{}: the interrupt lost the error of {}, which failed, and a second try {how}",
                suite.name,
                some_of(&tests, MAX_NAMED)
            ));
        }
    }
    warnings
}
