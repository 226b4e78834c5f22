//! Follows nextest's own lines.
//!
//! They are no stable interface, so no pass rests on them. They tell of progress, and of what the
//! JUnit report leaves out: why the run ended early, and which failures came before that.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use super::queue::Queue;
use crate::parse::nextest::line::{self, Status, StatusKind};
use crate::process::must_stop;
use crate::runner::{Event, Reporter, Standing};

const LAST_LINES: usize = 30;
/// With nextest's own indent, which the captured output of a test does not have.
const CANCELLING: [&str; 2] = ["  Cancelling due to ", "   Canceling due to "];
const TEST_FAILURE: &str = "test failure";

#[derive(Default)]
pub struct Progress {
    standing: Standing,
    queue: Queue,
    /// Whether nextest has accepted its arguments, and got as far as the tests.
    pub has_begun: bool,
    is_summing_up: bool,
    last_lines: VecDeque<String>,
    /// The gravest, if there were several.
    pub cancellation: Option<Cancellation>,
    /// The suite and the name of each test that failed before nextest began to kill any.
    failed_by_itself: HashSet<(String, String)>,
    /// Those that exited with 0 after that, as one does that catches the signal.
    passed_too_late: HashSet<(String, String)>,
    /// Those that passed on a retry, where the profile counts that as a failure.
    failed_as_flaky: HashSet<(String, String)>,
}

/// Nextest's decision to start no more tests.
pub struct Cancellation {
    /// In its words, such as `global timeout`.
    pub reason: String,
    /// Whether it also ends the tests that are running.
    pub kills: bool,
}

impl Cancellation {
    /// From `Cancelling due to global timeout: 1 test still running`.
    fn parse(line: &str) -> Option<Self> {
        let rest = CANCELLING
            .iter()
            .find_map(|start| line.strip_prefix(start))?;
        let (reason, remark) = rest.split_once(':').unwrap_or((rest, ""));
        Some(Self {
            reason: reason.to_owned(),
            kills: reason != TEST_FAILURE || remark.contains("terminating"),
        })
    }

    pub fn is_for_a_failed_test(&self) -> bool {
        self.reason == TEST_FAILURE
    }
}

impl Progress {
    pub fn new(queue: Queue) -> Self {
        Self {
            queue,
            ..Self::default()
        }
    }

    pub fn line(&mut self, line: String, reporter: &dyn Reporter) {
        reporter.report(Event::TestLine(&line));
        if !self.has_begun && line::is_start(line.trim_start()) {
            self.has_begun = true;
            let total = line
                .split_whitespace()
                .nth(1)
                .and_then(|it| it.parse().ok());
            self.standing.total = total.unwrap_or(0);
            self.tell_standing(reporter);
        }
        self.is_summing_up |= line.trim_start().starts_with("Summary [");
        if let Some(cancellation) = Cancellation::parse(&line) {
            self.cancellation = Some(cancellation);
            self.queue = Queue::default();
        } else if let Some(status) = line::status(&line) {
            self.status(&status, &line, reporter);
        }
        self.last_lines.push_back(line);
        if self.last_lines.len() > LAST_LINES {
            self.last_lines.pop_front();
        }
    }

    fn status(&mut self, status: &Status<'_>, line: &str, reporter: &dyn Reporter) {
        let test = status.test.unwrap_or(status.binary);
        if status.verdict == StatusKind::FlakyFailure {
            self.failed_as_flaky.insert(key(status.binary, test));
        }
        if self.is_summing_up {
            return;
        }
        let has_failed =
            matches!(status.verdict, StatusKind::Failed(_)) && !self.is_killing() && !must_stop();
        if has_failed {
            self.failed_by_itself.insert(key(status.binary, test));
        }
        let has_passed = matches!(status.verdict, StatusKind::Passed | StatusKind::Recovered);
        if has_passed && self.is_killing() {
            self.passed_too_late.insert(key(status.binary, test));
        }
        // An attempt that will be retried has dashes in place of its number.
        let is_failure = has_failed && !line.contains("(──");
        if is_failure {
            reporter.report(Event::TestFailed(test));
        } else if let Some(time) = slow_for(line) {
            reporter.report(Event::TestIsSlow(test, time));
        }
        if is_failure || has_passed {
            self.standing.done += 1;
            self.standing.failed += u64::from(is_failure);
            self.queue.has_ended(status.binary, test);
            self.tell_standing(reporter);
        }
    }

    fn tell_standing(&mut self, reporter: &dyn Reporter) {
        self.standing.running = self.queue.running();
        reporter.report(Event::Standing(&self.standing));
    }

    pub fn is_killing(&self) -> bool {
        (self.cancellation.as_ref()).is_some_and(|cancellation| cancellation.kills)
    }

    pub fn has_failed_by_itself(&self, suite: &str, test: &str) -> bool {
        self.failed_by_itself.contains(&key(suite, test))
    }

    pub fn has_passed_too_late(&self, suite: &str, test: &str) -> bool {
        self.passed_too_late.contains(&key(suite, test))
    }

    pub fn has_failed_as_flaky(&self, suite: &str, test: &str) -> bool {
        self.failed_as_flaky.contains(&key(suite, test))
    }

    pub fn last_lines(&self) -> String {
        Vec::from(self.last_lines.clone()).join("\n")
    }
}

fn key(suite: &str, test: &str) -> (String, String) {
    (suite.to_owned(), test.to_owned())
}

/// From `SLOW [> 60.000s] …`.
fn slow_for(line: &str) -> Option<Duration> {
    let seconds = line.split_once("SLOW [>")?.1.split_once("s]")?.0;
    Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok()
}

/// Nextest's complaint in what it printed: all from the first line that starts with `error`.
pub fn error_in(printed: &str) -> Option<String> {
    let lines = printed.lines();
    let lines: Vec<&str> = lines
        .skip_while(|line| !line.starts_with("error"))
        .collect();
    if lines.is_empty() {
        return None;
    }
    Some(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_stop_after_a_failure_lets_the_running_tests_end() {
        let kills = |line| Cancellation::parse(line).map(|cancellation| cancellation.kills);
        for (line, expected) in [
            (
                "  Cancelling due to test failure: 1 test still running",
                Some(false),
            ),
            ("   Canceling due to test failure", Some(false)),
            (
                "  Cancelling due to test failure: immediately terminating 1 test still running",
                Some(true),
            ),
            ("  Cancelling due to global timeout: ", Some(true)),
            (
                "   Canceling due to signal: 2 tests still running",
                Some(true),
            ),
            (
                "      Cancelling due to signal: as a test has printed it",
                None,
            ),
        ] {
            assert_eq!(kills(line), expected, "{line}");
        }
    }
}
