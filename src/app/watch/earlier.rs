//! Keeps what the last of several runs in a row would hide.
//!
//! A change during a run may be a test's own. One that rewrites its expectation fails once and then
//! passes, and one that is stopped may leave a file half changed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::model::{Ending, Report, TestId};

/// The runs since the last rest that were made again.
#[derive(Default)]
pub struct EarlierRuns {
    failed: BTreeSet<TestId>,
    /// The files that changed during them.
    pub changed: BTreeSet<PathBuf>,
    /// Whether one was stopped after its tests had begun.
    pub has_stopped_tests: bool,
}

impl EarlierRuns {
    pub fn add(&mut self, report: &Report, changed: &[PathBuf]) {
        self.failed.extend(failing(report));
        self.changed.extend(changed.iter().cloned());
        self.has_stopped_tests |= !report.run.complete && !report.suites.is_empty();
    }

    /// Their failures that the `last` run does not have.
    pub fn vanished_in(&self, last: &Report) -> Vec<TestId> {
        if last.has_a_build_error() {
            return Vec::new();
        }
        self.failed.difference(&failing(last)).cloned().collect()
    }
}

fn failing(report: &Report) -> BTreeSet<TestId> {
    let failures = report.per_test_analysis.iter();
    let of_tests = failures.filter(|failure| failure.ending != Ending::BuildError);
    of_tests.map(|failure| failure.id.clone()).collect()
}
