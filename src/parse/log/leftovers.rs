//! Signs of trouble in the lines that belong to no test run: a command that was refused or killed,
//! or a build that never ended.

use super::builds::Builds;
use crate::parse::libtest::panicking_thread;
use crate::text::starts_with_any;

/// How cargo, shells, make and CI systems say that a command failed.
const VERDICTS: [&str; 14] = [
    "error: ",
    "error[E",
    "##[error]",
    "Error: Process completed with exit code",
    "Error: The operation was canceled",
    "ERROR: Job failed",
    "Finished: FAILURE",
    "Finished: ABORTED",
    "npm ERR!",
    "Segmentation fault",
    "Aborted (core dumped)",
    "Illegal instruction",
    "Bus error",
    "^C",
];
/// What a shell says, alone or in a column, of a command that a signal ended.
const SIGNALS: [&str; 3] = ["Killed", "Terminated", "Aborted"];
const SHELLS: [&str; 6] = ["sh", "ash", "bash", "dash", "ksh", "zsh"];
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

/// A longer line is not quoted. Cutting it could leave half of a secret, which no mask would know.
const LONGEST_QUOTE: usize = 300;

#[derive(Default)]
pub struct Leftovers {
    /// The first of the `VERDICTS`.
    verdict: Option<String>,
    /// The first of the `COMPLAINTS` since a runner last spoke.
    complaint: Option<String>,
    builds: Builds,
}

impl Leftovers {
    /// Notes a line that is a runner's own, or may be its tests' output.
    #[inline]
    pub fn line_of_a_run(&mut self) {
        self.complaint = None;
        self.builds.line_of_a_run();
    }

    pub fn other_line(&mut self, line: &str) {
        let text = line.trim_ascii();
        self.builds.other_line(line);
        if self.verdict.is_none() && is_verdict(text) {
            self.verdict = Some(describe(text));
        }
        if self.complaint.is_none() && is_complaint(text) {
            self.complaint = Some(describe(text));
        }
    }

    pub fn into_loose_end(self) -> Option<String> {
        self.verdict.or(self.complaint).or(self.builds.loose_end())
    }
}

fn is_verdict(text: &str) -> bool {
    if starts_with_any(text, &VERDICTS) {
        return true;
    }
    if text.starts_with("thread '") {
        return panicking_thread(text).is_some();
    }
    for signal in SIGNALS {
        if let Some(rest) = text.strip_prefix(signal) {
            return rest.is_empty() || starts_with_any(rest, &["  ", ": "]);
        }
    }
    match text.split_once(": ") {
        Some((speaker, words)) if !speaker.contains(' ') => {
            speaker.contains("make") && words.starts_with("***") || is_a_shells(speaker, words)
        }
        // A script's path may have spaces.
        Some((speaker, words)) if is_a_script(speaker) && words.starts_with("line ") => {
            is_a_shells(speaker, words)
        }
        _ => false,
    }
}

fn is_a_script(speaker: &str) -> bool {
    starts_with_any(speaker, &["/", "./", "../"]) || speaker.ends_with(".sh")
}

/// A shell speaks only when a command has failed, or to warn: `ci.sh: line 3: …`, `sh: 1: …`,
/// `zsh:1: …` or `bash: cd: …`.
fn is_a_shells(speaker: &str, words: &str) -> bool {
    if speaker == "warning" || words.contains("warning: ") {
        return false;
    }
    let is_a_number = |text: &str| text.parse::<u32>().is_ok();
    let subject = words.split_once(": ").map(|(subject, _)| subject);
    if subject
        .and_then(|it| it.strip_prefix("line "))
        .is_some_and(is_a_number)
    {
        return true;
    }
    let program = speaker.rsplit(['/', '.']).next().unwrap_or(speaker);
    match program.split_once(':') {
        Some((program, line)) => SHELLS.contains(&program) && is_a_number(line),
        None => {
            words.ends_with("command not found")
                || SHELLS.contains(&program) && subject.is_some_and(|it| !it.contains(' '))
        }
    }
}

fn is_complaint(text: &str) -> bool {
    starts_with_any(text, &COMPLAINTS) && !is_a_variable(text)
        || text.ends_with(": command not found")
        || text.ends_with(": not found")
}

/// As CI systems show a step's variables: `FAIL_FAST=1` or `FAIL_FAST: true`.
fn is_a_variable(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = &text[..text.len() - rest.len()];
    let value = rest.strip_prefix(": ").filter(|_| name.contains('_'));
    value
        .or(rest.strip_prefix('='))
        .is_some_and(|value| !value.contains(' '))
}

fn describe(text: &str) -> String {
    if text.len() > LONGEST_QUOTE {
        return "an error stands outside the test runs".to_owned();
    }
    format!("this line stands outside the test runs: {text}")
}
