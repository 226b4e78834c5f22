//! A backend that starts no process. A project's tests are the lines of its `tests.txt`.
//!
//! A line is `TARGET TEST BEHAVIOUR`, and the behaviours are in [`Fake::behave`]. `TARGET broken`
//! does not build.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;

use super::libtest::launch::{Execution, Launch, Launcher};
use super::libtest::schedule;
use super::{
    Backend, Build, BuildOutcome, ErrorForm, Event, Harness, Job, Output, Reporter, Share, Suite,
};
use crate::cargo::{Project, Toolchain};
use crate::model::{Ending, Failure, SuiteRun, Target, TargetKind, Transcript};
use crate::parse::BinaryReader;
use crate::process::{ChildExit, Invocation};

pub const PACKAGE: &str = "kiln";
const TIMED_OUT: ChildExit = ChildExit::TimedOut(Duration::from_secs(1));

#[derive(Default)]
pub struct Fake {
    /// `build TARGETS` or `run TESTS`, for each call.
    calls: Mutex<Vec<String>>,
    /// How often each test has run.
    runs: Mutex<BTreeMap<String, u32>>,
}

pub struct Silent;

impl Reporter for Silent {
    fn report(&self, _: Event<'_>) {}
}

/// Each line is `TEST BEHAVIOUR`.
pub fn suite<'a>(target: &str, tests: impl IntoIterator<Item = &'a str>) -> Suite {
    let target = Target::new(PACKAGE, TargetKind::Test, target);
    Suite {
        name: target.suite().into(),
        target,
        harness: Harness::Libtest,
        source: None,
        executable: None,
        launcher: Invocation {
            program: "fake".into(),
            args: tests.into_iter().map(Into::into).collect(),
            directory: Default::default(),
            environment: Default::default(),
        },
        test_args: Vec::new(),
        changed_variables: Default::default(),
        threads: None,
        batch: None,
        listing: Default::default(),
        _argfile: None,
    }
}

fn tests_of(suite: &Suite) -> impl Iterator<Item = (&str, &str)> {
    (suite.launcher.args.iter()).filter_map(|line| line.to_str()?.split_once(' '))
}

/// Whether `NAME=VALUE` is one of the suite's arguments or variables.
fn is_under(condition: &str, suite: &Suite) -> bool {
    let (name, value) = condition.split_once('=').unwrap();
    suite.test_args.iter().any(|arg| arg == condition)
        || suite
            .launcher
            .variable(name)
            .is_some_and(|set| set == value)
}

impl Fake {
    pub fn calls(&self, kind: &str) -> Vec<String> {
        let calls = self.calls.lock().unwrap();
        let of_kind = calls.iter().filter_map(|call| call.strip_prefix(kind));
        of_kind.map(|rest| rest.trim().to_owned()).collect()
    }

    /// What a test does now: `passes`, `fails WORDS`, `crashes`, `exits` or `hangs`.
    fn behave<'a>(
        &self,
        test: &str,
        behaviour: &'a str,
        suite: &Suite,
        before: &[&str],
    ) -> &'a str {
        let mut runs = self.runs.lock().unwrap();
        let count = runs.entry(test.to_owned()).or_default();
        *count += 1;
        let (holds, then) = match behaviour.split_once(": ") {
            Some(("once", then)) => (*count == 1, then),
            Some(("in a copy", then)) => (
                suite.launcher.directory.iter().any(|it| it == "copies"),
                then,
            ),
            Some((condition, then)) if condition.contains('=') => {
                (is_under(condition, suite), then)
            }
            Some((after, then)) => (before.contains(&after.trim_start_matches("after ")), then),
            None => (true, behaviour),
        };
        if holds { then } else { "passes" }
    }
}

