//! Gets a result for every test of a suite, even if its process dies or hangs.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::launch::{Execution, Launch, Launcher};
use super::lost_errors;
use crate::model::{Attempt, Failure, SuiteRun, SuiteState};
use crate::process::{ChildExit, interrupted, must_stop};
use crate::runner::{Event, Harness, Job, Output, Reporter, Share, Suite, arguments};

/// Results by the runner's names. `None` stands for the suite itself.
type Attempts = Vec<(Option<String>, Attempt)>;

pub fn run_to_the_end(launcher: &dyn Launcher, share: Share<'_>, job: Job<'_>) -> SuiteRun {
    let suite = share.suite;
    let launch = Launch {
        tests: share.tests,
        output: job.output,
        timeout: job.options.timeout,
    };
    let first = launcher.execute_for(suite, launch, job);
    let mut run = SuiteRun::new(&suite.name, SuiteState::Complete);
    run.counts = first.read.results.counts;
    run.seconds.clone_from(&first.seconds);

    let lost = lost_tests(suite, launch, &first);
    let may_lack_errors = first.is_cut_short() && !job.output.is_for_an_experiment();

    // A transcript is of one process, and of one test.
    let needs_recovery = first.is_cut_short()
        && first.exit != ChildExit::Interrupted
        && launch.output != Output::Transcribed;
    let mut tests: Vec<&str> = Vec::new();
    if needs_recovery {
        let listed = suite.list(|| launcher.list(suite, launch.timeout, job.reporter));
        tests.extend(listed.iter().map(String::as_str));
        if let Some(wanted) = share.tests {
            let wanted: HashSet<&str> = wanted.iter().copied().collect();
            tests.retain(|test| wanted.contains(test));
        }
    }
    let mut attempts = if tests.is_empty() {
        take_as_it_is(suite, first, &mut run, job.reporter)
    } else {
        let recovery = Recovery {
            launcher,
            job,
            suite,
            launch,
            pending: tests.iter().copied().collect(),
            tests,
            results: HashMap::new(),
            unexplained: Vec::new(),
            warnings: Vec::new(),
        };
        recovery.run(first, &mut run)
    };
    if may_lack_errors && interrupted() {
        let mut failures: Vec<&mut Failure> = Vec::new();
        for (_, attempt) in &mut attempts {
            if let Attempt::Failed(failure) = attempt {
                failures.push(failure);
            }
        }
        let warnings = lost_errors::fetch(launcher, suite, failures, job);
        run.warnings.extend(warnings);
    }
    attempts.extend(lost.map(failed));
    if must_stop() {
        run.state = SuiteState::Stopped;
    }
    run.listed = suite.listed().map(Vec::from);
    run.record(attempts);
    run
}

fn may_go_on(job: Job<'_>) -> bool {
    let until = job.options.recovers_until;
    !must_stop() && until.is_none_or(|until| Instant::now() < until)
}

fn failed(failure: Failure) -> (Option<String>, Attempt) {
    (failure.test.clone(), Attempt::Failed(failure.into()))
}

/// A name that matches nothing runs nothing, and passes. So each that was listed must be announced.
fn lost_tests(suite: &Suite, launch: Launch<'_>, execution: &Execution) -> Option<Failure> {
    // Rustdoc announces the merged doctests first, and the others only if it gets that far.
    if execution.is_cut_short() || execution.exit.code().is_none() {
        return None;
    }
    let listed: HashSet<_> = suite.listed()?.iter().map(String::as_str).collect();
    let asked = launch
        .tests?
        .iter()
        .filter(|it| listed.contains(*it))
        .count() as u64;
    let announced = execution.read.announced.filter(|&it| it < asked)?;
    let message = format!(
        "{asked} of its listed tests were asked for, and it ran {announced}; \
         see what its `--list` prints, or run the whole suite"
    );
    Some(Failure::unnamed(&suite.name, message))
}

