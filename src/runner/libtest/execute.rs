//! Starts a suite's process, and reads what it prints.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use tempfile::NamedTempFile;

use super::supervise;
use super::watch::Watch;
use crate::parse::BinaryReader;
use crate::process::{ChildExit, Streams, adopt_leaks, interrupted};
use crate::runner::{Event, Execution, Harness, Launch, Output, Reporter, Suite};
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

pub fn test_args(suite: &Suite, launch: Launch<'_>) -> Vec<OsString> {
    let given = suite.libtest_args();
    let Some(tests) = launch.tests else {
        let is_terse = given.has_any(&["--format", "--quiet", "-q"]);
        return match launch.output {
            Output::Named if is_terse => given.spelled_out(),
            _ => suite.test_args.clone(),
        };
    };
    // Rustdoc keeps each doctest's output itself.
    let options = match (launch.output, suite.harness) {
        (Output::Transcribed, Harness::Rustdoc) => vec!["--include-ignored".into()],
        (Output::Transcribed, _) => vec!["--include-ignored".into(), "--nocapture".into()],
        (Output::Uncaptured, Harness::Libtest | Harness::Custom) => given.uncaptured(),
        _ => given.carried_over(),
    };
    let selection = suite.select(tests, suite.listed().unwrap_or_default());
    [options, selection].concat()
}

/// Cargo's command, with these arguments for the tests.
pub fn command(suite: &Suite, test_args: &[OsString]) -> Command {
    let mut command = suite.launcher.command();
    let flag = (suite.harness == Harness::Rustdoc).then_some("--test-args");
    for arg in test_args {
        command.args(flag).arg(arg);
    }
    command
}

/// Runs a suite's command to its end, and keeps hold of the processes that it leaves behind.
pub fn run_tests(
    command: Command,
    streams: Streams,
    timeout: Option<Duration>,
    reporter: &dyn Reporter,
    listen: &mut dyn FnMut(&[u8]) -> bool,
) -> io::Result<ChildExit> {
    adopt_leaks();
    Ok(supervise(command, streams, timeout, reporter, listen)?.0)
}

/// Says so as the suite's last line, and returns the shell's code for it.
pub fn cannot_start(suite: &Suite, error: &io::Error, say: &mut dyn FnMut(&str)) -> ChildExit {
    let program = suite.launcher.program.display();
    say(&format!("cannot start {program}: {error}"));
    ChildExit::Code(126)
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
    let (mut results_so_far, mut ends_green) = (0, false);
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
                if let Some(test) = reader.latest_failure().filter(|it| *it != last_failed) {
                    reporter.report(Event::TestFailed(test));
                    test.clone_into(&mut last_failed);
                }
                ends_green = line.starts_with("test result: ok.") || ends_green && line.is_empty();
                reporter.report(Event::TestLine(line));
            });
            let results = reader.results_seen() + terse_marks(lines.pending());
            let made_progress = results != std::mem::replace(&mut results_so_far, results);
            if made_progress {
                let failed = reader.failures_seen();
                reporter.report(Event::Progress { results, failed });
            }
            watch.tick(&reader, made_progress);
            made_progress
        },
    );
    let was_stopped = matches!(exit, Ok(ChildExit::Interrupted)) && interrupted();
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

pub fn list(suite: &Suite, timeout: Option<Duration>, reporter: &dyn Reporter) -> Vec<String> {
    // What a runner or a constructor says on stderr would run into the names.
    let stdout = || -> io::Result<_> {
        let (file, args) = (NamedTempFile::new()?, suite.libtest_args().listing());
        let (command, streams) = (command(suite, &args), Streams::StdoutTo(file.reopen()?));
        let exit = run_tests(command, streams, timeout, reporter, &mut |_| false)?;
        exit.is_success().then(|| fs::read(&file)).transpose()
    };
    let stdout = stdout().ok().flatten().unwrap_or_default();
    names_in(&String::from_utf8_lossy(&stdout), suite.harness)
}

/// None, if they are not as many as the list's last line says.
fn names_in(listing: &str, harness: Harness) -> Vec<String> {
    let in_a_path = |c: char| c.is_alphanumeric() || "_:#".contains(c);
    let names = listing.lines().filter_map(listed_name);
    let names = Vec::from_iter(names.map(|name| match harness {
        // Anything else was printed in front of it.
        Harness::Libtest => name[name.trim_end_matches(in_a_path).len()..].to_owned(),
        _ => name.to_owned(),
    }));
    let totals = listing.lines().filter(|_| harness == Harness::Libtest);
    match totals.rev().find_map(listed_total) {
        Some(total) if total != names.len() => Vec::new(),
        _ => names,
    }
}

/// From `3 tests, 1 benchmark`.
fn listed_total(line: &str) -> Option<usize> {
    let (tests, rest) = line.split_once(" test")?;
    let (benchmarks, _) = rest.split_once(", ")?.1.split_once(" benchmark")?;
    usize::checked_add(tests.parse().ok()?, benchmarks.parse().ok()?)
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

fn listed_name(line: &str) -> Option<&str> {
    let name = [": test", ": bench", ": benchmark"]
        .iter()
        .find_map(|kind| line.strip_suffix(kind))?;
    // libtest-mimic puts a `[kind]` in front, which is no part of the name.
    let kind_and_name = name
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    Some(kind_and_name.map_or(name, |(_, name)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_past_a_banner_and_only_if_it_adds_up() {
        let names = |listing| names_in(listing, Harness::Libtest);
        let banner = "starting...a::r#in: test\nb: benchmark\n\n1 test, 1 benchmark\n";
        assert_eq!(names(banner), ["a::r#in", "b"]);
        assert!(names("database: test\na: test\n\n1 test, 0 benchmarks\n").is_empty());
    }
}
