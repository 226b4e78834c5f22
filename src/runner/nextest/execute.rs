//! One call of `cargo nextest run`.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};

use super::batch::{Batch, Version};
use super::list::Listing;
use super::outcome::{Due, Ended, add_trouble, failure_of_nextest};
use super::progress::Progress;
use super::queue::Queue;
use super::settings::Settings;
use super::{NAME, filter};
use crate::cargo::CargoArgs;
use crate::model::{SuiteRun, SuiteState};
use crate::parse::nextest::junit;
use crate::process::{Streams, adopt_leaks, must_stop};
use crate::runner::supervise::supervise;
use crate::runner::{Event, Job, Output, Share};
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

pub fn run(batch: &Batch, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun> {
    // The results are held against the listing, and each run keeps its part of it.
    for share in shares {
        if let Ok(listing) = batch.listing(job.reporter) {
            share.suite.list(|| listing.tests_of(&share.suite.name));
        }
    }
    job.reporter.report(Event::SuiteStarted(NAME));
    let runs = try_to_run(batch, shares, job).unwrap_or_else(|error| {
        let mut runs = Vec::new();
        for share in shares {
            runs.push(SuiteRun::new(&share.suite.name, SuiteState::NotReached));
        }
        if !must_stop() {
            let failure = failure_of_nextest(format!("{error:#}"), String::new());
            add_trouble(&mut runs, vec![failure], false);
        }
        runs
    });
    for run in &runs {
        job.reporter.report(Event::SuiteFinished(run));
    }
    runs
}

fn try_to_run(batch: &Batch, shares: &[Share<'_>], job: Job<'_>) -> Result<Vec<SuiteRun>> {
    let listing = batch.listing(job.reporter)?;
    let is_narrowed =
        shares.len() < batch.suites || shares.iter().any(|share| share.tests.is_some());
    let mut args = batch.project.args.clone();
    if is_narrowed {
        args = filter::narrowed(&args, shares);
    }
    if let Some(threads) = shares.iter().find_map(|share| share.suite.threads) {
        args = args.without(&["--jobs", "--test-threads"]);
        args.push("--test-threads", Some(threads.to_string().into()));
    }
    let args = arguments(&args, batch.version, job.options.fail_fast, job.output);
    // Nextest first calls cargo, which opens every manifest. That is over when a test binary starts.
    let mut binaries: Vec<&Path> = Vec::new();
    for share in shares {
        binaries.extend(share.suite.executable.as_deref());
    }
    let due = due(listing, shares, &args);
    let run = || call(batch, shares, &due, &args, job);
    let ended = job.opens.during(shares, &binaries, run)?;
    Ok(ended.sort_out(&due))
}

/// The tests that must have a result after a call with these arguments.
fn due<'a>(listing: &'a Listing, shares: &[Share<'a>], args: &CargoArgs) -> Vec<Due<'a>> {
    let mut all = Vec::new();
    for &Share {
        suite,
        tests: named,
    } in shares
    {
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
    if output.is_for_an_experiment() {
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

/// How many tests nextest runs at once. A negative setting leaves so many cores free.
fn threads(args: &CargoArgs, settings: &Settings) -> usize {
    let given = args
        .values("--jobs")
        .chain(args.values("--test-threads"))
        .last();
    let given = given
        .map(Into::into)
        .or_else(|| std::env::var_os("NEXTEST_TEST_THREADS"));
    let number = match given {
        Some(text) => text.to_string_lossy().parse().ok(),
        None => settings.threads,
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    match number.and_then(|it| isize::try_from(it).ok()) {
        Some(number @ 1..) => number.unsigned_abs(),
        Some(spared) => cores.saturating_add_signed(spared).max(1),
        None => cores,
    }
}

fn call<'a>(
    batch: &Batch,
    shares: &[Share<'_>],
    due: &[Due<'_>],
    args: &'a CargoArgs,
    job: Job<'_>,
) -> Result<Ended<'a>> {
    let settings = Settings::write(
        batch,
        job.options.timeout,
        job.output.is_for_an_experiment(),
    )?;
    let mut with_settings = args.clone();
    with_settings.push("--config-file", Some(settings.config().into()));
    let mut command = batch.command("run", &with_settings);
    command.envs(
        shares
            .iter()
            .flat_map(|share| &share.suite.changed_variables),
    );
    let mut typed = None;
    if job.output == Output::Transcribed {
        command.env("RUST_BACKTRACE", "1");
        let (directory, line) = (shell_line([&batch.project.directory]), args.command_line());
        typed = Some(format!("cd {directory} && RUST_BACKTRACE=1 {line}"));
    }
    let (copy, original) = (settings.config(), &settings.original);
    let hides_results =
        args.has("--status-level") || std::env::var_os("NEXTEST_STATUS_LEVEL").is_some();
    let queue = match hides_results || batch.may_reorder_tests() {
        true => Queue::default(),
        false => Queue::new(due, threads(args, &settings)),
    };
    let (mut lines, mut progress) = (LineSplitter::default(), Progress::new(queue));
    let mut on_line = |line: &str| {
        let line = line.replace(&*copy.to_string_lossy(), &original.to_string_lossy());
        progress.line(line, job.reporter);
    };
    adopt_leaks();
    let (exit, _) = supervise(command, Streams::Merged, None, job.reporter, &mut |bytes| {
        lines.push(bytes, &mut on_line);
        false
    })
    .context("cannot start nextest")?;
    lines.finish(&mut on_line);
    (settings.hand_over_report()).unwrap_or_else(|error| {
        job.reporter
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
