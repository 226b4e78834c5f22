//! One suite in libtest's JSON format.
//!
//! There is no closing list here. A result belongs to the suite that was innermost when its test
//! started, and the closing count settles what that leaves in doubt.

use std::collections::HashMap;

use super::event::{self, LibtestEvent};
use super::line::TestStatus;
use super::outcome::{BinaryResults, NotFailed, Source, SuiteReport, failed_test};
use super::uncaptured::Uncaptured;
use super::{MAX_DEPTH, Stage};
use crate::model::{Failure, Language, Results};
use crate::parse::summary::Summary;
use crate::parse::unnamed::add_unnamed;
use crate::text::BoundedText;

#[derive(Debug, Default)]
pub struct JsonSuite {
    source: Source,
    own: Level,
    inner: Vec<Level>,
    /// The failures that inner suites accounted for.
    inner_failed: Vec<Failed>,
    uncaptured: Uncaptured,
    summary: Option<Summary>,
}

/// The suite itself, or one that a test printed.
#[derive(Debug, Default)]
struct Level {
    announced: Option<u64>,
    /// The tests without a result, and how often each was started.
    running: HashMap<String, u32>,
    tally: NotFailed,
    failed: Vec<Failed>,
}

#[derive(Debug)]
struct Failed {
    name: String,
    output: Option<String>,
    note: Option<String>,
    /// Whether an event started it, as one does every real test.
    started: bool,
}

impl JsonSuite {
    pub fn new(announced: Option<u64>, source: Source) -> Self {
        Self {
            source,
            own: Level::new(announced),
            ..Self::default()
        }
    }

    pub fn stage(&self) -> Stage {
        match self.summary {
            Some(_) if self.own.running.is_empty() => Stage::Closed,
            Some(_) => Stage::SeemsClosed,
            None if self.own.announced.is_none() => Stage::Unannounced,
            None => Stage::Running,
        }
    }

    /// The results so far, and the failures among them.
    pub fn seen(&self) -> (u64, u64) {
        if let Some(summary) = self.summary {
            return (summary.total(), summary.failed);
        }
        let surplus = |level: &Level| level.seen().saturating_sub(level.announced.unwrap_or(0));
        let seen = self.own.seen() + self.inner.iter().map(surplus).sum::<u64>();
        (seen, self.own.failed.len() as u64)
    }

    pub fn line(&mut self, text: &str) {
        let mended = event::mend(text);
        let Some(event) = event::parse(&mended) else {
            return self.uncaptured.line(text, !self.inner.is_empty());
        };
        match (event.kind, event.event) {
            ("suite", "started") => {
                self.abandon_inner(MAX_DEPTH);
                self.inner.push(Level::new(event.test_count));
            }
            ("suite", _) => self.close(event.summary()),
            ("test", "started") => {
                let running = &mut self.innermost().running;
                *running.entry(event.name.into_owned()).or_default() += 1;
                return;
            }
            ("test", "ok") | ("bench", _) => self.record(&event, TestStatus::Passed),
            ("test", "failed") => self.record(&event, TestStatus::Failed),
            ("test", "ignored") => {
                self.record(&event, TestStatus::Ignored(event.message.as_deref()))
            }
            _ => {}
        }
        self.uncaptured.interrupt();
    }

    fn record(&mut self, event: &LibtestEvent<'_>, verdict: TestStatus<'_>) {
        let name = &*event.name;
        let depth = self
            .inner
            .iter()
            .rposition(|level| level.running.contains_key(name));
        let level = match depth {
            Some(depth) => &mut self.inner[depth],
            None if self.own.running.contains_key(name) => &mut self.own,
            None => self.inner.last_mut().unwrap_or(&mut self.own),
        };
        let started = level.running.remove_entry(name);
        if let Some((name, times @ 2..)) = started.clone() {
            level.running.insert(name, times - 1);
        }
        level.tally.record(name, verdict, self.source);
        if verdict == TestStatus::Failed {
            let output = event.stdout.clone().or_else(|| {
                let returned = self.uncaptured.returned_error(name);
                returned.filter(|_| event.message.is_none())
            });
            level.failed.push(Failed {
                name: name.to_owned(),
                output: output.map(|text| BoundedText::of_output(&text).into_string()),
                note: event.message.clone(),
                started: started.is_some(),
            });
        } else {
            self.uncaptured.forget(name);
        }
    }

