//! What JUnit XML and Jenkins' JSON share: test cases of any language, each with its own texts.

mod failure;
mod input;
mod language;

use std::collections::HashMap;

pub use input::{CleanInput, clean};

use super::unnamed::add_unnamed;
use crate::model::{ErrorKind, Failure, Language, Results};
use crate::parse::ignored::name_ignored;

/// A test case that failed, as a report describes it.
#[derive(Debug, Default)]
pub struct Case {
    /// The name of the suite around it.
    pub group: String,
    pub class_name: String,
    pub name: String,
    pub problems: Vec<Problem>,
    pub stdout: String,
    pub stderr: String,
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
pub struct Collector {
    language: Option<Language>,
    results: Results,
    /// For each suite and name, its place among the failures in each group that has it.
    places: HashMap<(String, String), HashMap<String, usize>>,
}

impl Collector {
    pub fn new(language: Option<Language>) -> Self {
        Self {
            language,
            results: Results::default(),
            places: HashMap::new(),
        }
    }

    /// A pass never clears a failure of the same name: in a report, names need not be unique.
    pub fn passed(&mut self) {
        self.results.counts.passed += 1;
    }

    pub fn skipped(&mut self, case: Case, reason: &str) {
        self.results.counts.ignored += 1;
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
        name_ignored(&mut self.results, case.suite(), &case.name, reason);
    }

    pub fn failed(&mut self, case: Case) {
        let mut failure = failure::of(&case, self.language);
        let failures = &mut self.results.failures;
        let key = (failure.suite.clone(), case.name);
        let groups = self.places.entry(key).or_default();
        if groups.len() > usize::from(groups.contains_key(&case.group)) {
            failure.suite = format!("{} {}", case.group, failure.suite);
        }
        let place = *groups.entry(case.group).or_insert(failures.len());
        match failures.get_mut(place) {
            None => failures.push(failure),
            Some(first) if is_check(failure.error.kind) && !is_check(first.error.kind) => {
                failure.suite = std::mem::take(&mut first.suite);
                *first = failure;
            }
            Some(_) => {}
        }
    }

    /// Records failures that a total counts and no case shows.
    pub fn unnamed(&mut self, suite: &str, count: u64) {
        let mut unnamed: Vec<Failure> = Vec::new();
        // Many suites may each claim any number, and memory must not follow their claims.
        let crowded = self.results.failures.len() > 1000;
        let count = if crowded { count.min(1) } else { count };
        let language = self.language.unwrap_or(Language::Other);
        add_unnamed(&mut unnamed, count, language);
        for mut failure in unnamed {
            suite.clone_into(&mut failure.suite);
            self.results.failures.push(failure);
        }
    }

    pub fn finish(self) -> Results {
        self.results
    }
}

/// A failed check outranks any other error of the same test, which could be taken for noise.
fn is_check(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Comparison | ErrorKind::Assertion)
}
