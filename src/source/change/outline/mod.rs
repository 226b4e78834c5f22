//! What a Rust file holds and where, as plain data that outlives the syntax tree.

mod builder;

use std::ops::{Range, RangeInclusive};

use quote::ToTokens;

use super::tokens::{self, Token};
use crate::source::doctests::Doctest;
use crate::source::syntax;

/// Where `//!` and `///` comments are in [`Node::docs`].
pub const INNER: usize = 0;
pub const OUTER: usize = 1;

pub struct Outline {
    pub text: String,
    pub tokens: Vec<Token>,
    /// The file itself, then everything in it, containers before their contents.
    pub nodes: Vec<Node>,
    /// Every statement, outer ones first.
    pub statements: Vec<Range<usize>>,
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
    pub first_line: u32,
    pub last_line: u32,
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
        self.first_line..=self.last_line
    }

    pub fn doctests(&self) -> impl Iterator<Item = &Doctest> {
        self.docs.iter().flat_map(|docs| &docs.doctests)
    }
}

impl Outline {
    pub fn parse(text: &str) -> Option<Self> {
        syntax::on_deep_stack(|| Some(Self::new(text, &syntax::parse(text)?))).ok()?
    }

    pub fn new(text: &str, file: &syn::File) -> Self {
        let (nodes, statements) = builder::build(text, file);
        Self {
            text: text.to_owned(),
            tokens: tokens::flatten(file.to_token_stream(), text),
            nodes,
            statements,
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

    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Token] {
        let index = |offset| self.tokens.partition_point(|token| token.offset < offset);
        let tokens = self.tokens.get(index(bytes.start)..index(bytes.end));
        tokens.unwrap_or_default()
    }

    pub fn slice(&self, bytes: &Range<usize>) -> &str {
        self.text.get(bytes.clone()).unwrap_or_default()
    }
}
