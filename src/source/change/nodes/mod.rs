//! A file's items as nodes that can be paired with those of another version.

mod builder;

use std::ops::{Range, RangeInclusive};

use crate::source::doctests::Doctest;
use crate::source::outline::Outline;
use crate::source::token::{Kind, Tok};

/// Where `//!` and `///` comments are in [`Node::docs`].
pub const INNER: usize = 0;
pub const OUTER: usize = 1;

pub struct NodeTree {
    pub text: String,
    /// Every bracket and word in source order, with a literal as one for each of its lines.
    pub tokens: Vec<Tok>,
    /// The file itself, then everything in it, containers before their contents.
    pub nodes: Vec<Node>,
}

/// What finds a node in another version of its file.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub path: String,
    pub role: Role,
    /// Tells apart those with one path and role, such as two `impl` blocks.
    pub occurrence: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Product,
    /// A test item among product code, which moves as a whole.
    Test,
    WithinTest,
}

/// An item, a field or a variant.
#[derive(Default)]
pub struct Node {
    pub key: Key,
    pub parent: usize,
    pub is_function: bool,
    /// With its attributes, and for a test item the comments that touch it.
    pub bytes: Range<usize>,
    pub lines: (u32, u32),
    /// Where a first item could be put inside it.
    pub body: Option<usize>,
    pub docs: [Docs; 2],
}

#[derive(Default)]
pub struct Docs {
    /// Where they are, or would be. Other attributes may part them.
    pub bytes: Vec<Range<usize>>,
    pub lines: Vec<(u32, String)>,
    pub doctests: Vec<Doctest>,
}

impl Node {
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.lines.0..=self.lines.1
    }

    pub fn doctests(&self) -> impl Iterator<Item = &Doctest> {
        self.docs.iter().flat_map(|docs| &docs.doctests)
    }
}

impl NodeTree {
    pub fn parse(text: String) -> Option<Self> {
        Some(Self::new(&Outline::parse(text).ok()??))
    }

    pub fn new(outline: &Outline) -> Self {
        let mut tokens = Vec::new();
        unnest(&outline.tokens, &outline.text, &mut tokens);
        tokens.sort_by_key(|tok| tok.bytes.start);
        Self {
            text: outline.text.clone(),
            tokens,
            nodes: builder::build(outline),
        }
    }

    pub fn test_items(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.key.role == Role::Test)
    }

    pub fn is_test_offset(&self, offset: usize) -> bool {
        self.test_items().any(|node| node.bytes.contains(&offset))
    }

    pub fn is_test_line(&self, line: u32) -> bool {
        let mut docs = self.nodes.iter().flat_map(|node| &node.docs);
        self.test_items().any(|node| node.lines().contains(&line))
            || docs.any(|docs| {
                !docs.doctests.is_empty() && docs.lines.iter().any(|(number, _)| *number == line)
            })
    }

    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Tok] {
        let index = |offset| {
            self.tokens
                .partition_point(|token| token.bytes.start < offset)
        };
        let tokens = self.tokens.get(index(bytes.start)..index(bytes.end));
        tokens.unwrap_or_default()
    }

    pub fn slice(&self, bytes: &Range<usize>) -> &str {
        self.text.get(bytes.clone()).unwrap_or_default()
    }
}

/// Doc comments are left out, and so are trailing commas, since formatters move them.
fn unnest(toks: &[Tok], source: &str, flat: &mut Vec<Tok>) {
    for (at, tok) in toks.iter().enumerate() {
        // A doc comment arrives as an attribute, each token of which spans the comment.
        let written = tok.as_written(source);
        if written.starts_with("//")
            || written.starts_with("/*")
            || tok.is(",") && at + 1 == toks.len()
        {
            continue;
        }
        let piece = |text, line, start| Tok {
            lines: (line, line),
            bytes: start..tok.bytes.end,
            ..tok.renamed(text)
        };
        let text = if tok.kind == Kind::Literal {
            written
        } else {
            &tok.text
        };
        let lines = text.lines().zip(tok.lines.0..=u32::MAX);
        flat.extend(lines.map(|(text, line)| piece(text, line, tok.bytes.start)));
        if tok.kind == Kind::Group {
            unnest(&tok.inner, source, flat);
            let end = tok.bytes.end.saturating_sub(1);
            flat.push(piece(
                source.get(end..=end).unwrap_or_default(),
                tok.lines.1,
                end,
            ));
        }
    }
}