    fn close(&mut self, summary: Summary) {
        let total = Some(summary.total());
        let fits_own = self.own.announced == total;
        let own_is_done = fits_own && Some(self.own.seen()) == total;
        let fitting = self
            .inner
            .iter()
            .rposition(|level| level.announced == total);
        if let Some(depth) = fitting.filter(|_| !own_is_done) {
            self.abandon_inner(depth + 1);
            self.close_inner(summary);
        } else if fits_own
            || self.inner.is_empty() && (self.source == Source::Log || summary.failed > 0)
        {
            self.abandon_inner(0);
            self.summary = Some(summary);
        }
    }

    fn close_inner(&mut self, summary: Summary) {
        let Some(inner) = self.inner.pop() else {
            return;
        };
        let outer = self.innermost();
        outer.tally.reclaim(inner.tally, summary);
        outer.running.extend(inner.running);
        // More failures than it counted: some are the outer suite's, and none may be lost.
        if inner.failed.len() as u64 > summary.failed {
            outer.failed.extend(inner.failed);
        } else {
            self.inner_failed.extend(inner.failed);
        }
    }

    /// Gives up the inner suites from `depth` on, which died.
    fn abandon_inner(&mut self, depth: usize) {
        while self.inner.len() > depth {
            self.close_inner(Summary::default());
        }
    }

    fn innermost(&mut self) -> &mut Level {
        self.inner.last_mut().unwrap_or(&mut self.own)
    }

    pub fn finish(mut self) -> SuiteReport {
        self.abandon_inner(0);
        let NotFailed {
            mut results,
            passed,
        } = self.own.tally;
        let mut failed = self.own.failed;
        let mut inner = Results::default();
        let counted = self.summary.map(|summary| summary.failed);
        let started = failed.iter().filter(|test| test.started).count() as u64;
        match counted {
            Some(0) => failed.clear(),
            Some(counted) if counted == started => failed.retain(|test| test.started),
            Some(counted) if counted > failed.len() as u64 => failed.extend(self.inner_failed),
            Some(_) => {}
            None => inner.failures = failures(self.inner_failed, &mut self.uncaptured),
        }
        results.failures = failures(failed, &mut self.uncaptured);
        add_unnamed(&mut results.failures, counted.unwrap_or(0), Language::Rust);
        if let Some(summary) = self.summary {
            results.counts = summary.counts();
        }

        let unfinished = &self.own.running;
        let only = unfinished.keys().next().filter(|_| unfinished.len() == 1);
        let killer = self
            .uncaptured
            .killer()
            .filter(|name| unfinished.contains_key(*name));
        let running = killer
            .or(only.map(String::as_str))
            .filter(|_| counted.is_none());
        let own = BinaryResults {
            results,
            passed,
            announced: self.own.announced,
            finished: counted.is_some(),
            running: running.map(str::to_owned),
            tail: self.uncaptured.into_tail().into_string(),
        };
        SuiteReport { own, inner }
    }
}

impl Level {
    fn new(announced: Option<u64>) -> Self {
        Self {
            announced,
            ..Self::default()
        }
    }

    fn seen(&self) -> u64 {
        let counts = self.tally.results.counts;
        counts.passed + counts.ignored + self.failed.len() as u64
    }
}

fn failures(failed: Vec<Failed>, uncaptured: &mut Uncaptured) -> Vec<Failure> {
    let convert = |test: Failed| {
        let panics = uncaptured.take_panics(&test.name);
        let mut output = test.output.or(panics).unwrap_or_default();
        if let Some(note) = test.note {
            // As the text format shows it.
            output = format!("{}\nnote: {note}", output.trim_end());
        }
        failed_test(test.name, &output, None)
    };
    failed.into_iter().map(convert).collect()
}
