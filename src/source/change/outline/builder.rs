//! Walks a syntax tree to list its nodes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, ForeignItem, ImplItem, Item, TraitItem, token::Brace};

use super::{Docs, Key, Node, Role};
use crate::source::attributes::{self, last_segment};
use crate::source::doctests;
use crate::source::items::{bodies, items_in};
use crate::source::syntax::lines_of;
use crate::source::{test_code, token::lex};
use crate::text::trim_bom;

pub fn build(text: &str, file: &syn::File) -> (Vec<Node>, Vec<Range<usize>>) {
    let mut start = text.len() - trim_bom(text).len();
    if text.starts_with("#!/") {
        start = text.find('\n').map_or(text.len(), |end| end + 1);
    }
    let mut root = Node {
        bytes: start..text.len(),
        ..Node::default()
    };
    describe(&mut root, text, &file.attrs, Some(start));
    let mut builder = Builder {
        text,
        nodes: vec![root],
        ..Builder::default()
    };
    builder.visit_file(file);
    (builder.nodes, builder.statements)
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    nodes: Vec<Node>,
    statements: Vec<Range<usize>>,
    parent: usize,
    prefix: String,
    occurrences: HashMap<(String, Role), usize>,
    /// The file's `macro_rules!` that expand to tests.
    test_macros: HashSet<String>,
}

/// What the builder needs to know of any kind of node.
struct Head<'a> {
    name: String,
    attributes: &'a [Attribute],
    is_test: bool,
    is_function: bool,
    braces: Option<&'a Brace>,
}

impl<'a> Head<'a> {
    fn new(kind: &str, name: &impl ToTokens, attributes: &'a [Attribute]) -> Self {
        Self {
            name: format!("{kind} {}", name.to_token_stream()),
            attributes,
            is_test: attributes
                .iter()
                .any(|it| test_code::marks_test_code(&attributes::tokens(it), kind == "fn")),
            is_function: kind == "fn",
            braces: None,
        }
    }

    fn with(self, braces: impl Into<Option<&'a Brace>>) -> Self {
        let braces = braces.into();
        Self { braces, ..self }
    }

    /// A field or variant stays with the product, as do the expressions that mention it.
    fn of_member(name: &impl ToTokens, attributes: &'a [Attribute]) -> Self {
        Self {
            is_test: false,
            ..Self::new("member", name, attributes)
        }
    }
}

impl Builder<'_> {
    fn enter(&mut self, syntax: &impl Spanned, head: Head, descend: impl FnOnce(&mut Self)) {
        let role = match self.nodes[self.parent].key.role {
            Role::Product if head.is_test => Role::Test,
            Role::Product => Role::Product,
            _ => Role::WithinTest,
        };
        let path = format!("{}/{}", self.prefix, head.name);
        let seen = self.occurrences.entry((path.clone(), role)).or_default();
        *seen += 1;
        let span = syntax.span();
        let (first_line, last_line) = lines_of(span);
        let mut node = Node {
            key: Key {
                path: path.clone(),
                role,
                occurrence: *seen,
            },
            parent: self.parent,
            is_function: head.is_function,
            bytes: span.byte_range(),
            first_line,
            last_line,
            ..Node::default()
        };
        let body = (head.braces).map(|braces| braces.span.open().byte_range().end);
        describe(&mut node, self.text, head.attributes, body);
        if role == Role::Test {
            node.bytes = with_comments(self.text, &node.bytes).unwrap_or(node.bytes);
        }
        let outer = (self.parent, self.prefix.clone());
        self.parent = self.nodes.len();
        // A macro around an item is no part of the item's path.
        if !head.name.starts_with('!') {
            self.prefix = path;
        }
        self.nodes.push(node);
        descend(self);
        (self.parent, self.prefix) = outer;
    }

    fn head_of_macro<'a>(&mut self, item: &'a syn::ItemMacro) -> Head<'a> {
        let Some(name) = &item.ident else {
            let mut head = Head::new("!", &item.mac.path, &item.attrs);
            head.is_test |= test_code::is_test_call(
                &last_segment(&item.mac.path),
                &lex(item.mac.tokens.clone()),
            ) || self.test_macros.contains(&last_segment(&item.mac.path));
            if head.is_test {
                head.name = format!("! {}", item.mac.to_token_stream());
            }
            return head;
        };
        let mut head = Head::new("macro", name, &item.attrs);
        if test_code::is_test_template(&lex(item.mac.tokens.clone())) {
            self.test_macros.insert(name.to_string());
            head.is_test |= !(item.attrs.iter()).any(|one| one.path().is_ident("macro_export"));
        }
        head
    }
}