impl Backend for Fake {
    fn toolchain(&self) -> Option<&Toolchain> {
        None
    }

    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        _: ErrorForm,
        _: &dyn Reporter,
    ) -> Result<Build> {
        let names = Vec::from_iter(targets.iter().map(|target| target.name.as_str()));
        (self.calls.lock().unwrap()).push(format!("build {}", names.join(" ")));
        let text = std::fs::read_to_string(project.workspace.root.join("tests.txt"))?;
        let mut by_target: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (target, test) in text.lines().filter_map(|line| line.split_once(' ')) {
            if names.is_empty() || names.contains(&target) {
                by_target.entry(target).or_default().push(test);
            }
        }
        if by_target.values().any(|tests| *tests == ["broken"]) {
            return Ok(BuildOutcome::Failed(vec![Failure {
                suite: PACKAGE.into(),
                ending: Ending::BuildError,
                ..Failure::default()
            }])
            .into());
        }
        let mut suites = Vec::from_iter(by_target.into_iter().map(|(it, tests)| suite(it, tests)));
        for suite in &mut suites {
            suite.launcher.directory.clone_from(&project.workspace.root);
        }
        Ok(BuildOutcome::Ready(suites).into())
    }

    fn list(&self, suite: &Suite, _: Option<Duration>, _: &dyn Reporter) -> Vec<String> {
        tests_of(suite).map(|(test, _)| test.to_owned()).collect()
    }

    fn run(&self, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun> {
        schedule::run(self, shares, job)
    }
}

impl Launcher for Fake {
    /// Prints what libtest would with several threads, where a dying test is not named. With
    /// `--test-threads`, tests go on until that many hang, and those are known to be running.
    fn execute(&self, suite: &Suite, launch: Launch<'_>, _: &dyn Reporter) -> Execution {
        let is_wanted = |(test, _): &(&str, _)| launch.tests.is_none_or(|it| it.contains(test));
        let tests: Vec<_> = tests_of(suite).filter(is_wanted).collect();
        let names: Vec<_> = tests.iter().map(|(test, _)| *test).collect();
        (self.calls.lock().unwrap()).push(format!("run {}", names.join(" ")));

        let mut text = format!("running {} tests\n", tests.len());
        let (mut blocks, mut failed, mut death) = (String::new(), Vec::new(), None);
        let threads = suite.libtest_args().value_of("--test-threads");
        let threads = threads
            .map(|_| suite.libtest_threads())
            .filter(|&it| it > 1);
        let mut unfinished = Vec::new();
        for (at, &(test, behaviour)) in tests.iter().enumerate() {
            death = match self.behave(test, behaviour, suite, &names[..at]) {
                "crashes" => Some(ChildExit::Crash("signal: 6, SIGABRT".to_owned())),
                "exits" => Some(ChildExit::Code(0)),
                "hangs" => {
                    unfinished.extend(threads.map(|_| test.to_owned()));
                    (unfinished.len() >= threads.unwrap_or(0)).then_some(TIMED_OUT)
                }
                "passes" => {
                    text += &format!("test {test} ... ok\n");
                    None
                }
                words => {
                    text += &format!("test {test} ... FAILED\n");
                    blocks += &format!(
                        "---- {test} stdout ----\nthread '{test}' panicked at t.rs:1:1:\n{words}\n\n"
                    );
                    failed.push(format!("    {test}\n"));
                    None
                }
            };
            if death.is_some() {
                break;
            }
        }
        if death.is_none() && !unfinished.is_empty() {
            death = Some(TIMED_OUT);
        }
        let (passed, verdict) = (
            tests.len() - failed.len(),
            if failed.is_empty() { "ok" } else { "FAILED" },
        );
        if death.is_none() && !failed.is_empty() {
            text += &format!("\nfailures:\n\n{blocks}\nfailures:\n{}", failed.concat());
        }
        if death.is_none() {
            text += &format!(
                "\ntest result: {verdict}. {passed} passed; {} failed; 0 ignored; 0 measured; 0 filtered out\n",
                failed.len()
            );
        }
        let mut reader = BinaryReader::new(&suite.name, false);
        text.lines().for_each(|line| reader.line(line));
        Execution {
            read: reader.finish(),
            exit: death.unwrap_or(ChildExit::Code(if failed.is_empty() { 0 } else { 101 })),
            unfinished,
            seconds: BTreeMap::new(),
            transcript: (launch.output == Output::Transcribed).then(Transcript::default),
        }
    }
}
