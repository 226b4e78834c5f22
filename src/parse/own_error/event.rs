//! Cuts a Rust test's output into the panics, returned errors and verdicts that it holds.

use std::iter::Peekable;
use std::str::Lines;

use crate::model::Location;
use crate::parse::location::location;
use crate::text::starts_with_any;

/// Something in the output that may have ended the test.
pub(super) struct ErrorCandidate<'a> {
    pub origin: Origin<'a>,
    pub lines: Vec<&'a str>,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin<'a> {
    /// A panic on the named thread.
    Panic(&'a str),
    /// The `Error:` line of a test that returned `Err`.
    Returned,
    /// The runner's word that a test which had to fail did not, or not in the right way.
    Verdict,
    /// The runtime's last words before an abort.
    Fatal,
}

const VERDICTS: &[&str] = &[
    "note: test did not panic as expected",
    "note: panic did not contain expected string",
    "note: panic did not include expected string",
    "note: Panic did not include expected string",
    "note: expected panic with string value",
    "Test compiled successfully, but it's marked",
    "Test executable succeeded, but it's marked",
    "Test didn't panic, but it's marked",
    "Some expected error codes were not found",
];

/// Lines that follow a message and are no part of it.
const TRAILERS: &[&str] = &[
    "note: run with `RUST_BACKTRACE",
    "note: Run with `RUST_BACKTRACE",
    "note: Some details are omitted",
    "stack backtrace:",
    "Stack backtrace:",
    "Backtrace omitted.",
    "thread caused non-unwinding panic",
    "thread panicked while panicking",
    "error: test failed, to rerun",
];

type Input<'a> = Peekable<Lines<'a>>;
/// An event's lines, and the place that it names.
type Message<'a> = (Vec<&'a str>, Option<Location>);

pub(super) fn events<'a>(test: Option<&str>, output: &'a str) -> Vec<ErrorCandidate<'a>> {
    let mut input = output.lines().peekable();
    let mut events = Vec::new();
    while let Some(line) = input.next() {
        events.extend(event(test, line, &mut input));
    }
    events
}

/// The event that starts at `line`, if one does.
fn event<'a>(
    test: Option<&str>,
    line: &'a str,
    input: &mut Input<'a>,
) -> Option<ErrorCandidate<'a>> {
    let (origin, (lines, location)) = if let Some((thread, rest)) = panic_header(line) {
        let on_worker = thread != "main" && test.is_some_and(|test| test != thread);
        let message = match rest.strip_prefix('\'') {
            // Old rustdoc wraps the doctest's own panic, which follows, in one of its own.
            Some(first) if first.starts_with("test executable failed") => return None,
            Some(first) => quoted_panic(first, input),
            None => panic(rest, on_worker, input),
        };
        (Origin::Panic(thread), message)
    } else if let Some(first) = returned(line) {
        let lines = read_message(vec![first], input, |_| true);
        (Origin::Returned, (lines, None))
    } else if is_verdict(line) {
        (Origin::Verdict, verdict(line, input))
    } else if let Some(words) = last_words(line) {
        (Origin::Fatal, (vec![words], None))
    } else if line.starts_with("The application panicked (crashed).") {
        (Origin::Panic("main"), color_eyre_panic(input))
    } else {
        return None;
    };
    Some(ErrorCandidate {
        origin,
        lines,
        location,
    })
}

fn verdict<'a>(line: &'a str, input: &mut Input<'a>) -> Message<'a> {
    let line = line.trim().trim_start_matches("note: ");
    let (first, location) = match line.split_once(" as expected at ") {
        Some((_, place)) => ("test did not panic as expected", location(place)),
        None => (line, None),
    };
    (read_message(vec![first], input, |_| true), location)
}

/// Splits `thread 'NAME' (ID) panicked at REST`, which may follow an unfinished line.
fn panic_header(line: &str) -> Option<(&str, &str)> {
    if !line.contains(" panicked at ") {
        return None;
    }
    let (before, rest) = line.split_once(" panicked at ")?;
    let (_, named) = before.split_once("thread '")?;
    let (thread, id) = named.rsplit_once('\'')?;
    let is_id = |c: char| c.is_ascii_digit() || " ()".contains(c);
    id.chars().all(is_id).then_some((thread, rest))
}

/// The format since Rust 1.73: the place, and then the message on lines of its own.
fn panic<'a>(place: &str, on_worker: bool, input: &mut Input<'a>) -> Message<'a> {
    // Nothing marks a message's end, so an `Error:` line is either part of it or what the test
    // returned after surviving the panic.
    let is_complete = |lines: &[&str]| match lines {
        [] => false,
        [only] => on_worker || !(only.is_empty() || only.ends_with(':')),
        _ => on_worker,
    };
    let lines = read_message(Vec::new(), input, is_complete);
    (lines, location(place))
}

/// The format before Rust 1.73: the message in quotes, and then the place.
fn quoted_panic<'a>(first: &'a str, input: &mut Input<'a>) -> Message<'a> {
    let mut lines = Vec::new();
    let mut next = Some(first);
    while let Some(line) = next {
        if let Some((last, place)) = line.rsplit_once("', ")
            && let Some(place) = location(place)
        {
            lines.push(last);
            return (lines, Some(place));
        }
        lines.push(line);
        next = input.next_if(|line| !is_trailer(line));
    }
    (lines, None)
}

fn color_eyre_panic<'a>(input: &mut Input<'a>) -> Message<'a> {
    let mut lines = read_message(Vec::new(), input, |_| false);
    let end = lines.iter().position(|line| line.starts_with("Location: "));
    let location = end.and_then(|end| location(lines[end].trim_start_matches("Location: ")));
    lines.truncate(end.unwrap_or(lines.len()));
    if let Some(first) = lines.first_mut() {
        *first = first.trim_start_matches("Message:");
    }
    (lines, location)
}

/// Reads on until something else starts. `is_complete` says whether an `Error:` line does.
fn read_message<'a>(
    mut lines: Vec<&'a str>,
    input: &mut Input<'a>,
    is_complete: impl Fn(&[&str]) -> bool,
) -> Vec<&'a str> {
    while let Some(line) = input.next_if(|line| {
        !(is_trailer(line)
            || is_verdict(line)
            || panic_header(line).is_some()
            || last_words(line).is_some()
            || returned(line).is_some() && is_complete(&lines))
    }) {
        lines.push(line);
    }
    lines
}

fn returned(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches('\t').strip_prefix("Error:")?;
    (rest.is_empty() || rest.starts_with(' ')).then_some(rest)
}

fn is_verdict(line: &str) -> bool {
    starts_with_any(line.trim_start(), VERDICTS)
}

pub(super) fn is_trailer(line: &str) -> bool {
    starts_with_any(line.trim_start(), TRAILERS)
}

fn last_words(line: &str) -> Option<&str> {
    let line = line.trim();
    if line.ends_with(" has overflowed its stack") {
        return line.find("thread '").map(|start| &line[start..]);
    }
    if line.starts_with("fatal runtime error: ") {
        return Some(line);
    }
    if !line.contains(" bytes failed") {
        return None;
    }
    // The allocator's complaint may share its line with libtest's and with cargo's.
    let words = &line[line.find("memory allocation of ")?..];
    let end = words.find(" bytes failed")? + " bytes failed".len();
    let is_alone = words.len() == line.len() || line.starts_with("test ");
    is_alone.then(|| &words[..end])
}
