//! Reads saved `cargo test` output: cargo's own lines, with each binary's between them.
//!
//! Cargo writes to stderr and libtest to stdout, and CI systems merge the two a little out of
//! step. So a line of cargo's never ends a suite by itself: the next announcement does.

mod binary;
mod build;
mod diagnostic;
mod line;

use std::collections::{HashMap, HashSet};

use binary::Binary;
use build::BuildReader;
use line::{CargoLine, Heading};

use super::ignored::MAX_NAMED;
use super::libtest::{Stage, is_announcement};
use super::nextest::starts_json_suite;
use super::runner::{Claim, Runner};
use super::unnamed::thin_unnamed;
use crate::model::Results;

#[derive(Debug, Default)]
pub struct CargoTest {
    build: BuildReader,
    binary: Binary,
    /// A heading that came before the current suite had ended.
    next: Option<Heading>,
    /// The results so far, split at each binary that failed, with what identifies it.
    finished: Vec<(Option<String>, Results)>,
    /// Whether a binary has failed, and cargo has not said so yet.
    owed: bool,
    recognised: bool,
    ignored_named: usize,
    failures_listed: usize,
}

impl Runner for CargoTest {
    fn line(&mut self, text: &str) -> Claim {
        let was_reporting = self.binary.reader.stage() == Stage::Reporting;
        if !was_reporting && starts_json_suite(text) {
            return Claim::Open;
        }
        match line::parse(text) {
            Some((before, line)) => self.cargo_line(text, before, line),
            None => self.other_line(text),
        }
        // A suite that died never ends, so its other lines may be the next runner's.
        match self.binary.reader.stage() {
            Stage::Reporting => Claim::Quoted,
            _ if was_reporting => Claim::Mine,
            Stage::Running if text.starts_with("test ") || is_announcement(text) => Claim::Mine,
            _ => Claim::Open,
        }
    }

    fn in_suite(&self) -> bool {
        self.is_mid_suite() && !self.binary.blamed
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        let at_end = self.next.is_none();
        self.end_binary(None, at_end);
        let mut all = Results {
            failures: self.build.finish(),
            ..Results::default()
        };
        let recognised = self.recognised || !all.failures.is_empty();
        all.extend(join(self.finished));
        recognised.then_some(all)
    }
}

impl CargoTest {
    fn cargo_line(&mut self, text: &str, before: &str, line: CargoLine<'_>) {
        let stage = self.binary.reader.stage();
        if stage == Stage::Reporting && !matches!(line, CargoLine::Failed(_)) {
            // Most likely a test is quoting it.
            self.binary.reader.line(text);
        } else if !before.is_empty() {
            self.binary.reader.line(before);
        }
        match line {
            CargoLine::Heading(heading) => {
                self.build.succeeded();
                if stage != Stage::Reporting && self.next.is_some() {
                    self.start_next();
                }
                self.next = Some(heading);
                if !self.is_mid_suite() || stage == Stage::Running && self.binary.exit.is_some() {
                    self.start_next();
                }
            }
            CargoLine::Failed(hint) => {
                if stage != Stage::Reporting && self.next.is_some() {
                    self.start_next();
                }
                self.recognised |= hint.is_some();
                self.binary.blamed = self.recognised;
                self.binary.hint = hint.map(str::to_owned);
            }
            CargoLine::Exit(status) if self.binary.blamed => {
                self.binary.exit = Some(status.to_owned());
            }
            CargoLine::Exit(_) => self.build.line(text),
        }
    }

    fn other_line(&mut self, text: &str) {
        let stage = self.binary.reader.stage();
        if is_announcement(text) {
            let is_over = matches!(
                stage,
                Stage::Closed | Stage::SeemsClosed | Stage::Unannounced
            );
            if stage == Stage::Reporting {
                self.next = None;
            } else if self.next.is_some()
                || self.binary.blamed
                || is_over && self.binary.heading.is_none()
            {
                self.start_next();
            }
            self.build.succeeded();
        } else if !self.in_suite() && stage != Stage::Reporting {
            self.build.line(text);
            // Nothing after cargo's last word on a binary is that binary's output.
            let is_gone =
                self.binary.exit.is_some() && stage != Stage::Closed && !text.starts_with("test ");
            if is_gone || self.binary.blamed && is_remark(text) {
                return;
            }
        }
        self.binary.reader.line(text);

        let now = self.binary.reader.stage();
        if now != stage && matches!(now, Stage::Closed | Stage::SeemsClosed) {
            // The binary was alive after cargo's verdict, which was early or was quoted by a test.
            self.binary.blamed &= self.binary.reader.failures_seen() > 0;
            self.binary.exit = None;
            if self.next.is_some() && stage != Stage::Reporting {
                self.start_next();
            }
        }
    }

    fn is_mid_suite(&self) -> bool {
        matches!(
            self.binary.reader.stage(),
            Stage::Running | Stage::Reporting
        )
    }

    fn start_next(&mut self) {
        let heading = self.next.take();
        self.end_binary(heading, false);
    }

    fn end_binary(&mut self, next: Option<Heading>, at_end: bool) {
        let binary = std::mem::take(&mut self.binary);
        self.binary.heading = next;
        let spoke = binary.heading.is_some()
            || binary.reader.results_seen() > 0
            || matches!(binary.reader.stage(), Stage::Running | Stage::Closed);
        let identity = binary
            .heading
            .as_ref()
            .map(|heading| heading.binary.clone());
        let blamed = binary.blamed;
        let mut results = binary.finish(self.owed, at_end);
        self.recognised |= spoke || !results.failures.is_empty();
        self.owed = !blamed && (self.owed || !results.failures.is_empty());
        results.ignored.truncate(MAX_NAMED - self.ignored_named);
        self.ignored_named += results.ignored.len();
        thin_unnamed(&mut results.failures, self.failures_listed);
        self.failures_listed += results.failures.len();
        match self.finished.last_mut() {
            Some((_, last)) if results.failures.is_empty() => last.extend(results),
            _ => self.finished.push((identity, results)),
        }
    }
}

fn is_remark(text: &str) -> bool {
    text == "Caused by:" || text.starts_with("note: test exited abnormally")
}

/// Lists a test once though its binary ran twice, and numbers the suites that share both their
/// name and a failing test's.
fn join(binaries: Vec<(Option<String>, Results)>) -> Results {
    let mut all = Results::default();
    let mut listed = HashSet::new();
    let mut namesakes = HashMap::new();
    for (identity, mut results) in binaries {
        results.failures.retain(|failure| {
            identity.is_none()
                || listed.insert((identity.clone(), failure.test.clone(), failure.ending))
        });
        let mut number = 1;
        let keys: HashSet<_> = results
            .failures
            .iter()
            .map(|f| (f.suite.clone(), f.test.clone()))
            .collect();
        for key in keys {
            let count = namesakes.entry(key).or_insert(0_u64);
            *count += 1;
            number = number.max(*count);
        }
        for failure in results.failures.iter_mut().filter(|_| number > 1) {
            failure.suite = format!("{} #{number}", failure.suite)
                .trim_start()
                .to_owned();
        }
        all.extend(results);
    }
    all
}
