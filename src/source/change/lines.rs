//! Reads a file as lines of code, without what a change may alter freely: comments and layout.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::manifest_split;
use super::nodes::{Node, NodeTree};
use super::version::Version;
use crate::source::paths::is_manifest;
use crate::source::token::Kind;

/// One version of a text file.
#[derive(Default)]
pub struct Text {
    /// With their endings.
    pub lines: Vec<String>,
    /// The lines that hold more than comments and whitespace.
    pub code: Vec<Line>,
    pub tree: Option<Arc<NodeTree>>,
}

#[derive(Default)]
pub struct Line {
    /// From 1.
    pub number: u32,
    pub words: Vec<String>,
    pub is_test: bool,
    /// Whether it is in a doc comment.
    pub is_doctest: bool,
    /// How many more brackets it opens than it closes.
    pub opens: i32,
}

type Lines = BTreeMap<u32, Line>;

impl Text {
    /// `None` unless the file is text. With `is_literal`, even Rust is compared as it is written.
    pub fn read(version: &Version, path: &Path, is_literal: bool) -> Option<Self> {
        let text = (version.files.text(path)).filter(|text| !text.contains('\0'))?;
        let tree = version.tree(path).filter(|_| !is_literal);
        let code = match &tree {
            Some(tree) => of_rust(tree),
            None if is_manifest(path) => of_manifest(&text),
            None => each(&text, |line| vec![line.to_owned()]),
        };
        let numbered = (code.into_iter()).map(|(number, line)| Line { number, ..line });
        Some(Self {
            lines: text.split_inclusive('\n').map(str::to_owned).collect(),
            code: numbered.filter(|line| !line.words.is_empty()).collect(),
            tree,
        })
    }
}

fn of_rust(tree: &NodeTree) -> Lines {
    let mut lines = Lines::new();
    let mut tests = tree.test_items().peekable();
    for token in &tree.tokens {
        while tests
            .next_if(|test| test.bytes.end <= token.bytes.start)
            .is_some()
        {}
        let is_test = (tests.peek()).is_some_and(|test| test.bytes.contains(&token.bytes.start));
        let line = lines.entry(token.lines.0).or_default();
        // A line that holds both is the product's.
        line.is_test = is_test && (line.is_test || line.words.is_empty());
        line.words.push(token.text.clone());
        if token.kind == Kind::Group {
            line.opens += if token.is_any(&["(", "[", "{"]) {
                1
            } else {
                -1
            };
        }
    }
    let doctests = tree.nodes.iter().flat_map(Node::doctests);
    for (number, code) in doctests.flat_map(|doctest| &doctest.code) {
        let line = lines.entry(*number).or_default();
        line.is_doctest |= line.words.is_empty();
        line.is_test |= line.is_doctest;
        line.words.extend(words(code));
    }
    lines
}

fn of_manifest(text: &str) -> Lines {
    let before_comment = |line: &str| {
        let words = words(line).into_iter();
        words.take_while(|word| !word.starts_with('#')).collect()
    };
    let tests = manifest_split::test_lines(text);
    let mut lines = each(text, before_comment);
    for (number, line) in &mut lines {
        line.is_test = tests.contains(number);
    }
    lines
}

fn each(text: &str, words: impl Fn(&str) -> Vec<String>) -> Lines {
    let lines = text.split_inclusive('\n').map(|line| Line {
        words: words(line),
        ..Line::default()
    });
    (1..=u32::MAX).zip(lines).collect()
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
