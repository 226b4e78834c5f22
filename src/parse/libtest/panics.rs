//! Libtest names each test's thread after the test, so a panic tells whose it is, whatever was cut
//! around it.

use indexmap::IndexMap;

use super::line::{is_path, is_test_name, landmark, panicking_thread};
use super::outcome::failed_test;
use crate::model::Failure;
use crate::text::{contains_any, without_margin};

/// Cuts text that belongs to no test at each panic of a test's thread. Returns what comes before
/// the first, and each test's part.
pub fn by_test(text: &str) -> (String, IndexMap<&str, String>) {
    let (mut before, mut tests) = (String::new(), IndexMap::<_, String>::new());
    let mut current = None;
    for line in text.lines() {
        current = panicking_test(line).or(current);
        let part = current.map_or(&mut before, |test| tests.entry(test).or_default());
        part.extend([line, "\n"]);
    }
    (before, tests)
}

/// The failure that each test's panic in the text would be.
pub fn stray_failures(text: &str) -> Vec<Failure> {
    if !text.contains("thread '") {
        return Vec::new();
    }
    let tests = by_test(text).1.into_iter();
    let failures = tests.map(|(name, output)| {
        let mut failure = failed_test(name.to_owned(), &output, None);
        let length = before_prose(&failure.error.trusted);
        failure.error.trusted.truncate(length);
        failure
    });
    failures.collect()
}

/// Nothing marks where such a panic ends, and a new paragraph may be a person's guess at its cause.
fn before_prose(message: &str) -> usize {
    let mut breaks = message.match_indices("\n\n").map(|(at, _)| at);
    let is_prose = |at: &usize| {
        let next = message[*at..].trim_start_matches('\n');
        !next.starts_with(char::is_whitespace) && !next.starts_with("Caused by")
    };
    breaks.find(is_prose).unwrap_or(message.len())
}

/// The failures of other tests whose panics follow in a block that never ends, behind any margin.
pub fn after_block(test: &str, output: &str) -> Vec<Failure> {
    let margin_of = |line| {
        let (margin, rest) = str::split_at(line, landmark(line)?.start);
        let name = panicking_test(rest)?;
        // A test's own threads have no paths for names.
        (name != test && name.contains("::") && !margin.contains('"')).then_some(margin)
    };
    let mut lines = output
        .lines()
        .skip_while(|it| margin_of(it).is_none())
        .peekable();
    let Some(margin) = lines.peek().and_then(|it| margin_of(it)) else {
        return Vec::new();
    };
    let bare = lines.flat_map(|line| [without_margin(line, margin).unwrap_or(line), "\n"]);
    stray_failures(&String::from_iter(bare))
}

/// Whether the text has libtest's lines in it, or a test's panic, behind an unknown prefix.
pub fn has_unread_tests(text: &str) -> bool {
    text.lines().any(|line| {
        landmark(line).is_some_and(|mark| match line[mark.start..].starts_with("thread '") {
            true => panicking_test(line).is_none() && panicking_test(&line[mark.start..]).is_some(),
            false => mark.start > 0,
        })
    })
}

/// Behind other text, the lines after it may have an unknown prefix too, and be misjudged.
pub fn panicking_test(line: &str) -> Option<&str> {
    // Old versions indent a block with a tab.
    let line = Some(line.trim_start_matches('\t')).filter(|it| it.starts_with("thread '"))?;
    let name = panicking_thread(line)?;
    let is_in_tests = || contains_any(line, &[" tests/", "/tests/", " tests\\", "\\tests\\"]);
    (is_test_name(name) || name != "main" && is_path(name) && is_in_tests()).then_some(name)
}
