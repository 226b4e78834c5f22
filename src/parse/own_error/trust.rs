//! Separates the evidence in a Rust error message from the data that it quotes.

use std::sync::LazyLock;

use regex::Regex;

use super::MAX_TRUSTED;
use crate::model::ErrorKind;
use crate::text::{contains_any, head, pattern, starts_with_any};

/// How the checks of std and of the common test libraries begin.
const COMPARISONS: &[&str] = &[
    "assertion `left",
    "assertion failed: `(left",
    "assertion failed: `left",
    "assert_eq!(",
    "assert_ne!(",
    "assert_relative_eq!",
    "assert_abs_diff_eq!",
    "snapshot assertion",
    "[quickcheck] TEST FAILED",
    "Test failed: ",
    "Unexpected return code",
    "Unexpected stdout",
    "Unexpected stderr",
    "Unexpected failure",
    "Unexpected success",
    "expect test failed",
    "error: expect test failed",
    "json atom",
    "Value of: ",
];

/// Panics of the language itself. The rest of such a message is the program's data.
const BUILT_IN_PANICS: &[&str] = &[
    "called `Option::unwrap()` on a `None` value",
    "index out of bounds",
    "attempt to ",
    "byte index ",
    "start byte index ",
    "end byte index ",
    "begin <= end",
    "explicit panic",
    "internal error: entered unreachable code",
    "not implemented",
    "not yet implemented",
];

/// Lower-case words that open a line of compared values.
const VALUE_LABELS: &[&str] = &[
    "left:",
    "right:",
    "expected:",
    "expected :",
    "actual:",
    "actual :",
    "wanted:",
    "want:",
    "got:",
    "found:",
    "diff:",
    "diff <",
    "--- expected",
    "---- expected",
    "+++ ",
    "@@ ",
    "minimal failing",
];

/// Lower-case words that say that two values were compared.
const MISMATCHES: &[&str] = &[" differs", " differ:", "mismatch", " != ", "not equal"];

/// Lower-case words after which a message quotes a child's output or a test's input.
const QUOTATIONS: &[&str] = &[
    "stdout",
    "stderr",
    "output:",
    "output was",
    "logs:",
    "log:\n",
    "input:",
    "body:",
    "\nlocation:",
    "```",
];

/// The message's shape, and the part of it that rules may read.
pub(super) fn judge(message: &str) -> (ErrorKind, String) {
    let message = head(message, MAX_TRUSTED);
    let first = message.lines().next().unwrap_or_default();
    if let Some(opening) = COMPARISONS.iter().find(|words| first.starts_with(**words)) {
        return (ErrorKind::Comparison, opening.trim_end().to_owned());
    }
    if first.starts_with("assertion failed") {
        let kind = if contains_any(first, &[" == ", " != "]) {
            ErrorKind::Comparison
        } else {
            ErrorKind::Assertion
        };
        return (kind, without_strings(first));
    }
    if let Some((call, _)) = first.split_once(" on an `Ok` value") {
        return (ErrorKind::Assertion, format!("{call} on an `Ok` value"));
    }
    if let Some(opening) = BUILT_IN_PANICS.iter().find(|w| first.starts_with(**w)) {
        return (ErrorKind::Raised, opening.trim_end().to_owned());
    }

    let text = without_log_lines(message);
    let lower = text.to_ascii_lowercase();
    if let Some(end) = compared_values(&lower) {
        return (ErrorKind::Comparison, text[..end].trim_end().to_owned());
    }
    let quotation = QUOTATIONS.iter().filter_map(|words| lower.find(words));
    let end = quotation.min().unwrap_or(text.len());
    (ErrorKind::Raised, text[..end].trim_end().to_owned())
}

/// Where a hand-written comparison starts to show its values.
fn compared_values(lower: &str) -> Option<usize> {
    let first = lower.lines().next().unwrap_or_default();
    let is_unwrap = first.starts_with("called `result::unwrap()`");
    if !is_unwrap {
        let expects = ["expected", "wanted", "want ", "should "]
            .iter()
            .any(|word| first.starts_with(word) || first.contains(&format!(" {word}")));
        let outcomes = [" got ", " got:", " but ", ", found ", " actual", " instead"];
        let outcome = outcomes.iter().filter(|_| expects);
        let cuts = outcome
            .chain(MISMATCHES)
            .filter_map(|word| first.find(word));
        if let Some(end) = cuts.min() {
            return Some(end);
        }
    }
    let mut start = 0;
    for line in lower.split_inclusive('\n') {
        if starts_with_any(line.trim_start(), VALUE_LABELS) {
            return Some(start);
        }
        start += line.len();
    }
    None
}

/// A logger may write while the test unwinds, straight after the message.
fn without_log_lines(message: &str) -> String {
    let lines = message.lines().take_while(|line| !is_log_line(line));
    lines.collect::<Vec<_>>().join("\n")
}

fn is_log_line(line: &str) -> bool {
    const LEVELS: &[&str] = &["TRACE", "DEBUG", "INFO", "WARN", "WARNING"];
    let starts_with_date = line
        .trim_start_matches([' ', '['])
        .split_once('-')
        .is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok());
    let mut words = line.split_whitespace().take(3);
    starts_with_date
        || line.starts_with("[ERROR")
        || words.any(|word| LEVELS.contains(&word.trim_matches(['[', ']', ':'])))
}

/// Empties the string literals in an asserted expression.
fn without_strings(expression: &str) -> String {
    // The line may end inside one.
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:\\.|[^"\\])*(?:(")|\\?$)"#));
    LITERAL.replace_all(expression, "\"$1").into_owned()
}
