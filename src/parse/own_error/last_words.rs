//! What a process said last, where it ended with no panic and no returned error.

use super::event::is_trailer;
use crate::text::{BoundedText, LINE_CUT, starts_with_any};

/// An error further from the end than this is one that the process survived.
const NEAR_THE_END: usize = 12;

/// What rustdoc prints around merged doctests, however they end.
const OF_RUSTDOC: [&str; 2] = [
    "all doctests ran in ",
    "WARNING: No rustdoc doctest environment variable",
];

pub fn is_of_rustdoc(line: &str) -> bool {
    starts_with_any(line, &OF_RUSTDOC)
}

/// The last line, or the last few if they begin with one that calls itself an error.
pub fn last_words(output: &str) -> Option<String> {
    let lines = Vec::from_iter(output.lines().filter(|line| is_the_programs(line)));
    let last = lines.len().checked_sub(1)?;
    let mut near = last.saturating_sub(NEAR_THE_END)..=last;
    let first = near.rfind(|&index| is_an_error(lines[index]));
    Some(lines[first.unwrap_or(last)..].join("\n").trim().to_owned())
}

fn is_the_programs(line: &str) -> bool {
    let is_a_mark = line == LINE_CUT || BoundedText::was_cut(&format!("{line}\n"));
    !(line.trim().is_empty() || is_a_mark || is_trailer(line) || is_of_rustdoc(line))
}

fn is_an_error(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '[']).to_lowercase();
    starts_with_any(&line, &["error", "fatal"])
}
