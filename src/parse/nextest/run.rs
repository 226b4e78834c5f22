//! The results of one `cargo nextest run`, from its status lines.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::attempt::FailedTry;
use super::line::{Status, StatusKind, Summary};
use crate::model::{Ending, Failure, Language, OwnError, Results};
use crate::parse::ignored::add_ignored;
use crate::parse::libtest::{panicking_test, panicking_thread};
use crate::parse::unnamed::add_unnamed;
use crate::text::BoundedText;

/// How many of the latest failures are searched for a test whose binary is not named.
const MAX_SEARCHED: usize = 100;

#[derive(Debug, Default)]
pub struct Run {
    /// Whether the log holds its first line.
    pub announced: bool,
    pub summary: Option<Summary>,
    /// Whether nextest closed it with an error.
    pub is_red: bool,
    tests: IndexMap<(String, Option<String>), Test>,
    /// The test that the last status line was about, if it failed.
    current: Option<usize>,
    has_status: bool,
    /// Output that came before any result: it is uncaptured, or the log's start is cut off.
    early: Option<BoundedText>,
    /// The test that such output was last given to.
    adopter: Option<usize>,
    /// Whether such output showed a pass, so that a panic in it was expected.
    has_passed: bool,
    results: Results,
}

/// A test that failed at least once.
#[derive(Debug, Default)]
struct Test {
    attempt: FailedTry,
    recovered: bool,
    /// Whether the list under the summary names it.
    listed: bool,
    /// Whether the output is an earlier attempt's, or is about to be shown again.
    is_stale: bool,
}

impl Run {
    pub fn status(&mut self, status: &Status<'_>) {
        let is_closing = self.summary.is_some();
        if !std::mem::replace(&mut self.has_status, true) {
            self.adopt_early_output();
        }
        self.current = None;
        match status.verdict {
            StatusKind::Pending => {}
            StatusKind::Started => self.early = Some(BoundedText::default()),
            StatusKind::Passed => self.results.counts.passed += 1,
            StatusKind::Recovered => {
                self.results.counts.passed += 1;
                if let Some(test) = self.tests.get_mut(&key(status.binary, status.test)) {
                    test.recovered = true;
                }
            }
            StatusKind::Skipped => {
                let test = status.test.unwrap_or_default();
                add_ignored(&mut self.results, status.binary, test, None);
            }
            StatusKind::Failed(_) | StatusKind::FlakyFailure => {
                let place = self.place(status.binary, status.test);
                let test = &mut self.tests[place];
                (test.recovered, test.listed, test.is_stale) = (false, is_closing, true);
                status.label.clone_into(&mut test.attempt.label);
                if let StatusKind::Failed(ending) = status.verdict {
                    test.attempt.ending = ending;
                    self.current = Some(place);
                }
                if !is_closing {
                    test.attempt.output = self.early.take().unwrap_or_default();
                }
            }
        }
    }

    /// Gives output whose status line was cut off to the test that failed in it.
    fn adopt_early_output(&mut self) {
        let text = self.early.take().unwrap_or_default().into_string();
        let failed = |line| {
            let label = str::trim(line).strip_prefix("test ")?;
            label.strip_suffix(" ... FAILED")?.split(' ').next()
        };
        self.has_passed |= text.contains("test result: ok. ");
        let panicked = || {
            let lines = || text.lines().map(str::trim_start);
            // With no test named so far, any thread's name is the best there is.
            let any = || {
                lines()
                    .find_map(panicking_thread)
                    .filter(|_| self.adopter.is_none())
            };
            let name = lines().find_map(panicking_test).or_else(any);
            name.filter(|_| !self.has_passed)
        };
        if let Some(name) = text.lines().find_map(failed).or_else(panicked) {
            let mut recent = self.tests.keys().enumerate().rev().take(MAX_SEARCHED);
            let known = recent.find_map(|(at, it)| (it.1.as_deref() == Some(name)).then_some(at));
            let place = known.unwrap_or_else(|| self.place("", Some(name)));
            if self.tests[place].attempt.label.is_empty() {
                "FAIL".clone_into(&mut self.tests[place].attempt.label);
            }
            self.adopter = Some(place);
        }
        if let Some(place) = self.adopter {
            self.tests[place].attempt.output.push(&text);
        }
    }

