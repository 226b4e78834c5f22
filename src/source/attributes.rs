//! Reads attributes, looking through `cfg_attr`. An attribute is the tokens between its brackets.

use super::token::{Kind, Tok, arguments};

/// The `#![…]`s with which a file or a body starts.
pub fn inner(toks: &[Tok]) -> &[Tok] {
    let is_inner = |three: &&[Tok]| three[0].is("#") && three[1].is("!");
    &toks[..3 * toks.chunks_exact(3).take_while(is_inner).count()]
}

/// The attributes in a run of `#[…]` or `#![…]`.
pub fn each(toks: &[Tok]) -> impl Iterator<Item = &[Tok]> {
    let groups = toks.iter().filter(|tok| tok.kind == Kind::Group);
    groups.map(|group| group.inner.as_slice())
}

/// An attribute, with the conditions of the `cfg_attr`s around it.
pub struct Conditional<'a> {
    pub conditions: Vec<&'a [Tok]>,
    pub meta: &'a [Tok],
}

impl<'a> Conditional<'a> {
    pub fn starts_with(&self, name: &str) -> bool {
        self.meta.first().is_some_and(|first| first.is(name))
    }

    pub fn is(&self, name: &str) -> bool {
        self.starts_with(name) && self.name() == name
    }

    /// The last segment of its path: `test` for `#[tokio::test]`.
    pub fn name(&self) -> &'a str {
        let path = (self.meta.iter()).take_while(|tok| tok.kind == Kind::Name || tok.is("::"));
        path.last().map_or("", |name| &name.text)
    }
}

/// The text in `#[name = "text"]`.
pub fn text(attribute: &[Tok], name: &str) -> Option<String> {
    match attribute {
        [key, _, text] if key.is(name) => text.string(),
        _ => None,
    }
}

/// Every attribute that could apply, in source order.
pub fn expand<'a>(attributes: impl IntoIterator<Item = &'a [Tok]>) -> Vec<Conditional<'a>> {
    let mut expanded = Vec::new();
    for meta in attributes {
        if let [name, group] = meta
            && name.is("cfg_attr")
            && let [condition, inner @ ..] = &arguments(&group.inner)[..]
        {
            for mut attribute in expand(inner.to_vec()) {
                attribute.conditions.insert(0, condition);
                expanded.push(attribute);
            }
        } else {
            let conditions = Vec::new();
            expanded.push(Conditional { conditions, meta });
        }
    }
    expanded
}
