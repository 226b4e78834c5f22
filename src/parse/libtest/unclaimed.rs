//! With `--nocapture`, rustdoc prints a doctest's error ahead of its result, and with no name.
//! Doctests run at once, so a failure is given an error only if no other is waiting for its own.

use crate::model::NOT_COMPILED;
use crate::text::{BoundedText, starts_with_any};

/// What follows it is the doctest's output. The other verdicts follow the compiler's.
const FAILED_TO_RUN: &str = "Test executable failed";
/// Rustdoc prints one of these for each doctest that fails.
const VERDICTS: [&str; 6] = [
    FAILED_TO_RUN,
    "Test executable succeeded, but",
    "Test compiled successfully, but",
    "Some expected error codes were not found",
    NOT_COMPILED,
    "Couldn't run the test",
];

#[derive(Debug, Default)]
pub struct Unclaimed {
    /// The verdicts that no failure has followed yet.
    waiting: u64,
    /// These three are of what was printed since the last failure.
    text: Option<BoundedText>,
    verdicts: u64,
    failed_builds: u64,
}

impl Unclaimed {
    pub fn line(&mut self, line: &str) {
        let is_verdict = starts_with_any(line, &VERDICTS);
        if line.starts_with(FAILED_TO_RUN) {
            (self.text, self.failed_builds) = (None, 0);
        }
        if is_verdict {
            self.waiting += 1;
            self.verdicts += 1;
        }
        if is_verdict || line.starts_with("error") {
            self.text.get_or_insert_default();
        }
        if let Some(text) = &mut self.text {
            self.failed_builds += u64::from(line.starts_with("error: aborting due to"));
            text.push_line(line);
        }
    }

    /// A `compile_fail` doctest has passed, and the compiler's errors may have been its own.
    pub fn forget_errors(&mut self) {
        if self.verdicts == 0 {
            (self.text, self.failed_builds) = (None, 0);
        }
    }

    /// The error of the doctest that has just failed.
    pub fn claim(&mut self) -> Option<String> {
        let before = std::mem::take(self);
        self.waiting = before.waiting.saturating_sub(1);
        let is_its_own = before.waiting == 1 && before.verdicts == 1 && before.failed_builds <= 1;
        Some(before.text.filter(|_| is_its_own)?.into_string())
    }
}
