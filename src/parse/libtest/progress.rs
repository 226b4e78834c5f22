//! The result lines that a suite prints while its tests run.

use std::collections::HashSet;

use super::line::{self, TestStatus};
use super::outcome::{NotFailed, Source};
use super::uncaptured::Uncaptured;
use crate::model::DoctestName;
use crate::parse::own_error::is_last_words;
use crate::parse::summary::Summary;
use crate::text::BoundedText;

/// A test that a result line called failed.
#[derive(Clone, Debug)]
pub struct Marked {
    pub name: String,
    pub marker: Option<&'static str>,
    /// What it printed uncaptured, where its place in the output shows that.
    pub output: Option<String>,
}

/// With one thread, libtest prints `test NAME ... `, runs the test, and then prints the verdict.
#[derive(Debug)]
pub struct OpenLine {
    pub label: String,
    pub output: BoundedText,
    /// What its latest line ends with. The test may yet print more.
    verdict: Option<TestStatus<'static>>,
}

#[derive(Debug, Default)]
pub struct Progress {
    source: Source,
    pub announced: Option<u64>,
    pub tally: NotFailed,
    pub marked: Vec<Marked>,
    /// The failures that older terse output shows as a bare `F`.
    pub unnamed: u64,
    pub open: Option<OpenLine>,
    /// Whether the runtime said that it was aborting.
    pub aborted: bool,
}

impl Progress {
    pub fn new(announced: Option<u64>, source: Source) -> Self {
        Self {
            source,
            announced,
            ..Self::default()
        }
    }

    pub fn failed(&self) -> u64 {
        self.marked.len() as u64 + self.unnamed + self.open_is(TestStatus::Failed)
    }

    pub fn seen(&self) -> u64 {
        let counts = self.tally.results.counts;
        counts.passed + counts.ignored + self.open_is(TestStatus::Passed) + self.failed()
    }

    fn open_is(&self, verdict: TestStatus<'_>) -> u64 {
        self.open
            .as_ref()
            .is_some_and(|open| open.verdict == Some(verdict))
            .into()
    }

    pub fn line(&mut self, text: &str, uncaptured: &mut Uncaptured, quoted: bool) {
        let test_line = line::test_line(text);
        if let Some((label, rest)) = test_line
            && let Some(verdict) = line::verdict(rest)
        {
            self.settle(uncaptured);
            // Rustdoc ends some of its verdicts with no new line.
            if let Some((before, _)) = text.split_once("test ").filter(|it| !it.0.is_empty()) {
                uncaptured.of_doctests.line(before);
            }
            self.record(label, verdict, None, uncaptured);
        } else if let Some((label, rest)) = test_line.filter(|_| may_open(text)) {
            self.settle(uncaptured);
            let (label, output) = (label.to_owned(), BoundedText::default());
            self.open = Some(OpenLine {
                label,
                output,
                verdict: None,
            });
            self.output(rest, uncaptured, quoted);
        } else if let Some(name) = text.strip_suffix(" --- FAILED") {
            let name = name.trim_start_matches('.');
            self.record(name, TestStatus::Failed, None, uncaptured);
        } else if let Some(marks) = line::terse_marks(text).filter(|_| self.open.is_none()) {
            let count = |mark| marks.matches(mark).count() as u64;
            self.tally.results.counts.passed += count('.');
            self.tally.results.counts.ignored += count('i');
            self.unnamed += count('F');
            uncaptured.interrupt();
        } else {
            self.output(text, uncaptured, quoted);
        }
    }

    fn output(&mut self, text: &str, uncaptured: &mut Uncaptured, quoted: bool) {
        self.aborted |= is_last_words(text);
        let Some(open) = &mut self.open else {
            return uncaptured.line(text, quoted);
        };
        uncaptured.line(text, true);
        let (output, verdict) = match line::verdict(text) {
            Some(TestStatus::Passed) => ("", Some(TestStatus::Passed)),
            Some(TestStatus::Failed) => ("", Some(TestStatus::Failed)),
            _ if text.ends_with("ok") => (text, Some(TestStatus::Passed)),
            _ => match text.strip_suffix("FAILED") {
                Some(output) => (output, Some(TestStatus::Failed)),
                None => (text, None),
            },
        };
        if !text.is_empty() {
            open.verdict = verdict;
        }
        open.output.push_line(output);
    }

    /// Closes the open line if it has a verdict, now that libtest has moved on.
    pub fn settle(&mut self, uncaptured: &mut Uncaptured) {
        if let Some(verdict) = self.open.as_ref().and_then(|open| open.verdict)
            && let Some(open) = self.open.take()
        {
            self.record(&open.label, verdict, Some(open.output), uncaptured);
        }
    }

    fn record(
        &mut self,
        label: &str,
        verdict: TestStatus<'_>,
        output: Option<BoundedText>,
        uncaptured: &mut Uncaptured,
    ) {
        let (name, marker) = line::name_and_marker(label);
        if verdict == TestStatus::Failed {
            let mut output = output.map(BoundedText::into_string);
            // Among merged doctests, libtest itself fails one that should have panicked.
            if DoctestName::parse(name).is_some() && marker != Some("#[should_panic]") {
                output = output.or(uncaptured.of_doctests.claim());
            }
            let returned = || uncaptured.returned_error(name).filter(|_| marker.is_none());
            let output = output.or_else(returned);
            let name = name.to_owned();
            self.marked.push(Marked {
                name,
                marker,
                output,
            });
        } else {
            self.tally
                .record(line::without_kind(name), verdict, self.source);
            uncaptured.forget(name);
            if marker == Some("compile_fail") {
                uncaptured.of_doctests.forget_errors();
            }
        }
        uncaptured.interrupt();
    }

    /// Takes the results that were printed during an inner suite and are not its own. `failed`
    /// names its own failures.
    pub fn reclaim(&mut self, inner: Self, summary: Summary, failed: &[&str]) {
        self.tally.reclaim(inner.tally, summary);
        let mut unmatched: HashSet<_> = failed.iter().copied().collect();
        let surplus = inner.marked.into_iter();
        self.marked
            .extend(surplus.filter(|test| !unmatched.remove(test.name.as_str())));
    }
}

/// trybuild's lines for its cases look like open lines, and are not.
fn may_open(text: &str) -> bool {
    text.starts_with("test ") && !text.contains(" [should ") && !text.ends_with("... mismatch")
}
