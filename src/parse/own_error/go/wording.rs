//! Tells a comparison from an error by the habits of Go's testers and of testify.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{ErrorKind, Location, OwnError};
use crate::parse::own_error::MAX_TRUSTED;
use crate::text::{pattern, starts_with_any};

/// An error or a panic was wanted, and none came. Only the matched words are trusted.
static WANTED_AN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
        \b(expect(ed|ing)?|want(ed)?)\ (an?\ |non-nil\ )?(err|error|panic)\b
            ([^:=]*\b(got:?\ <?(nil|none|no\ error)>?|but\ (none|did))|\ (for|from|when|on)\b[^:=]*$|\.?$)
        | (=|got:?)\ (<?nil>?|no\ error)[,;]\ (want|expected)(Err\ true|:?\ (an\ )?err)
        | an\ error\ is\ expected\ but\ got\ nil
        | \b(did\ not|didn't|should)\ panic\b
        | \bshould\ have\ (failed|panicked|returned\ an\ error)",
    )
});

/// No error was wanted, so what was got is an error and not a value.
static WANTED_NO_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
        \b(expected|want(ed)?)\ (no|nil)\ err
        | [,;]\ want(Err\ false|\ (<?nil>?|success))$
        | error\ is\ not\ nil",
    )
});

static COMPARES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(want(ed|s|Err)?|expect(ed|s|ing)?|got|actual|mismatch|diff|(not|should) (be )?(equal|match|contain))\b| [!=]= |\) = ",
    )
});

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(\\.|[^"\\])*("|$)"#));
static CHILD_OUTPUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(output|stdout|stderr|body|logs?) ?[:=].*"));

/// Reads one message, whose lines have lost their indentation.
pub fn read(message: &str, location: Option<Location>) -> OwnError {
    let (kind, trusted) = match testify_error(message) {
        Some(error) => by_testify(error),
        None => by_habit(message),
    };
    OwnError {
        kind,
        message: message.to_owned(),
        trusted,
        location,
    }
}

/// A message that is an error whatever its wording.
pub fn raised(message: &str) -> OwnError {
    OwnError {
        kind: ErrorKind::Raised,
        message: message.to_owned(),
        trusted: without_data(message),
        location: None,
    }
}

/// The text from testify's `Error:` field on.
fn testify_error(message: &str) -> Option<&str> {
    let (_, fields) = message.split_once("Error Trace:")?;
    Some(fields.split_once("\nError:")?.1.trim_start())
}

fn by_testify(error: &str) -> (ErrorKind, String) {
    let comparisons = [
        "Not equal",
        "Error message not equal",
        "Expected",
        "elements differ",
    ];
    let is_comparison = starts_with_any(error, &comparisons);
    if let Some(cause) = error.strip_prefix("Received unexpected error:") {
        (ErrorKind::Raised, without_data(cause.trim_start()))
    } else if is_comparison {
        (ErrorKind::Comparison, String::new())
    } else if let Some(words) = WANTED_AN_ERROR.find(&without_data(error)) {
        (ErrorKind::Raised, words.as_str().to_owned())
    } else if error.starts_with("Should ") || error.starts_with("Condition ") {
        (ErrorKind::Assertion, String::new())
    } else {
        (ErrorKind::Comparison, String::new())
    }
}

fn by_habit(message: &str) -> (ErrorKind, String) {
    let first = without_data(message);
    let is_one_line = !message.contains('\n');
    if let Some(words) = WANTED_AN_ERROR.find(&first).filter(|_| is_one_line) {
        (ErrorKind::Raised, words.as_str().to_owned())
    } else if WANTED_NO_ERROR.is_match(&first) {
        (ErrorKind::Raised, first)
    } else if COMPARES.is_match(&QUOTED.replace_all(message, "")) {
        (ErrorKind::Comparison, String::new())
    } else if first.starts_with("assertion failed") {
        (ErrorKind::Assertion, String::new())
    } else {
        (ErrorKind::Raised, first)
    }
}

/// The first line, without quoted strings or a child's output.
fn without_data(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let line = QUOTED.replace_all(line, "\"\"");
    let line = CHILD_OUTPUT.replace(&line, "");
    line.trim_end().chars().take(MAX_TRUSTED).collect()
}
