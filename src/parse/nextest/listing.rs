//! Collects the reason that follows `error: creating test list failed`.

use super::run::stopped;
use crate::model::Failure;
use crate::text::BoundedText;

#[derive(Debug, Default)]
pub struct FailedListing {
    reason: BoundedText,
    /// Whether this is what the binary printed, which some versions do not indent.
    is_quoting: bool,
}

impl FailedListing {
    /// Takes the line, unless the reason has ended before it.
    pub fn takes(&mut self, text: &str) -> bool {
        let line = text.trim_ascii();
        self.is_quoting |= matches!(line, "--- stdout:" | "--- stderr:");
        let is_cause = line.is_empty() || line == "Caused by:" || text.starts_with(' ');
        if line == "---" || !(self.is_quoting || is_cause) {
            return false;
        }
        self.reason.push_line(text);
        true
    }

    pub fn into_failure(self) -> Failure {
        Failure {
            output: self.reason.into_string().trim().to_owned(),
            ..stopped("a test binary could not list its tests")
        }
    }
}
