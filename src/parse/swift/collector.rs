//! The failures of both runners, in the order that they were first seen.

use crate::model::{Ending, Failure, Language, Results};
use crate::parse::ignored::add_ignored;
use crate::parse::{own_error, unnamed::add_unnamed};
use crate::text::{BoundedText, shell_line};

#[derive(Default)]
pub struct Collector {
    pub entries: Vec<Entry>,
    results: Results,
}

#[derive(Default)]
pub struct Entry {
    pub suite: String,
    pub test: Option<String>,
    pub ending: Ending,
    /// The runner's lines about the test's issues, apart from what the test printed.
    pub issues: BoundedText,
    pub printed: BoundedText,
    /// What selects the test in `swift test --filter`.
    pub filter: Option<String>,
    /// It passed on a later attempt, or proved to be part of another entry.
    pub is_void: bool,
}

impl Entry {
    pub fn record(&mut self, line: &str) {
        self.issues.push_line(line);
    }

    fn into_failure(self) -> Failure {
        let issues = self.issues.into_string();
        let mut error = own_error::swift(&issues);
        if error.message.is_empty() {
            issues.trim().clone_into(&mut error.message);
        }
        let rerun = |filter: String| shell_line(["swift", "test", "--filter", &filter]);
        Failure {
            suite: self.suite.into(),
            test: self.test,
            language: Some(Language::Swift),
            ending: self.ending,
            error,
            output: self.printed.into_string() + &issues,
            rerun: self.filter.map(rerun),
            ..Failure::default()
        }
    }
}

impl Collector {
    pub fn add(&mut self, suite: &str, test: Option<&str>, ending: Ending) -> &mut Entry {
        let index = self.entries.len();
        self.entries.push(Entry {
            suite: suite.to_owned(),
            test: test.map(str::to_owned),
            ending,
            ..Entry::default()
        });
        &mut self.entries[index]
    }

    pub fn pass(&mut self) {
        self.results.counts.passed += 1;
    }

    pub fn skip(&mut self, suite: &str, test: &str, reason: Option<&str>) {
        add_ignored(&mut self.results, suite, test, reason);
    }

    pub fn add_loose_end(&mut self, reason: &str) {
        self.results.add_loose_end(reason);
    }

    pub fn has_failure(&self) -> bool {
        self.entries.iter().any(|entry| !entry.is_void)
    }

    pub fn has_crash(&self) -> bool {
        (self.entries.iter()).any(|entry| entry.ending == Ending::Crashed && !entry.is_void)
    }

    /// A red run has at least one failure, and a short list lacks at least one.
    pub fn finish(mut self, is_red: bool, is_short: bool) -> Results {
        let entries = self.entries.into_iter().filter(|entry| !entry.is_void);
        let failures = &mut self.results.failures;
        failures.extend(entries.map(Entry::into_failure));
        let counted = (failures.len() as u64 + u64::from(is_short)).max(is_red.into());
        add_unnamed(failures, counted, Language::Swift);
        self.results
    }
}
