//! Reads the output of one test binary: libtest's text and JSON, and harnesses that mimic them.

mod blocks;
mod bypass;
pub(super) mod event;
mod failures;
mod json;
mod line;
mod outcome;
mod panics;
mod progress;
#[cfg(test)]
mod tests;
mod text;
mod uncaptured;
mod unclaimed;
mod wasm;

use std::collections::HashSet;

use json::JsonSuite;
pub(super) use line::{has_panic_in_main, panicking_thread};
pub(super) use line::{is_libtests, landmark};
pub use outcome::BinaryResults;
use outcome::{Source, SuiteReport};
pub(super) use panics::{has_unread_tests, panicking_test, stray_failures};
use text::TextSuite;
pub(super) use uncaptured::stray_killer;

use crate::model::{Results, SuiteName};
use crate::parse::unnamed::append;
use crate::text::BoundedText;

/// How many suites may be open inside one another.
const MAX_DEPTH: usize = 32;

/// How far a suite has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// No suite has begun.
    Idle,
    /// Results have come without an announcement, as in a log whose start is cut off.
    Unannounced,
    Running,
    /// Every test has ended, and their captured output is being printed.
    Reporting,
    /// A result line came, which a later one may replace.
    SeemsClosed,
    Closed,
}

#[derive(Debug)]
enum SuiteReader {
    Text(Box<TextSuite>),
    Json(Box<JsonSuite>),
}

/// Whether the line starts a suite, in either format.
pub(super) fn is_announcement(text: &str) -> bool {
    line::announcement(text).is_some() || event::announcement(text).is_some()
}

/// Reads what one binary prints, with its stdout and stderr merged. The default reads a part of a
/// saved log, and its results name no suite.
#[derive(Debug, Default)]
pub struct BinaryReader {
    name: String,
    source: Source,
    is_rustdoc: bool,
    suite: Option<SuiteReader>,
    /// The sum of the suites before this one.
    earlier: Option<SuiteReport>,
    /// Their results, and the failures among them.
    earlier_seen: (u64, u64),
    tail: BoundedText,
}

impl BinaryReader {
    pub fn new(suite: &str, is_rustdoc: bool) -> Self {
        Self {
            name: suite.to_owned(),
            source: Source::Live,
            is_rustdoc,
            ..Self::default()
        }
    }

    pub fn line(&mut self, text: &str) {
        let stage = self.stage();
        if !matches!(stage, Stage::Running | Stage::Reporting)
            && let Some((mut suite, consumed)) = self.suite_started_by(text, stage)
        {
            if let (SuiteReader::Text(suite), Stage::Idle, false) = (&mut suite, stage, consumed) {
                suite.follow(&std::mem::take(&mut self.tail).into_string(), text);
            }
            self.end_suite();
            self.suite = Some(suite);
            if consumed {
                return;
            }
        } else if matches!(stage, Stage::Idle | Stage::Closed) {
            return self.tail.push_line(text);
        }
        match &mut self.suite {
            Some(SuiteReader::Text(suite)) => suite.line(text),
            Some(SuiteReader::Json(suite)) => suite.line(text),
            None => {}
        }
    }

    /// A short cut for the usual line of a log. If it says no, the line is still to be read.
    #[inline]
    pub(super) fn takes_as_pass(&mut self, text: &str) -> bool {
        match &mut self.suite {
            Some(SuiteReader::Text(suite)) => line::is_plain_pass(text) && suite.count_pass(),
            _ => false,
        }
    }

