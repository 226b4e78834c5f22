//! Keeps what the last of several runs in a row would hide.
//!
//! A change during a run may be a test's own. One that rewrites its expectation fails once and then
//! passes, and one that is stopped may leave a file half changed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::repeats::{Next, Stage};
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
    /// Adds a run, unless it is the last.
    pub fn add(&mut self, report: Option<&Report>, next: &Next) {
        let (Next::Restart(changed, _) | Next::Repeat(changed)) = next else {
            return;
        };
        self.failed.extend(report.map(failing).unwrap_or_default());
        self.changed.extend(changed.iter().cloned());
        self.has_stopped_tests |= matches!(next, Next::Restart(_, Stage::Testing));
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