impl<'ast> Visit<'ast> for Builder<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let head = match item {
            Item::Const(it) => Head::new("const", &it.ident, &it.attrs),
            Item::Enum(it) => Head::new("type", &it.ident, &it.attrs),
            Item::ExternCrate(it) => Head::new("crate", &it.ident, &it.attrs),
            Item::Fn(it) => Head::new("fn", &it.sig.ident, &it.attrs).with(&it.block.brace_token),
            Item::ForeignMod(it) => Head::new("extern", &it.abi, &it.attrs).with(&it.brace_token),
            Item::Impl(it) => {
                let name = it.trait_.as_ref().map(|(path, _)| path.to_token_stream());
                let kind = format!("impl {} for", name.unwrap_or_default());
                Head::new(&kind, &it.self_ty, &it.attrs).with(&it.brace_token)
            }
            Item::Macro(it) => self.head_of_macro(it),
            Item::Mod(it) => Head::new("mod", &it.ident, &it.attrs)
                .with(it.content.as_ref().map(|(braces, _)| braces)),
            Item::Static(it) => Head::new("const", &it.ident, &it.attrs),
            Item::Struct(it) => Head::new("type", &it.ident, &it.attrs),
            Item::Trait(it) => Head::new("trait", &it.ident, &it.attrs).with(&it.brace_token),
            Item::Type(it) => Head::new("type", &it.ident, &it.attrs),
            Item::Union(it) => Head::new("type", &it.ident, &it.attrs),
            Item::Use(it) => Head::new("use", &it.tree, &it.attrs),
            _ => return,
        };
        self.enter(item, head, |this| match item {
            Item::Macro(call) if call.ident.is_none() => {
                for item in bodies(&call.mac).into_iter().flat_map(items_in) {
                    this.visit_item(&item);
                }
            }
            _ => visit::visit_item(this, item),
        });
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        let head = match item {
            ImplItem::Const(it) => Head::new("const", &it.ident, &it.attrs),
            ImplItem::Fn(it) => {
                Head::new("fn", &it.sig.ident, &it.attrs).with(&it.block.brace_token)
            }
            ImplItem::Macro(it) => Head::new("!", &it.mac, &it.attrs),
            ImplItem::Type(it) => Head::new("type", &it.ident, &it.attrs),
            _ => return,
        };
        self.enter(item, head, |this| visit::visit_impl_item(this, item));
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let head = match item {
            TraitItem::Const(it) => Head::new("const", &it.ident, &it.attrs),
            TraitItem::Fn(it) => Head::new("fn", &it.sig.ident, &it.attrs)
                .with(it.default.as_ref().map(|block| &block.brace_token)),
            TraitItem::Macro(it) => Head::new("!", &it.mac, &it.attrs),
            TraitItem::Type(it) => Head::new("type", &it.ident, &it.attrs),
            _ => return,
        };
        self.enter(item, head, |this| visit::visit_trait_item(this, item));
    }

    fn visit_foreign_item(&mut self, item: &'ast ForeignItem) {
        let head = match item {
            ForeignItem::Fn(it) => Head::new("fn", &it.sig.ident, &it.attrs),
            ForeignItem::Static(it) => Head::new("const", &it.ident, &it.attrs),
            _ => return,
        };
        self.enter(item, head, |_| {});
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        self.enter(field, Head::of_member(&field.ident, &field.attrs), |_| {});
    }

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        let head = Head::of_member(&variant.ident, &variant.attrs);
        self.enter(variant, head, |this| visit::visit_variant(this, variant));
    }

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        self.statements.push(statement.span().byte_range());
        visit::visit_stmt(self, statement);
    }
}

/// Fills in a node's docs and the start of its body, which is after any inner attributes.
fn describe(node: &mut Node, text: &str, attributes: &[Attribute], body: Option<usize>) {
    let (inner, outer): (Vec<_>, Vec<_>) =
        (attributes.iter()).partition(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
    node.docs = [
        docs_in(text, &inner, body),
        docs_in(text, &outer, Some(node.bytes.start)),
    ];
    node.body = (inner.last().map(|last| last.span().byte_range().end)).or(body);
}

fn docs_in(text: &str, attributes: &[&Attribute], vacancy: Option<usize>) -> Docs {
    let mut docs = Docs::default();
    for &attribute in attributes.iter().filter(|one| one.path().is_ident("doc")) {
        let expanded = attributes::expand(std::slice::from_ref(attribute));
        let Some(prose) = expanded.first().and_then(|doc| doc.text()) else {
            continue;
        };
        let span = attribute.span();
        let bytes = span.byte_range();
        let lines = doctests::lines_of_comment(&prose)
            .into_iter()
            .map(str::to_owned);
        docs.lines.extend((lines_of(span).0..=u32::MAX).zip(lines));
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
