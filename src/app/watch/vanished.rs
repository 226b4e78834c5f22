//! Notices the failures that go away when a run is repeated with no save.
//!
//! A test that rewrites its own expectation fails once and then passes. The repeat would leave only the
//! pass on the screen.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::model::{Ending, Report, TestId};

/// What has happened in the runs since the last rest.
#[derive(Default)]
pub struct Repeated {
    failed: BTreeSet<TestId>,
    changed: BTreeSet<PathBuf>,
}

pub struct Vanished {
    pub tests: Vec<TestId>,
    /// The files that changed during the earlier runs.
    pub changed: Vec<PathBuf>,
}

impl Repeated {
    /// Adds a run that is to be made again. Its tests may have `changed` these files.
    pub fn add(&mut self, report: &Report, changed: &[PathBuf]) {
        if !changed.is_empty() {
            self.failed.extend(failing(report));
            self.changed.extend(changed.iter().cloned());
        }
    }

    /// The earlier failures that the `last` run does not have, if there are any.
    pub fn vanished_in(self, last: &Report) -> Option<Vanished> {
        let tests: Vec<TestId> = self.failed.difference(&failing(last)).cloned().collect();
        if tests.is_empty() || last.has_a_build_error() {
            return None;
        }
        Some(Vanished {
            tests,
            changed: self.changed.into_iter().collect(),
        })
    }
}

fn failing(report: &Report) -> BTreeSet<TestId> {
    let failures = report.per_test_analysis.iter();
    let of_tests = failures.filter(|failure| failure.ending != Ending::BuildError);
    of_tests.map(|failure| failure.id.clone()).collect()
}
