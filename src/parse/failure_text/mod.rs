//! Takes a failure's message and output apart, into what a person wants to read of them.

mod compiler;
mod libraries;
mod printed;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::backtrace;
use crate::model::{Frame, Location};
use crate::text::pattern;
use libraries::Library;

/// The parts of one failure. No text is in two of them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FailureText {
    pub message: String,
    pub comparisons: Vec<Comparison>,
    /// What the test printed, besides its error.
    pub printed: String,
    /// The project's own, innermost first.
    pub frames: Vec<Frame>,
    /// A place in the project, where the error's own is in a library or in a macro's first line.
    pub place: Option<Location>,
    /// How the library that failed the test accepts a new result.
    pub update: Option<Update>,
    /// Whether the message and what was printed are the compiler's, about a doctest.
    pub is_the_compilers: bool,
}

/// Two values that should have been equal.
#[derive(Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The file or the snapshot that holds the first.
    pub subject: Option<String>,
    pub labels: [&'static str; 2],
    pub values: [String; 2],
    /// Whether they are as `{:?}` prints them, on one line however many they have.
    pub is_debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Command(&'static str),
    /// To be set for a rerun of the test.
    Variable(&'static str),
}

impl FailureText {
    /// `site` is where the error says that it happened.
    pub fn read(message: &str, output: &str, site: Option<&Location>) -> Self {
        let mut frames = backtrace::frames(from_a_returned_error(output, message), site);
        frames.retain(is_the_projects);
        let mut text = Self {
            message: message.trim_matches('\n').to_owned(),
            printed: printed::without_error(output, message),
            frames,
            ..Self::default()
        };
        compiler::read(&mut text);
        if let Some(library) = Library::behind(message, output) {
            library.read(&mut text, output);
        }
        if text.comparisons.is_empty() {
            text.take_left_and_right();
        }
        if text.place.is_none() && site.is_some_and(Location::is_foreign) {
            text.place = text.frames.iter().find_map(|it| it.location.clone());
        }
        text.printed = text.printed.trim_start_matches('\n').trim_end().to_owned();
        text
    }

    /// [`Self::place`], at little cost for the usual failure, which has none.
    pub fn place_in(message: &str, output: &str, site: Option<&Location>) -> Option<Location> {
        let may_have_one =
            site.is_some_and(Location::is_foreign) || Library::behind(message, output).is_some();
        may_have_one.then(|| Self::read(message, output, site).place)?
    }

    /// [`Self::update`], without reading a failure that is no library's.
    pub fn update_in(message: &str, output: &str) -> Option<Update> {
        Library::behind(message, output)?;
        Self::read(message, output, None).update
    }

    /// What a library compared and left out of its message, which is all that a signature has.
    pub fn unsigned_values(message: &str, output: &str) -> Vec<[String; 2]> {
        let text = Library::behind(message, output).map(|_| Self::read(message, output, None));
        text.into_iter()
            .flat_map(|it| it.comparisons)
            .map(|it| it.values)
            .collect()
    }

    /// Whether a line that was not captured only says what a failure says too.
    pub fn is_a_librarys_notice(line: &str) -> bool {
        line.starts_with("stored new snapshot ")
    }

    /// The files of the cases that failed, in a test that trybuild or trycmd runs.
    pub fn failing_cases(output: &str) -> BTreeSet<String> {
        static CASE: LazyLock<Regex> = LazyLock::new(|| {
            let trybuild = r"test (\S+\.rs)(?: \[[^\]\n]*\])? \.\.\. (?:mismatch|error)";
            let trycmd = r"Testing (\S+?)(?::\d+)? \.\.\. failed";
            pattern(&format!("(?m)^(?:{trybuild}|{trycmd})"))
        });
        let mut cases = BTreeSet::new();
        for found in CASE.captures_iter(output) {
            cases.extend(
                found
                    .get(1)
                    .or(found.get(2))
                    .map(|name| name.as_str().to_owned()),
            );
        }
        cases
    }

    /// As `assert_eq!` and its imitators print them.
    fn take_left_and_right(&mut self) {
        let parts = (self.message.rsplit_once("\n  left: "))
            .and_then(|(before, values)| Some((before, values.split_once("\n right: ")?)));
        let Some((before, (left, right))) = parts else {
            return;
        };
        // A hand-written `Debug` may take several lines. If the left did not, more has followed.
        let (mut right, mut after) = match right.split_once('\n') {
            Some(parts) if !left.contains('\n') => parts,
            _ => (right, ""),
        };
        let (mut left, mut remark) = (left, "");
        // Before Rust 1.73 they were in backticks, with the user's own message behind them.
        if let Some(quoted) = left.strip_prefix('`').and_then(|it| it.strip_suffix("`,"))
            && let Some(both) = right.strip_prefix('`').and_then(|it| it.rsplit_once('`'))
        {
            (left, (right, remark)) = (quoted, both);
        }
        after = after.trim_matches('\n');
        self.comparisons.push(Comparison {
            subject: None,
            labels: ["left", "right"],
            values: [left.to_owned(), right.to_owned()],
            is_debug: !left.contains('\n') && !right.contains('\n'),
        });
        let message = format!("{}{remark}\n{after}", before.trim_end());
        self.message = message.trim_end().to_owned();
    }
}

/// The output from where the test returned this error, if it did. An earlier backtrace is a caught panic's.
fn from_a_returned_error<'a>(output: &'a str, message: &str) -> &'a str {
    match output.rfind(&format!("\nError: {message}")) {
        Some(start) if !message.is_empty() => &output[start..],
        _ => output,
    }
}

/// Rustdoc's program for an example is in no file.
fn is_the_projects(frame: &Frame) -> bool {
    let place = frame.location.as_ref();
    !place.is_some_and(Location::is_foreign) && !frame.function.contains("doctest_")
}
