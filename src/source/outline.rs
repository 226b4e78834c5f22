//! The items of a Rust file, found in its tokens.
//!
//! They are not taken from a syntax tree, since what a macro is given or expands to has none.

use std::io;

use super::attributes;
use super::syntax;
use super::token::{Kind, Tok, arguments, with_semicolons, without_attributes};

const QUALIFIERS: [&str; 8] = [
    "pub", "const", "async", "unsafe", "safe", "extern", "default", "auto",
];

pub struct Outline {
    pub text: String,
    pub tokens: Vec<Tok>,
}

impl Outline {
    /// `None` if the text is not Rust, and an error if the parser cannot be run.
    pub fn parse(text: String) -> io::Result<Option<Self>> {
        Ok(syntax::parse(&text)?.map(|tokens| Self { text, tokens }))
    }

    /// Quicker, for a file that is known to compile.
    pub fn skim(text: String) -> Option<Self> {
        syntax::skim(&text).map(|tokens| Self { text, tokens })
    }

    /// Calls `visit` with each item of a module, and the inline modules and macro calls around it.
    pub fn visit(&self, mut visit: impl FnMut(&Item, &[Item])) {
        descend(items(&self.tokens), &[], &mut visit);
    }
}

fn descend<'a>(items: Vec<Item<'a>>, around: &[Item<'a>], visit: &mut dyn FnMut(&Item, &[Item])) {
    for item in items {
        visit(&item, around);
        if matches!(item.kind, ItemKind::Module | ItemKind::MacroCall) {
            descend(item.children(), &[around, &[item]].concat(), visit);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Module,
    Impl,
    Trait,
    /// A struct, an enum, a union or an alias.
    Type,
    /// A `const` or a `static`.
    Constant,
    Use,
    /// An `extern` block or crate.
    Extern,
    MacroRules,
    MacroCall,
    /// A field or a variant.
    Member,
    /// A statement, or a macro's own syntax.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub kind: ItemKind,
    /// With its attributes and its semicolon.
    pub whole: &'a [Tok],
    /// Without them.
    pub code: &'a [Tok],
    /// The code from its `fn`, `struct` or the like on. For a macro call, from the macro's name.
    pub from_keyword: &'a [Tok],
}

/// The items in a file, a body or a macro's expansion.
pub fn items(toks: &[Tok]) -> Vec<Item<'_>> {
    let all = with_semicolons(toks).into_iter();
    let all = all.filter(|toks| attributes::inner(toks).is_empty());
    Vec::from_iter(all.map(Item::new).filter(|item| !item.code.is_empty()))
}

impl<'a> Item<'a> {
    fn new(whole: &'a [Tok]) -> Self {
        let code = match without_attributes(whole) {
            [code @ .., end] if end.is(";") => code,
            code => code,
        };
        let (kind, keyword) = find_keyword(code).unwrap_or((ItemKind::Unknown, 0));
        Self {
            kind,
            whole,
            code,
            from_keyword: &code[keyword..],
        }
    }

    pub fn name_token(&self) -> Option<&'a Tok> {
        let has_keyword = !matches!(self.kind, ItemKind::MacroCall | ItemKind::Member);
        let mut words = self.from_keyword.iter().skip(has_keyword.into());
        words.find(|tok| tok.kind == Kind::Name && !tok.is_any(&["mut", "pub"]))
    }

    /// As it is written, with any `r#`.
    pub fn name(&self) -> &'a str {
        self.name_token().map_or("", |name| &name.text)
    }

    /// The tokens of the attributes before it.
    pub fn outer_attributes(&self) -> &'a [Tok] {
        &self.whole[..self.whole.len() - without_attributes(self.whole).len()]
    }

    /// The tokens of the attributes at the start of its body.
    pub fn inner_attributes(&self) -> &'a [Tok] {
        (self.body()).map_or(&[], |body| attributes::inner(&body.inner))
    }

    /// What is between the brackets of each attribute, outer or inner.
    pub fn attributes(&self) -> impl Iterator<Item = &'a [Tok]> + use<'a> {
        attributes::each(self.outer_attributes()).chain(attributes::each(self.inner_attributes()))
    }

    /// The braces in which other items may be written.
    pub fn body(&self) -> Option<&'a Tok> {
        use ItemKind::{Extern, Function, Impl, Module, Trait};
        let may_have_one = matches!(self.kind, Function | Module | Impl | Trait | Extern);
        self.code.last().filter(|last| may_have_one && last.is("{"))
    }

    /// What is in its last brackets.
    pub fn contents(&self) -> &'a [Tok] {
        self.code.last().map_or(&[], |last| &last.inner)
    }

    /// The items, fields or variants directly inside it. A `macro_rules!` has only templates.
    pub fn children(&self) -> Vec<Self> {
        use ItemKind::*;
        let contents = self.contents();
        match self.kind {
            Module | Impl | Trait | Extern => items(contents),
            MacroCall if matches!(self.name(), "cfg_if" | "cfg_select") => {
                let branches = contents.iter().filter(|tok| tok.is("{"));
                branches.flat_map(|branch| items(&branch.inner)).collect()
            }
            MacroCall => Some(items(contents))
                .filter(|items| items.iter().all(Self::is_well_formed))
                .unwrap_or_default(),
            Type | Member => Vec::from_iter(arguments(contents).into_iter().map(|whole| Self {
                kind: Member,
                from_keyword: without_attributes(whole),
                ..Self::new(whole)
            })),
            Function | Constant => items_among_statements(self.code),
            Use | MacroRules | Unknown => Vec::new(),
        }
    }

    /// Whether it starts and ends as an item does, and does not just hold a keyword.
    pub fn is_well_formed(&self) -> bool {
        let mut start = self.code[..self.code.len() - self.from_keyword.len()].iter();
        let qualifies =
            |tok: &Tok| tok.is_any(&QUALIFIERS) || tok.is("(") || tok.kind == Kind::Literal;
        self.kind != ItemKind::Unknown
            && (self.kind == ItemKind::MacroCall || start.all(qualifies))
            && self.whole.last().is_some_and(|end| end.is_any(&[";", "{"]))
    }
}

