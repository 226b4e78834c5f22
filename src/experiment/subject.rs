//! A failure under investigation, and how to recognise it in another run.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::bench::Built;
use super::changed_lines::ChangedLines;
use crate::classify::signature_text;
use crate::diagnose::{Facts, Match, Seen};
use crate::model::{Ending, Failure};
use crate::process;
use crate::run::{Build, Suite, SuiteResults};

pub struct Subject<'a> {
    pub failure: &'a Failure,
    likeness: String,
    pub facts: Facts,
    pub changed_lines: ChangedLines,
    /// Where the line that failed was at the base, if that is known.
    pub lines_at_base: Option<Range<u32>>,
}

impl<'a> Subject<'a> {
    pub fn new(failure: &'a Failure, facts: Facts) -> Self {
        Self {
            failure,
            likeness: signature_text(failure),
            facts,
            changed_lines: ChangedLines::default(),
            lines_at_base: None,
        }
    }

    fn compare(&self, other: &Failure) -> Match {
        let place = |failure: &Failure| (failure.ending, failure.site().cloned());
        if signature_text(other) == self.likeness {
            Match::Same
        } else if place(other) == place(self.failure) {
            Match::SamePlace
        } else {
            Match::Different
        }
    }

    /// Only the test's own result counts: a run in which it has none shows nothing.
    pub fn seen_in(&self, run: &Lookup<'_>) -> Seen {
        let key = stable_test(self.failure);
        if let Some(failure) = run.failures.get(&key) {
            return match self.compare(failure) {
                // Errors are printed last, so a stopped run may not have got to this one.
                Match::Different if !run.results.is_complete => stopped(),
                found => Seen::Failed(found),
            };
        }
        match key {
            Some(test) if run.passed.contains(test) => Seen::Passed,
            _ if !run.results.is_complete => stopped(),
            None if run.failures.is_empty() => Seen::Passed,
            // The suite's death has a name this time, or a test died in this one's place.
            _ if run
                .failures
                .values()
                .any(|failure| failure.ending != Ending::Failed) =>
            {
                Seen::NoResult("its suite died".to_owned())
            }
            None => Seen::NoResult("other tests failed in its place".to_owned()),
            Some(_) => Seen::Absent,
        }
    }

    /// One `unwrap` reads like the next, so at the base the line must be the same one too.
    pub fn seen_at_base(&self, run: &Lookup<'_>) -> Seen {
        let failure = run.failures.get(&stable_test(self.failure));
        let location = failure.and_then(|failure| failure.error.location.as_ref());
        match (location, &self.lines_at_base) {
            (Some(location), Some(lines)) if !lines.contains(&location.line) => {
                Seen::Failed(Match::Different)
            }
            _ => self.seen_in(run),
        }
    }

    /// For a failure of the build, which has no suite to run.
    pub fn seen_in_build(&self, build: &Build) -> Seen {
        let failures = match build {
            Build::Ready(_) => return Seen::Passed,
            Build::Interrupted => return stopped(),
            Build::Failed(failures) => failures,
        };
        match failures.iter().find(|it| it.suite == self.failure.suite) {
            Some(failure) => Seen::Failed(self.compare(failure)),
            None => does_not_build(failures),
        }
    }
}

/// What is seen of each test in a suite that was asked for and is not among those built.
pub fn seen_unbuilt(suite: &Suite, built: &Built) -> Seen {
    let is_missing = |failure: &Failure| {
        failure.suite == "cargo" && failure.error.message.contains(" target named ")
    };
    match (built.broken.iter()).find(|(selector, _)| selector == suite.selector()) {
        _ if process::must_stop() => stopped(),
        Some((_, failures)) if !failures.iter().any(is_missing) => does_not_build(failures),
        _ => Seen::Absent,
    }
}

fn does_not_build(failures: &[Failure]) -> Seen {
    let error = failures
        .first()
        .and_then(|failure| failure.error.message.lines().next());
    Seen::NoResult(format!("it does not build: {}", error.unwrap_or_default()))
}

fn stopped() -> Seen {
    Seen::NoResult("it was stopped".to_owned())
}

/// One run of a suite, indexed by test.
pub struct Lookup<'a> {
    results: &'a SuiteResults,
    failures: HashMap<Option<&'a str>, &'a Failure>,
    passed: HashSet<&'a str>,
}

impl<'a> Lookup<'a> {
    pub fn of(results: &'a SuiteResults) -> Self {
        let failures = results.results.failures.iter();
        Self {
            results,
            failures: failures
                .map(|failure| (stable_test(failure), failure))
                .collect(),
            passed: results
                .passed
                .iter()
                .map(|test| results.stable_names.get(test).unwrap_or(test).as_str())
                .collect(),
        }
    }
}

fn stable_test(failure: &Failure) -> Option<&str> {
    failure.stable_name.as_deref().or(failure.test.as_deref())
}
