//! The summary that gotestsum prints after a run. In most of its formats, only this names tests.

use indexmap::IndexMap;

use super::collector::Collector;
use super::package::without_mere_parents;
use crate::model::{Ending, Language};
use crate::parse::runner::Claim;
use crate::parse::unnamed::add_unnamed;
use crate::text::BoundedText;

#[derive(Default)]
pub struct Summary {
    /// Each package's failed tests. The package's own failure has an empty name.
    packages: IndexMap<String, Vec<(String, BoundedText)>>,
    /// The package whose last test the next line belongs to.
    current: Option<usize>,
    is_red: bool,
    passed: u64,
    skipped: u64,
}

impl Summary {
    pub fn line(&mut self, line: &str) -> Claim {
        if let Some((package, test)) = heading(line) {
            let tests = self.packages.entry(package.to_owned());
            self.current = Some(tests.index());
            let output = BoundedText::default();
            tests.or_default().push((test.to_owned(), output));
            return Claim::Mine;
        }
        if let Some((counts, _)) = line
            .strip_prefix("DONE ")
            .and_then(|it| it.split_once(" in "))
            && let Some(tests) = count(counts, "test")
        {
            let [skipped, failed, errors] =
                ["skipped", "failure", "error"].map(|noun| count(counts, noun).unwrap_or(0));
            self.is_red |= failed > 0 || errors > 0;
            let passed = tests.saturating_sub(skipped).saturating_sub(failed);
            self.passed = self.passed.saturating_add(passed);
            self.skipped = self.skipped.saturating_add(skipped);
            self.current = None;
            return Claim::Mine;
        }
        let Some(place) = self.current else {
            return Claim::Open;
        };
        if line == "=== Errors" {
            self.current = None;
            return Claim::Mine;
        }
        if let Some((_, output)) = self.packages[place].last_mut()
            && !line.trim_start().starts_with("--- FAIL: ")
        {
            output.push_line(line);
        }
        Claim::Quoted
    }

    /// Adds what Go's own lines have not told already.
    pub fn finish(self, collector: &mut Collector) {
        let had_failures = !collector.is_empty();
        let mut found = Vec::new();
        for (suite, tests) in self.packages {
            for mut failure in without_mere_parents(tests) {
                let name = failure.test.as_deref().unwrap_or_default();
                if collector.has_failed(name) || name.is_empty() && had_failures {
                    continue;
                }
                if failure.test.take_if(|name| name.is_empty()).is_some() {
                    failure.ending = Ending::Exited;
                }
                failure.suite = suite.as_str().into();
                found.push(failure);
            }
        }
        // Its count includes parents and repeated attempts, so it only shows that the run is red.
        let counted = u64::from(self.is_red && !had_failures);
        add_unnamed(&mut found, counted, Language::Go);
        for failure in found {
            collector.fail_in_folder(failure);
        }
        let counts = &mut collector.results.counts;
        counts.passed = counts.passed.max(self.passed);
        counts.ignored = counts.ignored.max(self.skipped);
    }
}

/// `=== FAIL: kiln/fan TestSpin (re-run 1) (0.01s)`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (subject, _) = line.strip_prefix("=== FAIL: ")?.split_once(" (")?;
    let (package, test) = subject.split_once(' ').unwrap_or((subject, ""));
    (!test.contains(' ')).then_some((package, test))
}

/// From `12 tests, 1 skipped, 2 failures`.
fn count(counts: &str, noun: &str) -> Option<u64> {
    let mut parts = counts.split(", ").filter_map(|part| part.split_once(' '));
    parts
        .find(|(_, word)| word.trim_end_matches('s') == noun)?
        .0
        .parse()
        .ok()
}
