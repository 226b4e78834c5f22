//! One call of `cargo nextest run`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::BufReader;
use std::time::Duration;

use anyhow::{Context, Result};

use super::settings::Settings;
use super::{Batch, filter};
use crate::cargo::CargoArgs;
use crate::model::{Attempt, Ending, Failure, SuiteRun, SuiteState, Transcript};
use crate::parse::nextest::junit::{self, Reported};
use crate::parse::nextest::line::{self, StatusKind};
use crate::process::{ChildExit, Streams, adopt_leaks, interrupted};
use crate::runner::libtest::supervise;
use crate::runner::{Event, Output, Reporter, Runner, Share};
use crate::text::{LineSplitter, shell_line};

const NAME: &str = "nextest";
const TESTS_FAILED: ChildExit = ChildExit::Code(100);
const LAST_LINES: usize = 30;

const STOP_EARLY: &[&str] = &["--ff", "--max-fail"];
/// An experiment counts each attempt itself, and needs every result with its output.
const NOT_IN_EXPERIMENTS: &[&str] = &[
    "--ff",
    "--flaky-result",
    "--max-fail",
    "--no-capture",
    "--nocapture",
    "--retries",
    "--stress-count",
    "--stress-duration",
];

/// What came of the call.
struct Ended {
    command: String,
    exit: ChildExit,
    reported: Vec<Reported>,
    last_lines: String,
}

