//! Reads `use` and `extern crate`.

use super::{Declared, Glob, Names, Target, plain};
use crate::source::token::{Kind, SpaceId, Tok, arguments};

/// The first segment of a path that starts with `::`.
pub const GLOBAL: &str = "{global}";
/// The name under which a trait is in scope when its own name is not.
pub const UNNAMED: &str = "_";

impl Names {
    /// `tree` is what follows `use`, or a part of it that stands in braces after `prefix`.
    pub(super) fn import(
        &mut self,
        id: SpaceId,
        tree: &[Tok],
        prefix: &[String],
        declared: Declared,
    ) {
        let mut path = prefix.to_vec();
        let mut alias = None;
        for (at, tok) in tree.iter().enumerate() {
            match tok.text.as_str() {
                "{" => {
                    for branch in arguments(&tok.inner) {
                        self.import(id, branch, &path, declared);
                    }
                    return;
                }
                "*" => return self.add_glob(id, path, declared, false),
                "as" => {
                    alias = tree.get(at + 1).map(|name| plain(&name.text));
                    break;
                }
                "::" if path.is_empty() => path.push(GLOBAL.to_owned()),
                "self" if !path.is_empty() => {}
                name if tok.kind == Kind::Name => path.push(plain(name).to_owned()),
                _ => {}
            }
        }
        if alias.is_some() {
            // Any number of traits may have this name, so none of them hides another.
            let declared = Declared {
                is_conditional: true,
                ..declared
            };
            self.bind(id, UNNAMED, Target::Import(path.clone()), declared);
        }
        if let Some(name) = alias.or(path.last().map(String::as_str))
            && name != UNNAMED
        {
            self.bind(id, name, Target::Import(path.clone()), declared);
        }
    }

    /// `tree` is what follows `extern crate`.
    pub(super) fn import_crate(
        &mut self,
        id: SpaceId,
        tree: &[Tok],
        declared: Declared,
        has_macros: bool,
    ) {
        let (Some(name), Some(alias)) = (tree.first(), tree.last()) else {
            return;
        };
        let path = match name.text.as_str() {
            "self" => vec!["crate".to_owned()],
            name => vec![GLOBAL.to_owned(), name.to_owned()],
        };
        if has_macros {
            self.add_glob(id, path.clone(), declared, true);
        }
        self.bind(id, &alias.text, Target::Import(path), declared);
    }

    fn add_glob(&mut self, id: SpaceId, path: Vec<String>, declared: Declared, only_macros: bool) {
        self.space_mut(id).globs.push(Glob {
            path,
            declared,
            only_macros,
            targets: Vec::new(),
        });
    }
}
