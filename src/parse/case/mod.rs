//! What JUnit XML and Jenkins' JSON share: test cases of any language, each with its own texts.

mod failure;
mod input;
mod language;

use std::collections::HashMap;

use indexmap::IndexMap;
pub use input::{CleanInput, clean};

use super::repeats::outranks;
use super::unnamed::add_unnamed;
use crate::model::{Failure, Language, Results};
use crate::parse::ignored::add_ignored;

/// A test case, as a report describes it.
#[derive(Debug, Default)]
pub struct Case {
    /// The name of the suite around it.
    pub group: String,
    pub class_name: String,
    pub name: String,
    pub problems: Vec<Problem>,
    pub stdout: String,
    pub stderr: String,
    pub seconds: Option<f64>,
    pub is_skipped: bool,
    /// The first attempt that failed, if a later one passed.
    pub retried: Option<Box<Case>>,
}

/// One failure or error of a case.
#[derive(Debug, Default)]
pub struct Problem {
    /// An exception's type, or the runner's word for the ending.
    pub kind: String,
    pub message: String,
    pub body: String,
}

impl Case {
    fn suite(&self) -> &str {
        match self.class_name.as_str() {
            "" => &self.group,
            class_name => class_name,
        }
    }
}

/// Gathers a report's results, with each failing test once.
#[derive(Default)]
pub struct Collector {
    language: Option<Language>,
    /// All but the failures.
    results: Results,
    /// By suite and name. One with no name has a number instead.
    failures: IndexMap<(String, String, Option<usize>), Failure>,
    /// The group in which each suite and name first failed. A namesake's suite gets its group's name.
    first_groups: HashMap<(String, String), String>,
}

impl Collector {
    pub fn new(language: Option<Language>) -> Self {
        Self {
            language,
            ..Self::default()
        }
    }

    /// A pass never clears a failure of the same name: in a report, names need not be unique.
    pub fn passed(&mut self) {
        self.results.counts.passed += 1;
    }

    pub fn retried(&mut self, attempt: &Case) {
        self.results
            .retried
            .push(failure::new(attempt, self.language));
    }

    pub fn skipped(&mut self, case: Case, reason: &str) {
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
        add_ignored(&mut self.results, case.suite(), &case.name, reason);
    }

    pub fn failed(&mut self, case: Case) {
        let mut failure = failure::new(&case, self.language);
        let test = (failure.suite.to_string(), case.name.clone());
        if *self.first_groups.entry(test).or_insert(case.group.clone()) != case.group {
            failure.suite = format!("{} {}", case.group, failure.suite).into();
        }
        let key = (failure.suite.to_string(), case.name, None);
        let first = self.failures.get(&key);
        if first.is_none_or(|first| outranks(&failure, first)) {
            self.failures.insert(key, failure);
        }
    }

    /// Records failures that a total counts and no case shows.
    pub fn unnamed(&mut self, suite: &str, count: u64) {
        let mut unnamed: Vec<Failure> = Vec::new();
        // Many suites may each claim any number, and memory must not follow their claims.
        let crowded = self.failures.len() > 1000;
        let count = if crowded { count.min(1) } else { count };
        let language = self.language.unwrap_or(Language::Other);
        add_unnamed(&mut unnamed, count, language);
        for mut failure in unnamed {
            failure.suite = suite.into();
            let key = (String::new(), String::new(), Some(self.failures.len()));
            self.failures.insert(key, failure);
        }
    }

    pub fn finish(mut self) -> Results {
        self.results.failures = self.failures.into_values().collect();
        self.results
    }
}
