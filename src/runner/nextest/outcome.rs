//! Holds nextest's report against its listing.
//!
//! A suite is complete only if each test that was due has a result. The exit code cannot say so: it
//! is 100 both for a failed test and for a run that was cut short, and of a stress run it tells only
//! of the last round.

use std::collections::HashSet;
use std::time::Duration;

use super::NAME;
use super::progress::{Progress, error_in};
use crate::cargo::CargoArgs;
use crate::model::{Attempt, Ending, Failure, SuiteRun, SuiteState, Transcript};
use crate::parse::nextest::junit::Reported;
use crate::process::ChildExit;
use crate::runner::Suite;
use crate::text::count;

const TESTS_FAILED: ChildExit = ChildExit::Code(100);
const SETUP_SCRIPT: &str = "@setup-script";

/// A suite, with those of its tests that the call is to run.
pub struct Due<'a> {
    pub suite: &'a Suite,
    pub tests: Vec<&'a str>,
}

/// What came of one call of `cargo nextest run`.
pub struct Ended<'a> {
    pub args: &'a CargoArgs,
    pub exit: ChildExit,
    pub reported: Vec<Reported>,
    pub progress: Progress,
    /// The call as a person would type it, if a transcript is wanted.
    pub command: Option<String>,
}

impl Ended<'_> {
    /// One run for each suite, in their order.
    pub fn sort_out(mut self, all_due: &[Due<'_>]) -> Vec<SuiteRun> {
        let (mut runs, mut unfinished) = (Vec::new(), Vec::new());
        for due in all_due {
            let (run, lacking) = self.run_of(due);
            unfinished.extend(lacking.iter().map(|test| format!("{} {test}", run.suite)));
            runs.push(run);
        }
        if self.exit == ChildExit::Interrupted {
            return runs;
        }

        // What is left of the report belongs to no suite of ours.
        let (mut trouble, mut has_a_script_failed) = (Vec::new(), false);
        for test in &self.reported {
            match test.failure() {
                Some(_) if test.suite.starts_with(SETUP_SCRIPT) => has_a_script_failed = true,
                failure => trouble.extend(failure.cloned()),
            }
        }
        let has_a_test_failed =
            !trouble.is_empty() || runs.iter().any(|run| run.failures().next().is_some());
        let is_cut_short = has_a_script_failed
            || self.progress.is_killing()
            || runs.iter().any(|run| run.state != SuiteState::Complete);
        let is_as_asked = has_a_test_failed && self.has_stopped_as_asked();
        let is_abandoned = is_cut_short && !is_as_asked && !self.has_refused_to_begin();
        let is_explained = self.exit.is_success() || self.exit == TESTS_FAILED && has_a_test_failed;
        if is_abandoned || !is_explained {
            trouble.push(self.own_failure(is_abandoned, &unfinished));
        }
        add_trouble(&mut runs, trouble, is_abandoned);
        runs
    }

    /// Takes the suite's tests out of the report. Also returns those that have no result.
    fn run_of(&mut self, due: &Due<'_>) -> (SuiteRun, Vec<String>) {
        let suite = due.suite;
        let mut run = SuiteRun::new(&suite.name, SuiteState::Complete);
        run.listed = suite.listed().map(Vec::from);
        let own = Vec::from_iter(
            self.reported
                .extract_if(.., |test| suite.name == test.suite),
        );
        let (mut attempts, mut started, mut lacking) = (Vec::new(), HashSet::new(), Vec::new());
        for mut test in own {
            if self.progress.has_failed_as_flaky(&test.suite, &test.test) {
                test.fail_for_its_retry();
            }
            if test.attempts.iter().all(Attempt::is_ignored) {
                run.counts.ignored += 1;
            } else {
                started.insert(visible(&test.test));
                if self.was_killed(&test) {
                    let (suite, name) = (&suite.name, &test.test);
                    (run.warnings)
                        .push(format!("{suite} was interrupted while {name} was running"));
                    lacking.push(test.test);
                    continue;
                }
                run.counts.passed += u64::from(test.attempts.last() == Some(&Attempt::Passed));
                run.seconds
                    .extend(test.seconds.map(|seconds| (test.test.clone(), seconds)));
                run.transcript = (self.command.as_ref()).map(|command| transcript(command, &test));
            }
            for attempt in test.attempts {
                attempts.push((Some(test.test.clone()), attempt));
            }
        }
        run.duration = Duration::try_from_secs_f64(run.seconds.values().sum()).unwrap_or_default();
        run.record(attempts);

        let mut not_started = due.tests.clone();
        not_started.retain(|test| !started.contains(&visible(test)));
        lacking.extend(not_started.iter().map(|test| test.to_string()));
        if lacking.is_empty() && !self.may_lack_what_is_not_listed() {
            return (run, lacking);
        }
        run.state = match started.is_empty() {
            true => SuiteState::NotReached,
            false => SuiteState::Stopped,
        };
        if !not_started.is_empty() && self.has_stopped_as_asked() {
            let tests = count(not_started.len(), "test");
            (run.warnings).push(format!("an early stop skipped {tests} of {}", suite.name));
        }
        (run, lacking)
    }

    /// Whether the test ended only since the whole run did.
    fn was_killed(&self, test: &Reported) -> bool {
        let Some(failure) = test.failure() else {
            return self.progress.has_passed_too_late(&test.suite, &test.test);
        };
        matches!(failure.ending, Ending::Crashed | Ending::Exited)
            && (self.exit == ChildExit::Interrupted || self.progress.is_killing())
            && !self.progress.has_failed_by_itself(&test.suite, &test.test)
    }

    /// The listing knows neither a stress run's rounds nor what `--rerun` chooses, so such a run is
    /// whole only if nothing ended it.
    fn may_lack_what_is_not_listed(&self) -> bool {
        let has_ended_by_itself = self.progress.cancellation.is_none() && self.is_about_tests();
        (self.args.is_a_stress_run() || self.args.reruns_a_recording()) && !has_ended_by_itself
    }

    /// As by `--fail-fast` or `--max-fail`.
    fn has_stopped_as_asked(&self) -> bool {
        let cancellation = self.progress.cancellation.as_ref();
        self.exit == TESTS_FAILED
            && !self.args.has("--no-fail-fast")
            && cancellation.is_none_or(|cancellation| cancellation.is_for_a_failed_test())
    }

    /// As for an unknown option. Like a build that fails, that is an answer and no broken run.
    fn has_refused_to_begin(&self) -> bool {
        self.exit.code().is_some() && !self.is_about_tests() && !self.progress.has_begun
    }

    /// Whether the exit code is one of the two with which nextest judges tests.
    fn is_about_tests(&self) -> bool {
        self.exit.is_success() || self.exit == TESTS_FAILED
    }

    /// For a run that is red, or cut short, with no test to blame.
    fn own_failure(&self, is_abandoned: bool, unfinished: &[String]) -> Failure {
        let (exit, last_lines) = (&self.exit, self.progress.last_lines());
        let mut message = match &self.progress.cancellation {
            _ if !(is_abandoned && self.is_about_tests()) => {
                error_in(&last_lines).unwrap_or_else(|| format!("nextest failed ({exit})"))
            }
            Some(cancellation) => format!("nextest ended the run due to {}", cancellation.reason),
            None => format!("nextest ended before every test had run ({exit})"),
        };
        if is_abandoned && let Some(first) = unfinished.first() {
            let tests = count(unfinished.len(), "test");
            message += &format!("\nthere is no result for {tests}, such as `{first}`");
        }
        failure_of_nextest(message, last_lines)
    }
}

