//! Runs one test with its stdout and stderr kept apart, and its backtrace on.

use std::io::{self, Read, Seek};

use super::command::{cannot_start, command, run_tests, test_args};
use super::launch::{Execution, Launch};
use crate::model::Transcript;
use crate::parse::{BinaryReader, error_in};
use crate::process::Streams;
use crate::runner::{Harness, Reporter, Suite};
use crate::text::{BoundedText, LineSplitter, shell_line};

pub fn execute(suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
    let mut command = command(suite, &test_args(suite, launch));
    command.env("RUST_BACKTRACE", "1");
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let directory = shell_line([&suite.launcher.directory]);
    let line = format!("cd {directory} && RUST_BACKTRACE=1 {}", shell_line(words));

    let is_rustdoc = suite.harness == Harness::Rustdoc;
    let mut reader = BinaryReader::new(&suite.name, is_rustdoc);
    let (mut stdout, mut stderr) = (BoundedText::default(), BoundedText::default());
    let run = || -> io::Result<_> {
        let (mut file, mut lines) = (tempfile::tempfile()?, LineSplitter::default());
        let streams = Streams::StdoutTo(file.try_clone()?);
        let exit = run_tests(command, streams, launch.timeout, reporter, &mut |bytes| {
            lines.push(bytes, &mut |line| stderr.push_line(line));
            false
        })?;
        lines.finish(&mut |line| stderr.push_line(line));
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
        Ok(exit)
    };
    let exit = { run }()
        .unwrap_or_else(|error| cannot_start(suite, &error, &mut |line| stderr.push_line(line)));
    let stderr = stderr.into_string();

    let mut read = reader.finish();
    for failure in read.results.failures.iter_mut().filter(|_| !is_rustdoc) {
        // The panic went to stderr, and libtest's note on `should_panic` to stdout.
        let lines = failure.output.lines();
        let notes = lines.skip_while(|line| !line.starts_with("note: "));
        failure.output = Vec::from_iter([stderr.as_str()].into_iter().chain(notes)).join("\n");
        let error = error_in(failure.test.as_deref(), &failure.output);
        if !error.message.is_empty() {
            failure.error = error;
        }
    }
    // However the process ends, there is only one test to blame.
    read.running = launch.tests.and_then(<[_]>::first).map(|&it| it.into());
    read.tail.clone_from(&stderr);
    let transcript = Transcript {
        command: line,
        exit_code: exit.code(),
        stdout: stdout.into_string(),
        stderr,
    };
    Execution {
        read,
        exit,
        unfinished: Vec::new(),
        seconds: Default::default(),
        transcript: Some(transcript),
    }
}
