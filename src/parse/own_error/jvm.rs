//! Reads a Java-style exception, and the failure message of any language without its own reader.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{ErrorKind, Location, OwnError};
use crate::parse::location::line_in;
use crate::text::{contains_any, pattern, starts_with_any};

const MESSAGE_LINES: usize = 40;

/// Frames of the runtime and of test libraries, which are never where a test failed.
const LIBRARIES: &[&str] = &[
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "kotlin.",
    "scala.",
    "junit.",
    "org.junit.",
    "org.opentest4j.",
    "org.testng.",
    "org.hamcrest.",
    "org.assertj.",
    "org.mockito.",
];

static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?is-u)\bexpect(ed|ing)?\b(?u:.*)\b(but|actual|got|received|to (be|equal|contain))\b",
        r"|\bexpected ?:|\bleft:(?u:.*)\bright:|ComparisonFailure|(not|n't) equal",
    ))
});
static CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)assert|\bexpect|\bshould\b|\bwant|\bgot\b|[!=]="));

/// The error in a stack trace, or in a bare message.
pub fn jvm(output: &str) -> OwnError {
    let lines = output.trim().lines();
    let head = lines.clone().take_while(|line| frame(line).is_none());
    let head: Vec<&str> = head.take(MESSAGE_LINES).collect();
    let Some(&first) = head.first() else {
        return OwnError::default();
    };
    // A cause follows frames. Before them it is part of a message that quotes another trace.
    let trace = lines.skip_while(|line| frame(line).is_none());
    let causes = trace.clone().filter(|line| line.starts_with("Caused by: "));
    let causes: Vec<&str> = causes.take(MESSAGE_LINES).collect();
    let chain = [&[first], &causes[..]].concat();
    let types: Vec<&str> = chain.iter().filter_map(|line| type_in(line)).collect();

    let head_text = head.join("\n");
    let is_thrown = type_in(first).is_some_and(|name| name != "Error");
    let is_check = types.iter().any(|name| is_assertion(name));
    let kind = if (is_check || !is_thrown) && COMPARISON.is_match(&head_text) {
        ErrorKind::Comparison
    } else if is_check || !is_thrown && CHECK.is_match(&head_text) {
        ErrorKind::Assertion
    } else {
        ErrorKind::Raised
    };
    // Several lines with no exception may be mere chatter.
    let is_trusted = kind == ErrorKind::Raised && (type_in(first).is_some() || head.len() == 1);
    OwnError {
        kind,
        message: [head, causes].concat().join("\n").trim_end().to_owned(),
        trusted: if is_trusted {
            chain.join("\n")
        } else {
            String::new()
        },
        location: trace.filter_map(frame).find_map(location),
    }
}

/// The same for what a test printed, which is evidence only if it is a stack trace from the start.
pub fn jvm_printed(output: &str) -> OwnError {
    let mut error = jvm(output);
    if type_in(output.trim_start()).is_none() {
        error.trusted.clear();
    }
    error
}

/// Whether a word is the name of an exception's type.
pub fn is_exception(name: &str) -> bool {
    let is_name = name
        .chars()
        .all(|c| c.is_alphanumeric() || "._$\\".contains(c));
    let is_qualified = name.rsplit_once('.').is_some_and(|(package, class)| {
        package.contains('.') && class.starts_with(char::is_uppercase)
    });
    is_name && (is_qualified || name.ends_with("Exception") || name.ends_with("Error"))
}

fn type_in(line: &str) -> Option<&str> {
    let line = line.strip_prefix("Caused by: ").unwrap_or(line);
    let name = line.split([':', '\n']).next()?.trim_end();
    is_exception(name).then_some(name)
}

fn is_assertion(name: &str) -> bool {
    const PARTS: &[&str] = &[
        "Assert",
        "Comparison",
        "Expectation",
        "MultipleFailure",
        "TestFailed",
        "NotSatisfied",
        ".verification.",
        "Xunit.Sdk.",
    ];
    contains_any(name, PARTS)
}

fn frame(line: &str) -> Option<&str> {
    let frame = line.trim().strip_prefix("at ")?;
    frame.contains(['(', ':']).then_some(frame)
}

fn location(frame: &str) -> Option<Location> {
    let (method, place) = frame.strip_suffix(')')?.rsplit_once('(')?;
    let method = method.rsplit('/').next()?;
    if starts_with_any(method, LIBRARIES) {
        return None;
    }
    let (file, line) = place.split_once(':')?;
    Some(line_in(file, line.parse().ok()?))
}

#[cfg(test)]
mod tests;
