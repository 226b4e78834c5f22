//! Reads attributes, looking through `cfg_attr`.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Expr, Lit, Meta};

use super::syntax::is_sign;

/// An attribute, with the conditions of the `cfg_attr`s around it.
pub struct Conditional {
    pub conditions: Vec<TokenStream>,
    pub meta: Meta,
}

impl Conditional {
    pub fn is(&self, name: &str) -> bool {
        self.meta.path().is_ident(name)
    }

    /// The last segment of its path: `test` for `#[tokio::test]`.
    pub fn name(&self) -> String {
        last_segment(self.meta.path())
    }

    /// The text in `#[name = "text"]`.
    pub fn text(&self) -> Option<String> {
        let Expr::Lit(literal) = &self.meta.require_name_value().ok()?.value else {
            return None;
        };
        match &literal.lit {
            Lit::Str(text) => Some(text.value()),
            _ => None,
        }
    }
}

/// Every attribute that could apply, in source order.
pub fn expand(attributes: &[Attribute]) -> Vec<Conditional> {
    let mut expanded = Vec::new();
    for attribute in attributes {
        expand_into(attribute.meta.clone(), Vec::new(), &mut expanded);
    }
    expanded
}

fn expand_into(meta: Meta, mut conditions: Vec<TokenStream>, expanded: &mut Vec<Conditional>) {
    match meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let mut arguments = split_at_commas(list.tokens).into_iter();
            conditions.extend(arguments.next());
            for inner in arguments.filter_map(|tokens| syn::parse2(tokens).ok()) {
                expand_into(inner, conditions.clone(), expanded);
            }
        }
        meta => expanded.push(Conditional { conditions, meta }),
    }
}

pub fn tokens(attribute: &Attribute) -> Vec<super::token::Tok> {
    super::token::lex(quote::ToTokens::to_token_stream(&attribute.meta))
}

pub fn is_cfg_test(attribute: &Attribute) -> bool {
    super::test_code::is_cfg_test(&tokens(attribute))
}

pub fn last_segment(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

fn split_at_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    tokens
        .split(|token| is_sign(token, ','))
        .filter(|part| !part.is_empty())
        .map(|part| part.iter().cloned().collect())
        .collect()
}
