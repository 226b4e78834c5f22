//! Names the tests that an experiment stops in the user's own files.

use std::collections::BTreeSet;

use anyhow::anyhow;

use crate::model::{Ending, SuiteRun, TestId};
use crate::runner::Reporter;

/// Each is named once.
#[derive(Default)]
pub struct Stops(BTreeSet<TestId>);

impl Stops {
    pub fn add(&mut self, test: &TestId, reporter: &dyn Reporter) {
        if self.0.insert(test.clone()) {
            reporter.warn(anyhow!(
                "a run of `{test}` was stopped at its time-out, and could not clean up; check any files that it changes"
            ));
        }
    }

    /// Adds those that timed out, and returns whether any did.
    pub fn add_from(&mut self, runs: &[SuiteRun], reporter: &dyn Reporter) -> bool {
        let mut has_one = false;
        for failure in runs.iter().flat_map(SuiteRun::failures) {
            if failure.ending == Ending::TimedOut {
                self.add(&failure.id(), reporter);
                has_one = true;
            }
        }
        has_one
    }
}
