//! Token trees that can be compared, rewritten and sent between threads.

use std::ops::Range;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Anything nested deeper is kept as one literal, so that no walk over tokens overflows the stack.
const MAX_DEPTH: usize = 100;
const OPERATORS: [&str; 15] = [
    "::", "=>", "->", "==", "!=", "<=", ">=", "&&", "||", "..", "..=", "+=", "-=", "*=", "/=",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Literal,
    Sign,
    Group,
}

/// A module or a block of a catalog, which decides what a name in it means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpaceId(pub u32);

impl SpaceId {
    /// For a macro's template, and for code that no catalog has read.
    pub const CALL_SITE: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Tok {
    pub kind: Kind,
    /// For a group, its opening bracket. A literal has its plainest spelling.
    pub text: String,
    pub inner: Vec<Self>,
    /// The first and the last line.
    pub lines: (u32, u32),
    /// Where it is in the text that it was read from.
    pub bytes: Range<usize>,
    /// It stays with the token when code is inlined elsewhere.
    pub space: SpaceId,
}

/// Where a token stands does not matter.
impl PartialEq for Tok {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.inner == other.inner
    }
}

impl Tok {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_str())
    }

    /// A token of the same kind and place.
    pub fn renamed(&self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..self.holding(Vec::new())
        }
    }

    pub fn holding(&self, inner: Vec<Self>) -> Self {
        Self {
            kind: self.kind,
            text: self.text.clone(),
            inner,
            lines: self.lines,
            bytes: self.bytes.clone(),
            space: self.space,
        }
    }

    /// Another token in this one's place.
    pub fn sibling(&self, kind: Kind, text: &str) -> Self {
        Self {
            kind,
            ..self.renamed(text)
        }
    }

    /// The end of a path: `parse` in `money::parse`.
    pub fn last_name(&self) -> &str {
        match self.kind {
            Kind::Name => self.text.rsplit("::").next().unwrap_or_default(),
            _ => &self.text,
        }
    }

    pub fn string(&self) -> Option<String> {
        self.text
            .starts_with('"')
            .then(|| serde_json::from_str(&self.text).ok())?
    }

    pub fn as_written<'a>(&self, source: &'a str) -> &'a str {
        source.get(self.bytes.clone()).unwrap_or_default()
    }
}

/// The same trees, with each token on the lines that `place` gives for its own.
pub fn with_lines(toks: &[Tok], place: &dyn Fn((u32, u32)) -> (u32, u32)) -> Vec<Tok> {
    let moved = |tok: &Tok| Tok {
        lines: place(tok.lines),
        ..tok.holding(with_lines(&tok.inner, place))
    };
    toks.iter().map(moved).collect()
}

pub fn lex(tokens: TokenStream) -> Vec<Tok> {
    convert(tokens, 0)
}

fn convert(tokens: TokenStream, depth: usize) -> Vec<Tok> {
    let mut toks: Vec<Tok> = Vec::new();
    let mut is_joined = false;
    let number = |line: usize| line.try_into().unwrap_or(u32::MAX);
    for token in tokens {
        let span = token.span();
        let lines = (number(span.start().line), number(span.end().line));
        let bytes = span.byte_range();
        let follows_sign = std::mem::replace(
            &mut is_joined,
            matches!(&token, TokenTree::Punct(sign) if sign.spacing() == Spacing::Joint),
        );
        let mut inner = Vec::new();
        let (kind, text) = match token {
            TokenTree::Ident(name) => (Kind::Name, name.to_string()),
            TokenTree::Literal(literal) => (Kind::Literal, plainest(literal)),
            TokenTree::Group(_) if depth >= MAX_DEPTH => {
                (Kind::Literal, span.source_text().unwrap_or_default())
            }
            TokenTree::Group(group) => {
                inner = convert(group.stream(), depth + 1);
                let bracket = match group.delimiter() {
                    Delimiter::Bracket => "[",
                    Delimiter::Brace => "{",
                    Delimiter::Parenthesis | Delimiter::None => "(",
                };
                (Kind::Group, bracket.to_owned())
            }
            TokenTree::Punct(sign) => {
                if let Some(last) = toks.last_mut().filter(|last| {
                    follows_sign && OPERATORS.contains(&&*format!("{}{sign}", last.text))
                }) {
                    last.text.push(sign.as_char());
                    last.bytes.end = bytes.end;
                    continue;
                }
                (Kind::Sign, sign.to_string())
            }
        };
        toks.push(Tok {
            kind,
            text,
            inner,
            lines,
            bytes,
            space: SpaceId::CALL_SITE,
        });
    }
    toks
}

