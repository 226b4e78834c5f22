//! Follows a run of XCTest, which runs one test at a time in each process.

use std::collections::HashMap;
use std::mem;

use super::collector::{Collector, Entry};
use super::count_of;
use super::xctest_line::{self, Line, Name, XcTestEvent};
use crate::model::Ending;
use crate::text::BoundedText;

#[derive(Default)]
pub struct XcTest {
    pub is_red: bool,
    /// The start line of the running test, or nothing.
    running: String,
    attempt: PendingOutput,
    /// The entries of the tests that failed, by module and name, each with its device.
    entries: HashMap<(String, String), (usize, String)>,
    issues_counted: u64,
    issues_named: u64,
    /// A suite's verdict counts the failures that a retry has since made good.
    has_retried: bool,
}

/// What has been printed since the last test started or ended.
#[derive(Default)]
struct PendingOutput {
    printed: BoundedText,
    last_words: Option<BoundedText>,
    skip_reason: Option<String>,
    has_issue: bool,
}

impl XcTest {
    pub fn event(&mut self, event: Line, line: &str, collector: &mut Collector) {
        let (name, event) = match event {
            Line::Case(name, event) => (name, event),
            Line::Suite { failed } => {
                self.is_red |= failed && !self.has_retried;
                return self.interrupt(collector);
            }
        };
        match event {
            XcTestEvent::Started => {
                self.interrupt(collector);
                return self.running.push_str(line);
            }
            XcTestEvent::Passed => {
                self.forgive(name, collector);
                collector.pass();
            }
            XcTestEvent::Skipped => {
                collector.skip(
                    name.module,
                    &name.test(),
                    self.attempt.skip_reason.as_deref(),
                );
            }
            XcTestEvent::Failed | XcTestEvent::TimedOut => {
                if !self.attempt.has_issue {
                    // The log leaves out its issues, and there may have been any number.
                    self.issues_named = u64::MAX;
                }
                let printed = mem::take(&mut self.attempt.printed);
                let entry = self.entry(name, collector);
                entry.printed = printed;
                if event == XcTestEvent::TimedOut {
                    entry.ending = Ending::TimedOut;
                }
            }
        }
        self.running.clear();
        self.attempt = PendingOutput::default();
    }

    /// Reads a line that is neither a start nor a result, and says whether it was XCTest's.
    pub fn other_line(&mut self, line: &str) -> bool {
        if line.starts_with("Executed ") {
            // Each suite's count includes those of the suites inside it.
            let issues = count_of(" failure", line);
            self.issues_counted = self.issues_counted.max(issues.unwrap_or(0));
            return issues.is_some();
        }
        if self.is_running() {
            if let Some((_, reason)) = line.split_once(" : Test skipped") {
                let reason = reason.split_once(" - ").map(|(_, reason)| reason);
                self.attempt.skip_reason = reason.map(str::to_owned);
            }
            self.attempt.printed.push_line(line);
        }
        false
    }

    /// Takes `file:line: error: NAME : text`.
    pub fn issue(&mut self, line: &str, collector: &mut Collector) -> bool {
        let may_be = self.is_running() || line.starts_with(['/', '<']);
        let Some(name) = may_be.then(|| xctest_line::issue(line)).flatten() else {
            return false;
        };
        let is_first = !mem::replace(&mut self.attempt.has_issue, true);
        let entry = self.entry(name, collector);
        if is_first {
            entry.issues = BoundedText::default();
        }
        entry.record(line);
        self.issues_named = self.issues_named.saturating_add(1);
        true
    }

    fn entry<'a>(&mut self, name: Name, collector: &'a mut Collector) -> &'a mut Entry {
        let key = (name.module.to_owned(), name.test());
        let (index, device) = self
            .entries
            .entry(key)
            .or_insert_with_key(|(module, test)| {
                let filter =
                    (!name.class.is_empty()).then(|| format!("{}/{}", name.class, name.method));
                collector.add(module, Some(test), Ending::Failed).filter = filter;
                (collector.entries.len() - 1, String::new())
            });
        name.device.clone_into(device);
        let entry = &mut collector.entries[*index];
        entry.is_void = false;
        entry
    }

    /// The last attempt decides, but a pass on one device says nothing of another.
    fn forgive(&mut self, name: Name, collector: &mut Collector) {
        if self.entries.is_empty() {
            return;
        }
        let failed = self.entries.get(&(name.module.to_owned(), name.test()));
        if let Some((index, _)) = failed.filter(|(_, device)| device == name.device) {
            collector.entries[*index].is_void = true;
            self.has_retried = true;
            self.is_red = false;
        }
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// Keeps a sign of a crash, which counts if the running test gets no result.
    pub fn last_words(&mut self, line: &str) {
        self.attempt
            .last_words
            .get_or_insert_default()
            .push_line(line);
    }

    /// Something else has begun, so a test that is still running has died.
    pub fn interrupt(&mut self, collector: &mut Collector) {
        let attempt = mem::take(&mut self.attempt);
        if !self.is_running() {
            return;
        }
        if let Some(Line::Case(name, _)) = xctest_line::parse(&mem::take(&mut self.running)) {
            // After a restart, the count includes the crash.
            self.issues_named = self.issues_named.saturating_add(1);
            let entry = self.entry(name, collector);
            entry.printed = attempt.printed;
            if let Some(words) = attempt.last_words {
                entry.ending = Ending::Crashed;
                entry.record(&words.into_string());
            } else if !attempt.has_issue {
                entry.ending = Ending::Exited;
                entry.record("The test started, and the log holds no result for it.");
            }
        }
    }

    /// With no sign of a crash the log may just be cut, which matters only if it would pass as green.
    pub fn finish(&mut self, collector: &mut Collector) {
        if self.attempt.last_words.is_some() || !collector.has_failure() {
            self.interrupt(collector);
        }
    }

    /// Whether a suite counts more issues than the named tests have.
    pub fn is_short(&self) -> bool {
        self.issues_counted > self.issues_named
    }
}
