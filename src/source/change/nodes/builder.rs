//! Lists the nodes of a file's outline.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Docs, Key, Node, Role};
use crate::source::outline::{Item, ItemKind, Outline, items};
use crate::source::test_code::{is_test_call, is_test_template, marks_test_code};
use crate::source::token::{Tok, mentions, render};
use crate::source::{attributes, doctests};
use crate::text::{identifiers, trim_bom};

pub fn build(outline: &Outline) -> Vec<Node> {
    let text = &outline.text;
    let mut start = text.len() - trim_bom(text).len();
    if text.starts_with("#!/") {
        start = text.find('\n').map_or(text.len(), |end| end + 1);
    }
    let inner = attributes::inner(&outline.tokens);
    let root = Node {
        bytes: start..text.len(),
        ..with_docs(text, [inner, &[]], start, Some(start))
    };
    let mut builder = Builder {
        text,
        nodes: vec![root],
        ..Builder::default()
    };
    for item in items(&outline.tokens) {
        builder.add(&item, 0, "");
    }
    builder.nodes
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    nodes: Vec<Node>,
    occurrences: HashMap<(String, Role), usize>,
    /// The file's `macro_rules!` that expand to tests.
    test_macros: HashSet<String>,
}

impl Builder<'_> {
    fn add(&mut self, item: &Item, parent: usize, prefix: &str) {
        let (Some(first), Some(last)) = (item.whole.first(), item.whole.last()) else {
            return;
        };
        let is_test = self.is_test(item);
        let role = match self.nodes[parent].key.role {
            Role::Product if is_test => Role::Test,
            Role::Product => Role::Product,
            _ => Role::WithinTest,
        };
        let path = format!("{prefix}/{:?} {}", item.kind, name(item, is_test));
        let seen = self.occurrences.entry((path.clone(), role)).or_default();
        *seen += 1;
        let attributes = [item.inner_attributes(), item.outer_attributes()];
        let body = item.body().map(|body| body.bytes.start + 1);
        let mut node = Node {
            key: Key {
                path: path.clone(),
                role,
                occurrence: *seen,
            },
            parent,
            kind: Some(item.kind),
            name: identifier(item),
            bytes: first.bytes.start..last.bytes.end,
            lines: (first.lines.0, last.lines.1),
            ..with_docs(self.text, attributes, first.bytes.start, body)
        };
        if role == Role::Test {
            node.bytes = with_comments(self.text, &node.bytes).unwrap_or(node.bytes);
        }
        let index = self.nodes.len();
        self.nodes.push(node);
        // A macro around an item is no part of the item's path.
        let prefix = if item.kind == ItemKind::MacroCall {
            prefix
        } else {
            &path
        };
        for child in item.children() {
            self.add(&child, index, prefix);
        }
    }

    fn is_test(&mut self, item: &Item) -> bool {
        let name = item.name();
        let is_marked =
            (item.attributes()).any(|it| marks_test_code(it, item.kind == ItemKind::Function));
        match item.kind {
            // A field or variant stays with the product, as do the expressions that mention it.
            ItemKind::Member | ItemKind::Unknown => false,
            ItemKind::MacroCall => {
                is_marked || is_test_call(name, item.contents()) || self.test_macros.contains(name)
            }
            ItemKind::MacroRules if is_test_template(item.contents()) => {
                self.test_macros.insert(name.to_owned());
                is_marked || !mentions(item.outer_attributes(), &["macro_export"])
            }
            _ => is_marked,
        }
    }
}

/// What tells the item from others of its kind beside it.
fn name(item: &Item, is_test: bool) -> String {
    match item.kind {
        ItemKind::MacroCall if is_test => render(item.code),
        ItemKind::Use => render(item.from_keyword),
        // Its generics and bounds may change.
        ItemKind::Impl => {
            let header = item.from_keyword.iter().skip(1);
            let header = header.take_while(|tok| !tok.is_any(&["where", "{"]));
            let mut depth = 0;
            let is_generics = |tok: &&Tok| {
                depth += i32::from(tok.is("<")) - i32::from(tok.is(">"));
                depth > 0 || tok.is(">")
            };
            render(&Vec::from_iter(header.skip_while(is_generics).cloned()))
        }
        _ => item.name().to_owned(),
    }
}

fn identifier(item: &Item) -> String {
    match item.kind {
        ItemKind::Use | ItemKind::Unknown => String::new(),
        ItemKind::Impl => {
            let header = name(item, false);
            let target = header.rsplit(" for ").next().unwrap_or_default();
            let path = target.split('<').next().unwrap_or_default();
            identifiers(path).last().unwrap_or_default().to_owned()
        }
        _ => item.name().to_owned(),
    }
}

/// A node with only its docs and the start of its body, which is after any inner attributes.
fn with_docs(text: &str, [inner, outer]: [&[Tok]; 2], start: usize, body: Option<usize>) -> Node {
    Node {
        docs: [
            docs_in(text, inner, body),
            docs_in(text, outer, Some(start)),
        ],
        body: inner.last().map(|last| last.bytes.end).or(body),
        ..Node::default()
    }
}

fn docs_in(text: &str, attributes: &[Tok], vacancy: Option<usize>) -> Docs {
    let mut docs = Docs::default();
    for attribute in attributes.split_inclusive(|tok| tok.is("[")) {
        let [hash, .., group] = attribute else {
            continue;
        };
        let Some(prose) = attributes::text(&group.inner, "doc") else {
            continue;
        };
        let bytes = hash.bytes.start..group.bytes.end;
        let lines = doctests::lines_of_comment(&prose)
            .into_iter()
            .map(str::to_owned);
        docs.lines.extend((hash.lines.0..=u32::MAX).zip(lines));
        let is_blank = |gap| {
            text.get::<Range<usize>>(gap)
                .is_some_and(|gap| gap.trim().is_empty())
        };
        match docs.bytes.last_mut() {
            Some(last) if is_blank(last.end..bytes.start) => last.end = bytes.end,
            _ => docs.bytes.push(bytes),
        }
    }
    if docs.bytes.is_empty() {
        docs.bytes.extend(vacancy.map(|offset| offset..offset));
    }
    docs.doctests = doctests::find(&docs.lines);
    docs
}

/// Widens an item to the plain comments just above it, and to one that ends its last line.
fn with_comments(text: &str, item: &Range<usize>) -> Option<Range<usize>> {
    let is_comment = |line: &str| line.trim_start().starts_with("//") && !line.contains("//!");
    let mut bytes = item.clone();
    let mut above = text.get(..item.start)?.trim_end_matches([' ', '\t']);
    while let Some(before) = above.strip_suffix('\n') {
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let (earlier, line) = before.split_at_checked(start)?;
        // A line that ends a string or a block comment may only look like a comment.
        if !is_comment(line) || line.contains("*/") || line.contains("\";") || line.contains("\"#")
        {
            break;
        }
        (bytes.start, above) = (start, earlier);
    }
    let after = text.get(item.end..)?.lines().next().unwrap_or_default();
    if is_comment(after) {
        bytes.end += after.len();
    }
    Some(bytes)
}