fn find_keyword(code: &[Tok]) -> Option<(ItemKind, usize)> {
    if let [path @ .., _, bang, group] = code
        && (bang.is("!") && group.kind == Kind::Group)
        && path.last().is_none_or(|joint| joint.is("::"))
        && path
            .iter()
            .all(|tok| tok.kind == Kind::Name || tok.is("::"))
    {
        return Some((ItemKind::MacroCall, path.len()));
    }
    let head = code.split(|tok| tok.is_any(&["=", "!"])).next()?;
    head.iter().enumerate().find_map(|(at, tok)| {
        let qualifies_a_function = || head[at..].iter().take(5).any(|tok| tok.is("fn"));
        let kind = match tok.text.as_str() {
            "fn" => ItemKind::Function,
            "mod" => ItemKind::Module,
            "impl" => ItemKind::Impl,
            "trait" => ItemKind::Trait,
            "struct" | "enum" | "union" | "type" => ItemKind::Type,
            "static" => ItemKind::Constant,
            "const" if head.get(at + 2).is_some_and(|colon| colon.is(":")) => ItemKind::Constant,
            "use" => ItemKind::Use,
            "extern" if !qualifies_a_function() => ItemKind::Extern,
            "macro_rules" => ItemKind::MacroRules,
            _ => return None,
        };
        Some((kind, at))
    })
}

/// The items in the code's blocks, at any depth, but not in what a macro is given.
fn items_among_statements(code: &[Tok]) -> Vec<Item<'_>> {
    let mut found = Vec::new();
    for (at, group) in code.iter().enumerate() {
        if matches!(&code[..at], [.., name, bang] if name.kind == Kind::Name && bang.is("!")) {
            continue;
        }
        for item in items(&group.inner) {
            if group.is("{") && item.kind != ItemKind::MacroCall && item.is_well_formed() {
                found.push(item);
            } else {
                found.extend(items_among_statements(item.code));
            }
        }
    }
    found
}
