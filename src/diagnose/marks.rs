//! Takes a test's output apart into marks, which can be counted and compared between runs.
//!
//! A time or an address makes its whole line differ from run to run, and would hide the rest of
//! that line. So a line has several marks:
//!
//! - the line itself
//! - its shape, which is the line with a blank for each word that has a digit
//! - each such word, with the blank that it fills
//! - each word, wherever it stands, since a random name may have no digit

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{pattern, starts_with_any};

/// A digest of a line, or of a part of one.
pub type Mark = u64;

/// What says nothing of how a test went, and repeats would not show to be noise: the places in Rust
/// files, which an edit moves. Thread numbers and temporary names are here to spare repeats.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\.rs(:[0-9]+)+",
        r#"\.rs", line: [0-9]+(, col(umn)?: [0-9]+)?"#,
        r"\.rs - .*\(line [0-9]+\)",
        r"' \([0-9]+\) ",
        r"(\.tmp|rustdoctest)[0-9A-Za-z]{6}",
    ];
    pattern(&parts.join("|"))
});
static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +([0-9]+: |at )"));
/// Of the runtime. The first is printed only for the first panic of a process.
const NOTES: [&str; 2] = [
    "note: run with `RUST_BACKTRACE",
    "note: Some details are omitted",
];

#[derive(Hash)]
enum Part<'a> {
    Line(&'a [Mark]),
    Shape(&'a [Mark]),
    Value { shape: Mark, at: usize, word: Mark },
    Word(&'a str),
}

/// Each mark of the output, as often as it occurs, with the index of its line.
pub fn marks(output: &str) -> Vec<(usize, Mark)> {
    let mut marks = Vec::new();
    let mut is_in_backtrace = false;
    for (index, line) in output.lines().enumerate() {
        is_in_backtrace = line.eq_ignore_ascii_case("stack backtrace:")
            || is_in_backtrace && FRAME.is_match(line);
        if is_in_backtrace || starts_with_any(line, &NOTES) || line.trim().is_empty() {
            continue;
        }
        for mark in marks_of_line(&INCIDENTAL.replace_all(line, " ")) {
            marks.push((index, mark));
        }
    }
    marks
}

fn marks_of_line(line: &str) -> Vec<Mark> {
    const BLANK: Mark = 0;
    let (mut marks, mut blanked, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(length_of_word(rest));
        rest = after.trim_start();
        let word = mark_of(&Part::Word(text));
        marks.push(word);
        if text.bytes().any(|byte| byte.is_ascii_digit()) {
            blanked.push(BLANK);
            values.push(word);
        } else {
            blanked.push(word);
        }
    }
    let shape = mark_of(&Part::Shape(&blanked));
    marks.extend([mark_of(&Part::Line(&marks)), shape]);
    for (at, word) in values.into_iter().enumerate() {
        marks.push(mark_of(&Part::Value { shape, at, word }));
    }
    marks
}

/// In bytes, of the word that starts the text: a run of letters and digits, or one other sign.
/// `1.25ms` is one word, so that its steady start is not taken for a value.
fn length_of_word(text: &str) -> usize {
    let is_digit = |c: char| c.is_ascii_digit();
    for (at, c) in text.char_indices() {
        let is_decimal_point =
            c == '.' && text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
        if !c.is_alphanumeric() && !is_decimal_point {
            return if at == 0 { c.len_utf8() } else { at };
        }
    }
    text.len()
}

fn mark_of(part: &Part<'_>) -> Mark {
    let mut hasher = DefaultHasher::new();
    part.hash(&mut hasher);
    hasher.finish()
}
