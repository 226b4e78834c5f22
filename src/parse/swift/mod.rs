//! Reads `swift test` and `xcodebuild test`, whose logs hold Swift Testing, XCTest or both.

mod build;
mod closing_list;
mod collector;
mod testing;
mod testing_line;
#[cfg(test)]
mod tests;
mod xctest;
mod xctest_line;

use super::runner::{Claim, Runner};
use crate::model::{Ending, Results};
use crate::text::{contains_any, starts_with_any};
use build::BuildReader;
use closing_list::ClosingList;
use collector::Collector;
use testing::SwiftTesting;
use xctest::XcTest;

const NO_END: &str = "a run of Swift's tests has no closing line";
/// What the runtime prints as it ends the process.
const TRAPS: [&str; 4] = [
    "Fatal error",
    "Precondition failed",
    "Assertion failed",
    "due to uncaught exception",
];
/// What is printed about a process that has died.
const DEATHS: [&str; 6] = [
    "xited with unexpected signal",
    "xited with signal",
    "*** Program crashed",
    "Restarting after unexpected exit",
    "Segmentation fault",
    "Illegal instruction",
];
const VERDICTS: [&str; 3] = [
    "** TEST FAILED **",
    "** TEST EXECUTE FAILED **",
    "** TEST BUILD FAILED **",
];

/// How `xcodebuild` closes a green run. In parallel, it prints no other end.
const SUCCESSES: [&str; 3] = [
    "** TEST SUCCEEDED **",
    "** TEST EXECUTE SUCCEEDED **",
    "Test Succeeded",
];
/// What follows the name of a suite of XCTest that holds all the others, as it ends.
const OUTERMOST_ENDS: [&str; 4] = [
    " tests' passed ",
    " tests' failed ",
    ".xctest' passed ",
    ".xctest' failed ",
];

#[derive(Default)]
pub struct SwiftTest {
    collector: Collector,
    testing: SwiftTesting,
    xctest: XcTest,
    build: BuildReader,
    closing_list: ClosingList,
    has_tests: bool,
    is_red: bool,
    /// Whether a run of XCTest has begun, and not ended.
    is_in_xctest: bool,
    /// The same of Swift Testing.
    is_in_testing: bool,
    /// A report of a dead process, in case no test was running.
    death: Option<String>,
}

impl Runner for SwiftTest {
    fn line(&mut self, line: &str) -> Claim {
        let line = line.trim_ascii();
        let collector = &mut self.collector;
        if self.closing_list.line(line) {
            self.is_red = true;
        } else if let Some(event) = testing_line::parse(line) {
            if event == testing_line::Line::RunStarted {
                self.xctest.interrupt(collector);
            }
            if event == testing_line::Line::RunStarted && self.is_in_testing {
                collector.add_loose_end(NO_END);
            }
            self.is_in_testing = !matches!(event, testing_line::Line::RunEnded { .. });
            self.testing.event(event, line, collector);
        } else if let Some(event) = xctest_line::parse(line) {
            self.testing.end_details();
            self.is_in_xctest = !contains_any(line, &OUTERMOST_ENDS);
            self.xctest.event(event, line, collector);
        } else if self.xctest.issue(line, collector)
            || self.has_tests && self.xctest.other_line(line)
        {
            self.testing.end_details();
        } else {
            self.other_line(line);
            return Claim::Open;
        }
        self.has_tests = true;
        Claim::Mine
    }

    // Neither runner quotes a test's output, so no line needs to keep a prefix.
    fn in_suite(&self) -> bool {
        false
    }

    fn may_be_printing(&self) -> bool {
        self.is_in_xctest || self.is_in_testing
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        if self.may_be_printing() {
            self.collector.add_loose_end(NO_END);
        }
        let collector = &mut self.collector;
        self.build.finish(self.is_red, collector);
        self.testing.interrupt(collector);
        self.xctest.finish(collector);
        if let Some(death) = self.death.filter(|_| !collector.has_crash()) {
            collector.add("", None, Ending::Crashed).record(&death);
        }
        // Both runners count issues, not tests, so all that is known is that one test is missing.
        let is_short = self.closing_list.finish(collector)
            || self.testing.is_short()
            || self.xctest.is_short();
        let is_red = self.is_red || self.testing.is_red || self.xctest.is_red;
        let results = self.collector.finish(is_red, is_short);
        (self.has_tests || !results.failures.is_empty()).then_some(results)
    }
}

impl SwiftTest {
    fn other_line(&mut self, line: &str) {
        self.is_red |= starts_with_any(line, &VERDICTS);
        if starts_with_any(line, &VERDICTS) || starts_with_any(line, &SUCCESSES) {
            (self.is_in_xctest, self.is_in_testing) = (false, false);
        }
        self.build.line(line);
        if !self.has_tests || self.testing.detail(line, &mut self.collector) {
            return;
        }
        let is_running = self.testing.is_running() || self.xctest.is_running();
        if !is_running && !line.starts_with("error: ") {
            return;
        }
        if is_running && (contains_any(line, &TRAPS) || contains_any(line, &DEATHS)) {
            self.testing.last_words(line);
            self.xctest.last_words(line);
        }
        if contains_any(line, &DEATHS[..2]) {
            self.death = Some(line.to_owned());
        }
    }
}

/// The number that stands before `noun`, as in `with 3 issues`.
fn count_of(noun: &str, text: &str) -> Option<u64> {
    let (before, _) = text.split_once(noun)?;
    before.rsplit([' ', '(']).next()?.parse().ok()
}
