//! One process of a suite: what it is to do, and how it ended.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Ending, ErrorKind, Failure, Language, Transcript};
use crate::parse::{BinaryResults, dying_error_in, fatal_report};
use crate::process::ChildExit;
use crate::runner::{Backend, Job, Output, Reporter, Share, Suite};

/// A backend that runs each suite as a process which prints as libtest does.
pub trait Launcher: Backend {
    /// Runs one process of the suite to its end.
    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution;

    /// The same as a part of `job`, which notes the files that it opens.
    fn execute_for(&self, suite: &Suite, launch: Launch<'_>, job: Job<'_>) -> Execution {
        let tests = launch.tests;
        let run = || self.execute(suite, launch, job.reporter);
        job.opens.during(&[Share { suite, tests }], &[], run)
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

/// One process of a suite, and what it printed.
pub struct Execution {
    pub read: BinaryResults,
    pub exit: ChildExit,
    /// The tests that were running when we stopped it, as far as that can be told.
    pub unfinished: Vec<String>,
    /// How long each test took, with `--report-time`.
    pub seconds: BTreeMap<String, f64>,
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
        let mut error = fatal_report(tail).unwrap_or_else(|| dying_error_in(test, tail));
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
