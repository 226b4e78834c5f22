//! What each test did in the rounds of `--repeat`.

use std::collections::HashMap;

use super::{Flakiness, Tally, TestId};

/// The rounds of one run.
#[derive(Debug, Default)]
pub struct Rounds {
    /// How many were begun.
    pub ran: u32,
    /// Whether a round, or a part of one, was left out.
    pub is_cut_short: bool,
    pub tests: HashMap<TestId, TestRounds>,
}

/// One test's result in one round. A pass on one of the runner's retries is a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundResult {
    Passed,
    /// In the way that is reported, which is its first.
    Failed,
    FailedOtherwise,
}

/// One test's results.
#[derive(Clone, Debug, Default)]
pub struct TestRounds {
    /// In order. A round in which it had none is left out.
    pub results: Vec<RoundResult>,
    /// Whether the tested files were written to between the first round and the end of the last.
    pub files_changed: bool,
}

impl TestRounds {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for result in &self.results {
            match result {
                RoundResult::Passed => tally.passed += 1,
                RoundResult::Failed | RoundResult::FailedOtherwise => tally.failed += 1,
            }
        }
        tally
    }

    /// The tally without the one failure that stands for the run. It is empty if an edit may explain
    /// the passes.
    pub fn reruns(&self) -> Tally {
        let mut tally = self.tally();
        if tally.is_mixed() && !self.is_flaky() {
            return Tally::default();
        }
        tally.failed = tally.failed.saturating_sub(1);
        tally
    }

    pub fn rate(&self) -> Flakiness {
        let Tally { passed, failed } = self.tally();
        Flakiness {
            failed,
            runs: passed + failed,
            ..Flakiness::default()
        }
    }

    pub fn has_failed_otherwise(&self) -> bool {
        self.results.contains(&RoundResult::FailedOtherwise)
    }

    /// How often it failed before it first passed. `None` if it never passed.
    pub fn failures_before_a_pass(&self) -> Option<usize> {
        let mut results = self.results.iter();
        results.position(|result| *result == RoundResult::Passed)
    }

    /// Whether it both passed and failed, and no edit explains that. A test that rewrites its own
    /// expectation fails and then passes for good.
    pub fn is_flaky(&self) -> bool {
        let passed = |result: &RoundResult| *result == RoundResult::Passed;
        let streaks = self.results.chunk_by(|a, b| passed(a) == passed(b));
        let streaks_needed = if self.files_changed { 3 } else { 2 };
        streaks.count() >= streaks_needed
    }
}
