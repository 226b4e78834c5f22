//! The interface behind which tests are built and started.

use std::time::Duration;

use anyhow::Result;

use super::{Reporter, Runner, Suite};
use crate::cargo::{BuildParts, Project};
use crate::model::{
    CompileError, Ending, ErrorKind, Failure, Language, SuiteRun, Target, Transcript,
};
use crate::parse::{BinaryResults, error_in, fatal_report};
use crate::process::ChildExit;

/// A test runner.
pub trait Backend: Sync {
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

    /// Runs one process of the suite to its end.
    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution;

    /// Runs suites whose runner schedules their tests itself. Returns one run for each.
    fn execute_together(&self, _: &[Share<'_>], _: &Runner<'_>, _: Output) -> Vec<SuiteRun> {
        Vec::new()
    }
}

/// A suite, with the runner's names for its tests that are to run. With `None`, all of them.
pub type Share<'a> = (&'a Suite, Option<&'a [&'a str]>);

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

/// What one process of a suite is to do.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The runner's names for the tests. With `None`, the user's filters decide.
    pub tests: Option<&'a [&'a str]>,
    pub output: Output,
    /// How long it may go without a result.
    pub timeout: Option<Duration>,
}

/// What the tests' output is needed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// For the user, in the format that they chose.
    #[default]
    AsGiven,
    /// For each test's result by name.
    Named,
    /// For the last words of a test that kills its process, and the captured output with it.
    Uncaptured,
    /// For a [`Transcript`] of one test, with its backtrace. It runs even if it is ignored.
    Transcribed,
}

/// One process of a suite, and what it printed.
pub struct Execution {
    pub read: BinaryResults,
    pub exit: ChildExit,
    /// The tests that were running when it was interrupted, as far as that can be told.
    pub unfinished: Vec<String>,
    pub transcript: Option<Transcript>,
}

impl Execution {
    /// Whether tests were announced, and the process ended before it summed them up.
    pub fn is_cut_short(&self) -> bool {
        self.read.announced.is_some() && !self.read.finished
    }

    /// The end of the process, as the failure of one test or of the suite.
    pub fn death(&self, suite: &Suite, test: Option<&str>) -> Failure {
        let exit = &self.exit;
        let (ending, how) = match exit {
            ChildExit::Crash(_) => (Ending::Crashed, format!("the process crashed ({exit})")),
            ChildExit::TimedOut(_) => (Ending::TimedOut, format!("timed out with {exit}")),
            _ if self.is_cut_short() => (
                Ending::Exited,
                format!("the process quit before its tests had ended ({exit})"),
            ),
            _ => (Ending::Exited, format!("the process failed ({exit})")),
        };
        let tail = &self.read.tail;
        let mut error = fatal_report(tail).unwrap_or_else(|| error_in(test, tail));
        if ending == Ending::TimedOut {
            // What a test printed before it hung did not end it.
            error = Default::default();
        }
        if ending == Ending::Exited && self.is_cut_short() {
            // Nothing says that the last error printed is why the test quit.
            error.trusted.clear();
        }
        error.message = match error.kind {
            ErrorKind::Absent => how,
            _ => format!("{}\n{how}", error.message),
        };
        Failure {
            suite: suite.name.clone(),
            test: test.map(str::to_owned),
            language: Some(Language::Rust),
            ending,
            exit_code: exit.code(),
            error,
            output: self.read.tail.clone(),
            ..Failure::default()
        }
    }
}
