//! Recognises the attributes and macros that make an item test code.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Attribute, Meta, parse::Parser};

use crate::source::attributes::{is_cfg_test, last_segment, makes_a_test};
use crate::source::syntax::is_sign;

const TEST_MACROS: [&str; 4] = ["proptest", "quickcheck", "rusty_fork_test", "doctest"];

pub fn marks_test(attribute: &Attribute) -> bool {
    let name = last_segment(attribute.path());
    let is_for_doctests = matches!(&attribute.meta, Meta::List(list) if name == "cfg" && list.tokens.to_string() == "doctest");
    is_cfg_test(attribute) || is_for_doctests || makes_a_test(&name) || name == "bench"
}

/// Whether a call expands to tests and nothing else.
pub fn is_test_call(call: &syn::Macro) -> bool {
    TEST_MACROS.contains(&last_segment(&call.path).as_str())
        || count_tests(call.tokens.clone()).is_some_and(|count| count > 0)
}

/// Whether the rules of a `macro_rules!` expand to tests and nothing else.
pub fn is_test_template(rules: &TokenStream) -> bool {
    let groups = rules.clone().into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group.stream()),
        _ => None,
    });
    let templates = groups.skip(1).step_by(2);
    let total: Option<usize> = templates.map(count_tests).sum();
    total.is_some_and(|count| count > 0)
}

/// How many test items the tokens hold, or `None` if they hold any other item but `use`.
fn count_tests(tokens: TokenStream) -> Option<usize> {
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    let is_semicolon = |token: &TokenTree| is_sign(token, ';');
    let mut count = 0;
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '#' => {
                let attribute = TokenStream::from_iter([token.clone(), tokens.next()?]);
                let parsed = Attribute::parse_outer.parse2(attribute).unwrap_or_default();
                if parsed.iter().any(marks_test) {
                    tokens.find(|token| is_body(token) || is_semicolon(token))?;
                    count += 1;
                }
            }
            // The signs around a repetition, `$( … )*`.
            TokenTree::Punct(_) => {}
            TokenTree::Group(group) => count += count_tests(group.stream())?,
            TokenTree::Ident(word) if word == "use" => drop(tokens.find(is_semicolon)?),
            TokenTree::Ident(word) if word == "mod" => {
                let TokenTree::Group(body) =
                    tokens.find(|token| is_body(token) || is_semicolon(token))?
                else {
                    return None;
                };
                count += count_tests(body.stream())?;
            }
            _ => return None,
        }
    }
    Some(count)
}
