//! Turns a package's run into failures, once its name and its fate are known.

use std::collections::HashSet;

use super::{Owner, Package, TestStatus, death};
use crate::model::{Ending, Failure, OwnError};
use crate::parse::go::collector::Collector;
use crate::parse::ignored::add_ignored;
use crate::parse::own_error::go::{go, go_last_words, go_message};
use crate::text::BoundedText;

/// Subtests nested deeper than this may be listed beside their parents.
const MAX_DEPTH: usize = 64;

impl Package {
    /// `failed` is `None` where the log ends without the package's own line.
    pub fn close(mut self, suite: &str, failed: Option<bool>, collector: &mut Collector) {
        let mut report = self.report.take().map(BoundedText::into_string);
        if let Some(&(_, Owner::Failed(place))) = self.nesting.last()
            && let Some(panic) = report.take_if(|report| death::follows_its_result(report))
        {
            let place = self.innermost_failure(place);
            self.failed[place].push(&panic);
            self.running.clear();
        }
        let is_red = failed.unwrap_or(
            self.exited && self.is_under_way()
                || self.closing == Some(TestStatus::Fail) && collector.is_empty()
                || report.as_ref().is_some_and(|r| r.contains("goroutine ")),
        );
        if !is_red && self.failed.is_empty() {
            let has_ended = failed.is_some() || self.closing.is_some();
            // A benchmark gets no result line.
            let running = self.running.keys();
            let unended = running.filter(|name| !name.starts_with("Benchmark")).min();
            if let Some(test) = unended {
                let reason = format!("the Go test {test} started, and has no result");
                collector.results.add_loose_end(reason);
            } else if !has_ended && (self.is_under_way() || !suite.is_empty()) {
                let reason = "a package of `go test` started, and has no result";
                collector.results.add_loose_end(reason);
            }
        }
        // A binary that reached its closing line did not die.
        let report = report.filter(|_| self.closing.is_none() || self.failed.is_empty());
        let mut unfinished = match is_red {
            true => self.unfinished(report.as_deref()),
            false => Vec::new(),
        };
        unfinished.retain(|failure| {
            let name = failure.test.as_ref();
            name.is_none_or(|name| !self.failed.contains_key(name))
        });

        for test in self.passed_again {
            collector.pass_again(suite, test);
        }
        for failure in without_mere_parents(self.failed.into_iter().collect())
            .into_iter()
            .chain(unfinished)
        {
            collector.fail(Failure {
                suite: suite.into(),
                ..failure
            });
        }
        for (test, output) in self.skipped {
            let output = output.into_string();
            let reason = output.lines().rev().find_map(go_message);
            let reason = reason.map(|(_, _, text)| text);
            add_ignored(&mut collector.results, suite, &test, reason);
        }
    }

    /// In JSON, the results of a subtest that panicked are followed by those of its parents.
    fn innermost_failure(&self, mut place: usize) -> usize {
        let names = self.failed.keys();
        while place > 0 && parents(&names[place - 1]).any(|parent| parent == names[place]) {
            place -= 1;
        }
        place
    }

    /// The failures that no result line names.
    fn unfinished(&mut self, report: Option<&str>) -> Vec<Failure> {
        let mut names = self.suspects(report);
        let inner: HashSet<_> = names.iter().flatten().flat_map(|n| parents(n)).collect();
        let inner: HashSet<_> = inner.into_iter().map(str::to_owned).collect();
        names.retain(|name| name.as_ref().is_none_or(|name| !inner.contains(name)));
        if names.is_empty() && (report.is_some() || self.failed.is_empty()) {
            names.push(None);
        }
        let failure = |test: Option<String>| {
            let running = test.as_ref().and_then(|name| self.running.remove(name));
            let mut output = running.unwrap_or_default().output.into_string();
            let (ending, error) = match report {
                Some(report) => (death::ending(report), error_of(report)),
                None => (Ending::Exited, go_last_words(&self.last_words)),
            };
            output.push_str(report.unwrap_or_default());
            if output.is_empty() {
                output.clone_from(&self.last_words);
            }
            // A failed check says more than the exit that followed it.
            let printed = Some(go(&output)).filter(|error| error.trusted.is_empty());
            let printed = printed.filter(|error| report.is_none() && !error.message.is_empty());
            Failure {
                test,
                ending,
                error: printed.unwrap_or(error),
                output,
                ..Failure::default()
            }
        };
        names.into_iter().map(failure).collect()
    }

    /// The tests that were running when the binary ended.
    fn suspects(&self, report: Option<&str>) -> Vec<Option<String>> {
        let mut names = report.map(death::running_tests).unwrap_or_default();
        if names.is_empty() && self.closing.is_none() {
            let on_stack = report.and_then(death::test_on_stack);
            let is_on_stack = |name: &str| name.split('/').next() == on_stack;
            let active = self.running.iter().filter(|(_, test)| !test.paused);
            let last = active.max_by_key(|&(name, test)| {
                (is_on_stack(name), *name == self.current, test.order, name)
            });
            names.extend(last.map(|(name, _)| name.as_str()).or(on_stack));
        }
        names.iter().map(|&name| Some(name.to_owned())).collect()
    }
}

fn error_of(report: &str) -> OwnError {
    let mut error = go(report);
    if error.message.is_empty() {
        error.message = report.lines().next().unwrap_or_default().trim().to_owned();
    }
    error
}

fn parents(name: &str) -> impl Iterator<Item = &str> {
    let slashes = name.match_indices('/').take(MAX_DEPTH);
    slashes.map(|(at, _)| &name[..at])
}

/// A parent fails with its subtest, and is listed only if it has a message of its own.
pub fn without_mere_parents(failed: Vec<(String, BoundedText)>) -> Vec<Failure> {
    let names = failed.iter().flat_map(|(name, _)| parents(name));
    let inner: HashSet<_> = names.map(str::to_owned).collect();
    let failures = failed.into_iter().filter_map(|(name, output)| {
        let output = output.into_string();
        let error = go(&output);
        (!inner.contains(&name) || !error.message.is_empty()).then(|| Failure {
            test: Some(name),
            error,
            output,
            ..Failure::default()
        })
    });
    failures.collect()
}
