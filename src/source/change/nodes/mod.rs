//! A file's items as nodes that can be paired with those of another version.

mod builder;

use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use crate::source::doctests::Doctest;
use crate::source::outline::{ItemKind, Outline};
use crate::source::token::{Kind, SpaceId, Tok};

/// Where `//!` and `///` comments are in [`Node::docs`].
pub const INNER: usize = 0;
pub const OUTER: usize = 1;

pub struct NodeTree {
    pub text: String,
    /// Every bracket and word in source order, with a literal as one for each of its lines.
    pub tokens: Vec<Tok>,
    /// The file itself, then everything in it, containers before their contents.
    pub nodes: Vec<Node>,
    index: OnceLock<Index>,
}

/// Finds nodes without a search, since a file may have thousands of tests that each ask.
#[derive(Default)]
struct Index {
    by_line: HashMap<u32, Vec<usize>>,
    by_path: HashMap<String, Vec<usize>>,
}

impl Index {
    fn of(nodes: &[Node]) -> Self {
        let mut index = Self::default();
        for (number, node) in nodes.iter().enumerate() {
            let mut lines: BTreeSet<u32> = node.lines().collect();
            for docs in &node.docs {
                lines.extend(docs.lines.iter().map(|(line, _)| line));
            }
            for line in lines {
                index.by_line.entry(line).or_default().push(number);
            }
            let namesakes = index.by_path.entry(node.key.path.clone()).or_default();
            namesakes.push(number);
        }
        index
    }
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
    /// The file itself has none.
    pub kind: Option<ItemKind>,
    /// What code calls it. An `impl` block goes by its type, and a `use` by nothing.
    pub name: String,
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

    pub fn is_function(&self) -> bool {
        self.kind == Some(ItemKind::Function)
    }

    /// Whether other code can depend on it by name.
    pub fn is_declaration(&self) -> bool {
        !matches!(self.kind, Some(ItemKind::MacroCall | ItemKind::Unknown))
    }

    /// Whether it only holds other items, which are used one by one.
    pub fn is_a_block(&self) -> bool {
        matches!(self.kind, Some(ItemKind::Module | ItemKind::Impl))
    }

    pub fn implements_a_trait(&self) -> bool {
        self.kind == Some(ItemKind::Impl) && self.key.path.contains(" for ")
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
            index: OnceLock::new(),
        }
    }

    /// The nodes that cover the line, or whose doc comments do. Containers come first.
    pub fn nodes_at(&self, line: u32) -> impl Iterator<Item = &Node> {
        let numbers = self.index().by_line.get(&line).into_iter().flatten();
        numbers.map(|&number| &self.nodes[number])
    }

    pub fn nodes_named<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
        let numbers = self.index().by_path.get(path).into_iter().flatten();
        numbers.map(|&number| &self.nodes[number])
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.nodes))
    }

    pub fn test_items(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.key.role == Role::Test)
    }

    /// Whether other files' tests could use some of its test code.
    pub fn has_public_test_code(&self) -> bool {
        let is_public = |node: &Node| self.header(node).iter().any(|token| token.is("pub"));
        self.test_items()
            .any(|node| is_public(node) || !node.is_a_block() && !node.is_function())
    }

    pub fn is_test_offset(&self, offset: usize) -> bool {
        self.test_items().any(|node| node.bytes.contains(&offset))
    }

    pub fn is_test_line(&self, line: u32) -> bool {
        let has_examples_there = |docs: &Docs| {
            !docs.doctests.is_empty() && docs.lines.iter().any(|(number, _)| *number == line)
        };
        self.nodes_at(line).any(|node| {
            let is_in_a_test = node.key.role == Role::Test && node.lines().contains(&line);
            is_in_a_test || node.docs.iter().any(has_examples_there)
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

    /// The function that holds the line, or else the innermost item.
    pub fn item_at(&self, line: u32) -> Option<&Node> {
        let mut around = self.nodes[1..]
            .iter()
            .filter(|it| it.lines().contains(&line));
        (around.clone().find(|it| it.is_function())).or(around.next_back())
    }

    /// What other code depends on: all that comes before its body or its value.
    pub fn header(&self, node: &Node) -> &[Tok] {
        let tokens = self.tokens_in(&node.bytes);
        let is_import = node.name.is_empty();
        let after_attributes = tokens.iter().position(|it| it.is(&node.name));
        let ends = |it: &Tok| !is_import && (it.is("{") || it.is("=") && !node.is_function());
        let start = after_attributes.unwrap_or_default();
        let end = tokens[start..].iter().position(ends);
        &tokens[..end.map_or(tokens.len(), |end| start + end)]
    }

    /// `Type::method`, or the bare name.
    pub fn label(&self, node: &Node) -> String {
        match self.nodes[node.parent].name.as_str() {
            "" => node.name.clone(),
            parent => format!("{parent}::{}", node.name),
        }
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
            space: SpaceId::CALL_SITE,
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