    /// The next excerpt's output has no status line, until it shows one.
    pub fn end_excerpt(&mut self) {
        if !self.has_status {
            self.adopt_early_output();
        }
        (self.has_status, self.has_passed) = (false, false);
        self.adopter = self.current.take();
    }

    /// Notes what Windows said of the test that has just aborted. Returns whether one has.
    pub fn aborted_with(&mut self, code: &str) -> bool {
        let attempt = self.current.map(|place| &mut self.tests[place].attempt);
        let crashed = attempt.filter(|it| it.ending == Ending::Crashed);
        crashed.map(|it| it.code = Some(code.to_owned())).is_some()
    }

    fn place(&mut self, binary: &str, test: Option<&str>) -> usize {
        if let Some(adopted) = self.tests.get_index_of(&key("", test)) {
            // It stays apart if this test is known already.
            let _ = self.tests.replace_index(adopted, key(binary, test));
        }
        let entry = self.tests.entry(key(binary, test));
        let place = entry.index();
        let attempt = &mut entry.or_default().attempt;
        (attempt.binary, attempt.test) = key(binary, test);
        place
    }

    /// Starts a section of captured output. Old versions say whose it is.
    pub fn section(&mut self, owner: Option<(&str, &str)>) {
        match owner {
            Some((binary, test)) if !self.has_status => {
                let place = self.place(binary, Some(test));
                "FAIL".clone_into(&mut self.tests[place].attempt.label);
                self.current = Some(place);
            }
            Some((binary, test)) => {
                let place = self.tests.get_index_of(&key(binary, Some(test)));
                self.current = place.or(self.current);
            }
            None if !self.has_status => {
                self.adopt_early_output();
                self.early = Some(BoundedText::default());
            }
            None => {}
        }
        if let Some(test) = self.current.map(|place| &mut self.tests[place])
            && std::mem::take(&mut test.is_stale)
        {
            test.attempt.output = BoundedText::default();
        }
    }

    pub fn output(&mut self, line: &str) {
        match (self.current, &mut self.early) {
            (Some(place), _) => self.tests[place].attempt.output.push_line(line),
            (None, Some(early)) => early.push_line(line),
            (None, None) => {}
        }
    }

    pub fn finish(mut self) -> Results {
        if !self.has_status {
            self.adopt_early_output();
        }
        let mut results = self.results;
        let mut seen = HashSet::new();
        results
            .ignored
            .retain(|it| seen.insert((it.suite.clone(), it.test.clone())));
        results.counts.ignored = results.ignored.len() as u64;
        let recovered = self.tests.extract_if(.., |_, test| test.recovered);
        results.retried = recovered
            .map(|(_, test)| test.attempt.into_failure())
            .collect();

        let mut counted = u64::from(self.is_red);
        match self.summary {
            Some(summary) if summary.counts_tests => {
                (results.counts.passed, results.counts.ignored) = (summary.passed, summary.skipped);
                counted = counted.max(summary.failed);
                // A complete closing list shows any other status line to be a test's output.
                let listed = self.tests.values().filter(|test| test.listed).count() as u64;
                if listed == counted && (self.announced || listed > 0) {
                    self.tests.retain(|_, test| test.listed);
                }
            }
            Some(summary) => {
                counted = counted.max(summary.failed.min(1));
                if self.tests.values().any(|test| test.listed) {
                    self.tests.retain(|_, test| test.listed);
                }
            }
            None => {}
        }
        let attempts = self.tests.into_values().map(|test| test.attempt);
        results.failures = attempts.map(FailedTry::into_failure).collect();
        add_unnamed(&mut results.failures, counted, Language::Rust);
        if results.failures.is_empty() && self.announced && self.summary.is_none() {
            results
                .failures
                .push(stopped("the output stops before the run's summary"));
        } else if self.summary.is_none() {
            results.add_loose_end("a run of nextest has no summary");
        } else if self.summary.is_some_and(|summary| summary.is_partial) {
            results.add_loose_end("nextest stopped before it had run every test");
        }
        results
    }
}

fn key(binary: &str, test: Option<&str>) -> (String, Option<String>) {
    (binary.to_owned(), test.map(str::to_owned))
}

/// The failure of a run that gave no verdict on its tests.
pub fn stopped(message: &str) -> Failure {
    Failure {
        suite: "nextest".into(),
        language: Some(Language::Rust),
        ending: Ending::Exited,
        error: OwnError {
            message: message.to_owned(),
            ..OwnError::default()
        },
        ..Failure::default()
    }
}
