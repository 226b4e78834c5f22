//! Finds the code blocks that rustdoc would test in some Markdown.

use std::ops::RangeInclusive;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

const RUST_TAGS: [&str; 7] = [
    "rust",
    "ignore",
    "no_run",
    "should_panic",
    "compile_fail",
    "test_harness",
    "standalone_crate",
];

pub struct Doctest {
    pub lines: RangeInclusive<u32>,
    /// The opening fence and each line of code, without blank lines, comments and indentation.
    pub code: Vec<(u32, String)>,
}

/// The lines of one doc comment, without the stars that may run down the side of a block comment.
pub fn lines_of_comment(comment: &str) -> Vec<&str> {
    let mut lines: Vec<_> = comment.split('\n').collect();
    let unstarred = (lines.iter().skip(1)).map(|line| match line.trim_start() {
        "" => Some(""),
        line => line.strip_prefix('*'),
    });
    if let Some(unstarred) = unstarred.collect::<Option<Vec<_>>>() {
        lines.splice(1.., unstarred);
    }
    lines
}

/// `lines` come with their numbers.
pub fn find(lines: &[(u32, String)]) -> Vec<Doctest> {
    let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let filled = lines.iter().filter(|(_, text)| !text.trim().is_empty());
    let Some(margin) = filled.map(|(_, text)| indent(text)).min() else {
        return Vec::new();
    };
    let (mut markdown, mut starts) = (String::new(), Vec::new());
    for (_, text) in lines {
        starts.push(markdown.len());
        markdown.extend([text.get(margin..).unwrap_or_default().trim_end(), "\n"]);
    }
    let index_at = |offset| starts.partition_point(|&start| start <= offset) - 1;
    let line_at = |offset| lines[index_at(offset)].0;

    let mut found = Vec::new();
    let mut events = Parser::new(&markdown).into_offset_iter();
    while let Some((event, bytes)) = events.next() {
        let fence = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => None,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tags))) if is_rust(&tags) => {
                Some(format!("```{tags}"))
            }
            _ => continue,
        };
        let first = line_at(bytes.start);
        let mut code = Vec::from_iter(fence.map(|fence| (first, fence)));
        while let Some((Event::Text(text), bytes)) = events.next() {
            let numbers = lines[index_at(bytes.start)..].iter().map(|line| line.0);
            let numbered = numbers.zip(text.lines().map(str::trim));
            let kept = numbered.filter(|(_, text)| !text.is_empty() && !text.starts_with("//"));
            code.extend(kept.map(|(line, text)| (line, text.to_owned())));
        }
        let lines = first..=line_at(bytes.end.saturating_sub(1));
        found.push(Doctest { lines, code });
    }
    found
}

fn is_rust(tags: &str) -> bool {
    let mut tags = tags
        .split([',', ' '])
        .filter(|tag| !tag.is_empty())
        .peekable();
    tags.peek().is_none()
        || tags.any(|tag| {
            RUST_TAGS.contains(&tag) || tag.starts_with("edition") || tag.starts_with("ignore-")
        })
}