fn plainest(literal: proc_macro2::Literal) -> String {
    match syn::Lit::new(literal.clone()) {
        syn::Lit::Str(text) => serde_json::Value::from(text.value()).to_string(),
        syn::Lit::Int(number) => format!("{}{}", number.base10_digits(), number.suffix()),
        syn::Lit::Float(number) => format!("{}{}", number.base10_digits(), number.suffix()),
        _ => literal.to_string(),
    }
}

/// Every token, groups before their contents.
pub fn flatten(toks: &[Tok]) -> impl Iterator<Item = &Tok> {
    let mut pending = Vec::from_iter(toks.iter().rev());
    std::iter::from_fn(move || {
        let tok = pending.pop()?;
        pending.extend(tok.inner.iter().rev());
        Some(tok)
    })
}

pub fn starts_with(toks: &[Tok], texts: &[&str]) -> bool {
    toks.first().is_some_and(|first| first.is_any(texts))
}

pub fn mentions(toks: &[Tok], names: &[&str]) -> bool {
    flatten(toks).any(|tok| tok.kind == Kind::Name && names.contains(&tok.last_name()))
}

/// The tokens as one line of code.
pub fn render(toks: &[Tok]) -> String {
    let mut text = String::new();
    let mut previous: Option<&Tok> = None;
    for tok in toks {
        let is_call = tok.is_any(&["(", "[", "!"])
            && previous.is_some_and(|it| it.kind == Kind::Name && !it.is("in") || it.is("!"));
        let clings = tok.is_any(&[",", ";", ".", "?", ":", "::", "..", "..="]) || is_call;
        if previous
            .is_some_and(|it| !clings && !it.is_any(&[".", "::", "&", "#", "..", "..=", "$"]))
        {
            text.push(' ');
        }
        text += &match tok.text.as_str() {
            "(" => format!("({})", render(&tok.inner)),
            "[" => format!("[{}]", render(&tok.inner)),
            "{" => format!("{{ {} }}", render(&tok.inner)),
            other => other.to_owned(),
        };
        previous = Some(tok);
    }
    text
}

/// Splits a block into statements, or a module into items. Their semicolons are left out.
pub fn statements(toks: &[Tok]) -> Vec<&[Tok]> {
    let all = with_semicolons(toks).into_iter();
    let bare = all.filter_map(|statement| statement.split(|tok| tok.is(";")).next());
    bare.filter(|statement| !statement.is_empty()).collect()
}

/// As [`statements`], but each keeps its semicolon.
pub fn with_semicolons(toks: &[Tok]) -> Vec<&[Tok]> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, tok) in toks.iter().enumerate() {
        let so_far = &toks[start..=at];
        let goes_on = || {
            let next_goes_on = toks.get(at + 1).is_some_and(|next| {
                next.kind == Kind::Sign && !next.is_any(&["#", "*", "$", "'", "::"])
                    || next.is_any(&["else", "as", "in"])
            });
            next_goes_on || starts_with(without_attributes(so_far), &["let"])
        };
        let is_inner_attribute = matches!(so_far, [hash, bang, _] if hash.is("#") && bang.is("!"));
        if tok.is(";") || is_inner_attribute || tok.is("{") && !goes_on() {
            found.push(so_far);
            start = at + 1;
        }
    }
    found.extend((start < toks.len()).then(|| &toks[start..]));
    found
}

pub fn without_attributes(mut toks: &[Tok]) -> &[Tok] {
    while let [hash, group, rest @ ..] = toks
        && hash.is("#")
        && group.is("[")
    {
        toks = rest;
    }
    toks
}

/// Splits at the commas that are outside `::<…>` and a closure's parameters.
pub fn arguments(toks: &[Tok]) -> Vec<&[Tok]> {
    let mut found = Vec::new();
    let (mut start, mut angles, mut in_parameters) = (0, 0_u32, false);
    for (at, tok) in toks.iter().enumerate() {
        let previous = toks[start..at].last();
        match tok.text.as_str() {
            "<" if angles > 0 || previous.is_some_and(|it| it.is("::")) => angles += 1,
            ">" => angles = angles.saturating_sub(1),
            "|" if in_parameters || previous.is_none_or(|it| it.is("move")) => {
                in_parameters = !in_parameters
            }
            "," if angles == 0 && !in_parameters => {
                found.push(&toks[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    found.push(&toks[start..]);
    found.retain(|argument| !argument.is_empty());
    found
}
