//! Starts a test binary once, whatever its runner, and tries nothing again.

use std::process::Command;
use std::time::Duration;

use super::command::{command, test_args};
use super::execute::execute;
use super::launch::{Execution, Launch};
use crate::model::{Attempt, TestId};
use crate::process::ChildExit;
use crate::runner::{Harness, Output, Reporter, Suite};

/// Set by nextest, and read by tests that need a process of their own.
const NEXTESTS_VARIABLES: [(&str, &str); 2] = [
    ("NEXTEST", "1"),
    ("NEXTEST_EXECUTION_MODE", "process-per-test"),
];

/// Some tests of one binary, which run even if they are ignored.
pub struct Once<'a> {
    suite: Suite,
    tests: Vec<&'a str>,
}

impl<'a> Once<'a> {
    pub fn new(mut suite: Suite, tests: Vec<&'a str>, threads: usize) -> Self {
        suite.test_args = vec![
            "--include-ignored".into(),
            format!("--test-threads={threads}").into(),
        ];
        let environment = &mut suite.launcher.environment;
        environment.retain(|name, _| name != "RUST_TEST_NOCAPTURE" && name != "RUST_TEST_SHUFFLE");
        if suite.harness == Harness::Nextest {
            environment.extend(NEXTESTS_VARIABLES.map(|(name, value)| (name.into(), value.into())));
            suite.harness = Harness::Libtest;
        }
        Self { suite, tests }
    }

    /// What became of one of the tests, and which tests a time-out has stopped. If the process dies
    /// first, that is the test's failure.
    pub fn run(
        &self,
        test: &str,
        timeout: Duration,
        reporter: &dyn Reporter,
    ) -> (Option<Attempt>, Vec<TestId>) {
        let execution = execute(
            &self.suite,
            self.launch(Some(timeout), Output::Named),
            reporter,
        );
        (self.attempt(test, &execution), self.stopped(&execution))
    }

    fn attempt(&self, test: &str, execution: &Execution) -> Option<Attempt> {
        let read = &execution.read;
        let mut failures = read.results.failures.iter();
        if let Some(failure) = failures.find(|failure| failure.test.as_deref() == Some(test)) {
            Some(Attempt::Failed(failure.clone().into()))
        } else if read.passed.iter().any(|name| name == test) {
            Some(Attempt::Passed)
        } else if execution.is_cut_short() || !execution.exit.is_success() && !read.finished {
            Some(Attempt::Failed(
                execution.death(&self.suite, Some(test)).into(),
            ))
        } else {
            None
        }
    }

    fn stopped(&self, execution: &Execution) -> Vec<TestId> {
        if !matches!(execution.exit, ChildExit::TimedOut(_)) {
            return Vec::new();
        }
        let read = &execution.read;
        let mut tests = self.tests.clone();
        tests.retain(|&test| {
            let has_failed = read
                .results
                .failures
                .iter()
                .any(|it| it.test.as_deref() == Some(test));
            !has_failed && !read.passed.iter().any(|name| name == test)
        });
        let id = |test| TestId::new(&self.suite.name, Some(test));
        tests.into_iter().map(id).collect()
    }

    /// The same run for a person to watch, with these words in front of the binary.
    pub fn under(&self, program: &str, arguments: &[String]) -> Command {
        let mut suite = self.suite.clone();
        suite.launcher.program = program.into();
        suite.launcher.args = arguments.iter().map(Into::into).collect();
        suite
            .launcher
            .args
            .extend(suite.executable.clone().map(Into::into));
        command(
            &suite,
            &test_args(&suite, self.launch(None, Output::Uncaptured)),
        )
    }

    fn launch(&self, timeout: Option<Duration>, output: Output) -> Launch<'_> {
        Launch {
            tests: Some(&self.tests),
            output,
            timeout,
        }
    }
}
