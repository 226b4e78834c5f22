//! Reads saved `cargo nextest run` output.
//!
//! nextest runs libtest once for each test and quotes what it printed. Those lines are claimed
//! here, or each would be read again as a suite of its own.

mod attempt;
mod json;
pub mod junit;
pub mod line;
mod listing;
mod run;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use json::Events;
pub(super) use json::starts_json_suite;
use line::{Header, StatusKind};
use listing::FailedListing;
use run::Run;

use super::runner::{Claim, Runner};
use super::unnamed::append;
use crate::model::{Failure, Results};

/// How far right of an indented header the output under it starts.
const OUTPUT_OFFSET: usize = 2;
/// How far right of an indented header a status line's bracket stands.
const BRACKET_OFFSET: usize = 11;

#[derive(Debug, Default)]
pub struct Nextest {
    run: Option<Run>,
    failed_listing: Option<FailedListing>,
    quoting: Quoting,
    /// Whether libtest has begun and not ended, so that a status line may be the test's own.
    in_libtest: bool,
    finished: Option<Results>,
    events: Events,
}

/// How the lines that are not nextest's own are taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Quoting {
    #[default]
    Nothing,
    /// A test's output, under a header that is indented this far.
    Indented(usize),
    /// A test's output, under a header that a paste has moved to the left. Its first line decides.
    Unsure,
    /// A test's output, as it was printed.
    Flush,
    /// As `Flush`, and it goes on past status lines: nextest does not capture it.
    Uncaptured,
}

impl Runner for Nextest {
    fn line(&mut self, text: &str) -> Claim {
        let line = text.trim_ascii();
        let indent = text.len() - text.trim_ascii_start().len();
        if let Some(listing) = &mut self.failed_listing
            && (line::starts_another_runner(line) || !listing.takes(text))
        {
            self.end_listing();
        }
        if self.quoting == Quoting::Unsure && !line.is_empty() {
            let header = indent.checked_sub(OUTPUT_OFFSET);
            let is_own = line::status(line).is_some() || line::header(line).is_some();
            self.quoting = header
                .filter(|_| !is_own)
                .map_or(Quoting::Flush, Quoting::Indented);
        }
        let is_quoted = self.is_quoted(line, indent);
        if !is_quoted
            && line.starts_with(json::EVENT_START)
            && self.events.line(line) == Claim::Mine
        {
            return Claim::Mine;
        }
        if !is_quoted && self.own_line(line, indent) {
            return Claim::Mine;
        }
        let margin = match self.quoting {
            Quoting::Nothing => return Claim::Open,
            Quoting::Indented(header) if is_quoted => indent.min(header + OUTPUT_OFFSET),
            Quoting::Unsure => 0,
            Quoting::Flush | Quoting::Uncaptured if !line::starts_another_runner(line) => 0,
            _ => {
                self.quoting = Quoting::Nothing;
                return Claim::Open;
            }
        };
        if self.quoting == Quoting::Flush {
            self.in_libtest |= line == "running 1 test";
            self.in_libtest &= !line.starts_with("test result: ");
        }
        self.run().output(&text[margin..]);
        if is_quoted {
            Claim::Mine
        } else {
            Claim::Quoted
        }
    }

    fn in_suite(&self) -> bool {
        self.quoting != Quoting::Nothing
    }

    fn end_excerpt(&mut self) {
        self.end_listing();
        (self.quoting, self.in_libtest) = (Quoting::Nothing, false);
        if let Some(run) = &mut self.run {
            run.end_excerpt();
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        self.end_run();
        let mut results = match (self.finished, self.events.finish()) {
            // Both streams tell of the same run, and the one for people says more.
            (Some(mut results), Some(events)) => {
                let named = results.failures.iter().filter_map(|it| it.test.clone());
                let named: HashSet<_> = named.collect();
                let is_new = |it: &Failure| it.test.as_ref().is_some_and(|it| !named.contains(it));
                results
                    .failures
                    .extend(events.failures.into_iter().filter(is_new));
                results
            }
            (results, events) => results.or(events)?,
        };
        let mut seen = HashSet::new();
        let failures = &mut results.failures;
        failures.retain(|it| it.test.is_none() || seen.insert((it.suite.clone(), it.test.clone())));
        Some(results)
    }
}

impl Nextest {
    /// Whether its indentation shows the line to be a test's, whatever it looks like.
    fn is_quoted(&self, line: &str, indent: usize) -> bool {
        let Quoting::Indented(header) = self.quoting else {
            return false;
        };
        // nextest's own labels are aligned to the right, so the short ones are indented too.
        let is_aligned = |bracket| indent + bracket == header + BRACKET_OFFSET;
        let is_own = || {
            line::status(line).is_some_and(|status| is_aligned(status.bracket))
                || line.starts_with("Summary [") && is_aligned("Summary ".len())
                || line::is_start(line) && is_aligned("Starting ".len())
        };
        line.is_empty() || indent >= header + OUTPUT_OFFSET && !is_own()
    }

    /// Reads the line if nextest wrote it.
    fn own_line(&mut self, line: &str, indent: usize) -> bool {
        if let Some(status) = line::status(line) {
            self.run().status(&status);
            if status.verdict == StatusKind::Started {
                self.quoting = Quoting::Uncaptured;
            } else if self.quoting != Quoting::Uncaptured && !self.in_libtest {
                self.quoting = Quoting::Nothing;
            }
        } else if let Some(header) = line::header(line) {
            let (quoting, owner) = match header {
                Header::Named(binary, test) => (Quoting::Flush, Some((binary, test))),
                // Any program might print these in ASCII.
                _ if self.run.is_none() && line.is_ascii() => return false,
                Header::Indented if indent >= OUTPUT_OFFSET => (Quoting::Indented(indent), None),
                Header::Indented => (Quoting::Unsure, None),
                Header::Flush => (Quoting::Flush, None),
            };
            (self.quoting, self.in_libtest) = (quoting, false);
            self.run().section(owner);
        } else if line::is_start(line) {
            self.end_run();
            self.run().announced = true;
        } else if let Some(summary) = line::summary(line) {
            if self.run().summary.is_some() {
                self.end_run();
            }
            self.quoting = Quoting::Nothing;
            self.run().summary = Some(summary);
        } else if line == "error: test run failed" {
            self.run().is_red = true;
            self.end_run();
        } else if let (Some(code), Some(run)) = (line::abort_code(line), &mut self.run) {
            return run.aborted_with(code);
        } else if line::is_failed_listing(line) {
            self.end_run();
            self.failed_listing = Some(FailedListing::default());
        } else {
            return self.run.is_some() && line::is_remark(line);
        }
        true
    }

    fn run(&mut self) -> &mut Run {
        self.run.get_or_insert_default()
    }

    fn end_listing(&mut self) {
        if let Some(listing) = self.failed_listing.take() {
            let finished = self.finished.get_or_insert_default();
            finished.failures.push(listing.into_failure());
        }
    }

    fn end_run(&mut self) {
        self.end_listing();
        self.quoting = Quoting::Nothing;
        if let Some(run) = self.run.take() {
            let finished = self.finished.get_or_insert_default();
            append(finished, run.finish());
            finished.ignored.truncate(super::ignored::MAX_NAMED);
        }
    }
}
