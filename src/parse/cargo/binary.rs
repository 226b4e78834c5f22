//! One test binary in a log: what it printed, and what cargo said of it.

use super::line::Heading;
use crate::model::{DoctestName, Ending, Failure, Language, OwnError, Results};
use crate::parse::libtest::{BinaryReader, BinaryResults, name_suite};
use crate::parse::own_error::{error_in, is_last_words};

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
}

impl Binary {
    /// `owed` says that an earlier binary failed without a word from cargo: old versions say it
    /// once, after the last binary. `at_end` says that the log stops here.
    pub fn finish(self, owed: bool, at_end: bool) -> Results {
        let outcome = self.reader.into_outcome();
        let mut own = outcome.own;
        let mut results = std::mem::take(&mut own.results);
        let stopped_short = own.announced.is_some() && !own.finished;
        let blame_is_anothers = owed && (own.finished || own.tail.is_empty());
        let died = if self.exit.is_some() {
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
        if died {
            results
                .failures
                .retain(|failure| failure.test.is_none() || failure.test != own.running);
            results
                .failures
                .push(death(own, self.exit.as_deref(), self.blamed));
        }
        if self.exit.is_none() || self.heading.is_none() {
            results.extend(outcome.inner);
        }

        let hint = self.hint.as_deref().and_then(shlex::split);
        name_suite(&mut results, &suite_name(self.heading, hint.as_deref()));
        if let Some(hint) = hint {
            for failure in &mut results.failures {
                failure.rerun = rerun(&hint, failure.test.as_deref());
            }
        }
        results
    }
}

fn is_crash(exit: &str) -> bool {
    exit.starts_with("signal") || exit.starts_with("exit code: 0xc")
}

fn death(binary: BinaryResults, exit: Option<&str>, blamed: bool) -> Failure {
    let mut error = error_in(binary.running.as_deref(), &binary.tail);
    let aborted = binary.tail.lines().any(is_last_words);
    // With no test named, a panic in the output may be any test's, and need not have been fatal.
    if binary.announced.is_some() && binary.running.is_none() && !aborted {
        error = OwnError::default();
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
