//! What happens while a command runs.

use std::time::Duration;

use crate::model::{Cause, CommandRecord, SuiteRun};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A line from cargo or the compiler, in colour if cargo was asked for that.
    BuildLine(&'a str),
    /// This round of `--repeat` begins, of so many.
    Round(u32, u32),
    /// So many suites are about to be started, each as a process of its own.
    SuitesDue(usize),
    /// These run at once. What each prints is told later, in one piece.
    SuitesRunning(&'a [&'a str]),
    SuiteStarted(&'a str),
    /// A line that the running suite printed.
    TestLine(&'a str),
    /// How far the running suites have come.
    Standing(&'a Standing),
    /// A test that is run many times has this many results, of which `failed` are failures.
    Progress {
        results: u64,
        failed: u64,
    },
    /// One of its tests has just failed.
    TestFailed(&'a str),
    /// One of its tests has been running for this long.
    TestIsSlow(&'a str, Duration),
    /// The running suite's process died, and this is being tried.
    Retrying(&'a str),
    SuiteFinished(&'a SuiteRun),
    /// The run itself is over, and what follows belongs to this experiment.
    Experiment(&'a str),
    /// The workspace has been copied for the first time, to this folder.
    FirstCopy(&'a std::path::Path),
    /// The working tree is being built, to learn which of its dependencies a copy can take.
    Borrowing,
    /// The search for this test's culprit begins. Its cause may be known already.
    Searching(&'a str, Option<Cause>),
    /// What follows belongs to this step of that search. There are many.
    Trial(&'a str),
    /// This test is about to be run many times, for at most this long.
    ManyRuns(&'a str, Duration),
    CommandFinished(&'a CommandRecord),
    /// Trouble that stops nothing, and is no part of the report.
    Warning(&'a anyhow::Error),
}

/// How far a suite has come, or several together. It is only shown, and no result rests on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub done: u64,
    /// Of those that are done.
    pub failed: u64,
    /// How many tests have been announced. 0 if none have.
    pub total: u64,
    /// The oldest first. Empty where that cannot be told.
    pub running: Vec<String>,
}

impl Standing {
    pub(super) fn add(&mut self, other: &Self) {
        self.done = self.done.saturating_add(other.done);
        self.failed = self.failed.saturating_add(other.failed);
        self.total = self.total.saturating_add(other.total);
        self.running.extend_from_slice(&other.running);
    }
}

/// Is told of each event, to show it or to keep it.
pub trait Reporter {
    fn report(&self, event: Event<'_>);

    fn warn(&self, problem: anyhow::Error) {
        self.report(Event::Warning(&problem));
    }
}
