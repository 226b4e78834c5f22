//! Starts a suite's process, and reads what it prints.

use std::ffi::OsString;
use std::fs;

use tempfile::NamedTempFile;

use super::command::{cannot_start, command, run_tests, test_args};
use super::launch::{Execution, Launch};
use super::watch::Watch;
use crate::parse::BinaryReader;
use crate::process::{ChildExit, Streams, interrupted};
use crate::runner::{Event, Harness, Output, Reporter, Suite};
use crate::text::LineSplitter;

pub fn execute(suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
    let args = test_args(suite, launch);
    let (mut execution, ends_green) = run_once(suite, &args, launch, reporter);
    // Where output is not captured, a test's own "ok" before it exits would pass for its result.
    if !(execution.is_cut_short() && execution.exit.is_success())
        || launch.output == Output::Uncaptured
    {
        return execution;
    }
    if ends_green {
        ask_log_file(&mut execution, suite, &args, launch, reporter);
    }
    // Every test passed or was ignored, and only the result line is missing.
    let (read, counts) = (&execution.read, execution.read.results.counts);
    execution.read.finished |= read.announced == Some(counts.passed + counts.ignored);
    execution
}

/// Also tells whether the last thing printed was a green result line, whoever printed it.
fn run_once(
    suite: &Suite,
    args: &[OsString],
    launch: Launch<'_>,
    reporter: &dyn Reporter,
) -> (Execution, bool) {
    let mut reader = BinaryReader::new(&suite.name, suite.harness == Harness::Rustdoc);
    let mut lines = LineSplitter::default();
    let mut ends_green = false;
    let command = command(suite, args);
    let (mut watch, mut last_failed) = (Watch::new(suite, launch, reporter), String::new());
    let exit = run_tests(
        command,
        Streams::Merged,
        launch.timeout,
        reporter,
        &mut |bytes| {
            lines.push(bytes, &mut |line| {
                reader.line(line);
                watch.line(line, &reader);
                if let Some(test) = reader.latest_failure().filter(|it| *it != last_failed) {
                    reporter.report(Event::TestFailed(test));
                    test.clone_into(&mut last_failed);
                }
                ends_green = line.starts_with("test result: ok.") || ends_green && line.is_empty();
                reporter.report(Event::TestLine(line));
            });
            let results = reader.results_seen() + terse_marks(lines.pending());
            watch.tick(&reader, results)
        },
    );
    let was_stopped = match exit {
        Ok(ChildExit::Interrupted) => interrupted(),
        Ok(ChildExit::TimedOut(_)) => true,
        _ => false,
    };
    let unfinished = if was_stopped {
        watch.running_tests(&reader)
    } else {
        Vec::new()
    };
    let mut last_line = |line: &str| {
        reader.line(line);
        reporter.report(Event::TestLine(line));
    };
    lines.finish(&mut last_line);
    let exit = exit.unwrap_or_else(|error| cannot_start(suite, &error, &mut last_line));
    let execution = Execution {
        read: reader.finish(),
        exit,
        unfinished,
        seconds: watch.seconds,
        transcript: None,
    };
    (execution, ends_green)
}

/// A test's child can announce as many tests as the suite has. If only one of the two then
/// prints a result line, the output cannot tell which. Libtest's log file can, as no child
/// writes to it.
fn ask_log_file(
    first: &mut Execution,
    suite: &Suite,
    args: &[OsString],
    launch: Launch<'_>,
    reporter: &dyn Reporter,
) {
    let Ok(log) = NamedTempFile::new() else {
        return;
    };
    let args = [&["--logfile".into(), log.path().into()], args].concat();
    let (again, _) = run_once(suite, &args, launch, reporter);
    let log = fs::read_to_string(log.path()).unwrap_or_default();
    let passed = Vec::from_iter(log.lines().filter_map(|line| line.strip_prefix("ok ")));
    let ignored = log.lines().filter(|it| it.starts_with("ignored")).count();
    // Trust the log file only if the rerun was ambiguous too: the first run may really have quit.
    if again.is_cut_short()
        && again.exit.is_success()
        && first.read.announced == Some((passed.len() + ignored) as u64)
    {
        first.read.finished = true;
        first.read.results.counts.passed = passed.len() as u64;
        first.read.passed = passed.into_iter().map(str::to_owned).collect();
    }
}

/// Terse output writes a character for each result, and a line end only now and then.
fn terse_marks(unfinished_line: &[u8]) -> u64 {
    const LONGEST_ROW: usize = 100;
    let is_a_row = unfinished_line.len() <= LONGEST_ROW
        && unfinished_line.iter().all(|mark| b".iF".contains(mark));
    if is_a_row {
        unfinished_line.len() as u64
    } else {
        0
    }
}