/// For a process that ended in good order, or whose tests cannot be listed.
fn take_as_it_is(
    suite: &Suite,
    execution: Execution,
    run: &mut SuiteRun,
    reporter: &dyn Reporter,
) -> Attempts {
    let (read, is_cut_short) = (&execution.read, execution.is_cut_short());
    let has_failures = !read.results.failures.is_empty();
    let names_a_test = has_failures
        || !read.passed.is_empty()
        || !read.results.ignored.is_empty()
        || read.running.is_some();
    let died = match execution.exit {
        ChildExit::Interrupted => false,
        // A plain `main` may well print "running 3 tests", and never a result line.
        ChildExit::Code(0) if suite.harness == Harness::Custom => is_cut_short && has_failures,
        ChildExit::Code(0) => is_cut_short && names_a_test,
        ChildExit::Code(_) => !has_failures || is_cut_short,
        ChildExit::Crash(_) | ChildExit::TimedOut(_) => true,
    };
    let death = died.then(|| execution.death(suite, read.running.as_deref()));
    if let Some(test) = read.running.as_deref().filter(|_| died) {
        reporter.report(Event::TestFailed(test));
    }
    if execution.exit == ChildExit::Interrupted && is_cut_short {
        run.warnings.push(describe_interruption(suite, &execution));
    }
    let mut read = execution.read;
    if let Some(code) = execution.exit.code().filter(|_| !died)
        && !suite.harness.is_own_exit_code(code)
    {
        for failure in &mut read.results.failures {
            failure.exit_code = Some(code);
        }
        let last_words = read.tail.lines().last().map(|line| format!(": {line}"));
        run.warnings.push(format!(
            "{} exited with {code}, so more than its tests may have failed{}",
            suite.name,
            last_words.unwrap_or_default()
        ));
    }
    if execution.exit.is_success() && !died {
        if has_failures {
            read.results.failures.clear();
            run.warnings.push(format!(
                "{} printed failures but exited with 0, so cargo counts it as passed",
                suite.name
            ));
        }
        if is_cut_short && names_a_test {
            run.warnings.push(format!(
                "{} exited with 0 before it had summed up its tests, so cargo counts it as passed",
                suite.name
            ));
        }
        if read.announced.is_none() {
            // A harness with no test names is one test.
            run.counts.passed = 1;
        }
    }
    let is_captured =
        suite.harness == Harness::Libtest && !suite.libtest_args().turns_capture_off();
    if has_failures && !died && is_captured {
        run.uncaptured.clone_from(&read.tail);
    }
    run.transcript = execution.transcript;
    let passed = (read.passed.into_iter()).map(|test| (Some(test), Attempt::Passed));
    let ignored = read.results.ignored.into_iter();
    passed
        .chain(ignored.map(|it| (Some(it.test), Attempt::Ignored(it.reason))))
        .chain(read.results.failures.into_iter().chain(death).map(failed))
        .collect()
}

fn describe_interruption(suite: &Suite, execution: &Execution) -> String {
    let running = Vec::from_iter(execution.read.running.clone());
    let running = if running.is_empty() {
        &execution.unfinished
    } else {
        &running
    };
    match &running[..] {
        [] => format!(
            "{} was interrupted; --timeout names a test that hangs",
            suite.name
        ),
        [test] => format!("{} was interrupted while {test} was running", suite.name),
        tests => format!(
            "{} was interrupted while these were running: {}",
            suite.name,
            tests.join(", ")
        ),
    }
}

/// Runs the tests that a dead process left without a result. Where it is not known which were
/// running, that is one at a time until one dies again, which names the culprit. Then the rest run
/// together.
struct Recovery<'a> {
    launcher: &'a dyn Launcher,
    job: Job<'a>,
    suite: &'a Suite,
    launch: Launch<'a>,
    tests: Vec<&'a str>,
    results: HashMap<String, Attempt>,
    /// Tests that have no result, or that failed and lost their message with the process.
    pending: HashSet<&'a str>,
    /// Deaths that no single test could be made to repeat. They keep the run red.
    unexplained: Vec<Failure>,
    warnings: Vec<String>,
}

impl<'a> Recovery<'a> {
    fn run(mut self, mut execution: Execution, run: &mut SuiteRun) -> Attempts {
        loop {
            let left_before = self.pending.len();
            self.record(&execution);
            run.seconds.append(&mut execution.seconds);
            if execution.exit == ChildExit::Interrupted {
                (self.warnings).push(describe_interruption(self.suite, &execution));
            } else if execution.is_cut_short() || self.pending.len() == left_before {
                self.find_culprit(&execution);
            }
            let batch = arguments::batch(self.pending_in_order());
            if batch.is_empty() || !may_go_on(self.job) {
                break;
            }
            let what = format!("running the rest ({} left)", self.pending.len());
            execution = self.retry(&what, &batch, Output::Named);
        }
        let count = |is_counted: fn(&&Attempt) -> bool| self.results.values().filter(is_counted);
        run.counts.passed = count(|it| **it == Attempt::Passed).count() as u64;
        run.counts.ignored = count(|it| it.is_ignored()).count() as u64;
        run.warnings.append(&mut self.warnings);
        let of_tests = self.results.into_iter().map(|(test, it)| (Some(test), it));
        let of_the_suite = self.unexplained.into_iter().map(failed);
        of_tests.chain(of_the_suite).collect()
    }

