//! Recovers a short log from the message that it was pasted into.

use super::prefix::{MAX_PREFIXES, next_prefix};
use super::saved::SavedLines;
use super::starts_with_any;

pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start_matches(' ');
    (line.starts_with("```") || line.starts_with("~~~")) && {
        let info = line.trim_start_matches(['`', '~']).trim();
        // Python underlines an expression with `~~~^^^`, or with tildes alone.
        info.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !line.starts_with("~~~~")
    }
}

/// The text without the prefixes that its first line has, without what is outside its first code
/// fence, and without the indentation that its indented lines share.
pub fn unwrap_paste(pasted: &[u8]) -> String {
    let mut lines = Vec::new();
    let mut depth = None;
    let mut keep = |mut line: &str| {
        let mut count = 0;
        while count < depth.unwrap_or(MAX_PREFIXES)
            && let Some(prefix) = next_prefix(line)
        {
            (line, count) = (prefix.rest, count + 1);
        }
        depth.get_or_insert(count);
        lines.push(line.to_owned());
    };
    let mut saved = SavedLines::new(pasted);
    saved.push(pasted, &mut keep);
    saved.finish(&mut keep);

    // A fence after the start of a document belongs to the document.
    let first = lines.iter().map(|l| l.trim()).find(|line| !line.is_empty());
    let is_document = first.is_some_and(|line| starts_with_any(line, &["<?xml", "<testsuite"]));
    let mut parts = lines.split(|line| is_fence(line));
    let fenced = parts.nth(1).filter(|_| !is_document);
    let lines = fenced.unwrap_or(&lines);
    let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let indents = lines
        .iter()
        .filter(|line| !line.trim().is_empty())
        .map(|line| indent_of(line));
    let shared = indents.filter(|&indent| indent > 0).min().unwrap_or(0);
    lines
        .iter()
        .flat_map(|line| [&line[shared.min(indent_of(line))..], "\n"])
        .collect()
}
