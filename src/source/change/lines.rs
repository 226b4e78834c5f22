//! Finds the lines of a file that changed in tests or in the product, in more than comments and whitespace.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::nodes::{Node, NodeTree};
use super::version::Version;
use super::{Change, Part, manifest_split};
use crate::source::paths::is_manifest;
use crate::text::trim_bom;

/// The words of each line that has any.
type Lines = BTreeMap<u32, Vec<String>>;

pub fn changed(change: &Change, path: &Path, part: Part) -> Vec<RangeInclusive<u32>> {
    let is_test_file = change.is_test_file(path);
    if is_test_file && part == Part::Product {
        return Vec::new();
    }
    let whole = if is_test_file {
        Part::Test
    } else {
        Part::Product
    };
    let text_in = |version: &Version, path: &Path| {
        version.files.text(path).filter(|text| !text.contains('\0'))
    };
    let former = change.former_path(path);
    let old_text =
        (former.as_ref()).map_or(Some(String::new()), |path| text_in(&change.base, path));
    let (Some(old_text), Some(new_text)) = (old_text, text_in(&change.new, path)) else {
        return Vec::from_iter((part == whole).then_some(1..=1));
    };
    let only = (!is_test_file).then_some(part);
    let [old, new] = match (change.former_tree(path), change.new.tree(path)) {
        (Some(old), Some(new)) => [&old, &new].map(|tree| of_rust(tree, only)),
        _ if is_manifest(path) => [&old_text, &new_text].map(|text| of_manifest(text, only)),
        _ if part == whole => [&old_text, &new_text].map(|text| of_text(text)),
        _ => return Vec::new(),
    };
    let last_line = new_text.lines().count().try_into().unwrap_or(u32::MAX);
    hunks(old, new, last_line.max(1))
}

fn of_rust(tree: &NodeTree, only: Option<Part>) -> Lines {
    let mut lines = Lines::new();
    let mut tests = tree.test_items().peekable();
    for token in &tree.tokens {
        while tests
            .next_if(|test| test.bytes.end <= token.bytes.start)
            .is_some()
        {}
        let is_test = (tests.peek()).is_some_and(|test| test.bytes.contains(&token.bytes.start));
        if only.is_none_or(|part| is_test == (part == Part::Test)) {
            lines
                .entry(token.lines.0)
                .or_default()
                .push(token.text.clone());
        }
    }
    if only != Some(Part::Product) {
        let doctests = tree.nodes.iter().flat_map(Node::doctests);
        for (line, code) in doctests.flat_map(|doctest| &doctest.code) {
            lines.entry(*line).or_default().extend(words(code));
        }
    }
    lines
}

fn of_manifest(text: &str, only: Option<Part>) -> Lines {
    let tests = manifest_split::test_lines(text);
    let mut lines = of_text(text);
    lines.retain(|line, words| {
        let comment = words.iter().position(|word| word.starts_with('#'));
        words.truncate(comment.unwrap_or(words.len()));
        !words.is_empty() && only.is_none_or(|part| tests.contains(line) == (part == Part::Test))
    });
    lines
}

fn of_text(text: &str) -> Lines {
    let lines = trim_bom(text).lines().map(words);
    let numbered = (1..=u32::MAX).zip(lines);
    numbered.filter(|(_, words)| !words.is_empty()).collect()
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn hunks(old: Lines, new: Lines, last_line: u32) -> Vec<RangeInclusive<u32>> {
    let old: Vec<_> = old.into_values().collect();
    let (numbers, new): (Vec<u32>, Vec<_>) = new.into_iter().unzip();
    let mut changed = Vec::new();
    let operations = capture_diff_slices(Algorithm::Myers, &old, &new);
    for (tag, removed, added) in operations.iter().map(|operation| operation.as_tag_tuple()) {
        if tag == DiffTag::Equal || old[removed].concat() == new[added.clone()].concat() {
            continue;
        }
        if added.is_empty() {
            let past_end = numbers.last().map_or(1, |last| last.saturating_add(1));
            let after = numbers.get(added.start).copied();
            changed.push(after.unwrap_or(past_end.min(last_line)));
        }
        changed.extend(&numbers[added]);
    }
    changed.dedup();
    let runs = changed.chunk_by(|line, next| line.checked_add(1) == Some(*next));
    runs.filter_map(|run| Some(*run.first()?..=*run.last()?))
        .collect()
}
