//! Notes what the gate and `repro` need to know of the product's own items.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Catalog;
use super::scope::Scope;
use crate::source::token::{Kind, Tok, arguments, flatten, mentions, render, without_attributes};

/// A function, type or constant of the product.
pub struct ProductItem {
    pub name: String,
    pub implements_for: Option<String>,
    pub file: PathBuf,
    pub lines: (u32, u32),
    /// The names in its code.
    pub mentions: BTreeSet<String>,
}

impl Catalog {
    /// `keyword` is the `fn`, `struct` or the like in `code`.
    pub(super) fn add_product(&mut self, code: &[Tok], keyword: &Tok, name: &str, scope: &Scope) {
        let last = code.last().unwrap_or(keyword);
        if !keyword.is("use") {
            let owner = scope.owner.as_ref().map_or("", |(owner, _)| owner);
            let members = members(keyword, last).map(|member| (member, name));
            for (name, owner) in members.chain([(name, owner)]) {
                let owners = self.definitions.entry(name.to_owned()).or_default();
                owners.push(owner.to_owned());
            }
        }
        for names in forwarded_to(code, keyword, name) {
            *self.forwards.entry(names).or_default() += u32::from(!keyword.is("use"));
        }
        let takes_mut_self =
            |group: &Tok| group.is("(") && render(&group.inner).starts_with("&mut self");
        if keyword.is("fn") && code.iter().any(takes_mut_self) {
            self.mutating_methods.insert(name.to_owned());
        }
        if !keyword.is_any(&["use", "mod"]) {
            let names = flatten(code).filter(|tok| tok.kind == Kind::Name);
            self.product.push(ProductItem {
                name: name.to_owned(),
                implements_for: scope.implements_for(),
                file: scope.file.clone(),
                lines: (keyword.lines.0, last.lines.1),
                mentions: names.map(|tok| tok.text.clone()).collect(),
            });
        }
        let mut switches = test_switches(code);
        if scope.conditions.iter().any(|it| it.contains("not(test)")) {
            switches.push(keyword.lines);
        }
        let switches = switches
            .into_iter()
            .map(|lines| (scope.file.clone(), lines));
        self.test_switches.extend(switches);
    }
}

/// The item's name and the one that it stands for, if it is an alias or only passes on its arguments.
fn forwarded_to(code: &[Tok], keyword: &Tok, name: &str) -> Vec<(String, String)> {
    let all = Vec::from_iter(flatten(code));
    match (keyword.text.as_str(), code) {
        ("use", _) => {
            let aliases = all.windows(3).filter(|it| it[1].is("as"));
            aliases
                .map(|it| (it[2].text.clone(), it[0].text.clone()))
                .collect()
        }
        ("type" | "const", [.., equals, other]) if equals.is("=") && other.kind == Kind::Name => {
            vec![(name.to_owned(), other.text.clone())]
        }
        ("fn", [signature @ .., body]) => {
            let after_name = signature.iter().skip_while(|tok| !tok.is(name));
            let parameters = after_name
                .into_iter()
                .find(|tok| tok.is("("))
                .map(|it| arguments(&it.inner));
            let parameters = parameters
                .unwrap_or_default()
                .into_iter()
                .filter(|it| it.len() > 1 && it[1].is(":"));
            let names = Vec::from_iter(parameters.map(|it| &it[..1]));
            let call = body
                .inner
                .strip_suffix(&[keyword.renamed(";")])
                .unwrap_or(&body.inner);
            match call {
                [path @ .., other, values]
                    if values.is("(") && arguments(&values.inner) == names =>
                {
                    let is_plain = ["", "self.", "Self::", "crate::"].contains(&&*render(path));
                    Vec::from_iter(is_plain.then(|| (name.to_owned(), other.text.clone())))
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// The names of a type's fields or variants.
fn members<'a>(keyword: &Tok, body: &'a Tok) -> impl Iterator<Item = &'a str> {
    let has_members = keyword.is_any(&["struct", "enum"]);
    let members = arguments(if has_members { &body.inner } else { &[] });
    members.into_iter().filter_map(|member| {
        let mut words = without_attributes(member).iter();
        let name = words.find(|tok| tok.kind == Kind::Name && !tok.is("pub"))?;
        Some(name.text.as_str())
    })
}

/// The lines of each `cfg!(…)` and `#[cfg(…)]` that asks about tests.
fn test_switches(code: &[Tok]) -> Vec<(u32, u32)> {
    let all: Vec<_> = flatten(code).collect();
    let is_about_tests = |tok: &&Tok| tok.is("(") && mentions(&tok.inner, &["test", "doctest"]);
    (0..all.len())
        .filter(|&at| all[at].is("cfg") && all[at..].iter().take(3).any(is_about_tests))
        .map(|at| all[at].lines)
        .collect()
}
