//! Signs of trouble in the lines that belong to no test run: a command that was refused or killed,
//! or a build that never ended.

use crate::parse::libtest::panicking_thread;
use crate::text::starts_with_any;

/// How cargo, shells, make and CI systems say that a command failed.
const VERDICTS: [&str; 15] = [
    "error: ",
    "error[E",
    "##[error]",
    "Error: Process completed with exit code",
    "Error: The operation was canceled",
    "ERROR: Job failed",
    "Finished: FAILURE",
    "Finished: ABORTED",
    "make: ***",
    "npm ERR!",
    "Segmentation fault",
    "Aborted (core dumped)",
    "Illegal instruction",
    "Bus error",
    "^C",
];
/// What a shell says, alone or in a column, of a command that a signal ended.
const SIGNALS: [&str; 3] = ["Killed", "Terminated", "Aborted"];
/// A passing test may print these too, and Go's and unittest's runs do not show where they begin.
/// So they count only after the last line of the last run.
const COMPLAINTS: [&str; 8] = [
    "ERROR",
    "Error:",
    "FAIL",
    "fatal",
    "panic: ",
    "signal: ",
    "exit status ",
    "Traceback (most recent call last)",
];
const BUILD_STEPS: [&str; 3] = ["Compiling ", "Finished `test` profile", "Finished test ["];

/// A longer line is not quoted. Cutting it could leave half of a secret, which no mask would know.
const LONGEST_QUOTE: usize = 300;

#[derive(Default)]
pub struct Leftovers {
    /// The first of the `VERDICTS`.
    verdict: Option<String>,
    /// The first of the `COMPLAINTS` since a runner last spoke.
    complaint: Option<String>,
    /// Whether cargo has begun to build, and has neither finished nor started the tests.
    is_building: bool,
}

impl Leftovers {
    /// Notes a line that is a runner's own, or may be its tests' output.
    #[inline]
    pub fn line_of_a_run(&mut self) {
        self.complaint = None;
        self.is_building = false;
    }

    pub fn other_line(&mut self, line: &str) {
        let text = line.trim_ascii();
        if line.starts_with(' ') && starts_with_any(text, &BUILD_STEPS) {
            self.is_building = true;
        } else if starts_with_any(text, &["Finished ", "Executable "]) {
            self.is_building = false;
        }
        if self.verdict.is_none() && is_verdict(text) {
            self.verdict = Some(describe(text));
        }
        if self.complaint.is_none() && is_complaint(text) {
            self.complaint = Some(describe(text));
        }
    }

    pub fn into_loose_end(self) -> Option<String> {
        let red_line = self.verdict.or(self.complaint);
        if red_line.is_none() && self.is_building {
            return Some("the output stops after cargo began to build".to_owned());
        }
        red_line
    }
}

fn is_verdict(text: &str) -> bool {
    if starts_with_any(text, &VERDICTS) {
        return true;
    }
    if text.starts_with("thread '") {
        return panicking_thread(text).is_some();
    }
    if text.starts_with("make[") {
        return text.contains("]: ***");
    }
    // In a script, bash says `run.sh: line 3: 812 Killed     cargo test`.
    let report = match text.split_once(": line ") {
        Some((_, rest)) => rest.trim_start_matches(|c: char| !c.is_alphabetic()),
        None => text,
    };
    for signal in SIGNALS {
        if let Some(rest) = report.strip_prefix(signal) {
            return rest.is_empty() || starts_with_any(rest, &["  ", ": "]);
        }
    }
    false
}

fn is_complaint(text: &str) -> bool {
    starts_with_any(text, &COMPLAINTS)
        || text.ends_with(": command not found")
        || text.ends_with(": not found")
}

fn describe(text: &str) -> String {
    if text.len() > LONGEST_QUOTE {
        return "an error stands outside the test runs".to_owned();
    }
    format!("this line stands outside the test runs: {text}")
}