pub fn run(
    batch: &Batch,
    shares: &[Share<'_>],
    runner: &Runner<'_>,
    output: Output,
) -> Vec<SuiteRun> {
    let args = arguments(batch, shares, runner.options.fail_fast, output);
    runner.reporter.report(Event::SuiteStarted(NAME));
    let (mut runs, trouble) = match call(batch, shares, &args, runner, output) {
        Ok(ended) => sort_out(shares, ended, !args.has("--no-fail-fast"), output),
        Err(error) => {
            let not_reached =
                |(suite, _): &Share<'_>| SuiteRun::new(&suite.name, SuiteState::NotReached);
            (
                shares.iter().map(not_reached).collect(),
                vec![Failure::unnamed(NAME, format!("{error:#}"))],
            )
        }
    };
    if let Some(first) = runs.first_mut().filter(|_| !trouble.is_empty()) {
        first.state = SuiteState::Stopped;
        first.record(Vec::from_iter(
            trouble
                .into_iter()
                .map(|it| (None, Attempt::Failed(it.into()))),
        ));
    }
    runs.iter()
        .for_each(|run| runner.reporter.report(Event::SuiteFinished(run)));
    runs
}

fn arguments(batch: &Batch, shares: &[Share<'_>], fail_fast: bool, output: Output) -> CargoArgs {
    let mut args = batch
        .project
        .args
        .without(&["--config-file", "--no-fail-fast", "--nff"]);
    let is_narrowed =
        shares.len() < batch.suites || shares.iter().any(|(_, tests)| tests.is_some());
    if is_narrowed {
        args = filter::narrowed(&args, shares);
    }
    if output != Output::AsGiven {
        args = args.without(NOT_IN_EXPERIMENTS);
        args.push("--retries", Some("0".into()));
    }
    if output == Output::Transcribed {
        args = args
            .options_only()
            .without(&["--run-ignored", "--ignore-default-filter"]);
        args.push("--run-ignored", Some("all".into()));
        args.push("--ignore-default-filter", None);
    }
    if !STOP_EARLY.iter().any(|it| args.has(it)) {
        args.push(
            if fail_fast {
                "--fail-fast"
            } else {
                "--no-fail-fast"
            },
            None,
        );
    }
    // Whether any test ran is judged over the doctests too.
    args.push("--no-tests", Some("pass".into()));
    args
}

fn call(
    batch: &Batch,
    shares: &[Share<'_>],
    args: &CargoArgs,
    runner: &Runner<'_>,
    output: Output,
) -> Result<Ended> {
    let settings = Settings::write(batch, runner.options.timeout, output != Output::AsGiven)?;
    let mut with_settings = args.clone();
    with_settings.push("--config-file", Some(settings.config().into()));
    let mut command = batch.command("run", &with_settings);
    command.envs(shares.iter().flat_map(|(suite, _)| &suite.redirected));
    if output == Output::Transcribed {
        command.env("RUST_BACKTRACE", "1");
    }
    let (copy, original) = (settings.config(), &settings.original);
    let (mut lines, mut progress) = (LineSplitter::default(), Progress::default());
    let mut on_line = |line: &str| {
        let line = line.replace(&*copy.to_string_lossy(), &original.to_string_lossy());
        progress.line(line, runner.reporter);
    };
    adopt_leaks();
    let (exit, _) = supervise(
        command,
        Streams::Merged,
        None,
        runner.reporter,
        &mut |bytes| {
            lines.push(bytes, &mut on_line);
            false
        },
    )
    .context("cannot start nextest")?;
    lines.finish(&mut on_line);
    (settings.hand_over_report()).unwrap_or_else(|error| {
        runner
            .reporter
            .warn(anyhow::Error::new(error).context("cannot write the profile's JUnit report"));
    });
    let report = File::open(settings.report()).and_then(|file| junit::read(BufReader::new(file)));
    let directory = shell_line([&batch.project.directory]);
    Ok(Ended {
        command: format!("cd {directory} && RUST_BACKTRACE=1 {}", args.command_line()),
        reported: match report {
            Err(error) if exit.is_success() => {
                return Err(error).context("cannot read nextest's JUnit report");
            }
            report => report.unwrap_or_default(),
        },
        exit,
        last_lines: Vec::from(progress.last_lines).join("\n"),
    })
}

/// Each suite's run, and the failures that belong to none.
fn sort_out(
    shares: &[Share<'_>],
    mut ended: Ended,
    may_stop_early: bool,
    output: Output,
) -> (Vec<SuiteRun>, Vec<Failure>) {
    let is_interrupted = ended.exit == ChildExit::Interrupted;
    let is_whole = ended.exit.is_success() || ended.exit == TESTS_FAILED && !may_stop_early;
    let mut runs = Vec::new();
    for (suite, _) in shares {
        let own = Vec::from_iter(ended.reported.extract_if(.., |it| it.suite == suite.name));
        let state = match own
            .iter()
            .all(|it| it.attempts.iter().all(Attempt::is_ignored))
        {
            _ if is_whole => SuiteState::Complete,
            true => SuiteState::NotReached,
            false => SuiteState::Stopped,
        };
        let mut run = SuiteRun::new(&suite.name, state);
        run.listed = suite.listed().map(Vec::from);
        let mut attempts = Vec::new();
        for test in own {
            let failure = test.attempts.iter().find_map(Attempt::failure);
            // An interrupt kills the tests that are running.
            if is_interrupted && failure.is_some_and(|it| it.ending != Ending::Failed) {
                run.warnings.push(format!(
                    "{} was interrupted while {} was running",
                    suite.name, test.test
                ));
                continue;
            }
            run.transcript = (output == Output::Transcribed).then(|| Transcript {
                command: ended.command.clone(),
                exit_code: failure.map_or(Some(0), |it| {
                    it.exit_code
                        .or((it.ending == Ending::Failed).then_some(101))
                }),
                stdout: test.stdout,
                stderr: test.stderr,
            });
            match test.attempts.last() {
                Some(Attempt::Ignored(_)) => run.counts.ignored += 1,
                last => {
                    run.counts.passed += u64::from(last == Some(&Attempt::Passed));
                    run.seconds
                        .extend(test.seconds.map(|it| (test.test.clone(), it)));
                }
            }
            attempts.extend(
                test.attempts
                    .into_iter()
                    .map(|it| (Some(test.test.clone()), it)),
            );
        }
        run.duration = Duration::try_from_secs_f64(run.seconds.values().sum()).unwrap_or_default();
        run.record(attempts);
        runs.push(run);
    }

    // A red run must have a failure, whatever the report says. A setup script is no test.
    let left = ended
        .reported
        .iter()
        .filter(|it| !it.suite.starts_with("@setup-script"));
    let left = left.flat_map(|it| &it.attempts);
    let mut trouble = Vec::from_iter(left.filter_map(Attempt::failure).cloned());
    let is_explained = !trouble.is_empty()
        || ended.exit == TESTS_FAILED && runs.iter().any(|it| it.failures().next().is_some());
    if !ended.exit.is_success() && !is_interrupted && !is_explained {
        let mut error = ended
            .last_lines
            .lines()
            .skip_while(|it| !it.starts_with("error"))
            .peekable();
        let message = match error.peek() {
            Some(_) => Vec::from_iter(error).join("\n"),
            None => format!("nextest failed ({})", ended.exit),
        };
        trouble.push(Failure {
            ending: Ending::Exited,
            output: ended.last_lines.clone(),
            ..Failure::unnamed(NAME, message)
        });
    }
    (runs, trouble)
}

/// Follows nextest's own lines. They are no stable interface, so no result rests on them.
#[derive(Default)]
struct Progress {
    results: u64,
    failed: u64,
    is_summing_up: bool,
    last_lines: VecDeque<String>,
}

impl Progress {
    fn line(&mut self, line: String, reporter: &dyn Reporter) {
        reporter.report(Event::TestLine(&line));
        self.is_summing_up |= line.trim_start().starts_with("Summary [");
        if let Some(status) = line::status(&line).filter(|_| !self.is_summing_up) {
            let test = status.test.unwrap_or(status.binary);
            let is_failure =
                matches!(status.verdict, StatusKind::Failed(_)) && !line.contains("(──");
            if is_failure && !interrupted() {
                reporter.report(Event::TestFailed(test));
            } else if let Some(time) = slow_for(&line) {
                reporter.report(Event::TestIsSlow(test, time));
            }
            if is_failure || matches!(status.verdict, StatusKind::Passed | StatusKind::Recovered) {
                (self.results, self.failed) =
                    (self.results + 1, self.failed + u64::from(is_failure));
                let Self {
                    results, failed, ..
                } = *self;
                reporter.report(Event::Progress { results, failed });
            }
        }
        self.last_lines.push_back(line);
        if self.last_lines.len() > LAST_LINES {
            self.last_lines.pop_front();
        }
    }
}

/// From `SLOW [> 60.000s] …`.
fn slow_for(line: &str) -> Option<Duration> {
    let seconds = line.split_once("SLOW [>")?.1.split_once("s]")?.0;
    Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok()
}