    fn retry(&self, what: &str, tests: &[&str], output: Output) -> Execution {
        self.job.reporter.report(Event::Retrying(what));
        let launch = Launch {
            tests: Some(tests),
            output,
            ..self.launch
        };
        self.launcher.execute_for(self.suite, launch, self.job)
    }

    fn pending_in_order(&self) -> impl Iterator<Item = &'a str> {
        let tests = self.tests.iter().copied();
        tests.filter(|test| self.pending.contains(test))
    }

    /// Finds the test that cut `dead` short.
    fn find_culprit(&mut self, dead: &Execution) {
        let running = dead.read.running.as_deref();
        let mut named = running.and_then(|test| self.pending.get(test).copied());
        // A hang has no last words, and to repeat it would cost the limit again.
        let is_a_named_hang = named.is_some() && matches!(dead.exit, ChildExit::TimedOut(_));
        if let (None, ChildExit::TimedOut(_)) = (named, &dead.exit) {
            let mut suspects: Vec<&str> = Vec::new();
            for test in &dead.unfinished {
                suspects.extend(self.pending.get(test.as_str()));
            }
            if suspects.len() > 1 {
                return self.name_hangs(dead, &suspects);
            }
            named = suspects.pop();
        }
        if !is_a_named_hang {
            let mut suspects: Vec<_> = self.pending_in_order().collect();
            suspects.sort_by_key(|&test| (Some(test) != named, self.results.contains_key(test)));
            let job = self.job;
            let mut suspects = suspects.into_iter().take_while(|_| may_go_on(job));
            if suspects.any(|test| self.dies_alone(test)) {
                return;
            }
        }
        if dead.is_cut_short() {
            let mut death = dead.death(self.suite, named);
            if !is_a_named_hang {
                death.needs_company = true;
                death.error.message += "\nno test did that when run alone, so an earlier one may be to blame, or it may not happen every time";
            }
            match named {
                Some(test) => self.settle(test, death),
                None => self.unexplained.push(death),
            }
        }
    }

    /// These were all running when `dead` timed out. None is tried again: in turn each would cost the
    /// limit, and at once, in processes of their own, they would no longer share their locks.
    fn name_hangs(&mut self, dead: &Execution, suspects: &[&'a str]) {
        for &test in suspects {
            let mut death = dead.death(self.suite, Some(test));
            death.needs_company = true;
            death.error.message +=
                "\nother tests were stuck too, and it may only be waiting for one of them";
            self.settle(test, death);
        }
    }

    fn dies_alone(&mut self, test: &'a str) -> bool {
        let what = format!("running {test} alone");
        let execution = self.retry(&what, &[test], Output::Uncaptured);
        if execution.exit == ChildExit::Interrupted {
            return false;
        }
        self.record(&execution);
        // No result is no pass, even with an exit code of 0.
        let died = execution.is_cut_short() || self.pending.contains(test);
        if died {
            self.settle(test, execution.death(self.suite, Some(test)));
        }
        died
    }

    fn record(&mut self, execution: &Execution) {
        let read = &execution.read;
        for failure in &read.results.failures {
            let test = failure.test.as_deref();
            let Some(test) = test.filter(|test| self.pending.contains(test)) else {
                continue;
            };
            let attempt = Attempt::Failed(failure.clone().into());
            self.results.insert(test.to_owned(), attempt);
            // After a crash, output that does not name this test may be the crashing test's, so
            // it is run again.
            if read.finished || failure.output.contains(&format!("thread '{test}'")) {
                self.pending.remove(test);
            }
        }
        let passed = read.passed.iter().map(|test| (test, Attempt::Passed));
        let ignored = read.results.ignored.iter();
        let ignored = ignored.map(|it| (&it.test, Attempt::Ignored(it.reason.clone())));
        for (test, attempt) in passed.chain(ignored) {
            if self.pending.remove(test.as_str()) {
                // A test that has failed once stays failed.
                self.results.entry(test.clone()).or_insert(attempt);
            }
        }
    }

    fn settle(&mut self, test: &str, death: Failure) {
        self.job.reporter.report(Event::TestFailed(test));
        self.pending.remove(test);
        let attempt = Attempt::Failed(death.into());
        self.results.insert(test.to_owned(), attempt);
    }
}