    /// The suite that the line begins, and whether the line is its announcement.
    fn suite_started_by(&self, text: &str, stage: Stage) -> Option<(SuiteReader, bool)> {
        let as_text = |count| SuiteReader::Text(Box::new(TextSuite::new(count, self.source)));
        let as_json = |count| SuiteReader::Json(Box::new(JsonSuite::new(count, self.source)));
        // A test binary has one suite, so after a doubtful end an announcement is a test's.
        if stage == Stage::SeemsClosed && self.source == Source::Live && !self.is_rustdoc {
            return None;
        }
        if let Some(count) = line::announcement(text) {
            return Some((as_text(Some(count)), true));
        }
        if let Some(count) = event::announcement(text) {
            return Some((as_json(Some(count)), true));
        }
        if self.source == Source::Live || !matches!(stage, Stage::Idle | Stage::Closed) {
            return None;
        }
        if line::is_libtests(text) {
            return Some((as_text(None), false));
        }
        let event = event::parse(text).filter(|event| matches!(event.kind, "test" | "suite"));
        event
            .filter(|event| !event.event.is_empty())
            .map(|_| (as_json(None), false))
    }

    pub(super) fn stage(&self) -> Stage {
        match &self.suite {
            Some(SuiteReader::Text(suite)) => suite.stage(),
            Some(SuiteReader::Json(suite)) => suite.stage(),
            None => Stage::Idle,
        }
    }

    /// How many tests have a result. Terse marks count once their line has ended.
    pub fn results_seen(&self) -> u64 {
        self.seen().0
    }

    pub fn failures_seen(&self) -> u64 {
        self.seen().1
    }

    /// The test that failed last, where the format tells that at once.
    pub fn latest_failure(&self) -> Option<&str> {
        Some(&self.as_text()?.failed().last()?.name)
    }

    /// The tests of the running suite that have a result. `None` if the output does not name them.
    pub fn finished(&self) -> Option<HashSet<&str>> {
        self.as_text()?.finished()
    }

    fn as_text(&self) -> Option<&TextSuite> {
        match &self.suite {
            Some(SuiteReader::Text(suite)) => Some(suite),
            _ => None,
        }
    }

    fn seen(&self) -> (u64, u64) {
        let (results, failures) = match &self.suite {
            Some(SuiteReader::Text(suite)) => suite.seen(),
            Some(SuiteReader::Json(suite)) => suite.seen(),
            None => (0, 0),
        };
        let earlier = self.earlier_seen;
        (
            earlier.0.saturating_add(results),
            earlier.1.saturating_add(failures),
        )
    }

    fn end_suite(&mut self) {
        self.earlier_seen = self.seen();
        let next = match self.suite.take() {
            Some(SuiteReader::Text(suite)) => suite.finish(),
            Some(SuiteReader::Json(suite)) => suite.finish(),
            None => return,
        };
        // The lines after its end are already here, and belong behind its own.
        let after = std::mem::take(&mut self.tail).into_string();
        self.tail.push(&next.own.tail);
        self.tail.push(&after);
        let Some(SuiteReport { own: sum, inner }) = &mut self.earlier else {
            self.earlier = Some(next);
            return;
        };
        append(inner, next.inner);
        append(&mut sum.results, next.own.results);
        sum.passed.extend(next.own.passed);
        sum.running = next.own.running;
        if let Some(count) = next.own.announced {
            sum.finished = next.own.finished && (sum.finished || sum.announced.is_none());
            sum.announced = Some(count.saturating_add(sum.announced.unwrap_or(0)));
        }
    }

    pub(super) fn into_outcome(mut self) -> SuiteReport {
        self.end_suite();
        let mut outcome = self.earlier.unwrap_or_default();
        outcome.own.tail = self.tail.into_string().trim_matches('\n').to_owned();
        outcome
    }

    pub fn finish(mut self) -> BinaryResults {
        let name = std::mem::take(&mut self.name);
        let mut binary = self.into_outcome().own;
        name_suite(&mut binary.results, &name);
        binary
    }
}

pub(super) fn name_suite(results: &mut Results, name: &str) {
    let suite = SuiteName::from(name);
    for failure in &mut results.failures {
        failure.suite = suite.clone();
    }
    for test in &mut results.ignored {
        name.clone_into(&mut test.suite);
    }
}
