//! Runs one test with its stdout and stderr kept apart, and its backtrace on.

use std::io::{self, Read, Seek};

use super::attempt::Attempt;
use super::observer::observe_tests;
use super::{Observer, Settings, Suite};
use crate::model::Failure;
use crate::parse::{BinaryReader, error_in};
use crate::process::{Exit, Heard, Streams, shell_line};
use crate::text::{BoundedText, LineSplitter};

pub struct Apart {
    pub command: String,
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
    pub rerun: String,
    pub failure: Option<Failure>,
    /// With no failure, false means that the test did not run.
    pub passed: bool,
}

/// `all` is the suite's list. The test runs even if it is ignored.
pub fn run_apart(
    suite: &Suite,
    test: &str,
    all: &[String],
    settings: &Settings,
    observer: &mut dyn Observer,
) -> io::Result<Apart> {
    let mut args = suite.select(&[test], all);
    // Rustdoc keeps each doctest's output itself.
    args.extend(
        ["--include-ignored", "--nocapture"]
            .into_iter()
            .take(if suite.is_doctests() { 1 } else { 2 })
            .map(Into::into),
    );
    let mut command = suite.command(&args);
    command.env("RUST_BACKTRACE", "1");
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = format!(
        "cd {} && RUST_BACKTRACE=1 {}",
        shell_line([suite.directory()]),
        shell_line(words)
    );

    let mut file = tempfile::tempfile()?;
    let (mut stdout, mut stderr) = (BoundedText::default(), BoundedText::default());
    let mut lines = LineSplitter::default();
    let exit = observe_tests(
        command,
        Streams::StdoutTo(file.try_clone()?),
        settings.timeout,
        observer,
        &mut |bytes, _| {
            lines.push(bytes, &mut |line| stderr.push_line(line));
            Heard::Chatter
        },
    )?;
    lines.finish(&mut |line| stderr.push_line(line));
    let stderr = stderr.into_string();

    let mut reader = BinaryReader::new(&suite.name, suite.is_doctests());
    let mut on_line = |line: &str| {
        reader.line(line);
        stdout.push_line(line);
    };
    file.rewind()?;
    let mut block = vec![0; 64 * 1024];
    while let length @ 1.. = file.read(&mut block)? {
        lines.push(&block[..length], &mut on_line);
    }
    lines.finish(&mut on_line);

    let mut attempt = Attempt::of(reader.finish(), exit);
    let reported = attempt
        .read
        .results
        .failures
        .iter()
        .find(|failure| failure.test.as_deref() == Some(test));
    let passed = attempt.exit.is_success()
        && attempt.read.finished
        && attempt.read.passed.iter().any(|name| name == test);
    let mut failure = match reported.cloned() {
        Some(reported) if suite.is_doctests() => Some(reported),
        Some(reported) => {
            // The panic went to stderr, and libtest's note on `should_panic` to stdout.
            let notes = reported
                .output
                .lines()
                .skip_while(|line| !line.starts_with("note: "));
            let output = [stderr.as_str()]
                .into_iter()
                .chain(notes)
                .collect::<Vec<_>>()
                .join("\n");
            let error = error_in(Some(test), &output);
            let error = if error.message.is_empty() {
                reported.error.clone()
            } else {
                error
            };
            Some(Failure {
                error,
                output,
                ..reported
            })
        }
        None if attempt.is_cut_short() || !attempt.exit.is_success() => {
            attempt.read.tail.clone_from(&stderr);
            Some(attempt.death(suite, Some(test)))
        }
        None => None,
    };
    suite.annotate(failure.as_mut_slice(), all, settings);
    failure
        .iter_mut()
        .for_each(|failure| settings.workspace.make_portable(failure));
    let rerun = suite.rerun(
        Some(test),
        all,
        &settings.original().args.including_ignored(),
    );
    Ok(Apart {
        command: line,
        exit: attempt.exit,
        stdout: stdout.into_string(),
        stderr,
        rerun,
        failure,
        passed,
    })
}
