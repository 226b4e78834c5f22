//! One test binary in a log: what it printed, and what cargo said of it.

use super::line::{Heading, is_of_a_build};
use super::strays;
use crate::model::{DoctestName, Ending, Failure, Language, OwnError, Results};
use crate::parse::fatal::{failed_step, fatal_report, sanitizer};
use crate::parse::libtest::{
    BinaryReader, BinaryResults, Stage, has_panic_in_main, has_unread_tests, name_suite,
    panicking_test, stray_failures,
};
use crate::parse::own_error::{dying_error_in, is_last_words};
use crate::text::{BoundedText, contains_any, starts_with_any};

/// A sanitizer reports at once after the result line, under a rule and some blank lines.
const SANITIZER_LINES: usize = 5;

const SHELL_OBITUARIES: [&str; 4] = [
    "Segmentation fault",
    "Aborted (core dumped)",
    "Illegal instruction",
    "Bus error",
];

/// What follows a binary's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    NextBinary,
    Log,
    /// The end of lines that a person chose, to show a failure.
    Excerpt,
}

/// The last line under a heading that has no suite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum LastLine {
    #[default]
    Other,
    /// As criterion or cucumber ends.
    Result,
    /// As `--list` ends.
    Total,
    Error,
}

#[derive(Debug, Default)]
pub struct Binary {
    pub heading: Option<Heading>,
    pub reader: BinaryReader,
    /// Whether cargo said that it failed.
    pub blamed: bool,
    /// The arguments that cargo says will run it again.
    pub hint: Option<String>,
    /// Cargo's description of its exit status. Cargo gives none for libtest's usual 101.
    pub exit: Option<String>,
    pub is_announced: bool,
    lines_after_result: usize,
    /// Whether a sanitizer reported as it exited.
    has_finding: bool,
    pub names_a_test: bool,
    last_line: LastLine,
    /// Whether a build has begun under its heading, which is most likely the next command's.
    pub is_past: bool,
    /// What follows the result line, from the first panic of a test's thread on.
    late_panics: Option<BoundedText>,
}

impl Binary {
    /// Notes a line that follows the suite's result line.
    pub fn after_result(&mut self, line: &str) {
        if self.lines_after_result < SANITIZER_LINES {
            self.lines_after_result += 1;
            self.has_finding |= sanitizer::is_verdict(line);
        }
        if panicking_test(line).is_some() {
            self.late_panics.get_or_insert_default();
        }
        if let Some(text) = &mut self.late_panics {
            text.push_line(line);
        }
    }

    /// Notes a line that follows its heading, while it has no suite.
    pub fn under_heading(&mut self, line: &str) {
        self.is_past |= is_of_a_build(line);
        // Rustdoc says this after its list too.
        if self.is_past || line.trim().is_empty() || line.starts_with("all doctests ran in ") {
            return;
        }
        self.last_line = if line == "Success" || contains_any(line, &[" step (", " steps ("]) {
            LastLine::Result
        } else if is_total_of_a_list(line) {
            LastLine::Total
        } else if line.starts_with("error: ") {
            LastLine::Error
        } else {
            LastLine::Other
        };
    }

    /// Whether it only listed its tests.
    pub fn is_a_list(&self) -> bool {
        self.is_bare_heading() && self.last_line == LastLine::Total
    }

    /// Whether cargo has started it, and nothing shows that it ended. Cargo says nothing when a
    /// binary passes, so only the next heading of the same command does, or the binary's own words.
    pub fn is_open(&self, end: End, has_an_earlier_suite: bool) -> bool {
        if !self.is_bare_heading() || end == End::NextBinary && !self.is_past {
            return false;
        }
        match self.last_line {
            LastLine::Result | LastLine::Total => false,
            LastLine::Error => true,
            LastLine::Other => !has_an_earlier_suite,
        }
    }

    /// Whether cargo has started it, and it has not spoken as libtest does.
    pub fn is_bare_heading(&self) -> bool {
        self.heading.is_some() && self.reader.stage() == Stage::Idle
    }

