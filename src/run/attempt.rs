//! One process of a suite, and what it printed.

use std::ffi::OsString;
use std::time::Duration;

use super::observer::observe_tests;
use super::suite::Suite;
use super::{Observer, Settings};
use crate::model::{Ending, ErrorKind, Failure, Language};
use crate::parse::{BinaryReader, BinaryResults, error_in};
use crate::process::{Exit, Heard, Streams};
use crate::text::LineSplitter;

/// The shell's code for a program that cannot be executed.
const CANNOT_EXECUTE: Exit = Exit::Code(126);

pub struct Attempt {
    pub read: BinaryResults,
    pub exit: Exit,
    /// Whether the last thing printed was a green result line, whoever printed it.
    ends_green: bool,
}

impl Attempt {
    /// For output that was read in another way.
    pub fn of(read: BinaryResults, exit: Exit) -> Self {
        Self {
            read,
            exit,
            ends_green: false,
        }
    }

    pub fn run(
        suite: &Suite,
        test_args: &[OsString],
        limit: Option<Duration>,
        observer: &mut dyn Observer,
    ) -> Self {
        let mut reader = BinaryReader::new(&suite.name, suite.is_doctests());
        let mut lines = LineSplitter::default();
        let mut results_so_far = 0;
        let mut ends_green = false;
        let command = suite.command(test_args);
        let program = command.get_program().display().to_string();
        let exit = observe_tests(
            command,
            Streams::Merged,
            limit,
            observer,
            &mut |bytes, observer| {
                lines.push(bytes, &mut |line| {
                    reader.line(line);
                    ends_green =
                        line.starts_with("test result: ok.") || ends_green && line.is_empty();
                    observer.test_line(line);
                });
                let results = reader.results_seen() + terse_marks(lines.pending());
                if results == std::mem::replace(&mut results_so_far, results) {
                    return Heard::Chatter;
                }
                observer.progress(results, reader.failures_seen());
                Heard::Progress
            },
        );
        let mut last_line = |line: &str| {
            reader.line(line);
            observer.test_line(line);
        };
        lines.finish(&mut last_line);
        let exit = exit.unwrap_or_else(|error| {
            last_line(&format!("cannot start {program}: {error}"));
            CANNOT_EXECUTE
        });
        Self {
            read: reader.finish(),
            ends_green,
            exit,
        }
    }

    /// Whether tests were announced, and the process ended before it summed them up.
    pub fn is_cut_short(&self) -> bool {
        self.read.announced.is_some() && !self.read.finished
    }

    /// Whether every announced test passed or was ignored, and only the result line is missing.
    pub fn lacks_only_its_last_line(&self) -> bool {
        let counts = self.read.results.counts;
        self.exit.is_success() && self.read.announced == Some(counts.passed + counts.ignored)
    }

    /// A test's child can announce as many tests as the suite has. If only one of the two then
    /// prints a result line, the output cannot tell which. Libtest's log file can, as no child
    /// writes to it.
    pub fn settle_whose_result_line(
        &mut self,
        suite: &Suite,
        limit: Option<Duration>,
        observer: &mut dyn Observer,
    ) {
        if !(self.is_cut_short() && self.ends_green && self.exit.is_success()) {
            return;
        }
        let Ok(log) = tempfile::NamedTempFile::new() else {
            return;
        };
        let args = [&["--logfile".into(), log.path().into()], suite.test_args()].concat();
        let again = Self::run(suite, &args, limit, observer);
        let log = std::fs::read_to_string(log.path()).unwrap_or_default();
        let passed: Vec<_> = log
            .lines()
            .filter_map(|line| line.strip_prefix("ok "))
            .collect();
        let ignored = log
            .lines()
            .filter(|line| line.starts_with("ignored"))
            .count();
        // The doubt must have come back, or the first run may really have quit.
        if again.is_cut_short()
            && again.exit.is_success()
            && self.read.announced == Some((passed.len() + ignored) as u64)
        {
            self.read.finished = true;
            self.read.results.counts.passed = passed.len() as u64;
            self.read.passed = passed.into_iter().map(str::to_owned).collect();
        }
    }

    /// The names of the tests that have a result.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let results = &self.read.results;
        let failed = results
            .failures
            .iter()
            .filter_map(|failure| failure.test.as_ref());
        self.read
            .passed
            .iter()
            .chain(failed)
            .chain(results.ignored.iter().map(|ignored| &ignored.test))
    }

    /// The end of the process, as the failure of one test or of the suite.
    pub fn death(&self, suite: &Suite, test: Option<&str>) -> Failure {
        let exit = &self.exit;
        let (ending, how) = match exit {
            Exit::Crash(_) => (Ending::Crashed, format!("the process crashed ({exit})")),
            Exit::TimedOut(_) => (Ending::TimedOut, format!("timed out: {exit}")),
            _ if self.is_cut_short() => (
                Ending::Exited,
                format!("the process quit before its tests had ended ({exit})"),
            ),
            _ => (Ending::Exited, format!("the process failed ({exit})")),
        };
        let mut error = error_in(test, &self.read.tail);
        if ending == Ending::TimedOut {
            // What a test printed before it hung did not end it.
            error = Default::default();
        }
        if ending == Ending::Exited && self.is_cut_short() {
            // Nothing says that the last error printed is why the test quit.
            error.trusted.clear();
        }
        error.message = match error.kind {
            ErrorKind::Absent => how,
            _ => format!("{}\n{how}", error.message),
        };
        Failure {
            suite: suite.name.clone(),
            test: test.map(str::to_owned),
            language: Some(Language::Rust),
            ending,
            exit_code: exit.code(),
            error,
            output: self.read.tail.clone(),
            ..Failure::default()
        }
    }
}

/// The names of the tests that the suite runs, or none if it does not list them as libtest does.
pub fn list(suite: &Suite, settings: &Settings, observer: &mut dyn Observer) -> Vec<String> {
    let mut names = Vec::new();
    let mut lines = LineSplitter::default();
    let command = suite.command(&suite.libtest_args().listing());
    let exit = observe_tests(
        command,
        Streams::Merged,
        settings.timeout,
        observer,
        &mut |bytes, _| {
            lines.push(bytes, &mut |line| {
                names.extend(listed_name(line).map(str::to_owned))
            });
            Heard::Chatter
        },
    );
    if exit.is_ok_and(|exit| exit.is_success()) {
        names
    } else {
        Vec::new()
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
