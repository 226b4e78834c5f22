//! Reads a saved log, whatever its format and however it was saved.

mod builds;
#[cfg(test)]
mod endings;
mod indented;
mod join;
mod leftovers;
mod paste;
#[cfg(test)]
mod properties;
mod readers;
mod streams;
#[cfg(test)]
mod tests;

use std::io::{self, BufRead, BufReader, Read};

use indented::Indented;
pub use join::Joined;
use memchr::memmem;
use streams::Streams;

use super::cargo::CargoTest;
use super::runner::Runner;
use super::{jenkins, junit};
use crate::model::{Ending, Failure, Language, Results};
use crate::text::{Paste, SavedLines, decode};

const BLOCK: usize = 64 * 1024;
/// How much is read before the format is decided. A log no longer than this may be a paste.
const START: usize = 1024 * 1024;

/// The formats that are one document, and not lines.
#[derive(Clone, Copy)]
enum Document {
    Junit,
    Jenkins,
}

/// What a text is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Saved,
    /// A person chose its lines, to show a failure.
    Paste,
}

/// Reads test output in one pass. `None` means that no runner's output was found, which says
/// nothing about the tests. `language` leaves out the runners of the other languages.
pub fn read_log(input: impl Read, language: Option<Language>) -> io::Result<Option<Results>> {
    let mut input = decode(input)?;
    let mut start = Vec::new();
    input.by_ref().take(START as u64).read_to_end(&mut start)?;
    let text = &start[..];
    // Dropping its NULs would leave UTF-16 with no mark half readable, and might lose a failure.
    if (text.windows(6).take(64)).any(|bytes| matches!(bytes, [(1..), 0, (1..), 0, (1..), 0])) {
        return Ok(None);
    }
    if let Some(document) = Document::sniff(text) {
        let whole = BufReader::new(text.trim_ascii_start().chain(input));
        return document.read(whole, language).map(Some);
    }
    if start.len() == START {
        return read_long_log(text, input, language);
    }

    let paste = Paste::new(text);
    let block = paste.first_block();
    let plain = read_lines(text, language, Origin::Saved)?;
    if let Some(document) = Document::sniff(block.as_bytes()) {
        let read = document.read(block.trim_start().as_bytes(), language);
        // A message may show some other JSON before its log.
        let is_red = plain.as_ref().is_some_and(paste::is_red);
        if read.is_ok() || !is_red || matches!(document, Document::Junit) {
            return read.map(Some);
        }
    }
    paste::reread(&paste, plain, language)
}

/// The build errors in what a running cargo wrote to stderr.
pub fn build_errors(stderr: &str) -> Vec<Failure> {
    let mut cargo = Box::<CargoTest>::default();
    let mut on_line = |line: &str| _ = cargo.line(line);
    let mut lines = SavedLines::new(stderr.as_bytes());
    lines.push(stderr.as_bytes(), &mut on_line);
    lines.finish(&mut on_line);
    let mut failures = cargo.finish().unwrap_or_default().failures;
    failures.retain(|failure| failure.ending == Ending::BuildError);
    failures
}

fn read_lines(
    text: &[u8],
    language: Option<Language>,
    origin: Origin,
) -> io::Result<Option<Results>> {
    let mut streams = Streams::new(language);
    for_each_line(text, io::empty(), |line| streams.line(line))?;
    if origin == Origin::Paste {
        streams.end_excerpt();
    }
    Ok(streams.finish())
}

fn read_long_log(
    start: &[u8],
    rest: impl Read,
    language: Option<Language>,
) -> io::Result<Option<Results>> {
    let (mut plain, mut indented) = (Streams::new(language), Indented::new(language));
    for_each_line(start, rest, |line| {
        plain.line(line);
        indented.line(line, &plain);
    })?;
    Ok(paste::of_a_long_log(plain.finish(), indented.finish()))
}

fn for_each_line(start: &[u8], rest: impl Read, mut on_line: impl FnMut(&str)) -> io::Result<()> {
    let mut lines = SavedLines::new(start);
    let mut input = BufReader::with_capacity(BLOCK, start.chain(rest));
    loop {
        let block = match input.fill_buf() {
            Ok([]) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            block => block?,
        };
        lines.push(block, &mut on_line);
        let length = block.len();
        input.consume(length);
    }
    lines.finish(&mut on_line);
    Ok(())
}

impl Document {
    fn sniff(start: &[u8]) -> Option<Self> {
        let start = start.trim_ascii_start();
        let opens_with = |text: &str| start.starts_with(text.as_bytes());
        let holds = |text: &str| memmem::find(start, text.as_bytes()).is_some();
        if opens_with("<?xml")
            || opens_with("<testsuite")
            || opens_with("<testcase ")
            || (opens_with("<!--") || opens_with("<!DOCTYPE test")) && holds("<testsuite")
        {
            return Some(Self::Junit);
        }
        // Runners that print JSON print a small object on each line.
        let first_key = start
            .strip_prefix(b"{")?
            .split(|&byte| byte == b'"')
            .nth(1)?;
        let is_event =
            [&b"type"[..], b"reason", b"Time", b"Action", b"ImportPath"].contains(&first_key);
        let has_its_keys = holds("\"suites\"") || holds("\"childReports\"");
        let is_report =
            first_key == b"_class" || has_its_keys && !jenkins::only_starts_a_log(start);
        (is_report && !is_event).then_some(Self::Jenkins)
    }

    fn read(self, input: impl BufRead, language: Option<Language>) -> io::Result<Results> {
        match self {
            Self::Junit => junit::read(input, language),
            Self::Jenkins => jenkins::read(input, language),
        }
    }
}