    /// `owed` says that an earlier binary failed without a word from cargo: old versions say it
    /// once, after the last binary. `is_open` is what [`Self::is_open`] said. `is_expected` tells a
    /// panic outside every suite that may be that of a test which passed by panicking.
    pub fn finish(
        self,
        owed: bool,
        end: End,
        is_open: bool,
        is_expected: &dyn Fn(&Failure) -> bool,
    ) -> Results {
        let at_end = end != End::NextBinary;
        let is_unannounced = self.reader.stage() == Stage::Unannounced;
        let has_suite = self.reader.stage() != Stage::Idle;
        let outcome = self.reader.into_outcome();
        let mut own = outcome.own;
        let mut results = std::mem::take(&mut own.results);
        // Any program may panic, and so may a test that then passes.
        let is_tests = has_suite || self.heading.is_some() || end == End::Excerpt;
        let shows_a_failure = !own.finished && (self.blamed || at_end && is_tests);
        // A program with no harness fails on its main thread, and its others are no tests.
        let is_program = !has_suite && self.heading.is_some() && has_panic_in_main(&own.tail);
        let may_name = shows_a_failure
            && !is_program
            && (own.running.is_some() || !has_unread_tests(&own.tail));
        let has_died = strays::take(
            &mut own,
            &mut results.failures,
            may_name,
            self.exit.is_some(),
        );
        if !has_suite && !self.blamed && self.heading.is_some() {
            results.failures.retain(|panic| !is_expected(panic));
        }
        let stopped_short = own.announced.is_some() && !own.finished;
        let blame_is_anothers = owed && (own.finished || own.tail.is_empty());
        let has_failed_steps = || own.announced.is_none() && failed_step(&own.tail).is_some();
        let ends_in_crash =
            has_suite && !own.finished && self.exit.is_none() && shows_a_crash(&own.tail);
        let died = if has_died || ends_in_crash || self.has_finding || has_failed_steps() {
            true
        } else if self.exit.is_some() {
            results.failures.is_empty()
                || !own.finished
                || self.exit.as_deref().is_some_and(is_crash)
        } else if stopped_short {
            // A log that is cut after some failures is red already, and shows no death.
            let is_cut = (at_end || self.blamed) && own.running.is_none();
            !is_cut || results.failures.is_empty()
        } else {
            self.blamed && results.failures.is_empty() && !blame_is_anothers
        };
        if let Some(heading) = &self.heading
            && is_open
            && !self.blamed
        {
            results.add_loose_end(no_result(heading));
        } else if is_unannounced {
            results.add_loose_end("a suite of `cargo test` has no result line");
        }
        if died {
            results
                .failures
                .retain(|failure| failure.test.is_none() || failure.test != own.running);
            results
                .failures
                .push(death(own, self.exit.as_deref(), self.blamed));
        }
        // The result line was that of another run, as in a report of what used to work.
        if let Some(text) = self.late_panics
            && results.failures.is_empty()
        {
            results.failures = stray_failures(&text.into_string());
            results.failures.retain(|panic| !is_expected(panic));
        }
        if self.exit.is_none() || self.heading.is_none() {
            results.extend(outcome.inner);
        }

        let hint = self.hint.as_deref().and_then(shlex::split);
        name_suite(&mut results, &suite_name(self.heading, hint.as_deref()));
        if let Some(hint) = hint {
            for failure in &mut results.failures {
                failure.rerun = rerun(&hint, failure.test.as_deref());
                failure.rerun_prefix = failure.test.as_ref().and_then(|_| rerun_prefix(&hint));
            }
        }
        results
    }
}

pub fn no_result(heading: &Heading) -> String {
    format!("the output stops before {} has a result", heading.suite)
}

/// Such as `2 tests, 0 benchmarks`.
fn is_total_of_a_list(line: &str) -> bool {
    let is_count_of = |part: &str, noun: &str| {
        let count = part.trim_end_matches('s').strip_suffix(noun);
        count.is_some_and(|count| count.parse::<u64>().is_ok())
    };
    line.split_once(", ").is_some_and(|(tests, benchmarks)| {
        is_count_of(tests, " test") && is_count_of(benchmarks, " benchmark")
    })
}

fn is_crash(exit: &str) -> bool {
    exit.starts_with("signal") || exit.starts_with("exit code: 0xc")
}

/// Whether its last line is a dying process's, or what a shell says of one.
fn shows_a_crash(output: &str) -> bool {
    let last = output.lines().rfind(|line| !line.trim().is_empty());
    last.is_some_and(|line| is_last_words(line) || starts_with_any(line, &SHELL_OBITUARIES))
}

fn death(binary: BinaryResults, exit: Option<&str>, blamed: bool) -> Failure {
    let mut error = dying_error_in(binary.running.as_deref(), &binary.tail);
    let aborted = binary.tail.lines().any(is_last_words) || shows_a_crash(&binary.tail);
    // With no test named, a panic in the output may be any test's, and need not have been fatal.
    if binary.announced.is_some() && binary.running.is_none() && !aborted {
        error = OwnError::default();
    }
    // Tests ran, in lines that could not be read. One's error does not explain the others.
    if binary.running.is_none() && has_unread_tests(&binary.tail) {
        error.trusted.clear();
    }
    if let Some(own) = fatal_report(&binary.tail) {
        error = own;
    }
    if error.message.is_empty() {
        error.message = match exit {
            Some(exit) => exit,
            None if blamed => "the binary failed without naming a test",
            None => "the output stops before the suite's result line",
        }
        .to_owned();
    }
    let crashed = exit.map_or(aborted, is_crash);
    Failure {
        stable_name: (binary.running.as_deref())
            .and_then(|name| Some(DoctestName::parse(name)?.item.to_owned())),
        test: binary.running,
        language: Some(Language::Rust),
        ending: if crashed {
            Ending::Crashed
        } else {
            Ending::Exited
        },
        error,
        output: binary.tail,
        ..Failure::default()
    }
}

fn suite_name(heading: Option<Heading>, hint: Option<&[String]>) -> String {
    let hint = hint.unwrap_or_default();
    let Some(Heading { suite, .. }) = heading else {
        let words: Vec<_> = hint
            .iter()
            .filter(|word| *word != "-p")
            .map(|word| word.trim_start_matches('-'))
            .collect();
        return words.join(" ");
    };
    match hint {
        // The other headings name their crate already.
        [flag, package, ..] if flag == "-p" && !suite.contains(' ') => format!("{package} {suite}"),
        _ => suite,
    }
}

/// A doctest cannot be named exactly.
fn rerun_prefix(hint: &[String]) -> Option<String> {
    if hint.iter().any(|word| word == "--doc") {
        return None;
    }
    Some(rerun(hint, None)? + " -- --exact")
}

fn rerun(hint: &[String], test: Option<&str>) -> Option<String> {
    let mut words = vec!["cargo", "test"];
    words.extend(hint.iter().map(String::as_str));
    match test {
        // rustdoc splits its arguments at spaces, so a doctest is chosen by its item or its file.
        Some(test) if hint.iter().any(|word| word == "--doc") => {
            let place = DoctestName::without_line(test);
            let filter = place.split(' ').rfind(|word| !matches!(*word, "" | "-"));
            words.extend(filter.into_iter().flat_map(|filter| ["--", filter]));
        }
        Some(test) => words.extend(["--", "--exact", test]),
        None => {}
    }
    shlex::try_join(words).ok()
}
