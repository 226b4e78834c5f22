//! Reads attributes, looking through `cfg_attr`.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Expr, Lit, Meta};

use super::syntax::is_sign;

const TEST_ATTRIBUTES: [&str; 6] = [
    "test",
    "rstest",
    "test_case",
    "test_matrix",
    "proptest",
    "quickcheck",
];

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

/// Whether an attribute whose path ends in this name turns a function into tests.
pub fn makes_a_test(name: &str) -> bool {
    TEST_ATTRIBUTES.contains(&name) || name.ends_with("_test")
}

/// Whether the attribute is a `#[cfg(…)]` that only a test build can meet.
pub fn is_cfg_test(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("cfg") && needs_test(list.tokens.clone()))
}

fn needs_test(condition: TokenStream) -> bool {
    match syn::parse2(condition) {
        Ok(Meta::Path(path)) => path.is_ident("test"),
        Ok(Meta::List(list)) => {
            let mut parts = split_at_commas(list.tokens).into_iter();
            match last_segment(&list.path).as_str() {
                "all" => parts.any(needs_test),
                "any" => parts.len() > 0 && parts.all(needs_test),
                _ => false,
            }
        }
        _ => false,
    }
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
