//! Finds the code blocks that rustdoc would test in some Markdown.

use std::ops::RangeInclusive;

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

impl Doctest {
    fn starting_at(line: u32) -> Self {
        Self {
            lines: line..=line,
            code: Vec::new(),
        }
    }

    fn push(&mut self, line: u32, text: &str) {
        self.lines = *self.lines.start()..=line;
        if !text.is_empty() && !text.starts_with("//") {
            self.code.push((line, text.to_owned()));
        }
    }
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
    let indent = |text: &str| {
        text.replace('\t', "    ")
            .bytes()
            .take_while(|&byte| byte == b' ')
            .count()
    };
    let is_blank = |text: &str| text.trim().is_empty();
    let filled = lines.iter().filter(|(_, text)| !is_blank(text));
    let margin = filled.map(|(_, text)| indent(text)).min().unwrap_or(0);
    let is_code = |text: &str| indent(text) >= margin + 4;

    let mut found = Vec::new();
    let mut after_blank = true;
    let mut lines = lines.iter().peekable();
    while let Some((line, text)) = lines.next() {
        let mut doctest = Doctest::starting_at(*line);
        doctest.push(*line, text.trim());
        if let Some((fence, tags)) = opening_fence(text.trim()) {
            for (line, text) in lines.by_ref() {
                if text.trim().starts_with(fence) {
                    doctest.push(*line, "");
                    break;
                }
                doctest.push(*line, text.trim());
            }
            found.extend(is_rust(tags).then_some(doctest));
        } else if after_blank && !is_blank(text) && is_code(text) {
            while let Some((line, text)) =
                lines.next_if(|(_, text)| is_blank(text) || is_code(text))
            {
                doctest.push(*line, text.trim());
            }
            found.push(doctest);
        }
        after_blank = is_blank(text);
    }
    found
}

fn opening_fence(text: &str) -> Option<(&str, &str)> {
    let mark = text
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let tags = text.trim_start_matches(mark);
    let fence = text.strip_suffix(tags)?;
    (fence.len() >= 3 && !tags.contains('`')).then_some((fence, tags))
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
