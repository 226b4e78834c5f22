//! Rust as a flat list of tokens, without comments, which can leave the thread that parsed it.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use crate::source::syntax::lines_of;

pub struct Token {
    pub offset: usize,
    pub line: u32,
    /// A literal of several lines is a token for each.
    pub text: String,
}

/// The tokens in source order. Trailing commas are left out, since formatters move them.
pub fn flatten(tokens: TokenStream, source: &str) -> Vec<Token> {
    let mut flat = Vec::new();
    flatten_into(tokens, source, &mut flat);
    flat.sort_by_key(|token| token.offset);
    flat
}

fn flatten_into(tokens: TokenStream, source: &str, flat: &mut Vec<Token>) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        // A doc comment arrives as an attribute, each token of which spans the comment.
        let written = source.get(token.span().byte_range()).unwrap_or_default();
        if written.starts_with("//") || written.starts_with("/*") {
            continue;
        }
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                push(open, group.span_open(), flat);
                flatten_into(group.stream(), source, flat);
                push(close, group.span_close(), flat);
            }
            TokenTree::Punct(_) if written == "," && tokens.peek().is_none() => {}
            other => push(&other.to_string(), other.span(), flat),
        }
    }
}

fn push(text: &str, span: Span, flat: &mut Vec<Token>) {
    let offset = span.byte_range().start;
    let lines = text.lines().zip(lines_of(span).0..=u32::MAX);
    flat.extend(lines.map(|(text, line)| Token {
        offset,
        line,
        text: text.to_owned(),
    }));
}