pub fn failure_of_nextest(message: String, output: String) -> Failure {
    Failure {
        ending: Ending::Exited,
        output,
        ..Failure::unnamed(NAME, message)
    }
}

/// Files the failures that belong to no suite under the first that is not complete anyway.
pub fn add_trouble(runs: &mut [SuiteRun], trouble: Vec<Failure>, is_abandoned: bool) {
    let cut = runs
        .iter()
        .position(|run| run.state != SuiteState::Complete);
    if let Some(run) = runs.get_mut(cut.unwrap_or(0))
        && !trouble.is_empty()
    {
        (run.state, run.is_abandoned) = (SuiteState::Stopped, is_abandoned);
        let attempts = trouble.into_iter().map(Box::new).map(Attempt::Failed);
        run.record(attempts.map(|attempt| (None, attempt)).collect());
    }
}

fn transcript(command: &str, test: &Reported) -> Transcript {
    let exit_code = match test.failure() {
        None => Some(0),
        Some(failure) if failure.ending == Ending::Failed => failure.exit_code.or(Some(101)),
        Some(failure) => failure.exit_code,
    };
    Transcript {
        command: command.to_owned(),
        exit_code,
        stdout: test.stdout.clone(),
        stderr: test.stderr.clone(),
    }
}

/// A name without the colours and the characters that the report may lose. A custom harness can use any.
fn visible(name: &str) -> String {
    let plain = anstream::adapter::strip_str(name).to_string();
    plain.trim().replace(char::is_control, "")
}
