//! The texts of a failure that rules read.
//!
//! Rules read the first 8 KiB of the error that ended the test, and skip the parts that are data:
//!
//! - compared values, diffs, snapshots and shrunk inputs;
//! - the message of an `assert_eq!`, and strings in an asserted expression;
//! - a child process's quoted `stdout` or `stderr`;
//! - log lines, backtraces, caught panics and anything else that the test printed.
//!
//! An `io::Error` that the program constructed itself is not evidence either, nor is a message that
//! only speaks of an error, such as `should mention: API_KEY is not set`.

use super::need::need_of_marker;
use crate::model::{Ending, Failure, Field, Rule};

/// Evidence quotes about this many characters of a match.
const EXCERPT: usize = 100;

pub(super) struct Subject<'a> {
    pub failure: &'a Failure,
    is_error_only: bool,
}

impl<'a> Subject<'a> {
    pub fn new(failure: &'a Failure) -> Self {
        Self {
            failure,
            is_error_only: false,
        }
    }

    pub fn error_only(failure: &'a Failure) -> Self {
        Self {
            failure,
            is_error_only: true,
        }
    }

    /// What the rule saw, as a line for people, if it matches.
    pub fn matched_by(&self, rule: &Rule) -> Option<String> {
        let failure = self.failure;
        // An empty text must not cost the compiling of a pattern.
        let find = |text: &str| {
            let range = (!text.is_empty()).then(|| rule.find(text))??;
            Some(excerpt(&String::from_utf8_lossy(&text.as_bytes()[range])))
        };
        let quote = |lead: &str, text: &str| find(text).map(|found| format!("{lead} \"{found}\""));
        let mut markers = failure.markers.iter();
        // A build error's markers say which code it is in, and so are a part of the error.
        let is_build = failure.ending == Ending::BuildError;
        let reads_error = matches!(rule.field, Field::Error | Field::Message)
            || is_build && rule.field == Field::Marker;
        match rule.field {
            _ if self.is_error_only && !reads_error => None,
            Field::Error => quote("the error says", &failure.error.trusted),
            Field::Message => quote("the message says", &failure.error.message),
            Field::Output => quote("the output contains", &failure.output),
            Field::Suite => quote("the suite's name contains", &failure.suite),
            Field::Name => quote("the name contains", failure.test.as_deref()?),
            Field::Words => {
                let found = find(&words(failure.test.as_deref()?))?;
                let found = found.trim_matches(['_', '/']);
                Some(format!("the name contains \"{found}\""))
            }
            Field::Marker => markers
                .find(|marker| find(marker).is_some())
                .map(|marker| format!("it is marked `{}`", excerpt(marker))),
            Field::Need => markers
                .filter_map(|marker| need_of_marker(marker))
                .find(|need| find(need).is_some())
                .map(|need| format!("it is marked as needing {}", excerpt(&need))),
        }
    }
}

/// The start of a text on one line, cut between words.
fn excerpt(text: &str) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        if line.len() + word.len() > EXCERPT {
            line.push('…');
            break;
        }
        line.push_str(word);
    }
    line
}

/// A name in snake case, with `/` between its parts.
pub(super) fn words(name: &str) -> String {
    // The parameters in `test_parse[refused]` are data. Compiletest's names start with a bracket.
    let name = match name.split_once('[') {
        Some((head, _)) if head.ends_with(|c: char| c.is_alphanumeric() || c == '_') => head,
        _ => name,
    };
    let mut words = String::with_capacity(name.len() + 8);
    let mut previous = ' ';
    let mut chars = name.chars().peekable();
    while let Some(c) = chars.next() {
        let ends_acronym =
            previous.is_uppercase() && chars.peek().is_some_and(|c| c.is_lowercase());
        if matches!(c, ':' | '/' | '.' | '\\') {
            if !words.ends_with('/') {
                words.push('/');
            }
        } else if !c.is_alphanumeric() {
            if !words.is_empty() && !words.ends_with(['_', '/']) {
                words.push('_');
            }
        } else {
            if c.is_uppercase()
                && (previous.is_lowercase() || previous.is_numeric() || ends_acronym)
            {
                words.push('_');
            }
            words.extend(c.to_lowercase());
        }
        previous = c;
    }
    words.truncate(words.trim_end_matches('_').len());
    words
}
