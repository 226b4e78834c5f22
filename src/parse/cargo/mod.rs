//! Reads saved `cargo test` output: cargo's own lines, with each binary's between them.
//!
//! Cargo writes to stderr and libtest to stdout, and CI systems merge the two a little out of
//! step. So a line of cargo's never ends a suite by itself: the next announcement does.

mod apart;
mod binary;
mod build;
mod diagnostic;
mod line;
mod retold;
mod strays;

use apart::Apart;
use binary::{Binary, End, no_result};
use build::BuildReader;
pub(super) use line::landmark;
use line::{CargoLine, Heading};
pub(super) use retold::retell;
use retold::{Told, join};

use super::ignored::MAX_NAMED;
use super::libtest::{Stage, is_announcement, is_libtests};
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
    finished: Vec<Told>,
    /// Whether an excerpt has ended, so that the binaries after it may repeat those before.
    is_excerpt: bool,
    /// Whether a binary has failed, and cargo has not said so yet.
    owed: bool,
    apart: Apart,
    recognised: bool,
    ignored_named: usize,
    failures_listed: usize,
}

impl Runner for CargoTest {
    fn line(&mut self, text: &str) -> Claim {
        self.apart.line(text);
        if !self.binary.names_a_test {
            self.binary.names_a_test = names_a_test(text);
        }
        if !self.binary.blamed && self.binary.reader.takes_as_pass(text) {
            return Claim::Mine;
        }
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

    fn may_be_printing(&self) -> bool {
        self.is_mid_suite() || self.binary.is_bare_heading() && !self.binary.is_past
    }

    fn end_excerpt(&mut self) {
        // The report of a running suite may follow in the next.
        if self.binary.reader.stage() != Stage::Running || self.binary.blamed {
            let heading = self.next.take();
            self.end_binary(heading, End::Excerpt);
        }
        self.is_excerpt = true;
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        let end = match self.next {
            Some(_) => End::NextBinary,
            None => End::Log,
        };
        let last_heading = self.next.clone();
        self.end_binary(None, end);
        let mut all = Results {
            failures: self.build.finish(),
            ..Results::default()
        };
        if let Some(heading) = last_heading {
            all.add_loose_end(no_result(&heading));
        }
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
            CargoLine::Exit(status) | CargoLine::Died(status) if self.binary.blamed => {
                self.binary.exit = Some(status.to_owned());
            }
            CargoLine::Died(status) if stage != Stage::Reporting => {
                self.binary.blamed = true;
                self.binary.exit = Some(status.to_owned());
            }
            CargoLine::Exit(_) | CargoLine::Died(_) => self.build.line(text),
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
            self.binary.is_announced = true;
            self.build.succeeded();
        } else if stage == Stage::Closed && self.binary.blamed && is_libtests(text) {
            self.start_next();
        } else if !self.in_suite() && stage != Stage::Reporting {
            if stage == Stage::Closed {
                self.binary.after_result(text);
            } else if self.binary.is_bare_heading() {
                self.binary.under_heading(text);
            }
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
        self.end_binary(heading, End::NextBinary);
    }

    fn end_binary(&mut self, next: Option<Heading>, end: End) {
        let binary = std::mem::take(&mut self.binary);
        self.binary.heading = next;
        let spoke = binary.heading.is_some() && !binary.is_a_list()
            || binary.reader.results_seen() > 0
            || matches!(binary.reader.stage(), Stage::Running | Stage::Closed);
        let identity = binary
            .heading
            .as_ref()
            .map(|heading| heading.binary.clone());
        let (blamed, hint) = (binary.blamed, binary.hint.clone());
        let is_counted = matches!(binary.reader.stage(), Stage::Closed | Stage::SeemsClosed);
        let is_piece = identity.is_none() && (self.is_excerpt || !binary.is_announced);
        let has_an_earlier_suite = self.apart.pair(&binary);
        let is_open = binary.is_open(end, has_an_earlier_suite);
        let mut results = binary.finish(self.owed, end, is_open, &|panic| {
            self.apart.may_expect(panic)
        });
        self.recognised |= spoke || !results.failures.is_empty();
        self.owed = !blamed && (self.owed || !results.failures.is_empty());
        results.ignored.truncate(MAX_NAMED - self.ignored_named);
        self.ignored_named += results.ignored.len();
        thin_unnamed(&mut results.failures, self.failures_listed);
        self.failures_listed += results.failures.len();
        match self.finished.last_mut() {
            Some(last) if results.failures.is_empty() => last.results.extend(results),
            _ => self.finished.push(Told {
                identity,
                hint,
                is_piece,
                passed: is_counted.then_some(results.counts.passed),
                results,
            }),
        }
    }
}

/// Whether it is a test's line in the pretty or the JSON format.
fn names_a_test(text: &str) -> bool {
    text.starts_with("test ") && !text.starts_with("test result: ")
        || text.starts_with(r#"{ "type": "test""#)
}

fn is_remark(text: &str) -> bool {
    text == "Caused by:" || text.starts_with("note: test exited abnormally")
}
