//! The interface behind which tests are built and started.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use globset::GlobSet;

use super::{Opens, Reporter, Share, Suite};
use crate::cargo::{BuildParts, Project, Toolchain};
use crate::model::{CompileError, Failure, SuiteRun, Target};
use crate::process::must_stop;

/// A test runner.
pub trait Backend: Sync {
    /// The compiler that it builds with, if that is known.
    fn toolchain(&self) -> Option<&Toolchain>;

    /// Builds these targets, or with none all that the project's arguments choose. A target that
    /// the project lacks is no error.
    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build>;

    /// The names of the tests that the suite would run, or none if it cannot tell.
    fn list(
        &self,
        suite: &Suite,
        timeout: Option<Duration>,
        reporter: &dyn Reporter,
    ) -> Vec<String>;

    /// Runs these tests of suites that it has built. Returns one run for each share, in their order.
    fn run(&self, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun>;
}

/// How tests are to be run, and who is told of them.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub output: Output,
    pub options: &'a RunOptions,
    pub reporter: &'a dyn Reporter,
    /// Every process that runs tests is started through this.
    pub opens: &'a Opens,
}

impl Job<'_> {
    /// Whether to start more tests after these results.
    pub(super) fn may_go_on(&self, runs: &[SuiteRun]) -> bool {
        let has_failed = |run: &SuiteRun| run.failures().next().is_some();
        !(must_stop() || self.options.fail_fast && runs.iter().any(has_failed))
    }
}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// How long a process may go without a result.
    pub timeout: Option<Duration>,
    /// After this, the tests that a dead process left without a result are not started again.
    pub recovers_until: Option<Instant>,
    pub fail_fast: bool,
    pub parallel: Option<Parallel>,
}

#[derive(Clone, Debug)]
pub struct Parallel {
    /// The suites that must have the machine to themselves.
    pub serial: GlobSet,
    /// How many seconds each suite took last time.
    pub expected: BTreeMap<String, f64>,
}

/// How cargo is to give the compiler's errors. It cannot do both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ErrorForm {
    /// On stderr as they come, for the user.
    Rendered,
    /// As messages, in [`Build::compile_errors`].
    Typed,
}

/// One call of cargo.
pub struct Build {
    pub outcome: BuildOutcome,
    pub parts: BuildParts,
    pub compile_errors: Vec<CompileError>,
}

pub enum BuildOutcome {
    /// In the order that cargo would run them.
    Ready(Vec<Suite>),
    /// Never empty.
    Failed(Vec<Failure>),
    Interrupted,
}

impl From<BuildOutcome> for Build {
    /// For a build of which cargo has told nothing more.
    fn from(outcome: BuildOutcome) -> Self {
        Self {
            outcome,
            parts: BuildParts::default(),
            compile_errors: Vec::new(),
        }
    }
}

/// What the tests' output is needed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// For the user, in the format that they chose.
    #[default]
    AsGiven,
    /// For the user, with their retries, but with each test's result by name.
    Round,
    /// For each test's result by name.
    Named,
    /// For the last words of a test that kills its process, and the captured output with it.
    Uncaptured,
    /// For a transcript of one test, with its backtrace. It runs even if it is ignored.
    Transcribed,
}

impl Output {
    pub(super) fn is_for_an_experiment(self) -> bool {
        !matches!(self, Self::AsGiven | Self::Round)
    }
}
