//! One call of `cargo nextest run`.

use std::fs::File;
use std::io::BufReader;

use anyhow::{Context, Result};

use super::list::Listing;
use super::outcome::{Due, Ended, add_trouble, failure_of_nextest};
use super::progress::Progress;
use super::settings::Settings;
use super::{Batch, NAME, Version, filter};
use crate::cargo::CargoArgs;
use crate::model::{SuiteRun, SuiteState};
use crate::parse::nextest::junit;
use crate::process::{Streams, adopt_leaks, must_stop};
use crate::runner::libtest::supervise;
use crate::runner::{Event, Output, Runner, Share};
use crate::text::{LineSplitter, shell_line};

const STOP_EARLY: &[&str] = &["--ff", "--max-fail"];
/// An experiment counts each attempt itself, needs every result with its output, and has nothing to
/// do with the user's recorded runs.
const NOT_IN_EXPERIMENTS: &[&str] = &[
    "--ff",
    "--flaky-result",
    "--max-fail",
    "--no-capture",
    "--nocapture",
    "--rerun",
    "--retries",
    "--stress-count",
    "--stress-duration",
    "--user-config-file",
    "-R",
];
/// The first with `--user-config-file`.
const CAN_SKIP_USERS_FILE: Version = [0, 9, 123];

pub fn run(
    batch: &Batch,
    shares: &[Share<'_>],
    runner: &Runner<'_>,
    output: Output,
) -> Vec<SuiteRun> {
    runner.reporter.report(Event::SuiteStarted(NAME));
    let runs = try_to_run(batch, shares, runner, output).unwrap_or_else(|error| {
        let mut runs = Vec::new();
        for (suite, _) in shares {
            runs.push(SuiteRun::new(&suite.name, SuiteState::NotReached));
        }
        if !must_stop() {
            let failure = failure_of_nextest(format!("{error:#}"), String::new());
            add_trouble(&mut runs, vec![failure], false);
        }
        runs
    });
    for run in &runs {
        runner.reporter.report(Event::SuiteFinished(run));
    }
    runs
}

fn try_to_run(
    batch: &Batch,
    shares: &[Share<'_>],
    runner: &Runner<'_>,
    output: Output,
) -> Result<Vec<SuiteRun>> {
    let listing = batch.listing(runner.reporter)?;
    let is_narrowed =
        shares.len() < batch.suites || shares.iter().any(|(_, tests)| tests.is_some());
    let mut args = batch.project.args.clone();
    if is_narrowed {
        args = filter::narrowed(&args, shares);
    }
    if let Some(threads) = shares.iter().find_map(|(suite, _)| suite.threads) {
        args = args.without(&["--jobs", "--test-threads"]);
        args.push("--test-threads", Some(threads.to_string().into()));
    }
    let args = arguments(&args, batch.version, runner.options.fail_fast, output);
    let ended = call(batch, shares, &args, runner, output)?;
    Ok(ended.sort_out(&due(listing, shares, &args)))
}

/// The tests that must have a result after a call with these arguments.
fn due<'a>(listing: &'a Listing, shares: &[Share<'a>], args: &CargoArgs) -> Vec<Due<'a>> {
    let mut all = Vec::new();
    for &(suite, named) in shares {
        let mut tests = listing.to_be_run(&suite.name, args.has("--partition"));
        if args.reruns_a_recording() {
            // `cargo nextest list` cannot be asked which tests that chooses.
            tests.clear();
        } else if let Some(named) = named {
            tests.retain(|test| named.contains(test));
        }
        all.push(Due { suite, tests });
    }
    all
}

fn arguments(given: &CargoArgs, version: Version, fail_fast: bool, output: Output) -> CargoArgs {
    let mut args = given.without(&["--config-file", "--no-fail-fast", "--nff"]);
    if output != Output::AsGiven {
        args = args.without(NOT_IN_EXPERIMENTS);
        args.push("--retries", Some("0".into()));
        if version >= CAN_SKIP_USERS_FILE {
            // That file says how a run is shown, and whether it is recorded.
            args.push("--user-config-file", Some("none".into()));
        }
    }
    if output == Output::Transcribed {
        args = args
            .options_only()
            .without(&["--run-ignored", "--ignore-default-filter"]);
        args.push("--run-ignored", Some("all".into()));
        args.push("--ignore-default-filter", None);
    }
    if !STOP_EARLY.iter().any(|option| args.has(option)) {
        let option = match fail_fast {
            true => "--fail-fast",
            false => "--no-fail-fast",
        };
        args.push(option, None);
    }
    // Whether any test ran is judged over the doctests too. Only nextest knows whether a recorded
    // run has left any to do.
    if !args.reruns_a_recording() {
        args.push("--no-tests", Some("pass".into()));
    }
    args
}

fn call<'a>(
    batch: &Batch,
    shares: &[Share<'_>],
    args: &'a CargoArgs,
    runner: &Runner<'_>,
    output: Output,
) -> Result<Ended<'a>> {
    let settings = Settings::write(batch, runner.options.timeout, output != Output::AsGiven)?;
    let mut with_settings = args.clone();
    with_settings.push("--config-file", Some(settings.config().into()));
    let mut command = batch.command("run", &with_settings);
    command.envs(
        shares
            .iter()
            .flat_map(|(suite, _)| &suite.changed_variables),
    );
    let mut typed = None;
    if output == Output::Transcribed {
        command.env("RUST_BACKTRACE", "1");
        let (directory, line) = (shell_line([&batch.project.directory]), args.command_line());
        typed = Some(format!("cd {directory} && RUST_BACKTRACE=1 {line}"));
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
    Ok(Ended {
        args,
        reported: match report {
            Err(error) if exit.is_success() => {
                return Err(error).context("cannot read nextest's JUnit report");
            }
            report => report.unwrap_or_default(),
        },
        exit,
        progress,
        command: typed,
    })
}
